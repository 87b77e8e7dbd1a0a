/* Where the heap went: the columns that `-V` and `compare` share. */
#include "report/breakdown.h"

#include <math.h>

#include "measure/score.h"

const char *const PART_NAMES[PART_COUNT] = {
    [PART_PAYLOAD] = "payload", [PART_PADDING] = "padding", [PART_METADATA] = "metadata",
    [PART_FREE] = "free",       [PART_UNKNOWN] = "unknown", [PART_LATER] = "later"};

bool part_is_known(const job_result_t *trace, part_t part)
{
    if (!trace->has_breakdown || trace->verdict != VERDICT_VALID || !trace->heap_bytes)
        return false;
    if (part == PART_UNKNOWN)
        return !trace->walked;
    if (part == PART_METADATA || part == PART_FREE)
        return trace->walked;
    return true;
}

double part_share(const result_t *result, const job_result_t *only, part_t part)
{
    double sum = 0, count = 0;
    bool known = false;

    for (const job_result_t *trace = result->jobs; trace < result->jobs + result->count; trace++) {
        if (only && trace != only)
            continue;
        if (!only && !counts_for(result, trace, MEASURE_UTILIZATION))
            continue;
        if (!part_is_known(trace, PART_PAYLOAD))
            continue;
        sum += (double)trace->parts[part] / (double)trace->heap_bytes;
        count++;
        if (part_is_known(trace, part))
            known = true;
    }
    return known ? sum / count : NAN;
}

void breakdown_headings(table_t *table)
{
    for (part_t part = 0; part < PART_COUNT; part++) {
        char *heading = text_format(">%s", PART_NAMES[part]);

        table_headings(table, heading);
    }
    table_end_row(table);
}

void breakdown_cells(table_t *table, const result_t *result, const job_result_t *only)
{
    for (part_t part = 0; part < PART_COUNT; part++)
        table_number(table, 100 * part_share(result, only, part), 1, "%");
    table_end_row(table);
}

void breakdown_print(const table_t *table, FILE *stream)
{
    fputs("\nWhere the heap went, when the most payload was live:\n\n", stream);
    table_print(table, stream);
    fputs("\nPadding and metadata are internal fragmentation; free space is external. Later is\n"
          "what the heap grew by afterwards. Where the blocks are not known, padding is only\n"
          "what alignment forces, and the rest is unknown.\n",
          stream);
}
