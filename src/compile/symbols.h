/* The symbols of an object file, from the output of `nm -P`. */
#ifndef COMPILE_SYMBOLS_H
#define COMPILE_SYMBOLS_H

#include "base/text.h"

typedef struct {
    char *name;
    char type; /* nm's letter */
    uint64_t size;
} symbol_t;

typedef struct {
    symbol_t *items;
    size_t count;
} symbols_t;

symbols_t symbols_parse(const char *listing);
bool symbols_export(const symbols_t *symbols, const char *name); /* defined, and not static */
void symbols_free(symbols_t *symbols);

#endif
