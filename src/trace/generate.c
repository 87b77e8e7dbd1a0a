/* Checks a shape's parameters, and runs it. */
#include "trace/generate.h"

#include "base/text.h"
#include "trace/generator.h"

/* Fills in the shape's defaults, and checks the ranges. */
static bool complete_params(const shape_t *shape, shape_params_t *params)
{
    if (params->lifetime && !shape->lifetime)
        return fail("the shape '%s' takes no --lifetime", shape->name);
    if (!params->lifetime)
        params->lifetime = shape->lifetime;
    if (!params->ops)
        params->ops = GENERATE_DEFAULT_OPS;
    if (!params->sizes.least && !params->sizes.most)
        params->sizes = shape->sizes;

    range_t sizes = params->sizes;

    if (params->ops < 2 || params->ops > TRACE_MAX_OPS)
        return fail("--ops must be from 2 to %s", text_count(TRACE_MAX_OPS).text);
    if (params->lifetime > TRACE_MAX_OPS)
        return fail("--lifetime may be at most %s", text_count(TRACE_MAX_OPS).text);
    if (!sizes.least || sizes.least > sizes.most || sizes.most > GENERATE_MAX_SIZE)
        return fail("--sizes needs 1 <= MIN <= MAX <= %s", text_size(GENERATE_MAX_SIZE).text);
    return true;
}

bool trace_generate(const shape_t *shape, shape_params_t params, trace_t *trace)
{
    if (!complete_params(shape, &params))
        return false;

    generator_t generator = {
        .params = params,
        .builder = builder_start(trace, shape->name),
        .random = params.seed,
        .ops_left = params.ops,
    };

    shape->run(&generator);
    for (uint32_t id = 0; id < generator.next_id; id++)
        if (builder_state(&generator.builder, id) == ID_LIVE)
            emit_free(&generator, id);
    builder_finish(&generator.builder);
    return true;
}
