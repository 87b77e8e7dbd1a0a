/*
 * The workloads for several threads. Threads meet only to pass blocks on, since every meeting puts
 * their accesses in order, and could hide a race.
 */
#include "trace/trace_private.h"

#include <assert.h>

#include "shared/crew.h"

/* The same in all, however many threads share them. */
enum { CREW_OPS = 24000, LIVE_BLOCKS = 1024 };

typedef struct {
    crew_t *crew;
    builder_t builder;
    dice_t dice;
    bool is_live[MOST_CORES * LIVE_BLOCKS]; /* by id */
    uint32_t after;                         /* what the next op must wait for, or NO_BLOCK */
} crew_draft_t;

/* Returns the op's number. */
static uint32_t add_turn(crew_draft_t *draft, uint32_t thread, op_kind_t kind, uint32_t id,
                         uint64_t size)
{
    crew_t *crew = draft->crew;
    size_t op = crew->trace.op_count;

    builder_emit(&draft->builder, kind, id, size);
    crew->turns = grow(crew->turns, op, sizeof *crew->turns);
    crew->turns[op] = (turn_t){thread, draft->after};
    draft->after = NO_BLOCK;
    return (uint32_t)op;
}

static uint32_t replace_block(crew_draft_t *draft, uint32_t thread, uint32_t id, uint64_t largest)
{
    if (draft->is_live[id])
        add_turn(draft, thread, OP_FREE, id, 0);
    draft->is_live[id] = true;
    return add_turn(draft, thread, OP_MALLOC, id, draw_between(&draft->dice, 1, largest));
}

/* One of the blocks of a table, of which there is one for each thread. */
static uint32_t draw_id(crew_draft_t *draft, uint32_t table)
{
    uint64_t share = LIVE_BLOCKS / draft->crew->cores;

    return table * LIVE_BLOCKS + (uint32_t)draw_between(&draft->dice, 0, share - 1);
}

/* Each thread replaces its own blocks at random. */
static void make_private(crew_draft_t *draft)
{
    for (uint32_t i = 0; i < CREW_OPS / 2; i++)
        replace_block(draft, i % draft->crew->cores, draw_id(draft, i % draft->crew->cores), 256);
}

/* Each even thread allocates batches, and the next one frees them. One that is alone does both. */
static void make_handoff(crew_draft_t *draft)
{
    enum { BATCH = 64, UNDER_WAY = 4 };
    uint32_t cores = draft->crew->cores, pairs = (cores + 1) / 2;
    uint32_t emptied[MOST_CORES * UNDER_WAY];

    for (uint32_t batch = 0; batch < CREW_OPS / (2 * BATCH); batch++) {
        uint32_t tray = batch % (pairs * UNDER_WAY), giver = batch % pairs * 2, filled = 0;
        uint32_t taker = giver + 1 < cores ? giver + 1 : giver;

        draft->after = batch == tray ? NO_BLOCK : emptied[tray];
        for (uint32_t i = 0; i < BATCH; i++)
            filled = add_turn(draft, giver, OP_MALLOC, tray * BATCH + i,
                              draw_between(&draft->dice, 1, 256));
        draft->after = filled;
        for (uint32_t i = 0; i < BATCH; i++)
            emptied[tray] = add_turn(draft, taker, OP_FREE, tray * BATCH + i, 0);
    }
}

/* A request mostly replaces a small block. Now and then it resizes one, or takes a large one. */
static uint32_t serve_request(crew_draft_t *draft, uint32_t thread, uint32_t table)
{
    uint32_t id = draw_id(draft, table);
    uint64_t kind = draw_between(&draft->dice, 1, 32);

    if (draft->is_live[id] && kind <= 2)
        return add_turn(draft, thread, OP_REALLOC, id, draw_between(&draft->dice, 1, 512));
    return replace_block(draft, thread, id, kind == 3 ? 4096 : 256);
}

/* As in Larson and Krishnan's server: after each round, a thread inherits another's blocks. */
static void make_server(crew_draft_t *draft)
{
    enum { REQUESTS = 250 };
    uint32_t cores = draft->crew->cores, last_use[MOST_CORES];

    for (uint32_t turn = 0; turn < CREW_OPS / (2 * REQUESTS); turn++) {
        uint32_t thread = turn % cores, table = (thread + turn / cores) % cores;

        draft->after = turn < cores ? NO_BLOCK : last_use[table];
        add_turn(draft, thread, OP_FREE, NO_BLOCK, 0); /* free(NULL), which may forget an unlock */
        for (uint32_t i = 0; i < REQUESTS; i++)
            last_use[table] = serve_request(draft, thread, table);
    }
}

static const struct {
    const char *name;
    void (*make)(crew_draft_t *draft);
} CREW_WORKLOADS[] = {
    {"private", make_private}, {"handoff", make_handoff}, {"server", make_server}};

strings_t crew_workloads(void)
{
    strings_t names = {0};

    for (size_t i = 0; i < COUNT(CREW_WORKLOADS); i++)
        strings_add(&names, CREW_WORKLOADS[i].name);
    return names;
}

static crew_t *crew_start(const char *workload, unsigned cores)
{
    crew_t *crew = allocate(1, sizeof *crew);

    assert(cores >= 1 && cores <= MOST_CORES);
    crew->workload = workload;
    crew->cores = cores;
    crew->name = text_format("%s on %u core%s", workload, cores, cores == 1 ? "" : "s");
    return crew;
}

crew_t *crew_generate(const char *workload, unsigned cores)
{
    crew_t *crew = crew_start(workload, cores);
    crew_draft_t draft = {crew, builder_start(&crew->trace, workload), {cores}, .after = NO_BLOCK};

    for (size_t i = 0; i < COUNT(CREW_WORKLOADS); i++)
        if (text_equal(CREW_WORKLOADS[i].name, workload))
            CREW_WORKLOADS[i].make(&draft);
    builder_finish(&draft.builder);
    assert(crew->trace.op_count > 0);
    return crew;
}

crew_t *crew_replaying(const trace_t *trace, unsigned cores)
{
    crew_t *crew = crew_start(trace->name, cores);
    size_t count = trace->op_count * cores;

    crew->trace = *trace;
    crew->trace.op_count = count;
    crew->trace.peak_payload = cores * trace->peak_payload;
    crew->trace.ops = allocate(count, sizeof(op_t));
    crew->trace.origins = allocate(count, sizeof(origin_t));
    crew->turns = allocate(count, sizeof(turn_t));
    for (size_t i = 0; i < count; i++) {
        op_t op = trace->ops[i / cores];

        if (op.block != NO_BLOCK)
            op.block = op.block * cores + (uint32_t)(i % cores);
        crew->trace.ops[i] = op;
        crew->trace.origins[i] = trace->origins[i / cores];
        crew->turns[i] = (turn_t){(uint32_t)(i % cores), NO_BLOCK};
    }
    return crew;
}
