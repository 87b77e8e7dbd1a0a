/* Maps the memory that the judge shares, and runs the passes that it asks for. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "worker.h"

job_t job;
volatile status_t *status;
const op_t *ops;
uint64_t *addresses, *heap_sizes;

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
        [END_SYSTEM] = "the system would not give the heap its memory"};

    fprintf(stderr, "worker: op %lu: %s\n", (unsigned long)status->op + 1,
            endings[end] ? endings[end] : (const char *)status->complaint);
}

static void record_end(end_t end)
{
    const mem_report_t *heap = mem_report(0);

    status->heap_size = mem_heapsize();
    status->heap_peak = heap->peak;
    status->refusals = heap->refusals;
    if (heap->system_error) {
        status->code = (uint32_t)heap->system_error;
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
    if (job.passes)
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

__attribute__((noinline)) void before_failing_op(void)
{
    __asm__ volatile(""); /* or the call would be optimized away */
}

static bool map_shared(int file)
{
    if (pread(file, &job, sizeof job, 0) != sizeof job)
        return false;

    layout_t layout = shared_layout(&job);
    char *shared =
        mmap(NULL, (size_t)layout.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);

    if (shared == MAP_FAILED)
        return false;
    status = &((mailbox_t *)(void *)shared)->status;
    ops = (const void *)(shared + layout.ops);
    addresses = (void *)(shared + layout.addresses);
    heap_sizes = (void *)(shared + layout.heap_sizes);
    return mprotect(shared + layout.ops, (size_t)(layout.addresses - layout.ops), PROT_READ) == 0 &&
           close(file) == 0;
}

/*
 * The judge passes the shared file open, and a debugger names it. This comes before any constructor
 * of the allocator's, so that the judge can tell a worker that the machine could not load.
 */
__attribute__((constructor(101))) static void attach(void)
{
    const char *path = getenv(SHARED_VARIABLE);

    if (!map_shared(path ? open(path, O_RDWR) : SHARED_FILE)) {
        perror("cannot map the trace");
        _exit(2);
    }
    status->phase = PHASE_CONSTRUCTORS;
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

    if (job.passes)
        return kill(getpid(), number);
    if (is_harmless)
        return 0;
    status->code = (uint32_t)number;
    end_pass(END_SIGNAL);
}

/* With no judge, the job says what to run. */
int main(void)
{
    unsigned char pass;

    setvbuf(stdout, NULL, _IONBF, 0); /* the last line before a crash is the one that matters */
    for (uint32_t i = 0; i < job.passes; i++) {
        *status = (status_t){0};
        replay((pass_t)job.pass);
    }
    if (job.passes)
        return 0;
    catch_crashes();
    while (read(CONTROL_FILE, &pass, 1) == 1) {
        status->stack_start = (uintptr_t)__builtin_frame_address(0);
        replay((pass_t)pass);
        if (write(CONTROL_FILE, &pass, 1) != 1)
            break;
    }
    _exit(0);
}
