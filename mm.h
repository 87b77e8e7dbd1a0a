/*
 * mm.h - what an allocator provides. mm_init, mm_malloc and mm_free are required.
 */
#ifndef MM_H
#define MM_H

#include <stdio.h>

/*
 * Courses disagree on the types of two functions. The driver reads them from the allocator's own
 * definitions and sets these macros to match.
 */
#ifndef MM_INIT_DECLARATION
#define MM_INIT_DECLARATION int mm_init(void);
#endif
#ifndef MM_CHECKHEAP_DECLARATION
#define MM_CHECKHEAP_DECLARATION _Bool mm_checkheap(int line);
#endif

/* Starts over on an empty heap; returns 0, or -1 on failure. It must reset every global. */
MM_INIT_DECLARATION

/* As in the C library. Every payload is aligned, and lies in the heap that mem_sbrk gave. */
void *mm_malloc(size_t size);
void mm_free(void *payload);
void *mm_realloc(void *payload, size_t size);
void *mm_calloc(size_t count, size_t size);

void *mm_memalign(size_t alignment, size_t size);

/* Returns whether the heap is sound. `mdriver -D` calls it after every op. */
MM_CHECKHEAP_DECLARATION

/*
 * Calls `visit` once for each block, in any order, so that the driver can show where the heap
 * went. For a block in use, `capacity` is the most that its payload could hold. For a free one,
 * `payload` is NULL. Bytes in no block count as metadata.
 */
void mm_walk(void (*visit)(void *block, size_t size, void *payload, size_t capacity));

/*
 * For `mdriver --explain`. MM_EXPLAIN("split %zu bytes", size) tells one step of an op, and in any
 * other run compiles to nothing. mm_explain_heap prints the free lists, for --explain=N.
 */
#ifdef MM_EXPLAINING
#define MM_EXPLAIN(...) ((void)printf(__VA_ARGS__), (void)putchar('\n'))
#else
#define MM_EXPLAIN(...) ((void)0)
#endif
void mm_explain_heap(void);

/* Who wrote the allocator. The 2002 driver requires it; this one does not. */
typedef struct {
    char *teamname;
    char *name1, *id1;
    char *name2, *id2;
    char *name3, *id3;
} team_t;

extern team_t team;

#endif
