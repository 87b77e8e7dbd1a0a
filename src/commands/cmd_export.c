/* mdriver export: prints a strategy as one standalone mm.c. */
#include "commands/commands.h"

#include "base/base.h"
#include "compile/compile.h"
#include "settings/settings.h"

static bool write_export(const allocator_t *allocator, const machine_t *machine, const char *path)
{
    output_t output;

    if (!output_open(&output, path))
        return false;
    if (!export_allocator(allocator, machine, output.stream)) {
        output_discard(&output);
        return false;
    }
    return output_close(&output);
}

int command_export(const request_t *request)
{
    allocator_t allocator;
    bool done = false;

    if (request->arguments.count != 1) {
        fail("export takes the name of one strategy; `mdriver --list` shows them");
        return EXIT_TROUBLE;
    }
    if (!allocator_open(&allocator, request->arguments.items[0]))
        return EXIT_TROUBLE;
    if (allocator_tune(&allocator, &request->settings))
        done = write_export(&allocator, &request->settings.machine, request->settings.output);
    return done ? EXIT_VALID : EXIT_TROUBLE;
}
