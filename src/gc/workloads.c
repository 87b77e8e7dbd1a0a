/* Each workload is a function that lays down steps. */
#include "gc/workloads.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "gc/model.h"
#include "trace/generator.h"

/* Roots. Those from SCRATCH up are a stack, for building things. */
enum { TABLE, HOLDER, OTHER, SCRATCH };

typedef struct {
    workload_t *workload;
    generator_t generator; /* for its random numbers */
} maker_t;

static void step(maker_t *maker, step_t it)
{
    workload_t *workload = maker->workload;

    workload->steps = grow(workload->steps, workload->step_count, sizeof it);
    workload->steps[workload->step_count++] = it;
}

static void make(maker_t *maker, unsigned target, uint64_t slots, uint64_t bytes)
{
    step(maker, (step_t){STEP_NEW, (uint16_t)target, 0, (uint32_t)slots, (uint32_t)bytes});
}

static void load(maker_t *maker, unsigned target, unsigned holder, uint64_t slot)
{
    step(maker, (step_t){STEP_LOAD, (uint16_t)target, (uint16_t)holder, (uint32_t)slot, 0});
}

static void store(maker_t *maker, unsigned holder, uint64_t slot, unsigned target)
{
    step(maker, (step_t){STEP_STORE, (uint16_t)target, (uint16_t)holder, (uint32_t)slot, 0});
}

static void clear(maker_t *maker, unsigned target)
{
    step(maker, (step_t){STEP_CLEAR, (uint16_t)target, 0, 0, 0});
}

/* Objects that die at once. */
static void litter(maker_t *maker, unsigned count, uint64_t largest)
{
    while (count--)
        make(maker, OTHER, 0, draw(&maker->generator, 8, largest));
}

static void make_tree(maker_t *maker, unsigned root, uint64_t depth)
{
    make(maker, root, 2, 8);
    for (unsigned side = 0; side < 2 && depth > 1; side++) {
        make_tree(maker, root + 1, depth - 1);
        store(maker, root, side, root + 1);
    }
}

static void trees(maker_t *maker)
{
    enum { LASTING = 14, TREES = 5000 };

    make_tree(maker, SCRATCH, LASTING);
    for (int i = 0; i < TREES; i++)
        make_tree(maker, SCRATCH + LASTING, draw(&maker->generator, 4, 8));
}

static void list(maker_t *maker)
{
    enum { NODES = 1000000, LITTER = 60000 };

    for (unsigned i = 0; i < NODES; i++) {
        make(maker, SCRATCH + i % 2, 1, 8);
        store(maker, SCRATCH + i % 2, 0, SCRATCH + (i + 1) % 2);
    }
    litter(maker, LITTER, 16 << 10);
}

/* The values get larger as time goes by, so that the holes of old ones do not suit new ones. */
static void cache(maker_t *maker)
{
    enum { ENTRIES = 2000, TURNS = 100000 };

    make(maker, TABLE, ENTRIES, 0);
    for (uint64_t i = 0; i < TURNS; i++) {
        uint64_t largest = 64 + 2000 * i / TURNS;

        make(maker, HOLDER, 1, 16);
        make(maker, OTHER, 0, draw(&maker->generator, 16, i % 500 ? largest : 4 * largest));
        store(maker, HOLDER, 0, OTHER);
        store(maker, TABLE, draw(&maker->generator, 0, ENTRIES - 1), HOLDER);
    }
}

/* Each node points to the one before it, and to the first, which points to the last. */
static void make_ring(maker_t *maker, uint64_t nodes)
{
    make(maker, HOLDER, 2, 8);
    load(maker, SCRATCH, HOLDER, 0);
    for (unsigned i = 1; i < nodes; i++) {
        make(maker, SCRATCH + i % 2, 2, 8);
        store(maker, SCRATCH + i % 2, 0, SCRATCH + (i + 1) % 2);
        store(maker, SCRATCH + i % 2, 1, HOLDER);
        store(maker, HOLDER, 0, SCRATCH + i % 2);
    }
}

/* Fewer rings die than live, so that even a collector which never frees one has room. */
static void cycles(maker_t *maker)
{
    enum { RINGS = 2000, REPLACED = 1500 };

    make(maker, TABLE, RINGS, 0);
    for (uint64_t i = 0; i < RINGS + REPLACED; i++) {
        make_ring(maker, draw(&maker->generator, 2, 20));
        store(maker, TABLE, i < RINGS ? i : draw(&maker->generator, 0, RINGS - 1), HOLDER);
        litter(maker, 100, 100);
    }
}

static void old_to_young(maker_t *maker)
{
    enum { HOLDERS = 8000, TURNS = 100000 };

    make(maker, TABLE, HOLDERS, 0);
    for (uint64_t i = 0; i < HOLDERS; i++) {
        make(maker, HOLDER, 2, 32);
        store(maker, TABLE, i, HOLDER);
    }
    for (int i = 0; i < TURNS; i++) {
        load(maker, HOLDER, TABLE, draw(&maker->generator, 0, HOLDERS - 1));
        litter(maker, 4, 64);
        store(maker, HOLDER, draw(&maker->generator, 0, 1), OTHER);
    }
}

/* The table is in tiers, and an edge only ever points to a lower one. So there are no cycles. */
static void mutation(maker_t *maker)
{
    enum { TIER = 1000, TIERS = 4, SLOTS = 3, TURNS = 250000 };

    make(maker, TABLE, TIERS * TIER, 0);
    for (uint64_t i = 0; i < TURNS; i++) {
        uint64_t entry = i < TIERS * TIER ? i : draw(&maker->generator, 0, TIERS * TIER - 1);

        if (i < TIERS * TIER || draw(&maker->generator, 0, 2)) {
            make(maker, HOLDER, SLOTS, draw_power_law(&maker->generator, (range_t){8, 2048}));
            store(maker, TABLE, entry, HOLDER);
        } else {
            load(maker, HOLDER, TABLE, entry);
        }
        if (entry >= TIER && draw(&maker->generator, 0, 7))
            load(maker, OTHER, TABLE, draw(&maker->generator, 0, entry / TIER * TIER - 1));
        else
            clear(maker, OTHER);
        store(maker, HOLDER, draw(&maker->generator, 0, SLOTS - 1), OTHER);
    }
}

static const struct {
    const char *name;
    void (*run)(maker_t *maker);
} WORKLOADS[] = {{"trees", trees},
                 {"list", list},
                 {"cache", cache},
                 {"cycles", cycles},
                 {"old-to-young", old_to_young},
                 {"mutation", mutation}};

/* Searching after every step would be quadratic, so it looks about as often as it can afford. */
static uint64_t peak_of(const workload_t *workload)
{
    uint64_t peak = 0;
    graph_t graph;

    if (!graph_start(&graph, workload->steps, workload->step_count))
        must_have(NULL);
    for (size_t i = 0, next = 0; i < workload->step_count; i++) {
        graph_apply(&graph, &workload->steps[i]);
        if (i < next && i + 1 < workload->step_count)
            continue;
        graph_search(&graph, NULL);
        peak = larger_of(peak, graph.live_bytes);
        next = i + (size_t)graph.live_objects / 4;
    }
    graph_free(&graph);
    return peak;
}

bool workloads_make(workloads_t *workloads, const strings_t *names, uint64_t seed)
{
    strings_t known = {0};

    *workloads = (workloads_t){0};
    for (size_t i = 0; i < COUNT(WORKLOADS); i++)
        strings_add(&known, WORKLOADS[i].name);

    char *choices = strings_join(&known, ", ");

    for (size_t i = 0; i < names->count; i++)
        if (!strings_contain(&known, names->items[i]))
            return fail("'%.40s' is not one of the workloads: %s", names->items[i], choices);
    workloads->items = allocate(COUNT(WORKLOADS), sizeof(workload_t));
    for (size_t i = 0; i < COUNT(WORKLOADS); i++) {
        if (names->count && !strings_contain(names, WORKLOADS[i].name))
            continue;

        workload_t *workload = &workloads->items[workloads->count++];
        maker_t maker = {workload, {.random = seed}};

        workload->name = WORKLOADS[i].name;
        WORKLOADS[i].run(&maker);
        workload->peak_live_bytes = peak_of(workload);
    }
    return true;
}
