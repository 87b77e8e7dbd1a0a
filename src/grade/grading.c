/* What is the same for a whole class. */
#include "grade/grade_private.h"

#include <stdlib.h>
#include <string.h>

#include "evaluate/evaluate.h"
#include "tools/tools.h"

/* ---- Hidden traces ---- */

#define HOW_TO "head -c 18 /dev/urandom | base64 >"

enum { MAX_SECRET_BYTES = 64 << 10 };

bool secret_read(const course_options_t *course, const char **secret)
{
    const char *path = course->secret;

    *secret = NULL;
    if (!path)
        return true;

    size_t size;
    char *text = file_read(path, MAX_SECRET_BYTES, &size);
    char *quoted = text_quote(path);

    if (!text)
        return fail("%s. To make one: " HOW_TO "%s", fail_message(), quoted);

    bool is_text = strlen(text) == size;

    *secret = text_trim(text + text_mark_length(text));
    if (!is_text || !**secret)
        return fail("%s must hold some ASCII or UTF-8 text. To make it: " HOW_TO "%s", path,
                    quoted);
    return true;
}

/* Through a digest, so that one trace's seed says nothing of the secret or of the others. */
static uint64_t seed_for(const char *secret, const char *name)
{
    digest_t digest = digest_start();

    digest_add_text(&digest, secret);
    digest_add_text(&digest, name);
    return digest_seed(digest);
}

/* Even its name could give it away, so it gets a number. */
static void add_hidden(suite_t *suite, trace_t trace, size_t number)
{
    trace_rename(&trace, text_format("hidden-%zu", number));
    trace.hidden = true;
    suite->traces = grow(suite->traces, suite->count, sizeof trace);
    suite->traces[suite->count++] = trace;
}

static bool add_shapes(suite_t *suite, const strings_t *names, const char *secret)
{
    if (names->count && !secret)
        return fail("hidden traces need a secret, named by --secret. To make one: " HOW_TO "FILE");
    for (size_t i = 0; i < names->count; i++) {
        const shape_t *shape = shape_named(names->items[i]);
        uint64_t seed = seed_for(secret, text_format("hidden-%zu", i + 1));
        trace_t trace;

        if (!shape)
            return fail("hidden: '%.40s' is no shape; `mdriver trace gen` lists them",
                        names->items[i]);
        if (!trace_generate(shape, (shape_params_t){.seed = seed}, &trace))
            return false;
        add_hidden(suite, trace, i + 1);
    }
    return true;
}

/* A trace that is public too would be in the kit, and so no secret. */
static bool is_private(const trace_t *trace, const suite_t *suite)
{
    for (const trace_t *it = suite->traces; it < suite->traces + suite->count; it++)
        if (!it->hidden && it->op_count == trace->op_count &&
            memcmp(it->ops, trace->ops, it->op_count * sizeof *it->ops) == 0)
            return fail("hidden-traces: %s is the same as the public trace %s", trace->path,
                        it->path);
    return true;
}

bool hidden_add_traces(suite_t *suite, const course_options_t *course, const char *secret,
                       uint64_t heap_limit)
{
    strings_t names = {0};
    suite_t own = {0};

    for (size_t i = 0; i < course->hidden.count; i++)
        strings_split(&names, course->hidden.items[i], " \t,");
    if (!add_shapes(suite, &names, secret) || !suite_fits(suite, heap_limit))
        return false;
    if (!course->hidden_traces)
        return true;
    if (!suite_add(&own, course->hidden_traces) || !suite_fits(&own, heap_limit))
        return fail("hidden-traces: %s", fail_message());
    for (size_t i = 0; i < own.count; i++) {
        if (!is_private(&own.traces[i], suite) || !guard_input(own.traces[i].path))
            return false;
        add_hidden(suite, own.traces[i], names.count + i + 1);
    }
    return true;
}

bool hidden_write_traces(const suite_t *suite, const char *results)
{
    for (const trace_t *it = suite->traces; it < suite->traces + suite->count; it++)
        if (it->hidden && !results_write_trace(results, text_format("%s.rep", it->name), it))
            return false;
    return true;
}

void hidden_conceal(result_t *result)
{
    for (job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (!job_is_hidden(&it->job))
            continue;
        it->output = NULL;
        if (it->verdict == VERDICT_SKIPPED) /* the reason has its size */
            job_fail(it, VERDICT_SKIPPED, BEFORE_JOB, "it is unscored, and does not fit the heap");
        if (!job_failed(it) || it->failure.op == BEFORE_JOB)
            continue;

        failure_t kept = it->failure;
        job_fail(it, it->verdict, IN_INIT, "%s, on a hidden trace", verdict_name(it->verdict));
        it->failure.place = kept.place;
        it->failure.stack = kept.stack;
    }
}

/* ---- The machine and the settings ---- */

/* Fails if the kernel lacks a protection that --confine insists on. */
static bool is_protected(confine_t confine)
{
    const char *missing = NULL;

    if (!landlock_is_available())
        missing = "Landlock (Linux 5.13), which guards files";
    else if (!seccomp_is_available())
        missing = "seccomp, which guards system calls";
    if (missing && confine == CONFINE_ALL)
        return fail("this kernel lacks %s. To grade without it, add --confine available", missing);
    return true;
}

static bool canary_passes(result_t *result)
{
    if (!evaluate_one(result, &(steps_t){.threads = 1}))
        return false;
    if (!first_failure(result))
        return true;

    const failure_t *failure = &result->jobs[0].failure;

    return fail("this machine cannot grade: a correct allocator fails, as %s\n%.600s",
                failure->message, failure->detail ? failure->detail : "");
}

/* Takes the very path that submissions will, so that none is blamed if the path is broken. */
static bool try_canary(const settings_t *settings, bool with_macros)
{
    char *folder = path_join(path_home(), "src/grade/canary");
    char *path = path_join(folder, "canary.c");
    trace_t trace;
    builder_t builder = builder_start(&trace, "a test of the machine");
    allocator_t canary;
    machine_t machine = settings->machine;
    result_t result = result_start(&canary, &machine, &settings->scoring);

    machine.lab = LAB_MALLOC;
    machine.memory = MEMORY_MEM_SBRK;
    machine.max_globals = DEFAULT_MACHINE.max_globals;
    builder_add(&builder, OP_MALLOC, (origin_t){1, 0}, 1);
    builder_add(&builder, OP_FREE, (origin_t){2, 0}, 0); /* the audit moves it before this */
    builder_finish(&builder);
    result_add_job(&result, job_of_trace(&trace, settings->machine.heap));

    settings_t tuning = *settings;
    bool fit = allocator_open_submission(&canary, path, folder);

    tuning.machine.adapter = NULL;
    if (fit && with_macros)
        fit = allocator_tune(&canary, &tuning);
    if (fit)
        fit = canary_passes(&result);
    return fit;
}

bool had_every_chance(const result_t *result)
{
#if defined(__x86_64__)
    if (result->untried_32_bits && first_failure(result))
        return fail("it fails at 64 bits, and this machine cannot build 32-bit programs. Install "
                    "gcc-multilib, or set bits = 64");
#endif
    (void)result;
    return true;
}

bool machine_can_grade(const settings_t *settings)
{
    return try_canary(settings, false);
}

/* Those that can change more than the points; the protections; whether checkers are tested. */
static void add_settings(digest_t *digest, const settings_t *settings)
{
    bool confined = settings->machine.confined;
    bool facts[] = {confined, confined && landlock_is_available(),
                    confined && seccomp_is_available(), settings->scoring.checker_points > 0};

    digest_add(digest, facts, sizeof facts);
    for (const setting_t *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        char *value = NULL;

        if (setting->graded && !setting->rescores)
            value = setting_show(setting, settings);
        digest_add_text(digest, value ? value : "");
    }
}

static bool add_reference(digest_t *digest, const scoring_t *scoring, const machine_t *machine)
{
    reference_t reference;

    if (!reference_open(&reference, scoring->reference, machine))
        return false;
    digest_add_text(digest, reference.build.fingerprint.hex);
    return true;
}

bool grading_open(grading_t *grading, const settings_t *settings, const suite_t *suite,
                  const char *secret)
{
    *grading = (grading_t){settings, suite, .secret = secret, .identity = digest_start()};
    if (!jobs_of_lab(&grading->jobs, settings, suite))
        return false;
    digest_add_text(&grading->identity, secret ? secret : "");
    add_settings(&grading->identity, settings);
    for (const trace_t *it = suite->traces; it < suite->traces + suite->count; it++) {
        digest_add_text(&grading->identity, it->name);
        digest_add(&grading->identity, &it->hidden, sizeof it->hidden);
        digest_add(&grading->identity, &it->weight, sizeof it->weight);
        digest_add(&grading->identity, it->ops, it->op_count * sizeof *it->ops);
        digest_add(&grading->identity, it->origins, it->op_count * sizeof *it->origins);
    }
    if (!is_protected(settings->course.confine))
        return false;
    if (!add_reference(&grading->identity, &settings->scoring, &settings->machine))
        return false;
    return try_canary(settings, true);
}
