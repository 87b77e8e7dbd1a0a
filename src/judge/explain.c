#include "judge/explain.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "judge/describe.h"
#include "judge/worker.h"

/* Moves *text past the next part of the transcript, and returns that as lines. */
static strings_t next_part(const char **text)
{
    SCOPED char *part = must_have(strndup(*text, strcspn(*text, END_OF_OP)));
    strings_t lines = {0};

    *text += strlen(part);
    *text += **text != '\0';
    strings_split(&lines, text_defuse(part), "\n");
    return lines;
}

static void print_op(const worker_t *worker, size_t op, const strings_t *steps, FILE *stream)
{
    const trace_t *trace = worker->trace;
    SCOPED char *path = strings_join(steps, "; ");
    bool placed = op < worker->status.returned && worker->addresses[op];

    fprintf(stream, "%5zu  %-14s %-13s %s\n", op + 1, describe_op(trace, op).text,
            placed ? describe_address(worker, worker->addresses[op]).text : "", path ? path : "");
}

static void print_transcript(const worker_t *worker, const char *text, size_t only_op, FILE *stream)
{
    strings_t from_init = next_part(&text);

    strings_free(&from_init);
    fprintf(stream, "%5s  %-14s %-13s %s\n", "op", "call", "returned", "path");
    for (size_t op = 0; op <= worker->status.op && worker_failing_op(worker) != IN_INIT; op++) {
        SCOPED_STRINGS strings_t steps = next_part(&text);

        if (!only_op || op + 1 == only_op)
            print_op(worker, op, &steps, stream);
    }

    SCOPED_STRINGS strings_t state = next_part(&text);

    for (size_t i = 0; only_op && i < state.count; i++)
        fprintf(stream, "%s%s\n", i ? "" : "\n", state.items[i]);
}

bool judge_explain(const result_t *result, size_t only_op, FILE *stream)
{
    const trace_result_t *checked = &result->traces[0];
    trace_t start = *checked->trace;
    SCOPED char *text = NULL;
    size_t size;
    build_t build;
    worker_t worker;

    if (only_op > start.op_count)
        return fail("--explain: %s has only %s ops", start.name, text_count(start.op_count).text);
    if (trace_failed(checked) && checked->failure.op < start.op_count &&
        checked->failure.passes == 1)
        start.op_count = checked->failure.op + 1;
    start.op_count = only_op && only_op < start.op_count ? only_op : start.op_count;

    bool ran = build_worker(&build, result->allocator, result->settings, result->build.bits,
                            FLAVOUR_EXPLAINED) &&
               (build.worker || fail("it does not build with MM_EXPLAIN on:\n%s", build.messages));

    worker_open(&worker, &build, result->settings, &start);
    worker.job.explain_heap = only_op != 0;
    worker.transcript = must_have(open_memstream(&text, &size));
    ran = ran && worker_start(&worker) && worker_pass(&worker, PASS_EXPLAINED);
    fclose(worker.transcript);
    if (ran)
        print_transcript(&worker, text, only_op, stream);
    if (ran && worker.output_bytes > size)
        warning("the allocator printed more than %s, and the rest is left out",
                text_size(size).text);
    worker_close(&worker);
    build_free(&build);
    return ran;
}
