/* Which of the C files beside an allocator it is linked with. */
#ifndef COMPILE_HELPERS_H
#define COMPILE_HELPERS_H

#include "settings/machine.h"
#include "source/allocator.h"

/* Adds their names. Fails if they could not share one file with the allocator's own. */
bool helpers_to_join(const allocator_t *allocator, const machine_t *machine, strings_t *names);

/* Fails unless `joined`, the allocator and its helpers as one file, compiles with no helper. */
bool helpers_are_joined(const allocator_t *allocator, const machine_t *machine, char *joined);

#endif
