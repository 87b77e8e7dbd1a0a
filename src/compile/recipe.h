/* One build in progress, shared by build.c (the plan), stage.c (the files) and object.c (the
 * tools). */
#ifndef COMPILE_RECIPE_H
#define COMPILE_RECIPE_H

#include "compile/build.h"
#include "compile/dialect.h"
#include "compile/toolchain.h"

typedef struct {
    const allocator_t *allocator;
    toolchain_t toolchain;
    strings_t flags;
    strings_t redirects; /* objcopy's renames of the functions that the allocator calls */
    bool metered, library, confined;
    sandbox_t sandbox;  /* if confined */
    const char *entry;  /* the cache entry being filled */
    strings_t *headers; /* those that were read from outside the stage */
    char *stage;        /* the copy of the sources, where the tools run */

    /* Of the attempt in progress. */
    dialect_t dialect;
    char *escape;  /* how its code evades the work meter, or NULL */
    char *output;  /* of the last tool */
    bool rejected; /* the allocator is at fault, and `output` says how */
} recipe_t;

/* Fills in `flags` and `redirects`. */
void choose_flags(recipe_t *recipe, const machine_t *machine, flavour_t flavour);

/* Copies the sources below `root`, less the #defines that `macros` override. */
bool stage_sources(recipe_t *recipe, const char *root);
bool stage_2002_headers(const recipe_t *recipe); /* in place of ours */

/* Leaves worker, warnings, escape, symbols and sizes in the entry. `flags` are for this attempt
 * alone. */
bool make_worker(recipe_t *recipe, const char *flags);

/* Fails if the tools cannot build even an empty allocator: then a rejection proves nothing. */
bool tools_work(recipe_t *recipe);

#endif
