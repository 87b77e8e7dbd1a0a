/* Records one allocator's history and free lists, within what a page can hold. */
#include "view/subject.h"

#include <assert.h>
#include <stdlib.h>

enum { PAGE_WALK_BUDGET = 200000000 }; /* about two seconds */
enum { MOST_HOLES = 250000 };     /* with more free blocks than this, a page would be too large */

bool subject_ran(const subject_t *subject)
{
    const job_result_t *job = subject->result->jobs;

    return job->verdict == VERDICT_VALID || job->failure.passes > 0;
}

/* A walk logs sizes in 32 bits, so a giant heap is drawn from its addresses alone. */
static void drop_walks_if_giant(history_t *history)
{
    for (size_t i = 0; i < history->done && history->outlines; i++) {
        if (history->heap_sizes[i] > UINT32_MAX) {
            history->outlines = NULL;
            history->walks = history->hole_count = 0;
        }
    }
}

bool subject_record(subject_t *subject, window_t window)
{
    const result_t *result = subject->result;
    history_plan_t recording = {&result->build, window, PAGE_WALK_BUDGET, MOST_HOLES};

    if (!subject_ran(subject))
        return true;
    if (!history_record(&subject->history, result, result->jobs, &recording))
        return false;
    drop_walks_if_giant(&subject->history);
    return lists_follow(&subject->lists, result, &subject->history, window);
}

uint64_t subject_heap_size(const subject_t *subject, size_t ops)
{
    assert(ops <= subject->history.done);
    if (ops == 0)
        return subject->history.size_after_init;
    return subject->history.heap_sizes[ops - 1];
}

bool subject_was_walked(const subject_t *subject, size_t ops)
{
    const history_t *history = &subject->history;

    if (!history->outlines || ops > history->done)
        return false;
    if (history->hole_count == MOST_HOLES && ops >= history->holes[MOST_HOLES - 1].from)
        return false;
    return ops == 0 || history->outlines[ops - 1].walked;
}
