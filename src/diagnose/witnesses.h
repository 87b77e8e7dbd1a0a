/* The table of the words that a suspect involves. */
#ifndef DIAGNOSE_WITNESSES_H
#define DIAGNOSE_WITNESSES_H

#include "judge/result.h"
#include "suspect/suspect.h"

/* Adds a line to `text` for each word involved: its place, its value, and who wrote it. */
void word_witnesses(char **text, const suspect_t *suspect, const log_t *log, const format_t *format,
                    const links_t *links, const allocator_t *allocator);

#endif
