/* mdriver view: the heap over time, as one web page. */
#include "commands/commands.h"

#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "diagnose/diagnose.h"
#include "evaluate/evaluate.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "report/report.h"
#include "run/run.h"
#include "settings/settings.h"
#include "tools/tools.h"
#include "trace/trace.h"

enum { MOST_OPS = 200000, MOST_ALLOCATORS = 4 };

static bool read_window(const char *text, const trace_t *trace, window_t *window)
{
    char *from = text_copy(text ? text : ":");
    char *to = strchr(from, ':');
    uint64_t first = 1, last = trace->op_count;

    if (to)
        *to++ = '\0';
    if (!to || (*from && !text_to_number(from, &first)) || (*to && !text_to_number(to, &last)))
        return fail("--ops: '%s' is not FROM:TO, such as 1000:2000", text);
    first = larger_of(first, 1);
    last = smaller_of(last, trace->op_count);
    if (first > last)
        return fail("--ops: %s holds none of the trace's %s ops", text,
                    text_count(trace->op_count).text);
    *window = (window_t){(size_t)first - 1, (size_t)last};
    if (last - first >= MOST_OPS)
        return fail(
            "a page shows at most %s ops, and this would be %s; choose some with --ops FROM:TO",
            text_count(MOST_OPS).text, text_count(last - first + 1).text);
    return true;
}

static bool can_draw(const contest_t *contest, const suite_t *suite, const settings_t *settings)
{
    if (suite->count != 1)
        return fail("name one trace, with -f");
    if (!settings->output)
        return fail("say where to write the page, with -o");
    if (contest->count > MOST_ALLOCATORS)
        return fail("a page shows at most %d allocators", MOST_ALLOCATORS);
    for (size_t i = 0; i < contest->count; i++)
        if (contest->contestants[i]->allocator.foreign)
            return fail("%s has no simulated heap to draw", contest->contestants[i]->label);
    return true;
}

/* If every allocator failed, the window ends at the last of the failures. */
static window_t cut_at_failure(window_t window, const subject_t *subjects, size_t count)
{
    size_t end = window.first + 1;

    for (size_t i = 0; i < count; i++) {
        const job_result_t *job = subjects[i].result->jobs;

        if (!job_failed(job))
            return window;
        if (job->failure.op < IN_INIT)
            end = (size_t)larger_of(end, job->failure.op + 1);
    }
    window.end = (size_t)smaller_of(window.end, end);
    return window;
}

/* Writes the page, unless none of the allocators ran at all. */
static bool draw_page(contest_t *contest, subject_t *subjects, window_t window, output_t *output)
{
    bool drawable = false;

    if (!contest_evaluate(contest, &(steps_t){.layout = true, .diagnose = true}))
        return false;
    for (size_t i = 0; i < contest->count; i++) {
        subjects[i].name = contest->contestants[i]->label;
        subjects[i].result = &contest->contestants[i]->result;
        report_failures(subjects[i].result, stderr);
        if (!subject_record(&subjects[i], window))
            return false;
        if (subject_ran(&subjects[i]))
            drawable = true;
    }
    if (!drawable)
        return true;
    window = cut_at_failure(window, subjects, contest->count);
    if (!page_write(subjects, contest->count, window, output->stream))
        return false;
    return output_close(output);
}

static int view(contest_t *contest, const suite_t *suite, const settings_t *settings)
{
    subject_t subjects[MOST_ALLOCATORS] = {0};
    window_t window = {0};
    output_t output;

    if (!can_draw(contest, suite, settings) ||
        !read_window(settings->window, suite->traces, &window))
        return EXIT_TROUBLE;
    if (!contest_add_traces(contest, suite) || !output_open(&output, settings->output))
        return EXIT_TROUBLE;

    bool drawn = draw_page(contest, subjects, window, &output);

    output_discard(&output);
    if (!drawn)
        return EXIT_TROUBLE;
    for (size_t i = 0; i < contest->count; i++)
        if (contest->contestants[i]->result.score.passes == 0)
            return EXIT_INVALID;
    return EXIT_VALID;
}

int command_view(const request_t *request)
{
    contest_t contest;
    suite_t suite = {0};
    int status = EXIT_TROUBLE;

    if (contest_enter(&contest, &request->assignments, FAMILY_ALLOCATORS) &&
        load_suite(&suite, &contest.contestants[0]->settings, &request->arguments))
        status = view(&contest, &suite, &contest.contestants[0]->settings);
    return status;
}
