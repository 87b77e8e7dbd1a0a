/*
 * Knows variables, conditionals and rules. A function, such as $(shell ...), gives nothing, and a
 * variable that is set for some targets alone counts only if mm.c's object is among them.
 */
#include "request/makefile.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/paths.h"

enum { DEEPEST = 16, MOST_EXPANSIONS = 10000, LONGEST_VALUE = 1 << 16 };

#define COMPILERS "*cc *cc-[0-9]* clang*"
#define OBJECTS "mm.o mm-native.o" /* that are made from mm.c */
#define BUILT_IN "CC = cc\nCOMPILE.c = $(CC) $(CFLAGS) $(CPPFLAGS) $(TARGET_ARCH) -c"

typedef struct {
    strings_t names, values; /* the variables, with the latest value of each last */
    strings_t rules;         /* "targets: prerequisites" for each ... */
    strings_t recipes;       /* ... line of a recipe; each rule also has an empty one */
    size_t expansions;       /* in the text at hand, whose variables could double at each step */

    /* The conditionals that are open. */
    size_t depth;
    struct {
        bool holds, has_held;
    } branches[DEEPEST];
} makefile_t;

static const char *value_of(const makefile_t *makefile, const char *name)
{
    for (size_t i = makefile->names.count; i-- > 0;)
        if (text_equal(makefile->names.items[i], name))
            return makefile->values.items[i];
    return NULL;
}

/* The length of the text up to a character of `stops` that is in no brackets. */
static size_t span_outside(const char *text, const char *stops)
{
    size_t length = 0;

    for (int depth = 0; text[length] && (depth > 0 || !strchr(stops, text[length])); length++) {
        if (strchr("({", text[length]))
            depth++;
        if (strchr(")}", text[length]))
            depth--;
    }
    return length;
}

static char *expand(makefile_t *makefile, const char *text, int depth)
{
    char *result = text_copy("");

    while (*text && strlen(result) < LONGEST_VALUE) {
        size_t plain = strcspn(text + 1, "$") + 1;

        if (!text_starts(text, "$(") && !text_starts(text, "${")) {
            text_append(&result, "%.*s", (int)plain, text);
            text += plain;
            continue;
        }

        size_t length = span_outside(text + 2, ")}");
        SCOPED char *name = must_have(strndup(text + 2, length));
        const char *value = value_of(makefile, name);

        if (text_starts(name, "wildcard ") && strstr(name, "*.c"))
            value = name + strlen("wildcard"); /* the pattern stands for mm.c */
        if (value && depth < DEEPEST && makefile->expansions++ < MOST_EXPANSIONS) {
            SCOPED char *inner = expand(makefile, value, depth + 1);

            text_append(&result, "%s", inner);
        }
        text += 2 + length;
        if (*text)
            text++;
    }
    return result;
}

static char *expand_whole(makefile_t *makefile, const char *text)
{
    makefile->expansions = 0;
    return expand(makefile, text, 0);
}

static strings_t words_of(makefile_t *makefile, const char *text, const char *separators)
{
    SCOPED char *expanded = expand_whole(makefile, text);
    strings_t words = {0};

    strings_split(&words, expanded, separators);
    return words;
}

/* The words as a shell would split them. */
static strings_t command_of(makefile_t *makefile, const char *text)
{
    SCOPED char *expanded = expand_whole(makefile, text);
    strings_t words = {0};

    strings_split_quoted(&words, expanded);
    return words;
}

/* Whether the two sides of `(a, b)` or of `"a" "b"` are the same. */
static bool sides_agree(makefile_t *makefile, const char *text)
{
    const char *first = text + strspn(text, " \t") + 1;
    size_t length = span_outside(first, first[-1] == '(' ? "," : "\"'");

    if (!first[-1] || !first[length])
        return false;

    SCOPED char *left = must_have(strndup(first, length));
    SCOPED_STRINGS strings_t a = words_of(makefile, left, " \t)\"'");
    SCOPED_STRINGS strings_t b = words_of(makefile, first + length + 1, " \t)\"'");

    if (a.count == 0 || b.count == 0)
        return a.count == b.count;
    return text_equal(a.items[0], b.items[0]);
}

static bool condition_holds(makefile_t *makefile, const char *line)
{
    const char *rest = line + strcspn(line, " \t(");
    bool is_negated = text_starts(line, "ifn");

    if (text_starts(line, "ifeq") || text_starts(line, "ifneq"))
        return sides_agree(makefile, rest) != is_negated;
    if (!text_starts(line, "if"))
        return true; /* a plain else */

    const char *value = value_of(makefile, rest + strspn(rest, " \t"));

    return (value && *value) != is_negated;
}

/* Returns whether the line was one of a conditional's own. */
static bool follow_conditional(makefile_t *makefile, const char *line)
{
    SCOPED char *word = must_have(strndup(line, strcspn(line, " \t(")));

    if (text_matches(word, "ifeq ifneq ifdef ifndef") && makefile->depth < DEEPEST) {
        makefile->branches[makefile->depth++].has_held = false;
    } else if (text_equal(word, "else") && makefile->depth > 0) {
        line += strlen(word);
        line += strspn(line, " \t");
    } else if (text_equal(word, "endif") && makefile->depth > 0) {
        makefile->depth--;
        return true;
    } else {
        return false;
    }

    size_t top = makefile->depth - 1;

    makefile->branches[top].holds =
        !makefile->branches[top].has_held && condition_holds(makefile, line);
    makefile->branches[top].has_held |= makefile->branches[top].holds;
    return true;
}

static bool is_active(const makefile_t *makefile)
{
    for (size_t i = 0; i < makefile->depth; i++)
        if (!makefile->branches[i].holds)
            return false;
    return true;
}

/* `equals` points into the line, at the = of its `=`, `:=`, `+=` or `?=`. */
static void assign(makefile_t *makefile, const char *line, const char *equals)
{
    SCOPED char *left = must_have(strndup(line, (size_t)(equals - line)));
    SCOPED_STRINGS strings_t words = words_of(makefile, left, " \t:+?");

    if (words.count == 0)
        return;

    const char *name = words.items[words.count - 1]; /* after any `override` or `export` */
    const char *old = value_of(makefile, name), *text = equals + 1 + strspn(equals + 1, " \t");
    SCOPED char *value = text_ends(left, ":") ? expand_whole(makefile, text) : text_copy(text);

    if (text_ends(left, "?") && old)
        return;
    if (text_ends(left, "+") && old && strlen(old) < LONGEST_VALUE)
        strings_addf(&makefile->values, "%s %s", old, value);
    else
        strings_add(&makefile->values, value);
    strings_add(&makefile->names, name);
}

static bool mentions(makefile_t *makefile, const char *text, const char *names)
{
    SCOPED_STRINGS strings_t words = words_of(makefile, text, " \t:;");

    for (size_t i = 0; i < words.count; i++)
        if (text_matches(path_name(words.items[i]), names))
            return true;
    return false;
}

static void add_recipe(makefile_t *makefile, const char *rule, const char *recipe)
{
    strings_add(&makefile->rules, rule);
    strings_add(&makefile->recipes, recipe);
}

static void read_line(makefile_t *makefile, char *line)
{
    if (line[0] == '\t' && makefile->rules.count) {
        if (is_active(makefile))
            add_recipe(makefile, makefile->rules.items[makefile->rules.count - 1], line);
        return;
    }
    line[strcspn(line, "#")] = '\0';
    line = text_trim(line);
    if (follow_conditional(makefile, line) || !is_active(makefile))
        return;

    char *mark = line + span_outside(line, ":=");

    if (mark[strspn(mark, ":")] == '=') {
        assign(makefile, line, mark + strspn(mark, ":"));
    } else if (*mark == ':' && mark[span_outside(mark, "=;")] == '=') {
        *mark++ = '\0';
        if (mentions(makefile, line, OBJECTS))
            assign(makefile, mark, strchr(mark, '='));
    } else if (*mark == ':') {
        const char *recipe = strchr(mark, ';');

        add_recipe(makefile, line, recipe ? recipe + 1 : "");
    }
}

static void read_lines(makefile_t *makefile, const char *text)
{
    SCOPED char *whole = NULL;

    while (*text) {
        SCOPED char *line = text_next_line(&text);
        bool goes_on = text_ends(line, "\\");

        text_append(&whole, "%.*s ", (int)strlen(line) - (goes_on ? 1 : 0), line);
        if (goes_on && *text)
            continue;
        read_line(makefile, whole);
        *whole = '\0';
    }
}

/* The first compiler's command that has one of `sources`, or whose rule has, or makes `targets`. */
static strings_t command_for(makefile_t *makefile, const char *sources, const char *targets)
{
    for (size_t i = 0; i < makefile->rules.count; i++) {
        const char *rule = makefile->rules.items[i], *recipe = makefile->recipes.items[i];
        SCOPED char *made = must_have(strndup(rule, span_outside(rule, ":")));

        if (!mentions(makefile, rule, sources) && !mentions(makefile, recipe, sources) &&
            !mentions(makefile, made, targets))
            continue;

        strings_t words = command_of(makefile, recipe + strspn(recipe, " \t@-"));

        if (words.count && text_matches(path_name(words.items[0]), COMPILERS))
            return words;
        strings_free(&words);
    }
    return (strings_t){0};
}

static bool any_names_it(makefile_t *makefile, const strings_t *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        if (strstr(texts->items[i], "*.c") || mentions(makefile, texts->items[i], "mm.c " OBJECTS))
            return true;
    return false;
}

static strings_t find_command(makefile_t *makefile)
{
    strings_t command = command_for(makefile, "mm.c [*].c", OBJECTS);

    if (command.count ||
        !(any_names_it(makefile, &makefile->values) || any_names_it(makefile, &makefile->rules)))
        return command;
    command = command_for(makefile, "%.c", ".c.o");
    return command.count ? command : command_of(makefile, "$(COMPILE.c)");
}

strings_t makefile_command(const char *text)
{
    makefile_t makefile = {0};

    read_lines(&makefile, BUILT_IN);
    read_lines(&makefile, text);

    strings_t command = find_command(&makefile);

    strings_free(&makefile.names);
    strings_free(&makefile.values);
    strings_free(&makefile.rules);
    strings_free(&makefile.recipes);
    return command;
}
