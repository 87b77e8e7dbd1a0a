/*
 * memlib.h - the simulated heap, the only memory that an allocator may use.
 *
 *     mem_heap_lo()          mem_heap_hi()
 *     v                                  v
 *     | the heap, mem_heapsize() bytes   | the break: mem_sbrk moves it
 *
 * The heap starts at the same page-aligned address on every run.
 */
#ifndef MEMLIB_H
#define MEMLIB_H

#include <stdint.h>
#include <unistd.h>

/*
 * Moves the break by `increment` bytes, up or down, and returns the old break. Fresh memory is
 * zero (junk under --poison). On failure it returns (void *)-1 and sets errno to ENOMEM.
 */
void *mem_sbrk(intptr_t increment);

/* Other labs refuse to move the break down, and so do the presets that stand for them. */
#define MEM_MAY_SHRINK

void *mem_heap_lo(void);   /* the first byte of the heap */
void *mem_heap_hi(void);   /* the last byte of the heap */
size_t mem_heapsize(void); /* up to the break, and all that is mapped */
size_t mem_pagesize(void);

/*
 * Whole pages of zeros, for a course that allows them. They lie apart from the break, and not
 * always beside each other. Sizes are rounded up to pages. On failure, these return NULL.
 */
void *mem_map(size_t size);
void *mem_remap(void *pages, size_t old_size, size_t size); /* moves them, with their bytes */
void mem_unmap(void *pages, size_t size);                   /* any part of what was mapped */
int mem_is_mapped(void *bytes, size_t size);                /* 1 if they all are, else 0 */

/* The driver has done these already. An allocator may call them only from mm_init. */
void mem_init(void);      /* makes an empty heap */
void mem_reset_brk(void); /* empties the heap */
void mem_deinit(void);    /* gives the heap back to the system */

/* memcpy, memset, and loads and stores of up to 8 bytes, under the names that CMU's lab uses. */
void *mem_memcpy(void *to, const void *from, size_t size);
void *mem_memset(void *to, int byte, size_t size);
uint64_t mem_read(const void *address, size_t size);
void mem_write(void *address, uint64_t value, size_t size);

#ifdef MEMLIB_CONTROL
/* ---- The driver's side ---- */

#include <stdbool.h>

typedef struct {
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

typedef struct {
    size_t peak;       /* the largest that the heap has been */
    size_t refusals;   /* calls of mem_sbrk that failed */
    const char *stray; /* a byte past the break that was written, or NULL */
    size_t stray_size; /* the size of the heap when it was */
    int system_error;  /* the errno with which the system denied us memory, or 0 */
} mem_report_t;

/* Bytes kept unreadable below the heap and above its limit. */
enum { MEM_GUARD_BYTES = 1 << 20 };

enum { MEM_MARGIN = 4096 }; /* bytes past the break that are open, if lenient */
enum { MEM_POISON = 0xa5 };

/* With a limit above the first, a stretch as long as the second is touched only where needed. */
#define MEM_SPARSE_LIMIT (UINT64_C(2) << 30)
enum { MEM_GIANT = 16 << 20 };

/* Whether all of these bytes are below the break, or mapped. */
bool mem_holds(const void *bytes, size_t size);

/* Maps just these pages, which must be free. */
bool mem_map_at(size_t offset, size_t size);

/* Maps the pages that take a mapping to a larger size where it lies, if they are all free. */
bool mem_extend(void *pages, size_t old_size, size_t size);

/* Starts over with an empty heap. The limit cannot change until mem_deinit. */
void mem_start(const mem_setup_t *setup);

/* What has happened since mem_start. Looks for stray writes in `reach` bytes past the break. */
const mem_report_t *mem_report(size_t reach);

/* How many of these bytes there are, up to the last one that is no longer fresh. */
static inline size_t mem_bytes_written(const char *bytes, size_t size)
{
    while (size > 0 && (bytes[size - 1] == 0 || bytes[size - 1] == (char)MEM_POISON))
        size--;
    return size;
}
#endif

#endif
