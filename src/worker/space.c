/*
 * The address space around memlib.c's break: the traps past it, mapped pages, and giant blocks.
 *
 *     | guard | heap ...      | slack | closed ... | run | gap | run | ...       | guard |
 *             0             size     open      map_start                     map_end
 *
 * Guards, closed pages and gaps trap on any access. The slack is the open memory past the break. In
 * a guarded heap it is less than a page, and holds a marker that a stray write will disturb.
 * Otherwise it is ready to hand out, and so are the gaps, so that no call costs a system call.
 */
#include "space.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "../shared/shared.h"

enum { MARKER = 0xd7 };

static mem_setup_t setup;
static size_t open_size;
static stray_t stray;

/* The mapped pages, in order. No two runs touch. */
typedef struct {
    size_t start, end;
} run_t;

enum { MOST_RUNS = 1 << 15 }; /* the system allows a process about twice as many stretches */

static run_t runs[MOST_RUNS];
static size_t run_count;

/* ---- Opening and filling ---- */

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
    if (mprotect(mem_state.start + offset, size, is_open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0)
        return true;
    mem_state.system_error = errno;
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

static void inspect_slack(size_t bytes)
{
    size_t end = open_size - mem_state.size < bytes ? open_size : mem_state.size + bytes;
    const char *slack = mem_state.start + mem_state.size;

    /* A run of bytes is uniform if it equals itself shifted by one. */
    if (!setup.guarded || stray.address || end == mem_state.size ||
        (*slack == (char)MARKER && memcmp(slack, slack + 1, end - mem_state.size - 1) == 0))
        return;
    while (*slack == (char)MARKER)
        slack++;
    stray.address = slack;
    stray.heap_size = mem_state.size;
}

static bool make_guarded_room(size_t size)
{
    inspect_slack(SIZE_MAX);
    if (!open_pages(size))
        return false;
    if (size > mem_state.size)
        fill(mem_state.start + mem_state.size, fresh_byte(), size - mem_state.size);
    memset(mem_state.start + size, MARKER, open_size - size);
    return true;
}

static bool make_plain_room(size_t size)
{
    size_t ready = open_size;

    if (size < mem_state.size) {
        fill(mem_state.start + size, fresh_byte(), mem_state.size - size);
    } else if (size + margin() > ready) {
        if (!open_pages(size + margin()))
            return false;
        fill(mem_state.start + ready, fresh_byte(), open_size - ready);
    }
    return true;
}

/* The 2002 memlib.h, which some files need, passes an int. */
void *mem_sbrk_int(int increment)
{
    return mem_sbrk(increment);
}

/* ---- Pages ---- */

static void *refuse_pages(void)
{
    mem_state.refusals++;
    errno = ENOMEM;
    return NULL;
}

static void note_peak(size_t size)
{
    if (size > mem_state.peak)
        mem_state.peak = size;
}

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
    assert(run_count < MOST_RUNS && index <= run_count && start <= end);
    memmove(runs + index + 1, runs + index, (run_count++ - index) * sizeof *runs);
    runs[index] = (run_t){start, end};
}

static void remove_run(size_t index)
{
    assert(index < run_count);
    memmove(runs + index, runs + index + 1, (--run_count - index) * sizeof *runs);
}

bool mem_map_at(size_t offset, size_t size)
{
    size_t index = run_after(offset);

    if (run_count == MOST_RUNS || (setup.guarded && !protect(offset, size, true)))
        return false;
    fill(mem_state.start + offset, 0, size);
    if (index > 0 && runs[index - 1].end == offset)
        runs[--index].end += size;
    else
        insert_run(index, offset, offset + size);
    if (index + 1 < run_count && runs[index + 1].start == runs[index].end) {
        runs[index].end = runs[index + 1].end;
        remove_run(index + 1);
    }
    mem_state.mapped += size;
    note_peak(mem_heapsize());
    if (setup.on_mapping)
        setup.on_mapping(offset, size, true);
    return true;
}

void *mem_map_if_free(void *place, size_t size)
{
    size_t start = (uintptr_t)place - (uintptr_t)mem_state.start, next = run_after(start);

    if (start % mem_pagesize() != 0 || start < setup.map_start || start >= setup.map_end)
        return NULL;
    if (size > setup.map_end - start || whole_pages(size) > setup.limit - mem_heapsize())
        return NULL;
    if (next < run_count && runs[next].start < start + size)
        return NULL;
    return mem_map_at(start, whole_pages(size)) ? place : NULL;
}

/* The lowest place that fits. About one time in three, it must have a free page on each side. */
void *mem_map(size_t size)
{
    size_t gap = (mem_state.mapped / mem_pagesize() + run_count) % 3 == 2 ? mem_pagesize() : 0;
    size_t start = setup.map_start + gap;

    if (!mem_state.reserved || size == 0 || size > setup.limit ||
        whole_pages(size) > setup.limit - mem_heapsize())
        return refuse_pages();
    size = whole_pages(size);
    for (size_t i = 0; i < run_count && start + size + gap > runs[i].start; i++)
        start = runs[i].end + gap;
    if (start + size > setup.map_end || !mem_map_at(start, size))
        return refuse_pages();
    return mem_state.start + start;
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
    mem_state.mapped -= end - start;
    if (setup.on_mapping)
        setup.on_mapping(start, end - start, false);
    if (setup.guarded)
        protect(start, end - start, false);
}

void mem_unmap(void *pages, size_t size)
{
    size_t start = (uintptr_t)pages - (uintptr_t)mem_state.start;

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

/* A real system moves the pages themselves, so the two places never count at once. */
void *mem_remap(void *pages, size_t old_size, size_t size)
{
    size_t peak = mem_state.peak;

    if (size <= whole_pages(old_size)) {
        mem_unmap((char *)pages + whole_pages(size), whole_pages(old_size) - whole_pages(size));
        return pages;
    }

    void *moved = mem_map(size);

    if (!moved)
        return NULL;
    mem_memcpy(moved, pages, whole_pages(old_size));
    mem_unmap(pages, old_size);
    mem_state.peak = peak;
    note_peak(mem_heapsize());
    return moved;
}

bool mem_holds(const void *bytes, size_t size)
{
    size_t offset = (uintptr_t)bytes - (uintptr_t)mem_state.start, index = run_after(offset);

    if (offset <= mem_state.size && size <= mem_state.size - offset)
        return true;
    return index < run_count && runs[index].start <= offset && size <= runs[index].end - offset;
}

int mem_is_mapped(void *bytes, size_t size)
{
    return mem_holds(bytes, size);
}

/* ---- Starting over ---- */

/* Runs when the address space has just been reserved, and so is all closed. */
static bool lay_file_under_heap(void)
{
    int file = setup.file;

    open_size = 0;
    for (size_t offset = 0; file && offset < mem_state.span; offset += setup.piece_size) {
        size_t rest = mem_state.span - offset;
        size_t size = rest < setup.piece_size ? rest : setup.piece_size;

        if (mmap(mem_state.start + offset, size, PROT_NONE, MAP_SHARED | MAP_FIXED, file++, 0) ==
            MAP_FAILED)
            return false;
    }
    return true;
}

static void give_back_pages(void)
{
    if (setup.on_reset)
        setup.on_reset();
    mem_unmap(mem_state.start, setup.map_end);
}

/* Puts fresh pages under these open bytes in one call, which is quicker than a fault for each. */
static void populate(size_t offset, size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED | MAP_POPULATE;

    if (size == 0 || setup.file)
        return;
    if (mmap(mem_state.start + offset, size, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED)
        mem_state.system_error = errno;
}

static void start_break(void)
{
    if (!open_pages(setup.guarded ? 0 : setup.prefault + margin()))
        return;
    populate(0, open_size);
    if (!mem_state.system_error)
        memset(mem_state.start, fresh_byte(), open_size);
}

/* The pages that a timed pass will need are faulted in now. */
static void start_pages(void)
{
    size_t size = setup.map_end - setup.map_start, ready = setup.prefault + setup.prefault / 2;

    run_count = 0;
    if (size > 0 && protect(setup.map_start, size, !setup.guarded) && !setup.guarded)
        memset(mem_state.start + setup.map_start, 0, ready < size ? ready : size);
}

static void start_region(void)
{
    if (!open_pages(setup.limit))
        return;
    discard(mem_state.start, open_size);
    memset(mem_state.start, 0, setup.prefault);
    mem_state.size = setup.limit;
}

void mem_start(const mem_setup_t *new_setup)
{
    bool has_break = new_setup->map_start > 0 || new_setup->map_end == 0;
    size_t span = new_setup->limit > new_setup->map_end ? new_setup->limit : new_setup->map_end;

    assert(new_setup->map_start <= new_setup->map_end);
    assert(!new_setup->file || new_setup->piece_size > 0);
    setup = *new_setup;
    stray = (stray_t){0};
    mem_state = (mem_state_t){.start = setup.start ? setup.start : MEM_USUAL_START,
                              .limit = setup.limit,
                              .span = whole_pages(span),
                              .reserved = mem_state.reserved,
                              .only_grows = setup.only_grows,
                              .make_room = setup.guarded ? make_guarded_room : make_plain_room,
                              .on_reserve = lay_file_under_heap,
                              .on_reset = give_back_pages};
    if (!mem_state.reserved && !mem_reserve())
        return;
    start_pages();
    if (setup.region)
        start_region();
    else if (has_break)
        start_break();
    if (setup.lenient &&
        mprotect(mem_state.start - mem_pagesize(), mem_pagesize(), PROT_READ | PROT_WRITE) == 0)
        memset(mem_state.start - mem_pagesize(), 0, mem_pagesize());
}

stray_t mem_look_past_break(size_t bytes)
{
    if (!mem_state.reserved)
        return stray;
    inspect_slack(bytes);
    if (setup.lenient && !setup.region && bytes == SIZE_MAX)
        note_peak(mem_heapsize() +
                  mem_bytes_written(mem_state.start + mem_state.size, open_size - mem_state.size));
    return stray;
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

void *mem_mempcpy(void *to, const void *from, size_t size)
{
    return (char *)mem_memcpy(to, from, size) + size;
}

/* Under a sanitizer, mem_memcpy would report ranges that overlap. */
void *mem_memmove(void *to, const void *from, size_t size)
{
    bool overlaps =
        (uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size;

    return overlaps ? memmove(to, from, size) : mem_memcpy(to, from, size);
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
