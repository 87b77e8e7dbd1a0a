/* mdriver adapter: drafts the few lines that let a file with another interface run. */
#include "commands/commands.h"

int command_adapter(const request_t *request)
{
    allocator_t allocator;
    output_t output;

    if (request->arguments.count != 1) {
        fail("adapter takes one C file, or a folder that has one allocator");
        return EXIT_TROUBLE;
    }
    if (!allocator_open(&allocator, request->arguments.items[0]) ||
        !output_open(&output, request->settings.output))
        return EXIT_TROUBLE;
    if (!draft_write(&allocator, output.stream)) {
        output_discard(&output);
        return EXIT_TROUBLE;
    }
    return output_close(&output) ? EXIT_VALID : EXIT_TROUBLE;
}
