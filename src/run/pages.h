/* Which pages are mapped, as the driver works it out from a worker's log. */
#ifndef RUN_PAGES_H
#define RUN_PAGES_H

#include <stdbool.h>

#include "run/protocol.h"

enum { SMALLEST_PAGE = 4096 }; /* a real page is a multiple of this */

typedef struct {
    uint64_t *bits;
    uint64_t start, end; /* the offsets that may be mapped */
    uint64_t top;        /* beyond this, nothing ever has been */
    uint64_t bytes;      /* that are mapped */
} pages_t;

pages_t pages_start(const orders_t *orders);
void pages_free(pages_t *pages);

/* What lies outside the place for pages is ignored. */
void pages_apply(pages_t *pages, mapping_t mapping);
bool pages_cover(const pages_t *pages, uint64_t offset, uint64_t size);

/* The first run of mapped pages at or after `offset`. Its size is 0 if there is none. */
mapping_t pages_next_run(const pages_t *pages, uint64_t offset);

#endif
