/* The driver's own memory. Running out of it ends the program with status 2. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns `pointer`, the result of an allocation, unless it is NULL. */
void *must_have(void *pointer) __attribute__((returns_nonnull));

/* A zeroed array. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/*
 * Makes room for element number `count` of an array that only this function has allocated,
 * starting from NULL. The capacity follows from the count, so it need not be stored.
 */
void *grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
