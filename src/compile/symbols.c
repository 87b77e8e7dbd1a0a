#include "compile/symbols.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/memory.h"

symbols_t symbols_parse(const char *listing)
{
    enum { NAME, TYPE, VALUE, SIZE };
    SCOPED_STRINGS strings_t lines = {0};
    symbols_t symbols = {0};

    strings_split(&lines, listing, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        SCOPED_STRINGS strings_t fields = {0};

        strings_split(&fields, lines.items[i], " ");
        if (fields.count <= TYPE || fields.items[TYPE][1])
            continue; /* a remark, such as "nm: mm.o: no symbols" */
        symbols.items = grow(symbols.items, symbols.count, sizeof *symbols.items);
        symbols.items[symbols.count++] =
            (symbol_t){text_copy(fields.items[NAME]), fields.items[TYPE][0],
                       fields.count > SIZE ? strtoull(fields.items[SIZE], NULL, 16) : 0};
    }
    return symbols;
}

bool symbols_export(const symbols_t *symbols, const char *name)
{
    for (const symbol_t *symbol = symbols->items; symbol < symbols->items + symbols->count;
         symbol++)
        if (text_equal(symbol->name, name))
            if (symbol->type != 'U' && isupper((unsigned char)symbol->type))
                return true;
    return false;
}

void symbols_free(symbols_t *symbols)
{
    for (size_t i = 0; i < symbols->count; i++)
        free(symbols->items[i].name);
    free(symbols->items);
    *symbols = (symbols_t){0};
}
