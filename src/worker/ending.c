/* Records how a pass ended. */
#include "ending.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "crash.h"
#include "meter/meter.h"
#include "system/heap.h"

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
        [END_STRAY_WRITE] = "memory past the break was written",
        [END_HEAP_RESET] = "the heap was reset outside mm_init",
        [END_MAPPED_TOO_OFTEN] = "pages were mapped too often",
        [END_SYSTEM] = "the system would not give the heap its memory"};

    fprintf(stderr, "worker: op %lu: %s\n", (unsigned long)status->op + 1,
            endings[end] ? endings[end] : (const char *)status->complaint);
}

static void record_end(end_t end)
{
    const mem_report_t *heap = mem_report(0);

    status->work = work_done;
    status->heap_size = heap_size();
    status->heap_peak = orders.region ? heap_size() : heap->peak;
    status->refusals = heap->refusals;
    if (end == END_STRAY_WRITE && heap->stray)
        status->grown_since = status->heap_size - heap->stray_size;
    if (heap->system_error) {
        status->code = (uint64_t)heap->system_error;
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
