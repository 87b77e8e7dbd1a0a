/* Unit tests. Each TEST runs in a process and a scratch folder of its own. */
#ifndef UNIT_H
#define UNIT_H

#include <stdbool.h>

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        unit_register(#name, name);                                                                \
    }                                                                                              \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : unit_fail(__FILE__, __LINE__, #condition))
#define CHECK_TEXT(got, wanted) unit_check_text(__FILE__, __LINE__, got, wanted)

void unit_register(const char *name, void (*test)(void));
_Noreturn void unit_fail(const char *file, int line, const char *what);
void unit_check_text(const char *file, int line, const char *got, const char *wanted);

#endif
