/* Reads CSV: commas, semicolons or tabs; UTF-8, UTF-16 or Windows-1252; any ends of lines. */
#include "base/base_private.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_CSV_BYTES = 32 << 20 };

static bool is_utf8(const char *text)
{
    while (*text && utf8_length(text))
        text += utf8_length(text);
    return !*text;
}

/* Returns NULL if it is not text. */
static char *as_utf8(char *bytes, size_t size)
{
    bool is_wide = text_starts(bytes, "\xff\xfe") || text_starts(bytes, "\xfe\xff");
    char *text;

    if (!is_wide && strlen(bytes) != size)
        return NULL;
    if (!is_wide && is_utf8(bytes))
        return bytes;
    if (!utf8_convert(is_wide ? "UTF-16" : "CP1252", bytes, &size, &text))
        return NULL;
    return text;
}

/* By the first line that has anything. A name such as "Lee, Ann" may bring a comma into any. */
static char separator_of(const char *text)
{
    size_t commas = 0, semicolons = 0;
    bool quoted = false;

    for (text += strspn(text, "\r\n"); *text && (quoted || !strchr("\r\n", *text)); text++) {
        if (*text == '"')
            quoted = !quoted;
        if (!quoted && *text == '\t')
            return '\t';
        if (!quoted && *text == ',')
            commas++;
        if (!quoted && *text == ';')
            semicolons++;
    }
    return semicolons > 0 && semicolons >= commas ? ';' : ',';
}

typedef struct {
    const char *at;
    char separator;
    size_t line;
    char *cell; /* room for any */
} cursor_t;

static bool read_cell(cursor_t *cursor, strings_t *cells)
{
    const char *at = cursor->at;
    char *out = cursor->cell;
    bool quoted = at[strspn(at, " ")] == '"';

    if (quoted)
        at += strspn(at, " ") + 1;
    for (; *at && (quoted || (*at != cursor->separator && !strchr("\r\n", *at))); at++) {
        if (*at == '\n')
            cursor->line++;
        if (quoted && text_starts(at, "\"\""))
            *out++ = *at++;
        else if (quoted && *at == '"')
            quoted = false;
        else if (*at != '\r')
            *out++ = *at;
    }
    *out = '\0';
    strings_add(cells, cursor->cell);
    cursor->at = at;
    if (quoted)
        return fail("a quote is not closed");
    return true;
}

static bool is_blank(const strings_t *cells)
{
    for (size_t i = 0; i < cells->count; i++)
        if (cells->items[i][strspn(cells->items[i], " \t")])
            return false;
    return true;
}

static bool read_row(cursor_t *cursor, csv_t *csv)
{
    csv_row_t row = {.line = cursor->line};

    for (;; cursor->at++) {
        if (!read_cell(cursor, &row.cells))
            return false;
        if (*cursor->at != cursor->separator)
            break;
    }
    text_next_line(&cursor->at);
    cursor->line++;
    if (is_blank(&row.cells))
        return true;
    csv->rows = grow(csv->rows, csv->count, sizeof row);
    csv->rows[csv->count++] = row;
    return true;
}

bool csv_read(const char *path, csv_t *csv)
{
    size_t size;
    char *bytes = file_read(path, MAX_CSV_BYTES, &size);

    *csv = (csv_t){0};
    if (!bytes)
        return false;

    char *text = as_utf8(bytes, size);

    if (!text)
        return fail("%s is not a text file; save it as CSV, in UTF-8", path);

    cursor_t cursor = {
        .at = text + text_mark_length(text), .line = 1, .cell = allocate(strlen(text) + 1, 1)};

    if (text_starts(cursor.at, "sep=")) { /* a hint for Excel */
        text_next_line(&cursor.at);
        cursor.line++;
    }
    csv->separator = cursor.separator = separator_of(cursor.at);
    while (*cursor.at) {
        size_t line = cursor.line;

        if (!read_row(&cursor, csv))
            return fail("%s:%zu: %s", path, line, fail_message());
    }
    if (csv->count == 0)
        return fail("%s is empty", path);
    return true;
}

const char *csv_cell(const csv_row_t *row, size_t column)
{
    return column < row->cells.count ? row->cells.items[column] : "";
}

size_t csv_column(const csv_row_t *header, const char *name)
{
    OWN_ARENA;

    for (size_t i = 0; i < header->cells.count; i++)
        if (strcasecmp(text_trim(text_copy(header->cells.items[i])), name) == 0)
            return i;
    return NO_COLUMN;
}

static bool starts_like_formula(const char *text)
{
    const char *first = text + strspn(text, " ");

    return *first && strchr("=+-@", *first) && !text_equal(first, "-");
}

char *csv_quote(const char *text)
{
    if (!starts_like_formula(text) && !strpbrk(text, "\",;\t\n"))
        return text_copy(text);

    char *cell = allocate(2 * strlen(text) + sizeof "\"'\"", 1), *out = cell;

    *out++ = '"';
    if (starts_like_formula(text))
        *out++ = '\'';
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            *out++ = '"';
        *out++ = *at;
    }
    *out = '"';
    return cell;
}

const char *csv_unguarded(const char *cell)
{
    return *cell == '\'' && starts_like_formula(cell + 1) ? cell + 1 : cell;
}

bool csv_number(const char *cell, double *number)
{
    char *text = text_trim(text_copy(cell)), *comma = strchr(text, ','), *end;

    if (*text == '\'')
        text++;
    if (comma && strlen(comma + 1) == 3 && strtol(text, NULL, 10) != 0)
        return false;
    if (comma)
        *comma = '.';
    *number = strtod(text, &end);
    return end != text && !*end && !text[strspn(text, "+-.0123456789")] && isfinite(*number);
}
