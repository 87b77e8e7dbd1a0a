/* From an allocator's sources to a worker program, through the cache. */
#ifndef COMPILE_BUILD_H
#define COMPILE_BUILD_H

#include "compile/allocator.h"
#include "compile/symbols.h"
#include "compile/toolchain.h"

typedef enum {
    FLAVOUR_FAST,      /* the one that is judged */
    FLAVOUR_METERED,   /* ... or this, which reports its work to src/worker/meter.c */
    FLAVOUR_LIBRARY,   /* no worker, but a malloc to preload into a real program */
    FLAVOUR_EXPLAINED, /* its MM_EXPLAIN prints */
    FLAVOUR_DEBUG,     /* unoptimized, for stacks and debuggers */
    FLAVOUR_WATCHED    /* it reports every store to src/worker/watch.c */
} flavour_t;

typedef struct {
    char *worker;   /* the program; NULL if the allocator does not compile */
    char *messages; /* the compiler's errors or warnings */
    char *compiler; /* its name and version */
    char *flags;
    char *escape;              /* how its code evades the work meter; empty if it does not */
    fingerprint_t fingerprint; /* of all that made it: sources, headers, tools and driver */
    bool unsupported;          /* after a failure: this machine has no such word size */
    unsigned bits;
    family_t family;
    bool foreign;
    const char *library; /* the allocator's */
    symbols_t symbols;   /* the allocator's */
} build_t;

/* Fails only for a fault of the machine or of the settings. Free the build either way. */
bool build_worker(build_t *build, const allocator_t *allocator, const machine_t *machine,
                  unsigned bits, flavour_t flavour);
void build_free(build_t *build);

#endif
