/* Just enough of a C lexer to ask questions of a file. */
#ifndef SOURCE_TOKENS_H
#define SOURCE_TOKENS_H

#include "base/text.h"

/*
 * A copy of the same length, with spaces for the comments and for each backslash that joins two
 * lines. A directive is then one line.
 */
char *source_code(const char *source);

/* Whether the name is a whole word of the code, other than as what a #define defines. */
bool source_uses(const char *source, const char *name);

/* Where a function's definition is, in bytes. */
typedef struct {
    size_t start, body, end;
} function_span_t;

/* These two take what source_code() gives. */
bool source_find_function(const char *code, const char *name, function_span_t *span);
char *source_replace_in_bodies(const char *code, const char *word, const char *replacement);

/* Words, literals and single punctuation marks, without the lines that start with '#'. */
strings_t tokens_of(const char *preprocessed);

typedef struct {
    strings_t type;       /* the tokens before the name */
    strings_t parameters; /* those between the parentheses */
} definition_t;

/* Whether a function of that name has a body here. If so, and `found` is not NULL, fills it. */
bool tokens_define(const strings_t *tokens, const char *name, definition_t *found);
bool tokens_call(const strings_t *tokens, const char *name); /* the name, and then "(" */

#endif
