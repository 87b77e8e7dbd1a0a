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

enum { WALK_BUDGET = 2000000 }; /* for each trace: some hundreds of walks */

typedef struct {
    profile_t *profile;
    result_t *result;
    build_t metered, watched;
    tallies_t *tallies;
    history_t *histories;
} inquiry_t;

/* A replay that fails leaves the trace with no work, and the result with a note. */
static bool count_work(inquiry_t *inquiry, size_t index)
{
    job_result_t *trace = &inquiry->result->jobs[index];
    tallies_t *tallies = &inquiry->tallies[index];
    worker_t worker = {.plan = plan_for(inquiry->result, trace)};

    worker.plan.build = &inquiry->metered;
    worker.plan.extras.tallying = true;

    bool ran = replay(&worker, PASS_CHECKED);

    if (ran && worker.status.end == END_FINISHED) {
        trace->work = worker.status.work;
        trace->worst_call = worker.status.worst_call;
        inquiry->profile->traces[index].worst_op = (size_t)worker.status.worst_op;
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
static bool follow_heap(inquiry_t *inquiry, size_t index)
{
    enum { HOLES_FOR_AN_OP = 2, SPARE_HOLES = 1 << 16 };
    const job_result_t *trace = &inquiry->result->jobs[index];
    history_t *history = &inquiry->histories[index];
    size_t length = trace->job.length;
    recording_t recording = {
        &inquiry->watched, {0, length}, WALK_BUDGET, HOLES_FOR_AN_OP * length + SPARE_HOLES};

    if (inquiry->watched.worker && result_can_walk(inquiry->result) &&
        !history_record(history, inquiry->result, trace, &recording))
        return false;
    if (history->done == length)
        return true;
    recording.build = &inquiry->result->build;
    return history_record(history, inquiry->result, trace, &recording);
}

static bool study_trace(void *context, size_t index)
{
    inquiry_t *inquiry = context;

    if (inquiry->result->jobs[index].verdict != VERDICT_VALID)
        return true;
    if (inquiry->metered.worker && !count_work(inquiry, index))
        return false;
    progress_step("profiling");
    return follow_heap(inquiry, index);
}

static double mean_of(visits_t visits)
{
    return visits.blocks ? (double)visits.blocks / (double)visits.calls : NAN;
}

static void find_waste(const inquiry_t *inquiry)
{
    const result_t *result = inquiry->result;
    profile_t *profile = inquiry->profile;
    waste_t *wastes = allocate(result->count, sizeof *wastes);

    profile->shape.align = result->machine->align;
    for (size_t i = 0; i < result->count; i++)
        shape_learn(&profile->shape, &inquiry->histories[i]);
    for (size_t i = 0; i < result->count; i++) {
        const trace_t *trace = result->jobs[i].job.trace;
        const history_t *history = &inquiry->histories[i];

        profile->traces[i].malloc_visits = mean_of(history->malloc_visits);
        profile->traces[i].free_visits = mean_of(history->free_visits);
        profile->traces[i].ceiling =
            trace_stats(trace, profile->shape.align, profile->shape.overhead).best_utilization;
        if (history->done == trace->op_count)
            wastes[i] = waste_of(trace, history, &profile->shape);
    }
    profile->findings = findings_of(result, wastes);
}

static bool find_work(const inquiry_t *inquiry)
{
    result_t *result = inquiry->result;
    profile_t *profile = inquiry->profile;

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
    if (!hotspots_find(&profile->lines, result, &inquiry->metered, inquiry->tallies))
        return false;
    profile->functions = hotspots_by_function(&profile->lines);
    return true;
}

static bool inquire(inquiry_t *inquiry, size_t threads)
{
    result_t *result = inquiry->result;
    unsigned bits = result->build.bits;

    if (!build_worker(&inquiry->metered, result->allocator, result->machine, bits, FLAVOUR_METERED))
        return false;
    if (!build_worker(&inquiry->watched, result->allocator, result->machine, bits, FLAVOUR_WATCHED))
        return false;
    if (!parallel_for(result->count, threads, study_trace, inquiry))
        return false;
    if (inquiry->watched.worker && !find_warnings(result, &inquiry->watched, threads))
        return false;
    if (!find_work(inquiry))
        return false;
    score(result);
    find_waste(inquiry);
    return true;
}

bool profile_make(profile_t *profile, result_t *result, size_t threads)
{
    inquiry_t inquiry = {.profile = profile,
                         .result = result,
                         .tallies = allocate(result->count, sizeof *inquiry.tallies),
                         .histories = allocate(result->count, sizeof *inquiry.histories)};

    *profile = (profile_t){.traces = allocate(result->count, sizeof *profile->traces)};
    progress_begin("profiling", result->count);

    bool made = inquire(&inquiry, threads);

    progress_end();
    return made;
}
