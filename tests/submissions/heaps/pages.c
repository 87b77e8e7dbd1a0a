/* In the style of Utah's lab: it fills one run of pages after another, and unmaps each when empty. */
#include <string.h>

#include "memlib.h"
#include "mm.h"

#ifndef IS_EMPTY
#define IS_EMPTY (run->live == 0)
#endif
#ifndef SPILL
#define SPILL 0
#endif

typedef struct {
    _Alignas(16) unsigned size, used, live;
} run_t;

typedef struct {
    _Alignas(16) run_t *run;
} header_t;

static run_t *current;

int mm_init(void)
{
    current = NULL;
    return 0;
}

void *mm_malloc(size_t size)
{
    size_t needed = sizeof(header_t) + (size + 15) / 16 * 16;

    if (!current || current->used + needed > current->size + SPILL) {
        size_t bytes = (sizeof(run_t) + needed + mem_pagesize() - 1) & ~(mem_pagesize() - 1);
        run_t *run = mem_map(bytes);

        if (!run)
            return NULL;
        *run = (run_t){bytes, sizeof(run_t), 0};
        current = run;
    }

    header_t *header = (header_t *)((char *)current + current->used);

    header->run = current;
    current->used += needed;
    current->live++;
    return header + 1;
}

void mm_free(void *payload)
{
    run_t *run = ((header_t *)payload - 1)->run;

    run->live--;
    if (!IS_EMPTY)
        return;
    if (run == current)
        current = NULL;
    mem_unmap(run, run->size);
}
