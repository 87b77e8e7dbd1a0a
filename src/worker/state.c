/* What every pass works on: the shared file, the status and the heap. */
#include "worker.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* ---- The shared file ---- */

orders_t orders;
shared_t shared;
volatile status_t *status;
uint32_t pass_number;

/* The linker marks the ends of the allocator's two sections of data, if it has them. */
extern char __start_mm_data[] __attribute__((weak)), __stop_mm_data[] __attribute__((weak));
extern char __start_mm_bss[] __attribute__((weak)), __stop_mm_bss[] __attribute__((weak));

const span_t GLOBALS[GLOBAL_SPANS] = {{__start_mm_data, __stop_mm_data},
                                      {__start_mm_bss, __stop_mm_bss}};

/* Maps a part of the file again, with all its pages in place. */
static bool fault_in(char *start, int file, uint64_t offset, uint64_t size)
{
    int flags = MAP_SHARED | MAP_FIXED | MAP_POPULATE;

    return size == 0 || mmap(start + offset, (size_t)size, PROT_READ | PROT_WRITE, flags, file,
                             (off_t)offset) != MAP_FAILED;
}

bool state_attach(int file)
{
    if (pread(file, &orders, sizeof orders, 0) != sizeof orders)
        return false;

    layout_t layout = shared_layout(&orders);
    char *start = mmap(NULL, (size_t)layout.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    uint64_t log_end = layout.heap_sizes ? layout.heap_sizes : layout.size;

    if (layout.crew_log)
        log_end = layout.crew_log;

    /* Only what a timed pass uses, as a run starts some hundred workers for those. */
    if (start == MAP_FAILED ||
        !fault_in(start, file, layout.mappings, layout.input - layout.mappings) ||
        !fault_in(start, file, layout.input, input_bytes(&orders)) ||
        !fault_in(start, file, layout.log, log_end - layout.log))
        return false;
    close(file);
    shared = shared_parts(start, &orders);
    status = &shared.mailbox->status;
    return mprotect(start + layout.input, (size_t)(layout.log - layout.input), PROT_READ) == 0;
}

bool is_failing_pass(void)
{
    return orders.extras.fails && pass_number == orders.extras.stop_pass;
}

uint32_t pass_length(void)
{
    if (!is_failing_pass())
        return (uint32_t)orders.length;
    return (uint32_t)orders.extras.ops_to_fail;
}

bool in_heap(const char *payload, uint64_t size)
{
    if (orders.foreign)
        return payload != NULL;
    return size <= SIZE_MAX && mem_holds(payload, (size_t)size);
}

uint64_t nanoseconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* ---- Ending a pass ---- */

/* With no judge to read the mailbox, say it in words. */
static void explain(end_t end)
{
    static const char *const endings[END_SYSTEM + 1] = {
        [END_INIT_FAILED] = "mm_init failed",
        [END_BAD_POINTER] = "the payload is NULL, or not inside the heap",
        [END_PAYLOAD_CHANGED] = "a live payload was overwritten",
        [END_REALLOC_LOST] = "mm_realloc did not keep the block's data",
        [END_CALLOC_DIRTY] = "the block from mm_calloc is not all zero",
        [END_CHECKER_FAILED] = "mm_checkheap found a fault",
        [END_MISALIGNED] = "the payload is not aligned",
        [END_OVERLAP] = "the payload overlaps a live one",
        [END_DEADLOCK] = "no thread can go on",
        [END_LIVELOCK] = "no call returns",
        [END_STRAY_WRITE] = "memory past the break was written",
        [END_HEAP_RESET] = "the heap was reset outside mm_init",
        [END_MAPPED_TOO_OFTEN] = "pages were mapped too often",
        [END_SYSTEM] = "the system would not give the heap its memory"};

    fprintf(stderr, "worker: op %lu: %s\n", (unsigned long)status->op + 1,
            endings[end] ? endings[end] : (const char *)status->complaint);
}

static void record_end(end_t end)
{
    stray_t found = mem_look_past_break(0);

    status->work = work_done;
    status->heap_size = heap_size();
    status->heap_peak = orders.region ? heap_size() : mem_state.peak;
    status->refusals = mem_state.refusals;
    if (end == END_STRAY_WRITE && found.address)
        status->grown_since = status->heap_size - found.heap_size;
    if (mem_state.system_error) {
        status->code = (uint64_t)mem_state.system_error;
        end = END_SYSTEM;
    }
    status->end = end;
}

void finish_pass(void)
{
    record_end(END_FINISHED);
    if (status->end != END_FINISHED)
        end_pass(END_SYSTEM);
}

void end_pass(end_t end)
{
    record_end(end);
    if (orders.extras.solo_passes)
        explain(end);
    if (status->phase != PHASE_DRIVER)
        record_stack();
    _exit(1);
}

void complain(end_t end, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf((char *)status->complaint, sizeof status->complaint, pattern, arguments);
    va_end(arguments);
    end_pass(end);
}

void *needed(void *memory)
{
    if (!memory) {
        status->code = ENOMEM;
        end_pass(END_SYSTEM);
    }
    return memory;
}

/*
 * A signal that the allocator sends itself is its own crash, and is reported without being sent.
 * So any that does arrive is from outside. A debugger gets the real thing.
 */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is reserved */
int raise(int number)
{
    bool is_harmless = number == 0 || number == SIGCHLD || number == SIGCONT || number == SIGURG ||
                       number == SIGWINCH;

    if (orders.extras.solo_passes)
        return kill(getpid(), number);
    if (is_harmless)
        return 0;
    status->code = (uint64_t)number;
    end_pass(END_SIGNAL);
}

/* ---- The heap ---- */

static uint64_t reach; /* of a region's payloads, or of the mappings */

static void on_reset(void)
{
    if (status->phase != PHASE_INIT)
        end_pass(END_HEAP_RESET);
}

static void on_mapping(size_t offset, size_t size, bool mapped)
{
    uint64_t count = status->mapping_count;

    if (count >= mapping_limit(&orders))
        end_pass(END_MAPPED_TOO_OFTEN);
    shared.mappings[count] = (mapping_t){offset, size, (uint32_t)status->op, mapped};
    status->mapping_count = count + 1;
    if (count + 1 == orders.extras.fatal_mapping)
        end_pass(END_UNMAPPED_LIVE);
    if (mapped && offset + size > reach)
        reach = offset + size;
}

/* A timed pass has its heap faulted in first: page faults would be most of the time measured. */
void heap_start(pass_t pass)
{
    bool is_plain =
        pass == PASS_TIMED || pass == PASS_WARM_UP || pass == PASS_UNFILLED || pass == PASS_PAUSES;

    reach = 0;
    status->mapping_count = 0;
    mem_start(&(mem_setup_t){.start = orders.has_array ? (char *)ARRAY_START : NULL,
                             .limit = (size_t)orders.heap_limit,
                             .map_start = (size_t)orders.map_start,
                             .map_end = (size_t)orders.map_end,
                             .prefault = orders.foreign ? 0 : (size_t)orders.extras.prefault,
                             .guarded = !is_plain && !orders.lenient && !orders.region,
                             .lenient = orders.lenient,
                             .only_grows = orders.only_grows,
                             .region = orders.region,
                             .file = orders.carried_bytes ? HEAP_FILE : 0,
                             .piece_size = (size_t)orders.heap_piece_size,
                             .poisoned = orders.poison,
                             .on_reset = on_reset,
                             .on_mapping = on_mapping});
    status->heap_start = (uintptr_t)mem_heap_lo();
    if (mem_state.system_error)
        end_pass(END_SYSTEM);
}

void heap_note_payload(const char *payload, uint64_t size)
{
    uint64_t end = (uintptr_t)payload - (uintptr_t)mem_heap_lo() + size;

    if (orders.region && size && end > reach && in_heap(payload, size))
        reach = end;
}

uint64_t heap_size(void)
{
    return orders.region ? reach : mem_heapsize();
}

uint64_t heap_break(void)
{
    return mem_state.size;
}

uint64_t heap_watched_bytes(void)
{
    enum { NEXT_BLOCK = 256 }; /* in a region, the header that follows the last payload */

    if (orders.region)
        return reach + NEXT_BLOCK;
    return orders_have_break(&orders) ? heap_break() : reach;
}
