/* The copy of an allocator's sources that the compiler is given. */
#ifndef COMPILE_COPY_H
#define COMPILE_COPY_H

#include "compile/recipe.h"

/* Copies the sources below `root`, less the #defines that `macros` override. */
bool copy_sources(recipe_t *recipe, const char *root);
bool copy_2002_headers(const recipe_t *recipe); /* in place of ours */

#endif
