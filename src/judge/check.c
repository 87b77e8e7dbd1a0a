/* Checks one job: what can be told without running it, and then two replays. */
#include "judge/check.h"

#include "base/memory.h"
#include "judge/budget.h"
#include "judge/describe.h"
#include "judge/pass.h"
#include "rules/memory.h"
#include "rules/rules.h"

static const char *const ALLOCATOR_FUNCTIONS[] = {"mm_malloc", "mm_free", NULL};
static const char *const COLLECTOR_FUNCTIONS[] = {
    "gc_init", "gc_alloc",    "gc_data",    "gc_read", "gc_write",
    "gc_root", "gc_set_root", "gc_collect", "gc_walk", NULL};

/* The first required function that the build lacks, or NULL. */
static const char *missing_function(const build_t *build)
{
    const symbols_t *symbols = &build->symbols;
    const char *const *name = ALLOCATOR_FUNCTIONS;

    if (build->family == FAMILY_COLLECTORS)
        name = COLLECTOR_FUNCTIONS;
    else if (!build->has_init && (!build->memory || build->memory & MEMORY_MEM_SBRK))
        return "mm_init";
    while (*name && symbols_export(symbols, *name))
        name++;
    return *name;
}

bool check_can_start(const build_t *build, job_result_t *result)
{
    if (!build->worker) {
        job_fail(result, VERDICT_COMPILE_ERROR, BEFORE_JOB, "it does not compile");
        result->failure.detail = text_copy(build->messages);
        return false;
    }

    const char *missing = missing_function(build);

    if (missing)
        return job_fail(result, VERDICT_MISSING_FUNCTION, BEFORE_JOB, "it does not define %s",
                        missing);
    return true;
}

static bool keeps_rules(const result_t *whole, const build_t *build, job_result_t *result)
{
    const symbol_t *culprit = NULL;

    if (build->foreign || whole->machine->sanitize) /* sanitizers add calls and data of their own */
        return true;
    if (*build->escape)
        return job_fail(result, VERDICT_RULE_VIOLATION, BEFORE_JOB, "%s", build->escape);
    if (rules_kept(&build->symbols, whole->machine, &culprit) &&
        memory_is_allowed(&build->symbols, whole->machine, whole->allocator->is_built_in, &culprit))
        return true;
    job_fail(result, VERDICT_RULE_VIOLATION, BEFORE_JOB, "%s", fail_message());
    if (culprit)
        result->failure.source = describe_place(whole->allocator, culprit->place);
    return false;
}

#define LACKS "this needs %s, which the allocator does not define"

static bool can_run_trace(const build_t *build, const machine_t *machine, job_result_t *result)
{
    const trace_t *trace = result->job.trace;
    bool has_realloc = machine->without_realloc || symbols_export(&build->symbols, "mm_realloc");
    bool has_calloc = symbols_export(&build->symbols, "mm_calloc");

    for (size_t i = 0; i < trace->op_count; i++) {
        op_kind_t kind = trace->ops[i].kind;

        if (kind == OP_REALLOC && !has_realloc)
            return job_fail(result, VERDICT_MISSING_FUNCTION, i,
                            LACKS "; if your course has none, add --without-realloc", "mm_realloc");
        if (kind == OP_CALLOC && !has_calloc)
            return job_fail(result, VERDICT_MISSING_FUNCTION, i, LACKS, "mm_calloc");
    }
    return true;
}

static bool can_run_probe(const build_t *build, job_result_t *result)
{
    static const char *const needs[PROBE_COUNT] = {[PROBE_REALLOC_NULL] = "mm_realloc",
                                                   [PROBE_REALLOC_ZERO] = "mm_realloc",
                                                   [PROBE_FAILED_REALLOC] = "mm_realloc",
                                                   [PROBE_CALLOC_ZEROES] = "mm_calloc",
                                                   [PROBE_CALLOC_OVERFLOW] = "mm_calloc"};
    const char *function = needs[result->job.probe];

    if (build->foreign)
        return job_fail(result, VERDICT_SKIPPED, 0, "this needs a simulated heap");
    if (result->job.probe == PROBE_GIANT && build->bits == 32)
        return job_fail(result, VERDICT_SKIPPED, 0, "this needs 64 bits");
    if (function && !symbols_export(&build->symbols, function))
        return job_fail(result, VERDICT_SKIPPED, 0, LACKS, function);
    return true;
}

/* False, with the verdict, if the job asks for a function or a heap that is not there. */
static bool can_run(const build_t *build, const machine_t *machine, job_result_t *result)
{
    const job_t *job = &result->job;

    if (job_peak_bytes(job) > job->heap_limit)
        return job_fail(result, VERDICT_SKIPPED, BEFORE_JOB,
                        "it %sneeds %s of a heap limited to %s (--heap)",
                        job->kind == JOB_TRACE ? "is unscored, and " : "",
                        text_size(job_peak_bytes(job)).text, text_size(job->heap_limit).text);
    if (job->kind == JOB_TRACE)
        return can_run_trace(build, machine, result);
    if (job->kind == JOB_PROBE)
        return can_run_probe(build, result);
    return true;
}

static void keep_placements(const worker_t *worker, job_result_t *result)
{
    if (result->job.kind != JOB_TRACE || worker->orders.foreign)
        return;
    result->placement_count = (size_t)worker->status.returned;
    result->placements = allocate(result->placement_count, sizeof *result->placements);
    for (size_t i = 0; i < result->placement_count; i++) {
        uint64_t address = worker->shared.addresses[i];

        result->placements[i] = address ? address - worker->status.heap_start : NO_PLACEMENT;
    }
}

static bool replay_checked(const result_t *whole, job_result_t *result, budget_t *used)
{
    worker_t worker = {.plan = plan_for(whole, result)};
    int passes = whole->build.has_init ? CHECKED_PASSES : 1; /* nothing else could reset it */
    bool ran = true;

    for (int i = 0; i < passes && result->verdict == VERDICT_VALID; i++) {
        bool is_first = i == 0;

        if (!budget_allows(used, &worker.plan)) {
            budget_fail(whole->machine, result, IN_INIT);
            break;
        }
        ran = replay(&worker, is_first && whole->machine->deep ? PASS_DEEP : PASS_CHECKED);
        if (!ran)
            break;
        budget_charge(used, &worker);
        result->checking_seconds += worker.spent_seconds;
        judge_pass(&worker, NULL, result);
        if (is_first && whole->wants_placements)
            keep_placements(&worker, result);
    }
    worker_close(&worker);
    return ran;
}

bool check_build(const result_t *whole, const build_t *build, job_result_t *result)
{
    if (!check_can_start(build, result))
        return false;
    if (!keeps_rules(whole, build, result))
        return false;
    return can_run(build, whole->machine, result);
}

bool check_job(const result_t *whole, job_result_t *result, budget_t *used)
{
    result->checked = true;
    if (!check_build(whole, &whole->build, result))
        return true;
    return replay_checked(whole, result, used);
}
