/* mdriver exec: runs a real program with a lab allocator as its malloc. */
#include "commands/commands.h"

#include "base/base.h"
#include "compile/compile.h"
#include "judge/judge.h"
#include "report/report.h"
#include "tools/tools.h"

static int run_on(const allocator_t *allocator, const request_t *request)
{
    build_t build;
    job_result_t start = {0};
    int ending, status = EXIT_TROUBLE;

    if (allocator->foreign) {
        fail("%s is not a lab allocator", allocator->name);
        return EXIT_TROUBLE;
    }

    bool built =
        build_worker(&build, allocator, &request->settings.machine, NATIVE_BITS, FLAVOUR_LIBRARY);

    if (built && !check_can_start(&build, &start)) {
        warning("%s: %s", allocator->name, start.failure.message);
        report_quoted(start.failure.detail ? start.failure.detail : "", stderr);
        status = EXIT_INVALID;
    } else if (built &&
               exec_program(&request->arguments, allocator, &build, &request->settings, &ending)) {
        status = EXIT_OF_PROGRAM + ending;
    }
    return status;
}

int command_exec(const request_t *request)
{
    allocator_t allocator;

    if (!request->arguments.count) {
        fail("name the program, after --");
        return EXIT_TROUBLE;
    }
    if (!allocator_open(&allocator, request->settings.mm))
        return EXIT_TROUBLE;

    int status = EXIT_TROUBLE;

    if (allocator_tune(&allocator, &request->settings))
        status = run_on(&allocator, request);
    return status;
}
