/*
 * What the driver shares with a library that it preloads into a real program: one file in memory,
 * which is named in the environment. What is written there survives a crash.
 */
#ifndef PRELOAD_SHARED_H
#define PRELOAD_SHARED_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "../run/protocol.h"

enum { NAME_BYTES = 64, MOST_PROCESSES = 4096 };
enum { MOST_ROWS = 1 << 18 }; /* those that are not used cost no memory */

#define WHY_NOT_PRELOADED                                                                          \
    "it is statically linked, set-user-ID, built for another word size, or has its own malloc"

/* ---- mdriver trace record ---- */

/*
 * Threads take no lock. An address is logged after it is obtained and before it is given up, so
 * the order of the log is one that could have happened. A realloc does both, and so is two events.
 */
typedef enum {
    EVENT_NONE, /* the program died before it filled this one in */
    EVENT_MALLOC,
    EVENT_CALLOC,
    EVENT_FREE,
    EVENT_REALLOC_BEGIN,
    EVENT_REALLOC_END,
    EVENT_EXEC
} event_kind_t;

typedef struct {
    uint64_t address, size;
    uint32_t begin; /* of a realloc's end: the number of its first event */
    _Atomic uint32_t kind;
} event_t;

typedef struct {
    int32_t driver;          /* its process id */
    _Atomic int32_t owner;   /* the process that is being recorded, or 0 */
    char wanted[NAME_BYTES]; /* the name that it must have; if empty, it is the driver's child */
    _Atomic uint32_t passed_over;
    char others[MOST_PROCESSES][NAME_BYTES];
    uint64_t capacity;
    _Atomic uint64_t count; /* may exceed the capacity */
    event_t events[];
} recording_t;

/* ---- mdriver exec ---- */

/* One process, with a heap of its own. */
typedef struct {
    char name[NAME_BYTES];
    char function[16]; /* the allocator's, while it runs */
    double since;      /* the coarse_seconds() at which that call began */
    bool exited;       /* the process called exit, or returned from main */
    bool saw_fault;    /* a handler ran for a fault, of the allocator or of the program */
    bool at_fault;     /* the allocator itself ended the process, as `status` says */
    uint64_t calls, failures, peak_payload;
    uint64_t library; /* where the library was loaded */
    status_t status;  /* its heap's peak, and its crash */
} usage_t;

typedef struct {
    uint64_t heap_limit;
    uint32_t poison;
    _Atomic uint32_t count; /* may exceed MOST_ROWS */
    usage_t rows[MOST_ROWS];
} usage_table_t;

/* The signals that an instruction can cause. */
static inline bool is_fault_signal(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGTRAP;
}

/* A clock that all processes share, and that is cheap enough to read at every call. */
static inline double coarse_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
