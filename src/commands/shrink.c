/* mdriver shrink: cuts a failing trace down to the few ops that matter. */
#include "judge/shrink.h"
#include "commands/inputs.h"
#include "judge/judge.h"
#include "report/report.h"

/* Judges the new trace under its own name, so that the report points into it. */
static bool show_failure(const result_t *original, trace_t *smallest, const char *path)
{
    suite_t suite = {smallest, 1};
    settings_t settings = *original->settings;
    result_t result;

    trace_rename(smallest, path);
    settings.bits = original->build.bits == 32 ? BITS_32 : BITS_64;
    result_start(&result, original->allocator, &settings, &suite);

    bool judged = judge_check(&result, 1) && judge_diagnose(&result, 1);

    if (judged)
        report_failures(&result, NULL, stdout);
    result_free(&result);
    return judged;
}

static int shrink_failure(result_t *result)
{
    const trace_result_t *trace = &result->traces[0];
    const char *path = result->settings->output;
    trace_t smallest;

    if (trace->failure.op == BEFORE_TRACE && trace_failed(trace)) {
        report_failures(result, NULL, stdout);
        return EXIT_INVALID;
    }
    if (!trace_failed(trace) || trace->failure.stopped == STOP_TOO_SLOW) {
        fail("%s is %s on %s, so there is nothing to shrink", result->allocator->name,
             trace_failed(trace) ? "only slow" : "valid", trace->trace->name);
        return EXIT_TROUBLE;
    }
    if (!shrink(result, trace, &smallest))
        return EXIT_TROUBLE;

    bool done = trace_save(&smallest, path);

    if (done && !text_equal(path, "-")) {
        printf("%s ops shrank to %s, with the same verdict: %s.\n",
               text_count(trace->trace->op_count).text, text_count(smallest.op_count).text,
               verdict_name(trace->verdict));
        done = show_failure(result, &smallest, path);
    }
    trace_free(&smallest);
    return done ? EXIT_VALID : EXIT_TROUBLE;
}

int command_shrink(const request_t *request)
{
    if (request->settings.output)
        return with_checked_allocator(request, true, shrink_failure);
    fail("say where to write the small trace, with -o");
    return EXIT_TROUBLE;
}
