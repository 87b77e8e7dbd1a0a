/* Makes the copies that the audit saw, at the same offsets of a heap that is just as fresh. */
#include "measure/copies.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"

enum { ROUNDS = 3, PAGE = 4096 };

/* Of the time that we measure, this much is allowed for noise, so that no honest file meets it. */
#define NOISE 0.1

static double thread_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool is_moved(const job_result_t *trace, uint32_t op)
{
    const op_t *ops = trace->job.trace->ops;

    return ops[op].block != NO_BLOCK && op_kept_bytes(ops, op) > 0 &&
           trace->audited[op] != trace->audited[ops[op].block];
}

static double time_copies(const job_result_t *trace, uint64_t heap_start)
{
    const op_t *ops = trace->job.trace->ops;
    size_t size = (size_t)trace->heap_bytes + PAGE;
    char *heap = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memset(must_have(heap == MAP_FAILED ? NULL : heap), 0, size);

    double start = thread_seconds(), wall_start = wall_seconds();

    for (uint32_t op = 0; op < trace->job.length; op++)
        if (is_moved(trace, op))
            memmove(heap + (trace->audited[op] - heap_start),
                    heap + (trace->audited[ops[op].block] - heap_start),
                    (size_t)op_kept_bytes(ops, op));

    double seconds =
        fmin(thread_seconds() - start, wall_seconds() - wall_start); /* if ticks are coarse */

    munmap(heap, size);
    return seconds;
}

double least_copying_seconds(const job_result_t *trace)
{
    uint64_t lowest = UINT64_MAX;
    double best = INFINITY;
    bool moves = false;

    for (uint32_t op = 0; op < trace->job.length; op++) {
        if (trace->job.trace->ops[op].size && trace->audited[op] < lowest)
            lowest = trace->audited[op];
        if (is_moved(trace, op))
            moves = true;
    }
    if (!moves)
        return 0;
    for (int i = 0; i < ROUNDS; i++)
        best = fmin(best, time_copies(trace, lowest / PAGE * PAGE));
    return best * (1 - NOISE);
}
