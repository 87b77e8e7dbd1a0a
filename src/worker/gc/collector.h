/* A garbage collector, as the worker sees it. collectors/gc.h says what these mean. */
#ifndef WORKER_GC_COLLECTOR_H
#define WORKER_GC_COLLECTOR_H

#include "../state.h"

typedef struct object object_t;

/* The judge runs no workload on a collector that lacks one. */
bool gc_init(size_t heap_limit) __attribute__((weak));
object_t *gc_alloc(size_t slots, size_t bytes) __attribute__((weak));
void *gc_data(object_t *object) __attribute__((weak));
object_t *gc_read(object_t *object, size_t slot) __attribute__((weak));
void gc_write(object_t *object, size_t slot, object_t *target) __attribute__((weak));
object_t *gc_root(size_t index) __attribute__((weak));
void gc_set_root(size_t index, object_t *object) __attribute__((weak));
void gc_collect(void) __attribute__((weak));
void gc_walk(void (*visit)(object_t *object, size_t size)) __attribute__((weak));

void gc_note_collection(void);

#endif
