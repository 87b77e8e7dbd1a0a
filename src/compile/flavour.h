/* The ways in which one allocator can be built. */
#ifndef COMPILE_FLAVOUR_H
#define COMPILE_FLAVOUR_H

typedef enum {
    FLAVOUR_FAST,      /* the one that is judged */
    FLAVOUR_METERED,   /* ... or this, which reports its work to src/worker/meter/meter.c */
    FLAVOUR_LIBRARY,   /* no worker, but a malloc to preload into a real program */
    FLAVOUR_EXPLAINED, /* its MM_EXPLAIN prints */
    FLAVOUR_DEBUG,     /* unoptimized, for stacks and debuggers */
    FLAVOUR_WATCHED    /* it reports every store to src/worker/watch.c */
} flavour_t;

#endif
