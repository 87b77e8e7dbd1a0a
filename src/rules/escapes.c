/*
 * Looking at what the compiler wrote catches every spelling of an escape: an attribute, a pragma,
 * or a name that the compiler treats specially.
 */
#include "rules/escapes.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define CALLBACK "__sanitizer_cov_trace_pc"

/* clang leaves a function uncounted if it runs straight to a trap, or to a call such as exit. */
enum { TRAP_INSTRUCTIONS = 2, STRAIGHT_INSTRUCTIONS = 100 };

typedef struct {
    char function[128]; /* the one being read, or empty */
    size_t instructions;
    bool counted, returns, jumps, in_code;
} reader_t;

/* Fails if the function just read does uncounted work. Gets ready for the next. */
static bool end_function(reader_t *reader)
{
    size_t excused = reader->jumps ? TRAP_INSTRUCTIONS : STRAIGHT_INSTRUCTIONS;

    if (*reader->function && !reader->counted &&
        (reader->returns || reader->instructions > excused))
        return fail("%s() is hidden from the work meter, by an attribute such as no_sanitize",
                    reader->function);
    *reader = (reader_t){.in_code = reader->in_code};
    return true;
}

static bool read_directive(reader_t *reader, const char *line)
{
    char name[sizeof reader->function], kind[16];

    if (text_equal(line, ".text") || text_equal(line, ".data") || text_equal(line, ".bss") ||
        text_starts(line, ".section"))
        reader->in_code = strstr(line, ".text") || strstr(line, "\"ax") || strstr(line, "\"awx");
    if (sscanf(line, ".type %127[^,], %*[@%]%15s", name, kind) != 2)
        return true;
    if (!end_function(reader))
        return false;
    if (text_starts(name, "__sanitizer"))
        return fail("it defines %s, which is the work meter's", name);
    if (text_equal(kind, "function"))
        memcpy(reader->function, name, sizeof name);
    return true;
}

/* clang names an object's type before its section, so data is caught where it is laid down. */
static bool is_data(const char *line)
{
    return text_starts(line, ".asci") || text_starts(line, ".string") ||
           text_starts(line, ".byte") || text_starts(line, ".long") || text_starts(line, ".quad") ||
           text_starts(line, ".value") || text_starts(line, ".short") ||
           text_starts(line, ".base64");
}

/* On x86, and then on aarch64. */
static bool is_jump(const char *instruction)
{
    static const char *const starts[] = {"j", "notrack", "loop", "b\t", "b.", "br\t", "cb", "tb"};

    for (size_t i = 0; i < COUNT(starts); i++)
        if (text_starts(instruction, starts[i]))
            return true;
    return false;
}

bool all_code_is_counted(const char *assembly)
{
    reader_t reader = {0};

    while (*assembly) {
        char *whole = text_next_line(&assembly);
        const char *line = text_trim(whole);

        if (text_equal(line, "#APP") || text_equal(line, "//APP") ||
            (strchr("#/", *line) && strstr(line, "Start of file scope inline assembly")))
            return fail("it has inline assembly%s%s, which the work meter cannot count",
                        *reader.function ? " in " : "", reader.function);
        if (reader.in_code && is_data(line))
            return fail("it has data in a code section, which the work meter cannot count");
        if (*line == '.' && !read_directive(&reader, line))
            return false;
        if (*whole == '\t' && islower((unsigned char)*line)) {
            reader.instructions++;
            if (strstr(line, CALLBACK))
                reader.counted = true;
            if (text_starts(line, "ret"))
                reader.returns = true;
            if (is_jump(line))
                reader.jumps = true;
        }
    }
    return end_function(&reader);
}
