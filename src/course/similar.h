/*
 * Leads on copying. Allocators that put every block at the same place are alike whatever their
 * names, and the sources are laid out for the tools that compare text.
 */
#ifndef COURSE_SIMILAR_H
#define COURSE_SIMILAR_H

#include "judge/result.h"

/* Of the traces that it passed, whose placements it must have. Empty if there are none. */
fingerprint_t placements_of(const result_t *result);

/* Copies the allocator's own files to source/ in the student's folder of results. It may be
 * unopened. */
bool lay_out_sources(const char *results, const allocator_t *allocator);

#endif
