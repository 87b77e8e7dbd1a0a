/* One pass of a collector over a workload. */
#include "workload.h"

#include <time.h>

#include "../ending.h"
#include "verify.h"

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
    if (step->kind == STEP_LOAD) {
        object = gc_read(gc_root(step->holder), step->slot);
    } else if (step->kind == STEP_NEW) {
        object = gc_alloc(step->slot, step->bytes);
        if (!object)
            complain(END_NO_ROOM, "gc_alloc returned NULL");
    }
    gc_set_root(step->target, object);
}

/* Full collections, first with everything in place and then with every root dropped. */
static void verify_the_end(void)
{
    gc_collect();
    verify_graph();
    status->phase = PHASE_CALL;
    for (size_t i = 0; i < ROOT_COUNT; i++)
        gc_set_root(i, NULL);
    gc_collect();
    status->leaked_bytes = verify_held_bytes();
}

void run_workload(pass_t pass)
{
    const step_t *steps = shared.steps;

    collections = 0;
    if (pass == PASS_CHECKED)
        verify_start();
    status->phase = PHASE_INIT;
    if (!gc_init((size_t)orders.heap_limit))
        complain(END_NO_ROOM, "gc_init reported that it failed");
    /* The thread's own clock is a system call, which is too slow to read after every step. */
    for (uint64_t i = 0, last = nanoseconds_on(CLOCK_MONOTONIC); i < orders.length; i++) {
        uint64_t before = collections;

        status->op = i;
        status->phase = PHASE_CALL;
        take(&steps[i]);
        if (pass == PASS_CHECKED) {
            status->returned = i + 1;
            verify_step(&steps[i], collections != before);
        } else if (pass == PASS_PAUSES) {
            uint64_t now = nanoseconds_on(CLOCK_MONOTONIC), pause = now - last;

            shared.pauses[i].nanoseconds = pause < UINT32_MAX ? (uint32_t)pause : UINT32_MAX;
            shared.pauses[i].collected = collections != before;
            last = now;
        }
    }
    status->returned = orders.length;
    status->collections = collections;
    status->phase = PHASE_CALL;
    if (pass == PASS_CHECKED)
        verify_the_end();
    status->phase = PHASE_DRIVER;
}
