/* Opens the reference, and chooses the meter. */
#include "measure/speed.h"

#include "measure/bound.h"
#include "measure/clock.h"
#include "measure/score.h"
#include "measure/work.h"

enum { SWEEPS = 6 };

static bool by_clock(result_t *result, const reference_t *reference, const reference_t *libc)
{
    stopwatch_t stopwatch;

    if (!stopwatch_calibrate(&stopwatch, libc, &result->jobs[0].job))
        return false;
    if (stopwatch.by_wall)
        return fail("this machine counts CPU time in ticks that are too long to time an allocator, "
                    "as some containers do. Use --meter work");
    return measure_time(result, &stopwatch, reference, libc, SWEEPS);
}

/* The count itself is known already. */
static bool check_by_clock(result_t *result, const reference_t *libc)
{
    stopwatch_t stopwatch;

    if (!stopwatch_calibrate(&stopwatch, libc, &result->jobs[0].job))
        return false;
    if (stopwatch.overhead > 0)
        return bound_by_clock(result, &stopwatch, libc);
    result_add_note(result, "No clock here is fine enough to bound the work meter.");
    return true;
}

static void note_unconfirmed(result_t *result)
{
    size_t count = 0;

    for (size_t i = 0; i < result->count; i++)
        if (result->jobs[i].unconfirmed && result->jobs[i].verdict == VERDICT_VALID)
            count++;
    if (count)
        result_add_note(
            result,
            "On %zu of the traces it placed blocks differently when it was timed, so the "
            "time of its audit stands instead. Does it read a variable that it never set?",
            count);
}

static void note_if_all_giant(result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (counts_for(result, &result->jobs[i], MEASURE_SPEED))
            return;
    result_add_note(result, "Every trace is too large to time, so there is no score. Add one with "
                            "under 2 GiB of payload.");
}

static bool any_passed(const result_t *result)
{
    for (size_t i = 0; i < result->count; i++)
        if (result->jobs[i].verdict == VERDICT_VALID)
            return true;
    return false;
}

static bool measure_against(result_t *result, const reference_t *reference, const reference_t *libc)
{
    if (result->machine->meter == METER_TIME)
        return by_clock(result, reference, libc);
    if (!measure_work(result, reference))
        return false;
    if (result->unmetered.worker && any_passed(result))
        return check_by_clock(result, libc);
    return true;
}

bool measure_speed(result_t *result)
{
    const machine_t *machine = result->machine;
    bool is_libc = text_equal(result->scoring->reference, "libc");
    reference_t libc, other = {0};
    bool ran = reference_open(&libc, "libc", machine);

    if (ran && !is_libc)
        ran = reference_open(&other, result->scoring->reference, machine);
    if (ran)
        ran = measure_against(result, is_libc ? &libc : &other, &libc);
    note_unconfirmed(result);
    if (any_passed(result))
        note_if_all_giant(result);
    return ran;
}
