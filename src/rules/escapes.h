/* Finds code that the work meter would not count, in the compiler's assembly output. */
#ifndef RULES_ESCAPES_H
#define RULES_ESCAPES_H

#include <stdbool.h>

/* Fails with the first escape. */
bool all_code_is_counted(const char *assembly);

#endif
