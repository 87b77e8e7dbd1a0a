/* From an allocator's sources to a worker program, through the cache. */
#ifndef COMPILE_BUILD_H
#define COMPILE_BUILD_H

#include "compile/flavour.h"
#include "compile/toolchain.h"
#include "rules/symbols.h"
#include "source/allocator.h"

typedef struct {
    char *worker;   /* the program; NULL if the allocator does not compile */
    char *messages; /* the compiler's errors or warnings */
    char *compiler; /* its name and version */
    char *flags;
    char *escape;              /* how it evades the meter or the rules on sections; or empty */
    fingerprint_t fingerprint; /* of all that made it: sources, headers, tools and driver */
    bool unsupported;          /* after a failure: this machine has no such word size */
    bool needed_clang;         /* the usual compiler refused it */
    char *checker_remark;      /* why -D has no checker whose answer it can judge; or empty */
    char *prefix;              /* of its malloc and free, as its author knows them */
    unsigned bits;
    unsigned memory; /* the sources of it that the allocator uses */
    bool has_init;
    family_t family;
    bool foreign;
    const char *library; /* the allocator's */
    strings_t libraries; /* the system's, which the worker loads */
    symbols_t symbols;   /* the allocator's */
} build_t;

/* Fails only for a fault of the machine or of the settings. */
bool build_worker(build_t *build, const allocator_t *allocator, const machine_t *machine,
                  unsigned bits, flavour_t flavour);

#endif
