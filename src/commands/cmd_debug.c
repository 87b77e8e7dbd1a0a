/* The commands for a failing trace. */
#include "commands/commands.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/base.h"
#include "compile/compile.h"
#include "diagnose/diagnose.h"
#include "evaluate/evaluate.h"
#include "judge/judge.h"
#include "report/report.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- debug ---- */

/* mdriver debug: the worker on its own, under gdb or another tool. */

enum { PROFILED_PASSES = 100 };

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
    char *status = file_read("/proc/self/status", 1 << 16, NULL);

    if (!status)
        return false;

    const char *field = strstr(status, "TracerPid:");

    if (!field)
        return false;

    long tracer = strtol(field + strlen("TracerPid:"), NULL, 10);

    if (tracer == 0)
        return false;

    char *path = text_format("/proc/%ld/comm", tracer);
    char *name = file_read(path, BUFSIZ, NULL);

    if (!name)
        return false;
    return strstr(name, "gdb") || strstr(name, "lldb"); /* and not strace */
}

/* The op of the cause, or else the one that fails; or IN_INIT, if the file has an init of its own.
 */
static size_t op_to_stop_at(const job_result_t *trace, const build_t *build)
{
    size_t op = cause_of(trace) ? cause_of(trace)->op : trace->failure.op;

    if (job_failed(trace) && op != BEFORE_JOB)
        return op;
    return build->has_init ? IN_INIT : 0;
}

/* The passes that a worker makes on its own, and where it stops for the debugger. */
static extras_t solo_extras(const result_t *result, const job_result_t *trace, bool optimized)
{
    const machine_t *machine = result->machine;
    size_t stop = op_to_stop_at(trace, &result->build);
    extras_t extras = {.prefault = trace->heap_bytes,
                       .solo_pass = machine->deep ? PASS_DEEP : PASS_CHECKED,
                       .solo_passes = CHECKED_PASSES,
                       .stop_pass = 1,
                       .stop_op = stop == IN_INIT ? STOP_AT_INIT : stop};

    if (optimized) {
        extras.solo_pass = PASS_TIMED;
        extras.solo_passes = PROFILED_PASSES;
    }
    if (trace->crew) { /* the run that failed, in the only pass that a process can make of it */
        extras.delayed_code = trace->crew->last_plan.extras.delayed_code;
        extras.salt = trace->crew->last_plan.extras.salt;
        extras.solo_passes = 1;
    }
    if (!job_failed(trace))
        return extras;
    extras.fails = true;
    if (trace->failure.passes)
        extras.stop_pass = trace->failure.passes;
    if (trace->failure.op < IN_INIT)
        extras.ops_to_fail = trace->failure.op + 1;
    if (stop != IN_INIT)
        extras.ops_to_fail = larger_of(extras.ops_to_fail, stop + 1);
    return extras;
}

/* Tells the worker what `heap` and `lists` need. The story has what a failure's causes went by. */
static bool add_layout(extras_t *extras, const result_t *result, const job_result_t *trace)
{
    const story_t *story = trace->failure.diagnosis ? trace->failure.diagnosis->story : NULL;
    links_t links;

    if (story) {
        extras->format = story->format;
        links = story->links;
    } else if (!layout_learn(&extras->format, &links, result)) {
        return false;
    }
    extras->link_count =
        extras->format.header ? smaller_of(links.count, COUNT(extras->link_at)) : 0;
    extras->link_width = links.width;
    extras->link_bias = links.bias;
    extras->links_are_offsets = links.are_offsets;
    memcpy(extras->link_at, links.at, sizeof extras->link_at);
    return true;
}

/* Runs `command` with the worker's own command line added. Returns only if it cannot. */
static int run_worker_under(strings_t *command, const result_t *result, const job_result_t *trace,
                            bool optimized)
{
    build_t build;
    worker_t worker = {.plan = {.build = &build,
                                .machine = result->machine,
                                .job = trace->job,
                                .extras = solo_extras(result, trace, optimized)}};
    flavour_t flavour = optimized ? FLAVOUR_FAST : FLAVOUR_DEBUG;
    bool has_layout = !optimized && trace->job.kind == JOB_TRACE;

    if (trace->crew) { /* other code would take other turns */
        flavour = FLAVOUR_THREADED;
        worker.plan.length = trace->crew->last_plan.length;
    }

    bool built =
        (!has_layout || add_layout(&worker.plan.extras, result, trace)) &&
        build_worker(&build, result->allocator, result->machine, result->build.bits, flavour);

    if (built && !build.worker)
        fail("it does not build unoptimized:\n%s", build.messages);
    else if (built && worker_detach(&worker, command))
        process_become(command->items);
    worker_close(&worker);
    return EXIT_TROUBLE;
}

/* A worker cannot start on a trace that failed before it was tried. */
static bool is_runnable(const job_result_t *trace)
{
    return trace->verdict == VERDICT_VALID ||
           (trace->failure.op != BEFORE_JOB && trace->verdict != VERDICT_MISSING_FUNCTION);
}

int become_debugged_worker(const result_t *result)
{
    strings_t command = {0};
    const job_result_t *trace = first_failure(result);

    if (!trace)
        trace = &result->jobs[0];
    report_failures(result, stdout);
    if (!is_runnable(trace))
        return EXIT_INVALID;
    warning("a debugger is attached, so %s now runs unoptimized, with no score", trace->job.name);
    return run_worker_under(&command, result, trace, false);
}

static const char *function_to_stop_in(const job_t *job, const build_t *build, size_t op)
{
    static const char *const of_steps[] = {[STEP_NEW] = "gc_alloc",
                                           [STEP_LOAD] = "gc_read",
                                           [STEP_STORE] = "gc_write",
                                           [STEP_CLEAR] = "gc_set_root"};

    if (job->kind == JOB_WORKLOAD)
        return op == IN_INIT ? "gc_init" : of_steps[job->workload->steps[op].kind];
    return op == IN_INIT ? "mm_init" : function_of(&job_ops(job)->ops[op], build);
}

/* Has gdb stop on entering that op's call. */
static strings_t gdb_command(const job_result_t *trace, const build_t *build)
{
    size_t op = op_to_stop_at(trace, build);
    const char *function = function_to_stop_in(&trace->job, build, op);
    char *enter = text_format("tbreak %s",
                              build->allocator->adapter ? name_in_file(build, function) : function);
    const char *words[] = {"gdb",   "-q",
                           "-x",    path_join(path_home(), "src/commands/heap.gdb"),
                           "-ex",   "break before_failing_op",
                           "-ex",   "run",
                           "-ex",   enter,
                           "-ex",   "continue",
                           "--args"};
    strings_t command = {0};

    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++)
        strings_add(&command, words[i]);
    return command;
}

/* The story is of the short trace, and gdb has the whole one. */
static void print_stop(const job_result_t *trace, const build_t *build)
{
    const cause_t *cause = cause_of(trace);

    if (cause->op == IN_INIT)
        printf("gdb stops at the start of the replay. There ");
    else
        printf("gdb stops at op %zu of the whole trace (%s). There ", cause->op + 1,
               describe_op(trace->job.trace, cause->op).text);
    report_line(stdout, PLAIN, "%s.", describe_cause(cause, build));
    if (cause->word.is_in_heap && !cause->cut_to)
        printf("To stop whenever that word changes, type: watch *(unsigned *)%#" PRIx64 "\n",
               cause->word.address);
    else if (cause->word.variable)
        report_line(stdout, PLAIN, "To stop whenever that word changes, type: watch %s",
                    cause->word.variable);
}

static int debug(const result_t *result, const debug_options_t *options)
{
    const job_result_t *trace =
        soonest_failure(result) ? soonest_failure(result) : &result->jobs[0];
    strings_t command = {0};

    report_failures(result, stdout);
    if (!is_runnable(trace))
        return EXIT_INVALID;
    puts(job_failed(trace) ? "" : "This trace passes.");
    if (!options->with && cause_of(trace))
        print_stop(trace, &result->build);
    if (!options->with && trace->job.kind != JOB_TRACE)
        printf("gdb runs %s. In it, `op N` runs on to that op.\n\n", trace->job.name);
    if (!options->with && trace->job.kind == JOB_TRACE)
        puts("In gdb, `heap`, `block ADDRESS` and `lists` show the heap, and `op N` runs on to "
             "that op.\n");
    if (!options->with)
        command = gdb_command(trace, &result->build);
    else if (!strings_split_quoted(&command, options->with))
        return EXIT_TROUBLE;
    return run_worker_under(&command, result, trace, options->optimized);
}

int command_debug(const request_t *request)
{
    trial_t trial;
    int status = EXIT_TROUBLE;

    if (trial_run(&trial, request, true, (steps_t){.diagnose = true}))
        status = debug(&trial.result, &request->settings.debug);
    return status;
}

/* ---- shrink ---- */

/* mdriver shrink: cuts a failing trace down to the few ops that matter. */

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

/* Judges the new trace under its own name and lines, so that the report points into it. */
static bool judge_small(result_t *result, const result_t *original, trace_t *small,
                        const char *path)
{
    machine_t *machine = allocate(1, sizeof *machine);

    *machine = *original->machine;
    machine->bits = original->build.bits == 32 ? BITS_32 : BITS_64;
    *result = result_start(original->allocator, machine, original->scoring);
    small->origins = memcpy(allocate(small->op_count, sizeof(origin_t)), small->origins,
                            small->op_count * sizeof(origin_t));
    trace_rename(small, path);
    for (size_t i = 0; i < small->op_count; i++)
        small->origins[i].line = (uint32_t)i + 1 + TRACE_HEADER_NUMBERS;
    result_add_job(result, job_of_trace(small, machine->heap));
    return evaluate_one(result, &(steps_t){.diagnose = true, .threads = 1});
}

/* The shortest trace may fail for another reason. Then the one that showed the cause is kept. */
static bool save_with_cause(const result_t *original, trace_t *smallest, const char *path)
{
    const job_result_t *trace = &original->jobs[0];
    result_t small;

    if (!judge_small(&small, original, smallest, path))
        return false;
    if (cause_of(trace) && !causes_are_alike(cause_of(trace), cause_of(small.jobs))) {
        *smallest = trace->failure.diagnosis->story->trace;
        if (!judge_small(&small, original, smallest, path))
            return false;
    }
    if (!trace_save(smallest, path))
        return false;
    if (text_equal(path, "-"))
        return true;
    printf("%s ops shrank to %s, with the same verdict: %s.\n", text_count(trace->job.length).text,
           text_count(smallest->op_count).text, verdict_name(trace->verdict));
    report_failures(cause_of(trace) && !cause_of(small.jobs) ? original : &small, stdout);
    return true;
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

    if (!shrink(&result->build, result->machine, trace, &limits, &smallest))
        return EXIT_TROUBLE;
    if (wall_seconds() - started >= BUDGET_SECONDS)
        warning("the budget of %d seconds ran out; to go further, shrink the new trace",
                BUDGET_SECONDS);

    return save_with_cause(result, &smallest, path) ? EXIT_VALID : EXIT_TROUBLE;
}

int command_shrink(const request_t *request)
{
    trial_t trial;
    int status = EXIT_TROUBLE;

    if (!request->settings.output) {
        fail("say where to write the small trace, with -o");
        return EXIT_TROUBLE;
    }
    if (trial_run(&trial, request, true, (steps_t){.diagnose = true}))
        status = shrink_failure(&trial.result, request->settings.output);
    return status;
}
