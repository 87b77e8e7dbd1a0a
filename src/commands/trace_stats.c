/* mdriver trace stats: describes traces. */
#include "commands/commands.h"
#include "report/stats.h"
#include "request/inputs.h"

int command_trace_stats(const request_t *request)
{
    settings_t settings = request->settings;
    json_t json = {.stream = stdout};
    suite_t suite;

    settings.machine.heap = UINT64_MAX; /* nothing is run */

    bool loaded = load_suite(&suite, &settings, &request->arguments);
    bool as_array = loaded && settings.report.json && suite.count > 1;

    if (as_array)
        json_open(&json, NULL, '[');
    for (size_t i = 0; loaded && i < suite.count; i++) {
        stats_t stats =
            trace_stats(&suite.traces[i], settings.machine.align, settings.trace_tool.header);

        if (i && !settings.report.json)
            putchar('\n');
        if (settings.report.json)
            stats_json(&suite.traces[i], &stats, &json);
        else
            stats_text(&suite.traces[i], &stats, stdout);
    }
    if (as_array)
        json_close(&json, ']');
    return loaded ? EXIT_VALID : EXIT_TROUBLE;
}
