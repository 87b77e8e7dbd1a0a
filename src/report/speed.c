/* Under the work meter a speed is nominal, so it is shown as work per op. */
#include "report/speed.h"

#include <math.h>

#include "config.h"

static bool is_metered(const result_t *result)
{
    return result->machine->meter == METER_WORK;
}

const char *speed_heading(const result_t *result)
{
    return is_metered(result) ? ">work/op" : ">Kops/s";
}

void add_speed(table_t *table, const result_t *result, double ops_per_second)
{
    if (is_metered(result))
        table_number(table, LAB_WORK_PER_SECOND / ops_per_second, 1, "");
    else
        table_number(table, ops_per_second / 1000, 0, "");
}

double timed_throughput(const result_t *result, double ops_per_second)
{
    return is_metered(result) ? NAN : ops_per_second;
}

const char *ratio_heading(const result_t *result)
{
    if (text_equal(result->scoring->reference, "libc") && !is_metered(result))
        return ">vs libc";
    return ">vs ref";
}

void add_ratio(table_t *table, double ratio)
{
    table_number(table, ratio, ratio < 0.1 ? 3 : 2, "x");
}
