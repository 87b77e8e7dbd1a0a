/* How the tests that are compiled with an allocator report a failure. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : give_up(#condition))

static inline _Noreturn void give_up(const char *condition)
{
    printf("not so: %s\n", condition);
    exit(1);
}
