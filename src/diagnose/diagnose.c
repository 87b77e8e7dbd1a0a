/* Adds to each failure the line to blame, its stack and a hint; and warns of bugs that pass. */
#include "diagnose/diagnose_private.h"

#include <inttypes.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"

/* ---- Hints ---- */

/* Each function here knows one pattern of evidence, and what it suggests. */

static char *second_replay(const result_t *result, const job_result_t *trace)
{
    const char *init = name_in_file(&result->build, "mm_init");

    if (trace->failure.passes < 2 || trace->failure.stopped == STOP_TOO_SLOW)
        return NULL;
    return text_format("it passed once, and failed after a second %s. Look for a global or "
                       "static variable that %s does not reset.",
                       init, init);
}

static char *giant_blocks(const result_t *result, const job_result_t *trace)
{
    (void)result;
    if (!job_is_giant(&trace->job) || trace->failure.op >= IN_INIT)
        return NULL;
    if (trace->verdict == VERDICT_TIMEOUT)
        return text_copy("this trace has giant blocks. memcpy and memset pass over their untouched "
                         "pages, but a loop of your own does not.");
    return text_copy("this trace needs a heap of over 2 GiB. Look for a size that is kept in an "
                     "int, an unsigned or a 4-byte header, or passed as one.");
}

static char *after_refusal(const result_t *result, const job_result_t *trace)
{
    verdict_t verdict = trace->verdict;

    if (!trace->failure.status.refusals || !memory_source_of(&result->build))
        return NULL;
    if (verdict != VERDICT_CRASH && verdict != VERDICT_OUTSIDE_HEAP &&
        verdict != VERDICT_MISALIGNED && verdict != VERDICT_EXITED)
        return NULL;
    return text_format("before this, %s refused a request and returned %s. Is that "
                       "checked for? The heap had %s of its limit of %s.",
                       memory_source_of(&result->build), refusal_of(&result->build),
                       text_size(trace->failure.status.heap_size).text,
                       text_size(trace->job.heap_limit).text);
}

/* Whether the compiler saw a pointer go to or from an integer that is too small for it. */
static bool warned_of_cut(const char *messages)
{
    while (messages && *messages) {
        char *line = text_next_line(&messages);

        if (strstr(line, "pointer-to-int-cast") || strstr(line, "int-to-pointer-cast"))
            return true;
        if (strstr(line, "int-conversion") && !strstr(line, "long"))
            return true;
    }
    return false;
}

/* The heap starts at a multiple of 2^32, so a cut pointer looks like an offset into it. */
static char *cut_pointer(const result_t *result, const job_result_t *trace)
{
    const status_t *status = &trace->failure.status;
    bool no_better_at_32 = result->both_sizes && !result->untried_32_bits;

    if (result->build.bits != 64 || status->end == END_STOPPED)
        return NULL;
    if (!status->address || status->address > status->heap_size)
        return NULL;
    if (status->address < NEAR_NULL && (no_better_at_32 || !warned_of_cut(result->build.messages)))
        return NULL;
    return text_copy(
        "that address may be what is left of a heap address when it is cut to 32 bits. A "
        "pointer needs 8 bytes here: look for one kept in an int, or in a 4-byte word.");
}

static char *mostly_free(const result_t *result, const job_result_t *trace)
{
    const failure_t *failure = &trace->failure;
    uint64_t live = 0, heap = failure->status.heap_size;

    (void)result;
    if (trace->verdict != VERDICT_OUT_OF_MEMORY || !failure->status.refusals ||
        failure->op >= IN_INIT || trace->job.kind != JOB_TRACE)
        return NULL;

    const op_t *ops = trace->job.trace->ops;

    for (size_t i = 0; i < failure->op; i++)
        live += ops[i].size - (ops[i].block == NO_BLOCK ? 0 : ops[ops[i].block].size);
    if (live + ops[failure->op].size > heap / 2)
        return NULL;
    return text_format("only %s of that heap was live payload. Freed blocks are not being reused: "
                       "are they put back where a search finds them, and merged?",
                       text_size(live).text);
}

/* A likely cause, in a new string, but only where the evidence points to one. Otherwise NULL. */
static char *hint_for(const result_t *result, const job_result_t *trace)
{
    static char *(*const hints[])(const result_t *, const job_result_t *) = {
        second_replay, giant_blocks, after_refusal, cut_pointer, mostly_free};
    char *hint = NULL;

    if (result->allocator->family != FAMILY_ALLOCATORS)
        return NULL;
    for (size_t i = 0; i < COUNT(hints) && !hint; i++)
        hint = hints[i](result, trace);
    return hint;
}

/* ---- Warnings ---- */

/* Looks through the log of accesses for reads of words never written, and copies that overlap. */

enum { MOST_WARNINGS = 5 };

typedef struct {
    result_t *result;
    const build_t *watched;
} warning_search_t;

typedef struct {
    size_t accesses[MOST_WARNINGS], ops[MOST_WARNINGS], count;
} finds_t;

static bool is_overlapping_memcpy(const access_t *access)
{
    if (access->kind != ACCESS_MEMCPY || access->address == access->value)
        return false;
    return access->address - access->value < access->size ||
           access->value - access->address < access->size;
}

/* Each line of code is named once. */
static void look_for_warning(void *context, const playback_t *playback, size_t index)
{
    finds_t *finds = context;
    const access_t *access = &playback->accesses[index];
    const site_t *sites = playback->log->worker.shared.sites;
    uint32_t writer;
    bool is_unwritten = playback_misreads(playback, access, &writer) && writer == NO_WRITER;

    if (finds->count == MOST_WARNINGS || (!is_unwritten && !is_overlapping_memcpy(access)))
        return;
    for (size_t i = 0; i < finds->count; i++)
        if (sites[playback->accesses[finds->accesses[i]].site % SITE_COUNT].code ==
            sites[access->site % SITE_COUNT].code)
            return;
    finds->accesses[finds->count] = index;
    finds->ops[finds->count++] = playback->op;
}

static bool copies_new_size(const job_result_t *job, const access_t *copy, size_t op)
{
    const op_t *ops = job->job.trace->ops;

    if (op >= IN_INIT || ops[op].block == NO_BLOCK)
        return false;
    return copy->size >= ops[op].size && ops[op].size > ops[ops[op].block].size;
}

static bool add_warning(job_result_t *job, const log_t *log, size_t index, size_t op)
{
    const access_t *access = &log->worker.shared.accesses[index];
    phrase_t address = describe_address(&log->worker, access->address);
    warning_t warning = {.cause.op = op};

    if (!locate_access(&warning.cause, log, index))
        return false;
    if (!warning.cause.stack.count)
        return true;
    if (access->kind == ACCESS_LOAD) {
        warning.kind = "unwritten-read";
        warning.cause.message =
            text_format("%s read %s, which nothing has written",
                        describe_frame(warning.cause.stack.frames).text, address.text);
    } else {
        warning.kind = "overlapping-memcpy";
        warning.cause.message =
            text_format("%s gave memcpy ranges that overlap, at %s; %s",
                        describe_frame(warning.cause.stack.frames).text, address.text,
                        copies_new_size(job, access, op)
                            ? "it copies the new size, which is more than the old block holds"
                            : "use memmove");
    }
    job->warnings = grow(job->warnings, job->warning_count, sizeof warning);
    job->warnings[job->warning_count++] = warning;
    return true;
}

static bool search_trace(void *context, size_t index)
{
    const warning_search_t *inquiry = context;
    job_result_t *job = &inquiry->result->jobs[index];
    plan_t plan = plan_for(inquiry->result, job);
    finds_t finds = {0};
    log_t log;

    if (job->verdict != VERDICT_VALID || job->job.kind != JOB_TRACE || job_is_hidden(&job->job))
        return true;
    plan.build = inquiry->watched;

    bool ran = log_record(&log, plan, 1);

    if (ran) {
        playback_t playback = playback_start(&log);

        while (playback_next(&playback, look_for_warning, &finds))
            continue;
        playback_free(&playback);
    }
    for (size_t i = 0; ran && i < finds.count; i++)
        ran = add_warning(job, &log, finds.accesses[i], finds.ops[i]);
    log_close(&log);
    return ran;
}

bool find_warnings(result_t *result, const build_t *watched, size_t threads)
{
    return parallel_for(result->count, threads, search_trace, &(warning_search_t){result, watched});
}

/* ---- The diagnosis ---- */

/*
 * Finds the line to blame, by replaying a failed trace on another build: an unoptimized one for a
 * true stack, or one that reports its stores. Only failures pay for this. If the replay does not
 * fail alike, what the first run showed stands.
 */

typedef struct {
    result_t *result;
    bool wants_story;
    build_t debug, watched;
} diagnosis_t;

/* A failure in the audit has its hint already, and no ordinary replay would repeat it. */
static bool wants_diagnosis(const job_result_t *job)
{
    return job_failed(job) && !job->failure.hint;
}

static bool wants_store(const failure_t *failure)
{
    return failure->status.end == END_PAYLOAD_CHANGED || failure->status.end == END_STRAY_WRITE;
}

static bool wants_stack(const failure_t *failure)
{
    return (failure->status.frame_count || failure->fatal_mapping) && !wants_store(failure) &&
           failure->stopped != STOP_TOO_SLOW;
}

/* Replaces the failure's place and stack, unless none of the frames is the allocator's. */
static bool locate_failure(failure_t *failure, const status_t *status, const build_t *build)
{
    if (!locate_stack(&failure->stack, build, status))
        return false;
    if (failure->stack.count)
        failure->place = failure->stack.frames[0];
    return true;
}

/* Makes the passes that led to the failure. Leaves the worker to be closed. */
static bool repeat_failure(worker_t *worker, const build_t *build, const machine_t *machine,
                           const job_result_t *job)
{
    const failure_t *failure = &job->failure;
    pass_t pass = failure->pass;

    if (pass == PASS_DEEP && failure->status.phase != PHASE_CHECKER)
        pass = PASS_CHECKED; /* only a checker that is the culprit has to run again */
    *worker = (worker_t){.plan = {.build = build,
                                  .machine = machine,
                                  .job = job->job,
                                  .extras.fatal_mapping = failure->fatal_mapping,
                                  .extras.watching = failure->status.end == END_PAYLOAD_CHANGED,
                                  .extras.watched_block = failure->status.damage.block,
                                  .extras.watched_offset = failure->status.damage.offset}};
    do {
        if (!replay(worker, pass))
            return false;
    } while (worker->answered && worker->passes < failure->passes);
    return true;
}

static bool find_stack(const diagnosis_t *diagnosis, job_result_t *job)
{
    const result_t *result = diagnosis->result;
    failure_t *failure = &job->failure;
    machine_t brief = *result->machine;
    worker_t worker;

    if (!locate_failure(failure, &failure->status, &result->build))
        return false;
    if (!diagnosis->debug.worker)
        return true;
    brief.seconds = REPLAY_SECONDS;
    if (failure->stopped)
        brief.call_ms = REPLAY_CALL_MS;

    bool ran = repeat_failure(&worker, &diagnosis->debug, &brief, job);

    if (ran && worker.status.end == failure->status.end && worker.status.op == failure->status.op)
        ran = locate_failure(failure, &worker.status, &diagnosis->debug);
    worker_close(&worker);
    return ran;
}

/* Moves the failure to the op of the store that caused it, and says when it was noticed. */
static void describe_store(const worker_t *worker, failure_t *failure)
{
    const job_t *job = &worker->plan.job;
    const status_t *status = &worker->status;
    size_t op = worker_failing_op(worker), noticed = failure->op;
    char *earlier = failure->detail;

    failure->detail = NULL;
    failure->op = op;
    if (status->store_size && failure->stack.count)
        text_append(&failure->detail, "%s wrote %s at %s\n", describe_frame(&failure->place).text,
                    text_size(status->store_size).text,
                    describe_address(worker, status->address).text);
    text_append(&failure->detail, "%s", earlier ? earlier : "");
    if (noticed != op && noticed < IN_INIT && job->kind == JOB_TRACE)
        text_append(&failure->detail, "It was noticed later, at %s:%" PRIu32 " (%s).\n", job->name,
                    job->trace->origins[noticed].line, describe_op(job->trace, noticed).text);
}

/* Sets `found` if the failure repeats on this build. */
static bool find_store_with(const build_t *build, const machine_t *machine, job_result_t *job,
                            bool *found)
{
    failure_t *failure = &job->failure;
    worker_t worker;
    bool ran = repeat_failure(&worker, build, machine, job);

    *found = ran && worker.status.end == failure->status.end;
    if (*found && worker.status.store_size)
        ran = locate_failure(failure, &worker.status, build);
    if (*found)
        describe_store(&worker, failure);
    worker_close(&worker);
    return ran;
}

/* Without a watched build, or if that is too slow, the fast one still finds the op. */
static bool find_store(const diagnosis_t *diagnosis, job_result_t *job)
{
    const result_t *result = diagnosis->result;
    machine_t brief = *result->machine;
    bool found = false;

    brief.seconds = 5 * REPLAY_SECONDS;
    if (diagnosis->watched.worker && !find_store_with(&diagnosis->watched, &brief, job, &found))
        return false;
    if (found)
        return true;
    return find_store_with(&result->build, result->machine, job, &found);
}

static bool diagnose_job(void *context, size_t index)
{
    const diagnosis_t *diagnosis = context;
    job_result_t *job = &diagnosis->result->jobs[index];

    if (!wants_diagnosis(job))
        return true;
    if (wants_store(&job->failure) && !find_store(diagnosis, job))
        return false;
    if (wants_stack(&job->failure) && !find_stack(diagnosis, job))
        return false;
    job->failure.hint = hint_for(diagnosis->result, job);
    return true;
}

static bool any_job(const result_t *result, bool (*wants)(const job_result_t *job))
{
    for (size_t i = 0; i < result->count; i++)
        if (wants(&result->jobs[i]))
            return true;
    return false;
}

static bool needs_debug_build(const job_result_t *job)
{
    return wants_diagnosis(job) && wants_stack(&job->failure);
}

static bool needs_watched_build(const job_result_t *job)
{
    return may_have_cause(job) || (wants_diagnosis(job) && wants_store(&job->failure));
}

static bool wants_warnings(const result_t *result)
{
    return result->machine->deep && result->build.worker;
}

/* Makes one of the two builds, if anything needs it. */
static bool make_build(void *context, size_t index)
{
    diagnosis_t *diagnosis = context;
    const result_t *result = diagnosis->result;

    if (index == 0 && any_job(result, needs_debug_build))
        return build_worker(&diagnosis->debug, result->allocator, result->machine,
                            result->build.bits, FLAVOUR_DEBUG);
    if (index == 1 && (any_job(result, needs_watched_build) || wants_warnings(result)))
        return build_worker(&diagnosis->watched, result->allocator, result->machine,
                            result->build.bits, FLAVOUR_WATCHED);
    return true;
}

/* Causes come first, while each failure still names the op at which it was noticed. */
static bool inquire(diagnosis_t *diagnosis, size_t threads)
{
    result_t *result = diagnosis->result;

    if (!parallel_for(2, threads, make_build, diagnosis))
        return false;
    if (diagnosis->watched.worker && !result->build.foreign) {
        if (!find_causes(result, &diagnosis->watched, diagnosis->wants_story, threads))
            return false;
        if (wants_warnings(result) && !find_warnings(result, &diagnosis->watched, threads))
            return false;
    }
    return parallel_for(result->count, threads, diagnose_job, diagnosis);
}

bool diagnose(result_t *result, bool wants_story, size_t threads)
{
    diagnosis_t diagnosis = {.result = result, .wants_story = wants_story};
    return inquire(&diagnosis, threads);
}
