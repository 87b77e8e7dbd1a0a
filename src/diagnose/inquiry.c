/*
 * Finds the cause of each failure. The trace that fails soonest is cut down, and its suspects are
 * put to the test. The other traces are then searched for the same suspect.
 */
#include "diagnose/diagnose_private.h"

#include <assert.h>
#include <stdlib.h>

enum { SHRINK_EFFORT = 400000 };
enum { MOST_INQUIRIES = 2 }; /* traces that are cut down before we give up */

/* A failure, its log, and the suspects in that. */
typedef struct {
    job_result_t job;
    log_t log;
    suspects_t *suspects;
} case_t;

/* What the suspects of a case came to. A suspect that is absent has no kind. */
typedef struct {
    suspect_t culprit, leads[MOST_LEADS];
    test_outcome_t proof;
} finding_t;

typedef struct {
    result_t *result;
    const build_t *watched;
    machine_t brief; /* the result's, with less patience */
    ways_t ways;

    /* The case that is told in full. */
    job_result_t *told;
    case_t small;
    finding_t finding;
    story_t *story;
} inquiry_t;

bool may_have_cause(const job_result_t *job)
{
    const failure_t *failure = &job->failure;

    if (!job_failed(job) || job->job.kind != JOB_TRACE || job_is_hidden(&job->job) ||
        !failure->passes)
        return false;
    if (job_is_giant(&job->job)) /* the log would stop at its first giant block */
        return false;
    return failure->pass < PASS_TIMED && failure->stopped != STOP_TOO_SLOW;
}

/* Close the log either way. A checker that failed must run again, if a mend is to satisfy it. */
static bool record_failure(log_t *log, const inquiry_t *inquiry, const job_result_t *job)
{
    const failure_t *failure = &job->failure;
    plan_t plan = {.build = inquiry->watched, .machine = &inquiry->brief, .job = job->job};

    if (failure->passes == 1 && failure->op < IN_INIT) {
        plan.length = failure->op + 1;
        plan.extras.logs_checker =
            job->verdict == VERDICT_CHECKER_FAILED || failure->status.phase == PHASE_CHECKER;
    }
    return log_record(log, plan, failure->pass, failure->passes);
}

/* Close its log either way. It has no suspects if the watched build does not fail as well. */
static bool open_case(case_t *opened, const inquiry_t *inquiry, const job_result_t *job)
{
    job_result_t again = job_result_start(job->job);

    *opened = (case_t){.job = *job};
    if (!record_failure(&opened->log, inquiry, job))
        return false;
    if (opened->log.worker.passes == job->failure.passes &&
        !judge_pass(&opened->log.worker, NULL, &again))
        opened->suspects = find_suspects(&opened->log, &inquiry->ways, job);
    return true;
}

/* ---- The allocator's ways ---- */

static size_t ops_survived(const job_result_t *job)
{
    if (job->failure.passes > 1)
        return job->job.length;
    return job->failure.op == IN_INIT ? 0 : job->failure.op + 1;
}

/* A trace that fails soon shows too little. The allocator may get further on one of our own. */
static bool try_longer_log(log_t *log, const inquiry_t *inquiry)
{
    enum { ENOUGH_OPS = 100 };
    shape_params_t params = {.seed = 1, .ops = 2 * ENOUGH_OPS, .sizes = {8, 512}, .lifetime = 8};
    trace_t *trace = allocate(1, sizeof *trace);
    log_t other = {0};

    if (log->worker.status.returned >= ENOUGH_OPS || log->worker.passes > 1)
        return true;
    if (!trace_generate(shape_named("uniform"), params, trace))
        return false;

    job_result_t job = job_result_start(job_of_trace(trace, inquiry->brief.heap));
    bool ran = check_job(&inquiry->result->build, &inquiry->brief, &job);

    if (job.verdict == VERDICT_VALID)
        job.failure = (failure_t){.op = trace->op_count - 1, .passes = 1};
    if (ran && job.failure.passes && ops_survived(&job) > 2 * log->worker.status.returned + 2) {
        ran = record_failure(&other, inquiry, &job);
        log_close(log);
        *log = other;
    }
    return ran;
}

/* They are learnt from the trace that got furthest. */
static bool learn_ways(inquiry_t *inquiry)
{
    const result_t *result = inquiry->result;
    const job_result_t *furthest = NULL;
    ways_t *ways = &inquiry->ways;
    log_t log;

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (may_have_cause(it) && (!furthest || ops_survived(it) > ops_survived(furthest)))
            furthest = it;
    assert(furthest);

    bool ran = record_failure(&log, inquiry, furthest) && try_longer_log(&log, inquiry);

    ways->links.width = inquiry->watched->bits / 8;
    if (ran) {
        ways->inferred = blocks_infer(&log);
        ways->format = assume_usual_tags(ways->inferred, &log);
        learn_helpers(ways, &log);
    }
    if (ways->format.header)
        ways->links = links_infer(&log, &ways->format);
    log_close(&log);
    return ran;
}

/* ---- Weighing the suspects ---- */

/* The one from the last call comes after the others. */
static const suspect_t *suspect_at(const suspects_t *suspects, size_t index)
{
    assert(index <= suspects->count);
    return index < suspects->count ? &suspects->items[index] : &suspects->last_call;
}

/* The function that is blamed, or with `outward` its caller. It is the same number in every log. */
static uint64_t function_blamed(const case_t *it, const suspect_t *suspect, bool outward)
{
    const shared_t *shared = &it->log.worker.shared;

    return site_at(shared, outward ? frame_of(shared, suspect->site) : suspect->site)->function;
}

static void add_lead(finding_t *finding, const log_t *log, const suspect_t *suspect)
{
    for (suspect_t *lead = finding->leads; lead < finding->leads + MOST_LEADS; lead++) {
        if (!lead->kind)
            *lead = *suspect;
        if (suspects_are_alike(lead, log, suspect, log))
            return;
    }
}

/* When a realloc loses data, its copy outranks all but a block that is too small. */
static bool is_outranked(const suspect_t *suspect, const suspect_t *last_call)
{
    bool is_of_copy = last_call->kind == CAUSE_NO_COPY || last_call->kind == CAUSE_WRONG_COPY;

    return suspect != last_call && is_of_copy && last_call->proof == PROOF_EVIDENT &&
           suspect->proof != PROOF_FIT;
}

static uint64_t function_reading(const case_t *it, const suspect_t *suspect)
{
    const shared_t *shared = &it->log.worker.shared;

    return site_at(shared, shared->accesses[suspect->reader].site)->function;
}

/*
 * A word that the allocator did not write may lack its store, or be read from a wrong address. No
 * mend tells which. Where no layout is known, nor is a missing mark; and a short copy may have
 * followed a size that was recorded wrongly.
 */
static bool has_known_author(const inquiry_t *inquiry, const case_t *it, const suspect_t *suspect)
{
    const access_t *blamed = &it->log.worker.shared.accesses[suspect->access];

    if (suspect->kind == CAUSE_UNWRITTEN)
        return suspect->access == suspect->reader || blamed->kind == ACCESS_GROW;
    if (suspect->kind == CAUSE_UNTAKEN)
        return inquiry->ways.format.header != 0;
    if (suspect->kind == CAUSE_WRONG_COPY && suspect->bytes < suspect->wanted)
        return inquiry->ways.inferred.header != 0;
    return suspect->kind != CAUSE_PAYLOAD;
}

/*
 * Mending a consequence ends the failure too. So a suspect is no cause while it may follow from an
 * earlier one in another function: one that was not cleared, that left the same word wrong, or that
 * gave the suspect's function an unwritten word to work with.
 */
static bool may_be_consequence(const finding_t *finding, const case_t *it, const suspect_t *suspect)
{
    const suspect_t *lead = &finding->leads[0];
    uint64_t function = function_blamed(it, suspect, false);

    if (lead->kind && lead->since < suspect->since && function_blamed(it, lead, false) != function)
        return true;
    for (size_t i = 0; i < it->suspects->count; i++) {
        const suspect_t *earlier = &it->suspects->items[i];

        if (earlier->since >= suspect->since || function_blamed(it, earlier, false) == function)
            continue;
        if (earlier->kind == CAUSE_BREACH && earlier->breach == suspect->breach &&
            earlier->wrong.word.address == suspect->wrong.word.address)
            return true;
        if (earlier->kind == CAUSE_UNWRITTEN && suspect->kind == CAUSE_BREACH &&
            function_reading(it, earlier) == function)
            return true;
    }
    return false;
}

static bool weigh(finding_t *finding, const inquiry_t *inquiry, const case_t *it)
{
    *finding = (finding_t){0};
    for (size_t i = 0; it->suspects && i <= it->suspects->count; i++) {
        const suspect_t *suspect = suspect_at(it->suspects, i);
        test_outcome_t outcome;

        if (!suspect->kind || is_outranked(suspect, &it->suspects->last_call))
            continue;
        if (finding->leads[MOST_LEADS - 1].kind && may_be_consequence(finding, it, suspect))
            continue;
        if (!experiment(&outcome, &it->log, &inquiry->ways, suspect))
            return false;
        if (outcome.bearing == BEARING_PROVEN && has_known_author(inquiry, it, suspect) &&
            !may_be_consequence(finding, it, suspect)) {
            *finding = (finding_t){.culprit = *suspect, .proof = outcome};
            return true;
        }
        if (outcome.bearing != BEARING_NONE)
            add_lead(finding, &it->log, suspect);
    }
    return true;
}

/* ---- The story ---- */

static void name_witnesses(story_t *story, const inquiry_t *inquiry, const atlas_t *atlas)
{
    const suspect_t *culprit = &inquiry->finding.culprit;
    const suspects_t *suspects = inquiry->small.suspects;
    const links_t *links = &inquiry->ways.links;

    for (size_t i = 0; i < MOST_WORDS && culprit->words[i].word.role; i++)
        story->witnesses[story->witness_count++] = name_witness(atlas, links, &culprit->words[i]);
    for (size_t i = 0; !culprit->kind && suspects && i < suspects->last_read_count; i++)
        story->witnesses[story->witness_count++] =
            name_witness(atlas, links, &suspects->last_read[i]);
    story->trial = inquiry->finding.proof.trial;
    story->trial_bytes = inquiry->finding.proof.mend;
    if (story->trial == TRIAL_MENDED_WORD) {
        sighting_t mended = {culprit->wrong.word, inquiry->finding.proof.mend, NO_WRITER};

        story->mended = name_witness(atlas, links, &mended);
        story->more_mended = inquiry->finding.proof.patches - 1;
    }
}

/* With no layout to go by, the allocator's own mm_walk can still show when the heap goes wrong. */
static bool ask_walk(story_t *story, const inquiry_t *inquiry)
{
    plan_t plan = inquiry->small.log.worker.plan;
    log_t log;
    atlas_t atlas;

    if (story->format.header || story->cause.kind ||
        !symbols_export(&plan.build->symbols, "mm_walk"))
        return true;
    plan.extras.checks_walks = story->used_walk = true;
    plan.extras.logs_checker = false;

    bool ran = log_record(&log, plan, PASS_CHECKED, story->passes) && atlas_open(&atlas, &log);
    suspect_t suspect = blame_walk(&log);

    if (ran && suspect.kind) {
        story->leads[1] = story->leads[0];
        story->leads[0] = name_suspect(&atlas, &suspect);
    }
    log_close(&log);
    return ran;
}

static bool write_story(inquiry_t *inquiry)
{
    const case_t *small = &inquiry->small;
    const worker_t *worker = &small->log.worker;
    story_t *story = allocate(1, sizeof *story);
    atlas_t atlas;

    if (!atlas_open(&atlas, &small->log))
        return false;
    *story = (story_t){.trace = *small->job.job.trace,
                       .is_cut = small->job.job.trace != inquiry->told->job.trace,
                       .passes = small->job.failure.passes,
                       .verdict = small->job.verdict,
                       .failing_op = small->job.failure.op,
                       .returned = allocate((size_t)worker->orders.length, sizeof *story->returned),
                       .format = inquiry->ways.inferred,
                       .assumed = inquiry->ways.format,
                       .links = inquiry->ways.links};
    story->trace.op_count = (size_t)worker->orders.length;
    for (size_t op = 0; op < worker->status.returned; op++)
        story->returned[op] = spot_at(&atlas, worker->shared.addresses[op]);
    story->cause = name_suspect(&atlas, &inquiry->finding.culprit);
    for (size_t i = 0; i < MOST_LEADS; i++)
        story->leads[i] = name_suspect(&atlas, &inquiry->finding.leads[i]);
    name_witnesses(story, inquiry, &atlas);
    inquiry->story = story;
    return ask_walk(story, inquiry);
}

/* Leaves `small` as it is if the trace does not fail alike twice. */
static bool cut_down(job_result_t *small, const inquiry_t *inquiry)
{
    const build_t *build = &inquiry->result->build;
    trace_t *smallest = allocate(1, sizeof *smallest);

    if (!shrink(build, &inquiry->brief, small, &(shrink_limits_t){.effort = SHRINK_EFFORT},
                smallest))
        return true;

    job_result_t again = job_result_start(job_of_trace(smallest, inquiry->brief.heap));

    if (!check_job(build, &inquiry->brief, &again))
        return false;
    if (may_have_cause(&again))
        *small = again;
    return true;
}

/* A cause that is found at a second look must not contradict what the first could not clear. */
static bool is_worth_telling(const inquiry_t *inquiry, const case_t *it, const finding_t *finding)
{
    const suspect_t *lead = &inquiry->finding.leads[0];

    if (!inquiry->told)
        return true;
    if (!finding->culprit.kind)
        return false;
    return lead->proof == PROOF_NONE || function_blamed(&inquiry->small, lead, false) ==
                                            function_blamed(it, &finding->culprit, false);
}

/* Looks at a job's failure as `shown`, which is that or its short form, and may take it as told. */
static bool inquire_into(inquiry_t *inquiry, job_result_t *job, const job_result_t *shown)
{
    finding_t finding = {0};
    case_t opened;
    bool ran = open_case(&opened, inquiry, shown) && weigh(&finding, inquiry, &opened);

    if (!ran || !is_worth_telling(inquiry, &opened, &finding)) {
        log_close(&opened.log);
        return ran;
    }
    log_close(&inquiry->small.log);
    inquiry->told = job;
    inquiry->small = opened;
    inquiry->finding = finding;
    return true;
}

/* A short trace can crowd the cause and its effect into one call, where the whole one does not. */
static bool inquire_into_both(inquiry_t *inquiry, job_result_t *job)
{
    job_result_t small = *job;

    if (!cut_down(&small, inquiry) || !inquire_into(inquiry, job, &small))
        return false;
    if (inquiry->finding.culprit.kind || small.job.trace == job->job.trace)
        return true;
    return inquire_into(inquiry, job, job);
}

/* The one that fails soonest; but after one that gave no cause, with another verdict. Or NULL. */
static job_result_t *next_to_inquire_into(const inquiry_t *inquiry)
{
    const result_t *result = inquiry->result;
    job_result_t *best = NULL;

    for (job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (!may_have_cause(it) || (inquiry->told && it->verdict == inquiry->told->verdict))
            continue;
        if (!best || ops_survived(it) < ops_survived(best))
            best = it;
    }
    return best;
}

/* ---- Each failing trace ---- */

/* The op of the whole trace that one of the short trace's was. */
static size_t op_in_whole(const inquiry_t *inquiry, size_t op)
{
    const trace_t *whole = inquiry->told->job.trace;
    size_t found = 0;

    if (op == IN_INIT)
        return op;
    while (found + 1 < whole->op_count &&
           whole->origins[found].line != inquiry->story->trace.origins[op].line)
        found++;
    return found;
}

/* One of the short trace's suspects, as it is found in a whole trace. */
typedef struct {
    const suspect_t *suspect; /* NULL if there is none like it */
    bool is_proven;
} match_t;

/* For the trace that was cut down, it must have the same caller too, and needs no second proof. */
static bool find_match(match_t *match, const inquiry_t *inquiry, const case_t *it,
                       const suspect_t *wanted, bool is_told)
{
    bool is_culprit = wanted == &inquiry->finding.culprit;

    *match = (match_t){NULL, false};
    for (size_t i = 0;
         wanted->kind && it->suspects && i <= it->suspects->count && !match->is_proven; i++) {
        const suspect_t *suspect = suspect_at(it->suspects, i);
        test_outcome_t outcome = {.bearing = BEARING_UNCLEAR};

        if (!suspects_are_alike(suspect, &it->log, wanted, &inquiry->small.log))
            continue;
        if (is_told &&
            function_blamed(it, suspect, true) != function_blamed(&inquiry->small, wanted, true))
            continue;
        if (is_culprit && !experiment(&outcome, &it->log, &inquiry->ways, suspect))
            return false;
        if (outcome.bearing == BEARING_PROVEN || !match->suspect)
            *match = (match_t){suspect, outcome.bearing == BEARING_PROVEN};
    }
    if (is_told && is_culprit && match->suspect)
        match->is_proven = true;
    return true;
}

/* What the short trace showed holds for the trace that it was cut from. */
static cause_t carry_over(const inquiry_t *inquiry, cause_t cause)
{
    if (cause.kind && inquiry->story->is_cut) {
        cause.op = op_in_whole(inquiry, cause.op);
        cause.cut_to = inquiry->story->trace.op_count;
    }
    return cause;
}

/* A loop that reads nothing leaves no trace in the log, but then this build stops inside it. */
static bool locate_loop(call_stack_t *loop, const case_t *it, const atlas_t *atlas)
{
    const worker_t *worker = &it->log.worker;

    if (!it->suspects || it->job.failure.stopped != STOP_HUNG)
        return true;
    if (worker->stopped == STOP_HUNG)
        return locate_stack(loop, worker->plan.build, &worker->status);
    *loop = stack_at(atlas, it->suspects->loop_site);
    return true;
}

static bool diagnose_case(diagnosis_t *diagnosis, const inquiry_t *inquiry, const case_t *it,
                          bool is_told)
{
    size_t lead_count = 0;
    match_t match;
    atlas_t atlas;

    if (!atlas_open(&atlas, &it->log) ||
        !find_match(&match, inquiry, it, &inquiry->finding.culprit, is_told))
        return false;
    if (match.is_proven)
        diagnosis->cause = name_suspect(&atlas, match.suspect);
    else if (match.suspect)
        diagnosis->leads[lead_count++] = name_suspect(&atlas, match.suspect);
    else if (is_told)
        diagnosis->cause = carry_over(inquiry, inquiry->story->cause);
    if (is_told && inquiry->story->leads[0].kind == CAUSE_WALK)
        diagnosis->leads[lead_count++] = carry_over(inquiry, inquiry->story->leads[0]);
    for (size_t i = 0; i < MOST_LEADS && lead_count < MOST_LEADS && inquiry->finding.leads[i].kind;
         i++) {
        if (!find_match(&match, inquiry, it, &inquiry->finding.leads[i], is_told))
            return false;
        if (match.suspect)
            diagnosis->leads[lead_count] = name_suspect(&atlas, match.suspect);
        else if (is_told)
            diagnosis->leads[lead_count] = carry_over(inquiry, inquiry->story->leads[lead_count]);
        if (diagnosis->leads[lead_count].kind)
            lead_count++;
    }
    return locate_loop(&diagnosis->loop, it, &atlas);
}

static bool diagnose_trace(void *context, size_t index)
{
    const inquiry_t *inquiry = context;
    job_result_t *job = &inquiry->result->jobs[index];
    diagnosis_t *diagnosis = allocate(1, sizeof *diagnosis);
    case_t opened;

    if (!may_have_cause(job))
        return true;

    /* One loop has shown that it logs nothing. To wait for each of the others would tell no more.
     */
    if (job != inquiry->told && job->failure.stopped == STOP_HUNG &&
        inquiry->small.log.worker.stopped == STOP_HUNG)
        return true;

    bool ran = open_case(&opened, inquiry, job) &&
               diagnose_case(diagnosis, inquiry, &opened, job == inquiry->told);

    log_close(&opened.log);
    if (job == inquiry->told)
        diagnosis->story = inquiry->story;
    job->failure.diagnosis = diagnosis;
    return ran;
}

bool find_causes(result_t *result, const build_t *watched, size_t threads)
{
    inquiry_t inquiry = {.result = result, .watched = watched, .brief = *result->machine};

    if (!next_to_inquire_into(&inquiry))
        return true;
    inquiry.brief.seconds = REPLAY_SECONDS;
    inquiry.brief.call_ms = smaller_of(inquiry.brief.call_ms, REPLAY_CALL_MS);

    bool ran = learn_ways(&inquiry);

    for (size_t i = 0; ran && i < MOST_INQUIRIES && !inquiry.finding.culprit.kind; i++) {
        job_result_t *job = next_to_inquire_into(&inquiry);

        if (job)
            ran = inquire_into_both(&inquiry, job);
    }
    if (ran)
        ran =
            write_story(&inquiry) && parallel_for(result->count, threads, diagnose_trace, &inquiry);
    log_close(&inquiry.small.log);
    return ran;
}
