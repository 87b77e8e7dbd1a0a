/* Where an allocator's memory comes from, and whether it may. */
#ifndef RULES_MEMORY_H
#define RULES_MEMORY_H

#include "rules/symbols.h"
#include "settings/machine.h"

/* The system's functions that the worker has versions of, which it names with this prefix. */
#define SIMULATED "sbrk brk mmap mmap64 munmap mremap getrlimit"
#define SIMULATED_PREFIX "simulated_"

unsigned memory_used(const symbols_t *symbols);
bool memory_has_init(const symbols_t *symbols); /* if not, each replay needs a fresh process */

/* Fails with the reason, and may set `culprit`. A built-in may use all that no course forbids. */
bool memory_is_allowed(const symbols_t *symbols, const machine_t *machine, bool is_built_in,
                       const symbol_t **culprit);

#endif
