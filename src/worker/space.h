/*
 * The driver's side of the simulated memory. space.c also defines what memlib.h declares and
 * memlib.c lacks. It needs no other file of this folder, so a test can link it to an allocator.
 */
#ifndef WORKER_SPACE_H
#define WORKER_SPACE_H

#define MEMLIB_CONTROL
#include "../../memlib.h"

typedef struct {
    char *start;               /* of the heap; NULL for the usual place */
    size_t limit;              /* bytes that will be handed out */
    size_t map_start, map_end; /* the offsets between which mem_map finds its pages; or 0 */
    size_t prefault;           /* bytes to fault in at once, when not guarded */
    bool guarded;              /* trap accesses outside the heap, at a cost in speed */
    bool lenient;              /* instead, a page on each side may be used, and counts */
    bool only_grows;
    bool region;       /* the break starts at the limit */
    bool poisoned;     /* fresh memory is junk instead of zero */
    int file;          /* if not 0, the heap is this open file, for the driver to see too */
    size_t piece_size; /* after so many bytes of that, the heap goes on in the next descriptor */
    void (*on_reset)(void); /* called when anyone empties the heap; may be NULL */
    void (*on_mapping)(size_t offset, size_t size, bool mapped); /* likewise */
} mem_setup_t;

/* Starts over with an empty heap, and clears mem_state. The limit cannot change until mem_deinit.
 */
void mem_start(const mem_setup_t *new_setup);

typedef struct {
    const char *address; /* of a byte past the break that was written, or NULL */
    size_t heap_size;    /* when it was */
} stray_t;

/* The first stray write since mem_start, having looked for one in so many bytes past the break. */
stray_t mem_look_past_break(size_t bytes);

/* Whether all of these bytes are below the break, or mapped. */
bool mem_holds(const void *bytes, size_t size);

/* Maps just these pages, which must be free. */
bool mem_map_at(size_t offset, size_t size);

/* Maps pages at that very place, and returns it; or NULL, unless all are free and may be mapped. */
void *mem_map_if_free(void *place, size_t size);

/* An allocator's calls are renamed to these. The copies are to libc's as mem_memcpy is. */
void *mem_sbrk_int(int increment);
void *mem_mempcpy(void *to, const void *from, size_t size);
void *mem_memmove(void *to, const void *from, size_t size);

#endif
