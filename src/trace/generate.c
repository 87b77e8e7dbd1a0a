/* Seeded traces, each of one shape. */
#include "trace/trace_private.h"

#include <assert.h>

/* ---- Random numbers ---- */

/* SplitMix64. The bias of the remainder is below 2^-33 for the ranges that shapes use. */
uint64_t draw_between(dice_t *dice, uint64_t least, uint64_t most)
{
    assert(least <= most);
    dice->state += UINT64_C(0x9e3779b97f4a7c15);

    uint64_t bits = dice->state;

    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return least + (bits ^ (bits >> 31)) % (most - least + 1);
}

static uint64_t draw_size(dice_t *dice, range_t sizes)
{
    return draw_between(dice, sizes.least, sizes.most);
}

uint64_t draw_power_law(dice_t *dice, range_t sizes)
{
    uint64_t least = sizes.least;

    while (draw_between(dice, 1, 3) > 1)
        least = 2 * least < sizes.most ? 2 * least : sizes.least;
    return draw_between(dice, least, 2 * least < sizes.most ? 2 * least - 1 : sizes.most);
}

/* ---- The generator ---- */

/*
 * What a shape is written with. It draws and allocates while has_room(), and whatever it leaves
 * live is freed for it.
 *
 * For the bytes to be the same everywhere, a shape uses only integers, and never draws twice in
 * one expression unless one draw is the other's argument: C leaves the order open.
 */
struct generator {
    shape_params_t params; /* with the defaults filled in */
    builder_t builder;
    dice_t dice;
    uint64_t ops_left; /* not counting the frees that live blocks are owed */
    uint32_t next_id;
};

/* For one more block and its free. */
static bool has_room(const generator_t *generator)
{
    return generator->ops_left >= 2;
}

/* Without room emit_malloc returns NO_BLOCK, which the other two ignore. */
static uint32_t emit_malloc(generator_t *generator, uint64_t size)
{
    if (!has_room(generator))
        return NO_BLOCK;
    generator->ops_left -= 2;
    builder_emit(&generator->builder, OP_MALLOC, generator->next_id, size);
    return generator->next_id++;
}

static void emit_realloc(generator_t *generator, uint32_t id, uint64_t size)
{
    if (id == NO_BLOCK || !generator->ops_left)
        return;
    generator->ops_left--;
    builder_emit(&generator->builder, OP_REALLOC, id, size);
}

static void emit_free(generator_t *generator, uint32_t id)
{
    if (id != NO_BLOCK)
        builder_emit(&generator->builder, OP_FREE, id, 0);
}

/* ---- The shapes ---- */

/* To add one, write a function and give it a row at the end. */

/* The part of a range that lies between from/256 and to/256 of the way up it. */
static range_t slice(range_t range, uint64_t from, uint64_t to)
{
    uint64_t width = range.most - range.least;

    return (range_t){range.least + width * from / 256, range.least + width * to / 256};
}

/*
 * Once a pool is full, each newcomer evicts a block at random. So a block survives `capacity`
 * arrivals on average, and that many are live.
 */
typedef struct {
    uint32_t *ids;
    size_t count;
    uint64_t capacity;
} pool_t;

/* Returns the place for the newcomer's id. */
static uint32_t *pool_vacancy(generator_t *generator, pool_t *pool)
{
    if (!pool->count || pool->count < pool->capacity) {
        pool->ids = grow(pool->ids, pool->count, sizeof *pool->ids);
        return &pool->ids[pool->count++];
    }

    uint32_t *place = &pool->ids[draw_between(&generator->dice, 0, pool->count - 1)];

    emit_free(generator, *place);
    return place;
}

static void pool_malloc(generator_t *generator, pool_t *pool, uint64_t size)
{
    uint32_t *place = pool_vacancy(generator, pool);

    *place = emit_malloc(generator, size);
}

/* Frees every block, in random order. */
static void pool_drain(generator_t *generator, pool_t *pool)
{
    while (pool->count) {
        uint32_t *place = &pool->ids[draw_between(&generator->dice, 0, pool->count - 1)];

        emit_free(generator, *place);
        *place = pool->ids[--pool->count];
    }
}

/* The small blocks stay, and fence in holes that are each too small for what comes next. */
static void alternate(generator_t *generator)
{
    enum { ROUNDS = 4, OPS_PER_PAIR = 6 };
    range_t sizes = generator->params.sizes;
    uint64_t pairs = generator->params.ops / ROUNDS / OPS_PER_PAIR + 1;
    pool_t fences = {.capacity = pairs}, others = {.capacity = pairs};

    while (has_room(generator)) {
        uint64_t small = draw_size(&generator->dice, slice(sizes, 0, 32));
        uint64_t large = draw_size(&generator->dice, slice(sizes, 128, 192));
        uint64_t larger = draw_size(&generator->dice, slice(sizes, 208, 256));

        for (uint64_t i = 0; i < pairs; i++) {
            pool_malloc(generator, &fences, small);
            pool_malloc(generator, &others, large);
        }
        pool_drain(generator, &others);
        for (uint64_t i = 0; i < pairs; i++)
            pool_malloc(generator, &others, larger);
        pool_drain(generator, &others);
        pool_drain(generator, &fences);
    }
}

/* Like reading files: a buffer grows in `lifetime` steps, with a small block made after each. */
static void growing(generator_t *generator)
{
    range_t sizes = generator->params.sizes;
    uint64_t steps = generator->params.lifetime;
    pool_t buffers = {.capacity = 32}, scraps = {.capacity = 4};

    while (has_room(generator)) {
        uint64_t growth = draw_size(&generator->dice, slice(sizes, 64, 256)) - sizes.least;
        uint32_t *buffer = pool_vacancy(generator, &buffers);

        *buffer = emit_malloc(generator, sizes.least);
        for (uint64_t step = 1; step <= steps && has_room(generator); step++) {
            emit_realloc(generator, *buffer, sizes.least + growth * step / steps);
            pool_malloc(generator, &scraps, draw_size(&generator->dice, slice(sizes, 0, 1)));
        }
    }
}

/* `lifetime` arrays are live. One at a time grows by half, or is dropped for a new one. */
static void vectors(generator_t *generator)
{
    range_t sizes = generator->params.sizes;
    range_t starts = {sizes.least, smaller_of(4 * sizes.least, sizes.most)};
    pool_t pool = {.capacity = generator->params.lifetime};

    do {
        pool_malloc(generator, &pool, draw_size(&generator->dice, starts));
        for (int i = 0; i < 4 && has_room(generator); i++) {
            uint32_t id = pool.ids[draw_between(&generator->dice, 0, pool.count - 1)];
            uint64_t size = builder_size(&generator->builder, id);

            if (size < sizes.most)
                emit_realloc(generator, id, smaller_of(size + size / 2 + 1, sizes.most));
        }
    } while (has_room(generator));
}

/* Each round needs about the same memory in other sizes, so it fits only if the last one merged. */
static void merge(generator_t *generator)
{
    enum { LARGEST_PER_ROUND = 48, MOST_BLOCKS = 2000 };
    range_t sizes = generator->params.sizes;
    pool_t pool = {.capacity = MOST_BLOCKS};

    for (bool small = true; has_room(generator); small = !small) {
        uint64_t size =
            draw_size(&generator->dice, small ? slice(sizes, 0, 16) : slice(sizes, 64, 256));
        uint64_t count = smaller_of(LARGEST_PER_ROUND * sizes.most / size, MOST_BLOCKS);

        while (pool.count < count)
            pool_malloc(generator, &pool, size);
        pool_drain(generator, &pool);
    }
}

/* Keeps `lifetime` blocks live, replacing one at random at each step. */
static void churn(generator_t *generator, uint64_t (*next_size)(dice_t *, range_t))
{
    pool_t pool = {.capacity = generator->params.lifetime};

    while (has_room(generator))
        pool_malloc(generator, &pool, next_size(&generator->dice, generator->params.sizes));
}

static void uniform(generator_t *generator)
{
    churn(generator, draw_size);
}

static void power_law(generator_t *generator)
{
    churn(generator, draw_power_law);
}

static void nodes(generator_t *generator)
{
    uint64_t sizes[3];
    pool_t pool = {.capacity = generator->params.lifetime};

    for (size_t i = 0; i < COUNT(sizes); i++)
        sizes[i] = draw_size(&generator->dice, generator->params.sizes);
    while (has_room(generator))
        pool_malloc(generator, &pool, sizes[draw_between(&generator->dice, 0, COUNT(sizes) - 1)]);
}

/* Three blocks in four die young. The two pools together hold about `lifetime` blocks. */
static void mix(generator_t *generator)
{
    range_t sizes = generator->params.sizes;
    uint64_t lifetime = generator->params.lifetime;
    pool_t young = {.capacity = lifetime / 32 + 1}, old = {.capacity = lifetime - lifetime / 32};

    while (has_room(generator)) {
        pool_t *pool = draw_between(&generator->dice, 1, 4) == 1 ? &old : &young;
        uint64_t size = draw_power_law(&generator->dice, sizes);

        if (pool->count && draw_between(&generator->dice, 1, 10) == 1)
            emit_realloc(generator, pool->ids[draw_between(&generator->dice, 0, pool->count - 1)],
                         size);
        else
            pool_malloc(generator, pool, size);
    }
}

/* clang-format off */
const shape_t SHAPES[] = {
    {"alternate", "small and large blocks in turn; the large give way to larger ones",
     alternate, {16, 512}, 0},
    {"grow", "a buffer grows by realloc in small steps, among short-lived blocks",
     growing, {16, 16384}, 100},
    {"vectors", "many arrays, each growing by half at a time",
     vectors, {16, 16384}, 1000},
    {"merge", "rounds of small blocks and of large ones, each freed in random order",
     merge, {32, 8192}, 0},
    {"uniform", "random frees and mallocs, with every size as likely",
     uniform, {1, 4096}, 1000},
    {"power-law", "random frees and mallocs, mostly small and now and then huge",
     power_law, {8, 32768}, 2000},
    {"nodes", "random frees and mallocs of three fixed sizes",
     nodes, {16, 96}, 4000},
    {"mix", "power-law sizes, short and long lives, and some reallocs",
     mix, {8, 8192}, 2000},
};
/* clang-format on */

const size_t SHAPE_COUNT = COUNT(SHAPES);

const shape_t *shape_named(const char *name)
{
    for (size_t i = 0; i < SHAPE_COUNT; i++)
        if (text_equal(SHAPES[i].name, name))
            return &SHAPES[i];
    return NULL;
}

/* ---- Generating one ---- */

enum { GENERATE_DEFAULT_OPS = 30000, GENERATE_MAX_SIZE = 1 << 30 };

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
        .dice = {params.seed},
        .ops_left = params.ops,
    };

    shape->run(&generator);
    builder_emit_frees(&generator.builder, generator.next_id);
    builder_finish(&generator.builder);
    assert(trace->op_count + generator.ops_left == params.ops); /* so none was unsound */
    return true;
}
