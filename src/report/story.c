/* One bug is one report, however many traces it breaks and in however many ways. */
#include "report/story.h"

#include "report/line.h"

static bool is_in_story(const result_t *result, const job_result_t *job)
{
    return causes_are_alike(&job->failure.cause, &result->jobs[result->story_job].failure.cause);
}

void report_story(const result_t *result, FILE *stream)
{
    size_t alike = 0;

    for (size_t i = 0; i < result->count; i++)
        if (is_in_story(result, &result->jobs[i]))
            alike++;
    fputc('\n', stream);
    if (result->count == 1)
        report_line(stream, BAD, "%s fails.", result->allocator->name);
    else if (alike == result->failures)
        report_line(stream, BAD, "%s fails on %zu of %zu traces, all in one way.",
                    result->allocator->name, alike, result->count);
    else
        report_line(stream, BAD, "%s fails on %zu of %zu traces, %zu of them in this way.",
                    result->allocator->name, result->failures, result->count, alike);
    for (const char *rest = result->story; *rest;) {
        char *line = text_next_line(&rest);

        report_line(stream, PLAIN, "%.300s", line);
    }
    fputs("\nThat led to this:", stream);
}

void report_other_failures(const result_t *result, FILE *stream)
{
    enum { MOST_SHOWN = 3 };
    strings_t shown = {0};

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        const failure_t *failure = &it->failure;
        const char *source = failure->cause.message ? failure->cause.source : failure->source;
        const char *mark = source ? source : verdict_name(it->verdict);

        if (!job_failed(it) || is_in_story(result, it) || strings_contain(&shown, mark))
            continue;
        if (shown.count == 0)
            fputs("\nThe others may be the same bug, so mend that first:\n", stream);
        if (shown.count == MOST_SHOWN) {
            fputs("  ...\n", stream);
            return;
        }
        if (failure->cause.message || !source)
            report_line(stream, PLAIN, "  %s: %.200s", it->job.name,
                        failure->cause.message ? failure->cause.message : failure->message);
        else
            report_line(stream, PLAIN, "  %s: %.200s, at %s", it->job.name, failure->message,
                        source);
        strings_add(&shown, mark);
    }
}

void report_warnings(const result_t *result, FILE *stream)
{
    strings_t shown = {0};

    for (const job_result_t *job = result->jobs; job < result->jobs + result->count; job++) {
        for (size_t i = 0; i < job->warning_count; i++) {
            const cause_t *cause = &job->warnings[i].cause;
            const char *mark = cause->source ? cause->source : cause->message;

            if (strings_contain(&shown, mark))
                continue;
            strings_add(&shown, mark);
            if (cause->op >= IN_INIT)
                report_line(stream, BOLD, "Warning: %s.", cause->message);
            else
                report_line(stream, BOLD, "Warning: %s (%s, op %zu).", cause->message,
                            job->job.name, cause->op + 1);
        }
    }
}
