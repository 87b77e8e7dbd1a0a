/* mdriver debug: the worker on its own, under gdb or another tool. */
#include "commands/debug.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "commands/inputs.h"
#include "judge/describe.h"
#include "judge/judge.h"
#include "judge/worker.h"
#include "report/report.h"

enum { PROFILED_PASSES = 100, CHECKED_PASSES = 2 };

/*
 * Never called. They are here so that `break mm_malloc` is accepted before the program runs; the
 * debugger looks the name up again in the worker.
 */
#define STAND_IN(name)                                                                             \
    __attribute__((used)) static void name(void)                                                   \
    {                                                                                              \
        puts(#name);                                                                               \
    }
STAND_IN(mm_init)
STAND_IN(mm_malloc)
STAND_IN(mm_free)
STAND_IN(mm_realloc)
STAND_IN(mm_calloc)
STAND_IN(mm_checkheap)

bool debugger_is_attached(void)
{
    SCOPED char *status = file_read("/proc/self/status", 1 << 16, NULL);
    const char *field = status ? strstr(status, "TracerPid:") : NULL;
    long tracer = field ? strtol(field + strlen("TracerPid:"), NULL, 10) : 0;
    SCOPED char *path = text_format("/proc/%ld/comm", tracer);
    SCOPED char *name = tracer ? file_read(path, BUFSIZ, NULL) : NULL;

    return name && (strstr(name, "gdb") || strstr(name, "lldb")); /* and not strace */
}

/* Runs `command` with the worker's own command line added. Returns only if it cannot. */
static int run_worker_under(strings_t *command, const result_t *result, const trace_result_t *trace)
{
    const settings_t *settings = result->settings;
    const failure_t *failure = &trace->failure;
    flavour_t flavour = settings->optimized ? FLAVOUR_FAST : FLAVOUR_DEBUG;
    build_t build;
    worker_t worker;

    if (!build_worker(&build, result->allocator, settings, result->build.bits, flavour) ||
        (!build.worker && !fail("it does not build unoptimized:\n%s", build.messages))) {
        build_free(&build);
        return EXIT_TROUBLE;
    }
    worker_open(&worker, &build, settings, trace->trace);
    worker.job.pass = settings->optimized ? PASS_TIMED : settings->deep ? PASS_DEEP : PASS_CHECKED;
    worker.job.passes = settings->optimized ? PROFILED_PASSES : CHECKED_PASSES;
    worker.job.prefault = trace->heap_bytes;
    worker.job.stop_pass = trace_failed(trace) ? failure->passes : 1;
    worker.job.stop_op = trace_failed(trace) && failure->op < IN_INIT ? failure->op : STOP_AT_INIT;
    if (worker_detach(&worker, command))
        process_become(command->items);
    worker_close(&worker);
    build_free(&build);
    return EXIT_TROUBLE;
}

/* A worker cannot start on a trace that failed before it was tried. */
static bool is_runnable(const trace_result_t *trace)
{
    return trace->verdict == VERDICT_VALID ||
           (trace->failure.op != BEFORE_TRACE && trace->verdict != VERDICT_MISSING_FUNCTION);
}

int become_debugged_worker(const result_t *result)
{
    SCOPED_STRINGS strings_t command = {0};
    const trace_result_t *trace = first_failure(result) ? first_failure(result) : result->traces;

    report_failures(result, NULL, stdout);
    if (!is_runnable(trace))
        return EXIT_INVALID;
    warning("a debugger is attached, so %s now runs unoptimized, with no score",
            trace->trace->name);
    return run_worker_under(&command, result, trace);
}

static strings_t gdb_command(const trace_result_t *trace)
{
    const failure_t *failure = &trace->failure;
    bool in_op = trace_failed(trace) && failure->op < IN_INIT;
    SCOPED char *enter =
        text_format("tbreak %s", in_op ? function_of(&trace->trace->ops[failure->op]) : "mm_init");
    const char *words[] = {"gdb", "-q",       "-ex",   "break before_failing_op",
                           "-ex", "run",      "-ex",   enter,
                           "-ex", "continue", "--args"};
    strings_t command = {0};

    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++)
        strings_add(&command, words[i]);
    return command;
}

static int debug(result_t *result)
{
    const trace_result_t *trace = &result->traces[0];
    SCOPED_STRINGS strings_t command = {0};

    if (!judge_diagnose(result, 1))
        return EXIT_TROUBLE;
    report_failures(result, NULL, stdout);
    if (!is_runnable(trace))
        return EXIT_INVALID;
    puts(trace_failed(trace) ? "" : "This trace passes.");
    if (!result->settings->with)
        command = gdb_command(trace);
    else if (!strings_split_quoted(&command, result->settings->with))
        return EXIT_TROUBLE;
    return run_worker_under(&command, result, trace);
}

int command_debug(const request_t *request)
{
    return with_checked_allocator(request, true, debug);
}
