/*
 * pool.c - best fit over two lists in address order, with every block guarded.
 *
 *     a block    | magic | seal, links, sizes, origin | magic | payload ... | guard | slack |
 *     a region   | block | block | ... | block | a header in use, and the region's record |
 *
 * The first magic word says whether the block is in use, and the seal is a checksum of the header.
 * No link is followed from a header until both are found right. Each call checks every header
 * that it will write before it writes any, so one that finds a fault changes nothing.
 *
 * Free neighbours are always merged, so the block above a free one is always in use.
 */
#include "pool.h"

#include <stdint.h>

typedef struct pool_block {
    uint32_t magic, seal;
    struct pool_block *next, *prev;
    size_t size;      /* of the whole block */
    size_t requested; /* 0 in the one that ends a region */
    const char *file;
    uint32_t line;
    uint32_t room_for_back_magic;
} block_t;

typedef struct pool_region {
    block_t last;
    struct pool_region *next;
    char *start;
} region_t;

enum { USED = 0x5ed0b10c, FREE = 0x7eeb10c5, BACK = 0x6ac3a91d, GUARD = 0xfd, GUARD_BYTES = 4 };

/* One call in progress. */
typedef struct {
    pool_t *pool;
    pool_fault_t fault;
    pool_origin_t origin;
    block_t *before, *after; /* the free blocks on either side of the one in hand, or NULL */
} call_t;

/* ---- Headers ---- */

static size_t rounded(const pool_t *pool, size_t size)
{
    return (size + pool->grain - 1) & ~(pool->grain - 1);
}

static size_t block_size_for(const pool_t *pool, size_t request)
{
    return request > SIZE_MAX / 2 ? SIZE_MAX
                                  : pool->header_size + rounded(pool, request + GUARD_BYTES);
}

static unsigned char *payload_of(const pool_t *pool, block_t *block)
{
    return (unsigned char *)block + pool->header_size;
}

static uint32_t *back_magic(const pool_t *pool, block_t *block)
{
    return (uint32_t *)(void *)payload_of(pool, block) - 1;
}

static block_t *above(block_t *block)
{
    return (void *)((char *)block + block->size);
}

static uint32_t seal_of(const block_t *block)
{
    uintptr_t sum = (uintptr_t)block + 3 * (uintptr_t)block->next + 5 * (uintptr_t)block->prev +
                    7 * block->size + 11 * block->requested + 13 * (uintptr_t)block->file +
                    17 * (uintptr_t)block->line;

    return (uint32_t)sum ^ (uint32_t)(sum >> 16 >> 16);
}

static bool is_intact(const block_t *block, uint32_t magic)
{
    return block->magic == magic && block->seal == seal_of(block);
}

static pool_origin_t origin_of(const pool_t *pool, block_t *block)
{
    pool_origin_t origin = {payload_of(pool, block), 0, NULL, 0};

    if (block->seal == seal_of(block))
        origin = (pool_origin_t){origin.payload, block->requested, block->file, block->line};
    return origin;
}

/* ---- Faults. Each of these returns whether all is well. ---- */

static bool found(call_t *call, pool_fault_t fault, block_t *block)
{
    call->fault = fault;
    call->origin = origin_of(call->pool, block);
    return false;
}

static bool trust(call_t *call, block_t *block, uint32_t magic)
{
    return !block || is_intact(block, magic) || found(call, POOL_DAMAGED_HEADER, block);
}

static bool trust_with_neighbours(call_t *call, block_t *block, uint32_t magic)
{
    return !block || (trust(call, block, magic) && trust(call, block->prev, magic) &&
                      trust(call, block->next, magic));
}

static bool check_guards(call_t *call, block_t *block)
{
    for (size_t i = 0; block->requested && i < GUARD_BYTES; i++)
        if (payload_of(call->pool, block)[block->requested + i] != GUARD)
            return found(call, POOL_OVERFLOW, block);
    return !block->requested || *back_magic(call->pool, block) == BACK ||
           found(call, POOL_UNDERFLOW, block);
}

/* A pointer with no sound header: is it a damaged block's, inside a block, or in none? */
static bool diagnose(call_t *call, void *payload, block_t *block)
{
    for (block_t *it = call->pool->used; it; it = it->next) {
        if (it == block && it->magic == USED && *back_magic(call->pool, it) != BACK)
            return found(call, POOL_UNDERFLOW, it);
        if (!trust(call, it, USED))
            return false;
        if ((uintptr_t)payload - (uintptr_t)it < it->size)
            return found(call, POOL_FOREIGN_POINTER, it);
    }
    call->fault = block ? POOL_DOUBLE_FREE : POOL_FOREIGN_POINTER;
    call->origin.payload = payload;
    return false;
}

/* Sets `before` and `after`. */
static bool find_place(call_t *call, const void *place)
{
    call->before = NULL;
    for (call->after = call->pool->free; trust(call, call->after, FREE);
         call->after = call->after->next) {
        if (!call->after || (uintptr_t)call->after > (uintptr_t)place)
            return trust_with_neighbours(call, call->after, FREE);
        call->before = call->after;
    }
    return false;
}

/* The block of a payload that the caller gives back, or NULL. Nothing outside the pool is read. */
static block_t *admit(call_t *call, void *payload)
{
    uintptr_t address = (uintptr_t)payload - call->pool->header_size;
    block_t *block = NULL;

    for (region_t *it = call->pool->regions; it && trust(call, &it->last, USED); it = it->next)
        if (address >= (uintptr_t)it->start && address < (uintptr_t)it &&
            !(address & (call->pool->grain - 1)))
            block = (block_t *)address;
    if (call->fault)
        return NULL;

    bool sound = block && is_intact(block, FREE) ? found(call, POOL_DOUBLE_FREE, block)
                 : !block || !is_intact(block, USED)
                     ? diagnose(call, payload, block)
                     : check_guards(call, block) && trust_with_neighbours(call, block, USED) &&
                           find_place(call, block);

    return sound ? block : NULL;
}

static call_t begin(pool_t *pool)
{
    if (pool->hooks.lock)
        pool->hooks.lock(pool->hooks.context);
    return (call_t){.pool = pool};
}

static bool finish(const call_t *call)
{
    const pool_hooks_t *hooks = &call->pool->hooks;

    if (hooks->unlock)
        hooks->unlock(hooks->context);
    if (call->fault && hooks->on_error)
        hooks->on_error(hooks->context, call->fault, &call->origin);
    return !call->fault;
}

/* ---- Changes, once all that they touch is trusted ---- */

/* Makes two blocks neighbours on a list. Either may be NULL, for its end. */
static void join(block_t **list, block_t *first, block_t *second)
{
    *(first ? &first->next : list) = second;
    if (first)
        first->seal = seal_of(first);
    if (second) {
        second->prev = first;
        second->seal = seal_of(second);
    }
}

/* A header that is merged away keeps its origin, for the report of a double free. */
static void add_free(call_t *call, block_t *block)
{
    block_t *after = call->after;

    block->magic = FREE;
    block->seal = seal_of(block);
    if (after && after == above(block)) {
        block->size += after->size;
        after = after->next;
    }
    if (call->before && above(call->before) == block) {
        block->seal = seal_of(block);
        call->before->size += block->size;
        block = call->before;
    } else {
        join(&call->pool->free, call->before, block);
    }
    join(&call->pool->free, block, after);
}

/* Gives a block in use its new request, and frees what it has to spare. */
static void *fit(call_t *call, block_t *block, size_t request, const char *file, unsigned line)
{
    pool_t *pool = call->pool;
    size_t size = block_size_for(pool, request), spare = block->size - size;

    if (spare >= block_size_for(pool, 1)) {
        block->size = size;
        *above(block) = (block_t){.size = spare};
        add_free(call, above(block));
    }
    pool->stats.used_bytes += request - block->requested;
    if (pool->stats.used_bytes > pool->stats.peak_bytes)
        pool->stats.peak_bytes = pool->stats.used_bytes;
    block->requested = request;
    block->file = file;
    block->line = line;
    block->seal = seal_of(block);
    *back_magic(pool, block) = BACK;
    for (size_t i = 0; i < GUARD_BYTES; i++)
        payload_of(pool, block)[request + i] = GUARD;
    return payload_of(pool, block);
}

static void *allocate(call_t *call, size_t request, const char *file, unsigned line)
{
    pool_t *pool = call->pool;
    size_t size = block_size_for(pool, request);
    block_t *best = NULL;

    for (block_t *it = pool->free; it && trust(call, it, FREE) && !(best && best->size == size);
         it = it->next)
        if (it->size >= size && (!best || it->size < best->size))
            best = it;
    if (call->fault || !best || !trust_with_neighbours(call, above(best), USED))
        return NULL;
    call->before = best->prev;
    call->after = best->next;
    join(&pool->free, best->prev, best->next);
    best->magic = USED;
    best->requested = 0;
    join(&pool->used, above(best)->prev, best);
    join(&pool->used, best, above(best));
    pool->stats.blocks++;
    return fit(call, best, request, file, line);
}

static void release(call_t *call, block_t *block)
{
    call->pool->stats.blocks--;
    call->pool->stats.used_bytes -= block->requested;
    join(&call->pool->used, block->prev, block->next);
    add_free(call, block);
}

static void *resize(call_t *call, block_t *block, size_t request, const char *file, unsigned line)
{
    size_t size = block_size_for(call->pool, request);
    block_t *after = call->after;

    if (size > block->size && after == above(block) && size - block->size <= after->size) {
        block->size += after->size;
        call->after = after->next;
        join(&call->pool->free, call->before, call->after);
    }
    if (size <= block->size)
        return fit(call, block, request, file, line);

    unsigned char *moved = allocate(call, request, file, line);

    for (size_t i = 0; moved && i < block->requested; i++)
        moved[i] = payload_of(call->pool, block)[i];
    if (moved && find_place(call, block))
        release(call, block);
    return moved;
}

/* ---- Regions ---- */

/* A region that this one extends has its record turned into the start of the free block. */
static bool add_region(call_t *call, char *start, region_t *region)
{
    pool_t *pool = call->pool;
    size_t record = rounded(pool, sizeof *region);
    region_t **link = &pool->regions;
    block_t *first = (void *)start, *previous = NULL;

    for (;
         *link && trust(call, &(*link)->last, USED) && (uintptr_t)*link + record < (uintptr_t)start;
         link = &(*link)->next)
        previous = &(*link)->last;

    region_t *extended = !call->fault && *link && (char *)*link + record == start ? *link : NULL;

    if (call->fault || (extended && !trust_with_neighbours(call, &extended->last, USED)))
        return false;

    region_t *higher = extended ? extended->next : *link;

    if ((higher && (uintptr_t)higher->start < (uintptr_t)region + record) ||
        !trust_with_neighbours(call, previous, USED) || !trust(call, pool->used, USED) ||
        !find_place(call, start))
        return false;

    block_t *next = extended ? extended->last.next : previous ? previous->next : pool->used;

    *region =
        (region_t){{.magic = USED, .size = record}, higher, extended ? extended->start : start};
    join(&pool->used, extended ? extended->last.prev : previous, &region->last);
    join(&pool->used, &region->last, next);
    *link = region;
    first = extended ? &extended->last : first;
    *first = (block_t){.size = (size_t)((char *)region - (char *)first)};
    add_free(call, first);
    return true;
}

/* Steps through a region's blocks, and through both lists in step with them. */
static bool check_region(call_t *call, region_t *region, block_t *expected[2])
{
    for (block_t *block = (void *)region->start; block <= &region->last; block = above(block)) {
        bool is_free = block == expected[true];

        if (!trust(call, block, is_free ? FREE : USED) || (!is_free && !check_guards(call, block)))
            return false;
        if (block != expected[is_free] || (is_free && block->next == above(block)))
            return found(call, POOL_DAMAGED_HEADER, block);
        expected[is_free] = block->next;
    }
    return true;
}

/* ---- The interface ---- */

bool pool_init(pool_t *pool, size_t grain, const pool_hooks_t *hooks)
{
    *pool = (pool_t){.grain = grain};
    if (hooks)
        pool->hooks = *hooks;
    pool->header_size = rounded(pool, sizeof(block_t));
    return grain >= sizeof(void *) && grain <= SIZE_MAX / 8 && !(grain & (grain - 1));
}

bool pool_add_region(pool_t *pool, void *memory, size_t size)
{
    size_t skip = -(uintptr_t)memory & (pool->grain - 1), record = rounded(pool, sizeof(region_t));

    if (!memory || size < skip + block_size_for(pool, 1) + record)
        return false;

    char *start = (char *)memory + skip;
    call_t call = begin(pool);
    bool added =
        add_region(&call, start, (void *)(start + ((size - skip) & ~(pool->grain - 1)) - record));

    return finish(&call) && added;
}

void *pool_alloc_at(pool_t *pool, size_t size, const char *file, unsigned line)
{
    return pool_realloc_at(pool, NULL, size, file, line);
}

void *pool_calloc_at(pool_t *pool, size_t count, size_t size, const char *file, unsigned line)
{
    size_t bytes = size && count <= SIZE_MAX / size ? count * size : 0;
    unsigned char *payload = pool_alloc_at(pool, bytes, file, line);

    for (size_t i = 0; payload && i < bytes; i++)
        payload[i] = 0;
    return payload;
}

void *pool_realloc_at(pool_t *pool, void *payload, size_t size, const char *file, unsigned line)
{
    if (size == 0) {
        pool_free(pool, payload);
        return NULL;
    }

    call_t call = begin(pool);
    block_t *block = payload ? admit(&call, payload) : NULL;
    void *result = !payload ? allocate(&call, size, file, line)
                   : block  ? resize(&call, block, size, file, line)
                            : NULL;

    finish(&call);
    return result;
}

bool pool_free(pool_t *pool, void *payload)
{
    call_t call = begin(pool);
    block_t *block = payload ? admit(&call, payload) : NULL;

    if (block)
        release(&call, block);
    return finish(&call);
}

pool_stats_t pool_stats(pool_t *pool)
{
    call_t call = begin(pool);
    pool_stats_t stats = pool->stats;

    for (block_t *it = pool->free; it && trust(&call, it, FREE); it = it->next) {
        size_t room = it->size - pool->header_size - GUARD_BYTES;

        stats.free_bytes += room;
        stats.largest_free = room > stats.largest_free ? room : stats.largest_free;
    }
    finish(&call);
    return stats;
}

size_t pool_report_leaks(pool_t *pool, void (*report)(void *context, const pool_origin_t *block),
                         void *context)
{
    call_t call = begin(pool);
    size_t count = 0;

    for (block_t *it = pool->used; it && trust(&call, it, USED); it = it->next) {
        pool_origin_t origin = origin_of(pool, it);

        count += it->requested != 0;
        if (it->requested && report)
            report(context, &origin);
    }
    finish(&call);
    return count;
}

bool pool_check(pool_t *pool)
{
    call_t call = begin(pool);
    block_t *expected[2] = {pool->used, pool->free};

    for (region_t *it = pool->regions;
         it && trust(&call, &it->last, USED) && check_region(&call, it, expected);)
        it = it->next;
    return finish(&call);
}

const char *pool_fault_name(pool_fault_t fault)
{
    static const char names[][16] = {"no fault",    "overflow",        "underflow",
                                     "double free", "foreign pointer", "damaged header"};

    return names[fault];
}
