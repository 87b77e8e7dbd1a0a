/*
 * The model of what a workload's steps build: a graph of objects. The driver uses it to find the
 * live bytes, and the worker to check a collector.
 */
#ifndef GC_MODEL_H
#define GC_MODEL_H

#include <stdbool.h>
#include <stddef.h>

#include "../run/step.h"

/* Objects are numbered from 1, and 0 is NULL. */
typedef struct {
    uint32_t first_edge, slots, bytes;
    uint32_t seen; /* the last search that reached it */
} vertex_t;

typedef struct {
    uint32_t roots[ROOT_COUNT];
    vertex_t *vertices;
    uint32_t *edges, *queue;
    uint32_t count, edge_count, searches;

    /* Of the last search. An object is taken to have a 16-byte header, and to be a multiple of 16.
     */
    uint64_t live_objects, live_bytes;
} graph_t;

/* Makes an empty graph with room for these steps. Fails for want of memory. Free it either way. */
bool graph_start(graph_t *graph, const step_t *steps, size_t count);
void graph_free(graph_t *graph);

void graph_apply(graph_t *graph, const step_t *step);

/*
 * Follows every edge that can be reached, each after one that leads to its source. A root is an
 * edge from 0. `is_first` says that `to` is an object, and has not been seen. `visit` may be NULL.
 */
void graph_search(graph_t *graph,
                  void (*visit)(uint32_t from, uint32_t slot, uint32_t to, bool is_first));

#endif
