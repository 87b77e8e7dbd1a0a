/* One pass of a collector over a workload. */
#include <time.h>

#include "collector.h"

static uint64_t collections;

void gc_note_collection(void)
{
    collections++;
}

static inline void take(const step_t *step)
{
    object_t *object = NULL;

    if (step->kind == STEP_STORE) {
        gc_write(gc_root(step->holder), step->slot, gc_root(step->target));
        return;
    }
    if (step->kind == STEP_LOAD)
        object = gc_read(gc_root(step->holder), step->slot);
    else if (step->kind == STEP_NEW && !(object = gc_alloc(step->slot, step->bytes)))
        complain(END_NO_ROOM, "gc_alloc returned NULL");
    gc_set_root(step->target, object);
}

/* The thread's own clock is a system call, which is too slow to read after every step. */
static uint64_t wall_nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Full collections, first with everything in place and then with every root dropped. */
static void finish_audit(void)
{
    gc_collect();
    audit_graph();
    status->phase = PHASE_CALL;
    for (size_t i = 0; i < GRAPH_ROOTS; i++)
        gc_set_root(i, NULL);
    gc_collect();
    status->leaked_bytes = audit_held_bytes();
}

void run_workload(pass_t pass)
{
    const step_t *steps = (const void *)ops;

    collections = 0;
    if (pass == PASS_CHECKED)
        audit_start();
    status->phase = PHASE_INIT;
    if (!gc_init((size_t)job.heap_limit))
        complain(END_NO_ROOM, "gc_init reported that it failed");
    for (uint64_t i = 0, last = wall_nanoseconds(); i < job.op_count; i++) {
        uint64_t before = collections;

        status->op = i;
        status->phase = PHASE_CALL;
        take(&steps[i]);
        if (pass == PASS_CHECKED) {
            status->returned = i + 1;
            audit_step(&steps[i], collections != before);
        } else if (pass == PASS_PAUSES) {
            addresses[i] = wall_nanoseconds() - last;
            heap_sizes[i] = collections != before;
            last += addresses[i];
        }
    }
    status->returned = job.op_count;
    status->collections = collections;
    status->phase = PHASE_CALL;
    if (pass == PASS_CHECKED)
        finish_audit();
    status->phase = PHASE_DRIVER;
}
