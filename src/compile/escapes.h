/* Finds code that the work meter would not count, in the compiler's assembly output. */
#ifndef COMPILE_ESCAPES_H
#define COMPILE_ESCAPES_H

#include <stdbool.h>

/* Fails with the first escape. */
bool all_code_is_counted(const char *assembly);

#endif
