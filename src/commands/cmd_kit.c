/* mdriver handout, and mdriver package: the lab for students, and for a grading platform. */
#include "commands/commands.h"

#include <math.h>
#include <stdlib.h>

#include "evaluate/evaluate.h"
#include "grade/grade.h"

/* For a package, the hidden traces are made too, so that a fault in their settings shows now. */
static bool load_traces(suite_t *suite, const request_t *request, bool with_hidden)
{
    const settings_t *settings = &request->settings;

    if (request->arguments.count)
        return fail("'%s' is not an option", request->arguments.items[0]);
    if (!settings->output)
        return fail("say where to write, with -o");
    if (!load_suite(suite, settings, &request->arguments))
        return false;
    if (!with_hidden)
        return true;

    const char *secret;

    return secret_read(&settings->course, &secret) &&
           hidden_add_traces(suite, &settings->course, secret, settings->machine.heap);
}

/* A kit holds no solution, so the preset's built-in reference goes in as its speed, in Kops. */
static char *measure_stand_in(const settings_t *settings, const suite_t *suite)
{
    scoring_t scoring = settings->scoring;
    reference_t reference;

    if (!reference_open(&reference, CMU_REFERENCE, &settings->machine))
        return NULL;

    result_t result = result_start(&reference.allocator, &reference.machine, &scoring);

    scoring.reference = "1";
    result_add_traces(&result, suite);
    if (!evaluate_one(&result, &(steps_t){.measure = measure_speed}))
        return NULL;
    if (result.score.failures) {
        fail("the reference " CMU_REFERENCE " fails on %s", first_failure(&result)->job.name);
        return NULL;
    }

    char *kops = text_format("%.0f", fmax(1, result.score.scoreboard_speed / 1000));

    warning("the kit has `reference = %s`, the speed of " CMU_REFERENCE
            " here. Put that line in your own course file too",
            kops);
    return kops;
}

/*
 * The budgets that fit each platform's default limit on half a CPU, at two word sizes. Gradescope
 * allows 600 s. So does PrairieLearn, and Autolab 180 s, in which the driver must be built too.
 */
enum { GRADESCOPE_BUDGET = 60, PRAIRIELEARN_BUDGET = 50, AUTOLAB_BUDGET = 10 };

/* The budget to write in place of the course's, or 0. `fitting` is 0 for a handout. */
static unsigned budget_for(const request_t *request, unsigned fitting)
{
    const machine_t *machine = &request->settings.machine;
    unsigned most = machine->bits == BITS_AUTO ? fitting : 2 * fitting;

    if (!fitting && !assignments_find(&request->assignments, setting_named("time-budget")))
        return (unsigned)strtoul(GRADE_BUDGET, NULL, 10); /* students see what grade will */

    if (fitting && machine->budget > most)
        warning("a time-budget over %u may outlast the platform's default limit; raise that limit",
                most);
    return machine->budget ? 0 : most;
}

static int write_kit(const request_t *request, unsigned budget,
                     bool (*write)(const kit_t *kit, const char *path))
{
    suite_t suite = {0};
    const scoring_t *scoring = &request->settings.scoring;
    kit_t kit = {
        .assignments = &request->assignments, .settings = &request->settings, .suite = &suite};

    if (!load_traces(&suite, request, write != kit_write_handout))
        return EXIT_TROUBLE;
    if (scoring->preset == PRESET_CMU && text_equal(scoring->reference, CMU_REFERENCE)) {
        kit.reference = measure_stand_in(&request->settings, &suite);
        if (!kit.reference)
            return EXIT_TROUBLE;
    }
    kit.budget = budget_for(request, budget);
    return write(&kit, request->settings.output) ? EXIT_VALID : EXIT_TROUBLE;
}

int command_handout(const request_t *request)
{
    return write_kit(request, 0, kit_write_handout);
}

/* `image` says when the platform cannot build 32-bit programs, and `remedy` what to do. */
static void warn_of_32_bits(const machine_t *machine, const char *image, const char *remedy)
{
    if (machine->bits == BITS_AUTO)
        warning("%s, a file that fails at 64 bits gets no grade, as it might pass at 32. Set bits "
                "= 64 in the course file, or %s",
                image, remedy);
    if (machine->bits == BITS_32)
        warning("%s, nobody gets a grade. Set bits = 64 in the course file, or %s", image, remedy);
}

int command_package_gradescope(const request_t *request)
{
    int status = write_kit(request, GRADESCOPE_BUDGET, kit_write_gradescope);

    if (status == EXIT_VALID)
        warn_of_32_bits(
            &request->settings.machine, "if setup.sh cannot install 32-bit libraries",
            "see in Gradescope's build log that it installed gcc-multilib or glibc-devel.i686");
    return status;
}

int command_package_prairielearn(const request_t *request)
{
    int status = write_kit(request, PRAIRIELEARN_BUDGET, kit_write_prairielearn);

    if (status == EXIT_VALID)
        warn_of_32_bits(&request->settings.machine,
                        "on the image that info.json names, which has no 32-bit libraries",
                        "name an image with gcc-multilib");
    return status;
}

int command_package_autolab(const request_t *request)
{
    int status = write_kit(request, AUTOLAB_BUDGET, kit_write_autolab);

    if (status == EXIT_VALID)
        warn_of_32_bits(&request->settings.machine,
                        "on Autolab's stock image, which has no 32-bit libraries",
                        "use an image with gcc-multilib");
    return status;
}
