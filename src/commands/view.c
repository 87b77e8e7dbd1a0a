/* mdriver view: the heap over time, as one web page. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "commands/inputs.h"
#include "judge/judge.h"
#include "report/page.h"
#include "report/report.h"

enum { MOST_OPS = 200000, MOST_ALLOCATORS = 4 };

static bool read_window(const char *text, const trace_t *trace, window_t *window)
{
    SCOPED char *from = text_copy(text ? text : ":");
    char *to = strchr(from, ':');
    uint64_t first = 1, last = trace->op_count;

    if (to)
        *to++ = '\0';
    if (!to || (*from && !text_to_number(from, &first)) || (*to && !text_to_number(to, &last)))
        return fail("--ops: '%s' is not FROM:TO, such as 1000:2000", text);
    first += !first;
    last = last < trace->op_count ? last : trace->op_count;
    if (first > last)
        return fail("--ops: %s holds none of the trace's %s ops", text,
                    text_count(trace->op_count).text);
    *window = (window_t){(size_t)first - 1, (size_t)last};
    return last - first < MOST_OPS ||
           fail("a page shows at most %s ops, and this would be %s; choose some with --ops FROM:TO",
                text_count(MOST_OPS).text, text_count(last - first + 1).text);
}

static int follow(contestant_t *contestant, const suite_t *suite, window_t window,
                  history_t *history)
{
    result_t *result = &contestant->result;

    if (contestant->allocator.foreign) {
        fail("%s has no simulated heap to draw", contestant->label);
        return EXIT_TROUBLE;
    }
    result_start(result, &contestant->allocator, &contestant->settings, suite);
    if (!suite_fits(suite, contestant->settings.heap) || !judge_check(result, 1) ||
        !judge_diagnose(result, 1))
        return EXIT_TROUBLE;
    report_failures(result, NULL, stderr);
    if (result->traces[0].verdict != VERDICT_VALID && !result->traces[0].failure.passes)
        return EXIT_INVALID; /* it never ran */
    if (!history_record(history, result, window))
        return EXIT_TROUBLE;
    return first_failure(result) ? EXIT_INVALID : EXIT_VALID;
}

static int view(contest_t *contest, const suite_t *suite, const settings_t *settings)
{
    history_t histories[MOST_ALLOCATORS] = {0};
    window_t window = {0};
    output_t output = {0};
    int status = EXIT_TROUBLE;
    bool drawable = false;

    if ((suite->count == 1 || fail("name one trace, with -f")) &&
        (settings->output || fail("say where to write the page, with -o")) &&
        (contest->count <= MOST_ALLOCATORS ||
         fail("a page shows at most %d allocators", MOST_ALLOCATORS)) &&
        read_window(settings->window, suite->traces, &window) &&
        output_open(&output, settings->output))
        status = EXIT_VALID;
    for (size_t i = 0; status != EXIT_TROUBLE && i < contest->count; i++) {
        int outcome = follow(contest->contestants[i], suite, window, &histories[i]);

        status = outcome > status ? outcome : status;
        drawable |= histories[i].offsets != NULL;
    }
    if (status != EXIT_TROUBLE && drawable &&
        !(page_write(contest, histories, window, output.stream) && output_close(&output)))
        status = EXIT_TROUBLE;
    output_discard(&output);
    for (size_t i = 0; i < MOST_ALLOCATORS; i++)
        history_free(&histories[i]);
    return status;
}

int command_view(const request_t *request)
{
    contest_t contest;
    suite_t suite = {0};
    int status = EXIT_TROUBLE;

    if (contest_enter(&contest, &request->assignments, FAMILY_ALLOCATORS) &&
        load_suite(&suite, &contest.contestants[0]->settings, &request->arguments))
        status = view(&contest, &suite, &contest.contestants[0]->settings);
    contest_free(&contest);
    suite_free(&suite);
    return status;
}
