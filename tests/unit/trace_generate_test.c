/* Tests that generated traces keep their promises. */
#include "base/base.h"
#include "trace/trace_private.h"
#include "unit.h"

static void check_promises(const shape_t *shape, shape_params_t params)
{
    trace_t trace;
    size_t live = 0;

    CHECK(trace_generate(shape, params, &trace));
    CHECK(trace.op_count == params.ops || trace.op_count == params.ops - 1);
    for (size_t i = 0; i < trace.op_count; i++) {
        const op_t *op = &trace.ops[i];

        CHECK(op->kind != OP_CALLOC && (op->kind == OP_MALLOC) == (op->block == NO_BLOCK));
        CHECK(op->kind == OP_FREE ||
              (op->size >= params.sizes.least && op->size <= params.sizes.most));
        CHECK(trace.origins[i].line == i + 5);
        live += op->kind == OP_MALLOC;
        live -= op->kind == OP_FREE;
    }
    CHECK(live == 0);
}

TEST(trace_shapes_keep_their_promises_at_the_extremes)
{
    static const range_t SIZES[] = {{1, 1}, {1, 2}, {24, 700}, {1, 1 << 30}, {1 << 30, 1 << 30}};
    static const uint64_t OPS[] = {2, 3, 7, 100, 2001}, LIFETIMES[] = {0, 1, TRACE_MAX_OPS};

    for (const shape_t *shape = SHAPES; shape < SHAPES + SHAPE_COUNT; shape++)
        for (size_t s = 0; s < COUNT(SIZES); s++)
            for (size_t o = 0; o < COUNT(OPS); o++)
                for (size_t l = 0; l < (shape->lifetime ? COUNT(LIFETIMES) : 1); l++)
                    check_promises(shape, (shape_params_t){s + o, OPS[o], SIZES[s], LIFETIMES[l]});
}

TEST(trace_draws_are_splitmix64)
{
    dice_t dice = {0};

    /* The algorithm's well-known first outputs for seed 0. */
    CHECK(draw_between(&dice, 0, UINT64_MAX - 1) == UINT64_C(0xe220a8397b1dcdaf));
    CHECK(draw_between(&dice, 0, UINT64_MAX - 1) == UINT64_C(0x6e789e6aa1b965f4));
}

TEST(trace_lifetime_is_the_number_of_live_blocks_in_churn)
{
    shape_params_t params = {.ops = 1000, .sizes = {10, 10}, .lifetime = 37};
    trace_t trace;

    CHECK(trace_generate(shape_named("uniform"), params, &trace));
    CHECK(trace.peak_payload == 370);
}
