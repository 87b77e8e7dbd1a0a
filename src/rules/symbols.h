/* What an object file holds, from the output of `nm -P -l` and `size`. */
#ifndef RULES_SYMBOLS_H
#define RULES_SYMBOLS_H

#include "base/text.h"

typedef struct {
    char *name;
    char type; /* nm's letter */
    uint64_t size;
    char *place; /* "file:line" of its definition or of a use; may be NULL */
} symbol_t;

typedef struct {
    symbol_t *items;
    size_t count;
    uint64_t data_bytes; /* in writable sections */
} symbols_t;

symbols_t symbols_parse(const char *nm_output, const char *size_output);
bool symbol_is_undefined(const symbol_t *symbol);
bool symbols_export(const symbols_t *symbols, const char *name); /* defined, and not static */
symbol_t *symbols_add(symbols_t *symbols, const char *name, char type);

#endif
