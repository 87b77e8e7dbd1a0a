/* Refuses an output that would overwrite an input, the course, its secret or the driver. */
#include "request/outputs.h"

#include "base/files.h"
#include "base/guard.h"
#include "base/memory.h"
#include "settings/course.h"
#include "trace/read.h"

static const char *const OUTPUT_SETTINGS[] = {"output", "placements", "plot"};

static const char *value_of(const assignments_t *list, const char *name)
{
    const assignment_t *found = assignments_find(list, setting_named(name));

    return found ? found->value : NULL;
}

/* A course's files are kept even from the commands that have no use for them. */
static bool course_is_kept(const request_t *request)
{
    const char *path = value_of(&request->assignments, "course");
    assignments_t course = {0};

    if (!path)
        path = COURSE_FILE;
    if (!guard_keep(path, "the course file"))
        return false;
    course_read(path, &course); /* its faults are for the commands that do use it to report */

    const char *secrets[] = {value_of(&course, "secret"), value_of(&request->assignments, "secret"),
                             "course.secret"};
    bool kept = true;

    for (size_t i = 0; kept && i < COUNT(secrets); i++)
        if (secrets[i])
            kept = guard_keep(secrets[i], "the secret");
    return kept;
}

/* `--placements t.rep` most likely lacks a word, so only a trace may replace a trace. */
static bool output_is_safe(const command_t *command, const char *path)
{
    bool writes_trace = command->bit & (FOR_GEN | FOR_RECORD | FOR_IMPORT | FOR_SHRINK);

    if (!guard_output(path))
        return false;
    if (!writes_trace && path_is_file(path) && trace_is_plausible(path))
        return guard_keep(path, "a trace");
    return true;
}

bool outputs_are_safe(const command_t *command, const request_t *request)
{
    if (request->settings.force)
        guard_lift();
    for (size_t i = 0; i < COUNT(OUTPUT_SETTINGS); i++) {
        const char *path = value_of(&request->assignments, OUTPUT_SETTINGS[i]);

        if (path && !text_equal(path, "-") && !output_is_safe(command, path))
            return false;
    }

    /* A log, or a program and its files, which the driver does not read as it reads the rest. */
    if (command->bit & (FOR_RECORD | FOR_IMPORT))
        for (size_t i = 0; i < request->arguments.count; i++)
            if (!guard_input(request->arguments.items[i]))
                return false;
    if (!guard_keep("/dev/stdin", "the standard input"))
        return false;
    if (!guard_keep("/proc/self/exe", "the driver"))
        return false;
    return course_is_kept(request);
}
