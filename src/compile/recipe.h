/* One build in progress: what goes into it, and how far it has come. */
#ifndef COMPILE_RECIPE_H
#define COMPILE_RECIPE_H

#include "compile/flavour.h"
#include "compile/toolchain.h"
#include "source/allocator.h"
#include "source/dialect.h"

/* Whose memlib.h, config.h and, where the allocator has none, mm.h. */
typedef enum { HEADERS_OF_LAB, HEADERS_OF_COURSE, HEADERS_OF_2002 } headers_t;

typedef struct {
    const allocator_t *allocator;
    flavour_t flavour;
    toolchain_t toolchain;
    strings_t flags;
    strings_t redirects; /* objcopy's renames of the functions that the allocator calls */
    bool calls_checker;
    bool confined;
    bool screened;      /* confined with no Landlock, so screen.c checks what the tools read */
    sandbox_t sandbox;  /* if confined */
    const char *entry;  /* the cache entry being filled */
    strings_t *headers; /* those that were read from outside `folder` */
    char *folder;       /* the copy of the sources, where the tools run */

    /* Of the attempt in progress. */
    headers_t headers_used;
    dialect_t dialect;
    char *escape;  /* how it evades the meter or the rules on sections, or NULL */
    char *output;  /* of the last tool */
    bool rejected; /* the allocator is at fault, and `output` says how */
} recipe_t;

/* Blames the allocator, with a copy of `message` as the output. Returns false. */
bool recipe_reject(recipe_t *recipe, const char *message);

/* Runs a tool on the copy of the sources. Sets `output` and `rejected`. */
bool recipe_run(recipe_t *recipe, strings_t command);

#endif
