/*
 * The compiler is checked after it has run: if it read a file that Landlock would have closed, all
 * that it printed and made is thrown away. The assembler's input is checked before it runs.
 *
 * The searches here take no notice of where comments and strings end. A tool might see that
 * differently, and so obey what we had skipped.
 */
#include "compile/compile_private.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* The first is below the limit at which process_run cuts a program's output. */
enum { MAX_OUTPUT_BYTES = 2 << 20, MAX_SOURCE_BYTES = 16 << 20 };

/* The assembler's directives that read a file, and those that could put one together from parts. */
static const char *const DIRECTIVES[] = {"incbin", "include", "macro", "altmacro", "mri", "irp",
                                         "irpc",   "irep",    "irepc", "rep",      "rept"};

/* After a forged line marker, gcc loses count and lists a header after a space but no dots. */
static bool is_unmarked_header(const recipe_t *recipe, const char *line)
{
    if (line[0] != ' ')
        return false;

    char *start = text_format("%s/%.*s", recipe->folder, (int)strcspn(line + 1, "/"), line + 1);

    return access(start, F_OK) == 0;
}

bool screen_output(const recipe_t *recipe)
{
    if (strlen(recipe->output) > MAX_OUTPUT_BYTES)
        return fail("the compiler has too much to say about it");
    for (const char *rest = recipe->output; *rest;) {
        char *line = text_next_line(&rest);

        if (is_unmarked_header(recipe, line))
            return fail("it has a line marker that hides what it includes");
    }
    return true;
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* Removes each backslash that joins two lines. A compiler may take NUL or Unicode for a space. */
static void join_lines(char *text, size_t size)
{
    char *kept = text;

    for (size_t i = 0; i < size; i++)
        if (text[i] == '\0' || !isascii(text[i]) || strchr("\t\f\v", text[i]))
            text[i] = ' ';
    for (const char *at = text; *at;) {
        const char *end = at + 1;

        if (*at == '\\')
            end += strspn(end, " ");
        if (*at == '\\' && (*end == '\r' || *end == '\n'))
            at = end + strspn(end, "\r\n");
        else
            *kept++ = *at++;
    }
    *kept = '\0';
}

/* Whether the text has `first` and then the token `second`, with only spaces between. */
static bool has_pair(const char *text, const char *first, const char *second)
{
    for (const char *at = strstr(text, first); at; at = strstr(at + 1, first)) {
        const char *next = at + strlen(first);

        next += strspn(next, " ");
        if (!text_starts(next, second))
            continue;
        if (!is_name_character(*second) || !is_name_character(next[strlen(second)]))
            return true;
    }
    return false;
}

/* `hash` is one spelling of '#'. A comment may come between it and the name. */
static bool has_embed(const char *text, const char *hash)
{
    if (has_pair(text, hash, "embed"))
        return true;
    return has_pair(text, hash, "/*") && has_pair(text, "*/", "embed");
}

/* -H does not list what #embed reads. */
static bool embeds_nothing(const char *path, const char *name)
{
    size_t size;
    char *text = file_read(path, MAX_SOURCE_BYTES, &size);

    if (!text)
        return fail("it includes %s, which cannot be checked", name);
    join_lines(text, size);
    if (has_embed(text, "#") || has_embed(text, "%:") || strstr(text, "__has_embed"))
        return fail("%s has #embed or __has_embed, which a submission may not use", name);
    return true;
}

/* A path by way of /proc, as /dev/fd is too, means one file to the compiler and another to us. */
static bool passes_through_proc(const char *path)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *start = text_format("%.*s", (int)(slash - path), path);
        char *real = path_real(start);

        if (!real || path_is_within(real, "/proc"))
            return true;
    }
    return false;
}

static bool screen_file(const recipe_t *recipe, const char *name)
{
    char *path = path_join(recipe->folder, name), *real = path_real(path);

    if (!real || passes_through_proc(path) || !sandbox_permits(&recipe->sandbox, real))
        return fail("it includes %s, which is neither its own file nor a system header", name);
    if (path_is_within(real, recipe->entry))
        return embeds_nothing(real, name);
    return true;
}

/* In order, since the names that follow an offender may have come out of it. */
bool screen_files(const recipe_t *recipe, const char *name, const strings_t *headers)
{
    strings_t passed = {0};

    if (!screen_file(recipe, name))
        return false;
    for (size_t i = 0; i < headers->count; i++) {
        if (strings_contain(&passed, headers->items[i]))
            continue;
        if (!screen_file(recipe, headers->items[i]))
            return false;
        strings_add(&passed, headers->items[i]);
    }
    return true;
}

/*
 * The directive that the word after a dot is, or NULL. The start of one counts if a comment, a
 * quote or a backslash breaks it off, since an assembler may join the pieces.
 */
static const char *directive_at(const char *word)
{
    size_t length = 0;

    while (is_name_character(word[length]))
        length++;

    const char *after = word + length;
    bool broken_off = *after == '"' || *after == '\\' || text_starts(after, "/*");

    for (size_t i = 0; i < COUNT(DIRECTIVES); i++)
        if (strncasecmp(word, DIRECTIVES[i], length) == 0 && (broken_off || !DIRECTIVES[i][length]))
            return DIRECTIVES[i];
    return NULL;
}

/*
 * An honest string or comment may hold such a word. There its dot is written in octal, which leaves
 * a string as it was, and is no directive if it proves not to be in a string after all.
 */
char *screen_assembly(const char *assembly)
{
    static const char octal_dot[] = "\\056";
    char *safe = allocate(strlen(assembly) + 1, strlen(octal_dot)), *end = safe;
    bool may_be_text = false; /* a string or a comment has begun on this line */

    for (const char *at = assembly; *at; at++) {
        const char *directive = *at == '.' ? directive_at(at + 1) : NULL;

        if (directive && !may_be_text) {
            fail("its assembly has .%s, which a submission may not use", directive);
            return NULL;
        }
        if (directive)
            end = stpcpy(end, octal_dot);
        else
            *end++ = *at;
        if (strchr("\"#/", *at))
            may_be_text = true;
        if (*at == '\n')
            may_be_text = false;
    }
    return safe;
}
