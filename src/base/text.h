/* Strings, lists of them, and numbers as people write them. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/utf8.h"

/* New strings. */
char *text_format(const char *pattern, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *text_format_list(const char *pattern, va_list arguments);
char *text_copy(const char *text) __attribute__((returns_nonnull));

char *text_part(const char *text, size_t most) __attribute__((returns_nonnull)); /* its start */

/* A stream that writes to a new string. *text is whole once the stream is flushed or closed. */
FILE *text_stream(char **text);

/* Extends an allocated string, or NULL. For messages: each call measures the whole. */
void text_append(char **text, const char *pattern, ...) PRINTF_LIKE(2);

/* Prints it and a newline, without any character that a terminal would obey. */
void print_line(FILE *stream, const char *pattern, ...) PRINTF_LIKE(2);

bool text_equal(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
bool text_matches(const char *text, const char *patterns); /* shell patterns, between spaces */

size_t text_occurrences(const char *text, const char *part);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

char *text_trim(char *text); /* cuts white space off its end, and returns where the rest starts */

/* A copy of the line at *text. Moves *text past its LF, CR LF or CR. */
char *text_next_line(const char **text);

/* As one word of a shell command that a person might paste. */
char *text_quote(const char *text);

/* Reads decimal digits and nothing else. */
bool text_to_number(const char *text, uint64_t *number);

/* Reads a byte count, with an optional K, M, G or T (powers of 1024), as in "64k" or "20MiB". */
bool text_to_size(const char *text, uint64_t *size);

/* Returned by value, so that it can be an argument: printf("%s", text_size(n).text). */
typedef struct {
    char text[32];
} short_text_t;

short_text_t text_size(uint64_t bytes);   /* "640 bytes", "1.5 MiB" */
short_text_t text_count(uint64_t number); /* "12,345" */

/* A list that owns its strings. It starts as {0}, and once not empty ends in NULL, like argv. */
typedef struct {
    char **items;
    size_t count;
} strings_t;

void strings_add(strings_t *list, const char *text);
void strings_add_once(strings_t *list, const char *text); /* unless it is there already */
void strings_addf(strings_t *list, const char *pattern, ...) PRINTF_LIKE(2);
void strings_add_all(strings_t *list, const strings_t *more);
void strings_split(strings_t *list, const char *text, const char *separators); /* no empties */
bool strings_split_quoted(strings_t *list,
                          const char *command); /* as a shell would, but with no expansion */
char *strings_join(const strings_t *list, const char *separator); /* NULL if empty */
bool strings_contain(const strings_t *list, const char *text);
void strings_sort(strings_t *list); /* by bytes, whatever the locale */

#endif
