/*
 * From a C file to an object file. Where the assembly has to be checked, the object is made from
 * the very text that was read: a file that is compiled twice can come out in two ways.
 */
#include "compile/compiler.h"

#include <string.h>

#include "base/files.h"
#include "compile/screen.h"

enum { MAX_TEXT_BYTES = 16 << 20 };

/* `mode` is the compiler's -E, -S or -c, with the file to write. */
static bool compile(recipe_t *recipe, const char *name, const char *mode)
{
    strings_t command = toolchain_command(&recipe->toolchain, "");

    strings_add_all(&command, &recipe->flags);
    strings_add_all(&command, &recipe->dialect.flags);
    if (recipe->screened)
        strings_add_all(&command, &recipe->toolchain.screened);
    strings_split(&command, mode, " ");
    strings_addf(&command, "-fdebug-prefix-map=%s=%s", recipe->folder,
                 recipe->allocator->sources.folder);
    strings_addf(&command, "-I%s", recipe->toolchain.folder);
    /* Or its string.h would pass for the allocator's own, when the cache lies in its folder. */
    strings_addf(&command, "-fdebug-prefix-map=%s=/usr/include", recipe->toolchain.folder);
    strings_split(&command, "-H -xc", " ");
    strings_addf(&command, "%s%s", strchr("-@", name[0]) ? "./" : "", name);

    bool compiled = recipe_run(recipe, command);

    if (!compiled && !recipe->rejected)
        return false;
    if (recipe->screened && !screen_output(recipe))
        return recipe_reject(recipe, fail_message());

    strings_t headers = tool_take_headers(recipe->output);

    if (recipe->screened && !screen_files(recipe, name, &headers))
        return recipe_reject(recipe, fail_message());
    tool_note_headers(&headers, recipe->folder, recipe->headers);
    return compiled;
}

char *compiler_preprocess(recipe_t *recipe, const char *name)
{
    if (!compile(recipe, name, "-E -w -o mm.i"))
        return NULL;

    char *path = path_join(recipe->folder, "mm.i");
    char *text = file_read(path, MAX_TEXT_BYTES, NULL);

    if (!text)
        recipe_reject(recipe, "its macros expand to too much text");
    return text;
}

char *compiler_assembly(recipe_t *recipe, const char *part)
{
    char *path = text_format("%s/%s.s", recipe->folder, part);
    char *text = file_read(path, MAX_TEXT_BYTES, NULL);

    if (!text)
        recipe_reject(recipe, "it has too much code");
    return text;
}

/* Puts in the place of PART.s a text that can read no file. */
static bool make_assembly_safe(recipe_t *recipe, const char *part)
{
    char *path = text_format("%s/%s.s", recipe->folder, part);
    char *assembly = compiler_assembly(recipe, part);

    if (!assembly)
        return false;

    char *safe = screen_assembly(assembly);

    if (!safe)
        return recipe_reject(recipe, fail_message());
    return file_write_text(path, safe);
}

/* Adds the assembler's messages to the compiler's. */
static bool assemble(recipe_t *recipe, const char *part)
{
    char *warnings = text_copy(recipe->output);
    char *words = text_format("-c -o %s.o %s.s", part, part);
    bool assembled = recipe_run(recipe, toolchain_command(&recipe->toolchain, words));
    char *own = recipe->output;

    recipe->output = text_format("%s%s", warnings, own ? own : "");
    return assembled;
}

bool compiler_make_object(recipe_t *recipe, const char *name, const char *part)
{
    char *to_object = text_format("-c -o %s.o", part);
    char *to_assembly = text_format("-S -o %s.s", part);

    if (!recipe->screened && recipe->flavour != FLAVOUR_METERED)
        return compile(recipe, name, to_object);
    if (!compile(recipe, name, to_assembly))
        return false;
    if (recipe->screened && !make_assembly_safe(recipe, part))
        return false;
    return assemble(recipe, part);
}
