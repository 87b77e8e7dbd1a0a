/* Reads the output of nm and size, and answers questions about it. */
#include "rules/symbols.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* After a line of headings, `size` prints the bytes of text, data and bss. */
static uint64_t writable_bytes(const char *size_output)
{
    char *at = strchr(size_output, '\n');

    if (!at)
        return 0;
    (void)strtoull(at, &at, 10);

    uint64_t data = strtoull(at, &at, 10);

    return data + strtoull(at, NULL, 10);
}

symbol_t *symbols_add(symbols_t *symbols, const char *name, char type)
{
    symbols->items = grow(symbols->items, symbols->count, sizeof *symbols->items);
    symbols->items[symbols->count] = (symbol_t){.name = text_copy(name), .type = type};
    return &symbols->items[symbols->count++];
}

symbols_t symbols_parse(const char *nm_output, const char *size_output)
{
    enum { NAME, TYPE, VALUE, SIZE };
    strings_t lines = {0};
    symbols_t symbols = {.data_bytes = writable_bytes(size_output)};

    strings_split(&lines, nm_output, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        strings_t fields = {0};
        char *place = lines.items[i];

        strings_split(&fields, strsep(&place, "\t"), " ");
        if (fields.count <= TYPE || fields.items[TYPE][1])
            continue; /* a remark, such as "nm: mm.o: no symbols" */

        symbol_t *symbol = symbols_add(&symbols, fields.items[NAME], fields.items[TYPE][0]);

        if (fields.count > SIZE)
            symbol->size = strtoull(fields.items[SIZE], NULL, 16);
        if (place)
            symbol->place = text_copy(place);
    }
    return symbols;
}

bool symbol_is_undefined(const symbol_t *symbol)
{
    return strchr("Uwv", symbol->type) != NULL; /* the last two are weak references */
}

bool symbols_export(const symbols_t *symbols, const char *name)
{
    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++)
        if (text_equal(it->name, name) && it->type != 'U' && isupper((unsigned char)it->type))
            return true;
    return false;
}
