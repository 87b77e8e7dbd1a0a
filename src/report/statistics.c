/* Prints a trace's statistics, as text with histograms or as JSON. */
#include "report/report.h"

#include <inttypes.h>

#include "base/base.h"
#include "shared/shared.h"
#include "trace/trace.h"

static const char *const KINDS[] = {
    [OP_MALLOC] = "malloc", [OP_CALLOC] = "calloc", [OP_REALLOC] = "realloc", [OP_FREE] = "free"};

static uint64_t top_of(size_t bucket)
{
    return bucket < 64 ? UINT64_C(1) << bucket : UINT64_MAX;
}

static void print_histogram(const char *headings, const uint64_t *counts, FILE *stream)
{
    size_t first = BUCKETS, last = 0;
    uint64_t most = 0;
    table_t table = {0};

    for (size_t i = 0; i < BUCKETS; i++) {
        if (counts[i] == 0)
            continue;
        if (i < first)
            first = i;
        last = i;
        most = larger_of(most, counts[i]);
    }
    if (!most)
        return;
    table_headings(&table, headings);
    table_text(&table, PLAIN, "%s", "");
    table_end_row(&table);
    for (size_t i = first; i <= last; i++) {
        table_count(&table, top_of(i));
        table_count(&table, counts[i]);
        table_bar(&table, counts[i], most);
    }
    fputc('\n', stream);
    table_print(&table, stream);
}

void stats_text(const trace_t *trace, const stats_t *stats, FILE *stream)
{
    char *name = text_defuse(text_copy(trace->name));

    fprintf(stream, "%s: %s ops", name, text_count(trace->op_count).text);
    for (op_kind_t kind = 0; kind <= OP_FREE; kind++)
        fprintf(stream, "%s %s %s", kind ? "," : ":", text_count(stats->kinds[kind]).text,
                KINDS[kind]);
    fprintf(stream, "\nPeak payload: %s, after op %s. Most live blocks: %s. Never freed: %s.\n",
            text_size(trace->peak_payload).text, text_count(trace->peak_op + 1).text,
            text_count(stats->peak_blocks).text, text_count(stats->never_freed).text);
    fprintf(stream,
            "Best utilization with %" PRIu64 "-byte alignment and %" PRIu64
            "-byte headers: %.1f%%\n",
            stats->align, stats->header, 100 * stats->best_utilization);
    print_histogram(">bytes, up to|>requests", stats->sizes, stream);
    print_histogram(">life in ops, up to|>blocks", stats->lifetimes, stream);
}

static void write_histogram(json_t *json, const char *key, const uint64_t *counts)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < BUCKETS; i++) {
        if (counts[i]) {
            json_open(json, NULL, '{');
            json_integer(json, "up_to", top_of(i));
            json_integer(json, "count", counts[i]);
            json_close(json, '}');
        }
    }
    json_close(json, ']');
}

void stats_json(const trace_t *trace, const stats_t *stats, json_t *json)
{
    json_open(json, NULL, '{');
    json_text(json, "name", trace->name);
    json_integer(json, "ops", trace->op_count);
    for (op_kind_t kind = 0; kind <= OP_FREE; kind++)
        json_integer(json, KINDS[kind], stats->kinds[kind]);
    json_integer(json, "peak_payload", trace->peak_payload);
    json_integer(json, "peak_op", trace->peak_op + 1);
    json_integer(json, "peak_blocks", stats->peak_blocks);
    json_integer(json, "never_freed", stats->never_freed);
    json_integer(json, "align", stats->align);
    json_integer(json, "header", stats->header);
    json_number(json, "best_utilization", stats->best_utilization);
    write_histogram(json, "sizes", stats->sizes);
    write_histogram(json, "lifetimes", stats->lifetimes);
    json_close(json, '}');
}
