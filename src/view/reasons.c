/* An explanation looks at every block, so a long trace can afford one for only some growths. */
#include "view/reasons.h"

#include "base/numbers.h"
#include "profile/findings.h"
#include "profile/growth.h"

/* In blocks looked at. The least cost stands for the room that a sentence takes in the page. */
enum { BUDGET = 8000000, LEAST_COST = 1000 };

/* What to call the fault, where there is one. */
static const char *const FAULTS[] = {[GREW_PAST_SCRAPS] = "fragmentation",
                                     [GREW_PAST_RUN] = "unmerged neighbours",
                                     [GREW_PAST_GAP] = "space that is not reused",
                                     [GREW_PAST_FIT] = "a missed fit",
                                     [GREW_PAST_OWN_ROOM] = "a needless move"};

static bool can_give_reason(const subject_t *subject, const trace_t *trace, size_t op)
{
    if (trace->ops[op].size == 0 || subject->history.offsets[op] == NO_PLACEMENT)
        return false;
    if (subject_heap_size(subject, op + 1) <= subject_heap_size(subject, op))
        return false;
    return !subject->history.outlines || subject_was_walked(subject, op + 1);
}

void reasons_find(const subject_t *subject, window_t window, reason_taker_t *take, void *context)
{
    const history_t *history = &subject->history;
    block_shape_t shape = {.align = subject->result->machine->align};
    history_reader_t reader = {
        .history = history, .trace = subject->result->jobs->job.trace, .shape = &shape};
    size_t end = (size_t)smaller_of(window.end, history->done);
    uint64_t spent = 0;

    shape_learn(&shape, history);
    for (size_t op = window.first; op < end; op++) {
        uint64_t earned = (uint64_t)BUDGET * (op + 1 - window.first) / (end - window.first);

        if (spent > earned || !can_give_reason(subject, reader.trace, op))
            continue;

        growth_t growth = growth_explain(&reader, op, subject_heap_size(subject, op));
        char *words = describe_growth(&growth);

        if (FAULTS[growth.reason])
            text_append(&words, ": %s", FAULTS[growth.reason]);
        take(context, op, words);
        spent += larger_of(reader.blocks.count + reader.holes.count, LEAST_COST);
    }
}
