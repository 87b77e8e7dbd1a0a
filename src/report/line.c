/* Makes a line harmless to terminals and to the scripts that read our output. */
#include "report/line.h"

#include <string.h>

#include "base/memory.h"

/* Old grading scripts search the whole output for these, and would find the allocator's. */
static void disarm(char *text)
{
    static const char *const marks[] = {"Perf index", "perfidx:", "correct:", "\"scores\""};

    for (size_t i = 0; i < COUNT(marks); i++)
        for (char *at = strstr(text, marks[i]); at; at = strstr(at, marks[i]))
            at[4] = '_';
}

void report_line(FILE *stream, style_t style, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    char *line = text_defuse(text_format_list(pattern, arguments));
    va_end(arguments);
    disarm(line);
    print_styled(stream, style, line);
    fputc('\n', stream);
}
