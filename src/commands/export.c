/* mdriver export: prints a strategy as one standalone mm.c. */
#include "compile/export.h"
#include "base/files.h"
#include "commands/commands.h"
#include "source/policies.h"

int command_export(const request_t *request)
{
    allocator_t allocator;
    output_t output;
    bool done = false;

    if (request->arguments.count != 1) {
        fail("export takes the name of one strategy; `mdriver --list` shows them");
        return EXIT_TROUBLE;
    }
    if (!allocator_open(&allocator, request->arguments.items[0]))
        return EXIT_TROUBLE;
    if (allocator_tune(&allocator, &request->settings) &&
        output_open(&output, request->settings.output)) {
        done = export_allocator(&allocator, &request->settings.machine, output.stream) &&
               output_close(&output);
        output_discard(&output);
    }
    allocator_free(&allocator);
    return done ? EXIT_VALID : EXIT_TROUBLE;
}
