/*
 * A check follows every edge of the model, and the same edge in the collector's heap. The object
 * at its end must be one that gc_walk lists, must be the same by every path, and must have its
 * data.
 */
#include "verify.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../gc/model.h"
#include "../../run/payloads.h"
#include "../ending.h"

enum { GRAIN = 8, QUIET_STEPS = 8 };

static graph_t graph;
static object_t **found;       /* by number: where the last check found each object */
static unsigned char *is_held; /* a bit for each grain of the heap */
static uint64_t held_objects, held_bytes, last_check;

void verify_start(void)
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

uint64_t verify_held_bytes(void)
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
    complain(end, "%s should lead to %s, but %s", edge, target, fault);
}

static char *data_of(object_t *object, uint32_t number)
{
    char *data = gc_data(object);

    if (!in_heap(data, graph.vertices[number].bytes))
        complain(END_OBJECT_LOST, "the data of object %u is not inside the heap", number);
    return data;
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
}

void verify_graph(void)
{
    verify_held_bytes();
    graph_search(&graph, check_edge);
    last_check = status->op;
}

/* A check costs in proportion to the heap, so a large heap is checked less often. */
void verify_step(const step_t *step, bool collected)
{
    uint64_t since = status->op - last_check;

    graph_apply(&graph, step);
    if (step->kind == STEP_NEW)
        pattern_put(data_of(gc_root(step->target), graph.count), step->bytes, graph.count,
                    pass_number);
    if (since >= QUIET_STEPS * held_objects || (collected && since >= held_objects / 4))
        verify_graph();
}
