/* Looks through the log of accesses for reads of words never written, and copies that overlap. */
#include "diagnose/warnings.h"

#include "base/memory.h"
#include "diagnose/places.h"
#include "judge/describe.h"
#include "process/parallel.h"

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

static bool add_warning(job_result_t *job, const log_t *log, size_t index, size_t op,
                        const allocator_t *allocator)
{
    const access_t *access = &log->worker.shared.accesses[index];
    phrase_t address = describe_address(&log->worker, access->address);
    warning_t warning = {.cause.op = op};

    if (!locate_access(&warning.cause, log, index, allocator))
        return false;
    if (!warning.cause.source)
        return true;
    if (access->kind == ACCESS_LOAD) {
        warning.kind = "unwritten-read";
        warning.cause.message = text_format("%s read %s, which nothing has written",
                                            warning.cause.stack.items[0], address.text);
    } else {
        warning.kind = "overlapping-memcpy";
        warning.cause.message =
            text_format("%s gave memcpy ranges that overlap, at %s; %s",
                        warning.cause.stack.items[0], address.text,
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

    if (job->verdict != VERDICT_VALID || job->job.kind != JOB_TRACE || job_is_hidden(job))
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
        ran = add_warning(job, &log, finds.accesses[i], finds.ops[i], inquiry->result->allocator);
    log_close(&log);
    return ran;
}

bool find_warnings(result_t *result, const build_t *watched, size_t threads)
{
    return parallel_for(result->count, threads, search_trace, &(warning_search_t){result, watched});
}
