/* Looks through the log of a trace that passes for reads of words never written, and bad copies. */
#include "diagnose/diagnose_private.h"

enum { MOST_WARNINGS = 5 };

typedef struct {
    result_t *result;
    const build_t *watched;
} warning_search_t;

typedef struct {
    suspect_t items[MOST_WARNINGS];
    size_t count;
} finds_t;

void job_warn(job_result_t *job, warning_t warning)
{
    job->warnings = grow(job->warnings, job->warning_count, sizeof warning);
    job->warnings[job->warning_count++] = warning;
}

static bool is_overlapping_memcpy(const access_t *access)
{
    if (access->kind != ACCESS_MEMCPY || access->address == access->value)
        return false;
    return access->address - access->value < access->size ||
           access->value - access->address < access->size;
}

/* The old size, if a realloc that grows its block copies the new one. Otherwise 0. */
static uint64_t size_overrun_by(const playback_t *playback, const access_t *copy)
{
    if (playback->op == IN_INIT || playback->ops[playback->op].block == NO_BLOCK)
        return 0;

    const op_t *op = &playback->ops[playback->op];
    uint64_t old_size = playback->ops[op->block].size;

    return copy->size >= op->size && op->size > old_size ? old_size : 0;
}

/* Each line of code is named once. */
static void look_for_warning(void *context, const playback_t *playback, size_t index)
{
    finds_t *finds = context;
    const access_t *access = &playback->accesses[index];
    uint32_t writer;
    suspect_t suspect;

    if (playback_misreads(playback, access, &writer) && writer == NO_WRITER) {
        suspect = suspect_of(CAUSE_UNWRITTEN, playback, index);
        suspect.wrong.word.address = access->address;
    } else if (is_overlapping_memcpy(access)) {
        suspect = suspect_of(CAUSE_OVERLAPPING_COPY, playback, index);
        suspect.block = access->address;
        suspect.wanted = size_overrun_by(playback, access);
    } else {
        return;
    }
    for (size_t i = 0; i < finds->count; i++)
        if (suspects_are_alike(&finds->items[i], playback->log, &suspect, playback->log))
            return;
    if (finds->count < MOST_WARNINGS)
        finds->items[finds->count++] = suspect;
}

static bool warn_of_log(job_result_t *job, const log_t *log)
{
    playback_t playback = playback_start(log);
    finds_t finds = {0};
    atlas_t atlas;

    while (playback_next(&playback, look_for_warning, &finds))
        continue;
    playback_free(&playback);
    if (finds.count && !atlas_open(&atlas, log))
        return false;
    for (size_t i = 0; i < finds.count; i++) {
        warning_t warning = {WARNING_UNWRITTEN_READ, name_suspect(&atlas, &finds.items[i]), NULL};

        if (warning.cause.kind == CAUSE_OVERLAPPING_COPY)
            warning.kind = WARNING_OVERLAPPING_MEMCPY;
        if (warning.cause.kind)
            job_warn(job, warning);
    }
    return true;
}

static bool search_trace(void *context, size_t index)
{
    const warning_search_t *search = context;
    job_result_t *job = &search->result->jobs[index];
    plan_t plan = plan_for(search->result, job);
    log_t log;

    if (job->verdict != VERDICT_VALID || job->job.kind != JOB_TRACE || job_is_hidden(&job->job))
        return true;
    plan.build = search->watched;

    bool ran = log_record(&log, plan, PASS_CHECKED, 1) && warn_of_log(job, &log);

    log_close(&log);
    return ran;
}

bool find_warnings(result_t *result, const build_t *watched, size_t threads)
{
    return parallel_for(result->count, threads, search_trace, &(warning_search_t){result, watched});
}
