/* Climbs the table of sites. That is the worker's word, and so may hold a cycle. */
#include "layout/frames.h"

enum { DEEPEST = 64 };

size_t frame_of(const shared_t *shared, size_t site)
{
    return site ? (size_t)(shared->sites[site % SITE_COUNT].caller % SITE_COUNT) : 0;
}

bool frame_holds(const shared_t *shared, size_t frame, size_t site)
{
    for (size_t depth = 0; depth < DEEPEST && site; depth++) {
        site = frame_of(shared, site);
        if (site == frame)
            return true;
    }
    return false;
}

size_t site_beside(const shared_t *shared, size_t site, size_t other)
{
    for (size_t depth = 0; depth < DEEPEST && site; depth++) {
        if (frame_holds(shared, frame_of(shared, site), other))
            break;
        site = frame_of(shared, site);
    }
    return site;
}
