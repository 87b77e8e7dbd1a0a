/* What went wrong, for people. */
#include "report/report_private.h"

#include <string.h>

#include "base/base.h"
#include "diagnose/diagnose.h"
#include "judge/judge.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- Harmless lines ---- */

/* Makes a line harmless to terminals and to the scripts that read our output. */

/* Old grading scripts search the whole output for these, and would find the allocator's. */
static void disarm(char *text)
{
    static const char *const marks[] = {"Perf index", "perfidx:", "correct:", "\"scores\""};

    for (size_t i = 0; i < COUNT(marks); i++)
        for (char *at = strstr(text, marks[i]); at; at = strstr(at, marks[i]))
            at[4] = '_';
}

void report_line(FILE *stream, style_t style, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    char *line = text_defuse(text_format_list(pattern, arguments));
    va_end(arguments);
    disarm(line);
    print_styled(stream, style, line);
    fputc('\n', stream);
}

/* ---- Failures ---- */

/* Groups a result's failures by bug, and prints the clearest example of each. */

enum { OUTPUT_LINES = 12, DETAIL_LINES = 40, LINE_WIDTH = 200, NAMES_SHOWN = 4 };

style_t verdict_style(const job_result_t *result)
{
    if (result->verdict == VERDICT_VALID)
        return GOOD;
    return job_failed(result) ? BAD : FAINT;
}

/* Prints at most `most` lines, from the start or from the end. Returns whether that was all. */
static bool print_lines(FILE *stream, const char *margin, const char *text, size_t most,
                        bool from_end)
{
    strings_t lines = {0};

    strings_split(&lines, text, "\n");

    size_t first = 0;

    if (from_end && lines.count > most)
        first = lines.count - most;
    for (size_t i = first; i < lines.count && i < first + most; i++)
        report_line(stream, PLAIN, "%s%.*s%s", margin, LINE_WIDTH, lines.items[i],
                    strlen(lines.items[i]) > LINE_WIDTH ? "..." : "");
    return lines.count <= most;
}

void report_quoted(const char *text, FILE *stream)
{
    if (!print_lines(stream, "  ", text, DETAIL_LINES, false))
        fputs("  ...\n", stream);
}

void report_stack(const call_stack_t *stack, FILE *stream)
{
    for (size_t i = 0; i < stack->count; i++)
        report_line(stream, PLAIN, "    %s %s", i ? "from" : "  at",
                    describe_frame(&stack->frames[i]).text);
}

static void print_output(FILE *stream, const job_result_t *result)
{
    bool cut = text_occurrences(result->output, "\n") > OUTPUT_LINES ||
               result->output_bytes > strlen(result->output);

    report_line(stream, PLAIN,
                "  The allocator printed %s on %s%s:", text_size(result->output_bytes).text,
                result->job.name, cut ? ", ending with" : "");
    print_lines(stream, "  | ", result->output, OUTPUT_LINES, true);
}

/* Whether it failed before any job began, as when it does not compile. */
static bool is_everywhere(const job_result_t *result)
{
    return job_failed(result) && result->failure.op == BEFORE_JOB;
}

/* What a failure's first line starts with: a source line, a job, or an op of one. */
static char *place_of(const result_t *whole, const job_result_t *result)
{
    const job_t *job = &result->job;
    size_t op = result->failure.op;

    if (is_everywhere(result) && result->failure.place.file)
        return text_copy(describe_line(&result->failure.place).text);
    if (is_everywhere(result))
        return text_copy(whole->allocator->name);
    if (op >= IN_INIT || job->kind == JOB_PROBE)
        return text_copy(job->name);
    if (job->kind == JOB_THREADS && result->verdict == VERDICT_DEADLOCK)
        return text_copy(job->name);
    if (job->kind == JOB_THREADS)
        return text_format("%s, in %s", job->name, describe_call(job, &whole->build, op).text);
    if (job->kind == JOB_WORKLOAD)
        return text_format("%s: %s (op %zu)", job->name,
                           describe_step(&job->workload->steps[op]).text, op + 1);
    return text_format("%s:%u: %s (op %zu)", job->name, (unsigned)job->trace->origins[op].line,
                       describe_op(job->trace, op).text, op + 1);
}

/* With no line to go by, the same verdict in the same function is the best sign there is. */
static bool same_bug(const job_result_t *a, const job_result_t *b)
{
    const failure_t *x = &a->failure, *y = &b->failure;

    if (a == b)
        return true;
    if (a->verdict != b->verdict || a->verdict == VERDICT_SKIPPED)
        return false;
    if ((x->place.file == NULL) != (y->place.file == NULL))
        return false;
    if (is_everywhere(a))
        return true;
    if (x->place.file)
        return same_line(&x->place, &y->place);
    if (a->job.kind == JOB_PROBE)
        return false;
    if (x->stopped == STOP_TOO_SLOW || y->stopped == STOP_TOO_SLOW)
        return x->stopped == y->stopped;
    if (x->status.end == END_PAYLOAD_CHANGED || x->status.end == END_STRAY_WRITE)
        return x->status.end == y->status.end; /* whatever call noticed it */
    return !x->running || !y->running || text_equal(x->running, y->running);
}

/* Names the other jobs that have the same bug. */
static void print_others(FILE *stream, const result_t *whole, const job_result_t *shown)
{
    strings_t names = {0};
    size_t count = 0;

    for (const job_result_t *it = whole->jobs; it < whole->jobs + whole->count; it++) {
        if (it == shown || !same_bug(shown, it))
            continue;
        if (count < NAMES_SHOWN)
            strings_add(&names, it->job.name);
        count++;
    }

    char *list = strings_join(&names, ", ");

    if (count && !is_everywhere(shown))
        report_line(stream, PLAIN, "  The same on %zu more: %s%s", count, list,
                    count > NAMES_SHOWN ? ", ..." : "");
}

static void print_next_step(FILE *stream, const char *program, const settings_t *settings,
                            const result_t *whole, const job_result_t *result)
{
    enum { SMALL_ENOUGH = 20 };
    const failure_t *failure = &result->failure;
    bool small = result->job.length <= SMALL_ENOUGH || failure->op == IN_INIT;

    if (failure->passes && whole->machine->lab != LAB_MALLOC && result == soonest_failure(whole))
        report_line(stream, PLAIN, "  Next: %s debug%s", text_quote(program),
                    settings_as_flags(settings, FOR_DEBUG));
    if (!failure->passes || result->job.kind != JOB_TRACE || failure->pass >= PASS_TIMED ||
        failure->stopped == STOP_TOO_SLOW)
        return;

    settings_t same = *settings;

    if (whole->both_sizes && !whole->untried_32_bits) /* one trace alone may choose the other */
        same.machine.bits = whole->build.bits == 32 ? BITS_32 : BITS_64;

    char *flags = settings_as_flags(&same, small ? FOR_DEBUG : FOR_SHRINK);
    char *path = text_quote(result->job.trace->path), *name = text_quote(program);

    if (small)
        report_line(stream, PLAIN, "  Next: %s debug%s -f %s", name, flags, path);
    else
        report_line(stream, PLAIN, "  Next: %s shrink%s -f %s -o small.rep", name, flags, path);
}

static void print_failure(FILE *stream, const result_t *whole, const job_result_t *result)
{
    const failure_t *failure = &result->failure;
    char *place = place_of(whole, result);

    fputc('\n', stream);
    report_line(stream, job_failed(result) ? BAD : PLAIN, "%s: %s", place, failure->message);
    if (failure->detail && result->verdict == VERDICT_COMPILE_ERROR) {
        char *messages = messages_worst_first(failure->detail);

        report_quoted(messages, stream);
    } else if (failure->detail) {
        report_quoted(failure->detail, stream);
    }
    report_stack(&failure->stack, stream);
    if (failure->interleaving)
        report_quoted(describe_interleaving(failure->interleaving), stream);
    if (result->output)
        print_output(stream, result);
    if (failure->hint)
        report_line(stream, PLAIN, "  Hint: %s", failure->hint);
}

/* Of the traces with one bug, the one where it comes soonest is the easiest to follow. */
static bool is_best_example(const result_t *whole, const job_result_t *result)
{
    for (const job_result_t *it = whole->jobs; it < whole->jobs + whole->count; it++) {
        if (!same_bug(result, it))
            continue;
        if (it->failure.op < result->failure.op)
            return false;
        if (it->failure.op == result->failure.op && it < result)
            return false;
    }
    return true;
}

/* ---- One bug, one report ---- */

/* Whether a failure is known to go with the one that is told. */
static bool is_in_story(const job_result_t *told, const job_result_t *job)
{
    const diagnosis_t *diagnosis = job->failure.diagnosis;

    if (!cause_of(told))
        return job_failed(job) && same_bug(told, job);
    if (job == told || causes_are_alike(cause_of(told), cause_of(job)))
        return true;
    return diagnosis && causes_are_alike(cause_of(told), &diagnosis->leads[0]);
}

static void print_headline(const result_t *result, const job_result_t *told, FILE *stream)
{
    const char *name = result->allocator->name;
    size_t alike = 0, failures = 0;

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (job_failed(it))
            failures++;
        if (is_in_story(told, it))
            alike++;
    }
    if (result->count == 1)
        report_line(stream, BAD, "\n%s fails.", name);
    else if (alike == failures)
        report_line(stream, BAD, "\n%s fails on %zu of %zu traces, all in one way.", name, alike,
                    result->count);
    else
        report_line(stream, BAD, "\n%s fails on %zu of %zu traces, %zu of them in this way.", name,
                    failures, result->count, alike);
}

/* After the symptom: a line on each failure that the story does not account for. */
static void print_other_failures(const result_t *result, const job_result_t *told, FILE *stream)
{
    enum { MOST_SHOWN = 3 };
    size_t shown = 0;

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        const failure_t *failure = &it->failure;

        if (!job_failed(it) || is_in_story(told, it) || !is_best_example(result, it))
            continue;
        if (shown == 0)
            fputs("\nThe others may be the same bug, so mend that first:\n", stream);
        if (shown++ == MOST_SHOWN) {
            fputs("  ...\n", stream);
            return;
        }
        if (failure->place.file)
            report_line(stream, PLAIN, "  %s: %.200s, at %s", it->job.name, failure->message,
                        describe_line(&failure->place).text);
        else
            report_line(stream, PLAIN, "  %s: %.200s", it->job.name, failure->message);
    }
}

void report_failures_and_next_steps(const result_t *result, const settings_t *settings,
                                    const char *program, FILE *stream)
{
    const job_result_t *printer = NULL, *told = job_with_story(result);
    bool shown = false;

    if (told) {
        print_headline(result, told, stream);
        report_story(told->failure.diagnosis->story, &result->build, stream);
        fputs("\nThe failure itself:", stream);
        print_failure(stream, result, told);
        if (settings)
            print_next_step(stream, program, settings, result, told);
        print_other_failures(result, told, stream);
        return;
    }
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->verdict == VERDICT_VALID) {
            if (!printer && it->output)
                printer = it;
        } else if (it->verdict == VERDICT_SKIPPED && it->job.kind == JOB_PROBE) {
            continue; /* the table has said why */
        } else if (is_best_example(result, it)) {
            print_failure(stream, result, it);
            print_others(stream, result, it);
            if (settings)
                print_next_step(stream, program, settings, result, it);
            if (it->output)
                shown = true;
        }
    }
    if (printer && !shown) {
        fputc('\n', stream);
        print_output(stream, printer);
    }
}

void report_failures(const result_t *result, FILE *stream)
{
    report_failures_and_next_steps(result, NULL, NULL, stream);
}

/* ---- --explain ---- */

/* Prints each op beside what the allocator said about it. */

void report_explanation(const explanation_t *explanation, const trace_t *trace, size_t only_op,
                        FILE *stream)
{
    fprintf(stream, "%5s  %-14s %-13s %s\n", "op", "call", "returned", "path");
    for (size_t op = 0; op < explanation->paths.count; op++)
        if (only_op == 0 || op + 1 == only_op)
            fprintf(stream, "%5zu  %-14s %-13s %s\n", op + 1, describe_op(trace, op).text,
                    explanation->returned.items[op], explanation->paths.items[op]);
    if (only_op == 0 || explanation->heap.count == 0)
        return;
    fputc('\n', stream);
    for (size_t i = 0; i < explanation->heap.count; i++)
        fprintf(stream, "%s\n", explanation->heap.items[i]);
}
