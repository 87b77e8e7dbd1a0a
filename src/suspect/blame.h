/* Chooses the line to blame for something that is wrong in the call that is being played. */
#ifndef SUSPECT_BLAME_H
#define SUSPECT_BLAME_H

#include "suspect/suspect.h"

/* Free neighbours are no fault in themselves, and give no suspect unless a merge was begun. */
suspect_t blame_breach(const inspector_t *inspector, const playback_t *playback,
                       const breach_t *breach);

/* For a copy that is about to be played. No suspect, unless it overruns a block that was just
 * taken. */
suspect_t blame_overrun(const format_t *format, const playback_t *playback, size_t copy);

/* If the store is of a second link, and runs over the end of its free block. */
suspect_t blame_wide_link(const format_t *format, const playback_t *playback, size_t store);

#endif
