/*
 * What a worker tells the judge about a run of several threads, beyond its status. The threads
 * are simulated, each on a core of its own: see src/worker/cores.c. Time is in that model's units.
 */
#ifndef CREW_H
#define CREW_H

#include <stdint.h>

enum { MOST_CORES = 8 };

typedef enum { DEED_READ, DEED_WRITE, DEED_LOCK, DEED_UNLOCK, DEED_SPIN, DEED_COUNT } deed_t;

/* One thing that a thread did, at an address of the allocator's code. */
typedef struct {
    uint64_t address;
    uint32_t code, op;
    uint32_t thread, deed;
} moment_t;

/* Stands for the heap's break, which is no word of the allocator's. */
enum { ADDRESS_OF_BREAK = 64 };

/* Two accesses to the same bytes, of which one is a write, and which nothing puts in order. */
typedef struct {
    moment_t earlier, later;
} race_t;

/* A thread that cannot go on. */
typedef struct {
    moment_t wait;   /* its code is 0 if the thread is not one of those */
    moment_t holder; /* when the lock was taken; likewise, if that is not known */
    uint32_t holder_has_returned, unused;
} stuck_t;

/* The time that was lost at one place in the code. */
typedef struct {
    uint32_t code;
    uint32_t synchronizes; /* it has a lock, an atomic or a call for memory */
    uint64_t on_locks, on_lines;
} toll_t;

enum { MOST_RACES = 32, TOLL_COUNT = 4096, MOMENTS_KEPT = 1 << 16 };

typedef struct {
    uint64_t time;      /* when the last thread had made its last call */
    uint64_t busy_time; /* the sum of that for each thread */
    uint64_t peak_payload;
    uint64_t race_count, moment_count;
    race_t races[MOST_RACES];
    stuck_t stuck[MOST_CORES];
    toll_t tolls[TOLL_COUNT];       /* in no order, and most are empty */
    moment_t moments[MOMENTS_KEPT]; /* if the orders ask: a ring of the last ones */
} crew_log_t;

#endif
