/* The machine that an allocator is built for and runs on, and its rules. */
#ifndef SETTINGS_MACHINE_H
#define SETTINGS_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

/* A 32-bit process cannot be sure of more address space than this for the heap. */
#define LARGEST_32_BIT_HEAP (UINT64_C(2) << 30)

typedef enum { BITS_AUTO, BITS_32, BITS_64 } bits_t;
typedef enum { METER_TIME, METER_WORK } meter_t;

typedef enum { BOUNDS_STRICT, BOUNDS_LENIENT } bounds_t;

/* The sources of memory, as bits. */
enum {
    MEMORY_MEM_SBRK = 1 << 0,
    MEMORY_MEM_MAP = 1 << 1,
    MEMORY_SBRK = 1 << 2,   /* and brk */
    MEMORY_MMAP = 1 << 3,   /* and mremap */
    MEMORY_REGION = 1 << 4, /* that is given to myinit */
    MEMORY_KINDS = 5
};

extern const char *const MEMORY_NAMES[MEMORY_KINDS];

/* Adds those in "sbrk mmap" or "sbrk+mmap". Fails with the cause. */
bool memory_read(const char *text, unsigned *sources);

typedef struct {
    uint64_t align, heap, max_globals; /* bytes */
    uint64_t seconds, call_ms;         /* for one replay, and for one call */
    uint64_t budget;                   /* seconds for all of an allocator's jobs; 0 is no limit */
    unsigned bits;                     /* a bits_t */
    unsigned meter;                    /* a meter_t */
    unsigned bounds;                   /* a bounds_t */
    bool poison, deep, sanitize;
    bool without_realloc; /* each is a malloc, a copy and a free */
    bool audited;         /* nothing that a worker says is trusted */
    const char *cc;

    /* These follow from other settings. */
    bool confined;     /* workers, and the compiling of submissions, are kept in a sandbox */
    unsigned memory;   /* the sources that are allowed; 0 leaves it to the allocator's interface */
    bool only_this_cc; /* a file that it refuses is not tried with clang */
    bool only_grows;   /* mem_sbrk refuses to give memory back */
    bool prefers_32_bits; /* which size BITS_AUTO tries first */
} machine_t;

extern const machine_t DEFAULT_MACHINE;

#endif
