/* The rule that no code of an allocator's runs before the worker's own first constructor. */
#ifndef RULES_STARTUP_H
#define RULES_STARTUP_H

#include <stdbool.h>
#include <stddef.h>

/* Fails with the section or symbol at fault. `object` is an ELF file's bytes, and then a NUL. */
bool nothing_runs_early(const char *object, size_t size);

#endif
