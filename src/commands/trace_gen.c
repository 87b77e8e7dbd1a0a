/* mdriver trace gen: makes a seeded trace. */
#include <string.h>

#include "commands/commands.h"
#include "trace/shapes.h"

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
