/* One build in progress: what goes into it, and how far it has come. */
#ifndef COMPILE_RECIPE_H
#define COMPILE_RECIPE_H

#include "compile/toolchain.h"
#include "source/allocator.h"
#include "source/dialect.h"

typedef struct {
    const allocator_t *allocator;
    toolchain_t toolchain;
    strings_t flags;
    strings_t redirects; /* objcopy's renames of the functions that the allocator calls */
    bool metered, library, confined;
    sandbox_t sandbox;  /* if confined */
    const char *entry;  /* the cache entry being filled */
    strings_t *headers; /* those that were read from outside `folder` */
    char *folder;       /* the copy of the sources, where the tools run */

    /* Of the attempt in progress. */
    dialect_t dialect;
    char *escape;  /* how its code evades the work meter, or NULL */
    char *output;  /* of the last tool */
    bool rejected; /* the allocator is at fault, and `output` says how */
} recipe_t;

#endif
