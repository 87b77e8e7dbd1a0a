/* One singly linked list in order of address. A header counts cells, and has no flag or footer. */
#include <stddef.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

typedef struct cell {
    struct cell *higher;
    size_t cells;
} cell_t;

enum { LEAST_GROWTH = 128 };

static cell_t anchor;

static void give_back(cell_t *run)
{
    cell_t *lower = &anchor;

    while (lower->higher && lower->higher < run)
        lower = lower->higher;
    run->higher = lower->higher;
    if (run + run->cells == run->higher) {
        run->cells += run->higher->cells;
        run->higher = run->higher->higher;
    }
    if (lower != &anchor && lower + lower->cells == run) {
        lower->cells += run->cells;
        lower->higher = run->higher;
    } else {
        lower->higher = run;
    }
}

static int add_memory(size_t cells)
{
    if (cells < LEAST_GROWTH)
        cells = LEAST_GROWTH;

    cell_t *run = mem_sbrk(cells * sizeof *run);

    if (run == (void *)-1)
        return 0;
    run->cells = cells;
    give_back(run);
    return 1;
}

static cell_t *take(size_t cells)
{
    cell_t *lower = &anchor, *run = anchor.higher;

    while (run && run->cells < cells) {
        lower = run;
        run = run->higher;
    }
    if (run && run->cells == cells) {
        lower->higher = run->higher;
    } else if (run) {
        run->cells -= cells;
        run += run->cells;
        run->cells = cells;
    }
    return run;
}

int mm_init(void)
{
    anchor.higher = NULL;
    return 0;
}

void *mm_malloc(size_t size)
{
    size_t cells = 1 + (size + sizeof(cell_t) - 1) / sizeof(cell_t);
    cell_t *run = take(cells);

    if (!run && add_memory(cells))
        run = take(cells);
    return run ? run + 1 : NULL;
}

void mm_free(void *ptr)
{
    give_back((cell_t *)ptr - 1);
}

void *mm_realloc(void *ptr, size_t size)
{
    size_t room = (((cell_t *)ptr)[-1].cells - 1) * sizeof(cell_t);

    if (size <= room)
        return ptr;

    void *moved = mm_malloc(size);

    if (!moved)
        return NULL;
    memcpy(moved, ptr, room);
    mm_free(ptr);
    return moved;
}
