/* Runs the compiler on one of an allocator's C files. A failure sets `rejected`, or calls fail().
 */
#ifndef COMPILE_COMPILER_H
#define COMPILE_COMPILER_H

#include "compile/recipe.h"

/* The file's text after preprocessing, or NULL. */
char *compiler_preprocess(recipe_t *recipe, const char *name);

/* Makes PART.o, and leaves the warnings in `output`. */
bool compiler_make_object(recipe_t *recipe, const char *name, const char *part);

/* What a metered PART.o was assembled from, or NULL. */
char *compiler_assembly(recipe_t *recipe, const char *part);

#endif
