/* Starts from what a command has with no flags, and adds one for each setting that differs. */
#include "settings/flags.h"

#include "base/paths.h"
#include "settings/course.h"
#include "settings/table.h"

typedef struct {
    char *flags;
    assignments_t given; /* by the course file, and by the flags so far */
} command_line_t;

static void add_flag(command_line_t *line, const setting_t *setting, const char *value)
{
    char *word = text_quote(value);

    text_append(&line->flags, " --%s", setting->name);
    if (setting->argument)
        text_append(&line->flags, " %s", word);
    assignments_add(&line->given, setting, value);
}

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
        if (setting->commands & command && (setting->graded || setting == setting_named("mm")))
            add_if_needed(&line, setting, settings);
    return line.flags;
}
