/* The files that a command line names. */
#include "commands/commands.h"

#include <string.h>
#include <unistd.h>

#include "base/base.h"
#include "compile/compile.h"
#include "evaluate/evaluate.h"
#include "judge/judge.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "tools/tools.h"
#include "trace/trace.h"

/* ---- Inputs ---- */

/* Finds the traces and the allocator that a command line names. */

/* A file that is not where the user said may be in a -t folder, or among the default traces. */
static bool add_file(suite_t *suite, const char *name, const strings_t *folders)
{
    strings_t places = {0};

    strings_add_all(&places, folders);
    strings_add(&places, "traces");
    strings_addf(&places, "%s/traces", path_home());
    for (size_t i = 0; i < places.count && access(name, F_OK) != 0; i++) {
        char *path = path_join(places.items[i], name);

        if (path_is_file(path))
            return suite_add(suite, path);
    }
    return suite_add(suite, name);
}

/* An operand is a trace. These two slips would otherwise be reported as bad ones. */
static bool is_no_slip(const char *operand, const strings_t *folders)
{
    if (text_ends(operand, ".c"))
        return fail("%s is not a trace; name an allocator with --mm", operand);
    if (!strpbrk(operand, "./") && !folders->count && access(operand, F_OK) != 0)
        return fail("%s is neither a command nor a trace; see `mdriver --help`", operand);
    return true;
}

bool load_suite(suite_t *suite, const settings_t *settings, const strings_t *paths)
{
    strings_t all = {0};

    *suite = (suite_t){0};
    for (size_t i = 0; i < paths->count; i++)
        if (!is_no_slip(paths->items[i], &settings->traces.folders))
            return false;
    strings_add_all(&all, settings->traces.files.count ? &settings->traces.files
                                                       : &settings->traces.folders);
    strings_add_all(&all, paths);
    if (!all.count && settings->machine.lab != LAB_MALLOC)
        return true; /* it has workloads of its own */
    if (!all.count && path_is_folder("traces"))
        strings_add(&all, "traces");
    if (!all.count)
        strings_addf(&all, "%s/traces", path_home());
    for (size_t i = 0; i < all.count; i++)
        if (!add_file(suite, all.items[i], &settings->traces.folders))
            return false;
    for (size_t i = 0; i < suite->count; i++)
        if (!guard_input(suite->traces[i].path))
            return false;
    return suite_fits(suite, settings->machine.heap);
}

static bool add_jobs(trial_t *trial, const request_t *request)
{
    const settings_t *settings = &request->settings;

    if (settings->conformance) {
        for (probe_t probe = 0; probe < PROBE_COUNT; probe++)
            result_add_job(&trial->result, job_of_probe(probe, settings->machine.heap));
        return true;
    }
    jobs_t jobs;

    if (!load_suite(&trial->suite, settings, &request->arguments) ||
        !jobs_of_lab(&jobs, settings, &trial->suite))
        return false;
    result_add_jobs(&trial->result, &jobs);
    return true;
}

bool trial_run(trial_t *trial, const request_t *request, bool one_trace, steps_t steps)
{
    const settings_t *settings = &request->settings;

    *trial = (trial_t){0};
    trial->result = result_start(&trial->allocator, &settings->machine, &settings->scoring);
    if (!add_jobs(trial, request))
        return false;
    if (settings->report.placements)
        result_keep_placements(&trial->result);
    if (one_trace && trial->result.count != 1 && settings->machine.lab == LAB_MALLOC)
        return fail("name one trace, with -f");
    if (!allocator_open_for(&trial->allocator, settings->mm, &settings->machine))
        return false;
    if (!allocator_tune(&trial->allocator, settings))
        return false;
    steps.threads = (size_t)settings->threads;
    steps.progress = true;
    return evaluate_one(&trial->result, &steps);
}

/* ---- Outputs ---- */

/* Refuses an output that would overwrite an input, the course, its secret or the driver. */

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
    if (request->settings.course.starter && !guard_input(request->settings.course.starter))
        return false;
    if (!guard_keep("/dev/stdin", "the standard input"))
        return false;
    if (!guard_keep("/proc/self/exe", "the driver"))
        return false;
    return course_is_kept(request);
}
