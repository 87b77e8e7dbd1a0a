/*
 * memlib.c - the simulated heap: one stretch of address space, opened a page at a time.
 *
 *     | guard | the heap ...     | closed ...         | guard |
 *             0                size                 span
 *
 * The break is at `size`. An access to a guard or to a closed page is a segmentation fault.
 *
 * An allocator that takes its memory from mem_sbrk needs no more than this file. The driver adds
 * src/worker/space.c, which has the rest of memlib.h, and sets traps for writes past the break.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define MEMLIB_CONTROL
#include "memlib.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "config.h"

/* Gets the memory ready for the break to move to `size`. What is given back is zero next time. */
static bool make_room(size_t size)
{
    if (size < mem_state.size)
        memset(mem_state.start + size, 0, mem_state.size - size);
    return mprotect(mem_state.start, size, PROT_READ | PROT_WRITE) == 0;
}

mem_state_t mem_state = {
    .start = MEM_USUAL_START, .limit = MAX_HEAP, .span = MAX_HEAP, .make_room = make_room};

void *mem_sbrk(intptr_t increment)
{
    char *old_break = mem_state.start + mem_state.size;
    size_t size = mem_state.size + (size_t)increment; /* below 0, it wraps to past the limit */
    bool fits = mem_state.reserved && size <= mem_state.limit - mem_state.mapped;

    if (increment < 0 && mem_state.only_grows) {
        errno = ENOMEM;
        return (void *)-1;
    }
    if (!fits || !mem_state.make_room(size)) {
        mem_state.refusals++;
        errno = ENOMEM;
        return (void *)-1;
    }
    mem_state.size = size;
    if (mem_heapsize() > mem_state.peak)
        mem_state.peak = mem_heapsize();
    return old_break;
}

void *mem_heap_lo(void)
{
    return mem_state.start;
}

void *mem_heap_hi(void)
{
    return mem_state.start + mem_state.size - 1;
}

size_t mem_heapsize(void)
{
    return mem_state.size + mem_state.mapped;
}

size_t mem_pagesize(void)
{
    static size_t size;

    if (!size)
        size = (size_t)sysconf(_SC_PAGESIZE);
    return size;
}

/* Closed pages cost addresses and no memory, so even a span of a terabyte is cheap. */
bool mem_reserve(void)
{
    size_t size = mem_state.span + 2 * (size_t)MEM_GUARD_BYTES;
    char *wanted = mem_state.start - MEM_GUARD_BYTES;
    char *got = mmap(wanted, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (got == wanted && (!mem_state.on_reserve || mem_state.on_reserve())) {
        mem_state.reserved = size;
        return true;
    }
    if (got != MAP_FAILED)
        munmap(got, size);
    mem_state.system_error = ENOMEM;
    return false;
}

void mem_init(void)
{
    if (mem_state.reserved || mem_reserve())
        mem_reset_brk();
}

void mem_reset_brk(void)
{
    if (mem_state.on_reset)
        mem_state.on_reset();
    if (mem_state.reserved && mem_state.make_room(0))
        mem_state.size = 0;
}

void mem_deinit(void)
{
    if (mem_state.on_reset)
        mem_state.on_reset();
    if (mem_state.reserved)
        munmap(mem_state.start - MEM_GUARD_BYTES, mem_state.reserved);
    mem_state.reserved = mem_state.size = 0;
}
