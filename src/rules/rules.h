/* The rules that can be read off an object file: what it calls, and how much data it has. */
#ifndef RULES_RULES_H
#define RULES_RULES_H

#include "rules/symbols.h"
#include "settings/machine.h"

/* Whether the lab or the C library supplies this name to an allocator that keeps the rules. */
bool rules_allow(const char *name);

/* Fails with the broken rule, and sets `culprit` to the symbol most at fault, or NULL. */
bool rules_kept(const symbols_t *symbols, const machine_t *machine, const symbol_t **culprit);

/* The writable globals that count. *largest, which starts as NULL, becomes the largest. */
uint64_t rules_global_bytes(const symbols_t *symbols, const symbol_t **largest);

#endif
