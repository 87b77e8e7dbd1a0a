/* For a job of several threads: the lines of its races, its costs and the steps before a failure.
 */
#include "diagnose/diagnose_private.h"

#include <stdlib.h>
#include <string.h>

/* ---- Names ---- */

typedef struct {
    const result_t *result;
    atlas_t atlas; /* of the variables alone */
    uint64_t heap_start;
} namer_t;

static char *name_of_address(const namer_t *namer, uint64_t address)
{
    if (address == ADDRESS_OF_BREAK)
        return text_copy("the break");
    if (namer->heap_start && address - namer->heap_start < 4 * namer->result->machine->heap)
        return text_format("heap+%#jx", (uintmax_t)(address - namer->heap_start));
    for (size_t i = 0; i < namer->atlas.variable_count; i++) {
        const variable_t *it = &namer->atlas.variables[i];
        char *name = text_part(it->name, strcspn(it->name, ".")); /* as in count.0 */

        if (address - it->address >= it->size)
            continue;
        if (text_equal(name, "stacks_of_threads"))
            return text_copy("a thread-local variable");
        if (address == it->address)
            return name;
        return text_format("%s+%ju", name, (uintmax_t)(address - it->address));
    }
    return text_format("%#jx", (uintmax_t)address);
}

/* Returns a step for each moment, or NULL after fail(). */
static step_taken_t *name_moments(const namer_t *namer, const moment_t *moments, size_t count)
{
    uint64_t *codes = allocate(count + 1, sizeof *codes);
    step_taken_t *steps = allocate(count + 1, sizeof *steps);

    for (size_t i = 0; i < count; i++)
        codes[i] = moments[i].code;

    const code_place_t *places = locate_code(&namer->result->build, codes, count);

    if (!places)
        return NULL;
    for (size_t i = 0; i < count; i++)
        steps[i] = (step_taken_t){.thread = moments[i].thread % MOST_CORES,
                                  .deed = (deed_t)(moments[i].deed % DEED_COUNT),
                                  .op = moments[i].op,
                                  .place = places[i].stack.frames[0],
                                  .object = name_of_address(namer, moments[i].address)};
    return steps;
}

/* ---- The steps before a failure ---- */

enum { MOST_STEPS_SHOWN = 2 * MOST_CORES, MOST_BETWEEN = 3 };

typedef struct {
    moment_t items[MOST_STEPS_SHOWN];
    size_t count;
} moments_t;

typedef struct {
    const moment_t *ring;
    uint64_t first, end;
} past_t;

static const moment_t *moment_at(const past_t *past, uint64_t index)
{
    return &past->ring[index % MOMENTS_KEPT];
}

static bool is_same_word(const moment_t *a, const moment_t *b)
{
    return a->address / 8 == b->address / 8 && a->deed <= DEED_WRITE && b->deed <= DEED_WRITE;
}

/*
 * Whether another thread wrote this word since the same call last used it. If so, gives that use,
 * the last few writes between, and this moment.
 */
static bool was_cut_into(const past_t *past, uint64_t index, moments_t *found)
{
    enum { LONGEST_LOOK = 4096 };
    const moment_t *now = moment_at(past, index);
    moments_t writes = {0};

    for (uint64_t i = index; i-- > past->first && index - i < LONGEST_LOOK;) {
        const moment_t *it = moment_at(past, i);

        if (it->thread == now->thread && it->op != now->op)
            return false;
        if (!is_same_word(it, now))
            continue;
        if (it->thread != now->thread && it->deed == DEED_WRITE && writes.count < MOST_BETWEEN)
            writes.items[writes.count++] = *it;
        if (it->thread != now->thread)
            continue;
        if (writes.count == 0)
            return false;
        found->items[found->count++] = *it;
        while (writes.count > 0)
            found->items[found->count++] = writes.items[--writes.count];
        found->items[found->count++] = *now;
        return true;
    }
    return false;
}

/* A second read may be a sound retry, so it counts only in the call that failed. */
static bool find_cut(const past_t *past, size_t failing_op, moments_t *found)
{
    for (uint64_t i = past->end; i-- > past->first;) {
        const moment_t *it = moment_at(past, i);

        if ((it->deed == DEED_WRITE || it->op == failing_op) && was_cut_into(past, i, found))
            return true;
    }
    return false;
}

/* The last few lines that ran, each once. */
static moments_t last_moments(const past_t *past)
{
    enum { SHOWN = 6 };
    moments_t found = {0};
    uint64_t start = past->end;

    for (size_t lines = 0; start > past->first && lines < SHOWN; start--)
        if (start == past->end || moment_at(past, start)->code != moment_at(past, start - 1)->code)
            lines++;
    for (uint64_t i = start; i < past->end && found.count < SHOWN; i++)
        if (i + 1 == past->end || moment_at(past, i)->code != moment_at(past, i + 1)->code)
            found.items[found.count++] = *moment_at(past, i);
    return found;
}

/* Each thread's wait, and after it the taking of that lock, where that is known. */
static moments_t stuck_moments(const crew_log_t *log)
{
    moments_t found = {0};

    for (const stuck_t *it = log->stuck; it < log->stuck + MOST_CORES; it++) {
        if (!it->wait.code)
            continue;
        found.items[found.count++] = it->wait;
        found.items[found.count++] = it->holder;
    }
    return found;
}

static bool tell_interleaving(const namer_t *namer, const worker_t *worker, job_result_t *job)
{
    const crew_log_t *log = crew_log_of(worker);
    interleaving_t *story = allocate(1, sizeof *story);
    past_t past = {log->moments, log->moment_count - smaller_of(log->moment_count, MOMENTS_KEPT),
                   log->moment_count};
    moments_t found = stuck_moments(log);
    moment_t delayed = {.code = (uint32_t)worker->plan.extras.delayed_code};

    if (found.count) {
        story->kind = INTERLEAVING_STUCK;
    } else if (find_cut(&past, job->failure.op, &found)) {
        story->kind = INTERLEAVING_CUT;
    } else {
        story->kind = INTERLEAVING_LAST;
        found = last_moments(&past);
    }

    const step_taken_t *delay = name_moments(namer, &delayed, 1);

    story->steps = name_moments(namer, found.items, found.count);
    story->count = found.count;
    if (!delay || !story->steps)
        return false;
    for (size_t i = 0, step = 1; i < MOST_CORES && step < story->count; i++) {
        if (log->stuck[i].wait.code) {
            if (log->stuck[i].holder_has_returned && story->steps[step].op < job->job.length)
                story->steps[step].returned_call = function_of(
                    &job->job.crew->trace.ops[story->steps[step].op], worker->plan.build);
            step += 2;
        }
    }
    story->delayed = delay->place;
    job->failure.interleaving = story;
    return true;
}

/* Runs it again, as it ran when it failed, and this time logs each access. */
static bool explain_crew(void *context, size_t index)
{
    const namer_t *namer = context;
    job_result_t *job = &namer->result->jobs[index];
    failure_t *failure = &job->failure;

    if (!job_failed(job) || !failure->passes || failure->stopped)
        return true;
    if (!locate_stack(&failure->stack, &namer->result->build, &failure->status))
        return false;
    failure->place = failure->stack.frames[0];
    if (job->job.crew->cores == 1 && failure->status.end != END_DEADLOCK)
        return true;

    worker_t worker = {.plan = job->crew->last_plan};

    worker.plan.build = &namer->result->build;
    worker.plan.machine = namer->result->machine;
    worker.plan.extras.logs_moments = true;

    bool ran = replay(&worker, failure->pass);

    if (ran && worker.status.end == failure->status.end)
        ran = tell_interleaving(namer, &worker, job);
    worker_close(&worker);
    return ran;
}

/* ---- Races ---- */

static bool is_listed(const thread_findings_t *findings, const step_taken_t *sides)
{
    for (const located_race_t *it = findings->races; it < findings->races + findings->race_count;
         it++)
        for (size_t first = 0; first < 2; first++)
            if (same_line(&it->sides[first].place, &sides[0].place) &&
                same_line(&it->sides[1 - first].place, &sides[1].place))
                return true;
    return false;
}

static bool locate_races(const namer_t *namer, const job_result_t *job, thread_findings_t *findings)
{
    moment_t moments[2 * MOST_RACES];

    for (size_t i = 0; i < job->crew->race_count; i++) {
        moments[2 * i] = job->crew->races[i].earlier;
        moments[2 * i + 1] = job->crew->races[i].later;
    }

    const step_taken_t *sides = name_moments(namer, moments, 2 * job->crew->race_count);

    for (size_t i = 0; sides && i < 2 * job->crew->race_count; i += 2) {
        if (is_listed(findings, &sides[i]) || !sides[i].place.file || !sides[i + 1].place.file)
            continue;
        findings->races = grow(findings->races, findings->race_count, sizeof(located_race_t));
        findings->races[findings->race_count++] =
            (located_race_t){{sides[i], sides[i + 1]}, job->job.name};
    }
    return sides != NULL;
}

/* ---- Costs ---- */

static void add_cost(thread_findings_t *findings, frame_t place, bool is_lock, double share)
{
    line_cost_t *it = findings->costs, *end = findings->costs + findings->cost_count;

    if (!place.file || share == 0)
        return;
    while (it < end && (it->is_lock != is_lock || !same_line(&it->place, &place)))
        it++;
    if (it == end) {
        findings->costs = grow(findings->costs, findings->cost_count, sizeof *it);
        it = &findings->costs[findings->cost_count++];
        *it = (line_cost_t){place, is_lock, 0};
    }
    it->share += share;
}

/* The job is one of `runs`, which count alike. */
static bool locate_costs(const namer_t *namer, const job_result_t *job, size_t runs,
                         thread_findings_t *findings)
{
    const crew_figures_t *figures = job->crew;
    uint64_t *codes = allocate(figures->toll_count + 1, sizeof *codes);
    double whole = (double)runs * (double)larger_of(1, figures->busy_time);

    for (size_t i = 0; i < figures->toll_count; i++)
        codes[i] = figures->tolls[i].code;

    const code_place_t *places = locate_code(&namer->result->build, codes, figures->toll_count);

    for (size_t i = 0; places && i < figures->toll_count; i++) {
        add_cost(findings, places[i].stack.frames[0], true,
                 (double)figures->tolls[i].on_locks / whole);
        add_cost(findings, places[i].stack.frames[0], false,
                 (double)figures->tolls[i].on_lines / whole);
    }
    return places != NULL;
}

static int dearest_first(const void *left, const void *right)
{
    const line_cost_t *a = left, *b = right;

    if (a->share != b->share)
        return a->share < b->share ? 1 : -1;
    return (int)a->place.line - (int)b->place.line;
}

static bool has_costs(const job_result_t *job)
{
    return job->crew && job->job.seeks_harm && job->verdict == VERDICT_VALID;
}

/* ---- The whole ---- */

bool diagnose_threads(result_t *result, size_t threads)
{
    thread_findings_t *findings = allocate(1, sizeof *findings);
    namer_t namer = {.result = result};
    size_t runs = 0;

    result->threads = findings;
    if (!result->build.worker)
        return true;
    if (!atlas_list_variables(&namer.atlas, result->build.worker, 0, UINT64_MAX))
        return false;
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->crew)
            namer.heap_start = it->crew->heap_start;
        if (has_costs(it))
            runs++;
    }
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->crew && !locate_races(&namer, it, findings))
            return false;
        if (has_costs(it) && !locate_costs(&namer, it, runs, findings))
            return false;
        if (has_costs(it))
            findings->cores_of_costs = it->job.crew->cores;
    }
    if (findings->cost_count)
        qsort(findings->costs, findings->cost_count, sizeof(line_cost_t), dearest_first);
    return parallel_for(result->count, threads, explain_crew, &namer);
}
