/* Tests that a twin is like its trace, and unlike it. */
#include <stdlib.h>
#include <string.h>

#include "trace/trace_private.h"
#include "unit.h"

static trace_t shaped(const char *shape)
{
    trace_t trace;

    CHECK(trace_generate(shape_named(shape), (shape_params_t){.seed = 1, .ops = 6000}, &trace));
    return trace;
}

static bool are_equal(const trace_t *a, const trace_t *b)
{
    return a->op_count == b->op_count && memcmp(a->ops, b->ops, a->op_count * sizeof *a->ops) == 0;
}

TEST(twin_follows_from_its_seed)
{
    trace_t trace = shaped("mix");

    CHECK(are_equal(trace_twin(&trace, TWIN_NEAR, 7), trace_twin(&trace, TWIN_NEAR, 7)));
    CHECK(!are_equal(trace_twin(&trace, TWIN_NEAR, 7), trace_twin(&trace, TWIN_NEAR, 8)));
}

TEST(twin_of_any_shape_frees_all_and_has_about_the_same_peak)
{
    for (const shape_t *shape = SHAPES; shape < SHAPES + SHAPE_COUNT; shape++) {
        trace_t trace = shaped(shape->name);

        for (uint64_t seed = 0; seed < 5; seed++) {
            const trace_t *twin = trace_twin(&trace, TWIN_NEAR, seed);
            double ratio = (double)twin->peak_payload / (double)trace.peak_payload;

            CHECK(trace_stats(twin, 8, 0).never_freed == 0);
            CHECK(trace_stats(trace_twin(&trace, TWIN_FAR, seed), 8, 0).never_freed == 0);
            CHECK(ratio > 0.85 && ratio < 1.15);
            CHECK(twin->ops[0].size != trace.ops[0].size);
        }
    }
}

/* With a realloc in it, nothing is left out or doubled, so the ops can be compared one by one. */
TEST(twin_exchanges_sizes_and_frees_but_keeps_the_order_of_calls)
{
    trace_t uniform = shaped("uniform"), trace;
    builder_t builder = builder_start(&trace, "t");
    size_t resized = 0, refreed = 0;
    uint64_t bytes = 0, twins_bytes = 0;

    for (size_t i = 0; i < uniform.op_count; i++)
        builder_emit(&builder, uniform.ops[i].kind, uniform.origins[i].id, uniform.ops[i].size);
    builder_emit(&builder, OP_CALLOC, 100000, 8);
    builder_emit(&builder, OP_REALLOC, 100000, 0);
    builder_emit(&builder, OP_FREE, NO_BLOCK, 0);
    builder_emit(&builder, OP_REALLOC, 100001, 24);
    builder_emit(&builder, OP_MALLOC, 100002, 0);

    const trace_t *twin = trace_twin(&trace, TWIN_NEAR, 1);

    CHECK(twin->op_count == trace.op_count + 2);
    for (size_t i = 0; i < trace.op_count; i++) {
        const op_t *op = &trace.ops[i], *twins = &twin->ops[i + 2];

        CHECK(twins->kind == op->kind && (twins->block == NO_BLOCK) == (op->block == NO_BLOCK));
        CHECK(4 * twins->size <= 5 * op->size && 4 * op->size <= 5 * twins->size);
        resized += twins->size != op->size;
        refreed += op->block != NO_BLOCK && twins->block != op->block + 2;
        bytes += op->size;
        twins_bytes += twins->size;
    }
    CHECK(bytes == twins_bytes);
    CHECK(resized > 1500 && refreed > 500); /* of 3,000 blocks */
}
