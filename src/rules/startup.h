/*
 * The rules on an object's sections: no code of an allocator's runs before the worker's own first
 * constructor, and its globals are all where the audit looks for them.
 */
#ifndef RULES_STARTUP_H
#define RULES_STARTUP_H

#include <stdbool.h>
#include <stddef.h>

/* Both fail with the section or symbol at fault. `object` is an ELF file's bytes, and then a NUL.
 */
bool nothing_runs_early(const char *object, size_t size);
bool globals_are_ordinary(const char *object, size_t size);

#endif
