/* Compiles src/source/supplied/probe.c after the header, and looks at what comes out. */
#include "request/headers.h"

#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "compile/tool.h"
#include "rules/symbols.h"
#include "source/tokens.h"

enum { MAX_TEXT_BYTES = 16 << 20 };

/* Returns what it printed, or NULL after fail(). */
static char *output_of(const strings_t *start, const char *words, const char *folder)
{
    strings_t command = {0};
    outcome_t outcome;

    strings_add_all(&command, start);
    strings_split(&command, words, " ");

    bool ran = tool_run(&command, folder, NULL, &outcome);
    char *output = outcome.output;

    if (!ran)
        return NULL;
    if (outcome.succeeded)
        return text_copy(output);

    const char *error = strstr(output, "error: ");

    if (!error)
        error = output;
    fail("%.*s", (int)strcspn(error, "\n"), error);
    return NULL;
}

static uint64_t size_of(const symbols_t *symbols, const char *name)
{
    for (size_t i = 0; i < symbols->count; i++)
        if (text_equal(symbols->items[i].name, name))
            return symbols->items[i].size;
    return 0;
}

/* The strings with which the array of that name is filled. Those that are side by side are one. */
static strings_t strings_of(const strings_t *tokens, const char *name)
{
    strings_t list = {0};
    char *text = text_copy("");
    size_t at = 0;

    while (at < tokens->count && !text_equal(tokens->items[at], name))
        at++;
    for (; at < tokens->count && !text_equal(tokens->items[at], ";"); at++) {
        const char *token = tokens->items[at];

        if (token[0] == '"')
            text_append(&text, "%.*s", (int)strlen(token) - 2, token + 1);
        if (strchr(",}", token[0]) && *text) {
            strings_add(&list, text);
            *text = '\0';
        }
    }
    return list;
}

static bool probe(const strings_t *command, const char *folder, defined_t *defined)
{
    char *messages = output_of(command, "-c -o probe.o -save-temps", folder);

    if (!messages)
        return false;

    char *names = output_of(&(strings_t){0}, "nm -P --target=default probe.o", folder);
    char *path = path_join(folder, "probe.i"), *text = file_read(path, MAX_TEXT_BYTES, NULL);

    if (!names || !text)
        return false;

    symbols_t symbols = symbols_parse(names, "");
    strings_t tokens = tokens_of(text);
    strings_t places = strings_of(&tokens, "lab_place");

    defined->align = size_of(&symbols, "lab_alignment");
    if (size_of(&symbols, "lab_heap_rest"))
        defined->heap =
            size_of(&symbols, "lab_heap_kib") * 1024 + size_of(&symbols, "lab_heap_rest") - 1;
    defined->place = strings_join(&places, "");
    defined->traces = strings_of(&tokens, "lab_traces");
    return true;
}

bool headers_read(const char *path, const strings_t *compiler, defined_t *defined)
{
    char *folder = cleanup_new_folder(NULL);
    strings_t command = {0};

    *defined = (defined_t){0};
    if (!folder)
        return false;
    strings_add_all(&command, compiler);
    strings_split(&command, "-w -include stddef.h -include stdint.h -include", " ");
    strings_add(&command, path);
    strings_addf(&command, "%s/src/source/supplied/probe.c", path_home());

    bool read = probe(&command, folder, defined);

    cleanup_remove_path(folder);
    return read;
}
