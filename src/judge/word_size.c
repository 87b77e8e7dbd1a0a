/*
 * Half of the working files from the 2002 lab keep pointers in 4 bytes. So with --bits auto, an
 * allocator that fails at one word size is tried at the other.
 */
#include "judge/word_size.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "base/progress.h"
#include "judge/check.h"
#include "process/parallel.h"

/* The limit on a call, once the allocator is known to hang. */
enum { AFTER_HANG_MS = 200 };

/* What all the rounds of one allocator share, at either size. */
typedef struct {
    size_t threads;
    _Atomic bool hung;
} rounds_t;

typedef struct {
    result_t *result;
    rounds_t *rounds;
    bool hasty; /* stop at the first failure, which may be all that we need to know */
    _Atomic bool failed;
} round_t;

/* A missing function is missing at any size. */
static bool may_be_word_size(const job_result_t *job)
{
    return job_failed(job) && job->verdict != VERDICT_MISSING_FUNCTION;
}

static bool check_one(void *context, size_t index)
{
    round_t *round = context;
    job_result_t *job = &round->result->jobs[index];

    if (job->checked || (round->hasty && round->failed))
        return true;

    result_t view = *round->result;
    machine_t machine = *view.machine;

    if (round->rounds->hung && !machine.audited) /* a grade must not depend on the jobs' order */
        machine.call_ms = smaller_of(machine.call_ms, AFTER_HANG_MS);
    view.machine = &machine;

    bool ran = check_job(&view, job, machine.budget ? &round->result->budget : &view.budget);

    if (job->failure.stopped == STOP_HUNG || job->failure.stopped == STOP_BLOCKED)
        round->rounds->hung = true;
    if (may_be_word_size(job))
        round->failed = true;
    progress_step("checking");
    return ran;
}

static bool check_jobs(result_t *result, rounds_t *rounds, bool hasty)
{
    round_t round = {.result = result, .rounds = rounds, .hasty = hasty};

    return parallel_for(result->count, rounds->threads, check_one, &round);
}

bool build_for_checking(build_t *build, const allocator_t *allocator, const machine_t *machine,
                        unsigned bits)
{
    flavour_t flavour = machine->meter == METER_WORK ? FLAVOUR_METERED : FLAVOUR_FAST;

    return build_worker(build, allocator, machine, bits, flavour);
}

static bool build_at(result_t *result, unsigned bits)
{
    return build_for_checking(&result->build, result->allocator, result->machine, bits);
}

static const job_result_t *first_suspect(const result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (may_be_word_size(&result->jobs[i]))
            return &result->jobs[i];
    return NULL;
}

/* The jobs that passed count most, and then the share of the others' ops that were done. */
static double headway(const result_t *result)
{
    double sum = 0;

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->verdict == VERDICT_VALID)
            sum += (double)result->count + 1;
        else if (it->failure.op < IN_INIT)
            sum += (double)(it->failure.op + 1) / (double)it->job.length;
        else if (it->failure.op == IN_INIT)
            sum += 1e-9;
    }
    return sum;
}

/* Timeouts are dear, so when both sizes start with the same one, we do not wait for more. */
static bool start_with_same_timeout(const result_t *result, const result_t *other)
{
    const job_result_t *a = first_suspect(result), *b = first_suspect(other);

    if (a - result->jobs != b - other->jobs)
        return false;
    if (a->verdict != VERDICT_TIMEOUT || b->verdict != VERDICT_TIMEOUT)
        return false;
    if (a->failure.stopped == STOP_TOO_SLOW && b->failure.stopped == STOP_TOO_SLOW)
        return true;
    return a->failure.op == b->failure.op;
}

/* Makes the other size's result the one that counts, and says so. */
static void prefer(result_t *result, result_t *other)
{
    const job_result_t *failure = first_suspect(result);
    result_t loser = *result;

    other->note = text_format(
        "%s was run at %u bits%s. At %u bits it fails: %s on %s.", result->allocator->name,
        other->build.bits, first_suspect(other) ? ", where it gets further" : "",
        result->build.bits, verdict_name(failure->verdict), failure->job.name);
    if (first_suspect(other))
        text_append(&other->note, " --bits %u explains that failure, which may be the plainer one.",
                    result->build.bits);
    *result = *other;
    *other = loser;
}

static bool try_other_size(result_t *result, result_t *other, rounds_t *rounds)
{
    result->both_sizes = other->both_sizes = true;
    if (!build_at(other, result->build.bits == 32 ? 64 : 32)) {
        if (!other->build.unsupported)
            return false;
        result->note =
            text_format("It was not tried at %u bits: %s.", other->build.bits, fail_message());
        result->untried_32_bits = true;
        return check_jobs(result, rounds, false);
    }
    if (!check_jobs(other, rounds, true))
        return false;
    if (!first_suspect(other)) {
        prefer(result, other);
        return true;
    }
    if (start_with_same_timeout(result, other))
        return check_jobs(result, rounds, false);
    if (!check_jobs(result, rounds, false) || !check_jobs(other, rounds, false))
        return false;
    if (headway(other) > headway(result))
        prefer(result, other);
    return true;
}

static bool may_choose_size(const result_t *result)
{
    const machine_t *machine = result->machine;

    if (result->allocator->foreign || result->allocator->family != FAMILY_ALLOCATORS)
        return false;
    return machine->bits == BITS_AUTO && NATIVE_BITS == 64 && !machine->sanitize &&
           machine->heap <= LARGEST_32_BIT_HEAP;
}

static bool check_at(result_t *result, unsigned bits, rounds_t *rounds)
{
    return build_at(result, bits) && check_jobs(result, rounds, false);
}

static bool check_at_either_size(result_t *result, rounds_t *rounds)
{
    if (!build_at(result, result->machine->prefers_32_bits ? 32 : 64)) {
        if (result->build.bits == 64 || !result->build.unsupported)
            return false;
        result->note = text_format("It was run at 64 bits: %s.", fail_message());
        result->both_sizes = result->untried_32_bits = true;
        return check_at(result, 64, rounds);
    }
    if (!check_jobs(result, rounds, true))
        return false;
    if (!first_suspect(result))
        return true;

    result_t other = result_start(result->allocator, result->machine, result->scoring);

    other.wants_placements = result->wants_placements;
    for (size_t i = 0; i < result->count; i++)
        result_add_job(&other, result->jobs[i].job);

    return try_other_size(result, &other, rounds);
}

bool check_at_best_size(result_t *result, size_t threads)
{
    rounds_t rounds = {.threads = result->machine->budget ? 1 : threads};

    if (may_choose_size(result))
        return check_at_either_size(result, &rounds);
    if (result->machine->bits != BITS_32)
        return check_at(result, NATIVE_BITS, &rounds);
    if (result->machine->heap > LARGEST_32_BIT_HEAP)
        return fail("at 32 bits, --heap may be at most %s", text_size(LARGEST_32_BIT_HEAP).text);
    return check_at(result, 32, &rounds);
}
