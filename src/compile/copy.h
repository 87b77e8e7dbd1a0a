/* The copy of an allocator's sources that the tools see. */
#ifndef COMPILE_COPY_H
#define COMPILE_COPY_H

#include "compile/recipe.h"

/* Writes it into the recipe's folder, with the attempt's headers. */
bool copy_sources(const recipe_t *recipe);

/* Adds to the end of the allocator's own file. */
bool copy_append(const recipe_t *recipe, const char *text);

#endif
