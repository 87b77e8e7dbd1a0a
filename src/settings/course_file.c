/* Settings as a course file, and as a command line. */
#include "settings/settings_private.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* ---- Reading a course file ---- */

enum { MAX_COURSE_BYTES = 64 << 10 };

static bool is_named(const setting_t *setting, const char *name)
{
    return text_equal(setting->name, name);
}

static bool names_traces(const setting_t *setting)
{
    return is_named(setting, "file") || is_named(setting, "traces");
}

/* A comment starts at a '#' that follows a blank and is outside quotes. */
static void cut_comment(char *line)
{
    bool quoted = false;

    for (char *at = line; *at; at++) {
        if (*at == '"')
            quoted = !quoted;
        if (*at == '#' && !quoted && (at == line || isblank((unsigned char)at[-1]))) {
            *at = '\0';
            return;
        }
    }
}

static char *unquoted(char *value)
{
    size_t length = strlen(value);

    if (length < 2 || !strchr("\"'", value[0]) || value[length - 1] != value[0])
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

/* A key may be spelled as a flag is, or with underscores. NULL after fail(). */
static const setting_t *setting_for(char *key)
{
    for (char *at = key; *at; at++)
        if (*at == '_')
            *at = '-';

    const setting_t *setting = setting_named(text_starts(key, "--") ? key + 2 : key);

    if (!setting) {
        fail("unknown key '%.60s'; `mdriver grade --help` lists the keys, as flags", key);
        return NULL;
    }
    if (!(setting->commands & FOR_COURSE)) {
        fail("'%s' can be given only on the command line", setting->name);
        return NULL;
    }
    return setting;
}

/* Whether the value names a file, which is then found from the course file's folder. */
static bool is_path(const setting_t *setting, const char *value)
{
    if (is_named(setting, "reference"))
        return text_ends(value, ".c");
    if (is_named(setting, "cc"))
        return strchr(value, '/') != NULL;
    return names_traces(setting) ||
           text_matches(setting->name, "secret roster adjustments adapter starter hidden-traces");
}

/* Adds the line's assignment, if it has one. Fails with the cause alone. */
static bool read_line(char *line, const char *folder, assignments_t *list)
{
    cut_comment(line);

    char *equals = strchr(line, '=');

    if (strstr(line, "\xc2\xa0"))
        return fail("a non-breaking space; type a plain one");
    if (strstr(line, "\xe2\x80\x9c") || strstr(line, "\xe2\x80\x98"))
        return fail("curly quotes; type plain ones, or none");
    if (!*text_trim(line))
        return true;
    if (!equals)
        return fail("'%.60s' is not `key = value`", text_trim(line));
    *equals = '\0';

    const setting_t *setting = setting_for(text_trim(line));
    const char *value = unquoted(text_trim(equals + 1));

    if (!setting)
        return false;
    if (!setting_accepts(setting, value))
        return fail("%s: %s", setting->name, fail_message());

    const char *placed = is_path(setting, value) ? path_join(folder, value) : value;
    const assignment_t *earlier = assignments_find(list, setting);

    if (earlier && setting->type != TYPE_LIST && !text_equal(earlier->value, placed))
        return fail("%s is already set, to %.60s", setting->name, earlier->value);
    assignments_add(list, setting, placed);
    return true;
}

bool course_parse(const char *path, const char *text, size_t size, assignments_t *list)
{
    char *folder = path_folder(path);

    if (strlen(text) != size)
        return fail("%s is UTF-16 or binary; save it as UTF-8", path);
    text += text_mark_length(text);
    for (size_t number = 1; *text; number++)
        if (!read_line(text_next_line(&text), folder, list))
            return fail("%s:%zu: %s", path, number, fail_message());
    return true;
}

bool course_read(const char *path, assignments_t *list)
{
    size_t size;
    char *text = file_read(path, MAX_COURSE_BYTES, &size);

    if (!text)
        return false;
    return course_parse(path, text, size, list);
}

/* Whether the command line takes the place of the course's value. Defines add up instead. */
static bool is_replaced(const setting_t *setting, const assignments_t *typed, bool own_traces)
{
    if (names_traces(setting))
        return own_traces;
    if (is_named(setting, "define"))
        return false;
    return assignments_find(typed, setting) != NULL;
}

static bool sets_threads(const char *path)
{
    assignments_t course = {0};
    const assignment_t *lab =
        course_read(path, &course) ? assignments_find(&course, setting_named("lab")) : NULL;

    return lab && strcasecmp(lab->value, "threads") == 0;
}

/* The traces and the rules of another lab would not suit `threads`. */
static bool finds_course_here(unsigned command)
{
    if (!(setting_named("course")->commands & command) || !path_is_file(COURSE_FILE))
        return false;
    return command != FOR_THREADS || sets_threads(COURSE_FILE);
}

bool course_apply(assignments_t *typed, unsigned command, bool own_traces)
{
    const setting_t *option = setting_named("course");
    assignments_t course = {0}, all = {0};

    if (!assignments_find(typed, option) && finds_course_here(command))
        assignments_add(typed, option, COURSE_FILE);
    if (!assignments_find(typed, option))
        return true;
    if (!course_read(assignments_find(typed, option)->value, &course))
        return false;
    for (size_t i = 0; i < typed->count; i++)
        if (names_traces(typed->items[i].setting) ||
            is_named(typed->items[i].setting, "check-file"))
            own_traces = true;
    for (size_t i = 0; i < course.count; i++) {
        const setting_t *setting = course.items[i].setting;
        bool applies = setting->commands & ~setting->typed_only & command;

        if (applies && !is_replaced(setting, typed, own_traces))
            assignments_add(&all, setting, course.items[i].value);
    }
    for (size_t i = 0; i < typed->count; i++)
        assignments_add(&all, typed->items[i].setting, typed->items[i].value);
    *typed = all;
    return true;
}

/* ---- Back to flags ---- */

/* Starts from what a command has with no flags, and adds one for each setting that differs. */

typedef struct {
    char *flags;
    assignments_t given; /* by the course file, and by the flags so far */
} command_line_t;

static void add_flag(command_line_t *line, const setting_t *setting, const char *value)
{
    text_append(&line->flags, " --%s", setting->name);
    if (setting->argument)
        text_append(&line->flags, " %s", text_quote(value));
    assignments_add(&line->given, setting, value);
}

/* Adds the flags that take this setting from what the line gives so far to what is wanted. */
static void add_if_needed(command_line_t *line, const setting_t *setting, const settings_t *wanted)
{
    settings_t have;

    if (!settings_make(&have, &line->given))
        return;

    char *value = setting_show(setting, wanted), *had = setting_show(setting, &have);

    if (setting->type == TYPE_LIST) { /* the course's come first */
        const strings_t *all = (const void *)((const char *)wanted + setting->offset);
        const strings_t *given = (const void *)((const char *)&have + setting->offset);

        for (size_t i = given->count; i < all->count; i++)
            add_flag(line, setting, all->items[i]);
    } else if (value && !(had && text_equal(value, had))) {
        if (setting->argument || text_equal(value, "true"))
            add_flag(line, setting, value);
    }
}

char *settings_as_flags(const settings_t *settings, unsigned command)
{
    const setting_t *preset = setting_named("preset");
    const char *course = settings->course.file;
    command_line_t line = {.flags = text_copy("")};

    if (course && !text_equal(course, COURSE_FILE) && path_is_file(course))
        add_flag(&line, setting_named("course"), course);
    if (settings->course.in_handout)
        line.flags[0] = '\0';
    if (!course_apply(&line.given, command, true))
        line.given = (assignments_t){0};
    if (preset->commands & command) /* first, as it changes the others' defaults */
        add_if_needed(&line, preset, settings);
    for (const setting_t *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++)
        if (setting->commands & command && (setting->graded || is_named(setting, "mm")))
            add_if_needed(&line, setting, settings);
    return line.flags;
}
