/* One attempt to turn the copy of the sources into a worker. */
#ifndef COMPILE_OBJECT_H
#define COMPILE_OBJECT_H

#include "compile/recipe.h"

/*
 * Leaves worker, warnings, escape, symbols and sizes in the entry. `flags` are for this attempt
 * alone.
 */
bool make_worker(recipe_t *recipe, const char *flags);

/* Fails if the tools cannot build even an empty allocator: then a rejection proves nothing. */
bool tools_work(recipe_t *recipe);

#endif
