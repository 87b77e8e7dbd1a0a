/* mdriver trace record, and mdriver trace import: a trace from a real program. */
#include "base/files.h"
#include "commands/commands.h"
#include "program/record.h"
#include "trace/import.h"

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
