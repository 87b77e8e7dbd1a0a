/*
 * The driver's own memory. A command is short, so what it allocates is not freed piece by piece: it
 * lasts until the command ends. Running out ends the program with status 2.
 *
 * Work that repeats, such as grading one student or trying one cut of a trace, has an arena:
 *
 *     OWN_ARENA; // all that this thread allocates from here on goes when the scope ends
 */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A zeroed array. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* As realloc. What was allocated already stays in its own arena. */
void *resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/*
 * Makes room for element number `count` of an array that only this function has allocated,
 * starting from NULL. The capacity follows from the count, so it need not be stored.
 */
void *grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

void release(void *array); /* before its time, for what is large and made often; may be NULL */

/* Returns `pointer`, which the C library has allocated, unless it is NULL. */
void *must_have(void *pointer) __attribute__((returns_nonnull));

typedef struct arena arena_t;

#define OWN_ARENA arena_t *own_arena __attribute__((cleanup(arena_end))) = arena_begin()

arena_t *arena_begin(void);
void arena_end(arena_t **arena);
arena_t *arena_in_use(void);

/* Has this thread allocate from another, or with NULL from the command's. Returns the last one. */
arena_t *arena_use(arena_t *arena);

#endif
