/*
 * Fits the compiler's assembly to simulated threads. They all run on one real thread, so the code
 * must find each one's thread-local variables by another pointer than the processor's.
 */
#include "compile/compile_private.h"

#include <string.h>

#define THREAD_POINTER "labthreads_pointer" /* in src/worker/cores.c */

/* Assembly that does nothing which another thread could see. */
#define IDLE_ASSEMBLY "pause nop rep rep;nop repnop yield isb [lms]fence dmb* #* //*"

static char *with_own_pointer(const char *line)
{
    static const char *const x86[][2] = {{"%fs:0", THREAD_POINTER "(%rip)"},
                                         {"%gs:0", THREAD_POINTER}};
    const char *name = line + strspn(line, " \t");

    for (size_t i = 0; i < COUNT(x86); i++) {
        const char *at = strstr(line, x86[i][0]);

        if (at && *name != '.' && at[strlen(x86[i][0])] == ',')
            return text_format("%.*s%s%s", (int)(at - line), line, x86[i][1],
                               at + strlen(x86[i][0]));
    }
    if (text_starts(name, "mrs") && strcasestr(name, "tpidr_el0")) {
        const char *start = name + strlen("mrs") + strspn(name + strlen("mrs"), " \t");
        char *to = text_part(start, strcspn(start, ","));

        return text_format(
            "\tadrp %s, " THREAD_POINTER "\n\tldr %s, [%s, :lo12:" THREAD_POINTER "]", to, to, to);
    }
    return text_copy(line);
}

static bool is_idle(const char *line)
{
    strings_t words = {0};

    strings_split(&words, line, " \t");
    return !words.count || *words.items[0] == '.' ||
           text_matches(strings_join(&words, ""), IDLE_ASSEMBLY);
}

char *fit_to_threads(const char *assembly)
{
    bool is_inline = false;
    char *text;
    FILE *stream = text_stream(&text);

    while (*assembly) {
        char *line = text_next_line(&assembly), *bare = text_trim(text_copy(line));

        if (text_matches(bare, "#APP //APP #NO_APP //NO_APP"))
            is_inline = !strstr(bare, "NO_");
        if (is_inline && !is_idle(bare)) {
            fclose(stream);
            fail("it has the inline assembly `%.60s`, which simulated threads cannot follow; use "
                 "<stdatomic.h> or the __atomic functions",
                 bare);
            return NULL;
        }
        fprintf(stream, "%s\n", with_own_pointer(line));
    }
    fclose(stream);
    return text;
}

void drop_hooks(symbols_t *symbols)
{
    size_t kept = 0;

    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++)
        if (!symbol_is_undefined(it) || !text_matches(it->name, "__tsan_* " THREAD_POINTER))
            symbols->items[kept++] = *it;
    symbols->count = kept;
}
