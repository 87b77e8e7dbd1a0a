/* A table, filled a cell at a time from left to right, and printed for people or as CSV. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include <stdio.h>

#include "base/text.h"

typedef enum { PLAIN, BOLD, GOOD, BAD, FAINT } style_t;

typedef struct {
    char *text;
    style_t style;
    bool numeric;
} cell_t;

typedef struct {
    cell_t *cells;
    size_t count;
    size_t columns; /* set by the first table_end_row: the first row is the headings */
} table_t;

/* Headings, separated by '|'. Those that start with '>' are of numbers, and align right. */
void table_headings(table_t *table, const char *headings);

void table_text(table_t *table, style_t style, const char *pattern, ...) PRINTF_LIKE(3);

/* `value` with that many decimals and then `unit`. NAN leaves the cell empty. */
void table_number(table_t *table, double value, int decimals, const char *unit);
void table_count(table_t *table, uint64_t count); /* with thousands separators */

void table_bar(table_t *table, uint64_t count, uint64_t most); /* of a histogram */

void table_end_row(table_t *table); /* leaves the rest of the row empty */

void table_print(const table_t *table, FILE *stream);
void table_print_csv(const table_t *table, FILE *stream); /* text can never become a formula */

/* The same in a new string. Without a byte order mark, Excel misreads every name beyond ASCII. */
char *table_as_csv(const table_t *table, bool with_mark);

/* Prints in that style if `stream` is a terminal and NO_COLOR is not set. */
void print_styled(FILE *stream, style_t style, const char *text);

#endif
