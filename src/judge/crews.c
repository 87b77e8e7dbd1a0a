/* The verdict on a job of several threads: one plain run, and then runs that seek harm. */
#include "judge/judge_private.h"

#include <stdlib.h>
#include <string.h>

/* ---- One run ---- */

const crew_log_t *crew_log_of(const worker_t *worker)
{
    return worker->shared.crew_log;
}

phrase_t describe_call(const job_t *job, const build_t *build, size_t op)
{
    const op_t *it = &job->crew->trace.ops[op];
    const char *function = name_in_file(build, function_of(it, build));
    phrase_t phrase;

    snprintf(phrase.text, sizeof phrase.text, "thread %u's %.200s (op %zu)",
             job->crew->turns[op].thread + 1, function, op + 1);
    return phrase;
}

bool reject_crew(const worker_t *worker, job_result_t *result)
{
    const status_t *status = &worker->status;
    const job_t *job = &worker->plan.job;
    size_t op = worker_failing_op(worker);

    if (status->end == END_UNSIMULATED)
        return job_fail(result, VERDICT_RULE_VIOLATION, op, "the driver cannot simulate %s",
                        status->complaint);
    if (status->end == END_DEADLOCK)
        return job_fail(result, VERDICT_DEADLOCK, op, "deadlock: no thread can go on");
    if (status->end == END_LIVELOCK || op == IN_INIT)
        return job_fail(result, VERDICT_TIMEOUT, op, "no call has returned for millions of steps");

    uint64_t address = worker->shared.addresses[op];
    const char *function = function_called(worker, op);
    phrase_t place = describe_address(worker, address);

    if (status->end == END_MISALIGNED)
        return job_fail(result, VERDICT_MISALIGNED, op, "%s returned %s, which is not aligned",
                        function, place.text);
    if (status->end == END_OVERLAP)
        return job_fail(
            result, VERDICT_OVERLAP, op,
            "%s returned %s, which overlaps the live block at %s from %s", function, place.text,
            describe_address(worker, worker->shared.addresses[status->damage.block]).text,
            describe_call(job, worker->plan.build, status->damage.block).text);
    if (!address)
        return job_fail(result, VERDICT_OUT_OF_MEMORY, op, "%s returned NULL, with a heap of %s",
                        function, text_size(status->heap_size).text);
    return job_fail(result, VERDICT_OUTSIDE_HEAP, op,
                    "%s returned %s, which is not inside the heap", function, place.text);
}

static bool is_same_race(const race_t *a, const race_t *b)
{
    return (a->earlier.code == b->earlier.code && a->later.code == b->later.code) ||
           (a->earlier.code == b->later.code && a->later.code == b->earlier.code);
}

static void keep_races(crew_figures_t *figures, const crew_log_t *log)
{
    for (size_t i = 0; i < smaller_of(log->race_count, MOST_RACES); i++) {
        size_t known = 0;

        while (known < figures->race_count && !is_same_race(&figures->races[known], &log->races[i]))
            known++;
        if (known == figures->race_count && known < MOST_RACES)
            figures->races[figures->race_count++] = log->races[i];
    }
}

static void keep_crews_figures(const worker_t *worker, job_result_t *result)
{
    const crew_log_t *log = crew_log_of(worker);
    crew_figures_t *figures = result->crew;

    result->work = larger_of(1, log->time);
    result->heap_bytes = worker->status.heap_peak;
    result->utilization =
        fmin(1, (double)log->peak_payload / (double)larger_of(1, result->heap_bytes));
    figures->peak_payload = log->peak_payload;
    figures->busy_time = log->busy_time;
    for (const toll_t *it = log->tolls; it < log->tolls + TOLL_COUNT; it++) {
        if (!it->code)
            continue;
        figures->tolls = grow(figures->tolls, figures->toll_count, sizeof *it);
        figures->tolls[figures->toll_count++] = *it;
    }
}

/* Only the plain run, which holds no thread up, gives figures. */
static bool run_crew(plan_t plan, job_result_t *result, budget_t *used)
{
    bool is_plain = !plan.extras.delayed_code;

    if (!budget_allows(used, &plan)) {
        budget_fail(plan.machine, result, IN_INIT);
        return true;
    }

    worker_t worker = {.plan = plan};
    bool ran = replay(&worker, is_plain && plan.machine->deep ? PASS_DEEP : PASS_CHECKED);

    if (ran) {
        budget_charge(used, &worker);
        keep_races(result->crew, crew_log_of(&worker));
        result->crew->last_plan = plan;
        result->crew->heap_start = worker.status.heap_start;
        if (judge_pass(&worker, NULL, result) && is_plain)
            keep_crews_figures(&worker, result);
    }
    worker_close(&worker);
    return ran;
}

/* ---- Seeking harm ---- */

enum { MOST_DELAYED_PLACES = 48, FEWEST_DELAYED_RUNS = 16, DELAYED_OPS = 6000 };

typedef struct {
    uint32_t codes[MOST_DELAYED_PLACES];
    size_t count;
} places_t;

static void add_code_place(places_t *places, uint32_t code)
{
    for (size_t i = 0; i < places->count; i++)
        if (places->codes[i] == code)
            return;
    if (code && places->count < MOST_DELAYED_PLACES)
        places->codes[places->count++] = code;
}

/* Each side of a race; and each lock, atomic and call for memory, for faults that are no races. */
static places_t places_to_delay(const crew_figures_t *figures)
{
    places_t places = {0};

    for (size_t i = 0; i < figures->race_count && places.count < MOST_DELAYED_PLACES / 2; i++) {
        add_code_place(&places, figures->races[i].later.code);
        add_code_place(&places, figures->races[i].earlier.code);
    }
    for (size_t i = 0; i < figures->toll_count; i++)
        if (figures->tolls[i].synchronizes)
            add_code_place(&places, figures->tolls[i].code);
    return places;
}

static bool seek_harm(plan_t plan, job_result_t *result, budget_t *used)
{
    places_t places = places_to_delay(result->crew);
    size_t runs = places.count ? (size_t)larger_of(places.count, FEWEST_DELAYED_RUNS) : 0;

    plan.length = (size_t)smaller_of(plan.job.length, DELAYED_OPS);
    for (size_t i = 0; i < runs && result->verdict == VERDICT_VALID; i++) {
        plan.extras.delayed_code = places.codes[i % places.count];
        plan.extras.salt = i + 1;
        if (!run_crew(plan, result, used))
            return false;
    }
    return true;
}

bool check_crew(const build_t *build, const machine_t *machine, job_result_t *result,
                budget_t *used)
{
    plan_t plan = {.build = build, .machine = machine, .job = result->job};

    result->crew = allocate(1, sizeof *result->crew);
    if (!run_crew(plan, result, used))
        return false;
    if (result->job.seeks_harm && !seek_harm(plan, result, used))
        return false;
    if (result->verdict == VERDICT_VALID && result->crew->race_count &&
        machine->races == RACES_FAIL)
        job_fail(result, VERDICT_RACE,
                 (size_t)smaller_of(result->crew->races[0].later.op, result->job.length - 1),
                 "a data race, which counts as a failure here (--races)");
    if (result->verdict != VERDICT_VALID)
        result->utilization = NAN;
    return true;
}
