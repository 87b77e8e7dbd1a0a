/* Keeps other people's files out of a build on a kernel that has no Landlock. */
#ifndef COMPILE_SCREEN_H
#define COMPILE_SCREEN_H

#include "compile/recipe.h"

/* Fails if the list of headers in the compiler's output may not be whole. */
bool screen_output(const recipe_t *recipe);

/* Fails if compiling the file `name`, with the headers that -H listed, read what it should not. */
bool screen_files(const recipe_t *recipe, const char *name, const strings_t *headers);

/* The same assembly, in a form that reads no file. NULL, after fail(), if it asks for one. */
char *screen_assembly(const char *assembly);

#endif
