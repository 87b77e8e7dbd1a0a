/* Collects cells, and prints them in aligned columns or as CSV. */
#include "base/base.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool takes_color(FILE *stream)
{
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");

    if (no_color && *no_color)
        return false;
    if (terminal && text_equal(terminal, "dumb"))
        return false;
    return isatty(fileno(stream));
}

void print_styled(FILE *stream, style_t style, const char *text)
{
    static const char *const codes[] = {[BOLD] = "1", [GOOD] = "32", [BAD] = "1;31", [FAINT] = "2"};

    if (style != PLAIN && takes_color(stream))
        fprintf(stream, "\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, stream);
}

/* Makes one harmless line of `text`, in place. */
static void add_cell(table_t *table, char *text, style_t style, bool numeric)
{
    for (char *at = text_defuse(text); *at; at++)
        if (*at == '\n' || *at == '\t')
            *at = ' ';
    table->cells = grow(table->cells, table->count, sizeof *table->cells);
    table->cells[table->count++] = (cell_t){text, style, numeric};
}

void table_headings(table_t *table, const char *headings)
{
    strings_t words = {0};

    strings_split(&words, headings, "|");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];

        if (word[0] == '>')
            add_cell(table, text_copy(word + 1), BOLD, true);
        else
            add_cell(table, text_copy(word), BOLD, false);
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
    if (isfinite(value))
        add_cell(table, text_format("%.*f%s", decimals, value, unit), PLAIN, true);
    else
        add_cell(table, text_copy(""), PLAIN, true);
}

void table_count(table_t *table, uint64_t count)
{
    add_cell(table, text_copy(text_count(count).text), PLAIN, true);
}

void table_bar(table_t *table, uint64_t count, uint64_t most)
{
    static const char full[] = "########################################";
    uint64_t width = count;

    assert(count <= most);
    if (most > strlen(full))
        width = (count * strlen(full) + most - 1) / most;
    table_text(table, PLAIN, "%.*s", (int)width, full);
}

void table_end_row(table_t *table)
{
    if (!table->columns)
        table->columns = table->count;
    assert(table->columns > 0);
    while (table->count % table->columns)
        add_cell(table, text_copy(""), PLAIN, false);
}

/* Counts the bytes that do not continue a UTF-8 character. */
static int characters_in(const char *text)
{
    int count = 0;

    for (; *text; text++)
        if ((*text & 0xc0) != 0x80)
            count++;
    return count;
}

void table_print(const table_t *table, FILE *stream)
{
    int *widths = allocate(table->columns, sizeof *widths);
    int owed = 0; /* spaces, held back so that no line ends in one */

    assert(table->columns > 0 || table->count == 0);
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
}

void table_print_csv(const table_t *table, FILE *stream)
{
    assert(table->columns > 0 || table->count == 0);
    for (size_t i = 0; i < table->count; i++) {
        const cell_t *cell = &table->cells[i];
        bool is_bare = cell->numeric && !strchr(cell->text, ','); /* -1 is no formula */

        fputs(is_bare ? cell->text : csv_quote(cell->text), stream);
        fputc((i + 1) % table->columns ? ',' : '\n', stream);
    }
}

char *table_as_csv(const table_t *table, bool with_mark)
{
    char *text;
    FILE *stream = text_stream(&text);

    if (with_mark)
        fputs(BYTE_ORDER_MARK, stream);
    table_print_csv(table, stream);
    fclose(stream);
    return text;
}
