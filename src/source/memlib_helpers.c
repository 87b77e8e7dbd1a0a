/*
 * The usual functions are blanked out. A helper may also read the variables behind them, so the
 * ones that mem_heap_lo and mem_heap_hi return become calls of our functions.
 */
#include "source/memlib_helpers.h"

#include <string.h>

#include "base/memory.h"
#include "source/tokens.h"

static const char *const FUNCTIONS[] = {
    "mem_init",    "mem_deinit",   "mem_sbrk",     "mem_reset_brk", "mem_heap_lo",
    "mem_heap_hi", "mem_heapsize", "mem_pagesize", "mem_memcpy",    "mem_memset",
    "mem_read",    "mem_write",    "mm_sbrk",      "mm_heap_lo",    "mm_heap_hi",
    "mm_heapsize", "mm_pagesize",  "mm_memcpy",    "mm_memset"};

bool is_labs_own(const char *text)
{
    return strstr(text, "MEMLIB_CONTROL") || strstr(text, "LAB_ALIGNMENT");
}

/* The variable in a body such as `{ return (void *)(mem_brk - 1); }`, or NULL. */
static char *variable_returned(const char *body, size_t length)
{
    char *text = text_part(body, length);
    strings_t tokens = tokens_of(text);

    for (size_t i = 0; i < tokens.count; i++)
        if (text_matches(tokens.items[i], "[[:alpha:]_]*") &&
            !text_matches(tokens.items[i], "return void char unsigned"))
            return text_copy(tokens.items[i]);
    return NULL;
}

static void blank(char *text, function_span_t span)
{
    for (size_t i = span.start; i < span.end; i++)
        if (text[i] != '\n' && text[i] != '\r')
            text[i] = ' ';
}

/* Within functions, puts `value` in place of the variable that `function` returned in `whole`. */
static void replace_variable(char **code, const char *whole, const char *function,
                             const char *value)
{
    function_span_t span;

    if (!source_find_function(whole, function, &span))
        return;

    char *variable = variable_returned(whole + span.body, span.end - span.body);

    if (variable) {
        char *old = *code;

        *code = source_replace_in_bodies(old, variable, value);
    }
}

char *memlib_helpers(const char *text)
{
    char *whole = source_code(text);
    char *code = text_copy(whole);

    for (size_t i = 0; i < COUNT(FUNCTIONS); i++) {
        function_span_t span;

        while (source_find_function(code, FUNCTIONS[i], &span))
            blank(code, span);
    }
    replace_variable(&code, whole, "mem_heap_lo", "((char *)mem_heap_lo())");
    replace_variable(&code, whole, "mem_heap_hi", "((char *)mem_heap_hi() + 1)");
    return code;
}
