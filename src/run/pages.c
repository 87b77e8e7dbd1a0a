/* A bit for each page. */
#include "run/pages.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

enum { PAGE = SMALLEST_PAGE, WORD_BITS = 64 };

pages_t pages_start(const orders_t *orders)
{
    size_t count = (size_t)((orders->map_end - orders->map_start) / PAGE);

    return (pages_t){.bits = allocate(count / WORD_BITS + 1, sizeof(uint64_t)),
                     .start = orders->map_start,
                     .end = orders->map_end,
                     .top = orders->map_start};
}

void pages_free(pages_t *pages)
{
    release(pages->bits);
}

static bool is_mapped(const pages_t *pages, uint64_t offset)
{
    uint64_t page = (offset - pages->start) / PAGE;

    return pages->bits[page / WORD_BITS] >> page % WORD_BITS & 1;
}

static bool is_within(const pages_t *pages, uint64_t offset, uint64_t size)
{
    return offset >= pages->start && offset < pages->end && size <= pages->end - offset;
}

void pages_apply(pages_t *pages, mapping_t mapping)
{
    if (!is_within(pages, mapping.offset, mapping.size))
        return;
    for (uint64_t at = mapping.offset / PAGE * PAGE; at < mapping.offset + mapping.size;
         at += PAGE) {
        uint64_t page = (at - pages->start) / PAGE;

        if (is_mapped(pages, at) == (mapping.mapped != 0))
            continue;
        pages->bits[page / WORD_BITS] ^= UINT64_C(1) << page % WORD_BITS;
        pages->bytes = mapping.mapped ? pages->bytes + PAGE : pages->bytes - PAGE;
        pages->top = larger_of(pages->top, at + PAGE);
    }
}

bool pages_cover(const pages_t *pages, uint64_t offset, uint64_t size)
{
    if (!is_within(pages, offset, size))
        return false;
    for (uint64_t at = offset / PAGE * PAGE; at < offset + size; at += PAGE)
        if (!is_mapped(pages, at))
            return false;
    return true;
}

mapping_t pages_next_run(const pages_t *pages, uint64_t offset)
{
    mapping_t run = {.offset = larger_of(offset, pages->start), .mapped = true};

    while (run.offset < pages->top && !is_mapped(pages, run.offset))
        run.offset += PAGE;
    while (run.offset + run.size < pages->top && is_mapped(pages, run.offset + run.size))
        run.size += PAGE;
    return run;
}
