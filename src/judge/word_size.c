/*
 * Half of the working files from the 2002 lab keep pointers in 4 bytes. So with --bits auto, an
 * allocator that fails at one word size is tried at the other.
 */
#include <stdlib.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "judge/judge.h"

typedef struct {
    result_t *result;
    bool hasty; /* stop at the first failure, which may be all that we need to know */
    _Atomic bool failed;
} round_t;

/* A missing function is missing at any size. */
static bool may_be_word_size(const trace_result_t *trace)
{
    return trace_failed(trace) && trace->verdict != VERDICT_MISSING_FUNCTION;
}

static bool check_one(void *context, size_t index)
{
    round_t *round = context;
    trace_result_t *trace = &round->result->traces[index];

    if (trace->checked || (round->hasty && round->failed))
        return true;

    bool ran = judge_trace(round->result, trace);

    if (may_be_word_size(trace))
        round->failed = true;
    progress_step("checking");
    return ran;
}

static bool check_traces(result_t *result, size_t jobs, bool hasty)
{
    return parallel_for(result->count, jobs, check_one, &(round_t){result, hasty, false});
}

bool judge_build(build_t *build, const allocator_t *allocator, const settings_t *settings,
                 unsigned bits)
{
    flavour_t flavour = settings->meter == METER_WORK ? FLAVOUR_METERED : FLAVOUR_FAST;

    return build_worker(build, allocator, settings, bits, flavour);
}

static bool build_at(result_t *result, unsigned bits)
{
    build_free(&result->build);
    return judge_build(&result->build, result->allocator, result->settings, bits);
}

static const trace_result_t *first_suspect(const result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (may_be_word_size(&result->traces[i]))
            return &result->traces[i];
    return NULL;
}

/* Traces passed, and then the share of the others' ops that were done. */
static double headway(const result_t *result)
{
    double sum = 0;

    for (const trace_result_t *it = result->traces; it < result->traces + result->count; it++) {
        if (it->verdict == VERDICT_VALID)
            sum += (double)result->count + 1;
        else if (it->failure.op < IN_INIT)
            sum += (double)(it->failure.op + 1) / (double)it->trace->op_count;
        else
            sum += it->failure.op == IN_INIT ? 1e-9 : 0;
    }
    return sum;
}

/* Timeouts are dear, so when both sizes start with the same one, we do not wait for more. */
static bool same_timeout(const trace_result_t *a, const trace_result_t *b)
{
    return a->verdict == VERDICT_TIMEOUT && b->verdict == VERDICT_TIMEOUT && a->trace == b->trace &&
           (a->failure.op == b->failure.op ||
            (a->failure.stopped == STOP_TOO_SLOW && b->failure.stopped == STOP_TOO_SLOW));
}

static void prefer(result_t *result, result_t *other)
{
    const trace_result_t *failure = first_suspect(result);
    result_t loser = *result;

    other->note = text_format(
        "%s was run at %u bits%s. At %u bits it fails: %s on %s.", result->allocator->name,
        other->build.bits, first_suspect(other) ? ", where it gets further" : "",
        result->build.bits, verdict_name(failure->verdict), failure->trace->name);
    *result = *other;
    *other = loser;
}

static bool try_other_size(result_t *result, result_t *other, size_t jobs)
{
    result->both_sizes = other->both_sizes = true;
    if (!build_at(other, result->build.bits == 32 ? 64 : 32)) {
        if (!other->build.unsupported)
            return false;
        result->note =
            text_format("It was not tried at %u bits: %s.", other->build.bits, fail_message());
        result->untried_32_bits = true;
        return check_traces(result, jobs, false);
    }
    if (!check_traces(other, jobs, true))
        return false;
    if (!first_suspect(other)) {
        prefer(result, other);
        return true;
    }
    if (same_timeout(first_suspect(result), first_suspect(other)))
        return check_traces(result, jobs, false);
    if (!check_traces(result, jobs, false) || !check_traces(other, jobs, false))
        return false;
    if (headway(other) > headway(result))
        prefer(result, other);
    return true;
}

/* A 32-bit process cannot be sure of more address space than this for the heap. */
#define LARGEST_32_BIT_HEAP (UINT64_C(2) << 30)

bool judge_check(result_t *result, size_t jobs)
{
    const settings_t *settings = result->settings;
    bool automatic = settings->bits == BITS_AUTO && NATIVE_BITS == 64 && !settings->sanitize &&
                     !result->allocator->foreign &&
                     result->allocator->family == FAMILY_ALLOCATORS &&
                     settings->heap <= LARGEST_32_BIT_HEAP;
    bool small_first = automatic && settings->preset == PRESET_CSAPP;

    if (settings->bits == BITS_32 && settings->heap > LARGEST_32_BIT_HEAP)
        return fail("at 32 bits, --heap may be at most %s", text_size(LARGEST_32_BIT_HEAP).text);
    if (small_first && !build_at(result, 32)) {
        if (!result->build.unsupported)
            return false;
        result->both_sizes = true;
        result->note = text_format("It was run at 64 bits: %s.", fail_message());
        result->untried_32_bits = true;
        automatic = small_first = false;
    }
    if ((!small_first && !build_at(result, settings->bits == BITS_32 ? 32 : NATIVE_BITS)) ||
        !check_traces(result, jobs, automatic))
        return false;
    if (!automatic || !first_suspect(result))
        return true;

    result_t other;

    result_start(&other, result->allocator, settings, result->suite);

    bool ran = try_other_size(result, &other, jobs);

    result_free(&other);
    return ran;
}
