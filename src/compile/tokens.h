/* Just enough of a C lexer to ask questions of a file that has been through the preprocessor. */
#ifndef COMPILE_TOKENS_H
#define COMPILE_TOKENS_H

#include "base/text.h"

/* Words, literals and single punctuation marks, without the lines that start with '#'. */
strings_t tokens_of(const char *preprocessed);

typedef struct {
    strings_t type;       /* the tokens before the name */
    strings_t parameters; /* those between the parentheses */
} definition_t;

/* Whether a function of that name has a body here. If so, and `found` is not NULL, fills it. */
bool tokens_define(const strings_t *tokens, const char *name, definition_t *found);
bool tokens_call(const strings_t *tokens, const char *name); /* the name, and then "(" */
void definition_free(definition_t *definition);

#endif
