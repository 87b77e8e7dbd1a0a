/* Hints. Each function here knows one pattern of evidence, and what it suggests. */
#include "diagnose/diagnose_private.h"

#include <inttypes.h>

static char *second_replay(const result_t *result, const job_result_t *trace)
{
    const char *init = name_in_file(&result->build, "mm_init");

    if (cause_of(trace) && cause_of(trace)->kind != CAUSE_STALE_GLOBAL)
        return NULL;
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

/* The heap starts at a multiple of 2^32, so a cut pointer looks like an offset into it. */
static char *cut_pointer(const result_t *result, const job_result_t *trace)
{
    const status_t *status = &trace->failure.status;
    bool no_better_at_32 = result->both_sizes && !result->untried_32_bits;

    if (result->build.bits != 64 || status->end == END_STOPPED)
        return NULL;
    if (cause_of(trace) && !compiler_saw_cut_pointer(&result->build))
        return NULL;
    if (!status->address || status->address > status->heap_size)
        return NULL;
    if (status->address < NEAR_NULL &&
        (no_better_at_32 || !compiler_saw_cut_pointer(&result->build)))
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

static char *unrounded(const result_t *result, const job_result_t *trace)
{
    const cause_t *cause = cause_of(trace);

    if (!cause && trace->failure.diagnosis)
        cause = &trace->failure.diagnosis->leads[0];
    if (!cause || cause->kind != CAUSE_UNROUNDED || result->machine->is_for_grade)
        return NULL;
    return text_format(
        "if its lab asks for less alignment, say so with --align: this payload has %" PRIu64
        ", and --align 1 asks for none.",
        cause->block.address & -cause->block.address);
}

char *hint_for(const result_t *result, const job_result_t *trace)
{
    static char *(*const hints[])(const result_t *, const job_result_t *) = {
        second_replay, giant_blocks, after_refusal, cut_pointer, mostly_free, unrounded};
    char *hint = NULL;

    if (result->allocator->family != FAMILY_ALLOCATORS)
        return NULL;
    for (size_t i = 0; i < COUNT(hints) && !hint; i++)
        hint = hints[i](result, trace);
    return hint;
}
