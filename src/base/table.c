#include "base/table.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

void print_styled(FILE *stream, style_t style, const char *text)
{
    static const char *const codes[] = {[BOLD] = "1", [GOOD] = "32", [BAD] = "1;31", [FAINT] = "2"};
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");

    if (style == PLAIN || (no_color && *no_color) || (terminal && text_equal(terminal, "dumb")) ||
        !isatty(fileno(stream)))
        fputs(text, stream);
    else
        fprintf(stream, "\033[%sm%s\033[0m", codes[style], text);
}

static void add_cell(table_t *table, char *text, style_t style, bool numeric)
{
    for (char *at = text_defuse(text); (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    table->cells = grow(table->cells, table->count, sizeof *table->cells);
    table->cells[table->count++] = (cell_t){text, style, numeric};
}

void table_headings(table_t *table, const char *headings)
{
    SCOPED_STRINGS strings_t words = {0};

    strings_split(&words, headings, "|");
    for (size_t i = 0; i < words.count; i++) {
        bool numeric = words.items[i][0] == '>';

        add_cell(table, text_copy(words.items[i] + numeric), BOLD, numeric);
    }
}

void table_text(table_t *table, style_t style, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    add_cell(table, text_format_list(pattern, arguments), style, false);
    va_end(arguments);
}

void table_number(table_t *table, double value, int decimals, const char *unit)
{
    add_cell(table, isfinite(value) ? text_format("%.*f%s", decimals, value, unit) : text_copy(""),
             PLAIN, true);
}

void table_count(table_t *table, uint64_t count)
{
    add_cell(table, text_copy(text_count(count).text), PLAIN, true);
}

void table_bar(table_t *table, uint64_t count, uint64_t most)
{
    static const char full[] = "########################################";
    uint64_t width = most > strlen(full) ? (count * strlen(full) + most - 1) / most : count;

    table_text(table, PLAIN, "%.*s", (int)width, full);
}

void table_end_row(table_t *table)
{
    if (!table->columns)
        table->columns = table->count;
    while (table->count % table->columns)
        add_cell(table, text_copy(""), PLAIN, false);
}

static int characters_in(const char *text)
{
    int count = 0;

    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

void table_print(const table_t *table, FILE *stream)
{
    int *widths = allocate(table->columns, sizeof *widths);
    int owed = 0; /* spaces, held back so that no line ends in one */

    for (size_t i = 0; i < table->count; i++)
        if (characters_in(table->cells[i].text) > widths[i % table->columns])
            widths[i % table->columns] = characters_in(table->cells[i].text);
    for (size_t i = 0; i < table->count; i++) {
        const cell_t *cell = &table->cells[i];
        size_t column = i % table->columns;
        int spare = widths[column] - characters_in(cell->text);
        int before = table->cells[column].numeric ? spare : 0;

        owed += before;
        if (*cell->text) {
            fprintf(stream, "%*s", owed, "");
            print_styled(stream, cell->style, cell->text);
            owed = 0;
        }
        owed += spare - before + 2;
        if (column + 1 == table->columns) {
            fputc('\n', stream);
            owed = 0;
        }
    }
    free(widths);
}

static void print_csv_cell(const cell_t *cell, FILE *stream)
{
    const char *first = cell->text + strspn(cell->text, " ");
    bool formula = !cell->numeric && *first && strchr("=+-@", *first);
    bool quoted = formula || strpbrk(cell->text, "\",;");

    fputs(formula ? "\"'" : quoted ? "\"" : "", stream);
    for (const char *at = cell->text; *at; at++) {
        if (*at == '"')
            fputc('"', stream);
        fputc(*at, stream);
    }
    fputs(quoted ? "\"" : "", stream);
}

void table_print_csv(const table_t *table, FILE *stream)
{
    for (size_t i = 0; i < table->count; i++) {
        print_csv_cell(&table->cells[i], stream);
        fputc((i + 1) % table->columns ? ',' : '\n', stream);
    }
}

void table_free(table_t *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i].text);
    free(table->cells);
    *table = (table_t){0};
}
