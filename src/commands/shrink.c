/* mdriver shrink: cuts a failing trace down to the few ops that matter. */
#include "diagnose/shrink.h"
#include "commands/inputs.h"
#include "report/failures.h"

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
    result_free(&result);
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
        return EXIT_TROUBLE;
    }
    if (!shrink(result, trace, &smallest))
        return EXIT_TROUBLE;

    bool done = trace_save(&smallest, path);

    if (done && !text_equal(path, "-")) {
        printf("%s ops shrank to %s, with the same verdict: %s.\n",
               text_count(trace->job.length).text, text_count(smallest.op_count).text,
               verdict_name(trace->verdict));
        done = show_failure(result, &smallest, path);
    }
    trace_free(&smallest);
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
    trial_free(&trial);
    return status;
}
