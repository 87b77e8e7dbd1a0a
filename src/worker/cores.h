/*
 * Threads on simulated cores. Only one runs at a time, on the worker's one real thread, so a run
 * is the same on every machine.
 *
 *     cores.c     whose turn it is, and what each access costs
 *     races.c     which accesses are in order, by vector clocks
 *     locks.c     pthread's locks and keys, and the atomics
 *     threads.c   the pass: each thread's ops, and the checks
 *
 * `code` is always the return address of a hook that the allocator called.
 */
#ifndef WORKER_CORES_H
#define WORKER_CORES_H

#include "../shared/crew.h"
#include "worker.h"

#define CREW_LOG ((crew_log_t *)shared.crew_log)

/* ---- cores.c ---- */

typedef enum {
    WAITS_FOR_START,
    WAITS_FOR_NOTHING,
    WAITS_FOR_LOCK,
    WAITS_FOR_STORE, /* it spins on a word */
    WAITS_FOR_OP,    /* of another thread */
    WAITS_FOR_EVER   /* it has ended */
} wait_t;

typedef struct {
    uint32_t number, op;
    uint64_t now;
    wait_t wait;
    uintptr_t awaited; /* an address, or an op */
    moment_t latest;
} thread_t;

extern thread_t threads[MOST_CORES];
extern thread_t *me; /* the one that is running. Without threads, it is the first. */

enum { COST_OF_FUTEX = 100 }; /* to sleep, or to wake a sleeper */

moment_t moment_of(const volatile void *address, deed_t deed, void *code); /* `me` does it now */
toll_t *toll_at(void *code);

/*
 * Comes before a lock, an atomic or a call for memory. Threads that are behind may go first, and
 * then it is charged for. `is_locked` is for an instruction that both reads and writes.
 */
void core_synchronize(const volatile void *address, deed_t deed, bool is_locked, void *code);
void core_log(const volatile void *address, deed_t deed, void *code); /* what came of that */

void core_touch(const char *payload, deed_t deed); /* the program's own access, which only costs */

/* After an atomic. One that changed nothing, time after time, sleeps until the word is written. */
void core_note_spin(const volatile void *address, bool has_changed, void *code);

void core_wait(wait_t wait, uintptr_t awaited);
void core_wake(wait_t wait, uintptr_t awaited, unsigned most);
void core_give_way(uint64_t time); /* as sched_yield does */
void core_finish_op(void);

/* Has each thread call `run`, and returns when all have ended. */
void cores_run(void (*run)(void));

/* ---- races.c ---- */

/* For each thread, the last of its steps that is known to come before. */
typedef struct {
    uint32_t of[MOST_CORES];
} vector_clock_t;

void races_attach(void);
void races_start_threads(void); /* all that has happened comes before each of them */
void races_start_checker(void); /* and all that they did comes before the first one's next step */

void order_acquire(const vector_clock_t *from); /* what came before that, now comes before `me` */
void order_release(vector_clock_t *into);

/* Likewise for a relaxed atomic, which orders only what a fence is next to. */
void order_acquire_at_fence(const vector_clock_t *from);
void order_release_from_fence(vector_clock_t *into);
void order_fence(void);

void races_check(const volatile void *start, size_t size, deed_t deed, bool is_atomic, void *code);
void races_forget(const void *start, size_t size); /* memory that goes back to the system */

/* ---- locks.c ---- */

void locks_attach(void);
void locks_name_holder(uintptr_t lock, stuck_t *stuck);
void keys_destroy(void); /* as a thread ends */

#endif
