/* Maps the memory that the judge shares, and runs the passes that it asks for. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "worker.h"

job_t job;
volatile status_t *status;
const op_t *ops;
uint64_t *addresses, *heap_sizes;

void end_pass(end_t end)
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
    if (status->end != END_FINISHED)
        _exit(1);
}

static bool map_shared(int file)
{
    if (pread(file, &job, sizeof job, 0) != sizeof job)
        return false;

    layout_t layout = shared_layout(job.op_count);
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

int main(void)
{
    unsigned char pass;

    if (!map_shared(SHARED_FILE)) {
        perror("cannot map the trace");
        return 2;
    }
    setvbuf(stdout, NULL, _IONBF, 0); /* the last line before a crash is the one that matters */
    catch_crashes();
    while (read(CONTROL_FILE, &pass, 1) == 1) {
        replay((pass_t)pass);
        if (write(CONTROL_FILE, &pass, 1) != 1)
            break;
    }
    _exit(0);
}
