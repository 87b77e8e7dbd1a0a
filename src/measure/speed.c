/* Opens the reference, and chooses the meter. */
#include "measure/speed.h"

#include "measure/clock.h"
#include "measure/work.h"

static bool measure_against(result_t *result, const reference_t *reference)
{
    reference_t libc;

    if (result->machine->meter == METER_WORK)
        return measure_work(result, reference);
    if (!result->scoring->libc)
        return measure_time(result, reference, NULL);

    bool ran =
        reference_open(&libc, "libc", result->machine) && measure_time(result, reference, &libc);

    reference_free(&libc);
    return ran;
}

bool measure_speed(result_t *result)
{
    reference_t reference;
    bool ran = reference_open(&reference, result->scoring->reference, result->machine) &&
               measure_against(result, &reference);

    reference_free(&reference);
    return ran;
}
