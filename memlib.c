/*
 * memlib.c - the simulated heap: one reservation of address space, opened a page at a time.
 *
 *     | guard | heap ...            | slack | closed ...              | guard |
 *             0                   size     open                     limit
 *
 * Guards and closed pages trap on any access. The slack is the open memory past the break. In a
 * guarded heap it is less than a page, and holds a marker that a stray write will disturb.
 * Otherwise it is ready to hand out, so that mem_sbrk is only an addition.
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

#if UINTPTR_MAX == UINT32_MAX
#define HEAP_ADDRESS 0x40000000
#elif defined(LAB_SANITIZE) || defined(__SANITIZE_ADDRESS__)
#define HEAP_ADDRESS 0x200000000000 /* AddressSanitizer keeps the usual place for itself */
#else
#define HEAP_ADDRESS 0x800000000 /* allocators written for CMU's lab count on this */
#endif

enum { MARKER = 0xd7 };

static char *const heap = (char *)HEAP_ADDRESS;
static size_t heap_size, open_size;
static size_t reserved; /* bytes of address space, guards included; 0 before the first start */
static mem_setup_t setup = {.limit = MAX_HEAP};
static mem_report_t report;

static size_t whole_pages(size_t size)
{
    return (size + mem_pagesize() - 1) & ~(mem_pagesize() - 1);
}

static int fresh_byte(void)
{
    return setup.poisoned ? MEM_POISON : 0;
}

static size_t margin(void)
{
    return setup.lenient ? MEM_MARGIN : 0;
}

static bool map_file(void)
{
    return mmap(heap, whole_pages(setup.limit), PROT_NONE, MAP_SHARED | MAP_FIXED, setup.file, 0) ==
           heap;
}

static bool reserve(void)
{
    size_t size = whole_pages(setup.limit) + 2 * (size_t)MEM_GUARD_BYTES;
    char *wanted = heap - MEM_GUARD_BYTES;
    char *got = mmap(wanted, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (got == wanted && (!setup.file || map_file())) {
        reserved = size;
        return true;
    }
    report.system_error = ENOMEM;
    if (got != MAP_FAILED)
        munmap(got, size);
    return false;
}

/* Leaves exactly the pages that cover `size` bytes open. */
static bool open_pages(size_t size)
{
    size_t wanted = whole_pages(size);
    int status = 0;

    if (wanted > open_size)
        status = mprotect(heap + open_size, wanted - open_size, PROT_READ | PROT_WRITE);
    else if (wanted < open_size)
        status = mprotect(heap + wanted, open_size - wanted, PROT_NONE);
    if (status != 0) {
        report.system_error = errno;
        return false;
    }
    open_size = wanted;
    return true;
}

static void inspect_slack(size_t reach)
{
    size_t end = open_size - heap_size < reach ? open_size : heap_size + reach;
    const char *slack = heap + heap_size;

    /* A run of bytes is uniform if it equals itself shifted by one. */
    if (!setup.guarded || report.stray || end == heap_size ||
        (*slack == (char)MARKER && memcmp(slack, slack + 1, end - heap_size - 1) == 0))
        return;
    while (*slack == (char)MARKER)
        slack++;
    report.stray = slack;
    report.stray_size = heap_size;
}

static bool move_guarded_break(size_t size)
{
    inspect_slack(SIZE_MAX);
    if (!open_pages(size))
        return false;
    if (size > heap_size)
        memset(heap + heap_size, fresh_byte(), size - heap_size);
    memset(heap + size, MARKER, open_size - size);
    return true;
}

static bool move_plain_break(size_t size)
{
    size_t ready = open_size;

    if (size < heap_size) {
        memset(heap + size, fresh_byte(), heap_size - size);
    } else if (size + margin() > ready) {
        if (!open_pages(size + margin()))
            return false;
        memset(heap + ready, fresh_byte(), open_size - ready);
    }
    return true;
}

static inline void *move_break(intptr_t increment)
{
    char *old_break = heap + heap_size;
    size_t size = heap_size + (size_t)increment; /* wraps past the limit if it would be negative */

    if (!reserved || size > setup.limit ||
        !(setup.guarded ? move_guarded_break(size) : move_plain_break(size))) {
        report.refusals++;
        errno = ENOMEM;
        return (void *)-1;
    }
    heap_size = size;
    if (size > report.peak)
        report.peak = size;
    return old_break;
}

void *mem_sbrk(intptr_t increment)
{
    if (increment < 0 && setup.only_grows) {
        errno = ENOMEM;
        return (void *)-1;
    }
    return move_break(increment);
}

void *mem_heap_lo(void)
{
    return heap;
}

void *mem_heap_hi(void)
{
    return heap + heap_size - 1;
}

size_t mem_heapsize(void)
{
    return heap_size;
}

size_t mem_pagesize(void)
{
    static size_t size;

    if (!size)
        size = (size_t)sysconf(_SC_PAGESIZE);
    return size;
}

void mem_init(void)
{
    if (reserved || reserve())
        mem_reset_brk();
}

void mem_reset_brk(void)
{
    if (setup.on_reset)
        setup.on_reset();
    move_break(-(intptr_t)heap_size);
}

void mem_deinit(void)
{
    if (setup.on_reset)
        setup.on_reset();
    if (reserved)
        munmap(heap - MEM_GUARD_BYTES, reserved);
    reserved = heap_size = open_size = 0;
}

void *mem_memcpy(void *to, const void *from, size_t size)
{
#ifdef LAB_SANITIZE
    return memcpy(to, from, size); /* the sanitizer reports ranges that overlap */
#else
    return memmove(to, from, size); /* allocators pass such ranges, and are forgiven */
#endif
}

void *mem_memset(void *to, int byte, size_t size)
{
    return memset(to, byte, size);
}

uint64_t mem_read(const void *address, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, address, size < sizeof value ? size : sizeof value);
    return value;
}

void mem_write(void *address, uint64_t value, size_t size)
{
    memcpy(address, &value, size < sizeof value ? size : sizeof value);
}

void mem_start(const mem_setup_t *new_setup)
{
    char *before = heap - mem_pagesize();

    setup = *new_setup;
    report = (mem_report_t){0};
    heap_size = 0;
    if (!reserved && !reserve())
        return;
    if (open_pages(setup.guarded ? 0 : setup.prefault + margin()))
        memset(heap, fresh_byte(), open_size);
    if (setup.lenient && mprotect(before, mem_pagesize(), PROT_READ | PROT_WRITE) == 0)
        memset(before, 0, mem_pagesize());
}

const mem_report_t *mem_report(size_t reach)
{
    inspect_slack(reach);
    if (setup.lenient && reach == SIZE_MAX) {
        size_t size = heap_size + mem_bytes_written(heap + heap_size, open_size - heap_size);

        if (size > report.peak)
            report.peak = size;
    }
    return &report;
}
