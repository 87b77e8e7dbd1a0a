/* mdriver shrink: cuts a failing trace down to the few ops that matter. */
#include <unistd.h>

#include "base/paths.h"
#include "commands/commands.h"
#include "diagnose/shrink.h"
#include "report/failures.h"
#include "request/inputs.h"

enum { BUDGET_SECONDS = 25 };

/* Keeps the best so far in the file, in case of Ctrl-C. A stream can take only the last. */
static bool save_draft(const trace_t *best, void *context)
{
    const char *path = context;

    if (text_equal(path, "-") || text_starts(path, "/dev/"))
        return true;
    if (access(path, F_OK) == 0 && !path_is_file(path))
        return true;
    return trace_save(best, path);
}

/* Judges the new trace under its own name, so that the report points into it. */
static bool show_failure(const result_t *original, trace_t *smallest, const char *path)
{
    machine_t machine = *original->machine;
    result_t result = result_start(original->allocator, &machine, original->scoring);

    machine.bits = original->build.bits == 32 ? BITS_32 : BITS_64;
    trace_rename(smallest, path);
    result_add_job(&result, job_of_trace(smallest, machine.heap));

    bool judged = evaluate_one(&result, &(steps_t){.diagnose = true, .threads = 1});

    if (judged)
        report_failures(&result, stdout);
    return judged;
}

static int shrink_failure(const result_t *result, const char *path)
{
    const job_result_t *trace = &result->jobs[0];
    trace_t smallest;

    if (trace->failure.op == BEFORE_JOB && job_failed(trace)) {
        report_failures(result, stdout);
        return EXIT_INVALID;
    }
    if (!job_failed(trace) || trace->failure.stopped == STOP_TOO_SLOW) {
        fail("%s is %s on %s, so there is nothing to shrink", result->allocator->name,
             job_failed(trace) ? "only slow" : "valid", trace->job.name);
        if (result->both_sizes && result->build.bits == 32)
            fail("%s. That is at 32 bits; for its failure at 64, add --bits 64", fail_message());
        return EXIT_TROUBLE;
    }

    shrink_limits_t limits = {
        .seconds = BUDGET_SECONDS, .improved = save_draft, .context = (void *)path};
    double started = wall_seconds();

    if (!shrink(result, trace, &limits, &smallest))
        return EXIT_TROUBLE;
    if (wall_seconds() - started >= BUDGET_SECONDS)
        warning("the budget of %d seconds ran out; to go further, shrink the new trace",
                BUDGET_SECONDS);

    bool done = trace_save(&smallest, path);

    if (done && !text_equal(path, "-")) {
        printf("%s ops shrank to %s, with the same verdict: %s.\n",
               text_count(trace->job.length).text, text_count(smallest.op_count).text,
               verdict_name(trace->verdict));
        done = show_failure(result, &smallest, path);
    }
    return done ? EXIT_VALID : EXIT_TROUBLE;
}

int command_shrink(const request_t *request)
{
    trial_t trial;
    int status = EXIT_TROUBLE;

    if (!request->settings.output) {
        fail("say where to write the small trace, with -o");
        return EXIT_TROUBLE;
    }
    if (trial_run(&trial, request, true, (steps_t){0}))
        status = shrink_failure(&trial.result, request->settings.output);
    return status;
}
