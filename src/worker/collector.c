/* Runs a garbage collector on a workload, and checks what it keeps. */
#include "worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* collectors/gc.h says what these mean. The judge runs no workload on a collector that lacks one.
 */
typedef struct object object_t;

bool gc_init(size_t heap_limit) __attribute__((weak));
object_t *gc_alloc(size_t slots, size_t bytes) __attribute__((weak));
void *gc_data(object_t *object) __attribute__((weak));
object_t *gc_read(object_t *object, size_t slot) __attribute__((weak));
void gc_write(object_t *object, size_t slot, object_t *target) __attribute__((weak));
object_t *gc_root(size_t index) __attribute__((weak));
void gc_set_root(size_t index, object_t *object) __attribute__((weak));
void gc_collect(void) __attribute__((weak));
void gc_walk(void (*visit)(object_t *object, size_t size)) __attribute__((weak));

void gc_note_collection(void); /* the collector calls this one */

/* ---- Checking ---- */

/*
 * A check follows every edge of the model, and the same edge in the collector's heap. The object
 * at its end must be one that gc_walk lists, must be the same by every path, and must have its
 * data. A difference ends the pass.
 */

enum { GRAIN = 8, QUIET_STEPS = 8 };

static graph_t graph;
static object_t **found;       /* by number: where the last check found each object */
static unsigned char *is_held; /* a bit for each grain of the heap */
static uint64_t held_objects, held_bytes, last_check;

static void verify_start(void)
{
    graph_free(&graph);
    if (!graph_start(&graph, shared.steps, (size_t)orders.length))
        needed(NULL);
    found = needed(realloc(found, ((size_t)orders.length + 1) * sizeof(object_t *)));
    is_held = needed(realloc(is_held, (size_t)orders.heap_limit / GRAIN / 8 + 1));
    held_objects = last_check = 0;
}

static bool is_in_heap(const object_t *object)
{
    return (uintptr_t)object % GRAIN == 0 && in_heap((const char *)object, 1);
}

/* Returns what the bit was. */
static bool set_held(const object_t *object, bool held)
{
    size_t grain = (size_t)((const char *)object - (char *)mem_heap_lo()) / GRAIN;
    bool was = is_held[grain / 8] >> grain % 8 & 1;

    is_held[grain / 8] ^= (unsigned char)((was != held) << grain % 8);
    return was;
}

static void note_held(object_t *object, size_t size)
{
    if (!is_in_heap(object) || set_held(object, true))
        complain(END_OBJECT_LOST, "gc_walk gave %p, which is no object, or gave it twice",
                 (void *)object);
    held_objects++;
    held_bytes += size;
}

/* Walks the collector's heap, and returns the bytes of all that it holds. */
static uint64_t verify_held_bytes(void)
{
    status->phase = PHASE_WALK;
    memset(is_held, 0, mem_heapsize() / GRAIN / 8 + 1);
    held_objects = held_bytes = 0;
    gc_walk(note_held);
    return held_bytes;
}

static _Noreturn void blame_edge(end_t end, uint32_t from, uint32_t slot, uint32_t to,
                                 const char *fault)
{
    char edge[48], target[24] = "nothing";

    snprintf(edge, sizeof edge, from ? "slot %u of object %u" : "root %u", slot, from);
    if (to)
        snprintf(target, sizeof target, "object %u", to);
    status->phase = PHASE_DRIVER;
    status->damage.block = to;
    complain(end, "%s should lead to %s, but %s", edge, target, fault);
}

static char *data_of(object_t *object, uint32_t number)
{
    char *data = gc_data(object);

    if (!in_heap(data, graph.vertices[number].bytes))
        complain(END_OBJECT_LOST, "the data of object %u is not inside the heap", number);
    return data;
}

/* The object is whole, and here. Its slots lie between its start and its data, or after that. */
static void follow_if_watched(object_t *object, uint32_t number)
{
    if (number != orders.extras.watched_object)
        return;

    char *data = gc_data(object), *start = (char *)object < data ? (char *)object : data;

    watched_object = (span_t){start, data + graph.vertices[number].bytes + (data == start)};
    status->frame_count = 0;
}

static void check_edge(uint32_t from, uint32_t slot, uint32_t to, bool is_first)
{
    object_t *object = from ? gc_read(found[from], slot) : gc_root(slot);

    if (!object != !to)
        blame_edge(END_WRONG_EDGE, from, slot, to, object ? "it is not NULL" : "it is NULL");
    if (to && !is_first && object != found[to])
        blame_edge(END_WRONG_EDGE, from, slot, to, "another edge to it leads elsewhere");
    if (!is_first)
        return;
    if (!is_in_heap(object) || !set_held(object, false))
        blame_edge(END_OBJECT_LOST, from, slot, to,
                   "what is there was reclaimed, moved, or given to another");
    if (!pattern_is_in(data_of(object, to), graph.vertices[to].bytes, to, pass_number))
        blame_edge(END_DATA_CHANGED, from, slot, to, "the data there is not that object's");
    found[to] = object;
    follow_if_watched(object, to);
}

static void verify_graph(void)
{
    verify_held_bytes();
    graph_search(&graph, check_edge);
    last_check = status->op;
}

/* An object that is written at every step is not checked as often, which would take hours. */
static bool may_have_lost_watched(bool collected)
{
    enum { MOST_VISITS = 20000000 };
    static uint64_t visits;
    bool was_touched = object_was_written || (object_was_read && collected);

    object_was_read = object_was_written = false;
    if (was_touched)
        visits += held_objects;
    return was_touched && visits < MOST_VISITS;
}

/*
 * Follows a step that the collector has taken. A check costs in proportion to the heap, so a large
 * heap is checked less often.
 */
static void verify_step(const step_t *step, bool collected)
{
    uint64_t since = status->op - last_check;

    bool is_in_doubt = may_have_lost_watched(collected);

    status->phase = PHASE_WALK;
    graph_apply(&graph, step);
    if (step->kind == STEP_NEW)
        pattern_put(data_of(gc_root(step->target), graph.count), step->bytes, graph.count,
                    pass_number);
    if (step->kind == STEP_NEW)
        follow_if_watched(gc_root(step->target), graph.count);
    if (since >= QUIET_STEPS * held_objects || (collected && since >= held_objects / 4) ||
        is_in_doubt)
        verify_graph();
}

/* ---- The pass ---- */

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
    pause_if_at(STOP_AT_INIT);
    status->phase = PHASE_INIT;
    if (!gc_init((size_t)orders.heap_limit))
        complain(END_NO_ROOM, "gc_init reported that it failed");
    /* The thread's own clock is a system call, which is too slow to read after every step. */
    for (uint64_t i = 0, last = nanoseconds_on(CLOCK_MONOTONIC); i < orders.length; i++) {
        uint64_t before = collections;

        status->op = i;
        pause_if_at(i);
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
