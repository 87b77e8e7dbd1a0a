/* What files from Stanford's lab expect, when their own copy of this header is not there. */
#ifndef ALLOCATOR_H
#define ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>

#define ALIGNMENT LAB_ALIGNMENT
#define MAX_REQUEST_SIZE (1 << 30)

bool myinit(void *start, size_t size);
void *mymalloc(size_t size);
void *myrealloc(void *payload, size_t size);
void myfree(void *payload);
bool validate_heap(void);

#endif
