/* mdriver exec: runs a real program with a lab allocator as its malloc. */
#include "commands/commands.h"
#include "judge/host.h"
#include "judge/judge.h"
#include "report/report.h"

static int run_on(const allocator_t *allocator, const request_t *request)
{
    build_t build;
    trace_result_t start = {0};
    int ending, status = EXIT_TROUBLE;

    if (allocator->foreign) {
        fail("%s is not a lab allocator", allocator->name);
        return EXIT_TROUBLE;
    }

    bool built = build_worker(&build, allocator, &request->settings, NATIVE_BITS, FLAVOUR_LIBRARY);

    if (built && !judge_can_start(&build, &start)) {
        warning("%s: %s", allocator->name, start.failure.message);
        report_quoted(start.failure.detail ? start.failure.detail : "", stderr);
        status = EXIT_INVALID;
    } else if (built &&
               host_lodge(&request->arguments, allocator, &build, &request->settings, &ending)) {
        status = EXIT_OF_PROGRAM + ending;
    }
    trace_result_free(&start);
    build_free(&build);
    return status;
}

int command_exec(const request_t *request)
{
    allocator_t allocator;

    if (!(request->arguments.count || fail("name the program, after --")) ||
        !allocator_open(&allocator, request->settings.mm))
        return EXIT_TROUBLE;

    int status = run_on(&allocator, request);

    allocator_free(&allocator);
    return status;
}
