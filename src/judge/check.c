/* Checks an allocator on its jobs. */
#include "judge/judge_private.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "config.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- The time budget ---- */

/*
 * --time-budget is one limit on all of an allocator's jobs, which are then checked in order. The
 * checks may use half of it. The other half is kept for auditing and timing the jobs that passed.
 * Under the work meter the budget is in work, so that it runs out at the same op on every run.
 */

/* Counting takes about 3 ns a unit. In case of far more, checks stop at this many times their time.
 */
enum { BACKSTOP = 8 };

bool budget_allows(const budget_t *used, plan_t *plan)
{
    double share = (double)plan->machine->budget / 2;

    if (!plan->machine->budget)
        return true;
    if (plan->machine->meter == METER_TIME) {
        plan->cpu_allowed = share - used->cpu_seconds;
    } else {
        plan->cpu_allowed = BACKSTOP * share - used->cpu_seconds;
        plan->work_allowed = (uint64_t)fmax(1, (share - used->seconds) * LAB_WORK_PER_SECOND);
    }
    return used->seconds < share && plan->cpu_allowed > 0;
}

void budget_charge(budget_t *used, const worker_t *worker)
{
    const machine_t *machine = worker->plan.machine;

    used->cpu_seconds += worker->spent_seconds;
    if (machine->meter == METER_TIME)
        used->seconds += worker->spent_seconds;
    else if (worker->stopped == STOP_HUNG || worker->stopped == STOP_BLOCKED)
        used->seconds += (double)machine->call_ms / 1000; /* its count depends on the machine */
    else
        used->seconds += (double)worker->status.work / LAB_WORK_PER_SECOND;
}

/* Generous, since an audit's own steps take some microseconds for each op, and more when busy. */
void budget_limit_later_pass(const job_result_t *job, plan_t *plan)
{
    if (plan->machine->budget)
        plan->cpu_allowed = 1 + 2 * job->checking_seconds + 50e-6 * (double)job->job.length;
}

bool budget_fail(const machine_t *machine, job_result_t *job, size_t op)
{
    job_fail(job, VERDICT_TIMEOUT, op,
             "too slow: the %" PRIu64 " s for all the traces (--time-budget) ran out",
             machine->budget);
    job->failure.stopped = STOP_TOO_SLOW;
    return false;
}

/* ---- One job ---- */

/* Checks one job: what can be told without running it, and then two replays. */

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
    else if (!build->has_init && !build->allocator->adapter &&
             (!build->memory || build->memory & MEMORY_MEM_SBRK))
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

    if (missing && *build->doubt && build->family == FAMILY_ALLOCATORS) {
        job_fail(result, VERDICT_MISSING_FUNCTION, BEFORE_JOB, "its interface is not known: %s",
                 build->doubt);
        result->failure.hint =
            text_format("an adapter says which functions to call. `mdriver adapter %s -o "
                        "adapter.c` drafts one; then add `--adapter adapter.c`.",
                        text_quote(build->allocator->name));
        return false;
    }
    if (missing)
        return job_fail(result, VERDICT_MISSING_FUNCTION, BEFORE_JOB, "it does not define %s",
                        name_in_file(build, missing));
    return true;
}

static bool keeps_rules(const build_t *build, const machine_t *machine, job_result_t *result)
{
    const symbol_t *culprit = NULL;

    if (build->foreign || machine->sanitize) /* sanitizers add calls and data of their own */
        return true;
    if (*build->escape)
        return job_fail(result, VERDICT_RULE_VIOLATION, BEFORE_JOB, "%s", build->escape);
    if (rules_kept(&build->symbols, machine, &culprit) &&
        memory_is_allowed(build, machine, &culprit))
        return true;
    job_fail(result, VERDICT_RULE_VIOLATION, BEFORE_JOB, "%s", fail_message());
    if (culprit)
        result->failure.place = frame_at(build->allocator, culprit->place);
    return false;
}

#define LACKS "this needs %s, which the allocator does not define"

static bool can_run_trace(const build_t *build, job_result_t *result)
{
    const trace_t *trace = job_ops(&result->job);
    bool has_realloc = build->without_realloc || symbols_export(&build->symbols, "mm_realloc");
    bool has_memalign = symbols_export(&build->symbols, "mm_memalign") ||
                        symbols_export(&build->symbols, "mm_posix_memalign");

    /* Where nothing is scored, the worker stands in with a malloc and a memset. */
    bool has_calloc = trace->weight == WEIGHT_NONE || symbols_export(&build->symbols, "mm_calloc");

    for (size_t i = 0; i < trace->op_count; i++) {
        op_kind_t kind = trace->ops[i].kind;

        if (kind == OP_REALLOC && !has_realloc)
            return job_fail(result, VERDICT_MISSING_FUNCTION, i,
                            LACKS "; if your course has none, add --without-realloc",
                            name_in_file(build, "mm_realloc"));
        if (trace->ops[i].aligned && !has_memalign)
            return job_fail(result, VERDICT_MISSING_FUNCTION, i, LACKS,
                            name_in_file(build, "mm_memalign"));
        if (kind == OP_CALLOC && !has_calloc)
            return job_fail(result, VERDICT_MISSING_FUNCTION, i, LACKS,
                            name_in_file(build, "mm_calloc"));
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
        return job_fail(result, VERDICT_SKIPPED, 0, LACKS, name_in_file(build, function));
    return true;
}

/* False, with the verdict, if the job asks for a function or a heap that is not there. */
static bool can_run(const build_t *build, job_result_t *result)
{
    const job_t *job = &result->job;

    if (job_peak_bytes(job) > job->heap_limit)
        return job_fail(result, VERDICT_SKIPPED, BEFORE_JOB,
                        "it %sneeds %s of a heap limited to %s (--heap)",
                        job->kind == JOB_TRACE ? "is unscored, and " : "",
                        text_size(job_peak_bytes(job)).text, text_size(job->heap_limit).text);
    if (job_ops(job))
        return can_run_trace(build, result);
    if (job->kind == JOB_PROBE)
        return can_run_probe(build, result);
    return true;
}

static void keep_placements(const worker_t *worker, job_result_t *result)
{
    if (result->job.kind != JOB_TRACE || worker->orders.foreign)
        return;
    assert(worker->shared.addresses);
    result->placement_count = (size_t)worker->status.returned;
    result->placements = allocate(result->placement_count, sizeof *result->placements);
    for (size_t i = 0; i < result->placement_count; i++) {
        uint64_t address = worker->shared.addresses[i];

        result->placements[i] = address ? address - worker->status.heap_start : NO_PLACEMENT;
    }
}

static bool replay_checked(const build_t *build, const machine_t *machine, job_result_t *result,
                           budget_t *used, int passes)
{
    worker_t worker = {.plan = {.build = build, .machine = machine, .job = result->job}};
    size_t log_bytes = result->job.length * sizeof(uint64_t);
    uint64_t *known = NULL;
    bool ran = true;

    for (int i = 0; i < passes && result->verdict == VERDICT_VALID; i++) {
        bool is_first = i == 0;

        if (!budget_allows(used, &worker.plan)) {
            budget_fail(machine, result, IN_INIT);
            break;
        }
        ran = replay(&worker, is_first && machine->deep ? PASS_DEEP : PASS_CHECKED);
        if (!ran)
            break;
        budget_charge(used, &worker);
        result->checking_seconds += worker.spent_seconds;
        judge_pass(&worker, known, result);
        if (i + 1 < passes && worker.shared.addresses && !worker.orders.map_end)
            known = memcpy(allocate(log_bytes, 1), worker.shared.addresses, log_bytes);
        if (is_first && (result->wants_placements || machine->audited))
            keep_placements(&worker, result);
    }
    release(known);
    worker_close(&worker);
    return ran;
}

bool check_build(const build_t *build, const machine_t *machine, job_result_t *result)
{
    if (!check_can_start(build, result))
        return false;
    if (!keeps_rules(build, machine, result))
        return false;
    return can_run(build, result);
}

/* NULL is the right answer to a trace that cannot fit. But no grade lets a trace go for that. */
static void excuse_small_array(const build_t *build, const machine_t *machine, job_result_t *result)
{
    uint64_t needed = job_peak_bytes(&result->job);

    if (result->verdict != VERDICT_OUT_OF_MEMORY || !build->array || needed <= build->array_bytes ||
        machine->is_for_grade)
        return;
    result->verdict = VERDICT_VALID;
    result->failure = (failure_t){0};
    result->output = NULL;
    job_fail(result, VERDICT_SKIPPED, BEFORE_JOB,
             "it needs %s, and the heap is the array %s, of %s", text_size(needed).text,
             build->array, text_size(build->array_bytes).text);
}

static bool check_within(const build_t *build, const machine_t *machine, job_result_t *result,
                         budget_t *used)
{
    result->checked = true;
    if (!check_build(build, machine, result))
        return true;
    if (result->job.kind == JOB_THREADS)
        return check_crew(build, machine, result, used);

    /* Without mm_init, nothing could reset it for a second pass. */
    if (!replay_checked(build, machine, result, used, build->has_init ? CHECKED_PASSES : 1))
        return false;
    excuse_small_array(build, machine, result);
    return true;
}

bool check_once(const build_t *build, const machine_t *machine, job_result_t *result,
                budget_t *used)
{
    return replay_checked(build, machine, result, used, 1);
}

bool check_job(const build_t *build, const machine_t *machine, job_result_t *result)
{
    return check_within(build, machine, result, &(budget_t){0});
}

/* ---- The word size ---- */

bool compiler_saw_cut_pointer(const build_t *build)
{
    for (const char *messages = build->messages; messages && *messages;) {
        char *line = text_next_line(&messages);

        if (strstr(line, "pointer-to-int-cast") || strstr(line, "int-to-pointer-cast"))
            return true;
        if (strstr(line, "int-conversion") && !strstr(line, "long"))
            return true;
    }
    return false;
}

/*
 * Half of the working files from the 2002 lab keep pointers in 4 bytes. So with --bits auto, an
 * allocator that fails at one word size is tried at the other.
 */

/* The limit on a call, once the allocator is known to hang. */
enum { AFTER_HANG_MS = 100 };

/* What all the rounds of one allocator share, at either size. */
typedef struct {
    size_t threads;
    _Atomic bool hung;
    budget_t used_at_32, used_at_64; /* with a budget, there is only one thread */
} rounds_t;

typedef struct {
    result_t *result;
    rounds_t *rounds;
    bool hasty; /* stop at the first failure, which may be all that we need to know */
    _Atomic bool failed;
} round_t;

/* A missing function is missing at any size. */
static bool may_be_word_size(const job_result_t *job)
{
    return job_failed(job) && job->verdict != VERDICT_MISSING_FUNCTION;
}

static bool check_one(void *context, size_t index)
{
    round_t *round = context;
    job_result_t *job = &round->result->jobs[index];

    if (job->checked || (round->hasty && round->failed))
        return true;

    const build_t *build = &round->result->build;
    machine_t machine = *round->result->machine;
    budget_t *used = &(budget_t){0};

    if (round->rounds->hung && !machine.audited) /* a grade must not depend on the jobs' order */
        machine.call_ms = smaller_of(machine.call_ms, AFTER_HANG_MS);
    if (machine.budget)
        used = build->bits == 32 ? &round->rounds->used_at_32 : &round->rounds->used_at_64;

    bool ran = check_within(build, &machine, job, used);

    if (job->failure.stopped == STOP_HUNG || job->failure.stopped == STOP_BLOCKED)
        round->rounds->hung = true;
    if (may_be_word_size(job))
        round->failed = true;
    progress_step("checking");
    return ran;
}

static bool check_jobs(result_t *result, rounds_t *rounds, bool hasty)
{
    round_t round = {.result = result, .rounds = rounds, .hasty = hasty};

    return parallel_for(result->count, rounds->threads, check_one, &round);
}

bool build_for_checking(build_t *build, const allocator_t *allocator, const machine_t *machine,
                        unsigned bits)
{
    flavour_t flavour = machine->meter == METER_WORK ? FLAVOUR_METERED : FLAVOUR_FAST;

    if (machine->lab == LAB_THREADS && allocator->foreign)
        return fail("%s cannot run on simulated cores, which need its source", allocator->name);
    if (machine->lab == LAB_THREADS)
        flavour = FLAVOUR_THREADED;
    return build_worker(build, allocator, machine, bits, flavour);
}

static bool build_at(result_t *result, unsigned bits)
{
    return build_for_checking(&result->build, result->allocator, result->machine, bits);
}

static const job_result_t *first_suspect(const result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (may_be_word_size(&result->jobs[i]))
            return &result->jobs[i];
    return NULL;
}

static size_t passes_of(const result_t *result)
{
    size_t count = 0;

    for (size_t i = 0; i < result->count; i++)
        if (result->jobs[i].verdict == VERDICT_VALID)
            count++;
    return count;
}

/* The share of its ops that each failing job got through, summed. */
static double headway(const result_t *result)
{
    double sum = 0;

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->verdict == VERDICT_VALID)
            sum += 1;
        else if (it->failure.op < IN_INIT)
            sum += (double)it->failure.op / (double)it->job.length;
        else if (it->failure.op == BEFORE_JOB)
            sum -= 1;
    }
    return sum;
}

/*
 * For a file that fails at both sizes. Any bug strikes a little sooner at one of them, so the
 * second size counts only if it earns more, or if there is a sign that the file was written for it.
 */
static bool is_better_size(const result_t *other, const result_t *first)
{
    const scoring_t *scoring = first->scoring;
    bool passes_earn = scoring->correctness_points || scoring->on_failure != ON_FAILURE_ZERO;
    size_t passes = passes_of(other), first_passes = passes_of(first);

    if (passes != first_passes && passes_earn)
        return passes > first_passes;
    if (2 * passes > first->count + first_passes) /* most of those that failed */
        return true;
    if (!first->build.worker ||
        (first->build.bits == 64 && compiler_saw_cut_pointer(&first->build)))
        return headway(other) > headway(first);
    return false;
}

/* Timeouts are dear, so when both sizes start with the same one, we do not wait for more. */
static bool start_with_same_timeout(const result_t *result, const result_t *other)
{
    const job_result_t *a = first_suspect(result), *b = first_suspect(other);

    if (a - result->jobs != b - other->jobs)
        return false;
    if (a->verdict != VERDICT_TIMEOUT || b->verdict != VERDICT_TIMEOUT)
        return false;
    if (a->failure.stopped == STOP_TOO_SLOW && b->failure.stopped == STOP_TOO_SLOW)
        return true;
    return a->failure.op == b->failure.op;
}

/* Makes the other size's result the one that counts, and says so. */
static void prefer(result_t *result, result_t *other)
{
    const job_result_t *failure = first_suspect(result);
    char *note = text_format("%s was run at %u bits%s. At %u bits it fails: %s on %s.",
                             result->allocator->name, other->build.bits,
                             first_suspect(other) ? ", where it gets further" : "",
                             result->build.bits, verdict_name(failure->verdict), failure->job.name);
    if (first_suspect(other))
        text_append(&note, " --bits %u explains that failure, which may be the plainer one.",
                    result->build.bits);
    strings_add(&other->notes, note);
    *result = *other;
}

static bool try_other_size(result_t *result, result_t *other, rounds_t *rounds)
{
    result->both_sizes = other->both_sizes = true;
    if (!build_at(other, result->build.bits == 32 ? 64 : 32)) {
        if (!other->build.unsupported)
            return false;
        strings_addf(&result->notes, "It was not tried at %u bits: %s.", other->build.bits,
                     fail_message());
        result->untried_32_bits = true;
        return check_jobs(result, rounds, false);
    }
    if (!check_jobs(other, rounds, true))
        return false;
    if (!first_suspect(other)) {
        prefer(result, other);
        return true;
    }
    if (start_with_same_timeout(result, other))
        return check_jobs(result, rounds, false);
    if (!check_jobs(result, rounds, false) || !check_jobs(other, rounds, false))
        return false;
    if (is_better_size(other, result))
        prefer(result, other);
    else if (passes_of(other) > passes_of(result) || headway(other) > 4 * fabs(headway(result)))
        strings_addf(&result->notes,
                     "At %u bits it gets further, and still fails. If it was written for that "
                     "size, add --bits %u.",
                     other->build.bits, other->build.bits);
    return true;
}

static bool may_choose_size(const result_t *result)
{
    const machine_t *machine = result->machine;

    if (result->allocator->foreign || result->allocator->family != FAMILY_ALLOCATORS)
        return false;
    return machine->bits == BITS_AUTO && NATIVE_BITS == 64 && !machine->sanitize &&
           machine->heap <= LARGEST_32_BIT_HEAP;
}

static bool check_at(result_t *result, unsigned bits, rounds_t *rounds)
{
    return build_at(result, bits) && check_jobs(result, rounds, false);
}

static bool check_at_either_size(result_t *result, rounds_t *rounds)
{
    if (!build_at(result, result->machine->prefers_32_bits ? 32 : 64)) {
        if (result->build.bits == 64 || !result->build.unsupported)
            return false;
        strings_addf(&result->notes, "It was run at 64 bits: %s.", fail_message());
        result->both_sizes = result->untried_32_bits = true;
        return check_at(result, 64, rounds);
    }
    if (!check_jobs(result, rounds, true))
        return false;
    if (!first_suspect(result))
        return true;
    if (result->build.fails_at_any_size)
        return check_jobs(result, rounds, false);

    result_t other = result_start(result->allocator, result->machine, result->scoring);

    for (size_t i = 0; i < result->count; i++) {
        result_add_job(&other, result->jobs[i].job);
        other.jobs[i].wants_placements = result->jobs[i].wants_placements;
    }

    return try_other_size(result, &other, rounds);
}

bool check_at_best_size(result_t *result, size_t threads)
{
    rounds_t rounds = {.threads = result->machine->budget ? 1 : threads};

    if (may_choose_size(result))
        return check_at_either_size(result, &rounds);
    if (result->machine->bits != BITS_32)
        return check_at(result, NATIVE_BITS, &rounds);
    if (result->machine->heap > LARGEST_32_BIT_HEAP)
        return fail("at 32 bits, --heap may be at most %s", text_size(LARGEST_32_BIT_HEAP).text);
    return check_at(result, 32, &rounds);
}
