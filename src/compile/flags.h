/* How each flavour of build is compiled, and where its library calls are sent. */
#ifndef COMPILE_FLAGS_H
#define COMPILE_FLAGS_H

#include "compile/recipe.h"

/* Fills in `flags` and `redirects`. */
void choose_flags(recipe_t *recipe, const machine_t *machine);

#endif
