/* Follows the steps of a workload on a graph, and finds what is reachable. */
#include "shared.h"

#include <stdlib.h>

enum { HEADER = 16, SLOT = 8 };

bool graph_start(graph_t *graph, const step_t *steps, size_t count)
{
    size_t objects = 1, edges = 1;

    for (const step_t *step = steps; step < steps + count; step++) {
        if (step->kind == STEP_NEW) {
            objects++;
            edges += step->slot;
        }
    }
    *graph = (graph_t){.vertices = calloc(objects, sizeof(vertex_t)),
                       .edges = calloc(edges, sizeof(uint32_t)),
                       .queue = calloc(objects, sizeof(uint32_t))};
    return graph->vertices && graph->edges && graph->queue;
}

void graph_free(graph_t *graph)
{
    free(graph->vertices);
    free(graph->edges);
    free(graph->queue);
}

void graph_apply(graph_t *graph, const step_t *step)
{
    uint32_t *target = &graph->roots[step->target];
    uint32_t *slots = &graph->edges[graph->vertices[graph->roots[step->holder]].first_edge];

    if (step->kind == STEP_NEW) {
        *target = ++graph->count;
        graph->vertices[*target] = (vertex_t){graph->edge_count, step->slot, step->bytes, 0};
        graph->edge_count += step->slot;
    } else if (step->kind == STEP_STORE) {
        slots[step->slot] = *target;
    } else if (step->kind == STEP_LOAD) {
        *target = slots[step->slot];
    } else {
        *target = 0;
    }
}

void graph_search(graph_t *graph,
                  void (*visit)(uint32_t from, uint32_t slot, uint32_t to, bool is_first))
{
    size_t queued = 1; /* the first entry is 0, for the roots */

    graph->searches++;
    graph->live_bytes = 0;
    for (size_t next = 0; next < queued; next++) {
        uint32_t from = graph->queue[next];
        const vertex_t *source = &graph->vertices[from];
        const uint32_t *slots = graph->roots;
        uint32_t slot_count = ROOT_COUNT;

        if (from) {
            slots = &graph->edges[source->first_edge];
            slot_count = source->slots;
            graph->live_bytes +=
                (HEADER + SLOT * source->slots + source->bytes + HEADER - 1) / HEADER * HEADER;
        }
        for (uint32_t slot = 0; slot < slot_count; slot++) {
            uint32_t to = slots[slot];
            bool is_first = to && graph->vertices[to].seen != graph->searches;

            if (is_first) {
                graph->vertices[to].seen = graph->searches;
                graph->queue[queued++] = to;
            }
            if (visit)
                visit(from, slot, to, is_first);
        }
    }
    graph->live_objects = queued - 1;
}
