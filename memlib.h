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
/* ---- For memlib.c and the driver, and not for allocators ---- */

#include <stdbool.h>

#if UINTPTR_MAX == UINT32_MAX
#define MEM_USUAL_START ((char *)0x40000000)
#elif defined(LAB_SANITIZE) || defined(__SANITIZE_ADDRESS__)
#define MEM_USUAL_START                                                                            \
    ((char *)0x200000000000) /* AddressSanitizer keeps the usual place for itself */
#else
#define MEM_USUAL_START ((char *)0x800000000) /* allocators written for CMU's lab count on this */
#endif

enum { MEM_GUARD_BYTES = 1 << 20 }; /* kept closed below the heap, and above its span */

typedef struct {
    char *start;
    size_t size;     /* bytes below the break */
    size_t mapped;   /* bytes that mem_map has handed out */
    size_t limit;    /* on the sum of those two */
    size_t span;     /* bytes of address space to reserve for them */
    size_t reserved; /* the span and its guards, once they are ours; otherwise 0 */
    bool only_grows;

    size_t peak;      /* the most that mem_heapsize has been */
    size_t refusals;  /* requests that could not be met */
    int system_error; /* the errno with which the system denied us memory, or 0 */

    /* Where the driver steps in. The last two may be NULL. */
    bool (*make_room)(size_t size); /* before the break moves there */
    bool (*on_reserve)(void);       /* once the address space is ours */
    void (*on_reset)(void);         /* before anyone empties the heap */
} mem_state_t;

extern mem_state_t mem_state;

bool mem_reserve(void);
#endif

#endif
