/* Asks addr2line where each address of a stack is. */
#include "diagnose/stack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "judge/describe.h"

enum { FRAMES_SHOWN = 8 };

/* Of a recursion, one frame is enough. */
static void add_frame(strings_t *stack, const char *place, const char *function)
{
    char *frame = text_format("%s in %s()", place, function);

    if (stack->count < FRAMES_SHOWN && !strings_contain(stack, frame))
        strings_add(stack, frame);
}

bool locate_failure(failure_t *failure, const status_t *status, const build_t *build,
                    const allocator_t *allocator)
{
    strings_t command = {0};
    strings_t lines = {0};
    strings_t stack = {0};
    outcome_t outcome;

    if (!status->frame_count)
        return true;
    strings_split(&command, "addr2line --functions --inlines -e", " ");
    strings_add(&command, build->worker);
    for (size_t i = 0; i < status->frame_count; i++)
        strings_addf(&command, "0x%" PRIx64, status->frames[i]);

    char *entry = path_folder(build->worker);
    bool ran = tool_run(&command, entry, NULL, &outcome);
    char *output = outcome.output;

    if (!ran)
        return false;
    strings_split(&lines, output, "\n");
    for (size_t i = 1; i < lines.count; i++) { /* each place follows its function's name */
        char *place = describe_place(allocator, lines.items[i]);

        if (place && !stack.count)
            failure->source = text_copy(place);
        if (place)
            add_frame(&stack, place, lines.items[i - 1]);
    }
    if (stack.count)
        failure->stack = stack;
    return true;
}
