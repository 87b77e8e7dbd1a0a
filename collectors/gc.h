/*
 * gc.h - what a garbage collector provides. Its memory comes from mem_sbrk, as an allocator's does.
 *
 * An object has some slots, each holding an object or NULL, and some bytes of data. It must be kept
 * for as long as it can be reached from a root. gc_alloc and gc_collect may move objects, so the
 * program holds on to none across those calls except through the roots.
 */
#ifndef GC_H
#define GC_H

#include <stdbool.h>
#include <stddef.h>

enum { GC_ROOTS = 32 };

typedef struct object object_t; /* yours to define; it is 8-byte aligned */

/* Starts over, with every root NULL, on an empty heap that can grow to `heap_limit` bytes. */
bool gc_init(size_t heap_limit);

/* A new object with NULL in its slots, or NULL if there is no room. It goes into a root at once. */
object_t *gc_alloc(size_t slots, size_t bytes);

void *gc_data(object_t *object);
object_t *gc_read(object_t *object, size_t slot);
void gc_write(object_t *object, size_t slot, object_t *target); /* the barrier */

object_t *gc_root(size_t index);
void gc_set_root(size_t index, object_t *object);

void gc_collect(void); /* as fully as it can */

/* Calls `visit` for each object that has not been reclaimed, with the bytes that it takes up. */
void gc_walk(void (*visit)(object_t *object, size_t size));

/* The lab provides this one. Call it once for each collection, so that it is counted and timed. */
void gc_note_collection(void);

#endif
