/* Explains a read of a word that the allocator had not set. */
#ifndef SUSPECT_MISREAD_H
#define SUSPECT_MISREAD_H

#include "suspect/suspect.h"

/* For a load that is about to be played, of a word that is payload or was never written. The
 * inspector's blocks must be up to date. */
suspect_t blame_misread(const inspector_t *inspector, const playback_t *playback, size_t load);

/* For any load that is about to be played. No suspect, unless an earlier pass left the word. */
suspect_t blame_stale_global(const playback_t *playback, size_t load);

#endif
