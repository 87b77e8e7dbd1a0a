/* Makes a trace's twin. */
#include "trace/trace_private.h"

#include <assert.h>
#include <stdlib.h>

enum { SPARED_SHARE = 50 }; /* a block is large if it is over one part in so many */

/* One block, from its birth to its free, across any reallocs. Ops are numbered from 0. */
typedef struct {
    size_t birth, last_request;
    size_t death; /* the number of ops, if it is never freed */
    uint64_t largest;
    unsigned kinship; /* equal for blocks of like size and lifetime */
    unsigned copies;  /* in the twin: 0, 1 or 2 */
} life_t;

/* The twin, while it still has an op for each of the trace's. */
typedef struct {
    const trace_t *trace;
    dice_t dice;
    life_t *lives; /* in order of birth */
    size_t count;
    /* For each op. */
    life_t **owners;
    uint64_t *sizes;
    size_t *requests; /* how many ops so far are not frees */
} twin_draft_t;

/* ---- Blocks and their kin ---- */

enum { SIZE_BANDS = 256, LIFETIME_BANDS = 64, KINSHIPS = SIZE_BANDS * LIFETIME_BANDS * 2 };

/* Sizes are alike within a quarter of a doubling, and lifetimes within a doubling. */
static unsigned kinship_of(const life_t *life)
{
    uint64_t size = life->largest, lifetime = life->death - life->birth;
    unsigned size_band = 0, lifetime_band = 0;

    for (; size >= 8; size /= 2)
        size_band += 4;
    size_band += (unsigned)size;
    for (; lifetime > 0; lifetime /= 2)
        lifetime_band++;
    return (size_band * LIFETIME_BANDS + lifetime_band) * 2 + (life->last_request != life->birth);
}

static void find_lives(twin_draft_t *draft)
{
    const trace_t *trace = draft->trace;
    size_t requests = 0;

    for (size_t i = 0; i < trace->op_count; i++) {
        const op_t *op = &trace->ops[i];
        life_t *life;

        if (op->block == NO_BLOCK) {
            life = &draft->lives[draft->count++];
            *life = (life_t){.birth = i, .last_request = i, .death = trace->op_count, .copies = 1};
        } else {
            life = draft->owners[op->block];
        }
        if (op->kind == OP_FREE) {
            life->death = i;
        } else {
            life->last_request = i;
            requests++;
        }
        draft->requests[i] = requests;
        life->largest = larger_of(life->largest, op->size);
        draft->owners[i] = life;
        draft->sizes[i] = op->size;
    }
    for (size_t i = 0; i < draft->count; i++)
        draft->lives[i].kinship = kinship_of(&draft->lives[i]);
}

/* By kinship, and among kin by birth. There are few kinships, so it counts those of each. */
static life_t **sort_by_kinship(const twin_draft_t *draft)
{
    life_t **sorted = allocate(draft->count, sizeof(life_t *));
    uint32_t *next = allocate(KINSHIPS + 1, sizeof *next);

    for (size_t i = 0; i < draft->count; i++)
        next[draft->lives[i].kinship + 1]++;
    for (size_t i = 1; i < KINSHIPS; i++)
        next[i] += next[i - 1];
    for (size_t i = 0; i < draft->count; i++)
        sorted[next[draft->lives[i].kinship]++] = &draft->lives[i];
    release(next);
    return sorted;
}

/* ---- The changes ---- */

/*
 * Only if both are live, and have their last size, when the first of them is freed. A stretch that
 * is mostly frees keeps its order: another is nothing to a table, but slows a list in address
 * order.
 */
static void exchange_deaths(twin_draft_t *draft, life_t *a, life_t *b)
{
    size_t first = smaller_of(a->death, b->death), second = larger_of(a->death, b->death);

    if (first <= larger_of(a->last_request, b->last_request) || second == draft->trace->op_count)
        return;
    if (3 * (draft->requests[second] - draft->requests[first]) < second - first)
        return;
    draft->owners[a->death] = b;
    draft->owners[b->death] = a;
    a->death = first + second - a->death;
    b->death = first + second - b->death;
}

/* A block that is reallocated keeps its sizes, so that it grows as it did. */
static void exchange_sizes(twin_draft_t *draft, const life_t *a, const life_t *b)
{
    uint64_t size = draft->sizes[a->birth];

    if (a->last_request != a->birth)
        return;
    draft->sizes[a->birth] = draft->sizes[b->birth];
    draft->sizes[b->birth] = size;
}

/* Each block picks its partners from the next few of its kin to be born, or picks itself. */
static void exchange_among_kin(twin_draft_t *draft)
{
    enum { REACH = 32 };
    life_t **sorted = sort_by_kinship(draft);
    size_t last = 0;
    for (size_t i = 0; i < draft->count; i++) {
        last = larger_of(last, i);
        while (last + 1 < smaller_of(draft->count, i + REACH) &&
               sorted[last + 1]->kinship == sorted[i]->kinship)
            last++;
        exchange_deaths(draft, sorted[i], sorted[draw_between(&draft->dice, i, last)]);
        exchange_sizes(draft, sorted[i], sorted[draw_between(&draft->dice, i, last)]);
    }
    release(sorted);
}

/* A large block is spared: with one more or one fewer, it would be another workload. */
static void drop_and_double(twin_draft_t *draft, unsigned percent, bool doubles)
{

    for (life_t *life = draft->lives; life < draft->lives + draft->count; life++) {
        uint64_t roll = draw_between(&draft->dice, 0, 99);

        if (life->largest > draft->trace->peak_payload / SPARED_SHARE)
            continue;
        if (roll < percent)
            life->copies = 0;
        else if (doubles && roll >= 100 - percent)
            life->copies = 2;
    }
}

/*
 * Whether a block can grow in place may hang on one neighbour, so that one block more or less
 * changes all that follows, for the most honest allocator. A near twin of such a trace has neither.
 */
static unsigned percent_to_drop(const trace_t *trace, twin_kind_t kind)
{
    enum { NEAR_PERCENT = 2, LEAN_PERCENT = 12, FAR_PERCENT = 20 };

    if (kind == TWIN_LEAN)
        return LEAN_PERCENT;
    if (kind == TWIN_FAR)
        return FAR_PERCENT;
    for (size_t i = 0; i < trace->op_count; i++)
        if (trace->ops[i].kind == OP_REALLOC && trace->ops[i].block != NO_BLOCK)
            return 0;
    return NEAR_PERCENT;
}

/*
 * The twin opens with a block that it frees at once, so that it differs even from a trace that is
 * all one pattern. A byte more or less than the first request leaves a heap as that request would.
 * But an allocator that never reuses memory would lose too much by a large one.
 */
static uint64_t opening_size(const trace_t *trace)
{
    uint64_t first = trace->ops[0].size;
    double total = 0;

    for (size_t i = 0; i < trace->op_count; i++)
        total += (double)trace->ops[i].size;
    if (first == 0 || (double)first > total / SPARED_SHARE)
        return first == 1 ? 2 : 1;
    return first % 2 ? first + 1 : first - 1;
}

/* ---- The twin ---- */

static void emit_twin(const twin_draft_t *draft, trace_t *twin)
{
    const trace_t *trace = draft->trace;
    builder_t builder = builder_start(twin, trace->path);
    uint32_t *ids = allocate(draft->count, sizeof *ids), next_id = 1;

    for (size_t i = 0; i < draft->count; i++) {
        ids[i] = next_id;
        next_id += draft->lives[i].copies;
    }
    builder_emit(&builder, OP_MALLOC, 0, opening_size(trace));
    builder_emit(&builder, OP_FREE, 0, 0);
    for (size_t i = 0; i < trace->op_count; i++) {
        const life_t *life = draft->owners[i];

        for (uint32_t copy = 0; copy < life->copies; copy++) {
            builder_emit(&builder, (op_kind_t)trace->ops[i].kind, ids[life - draft->lives] + copy,
                         draft->sizes[i]);
            if (trace->ops[i].aligned)
                builder_align(&builder, op_alignment(&trace->ops[i]));
        }
    }
    builder_finish(&builder);
    release(ids);
    twin->weight = trace->weight;
}

trace_t *trace_twin(const trace_t *trace, twin_kind_t kind, uint64_t seed)
{
    trace_t *twin = allocate(1, sizeof *twin);
    twin_draft_t draft = {.trace = trace,
                          .dice = {seed},
                          .lives = allocate(trace->op_count, sizeof(life_t)),
                          .owners = allocate(trace->op_count, sizeof(life_t *)),
                          .sizes = allocate(trace->op_count, sizeof(uint64_t)),
                          .requests = allocate(trace->op_count, sizeof(size_t))};

    assert(trace->op_count > 0);
    find_lives(&draft);
    exchange_among_kin(&draft);
    drop_and_double(&draft, percent_to_drop(trace, kind), kind != TWIN_LEAN);
    emit_twin(&draft, twin);
    release(draft.lives);
    release(draft.owners);
    release(draft.sizes);
    release(draft.requests);
    return twin;
}
