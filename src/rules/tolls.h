/* Makes a metered allocator pay for the calls that leave its own code. */
#ifndef RULES_TOLLS_H
#define RULES_TOLLS_H

#include "rules/symbols.h"

/*
 * Returns assembly that defines a toll for each function that the allocator calls, and adds to
 * `renames` the flags with which objcopy sends the calls there. Fails on an unknown processor.
 */
char *tolls_for(const symbols_t *symbols, strings_t *renames);

#endif
