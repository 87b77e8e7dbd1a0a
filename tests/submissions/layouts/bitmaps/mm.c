/* Blocks have no tags. Each region starts with a map: a byte for each grain of 32 bytes. */
#include <stddef.h>
#include <string.h>

#include "memlib.h"
#include "mm.h"

typedef struct region {
    struct region *older;
    size_t grains, unused;
    char *first;
    unsigned char map[];
} region_t;

enum { GRAIN = 32, LEAST_GRAINS = 512 };
enum { UNUSED, START, REST };

static region_t *newest;

static region_t *open_region(size_t grains)
{
    grains = (grains + LEAST_GRAINS - 1) / LEAST_GRAINS * LEAST_GRAINS;

    region_t *region = mem_sbrk(GRAIN + grains + grains * GRAIN);

    if (region == (void *)-1)
        return NULL;
    region->older = newest;
    region->grains = grains;
    region->unused = grains;
    region->first = (char *)region + GRAIN + grains;
    memset(region->map, UNUSED, grains);
    newest = region;
    return region;
}

static char *claim(region_t *region, size_t grains)
{
    size_t run = 0, end = 0;

    while (region->unused >= grains && end < region->grains && run < grains)
        run = region->map[end++] == UNUSED ? run + 1 : 0;
    if (run < grains)
        return NULL;
    memset(region->map + end - grains, REST, grains);
    region->map[end - grains] = START;
    region->unused -= grains;
    return region->first + (end - grains) * GRAIN;
}

static region_t *region_of(const char *ptr)
{
    region_t *region = newest;

    while (ptr < region->first)
        region = region->older;
    return region;
}

static size_t grains_at(const region_t *region, size_t start)
{
    size_t end = start + 1;

    while (end < region->grains && region->map[end] == REST)
        end++;
    return end - start;
}

int mm_init(void)
{
    newest = NULL;
    return 0;
}

void *mm_malloc(size_t size)
{
    size_t grains = (size + GRAIN - 1) / GRAIN;
    char *found = NULL;

    for (region_t *region = newest; region && !found; region = region->older)
        found = claim(region, grains);
    if (!found && open_region(grains))
        found = claim(newest, grains);
    return found;
}

void mm_free(void *ptr)
{
    region_t *region = region_of(ptr);
    size_t start = (size_t)((char *)ptr - region->first) / GRAIN, grains = grains_at(region, start);

    memset(region->map + start, UNUSED, grains);
    region->unused += grains;
}

void *mm_realloc(void *ptr, size_t size)
{
    region_t *region = region_of(ptr);
    size_t room = GRAIN * grains_at(region, (size_t)((char *)ptr - region->first) / GRAIN);

    if (size <= room)
        return ptr;

    void *moved = mm_malloc(size);

    if (!moved)
        return NULL;
    memcpy(moved, ptr, room);
    mm_free(ptr);
    return moved;
}
