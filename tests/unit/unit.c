/* With no argument, lists the tests. With a name, runs that one. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/base.h"

static struct {
    const char *name;
    void (*run)(void);
} * tests;
static size_t test_count;

void unit_register(const char *name, void (*test)(void))
{
    tests = grow(tests, test_count, sizeof *tests);
    tests[test_count].name = name;
    tests[test_count++].run = test;
}

void unit_fail(const char *file, int line, const char *what)
{
    printf("%s:%d: not so: %s\nlast error: %s\n", file, line, what, fail_message());
    exit(1);
}

void unit_check_text(const char *file, int line, const char *got, const char *wanted)
{
    if (!text_equal(got, wanted))
        unit_fail(file, line, text_format("\"%s\" is \"%s\"", got, wanted));
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < test_count; i++) {
        if (argc == 1) {
            puts(tests[i].name);
        } else if (text_equal(argv[1], tests[i].name)) {
            tests[i].run();
            return 0;
        }
    }
    return argc > 1;
}
