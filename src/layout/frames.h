/*
 * Tells in which calls of the allocator's own functions an access was made. A frame is named by
 * the site that made the call, and 0 is the frame around all others.
 */
#ifndef LAYOUT_FRAMES_H
#define LAYOUT_FRAMES_H

#include "run/replay.h"

/* The frame in which a site's code ran. Of a frame, that is the one around it. */
size_t frame_of(const shared_t *shared, size_t site);

bool frame_holds(const shared_t *shared, size_t frame, size_t site);

/* The site, or the nearest of its callers, that is in one frame with the other site. */
size_t site_beside(const shared_t *shared, size_t site, size_t other);

#endif
