/* Replays a trace on a build whose MM_EXPLAIN prints, and cuts the transcript into ops. */
#include "diagnose/diagnose.h"

#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "judge/judge.h"
#include "run/run.h"
#include "shared/shared.h"

/* Moves *text past the next part of the transcript, and returns that as lines. */
static strings_t next_part(const char **text)
{
    char *part = text_part(*text, strcspn(*text, END_OF_OP));
    strings_t lines = {0};

    *text += strlen(part);
    *text += **text != '\0';
    strings_split(&lines, text_defuse(part), "\n");
    return lines;
}

static void read_transcript(explanation_t *explanation, const worker_t *worker, const char *text)
{
    next_part(&text); /* what mm_init printed */

    for (size_t op = 0; op <= worker->status.op && worker_failing_op(worker) != IN_INIT; op++) {
        strings_t steps = next_part(&text);
        char *path = strings_join(&steps, "; ");
        uint64_t address = op < worker->status.returned ? worker->shared.addresses[op] : 0;

        strings_add(&explanation->returned, address ? describe_address(worker, address).text : "");
        strings_add(&explanation->paths, path ? path : "");
    }
    explanation->heap = next_part(&text);
}

/* Up to the op that was asked about, or to the one that fails if that comes first. */
static size_t ops_to_replay(const job_result_t *checked, size_t last_op)
{
    size_t length = last_op ? last_op : checked->job.length;

    if (job_failed(checked) && checked->failure.op < length && checked->failure.passes == 1)
        return checked->failure.op + 1;
    return length;
}

static bool explain_with(explanation_t *explanation, const build_t *build, const result_t *result,
                         size_t last_op)
{
    char *text = NULL;
    worker_t worker = {.plan = {.build = build,
                                .machine = result->machine,
                                .job = result->jobs[0].job,
                                .length = ops_to_replay(&result->jobs[0], last_op),
                                .extras.explain_heap = last_op != 0,
                                .extras.format = result->format,
                                .transcript = text_stream(&text)}};
    bool ran = replay(&worker, PASS_EXPLAINED);

    size_t size = (size_t)ftell(worker.plan.transcript);

    fclose(worker.plan.transcript);
    if (ran)
        read_transcript(explanation, &worker, text);
    if (ran && worker.output_bytes > size)
        warning("the allocator printed more than %s, and the rest is left out",
                text_size(size).text);
    worker_close(&worker);
    return ran;
}

bool explain(explanation_t *explanation, const result_t *result, size_t last_op)
{
    const job_t *job = &result->jobs[0].job;
    build_t build;

    *explanation = (explanation_t){0};
    if (last_op > job->length)
        return fail("--explain: %s has only %s ops", job->name, text_count(job->length).text);

    bool ran = build_worker(&build, result->allocator, result->machine, result->build.bits,
                            FLAVOUR_EXPLAINED);

    if (ran && !build.worker)
        ran = fail("it does not build with MM_EXPLAIN on:\n%s", build.messages);
    if (ran)
        ran = explain_with(explanation, &build, result, last_op);
    return ran;
}
