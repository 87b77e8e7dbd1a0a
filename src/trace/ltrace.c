/*
 *     malloc(100)                                  = 0x55fb3ecd82a0
 *     [pid 4471] 03:36:51 ls->realloc(0, 40 <unfinished ...>
 *     [pid 4471] 03:36:51 malloc@libc.so.6(40)     = 0x55fb3ecd8330
 *     [pid 4471] 03:36:51 <... realloc resumed> )  = 0x55fb3ecd8330
 */
#include "trace/ltrace.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* In the roles of the arguments, p is the old block, n a factor of the size, and - anything else.
 */
static const struct {
    const char *names;
    op_kind_t kind;
    const char *roles;
} FUNCTIONS[] = {
    {"malloc valloc pvalloc _Zn[wa][jm] _Zn[wa][jm][RS]*", OP_MALLOC, "n"},
    {"memalign aligned_alloc", OP_MALLOC, "-n"},
    {"calloc", OP_CALLOC, "nn"},
    {"realloc", OP_REALLOC, "pn"},
    {"reallocarray", OP_REALLOC, "pnn"},
    {"free cfree _Zd[la]Pv*", OP_FREE, "p"},
};

#define UNTRACEABLE "posix_memalign strdup strndup __strdup __strndup"
#define RESUMED "<... "

/* Returns whether it is in the table. */
static bool find_function(const char *name, size_t *index)
{
    for (*index = 0; *index < COUNT(FUNCTIONS); ++*index)
        if (text_matches(name, FUNCTIONS[*index].names))
            return true;
    return false;
}

/* The name in "... ls->malloc@libc.so.6(", or in "<... malloc resumed>". */
static char *function_in(const char *line, const char *resumed)
{
    if (resumed)
        return text_part(resumed + strlen(RESUMED), strcspn(resumed + strlen(RESUMED), "@ "));

    const char *start = line + strcspn(line, "(");

    if (!*start)
        return text_copy("");
    while (start > line && !strchr(" >", start[-1]))
        start--;
    return text_part(start, strcspn(start, "@("));
}

/* With -f, each line starts with a number: in brackets, or bare in a file. Otherwise it is 0. */
static unsigned long process_of(const char *line)
{
    char *end;
    const char *start = text_starts(line, "[pid") ? line + strlen("[pid") : line;
    unsigned long process = strtoul(start, &end, 10);

    return *end == ']' || *end == ' ' ? process : 0;
}

/* Moves *text past it. */
static bool read_ltrace_number(const char **text, uint64_t *number)
{
    char *end;

    *text += strspn(*text, " ,");
    *number = strtoull(*text, &end, 0);
    if (text_starts(*text, "nil") || text_starts(*text, "NULL"))
        end += strcspn(end, " ,)");
    if (end == *text)
        return fail("this is not a line of ltrace's");
    *text = end;
    return true;
}

/* `line` ends with the result of the call that the log holds. */
static bool finish_call(ltrace_t *log, const char *line)
{
    const char *roles = FUNCTIONS[log->function].roles, *result = strrchr(line, '=');
    op_kind_t kind = FUNCTIONS[log->function].kind;
    uint64_t old = 0, size = 1, address;

    for (size_t i = 0; roles[i]; i++) {
        if (roles[i] == 'p')
            old = log->arguments[i];
        if (roles[i] == 'n' && __builtin_mul_overflow(size, log->arguments[i], &size))
            return true; /* it can only have failed */
    }
    if (kind == OP_FREE) {
        converter_free(log->converter, old);
        return true;
    }
    if (!result)
        return fail(
            "this call has no result; was the program's output mixed in? Use ltrace -o FILE");
    result++;
    if (!read_ltrace_number(&result, &address))
        return false;
    if (kind == OP_REALLOC)
        converter_realloc(log->converter, old, address, size);
    else
        converter_allocate(log->converter, kind, address, size);
    return true;
}

static bool start_ltrace_call(ltrace_t *log, size_t function, const char *line)
{
    const char *arguments = strchr(line, '(') + 1;

    log->function = function;
    for (size_t i = 0; FUNCTIONS[function].roles[i]; i++)
        if (!read_ltrace_number(&arguments, &log->arguments[i]))
            return false;
    return true;
}

bool ltrace_read(ltrace_t *log, const char *line)
{
    const char *resumed = strstr(line, RESUMED);
    char *name = function_in(line, resumed);
    size_t function;

    if (!resumed && text_matches(name, UNTRACEABLE))
        log->left_out++;
    bool is_known = find_function(name, &function);

    release(name); /* a log may have millions of lines */
    if (!is_known || strstr(line, "<no return"))
        return true;
    if (!log->process)
        log->process = process_of(line);
    if (process_of(line) && process_of(line) != log->process) {
        log->foreign_lines++;
        return true;
    }
    if (resumed && log->depth == 0)
        return true; /* the log started in the middle of it */
    if (resumed)
        log->depth--;
    else if (log->depth == 0 && !start_ltrace_call(log, function, line))
        return false;
    if (strstr(line, "<unfinished"))
        log->depth++;
    if (log->depth > 0)
        return true;
    return finish_call(log, line);
}
