/* What --mm names: a built-in allocator, a C file, a folder that holds mm.c, libc, or a real
 * allocator's shared library. */
#ifndef SOURCE_ALLOCATOR_H
#define SOURCE_ALLOCATOR_H

#include "settings/machine.h"
#include "source/sources.h"

/* A garbage collector is opened, built and run as an allocator is. */
typedef enum { FAMILY_ALLOCATORS, FAMILY_COLLECTORS } family_t;

typedef struct {
    char *name; /* as the user gave it */
    family_t family;
    bool is_built_in;
    bool foreign;         /* it has memory of its own, and can only be timed */
    char *library;        /* a shared library that replaces libc's malloc, or NULL */
    strings_t macros;     /* NAME=VALUE or NAME, from allocator_tune */
    strings_t predefined; /* likewise, but its own #define wins over these */
    sources_t sources;    /* the first is the allocator's own file */
    size_t core_files;    /* it and what it includes; then come helpers that it may need */
} allocator_t;

bool allocator_open(allocator_t *allocator, const char *name);
bool collector_open(allocator_t *collector, const char *name);

/* The same. But for an audit, nothing comes from outside the current folder, or else the file's. */
bool allocator_open_for(allocator_t *allocator, const char *name, const machine_t *machine);

/* A student's file, whose includes and helpers may not come from outside the folder `fence`. */
bool allocator_open_submission(allocator_t *allocator, const char *path, const char *fence);

bool is_handout(void); /* this copy of the lab is a student's, with no built-in allocators */

/* The names of the files and folders in allocators/, or in collectors/. */
strings_t allocator_built_ins(family_t family);

#endif
