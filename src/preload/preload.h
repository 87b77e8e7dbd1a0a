/*
 * The driver's code inside a real program: two shared libraries, which get there by LD_PRELOAD.
 * src/tools/programs.c has each one compiled when it is needed, and reads what it reports.
 *
 *     recorder.c    for `trace record`: logs the calls of the program's own malloc
 *     shim.c        for `exec`: a malloc that is made of a lab allocator
 *     interpose.c   the shim's part in the program's signals and forks
 *     attach.c      what both libraries need
 *
 * The shim is linked with the allocator, memlib.c and the parts of src/worker that simulate memory.
 */
#ifndef PRELOAD_H
#define PRELOAD_H

#include <dlfcn.h>
#include <pthread.h>

#include "../shared/shared.h"

#define EXPORTED __attribute__((visibility("default")))

/* Reached without a call of the loader, which might want memory. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

/* The function that one of ours stands in front of. */
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* ---- attach.c ---- */

/* Maps the file that the driver shares; NULL if it is gone. It calls no malloc, and keeps errno. */
void *shared_attach(void);
void program_name(char name[NAME_BYTES]);
bool program_is_called(const char *name); /* by its file, or by the name that started it */

/* ---- shim.c ---- */

extern PER_THREAD called_t called; /* the allocator's function that this thread is in */

/* For a fork: waits until no other thread is in the allocator, and keeps them all out. */
void heap_close(void);
void heap_open(bool in_child);

/* A signal handler of the program's is running, on top of whatever this thread was doing. */
extern PER_THREAD bool in_handler;

extern usage_t *usage; /* this process's row for the driver; NULL until the heap is started */

/* ---- interpose.c ---- */

/* Each runs before the program has set a handler of that kind. Later calls do nothing. */
void watch_signals(void); /* tells a crash of the allocator from any other end of the program */
void watch_forks(void);   /* keeps the heap whole across a fork */

/* Ends the program with the signal in status->code, as if we had not been there to catch it. */
_Noreturn void end_program(end_t end);

#endif
