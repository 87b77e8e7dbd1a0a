/* Replays each trace on a metered build for the work, and on a watched one for the space. */
#include "profile/profile.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/progress.h"
#include "diagnose/warnings.h"
#include "measure/score.h"
#include "measure/speed.h"
#include "process/parallel.h"
#include "trace/stats.h"

enum { PROFILE_WALK_BUDGET = 2000000 }; /* for each trace: some hundreds of walks */

typedef struct {
    profile_t *profile;
    result_t *result;
    build_t metered, watched;
    tallies_t *tallies;
    history_t *histories;
} study_t;

/* A replay that fails leaves the trace with no work, and the result with a note. */
static bool count_work(study_t *study, size_t index)
{
    job_result_t *trace = &study->result->jobs[index];
    tallies_t *tallies = &study->tallies[index];
    worker_t worker = {.plan = plan_for(study->result, trace)};

    worker.plan.build = &study->metered;
    worker.plan.extras.tallying = true;

    bool ran = replay(&worker, PASS_CHECKED);

    if (ran && worker.status.end == END_FINISHED) {
        trace->work = worker.status.work;
        trace->worst_call = worker.status.worst_call;
        study->profile->traces[index].worst_op = (size_t)worker.status.worst_op;
        for (size_t i = 0; i < TALLY_COUNT; i++) {
            if (!worker.shared.tallies[i].work)
                continue;
            tallies->tallies = grow(tallies->tallies, tallies->count, sizeof(work_tally_t));
            tallies->tallies[tallies->count++] = worker.shared.tallies[i];
        }
    }
    worker_close(&worker);
    return ran;
}

/* Only a watched build shows the visits, but the rest can do without it. */
static bool follow_heap(study_t *study, size_t index)
{
    enum { HOLES_FOR_AN_OP = 2, SPARE_HOLES = 1 << 16 };
    const job_result_t *trace = &study->result->jobs[index];
    history_t *history = &study->histories[index];
    size_t length = trace->job.length;
    history_plan_t recording = {
        &study->watched, {0, length}, PROFILE_WALK_BUDGET, HOLES_FOR_AN_OP * length + SPARE_HOLES};

    if (study->watched.worker && result_can_walk(study->result) &&
        !history_record(history, study->result, trace, &recording))
        return false;
    if (history->done == length)
        return true;
    recording.build = &study->result->build;
    return history_record(history, study->result, trace, &recording);
}

static bool study_trace(void *context, size_t index)
{
    study_t *study = context;

    if (study->result->jobs[index].verdict != VERDICT_VALID)
        return true;
    if (study->metered.worker && !count_work(study, index))
        return false;
    progress_step("profiling");
    return follow_heap(study, index);
}

static double mean_of(visits_t visits)
{
    return visits.blocks ? (double)visits.blocks / (double)visits.calls : NAN;
}

static void find_waste(const study_t *study)
{
    const result_t *result = study->result;
    profile_t *profile = study->profile;
    waste_t *wastes = allocate(result->count, sizeof *wastes);

    profile->shape.align = result->machine->align;
    for (size_t i = 0; i < result->count; i++)
        shape_learn(&profile->shape, &study->histories[i]);
    for (size_t i = 0; i < result->count; i++) {
        const trace_t *trace = result->jobs[i].job.trace;
        const history_t *history = &study->histories[i];

        profile->traces[i].malloc_visits = mean_of(history->malloc_visits);
        profile->traces[i].free_visits = mean_of(history->free_visits);
        profile->traces[i].ceiling =
            trace_stats(trace, profile->shape.align, profile->shape.overhead).best_utilization;
        if (history->done == trace->op_count)
            wastes[i] = waste_of(trace, history, &profile->shape);
    }
    profile->findings = findings_of(result, wastes);
}

static bool find_work(const study_t *study)
{
    result_t *result = study->result;
    profile_t *profile = study->profile;

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->verdict == VERDICT_VALID && !it->work) {
            result_add_note(result,
                            "Its work is not shown, since it does not get through %s when "
                            "it is built to be counted. `mdriver --meter work` says why.",
                            it->job.name);
            return true;
        }
    }
    if (!measure_speed(result))
        return false;
    if (!hotspots_find(&profile->lines, result, &study->metered, study->tallies))
        return false;
    profile->functions = hotspots_by_function(&profile->lines);
    return true;
}

static bool inquire(study_t *study, size_t threads)
{
    result_t *result = study->result;
    unsigned bits = result->build.bits;

    if (!build_worker(&study->metered, result->allocator, result->machine, bits, FLAVOUR_METERED))
        return false;
    if (!build_worker(&study->watched, result->allocator, result->machine, bits, FLAVOUR_WATCHED))
        return false;
    if (!parallel_for(result->count, threads, study_trace, study))
        return false;
    if (study->watched.worker && !find_warnings(result, &study->watched, threads))
        return false;
    if (!find_work(study))
        return false;
    score(result);
    find_waste(study);
    return true;
}

bool profile_make(profile_t *profile, result_t *result, size_t threads)
{
    study_t study = {.profile = profile,
                         .result = result,
                         .tallies = allocate(result->count, sizeof *study.tallies),
                         .histories = allocate(result->count, sizeof *study.histories)};

    *profile = (profile_t){.traces = allocate(result->count, sizeof *profile->traces)};
    progress_begin("profiling", result->count);

    bool made = inquire(&study, threads);

    progress_end();
    return made;
}
