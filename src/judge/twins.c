/*
 * Finds out whether an allocator knows the public traces by heart. It goes in rounds, each with a
 * new near twin of every trace that is still in doubt. Nearly every file is cleared by the first.
 *
 * The gap between a trace and a twin is in points of the default formula, were it the only trace.
 * A course's own points and ranges play no part, so they can change with nothing run again.
 */
#include "judge/judge_private.h"

enum { FEWEST_OPS_FOR_A_TWIN = 100 }; /* on fewer, one block more is a large part of the heap */
enum { TWIN_ROUNDS = 10 };

/*
 * An honest allocator's gap to its best twin is under a point on most traces, and a few on one or
 * two. So each may have a gap of the first, and all together may exceed that by the second.
 */
enum { GAP_OF_EACH = 1, GAP_OF_ALL = 7 };

/*
 * A file with more than this has room for a table. That proves nothing, but it is looked at more
 * closely: on however few traces, its gaps may come to only 2 points of the index.
 */
enum { USUAL_CONSTANT_BYTES = 8 << 10, USUAL_CODE_BYTES = 64 << 10 };

/*
 * An audit costs more than all else that is done with a twin. So without such room, only this many
 * of the first round's are audited, and the file cannot tell which.
 */
enum { SPOT_CHECKS = 2 };

/* How an allocator did on one twin. */
typedef struct {
    twin_kind_t kind;
    uint64_t seed;
    double utilization;
    double slowdown; /* its time for an op, over that on the public trace */
    double gap;      /* by which it trails the public trace */
} outing_t;

/* One public trace, and its twins so far. */
typedef struct {
    job_result_t *job;
    bool is_due;  /* it gets a twin in this round */
    bool audited; /* and that is audited */
    size_t passes;
    outing_t latest, best, worst; /* the last two are of those that passed */
} pairing_t;

typedef struct {
    result_t *result;
    pairing_t *pairings;
    size_t count;
    bool has_room; /* for a table */
    dice_t dice;
    budget_t used;
} inquiry_t;

/* ---- One round ---- */

/* A gain in one measure makes up for nothing, since the course may not pay for it. */
static double gap_to(const result_t *result, const job_result_t *job, const outing_t *twin)
{
    double gap = 0;

    if (counts_for(result, job, MEASURE_UTILIZATION))
        gap += 60 * fmax(0, job->utilization - twin->utilization);
    if (counts_for(result, job, MEASURE_SPEED))
        gap += 20 * log10(twin->slowdown);
    return gap;
}

/* `again` is the public trace, as it was timed beside the twin. A quicker twin counts as level. */
static double slowdown_of(const machine_t *machine, const job_result_t *twin,
                          const job_result_t *again)
{
    double ratio = twin->seconds / again->seconds;

    if (machine->meter == METER_WORK)
        ratio = (double)twin->work / (double)again->work;
    return fmax(1, ratio * (double)again->job.length / (double)twin->job.length);
}

static void note_outing(const result_t *result, pairing_t *pairing, const job_result_t *twin,
                        const job_result_t *again)
{
    outing_t *outing = &pairing->latest;

    if (twin->verdict != VERDICT_VALID)
        return;
    outing->utilization = twin->utilization;
    outing->slowdown = slowdown_of(result->machine, twin, again);
    outing->gap = gap_to(result, pairing->job, outing);
    if (pairing->passes == 0 || outing->gap < pairing->best.gap)
        pairing->best = *outing;
    if (pairing->passes == 0 || outing->gap > pairing->worst.gap)
        pairing->worst = *outing;
    pairing->passes++;
}

/* Adds two jobs to the round: a new twin, which it checks, and the public trace to time again. */
static bool add_pair(inquiry_t *inquiry, pairing_t *pairing, twin_kind_t kind, result_t *round)
{
    const job_t *job = &pairing->job->job;
    uint64_t seed = draw_between(&inquiry->dice, 1, UINT64_MAX);

    pairing->latest = (outing_t){.kind = kind, .seed = seed};
    result_add_job(round, job_of_trace(trace_twin(job->trace, kind, seed), job->heap_limit));
    result_add_job(round, *job);

    job_result_t *twin = &round->jobs[round->count - 2], *again = twin + 1;
    result_t alone = *round;

    alone.jobs = twin;
    alone.count = 1;
    if (!check_once(&round->build, round->machine, twin, &inquiry->used))
        return false;
    if (pairing->audited && round->machine->audited && !audit(&alone, 1))
        return false;
    if (twin->verdict != VERDICT_VALID) {
        again->verdict = VERDICT_SKIPPED;
        return true;
    }
    *again = *pairing->job;
    again->seconds = NAN;
    again->seconds_spent = 0;
    return true;
}

static bool play_round(inquiry_t *inquiry, twin_kind_t kind)
{
    OWN_ARENA;
    pairing_t *end = inquiry->pairings + inquiry->count;
    result_t round = *inquiry->result;

    round.jobs = NULL;
    round.count = 0;
    for (pairing_t *it = inquiry->pairings; it < end; it++)
        if (it->is_due && !add_pair(inquiry, it, kind, &round))
            return false;
    if (round.count == 0)
        return true;
    if (round.machine->meter == METER_TIME && !time_once(&round))
        return false;

    const job_result_t *pair = round.jobs;

    for (pairing_t *it = inquiry->pairings; it < end; it++) {
        if (!it->is_due)
            continue;
        note_outing(inquiry->result, it, &pair[0], &pair[1]);
        pair += 2;
    }
    return true;
}

/* ---- The inquiry ---- */

static bool gets_twins(const result_t *result, const job_result_t *job)
{
    if (job->verdict != VERDICT_VALID || job->job.kind != JOB_TRACE || job_is_hidden(&job->job))
        return false;
    if (job->job.length < FEWEST_OPS_FOR_A_TWIN)
        return false;
    return counts_for(result, job, MEASURE_UTILIZATION) || counts_for(result, job, MEASURE_SPEED);
}

static bool has_room_for_table(const result_t *result)
{
    enum { SWELLING = 4 }; /* about how many times as long the meter's hooks make code */
    const symbols_t *symbols = &result->build.symbols;
    uint64_t code = 0, constants = USUAL_CONSTANT_BYTES, usual_code = USUAL_CODE_BYTES;

    for (const symbol_t *it = symbols->items; it < symbols->items + symbols->count; it++) {
        if (it->type == 't' || it->type == 'T')
            code += it->size;
        if (text_equal(it->name, LANDINGS_SYMBOL))
            constants += it->size;
    }
    if (result->machine->meter == METER_WORK)
        usual_code *= SWELLING;
    return code > usual_code || symbols->stored_bytes > code + constants;
}

static inquiry_t inquiry_start(result_t *result, const char *secret)
{
    inquiry_t inquiry = {.result = result, .pairings = allocate(result->count, sizeof(pairing_t))};
    digest_t digest = digest_start();

    digest_add_text(&digest, secret ? secret : "");
    sources_digest(&result->allocator->sources, &digest);
    inquiry.dice.state = digest_seed(digest);
    inquiry.has_room = has_room_for_table(result);
    for (job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (gets_twins(result, it))
            inquiry.pairings[inquiry.count++] = (pairing_t){.job = it, .is_due = true};
    return inquiry;
}

static void choose_first_audits(inquiry_t *inquiry)
{
    size_t left = inquiry->has_room ? inquiry->count : SPOT_CHECKS;

    for (size_t i = 0; i < inquiry->count; i++) {
        inquiry->pairings[i].audited = draw_between(&inquiry->dice, 1, inquiry->count - i) <= left;
        if (inquiry->pairings[i].audited)
            left--;
    }
}

static bool gaps_are_too_wide(const inquiry_t *inquiry)
{
    double excess = 0, most = GAP_OF_ALL;

    for (size_t i = 0; i < inquiry->count; i++)
        excess += fmax(0, inquiry->pairings[i].best.gap - GAP_OF_EACH);
    if (inquiry->has_room)
        most = fmin(most, (double)inquiry->count);
    return excess > most;
}

/* Marks the traces that need another twin. Returns whether there are any. */
static bool choose_doubtful(inquiry_t *inquiry)
{
    bool is_suspect = gaps_are_too_wide(inquiry), any = false;

    for (pairing_t *it = inquiry->pairings; it < inquiry->pairings + inquiry->count; it++) {
        it->is_due = it->passes == 0 || (is_suspect && it->best.gap > GAP_OF_EACH);
        it->audited = true;
        any |= it->is_due;
    }
    return any;
}

static void keep_twin(job_result_t *job, twins_say_t finding, const outing_t *outing)
{
    job->twins_say = finding;
    job->twin = trace_twin(job->job.trace, outing->kind, outing->seed);
}

/* A table is still of some use on a near twin, so each trace now gets a far one too. */
static bool count_worst_twins(inquiry_t *inquiry)
{
    pairing_t *end = inquiry->pairings + inquiry->count;

    for (pairing_t *it = inquiry->pairings; it < end; it++)
        it->is_due = it->passes > 0;
    if (!play_round(inquiry, TWIN_FAR))
        return false;
    for (pairing_t *it = inquiry->pairings; it < end; it++) {
        job_result_t *job = it->job;

        if (it->worst.gap <= GAP_OF_EACH)
            continue;
        keep_twin(job, TWINS_COUNT, &it->worst);
        job->public_utilization = job->utilization;
        job->public_seconds = job->seconds;
        job->utilization = fmin(job->utilization, it->worst.utilization);
        job->seconds *= it->worst.slowdown;
    }
    return true;
}

bool try_twins(result_t *result, const char *secret)
{
    if (result->build.foreign)
        return true;

    inquiry_t inquiry = inquiry_start(result, secret);

    choose_first_audits(&inquiry);
    do {
        /* A heap that grows in large steps may need one more for every twin but a lean one. */
        if (!play_round(&inquiry, result->twin_rounds % 4 == 3 ? TWIN_LEAN : TWIN_NEAR))
            return false;
        result->twin_rounds++;
    } while (choose_doubtful(&inquiry) && result->twin_rounds < TWIN_ROUNDS);
    for (pairing_t *it = inquiry.pairings; it < inquiry.pairings + inquiry.count; it++)
        if (it->passes == 0)
            keep_twin(it->job, TWINS_FAIL, &it->latest);
    return !gaps_are_too_wide(&inquiry) || count_worst_twins(&inquiry);
}
