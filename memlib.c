/*
 * memlib.c - the simulated heap: one reservation of address space, opened a page at a time.
 *
 *     | guard | heap ...      | slack | closed ... | run | gap | run | ...       | guard |
 *             0             size     open      map_start                     map_end
 *
 * Guards, closed pages and gaps trap on any access. The slack is the open memory past the break. In
 * a guarded heap it is less than a page, and holds a marker that a stray write will disturb.
 * Otherwise it is ready to hand out, and so are the gaps, so that no call costs a system call.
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

/* The mapped pages, in order. No two runs touch. */
typedef struct {
    size_t start, end;
} run_t;

enum { MOST_RUNS = 1 << 15 }; /* the system allows a process about twice as many stretches */

static run_t runs[MOST_RUNS];
static size_t run_count, mapped_size;

/* ---- The address space ---- */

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

static size_t whole_span(void)
{
    return whole_pages(setup.limit > setup.map_end ? setup.limit : setup.map_end);
}

static bool is_giant(size_t size)
{
    return setup.limit > MEM_SPARSE_LIMIT && size >= MEM_GIANT;
}

/* Has the system forget the pages that lie wholly within these bytes, and zeroes the rest. */
static void discard(char *bytes, size_t size)
{
    size_t head = -(uintptr_t)bytes % mem_pagesize(), tail = (size - head) % mem_pagesize();

    if (madvise(bytes + head, size - head - tail, setup.file ? MADV_REMOVE : MADV_DONTNEED) != 0)
        head = size - tail;
    memset(bytes, 0, head);
    memset(bytes + size - tail, 0, tail);
}

static void fill(char *bytes, int byte, size_t size)
{
    if (is_giant(size))
        discard(bytes, size);
    else
        memset(bytes, byte, size);
}

static bool protect(size_t offset, size_t size, bool is_open)
{
    if (mprotect(heap + offset, size, is_open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0)
        return true;
    report.system_error = errno;
    return false;
}

static bool map_file(void)
{
    int file = setup.file;

    for (size_t offset = 0; offset < whole_span(); offset += setup.piece_size) {
        size_t rest = whole_span() - offset;
        size_t size = rest < setup.piece_size ? rest : setup.piece_size;

        if (mmap(heap + offset, size, PROT_NONE, MAP_SHARED | MAP_FIXED, file++, 0) == MAP_FAILED)
            return false;
    }
    return true;
}

static bool reserve(void)
{
    size_t size = whole_span() + 2 * (size_t)MEM_GUARD_BYTES;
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

/* ---- The break ---- */

/* Leaves exactly the pages that cover `size` bytes open. */
static bool open_pages(size_t size)
{
    size_t wanted = whole_pages(size);

    if (wanted > open_size && !protect(open_size, wanted - open_size, true))
        return false;
    if (wanted < open_size && !protect(wanted, open_size - wanted, false))
        return false;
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
        fill(heap + heap_size, fresh_byte(), size - heap_size);
    memset(heap + size, MARKER, open_size - size);
    return true;
}

static bool move_plain_break(size_t size)
{
    size_t ready = open_size;

    if (size < heap_size) {
        fill(heap + size, fresh_byte(), heap_size - size);
    } else if (size + margin() > ready) {
        if (!open_pages(size + margin()))
            return false;
        fill(heap + ready, fresh_byte(), open_size - ready);
    }
    return true;
}

static void *refuse(void *answer)
{
    report.refusals++;
    errno = ENOMEM;
    return answer;
}

static void note_peak(void)
{
    if (heap_size + mapped_size > report.peak)
        report.peak = heap_size + mapped_size;
}

static inline void *move_break(intptr_t increment)
{
    char *old_break = heap + heap_size;
    size_t size = heap_size + (size_t)increment; /* wraps past the limit if it would be negative */

    if (!reserved || size > setup.limit - mapped_size)
        return refuse((void *)-1);
    if (!(setup.guarded ? move_guarded_break(size) : move_plain_break(size)))
        return refuse((void *)-1);
    heap_size = size;
    note_peak();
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
    return heap_size + mapped_size;
}

size_t mem_pagesize(void)
{
    static size_t size;

    if (!size)
        size = (size_t)sysconf(_SC_PAGESIZE);
    return size;
}

/* ---- Pages ---- */

/* The number of the first run that ends after `offset`. */
static size_t run_after(size_t offset)
{
    size_t low = 0, high = run_count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (runs[middle].end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void insert_run(size_t index, size_t start, size_t end)
{
    memmove(runs + index + 1, runs + index, (run_count++ - index) * sizeof *runs);
    runs[index] = (run_t){start, end};
}

static void remove_run(size_t index)
{
    memmove(runs + index, runs + index + 1, (--run_count - index) * sizeof *runs);
}

bool mem_map_at(size_t offset, size_t size)
{
    size_t index = run_after(offset);

    if (run_count == MOST_RUNS || (setup.guarded && !protect(offset, size, true)))
        return false;
    fill(heap + offset, 0, size);
    if (index > 0 && runs[index - 1].end == offset)
        runs[--index].end += size;
    else
        insert_run(index, offset, offset + size);
    if (index + 1 < run_count && runs[index + 1].start == runs[index].end) {
        runs[index].end = runs[index + 1].end;
        remove_run(index + 1);
    }
    mapped_size += size;
    note_peak();
    if (setup.on_mapping)
        setup.on_mapping(offset, size, true);
    return true;
}

/* The lowest place that fits. About one time in three, it must have a free page on each side. */
void *mem_map(size_t size)
{
    size_t gap = (mapped_size / mem_pagesize() + run_count) % 3 == 2 ? mem_pagesize() : 0;
    size_t start = setup.map_start + gap;

    if (!reserved || size == 0 || size > setup.limit ||
        whole_pages(size) > setup.limit - mem_heapsize())
        return refuse(NULL);
    size = whole_pages(size);
    for (size_t i = 0; i < run_count && start + size + gap > runs[i].start; i++)
        start = runs[i].end + gap;
    if (start + size > setup.map_end || !mem_map_at(start, size))
        return refuse(NULL);
    return heap + start;
}

/* Takes these pages, which are all in one run, out of it. */
static void cut_run(size_t index, size_t start, size_t end)
{
    run_t run = runs[index];

    if (run.start < start && end < run.end && run_count == MOST_RUNS)
        return; /* they stay, as with the real munmap */
    remove_run(index);
    if (end < run.end)
        insert_run(index, end, run.end);
    if (run.start < start)
        insert_run(index, run.start, start);
    mapped_size -= end - start;
    if (setup.on_mapping)
        setup.on_mapping(start, end - start, false);
    if (setup.guarded)
        protect(start, end - start, false);
}

void mem_unmap(void *pages, size_t size)
{
    size_t start = (uintptr_t)pages - (uintptr_t)heap;

    if (start % mem_pagesize() != 0 || start >= setup.map_end || size > setup.map_end)
        return;

    size_t end = start + whole_pages(size);

    for (size_t i = run_after(start); start < end && i < run_count && runs[i].start < end;
         i = run_after(start)) {
        size_t stop = runs[i].end < end ? runs[i].end : end;

        cut_run(i, runs[i].start > start ? runs[i].start : start, stop);
        start = stop;
    }
}

bool mem_extend(void *pages, size_t old_size, size_t size)
{
    size_t start = (uintptr_t)pages - (uintptr_t)heap;

    if (start < setup.map_start || start >= setup.map_end || size > setup.map_end - start)
        return false;

    size_t old_end = start + whole_pages(old_size), end = start + whole_pages(size);
    size_t next = run_after(old_end);

    if (end - old_end > setup.limit - mem_heapsize())
        return false;
    if (next < run_count && runs[next].start < end)
        return false;
    return mem_map_at(old_end, end - old_end);
}

/* A real system moves the pages themselves, so the two places never count at once. */
void *mem_remap(void *pages, size_t old_size, size_t size)
{
    size_t peak = report.peak;

    if (size <= whole_pages(old_size)) {
        mem_unmap((char *)pages + whole_pages(size), whole_pages(old_size) - whole_pages(size));
        return pages;
    }

    void *moved = mem_map(size);

    if (!moved)
        return NULL;
    mem_memcpy(moved, pages, whole_pages(old_size));
    mem_unmap(pages, old_size);
    report.peak = peak;
    note_peak();
    return moved;
}

bool mem_holds(const void *bytes, size_t size)
{
    size_t offset = (uintptr_t)bytes - (uintptr_t)heap, index = run_after(offset);

    if (offset <= heap_size && size <= heap_size - offset)
        return true;
    return index < run_count && runs[index].start <= offset && size <= runs[index].end - offset;
}

int mem_is_mapped(void *bytes, size_t size)
{
    return mem_holds(bytes, size);
}

/* ---- Starting over ---- */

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
    mem_unmap(heap, setup.map_end);
}

void mem_deinit(void)
{
    if (setup.on_reset)
        setup.on_reset();
    if (reserved)
        munmap(heap - MEM_GUARD_BYTES, reserved);
    reserved = heap_size = open_size = run_count = mapped_size = 0;
}

/* The pages that a timed pass will need are faulted in now. */
static void start_pages(void)
{
    size_t size = setup.map_end - setup.map_start, ready = setup.prefault + setup.prefault / 2;

    run_count = mapped_size = 0;
    if (size > 0 && protect(setup.map_start, size, !setup.guarded) && !setup.guarded)
        memset(heap + setup.map_start, 0, ready < size ? ready : size);
}

static void start_region(void)
{
    if (!open_pages(setup.limit))
        return;
    discard(heap, open_size);
    memset(heap, 0, setup.prefault);
    heap_size = setup.limit;
}

void mem_start(const mem_setup_t *new_setup)
{
    bool has_break = new_setup->map_start > 0 || new_setup->map_end == 0;

    setup = *new_setup;
    report = (mem_report_t){0};
    heap_size = 0;
    if (!reserved && !reserve())
        return;
    start_pages();
    if (setup.region)
        start_region();
    else if (has_break && open_pages(setup.guarded ? 0 : setup.prefault + margin()))
        memset(heap, fresh_byte(), open_size);
    if (setup.lenient &&
        mprotect(heap - mem_pagesize(), mem_pagesize(), PROT_READ | PROT_WRITE) == 0)
        memset(heap - mem_pagesize(), 0, mem_pagesize());
}

const mem_report_t *mem_report(size_t reach)
{
    inspect_slack(reach);
    if (setup.lenient && !setup.region && reach == SIZE_MAX) {
        size_t size =
            heap_size + mapped_size + mem_bytes_written(heap + heap_size, open_size - heap_size);

        if (size > report.peak)
            report.peak = size;
    }
    return &report;
}

/* ---- Copying ---- */

/* Between ranges that do not overlap. A page that was never touched is only zeros. */
static void copy_touched_pages(char *to, const char *from, size_t size)
{
    enum { BATCH = 4096 };
    size_t page = mem_pagesize(), head = -(uintptr_t)from % page, done = head;
    unsigned char is_touched[BATCH];

    discard(to, size);
    memcpy(to, from, head);
    while (size - done >= page) {
        size_t count = (size - done) / page < BATCH ? (size - done) / page : BATCH;

        if (mincore((void *)(from + done), count * page, is_touched) != 0)
            break;
        for (size_t i = 0; i < count; i++, done += page)
            if (is_touched[i] & 1)
                memcpy(to + done, from + done, page);
    }
    memcpy(to + done, from + done, size - done);
}

void *mem_memcpy(void *to, const void *from, size_t size)
{
    if (is_giant(size) && mem_holds(to, size) && mem_holds(from, size) &&
        (uintptr_t)to - (uintptr_t)from >= size && (uintptr_t)from - (uintptr_t)to >= size) {
        copy_touched_pages(to, from, size);
        return to;
    }
#ifdef LAB_SANITIZE
    return memcpy(to, from, size); /* the sanitizer reports ranges that overlap */
#else
    return memmove(to, from, size); /* allocators pass such ranges, and are forgiven */
#endif
}

void *mem_memset(void *to, int byte, size_t size)
{
    if (byte != 0 || !is_giant(size) || !mem_holds(to, size))
        return memset(to, byte, size);
    discard(to, size);
    return to;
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
