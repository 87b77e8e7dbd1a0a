#include <string.h>

#include "base/table.h"
#include "judge/describe.h"
#include "report/report.h"

enum { OUTPUT_LINES = 12, DETAIL_LINES = 40, LINE_WIDTH = 200 };

/* Each line gets a margin, so that nothing an allocator says can pass for a line of ours. */
static void print_lines(FILE *stream, const char *margin, const strings_t *lines, size_t first,
                        size_t most)
{
    for (size_t i = first; i < lines->count && i < first + most; i++) {
        SCOPED char *line = text_format("%.*s", LINE_WIDTH, lines->items[i]);

        fprintf(stream, "%s%s%s\n", margin, text_defuse(line),
                strlen(lines->items[i]) > LINE_WIDTH ? "..." : "");
    }
    if (lines->count > first + most)
        fprintf(stream, "%s... and %zu more lines\n", margin, lines->count - first - most);
}

static void print_detail(FILE *stream, const char *text)
{
    SCOPED_STRINGS strings_t lines = {0};

    strings_split(&lines, text, "\n");
    print_lines(stream, "  ", &lines, 0, DETAIL_LINES);
}

/* Old grading scripts search the whole output for these, and would find the allocator's. */
static void disarm(char *text)
{
    static const char *const marks[] = {"Perf index", "perfidx:", "correct:", "\"scores\""};

    for (size_t i = 0; i < sizeof marks / sizeof marks[0]; i++)
        for (char *at = text; (at = strstr(at, marks[i]));)
            at[4] = '_';
}

static void print_output(FILE *stream, const trace_result_t *result)
{
    SCOPED_STRINGS strings_t lines = {0};
    SCOPED char *name = text_defuse(text_copy(result->trace->name));

    strings_split(&lines, result->output, "\n");
    for (size_t i = 0; i < lines.count; i++)
        disarm(lines.items[i]);

    bool cut = lines.count > OUTPUT_LINES || result->output_bytes > strlen(result->output);

    fprintf(stream, "  The allocator printed %s on %s%s:\n", text_size(result->output_bytes).text,
            name, cut ? ", ending with" : "");
    print_lines(stream, "  | ", &lines, lines.count > OUTPUT_LINES ? lines.count - OUTPUT_LINES : 0,
                OUTPUT_LINES);
}

static char *place_of(const result_t *whole, const trace_result_t *result)
{
    const trace_t *trace = result->trace;
    size_t op = result->failure.op;

    if (op == BEFORE_TRACE && result->verdict != VERDICT_SKIPPED)
        return text_copy(whole->allocator->name);
    if (op >= IN_INIT)
        return text_copy(trace->name);
    return text_format("%s:%u: %s (op %zu)", trace->name, (unsigned)trace->origins[op].line,
                       describe_op(trace, op).text, op + 1);
}

static void print_failure(FILE *stream, const result_t *whole, const trace_result_t *result)
{
    SCOPED char *place = place_of(whole, result);
    SCOPED char *headline = text_format("%s: %s", place, result->failure.message);

    fputc('\n', stream);
    print_styled(stream, trace_failed(result) ? BAD : PLAIN, text_defuse(headline));
    fputc('\n', stream);
    if (result->failure.detail)
        print_detail(stream, result->failure.detail);
    if (result->output)
        print_output(stream, result);
}

void report_failures(const result_t *result, FILE *stream)
{
    const trace_result_t *printer = NULL;
    bool shown = false;

    for (const trace_result_t *trace = result->traces; trace < result->traces + result->count;
         trace++) {
        if (trace->verdict == VERDICT_VALID) {
            printer = !printer && trace->output ? trace : printer;
            continue;
        }
        print_failure(stream, result, trace);
        shown |= trace->output != NULL;
        if (trace_failed(trace) && trace->failure.op == BEFORE_TRACE)
            return; /* it is the same for every trace */
    }
    if (printer && !shown) {
        fputc('\n', stream);
        print_output(stream, printer);
    }
}
