/* Checks one trace: what can be told without running it, and then two replays. */

#include "base/memory.h"
#include "compile/rules.h"
#include "judge/describe.h"
#include "judge/judge.h"
#include "judge/stack.h"
#include "judge/verify.h"

/* The second shows a global that mm_init forgets to reset. */
enum { CHECKED_PASSES = 2 };

bool judge_can_start(const build_t *build, trace_result_t *result)
{
    static const char *const required[] = {
        [FAMILY_ALLOCATORS] = "mm_malloc mm_free",
        [FAMILY_COLLECTORS] =
            "gc_init gc_alloc gc_data gc_read gc_write gc_root gc_set_root gc_collect gc_walk"};
    SCOPED_STRINGS strings_t names = {0};
    const symbols_t *symbols = &build->symbols;
    const char *missing = NULL;

    if (!build->worker) {
        trace_fail(result, VERDICT_COMPILE_ERROR, BEFORE_TRACE, "it does not compile");
        text_append(&result->failure.detail, "%s", build->messages);
        return false;
    }
    strings_split(&names, required[build->family], " ");
    if (build->family == FAMILY_ALLOCATORS && !symbols_export(symbols, "mm_init_int") &&
        !symbols_export(symbols, "mm_init_bool"))
        missing = "mm_init";
    for (size_t i = 0; !missing && i < names.count; i++)
        if (!symbols_export(symbols, names.items[i]))
            missing = names.items[i];
    return !missing || trace_fail(result, VERDICT_MISSING_FUNCTION, BEFORE_TRACE,
                                  "it does not define %s", missing);
}

/* Sanitizers add calls and data of their own. */
static bool keeps_rules(const result_t *whole, trace_result_t *result)
{
    const symbol_t *culprit = NULL;

    if (whole->build.foreign || whole->settings->sanitize ||
        (*whole->build.escape ? fail("%s", whole->build.escape)
                              : rules_kept(&whole->build.symbols, whole->settings, &culprit)))
        return true;
    trace_fail(result, VERDICT_RULE_VIOLATION, BEFORE_TRACE, "%s", fail_message());
    result->failure.source = culprit ? own_place(whole->allocator, culprit->place) : NULL;
    return false;
}

static bool can_run(const result_t *whole, trace_result_t *result)
{
    const trace_t *trace = result->trace;
    bool has[] = {[OP_MALLOC] = true,
                  [OP_FREE] = true,
                  [OP_REALLOC] = symbols_export(&whole->build.symbols, "mm_realloc"),
                  [OP_CALLOC] = symbols_export(&whole->build.symbols, "mm_calloc")};

    uint64_t limit = heap_limit_for(whole->settings, trace);

    if (result->probe && whole->build.foreign)
        return trace_fail(result, VERDICT_SKIPPED, 0, "this needs a simulated heap");
    if (trace->peak_payload > limit)
        return trace_fail(result, VERDICT_SKIPPED, BEFORE_TRACE,
                          "it %sneeds %s of a heap limited to %s (--heap)",
                          trace->is_workload ? "" : "is unscored, and ",
                          text_size(trace->peak_payload).text, text_size(limit).text);
    for (size_t i = 0; !trace->is_workload && i < trace->op_count; i++)
        if (!has[trace->ops[i].kind])
            return trace_fail(result, result->probe ? VERDICT_SKIPPED : VERDICT_MISSING_FUNCTION, i,
                              "this needs %s, which the allocator does not define",
                              function_of(&trace->ops[i]));
    return true;
}

static void keep_placements(const worker_t *worker, trace_result_t *result)
{
    result->placement_count = (size_t)worker->status.returned;
    result->placements = allocate(result->placement_count, sizeof *result->placements);
    for (size_t i = 0; i < result->placement_count; i++)
        result->placements[i] =
            worker->addresses[i] ? worker->addresses[i] - worker->status.heap_start : NO_PLACEMENT;
}

static bool replay_checked(const result_t *whole, trace_result_t *result)
{
    const settings_t *settings = whole->settings;
    worker_t worker;

    worker_open(&worker, &whole->build, settings, result->trace);
    worker.job.probe = result->probe;

    bool ran = worker_start(&worker);

    for (int pass = 0; ran && pass < CHECKED_PASSES && result->verdict == VERDICT_VALID; pass++) {
        if (!(ran = worker_pass(&worker, settings->deep && !pass ? PASS_DEEP : PASS_CHECKED)))
            break;
        verify_pass(&worker, NULL, result);
        if (settings->placements && !pass && !whole->build.foreign)
            keep_placements(&worker, result);
    }
    worker_close(&worker);
    return ran;
}

bool judge_trace(const result_t *whole, trace_result_t *result)
{
    result->checked = true;
    return !judge_can_start(&whole->build, result) || !keeps_rules(whole, result) ||
           !can_run(whole, result) || replay_checked(whole, result);
}
