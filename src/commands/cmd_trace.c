/* mdriver trace: making traces, and describing them. */
#include "commands/commands.h"

#include <string.h>

#include "base/base.h"
#include "report/report.h"
#include "settings/settings.h"
#include "tools/tools.h"
#include "trace/trace.h"

/* ---- gen ---- */

/* mdriver trace gen: makes a seeded trace. */

static bool fail_with_shapes(const char *complaint)
{
    char *list = NULL;

    for (size_t i = 0; i < SHAPE_COUNT; i++)
        text_append(&list, "\n  %-11s%s", SHAPES[i].name, SHAPES[i].description);
    return fail("%s. The shapes are:%s", complaint, list);
}

static bool read_sizes(const char *text, range_t *sizes)
{
    char *least = text_copy(text);
    char *most = strchr(least, ':');

    if (most)
        *most++ = '\0';
    if (!most || !text_to_size(least, &sizes->least) || !text_to_size(most, &sizes->most) ||
        !sizes->least)
        return fail("--sizes: '%s' is not MIN:MAX with positive sizes, such as 16:4K", text);
    return true;
}

static bool generate(const strings_t *arguments, const settings_t *settings)
{
    if (arguments->count != 1)
        return fail_with_shapes("`mdriver trace gen` needs one shape");

    const shape_t *shape = shape_named(arguments->items[0]);
    shape_params_t params = {.seed = settings->seed,
                             .ops = settings->trace_tool.ops,
                             .lifetime = settings->trace_tool.lifetime};
    trace_t trace;

    if (!shape) {
        char *complaint = text_format("'%.40s' is no shape", arguments->items[0]);

        return fail_with_shapes(complaint);
    }
    if (settings->trace_tool.sizes && !read_sizes(settings->trace_tool.sizes, &params.sizes))
        return false;
    if (!trace_generate(shape, params, &trace))
        return false;

    return trace_save(&trace, settings->output);
}

int command_trace_gen(const request_t *request)
{
    return generate(&request->arguments, &request->settings) ? EXIT_VALID : EXIT_TROUBLE;
}

/* ---- record and import ---- */

/* mdriver trace record, and mdriver trace import: a trace from a real program. */

static bool from_program(const request_t *request, converter_t *converter, int *status)
{
    int ending = 0;
    bool recorded = record_program(&request->arguments, request->settings.trace_tool.process,
                                   &request->settings.machine, converter, &ending);

    *status = EXIT_OF_PROGRAM + ending;
    return recorded;
}

static bool from_log(const request_t *request, converter_t *converter, int *status)
{
    const char *path = request->arguments.items[0];
    FILE *log = text_equal(path, "-") ? stdin : fopen(path, "re");

    if (!log)
        return fail_errno("cannot read %s", path);

    bool imported = import_log(converter, log, path);

    fclose(log);
    if (imported && converter->unknown_frees)
        warning("%s frees were dropped: the log does not show their blocks being allocated",
                text_count(converter->unknown_frees).text);
    *status = EXIT_VALID;
    return imported;
}

/* The file is opened first, so that a long run is not lost for want of a place to put it. */
static int capture(const request_t *request,
                   bool (*fill)(const request_t *, converter_t *, int *status))
{
    const settings_t *settings = &request->settings;
    output_t output;
    trace_t trace;
    int status = EXIT_TROUBLE;

    if (!output_open(&output, settings->output))
        return EXIT_TROUBLE;

    converter_t converter =
        converter_start(&trace, "", settings->trace_tool.ops, settings->trace_tool.plain);
    bool done = fill(request, &converter, &status);

    converter_finish(&converter);
    if (done) {
        trace_write(&trace, output.stream);
        done = output_close(&output);
    }
    output_discard(&output);
    return done ? status : EXIT_TROUBLE;
}

int command_trace_record(const request_t *request)
{
    if (request->arguments.count && request->settings.output)
        return capture(request, from_program);
    fail("record takes -o FILE, and then -- and the program");
    return EXIT_TROUBLE;
}

int command_trace_import(const request_t *request)
{
    if (request->arguments.count == 1)
        return capture(request, from_log);
    fail("import takes one log, or - for the standard input");
    return EXIT_TROUBLE;
}

/* ---- stats ---- */

/* mdriver trace stats: describes traces. */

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
