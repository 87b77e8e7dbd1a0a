/*
 * The caller is compiled with the file, so the checker may be static, and the compiler sees to its
 * types. src/worker/dialect.c has the names that a caller may have, and what each one's answer
 * means.
 */
#include "source/checker.h"

#include <stdlib.h>

#include "source/tokens.h"

#define QUALIFIERS                                                                                 \
    "static extern inline __inline __inline__ const register __attribute__ ( ) *unused*"
#define INTEGERS "int long short char signed unsigned size_t ssize_t int*_t uint*_t _Bool bool"

/* Whether the first `count` tokens name a type of these. */
static bool is_type(const strings_t *tokens, size_t count, const char *names)
{
    for (size_t i = 0; i < count; i++)
        if (!text_matches(tokens->items[i], names) && !text_matches(tokens->items[i], QUALIFIERS))
            return false;
    return true;
}

static bool returns(const definition_t *function, const char *name)
{
    return strings_contain(&function->type, name) &&
           is_type(&function->type, function->type.count, name);
}

static bool takes_nothing(const definition_t *function)
{
    return is_type(&function->parameters, function->parameters.count, "void");
}

static bool takes_an_integer(const definition_t *function)
{
    const strings_t *parameters = &function->parameters;

    return !takes_nothing(function) && is_type(parameters, parameters->count - 1, INTEGERS) &&
           text_matches(parameters->items[parameters->count - 1], "[[:alpha:]_]*");
}

static void write_caller(checker_t *checker, const char *name, const definition_t *function)
{
    bool is_bool = returns(function, "_Bool") || returns(function, "bool");
    bool is_integer =
        function->type.count > 0 && is_type(&function->type, function->type.count, INTEGERS);
    char *call = text_format("%s(%s)", name, takes_nothing(function) ? "" : "lab_argument");
    char *body = NULL;

    if (!text_equal(name, "mm_checkheap") && is_integer)
        body = text_format("_Bool %s_bool(int lab_argument) { return %s; }", name, call);
    else if (is_bool)
        body = text_format("_Bool mm_checkheap_bool(int lab_argument) { return %s; }", call);
    else if (is_integer)
        body = text_format("int mm_checkheap_int(int lab_argument) { return %s; }", call);
    else
        body = text_format("void %s_void(int lab_argument) { %s; }",
                           text_starts(name, "mm_") ? name : "mm_checkheap", call);
    checker->caller = text_format("\n\n#line 1 \"/checker\"\n%s\n", body);
    if (!is_integer && !returns(function, "void"))
        checker->remark =
            text_format("%s returns neither a truth nor a number, so -D called it and "
                        "did not judge its answer.",
                        name);
}

/* mm.h can declare it if it takes an int, and returns a type that is built in. */
static char *declaration_of(const definition_t *function)
{
    const strings_t *type = &function->type, *parameters = &function->parameters;

    if (type->count != 1 || !text_matches(type->items[0], "void int _Bool"))
        return text_copy("");
    if (parameters->count != 2 || !text_equal(parameters->items[0], "int"))
        return text_copy("");
    return text_format("%s mm_checkheap(int);", type->items[0]);
}

static void try_checker(checker_t *checker, const strings_t *tokens, const char *name)
{
    definition_t function = {0};
    bool is_defined = tokens_define(tokens, name, &function);

    if (text_equal(name, "mm_checkheap"))
        checker->declaration = declaration_of(&function);
    if (is_defined && !checker->caller) {
        checker->remark = NULL;
        if (takes_nothing(&function) || takes_an_integer(&function))
            write_caller(checker, name, &function);
        else
            checker->remark =
                text_format("%s was not called, since -D can pass it only one integer, "
                            "or nothing. It checked the payloads.",
                            name);
    }
}

checker_t checker_detect(const strings_t *tokens)
{
    checker_t checker = {0};

    try_checker(&checker, tokens, "mm_checkheap");
    try_checker(&checker, tokens, "mm_check");
    try_checker(&checker, tokens, "validate_heap");
    if (!checker.caller && !checker.remark)
        checker.remark = text_copy(
            "There is no mm_checkheap or mm_check to call, so -D checked only the payloads.");
    return checker;
}
