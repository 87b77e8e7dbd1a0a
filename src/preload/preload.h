/* The driver's code inside a real program. */
#ifndef PRELOAD_H
#define PRELOAD_H

#include <dlfcn.h>
#include <pthread.h>

#include "../shared/shared.h"

/* ---- attach.c ---- */

/* What both preloaded libraries need: the file shared with the driver, and the program's name. */

#define EXPORTED __attribute__((visibility("default")))

void *shared_attach(void); /* NULL if the driver is gone. It calls no malloc, and keeps errno. */
void program_name(char name[NAME_BYTES]);
bool program_is_called(const char *name); /* by its file, or by the name that started it */

/* ---- shim.c ---- */

/* What the parts of the shim share in one process: the heap's lock, and its row for the driver. */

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

/* The heap of a lab allocator inside a real program. */

size_t heap_limit(void); /* 0 if mm_init failed */

/* ---- interpose.c ---- */

/* Tells a crash of the allocator from any other end of the program. */

/* Runs before the program has set any handler. Later calls do nothing. */
void watch_signals(void);

/* Ends the program with the signal in status->code, as if we had not been there to catch it. */
_Noreturn void end_program(end_t end);

/* Keeps the heap whole across a fork. */

/* Runs before the program has set any fork handler. Later calls do nothing. */
void watch_forks(void);

#endif
