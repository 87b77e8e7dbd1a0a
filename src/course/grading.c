/* Before a class is graded: is the machine fit, and what do the results depend on? */
#include "course/grading.h"

#include "base/files.h"
#include "measure/reference.h"
#include "pipeline/evaluate.h"
#include "process/sandbox.h"
#include "settings/table.h"
#include "source/policies.h"
#include "trace/builder.h"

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
    char *folder = path_join(path_home(), "src/course/canary");
    char *path = path_join(folder, "canary.c");
    trace_t trace;
    builder_t builder = builder_start(&trace, "a test of the machine");
    allocator_t canary;
    machine_t machine = settings->machine;
    result_t result = result_start(&canary, &machine, &settings->scoring);

    machine.memory = MEMORY_MEM_SBRK;
    machine.max_globals = DEFAULT_MACHINE.max_globals;
    builder_add(&builder, OP_MALLOC, (origin_t){1, 0}, 1);
    builder_add(&builder, OP_FREE, (origin_t){2, 0}, 0); /* the audit moves it before this */
    builder_finish(&builder);
    result_add_job(&result, job_of_trace(&trace, settings->machine.heap));

    bool fit = allocator_open_submission(&canary, path, folder);

    if (fit && with_macros)
        fit = allocator_tune(&canary, settings);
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

static void add_settings(digest_t *digest, const settings_t *settings)
{
    bool confined = settings->machine.confined;
    bool facts[] = {confined, confined && landlock_is_available(),
                    confined && seccomp_is_available()};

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
    bool opened = reference_open(&reference, scoring->reference, machine);

    digest_add_text(digest, reference.build.fingerprint.hex);
    return opened;
}

bool grading_open(grading_t *grading, const settings_t *settings, const suite_t *suite)
{
    *grading = (grading_t){settings, suite, digest_start()};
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
