/* Reads a CSV file as any spreadsheet saves it. */
#ifndef BASE_CSV_H
#define BASE_CSV_H

#include "base/text.h"

typedef struct {
    strings_t cells;
    size_t line;
} csv_row_t;

/* Rows that hold nothing are left out. The cells are UTF-8. */
typedef struct {
    csv_row_t *rows;
    size_t count;
    char separator;
} csv_t;

/* Fails with "path:line: cause". */
bool csv_read(const char *path, csv_t *csv);

const char *csv_cell(const csv_row_t *row, size_t column); /* empty, past the row's end */

/* The first column whose cell is that word, in any case and with any blanks around it. */
#define NO_COLUMN SIZE_MAX
size_t csv_column(const csv_row_t *header, const char *name);

/*
 * A number with a point or a comma, and perhaps the ' that keeps it from being a formula. "1,000"
 * could be one or a thousand, and is refused.
 */
bool csv_number(const char *cell, double *number);

/* Text as a cell of a file. A spreadsheet would run what starts like a formula, so that gets a '.
 */
char *csv_quote(const char *text);
const char *csv_unguarded(const char *cell); /* without that ' */

#endif
