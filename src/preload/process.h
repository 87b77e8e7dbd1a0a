/* What the parts of the shim share in one process: the heap's lock, and its row for the driver. */
#ifndef PRELOAD_PROCESS_H
#define PRELOAD_PROCESS_H

#include <dlfcn.h>
#include <pthread.h>

#include "../worker/state.h"
#include "attach.h"

/* Reached without a call of the loader, which might want memory. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

/* The function that one of ours stands in front of. */
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* Where a thread is with respect to the allocator. Unless it is OUTSIDE, it holds the lock. */
typedef enum { OUTSIDE, INSIDE, FORKING } place_t;

extern pthread_mutex_t heap_lock;
extern PER_THREAD place_t place;

/* A signal handler of the program's is running, on top of whatever this thread was doing. */
extern PER_THREAD bool in_handler;

extern usage_table_t *usage_table; /* NULL if the driver is gone */
extern usage_t *usage;             /* this process's row; NULL until the heap is started */

/* Takes a new row for this process. A forked child inherits its parent's heap, and so its peak. */
void claim_row(void);

#endif
