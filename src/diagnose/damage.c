/*
 * Tests an allocator's own heap checker. A sound heap is damaged in one way at a time, just before
 * the checker's last call. A damage is planted only if it breaks a rule of breaches.c that the
 * allocator kept all through a longer trace.
 */
#include "diagnose/diagnose_private.h"

#include <assert.h>
#include <math.h>
#include <signal.h>
#include <string.h>

#define RULE(kind) (1U << (kind))

/* If the blocks do not even tile the heap, the layout has been misread. */
enum {
    TILING_RULES = RULE(BREACH_UNCOVERED) | RULE(BREACH_NO_TILING) | RULE(BREACH_TOO_SMALL) |
                   RULE(BREACH_NO_HEADER) | RULE(BREACH_TOO_LONG) | RULE(BREACH_MARKED_FREE)
};

typedef struct {
    plan_t plan; /* of the scene, on a watched build */
    log_t log;
    playback_t playback; /* at the scene's end */
    inspector_t inspector;
    unsigned broken;  /* the rules that inspections have found so */
    extras_t patches; /* the damage that is being made up */
} bench_t;

/* ---- The layout, and the rules that are kept ---- */

static void note_rule(void *context, const breach_t *breach)
{
    ((bench_t *)context)->broken |= RULE(breach->kind);
}

static trace_t *sample_trace(void)
{
    shape_params_t params = {.seed = 1, .ops = 400, .sizes = {8, 2048}, .lifetime = 12};
    trace_t *trace = allocate(1, sizeof *trace);

    return trace_generate(shape_named("uniform"), params, trace) ? trace : NULL;
}

/* Three holes of one size, of which two have only a small block between them; and a row in use. */
static trace_t *scene_trace(void)
{
    static const uint64_t sizes[] = {600, 1200, 40, 1200, 600, 1200, 600, 600, 600, 600};
    trace_t *trace = allocate(1, sizeof *trace);
    builder_t builder = builder_start(trace, "scene.rep");
    uint32_t line = 1;

    for (uint32_t id = 0; id < COUNT(sizes); id++)
        builder_add(&builder, OP_MALLOC, (origin_t){line++, id}, sizes[id]);
    for (uint32_t id = 1; id <= 5; id += 2)
        builder_add(&builder, OP_FREE, (origin_t){line++, id}, 0);
    builder_finish(&builder);
    return trace;
}

bool checker_add_traces(result_t *result)
{
    const trace_t *sample = sample_trace();

    if (!sample)
        return false;
    result_add_job(result, job_of_trace(sample, result->machine->heap));
    result_add_job(result, job_of_trace(scene_trace(), result->machine->heap));
    return true;
}

/* Leaves the playback at the log's end. */
static void inspect_all(bench_t *bench, const format_t *format, const links_t *links)
{
    bench->inspector = (inspector_t){*format, *links, note_rule, .context = bench};
    bench->playback = playback_start(&bench->log);
    while (playback_next(&bench->playback, NULL, NULL))
        if (bench->playback.returned)
            inspect_heap(&bench->inspector, &bench->playback);
}

bool layout_learn(format_t *format, links_t *links, const result_t *result)
{
    const trace_t *sample = sample_trace();
    build_t watched;
    log_t log;

    *format = (format_t){0};
    *links = (links_t){0};
    if (!sample || !build_worker(&watched, result->allocator, result->machine, result->build.bits,
                                 FLAVOUR_WATCHED))
        return false;
    if (!watched.worker || watched.foreign)
        return true;

    bool ran = log_record(
        &log,
        (plan_t){&watched, result->machine, .job = job_of_trace(sample, result->machine->heap)},
        PASS_CHECKED, 1);

    if (ran)
        *format = blocks_infer(&log);
    if (format->header)
        *links = links_infer(&log, format);
    log_close(&log);
    return ran;
}

/* ---- Making up damage ---- */

static void put(bench_t *bench, uint64_t address, uint64_t value, size_t size)
{
    assert(bench->patches.patch_count < MOST_PATCHES);
    bench->patches.patches[bench->patches.patch_count++] =
        (patch_t){address, value, .size = (uint16_t)size};
}

static uint32_t tag_at(const bench_t *bench, uint64_t address)
{
    return (uint32_t)playback_read(&bench->playback, address, 4);
}

static uint64_t header_at(const bench_t *bench, const block_t *block)
{
    return block_payload(block) - bench->inspector.format.size_at;
}

static uint64_t footer_at(const bench_t *bench, const block_t *block)
{
    return block->start + block->size - bench->inspector.format.footer;
}

static uint32_t with_size(const bench_t *bench, uint32_t tag, uint64_t size)
{
    const format_t *format = &bench->inspector.format;

    return (tag & ~format->mask) |
           ((uint32_t)(size - format->add) >> format->left << format->right & format->mask);
}

/* The first block of a run like the pattern, in which 'F' is free and 'u' holds a live payload. */
static const block_t *find_run(const bench_t *bench, const char *pattern)
{
    const blocks_t *blocks = &bench->inspector.blocks;

    for (const block_t *it = blocks->items; it + strlen(pattern) <= blocks->items + blocks->count;
         it++) {
        size_t i = 0;

        while (pattern[i] && (pattern[i] == 'F' ? it[i].is_free : it[i].op != NO_BLOCK))
            i++;
        if (!pattern[i])
            return it;
    }
    return NULL;
}

/* Marks a block as the other kind in all the places that say so. `model` is of that kind. */
static void change_kind(bench_t *bench, const block_t *block, const block_t *model)
{
    const format_t *format = &bench->inspector.format;
    uint64_t flag = block_payload(block) - format->use_at, above = header_at(bench, block + 1);

    put(bench, flag, tag_at(bench, flag) ^ format->use_mask, 4);
    if (model->is_free ? format->footer : format->footer_in_use)
        put(bench, footer_at(bench, block),
            with_size(bench, tag_at(bench, footer_at(bench, model)), block->size), format->footer);
    if (format->below_mask)
        put(bench, above, tag_at(bench, above) ^ format->below_mask, 4);
}

static void oversize(bench_t *bench)
{
    const block_t *run = find_run(bench, "uuu");

    if (run)
        put(bench, header_at(bench, run + 1),
            with_size(bench, tag_at(bench, header_at(bench, run + 1)),
                      run[1].size + round_up(bench->playback.heap_size, 4096)),
            4);
}

static void end_early(bench_t *bench)
{
    const block_t *run = find_run(bench, "uuu");

    if (run && !bench->inspector.format.add)
        put(bench, header_at(bench, run + 1),
            with_size(bench, tag_at(bench, header_at(bench, run + 1)), 0), 4);
}

static void spoil_footer(bench_t *bench)
{
    const block_t *run = find_run(bench, "uFu");

    if (run && bench->inspector.format.footer)
        put(bench, footer_at(bench, run + 1),
            with_size(bench, tag_at(bench, footer_at(bench, run + 1)), run[1].size - 64), 4);
}

static void flip_flag_below(bench_t *bench)
{
    const block_t *run = find_run(bench, "uFu");
    uint32_t mask = bench->inspector.format.below_mask;

    if (run && mask)
        put(bench, header_at(bench, run + 2), tag_at(bench, header_at(bench, run + 2)) ^ mask, 4);
}

/* A header of a block in use tells of the block beyond its neighbour, or of a longer one. */
static void misname_neighbour(bench_t *bench)
{
    const block_t *run = find_run(bench, "uuu");
    const format_t *format = &bench->inspector.format;

    for (neighbour_t kind = 0; run && kind < NEIGHBOURS; kind++) {
        block_t far = run[0];

        far.size += run[1].size;
        if (format->neighbours_at[kind] && !bench->patches.patch_count)
            put(bench, neighbour_word(format, kind, &far, run + 2),
                neighbour_value(format, kind, &far, run + 2), 4);
    }
}

static void flip_footers_flag(bench_t *bench)
{
    const block_t *run = find_run(bench, "uuu");
    const format_t *format = &bench->inspector.format;

    if (run && format->footer_in_use && format->use_at == format->size_at)
        put(bench, footer_at(bench, run + 1),
            tag_at(bench, footer_at(bench, run + 1)) ^ format->use_mask, 4);
}

/* The lower hole swallows the block between, so that both stay on their lists. */
static void leave_apart(bench_t *bench)
{
    const block_t *run = find_run(bench, "FuF");
    const format_t *format = &bench->inspector.format;

    if (!run)
        return;

    uint64_t size = run[0].size + run[1].size, above = header_at(bench, run + 2);

    put(bench, header_at(bench, run), with_size(bench, tag_at(bench, header_at(bench, run)), size),
        4);
    if (format->footer)
        put(bench, footer_at(bench, run + 1),
            with_size(bench, tag_at(bench, footer_at(bench, run)), size), format->footer);
    if (format->below_mask)
        put(bench, above, tag_at(bench, above) ^ format->below_mask, 4);

    block_t grown = run[0];

    grown.size = size;
    for (neighbour_t kind = 0; kind < NEIGHBOURS; kind++)
        if (format->neighbours_at[kind])
            put(bench, neighbour_word(format, kind, &grown, run + 2),
                neighbour_value(format, kind, &grown, run + 2), 4);
    bench->playback.live[(block_payload(run + 1) - bench->log.heap_start) / 4] = 0;
    bench->playback.live_count--;
}

static void leave_unlisted(bench_t *bench)
{
    const block_t *run = find_run(bench, "uuu"), *model = find_run(bench, "F");

    if (run && model && bench->inspector.links.count)
        change_kind(bench, run + 1, model);
}

static void leave_listed(bench_t *bench)
{
    const block_t *run = find_run(bench, "uFu");

    if (run && bench->inspector.links.count)
        change_kind(bench, run + 1, run);
}

/* The address of a free block's link that leads to another free block, or 0. */
static uint64_t find_link(const bench_t *bench, size_t link, const block_t **target)
{
    const inspector_t *inspector = &bench->inspector;

    for (const block_t *it = inspector->blocks.items;
         it < inspector->blocks.items + inspector->blocks.count; it++) {
        uint64_t word = block_payload(it) + (uint64_t)inspector->links.at[link];

        *target = it->is_free ? blocks_find(&inspector->blocks,
                                            link_target(&bench->playback, &inspector->format,
                                                        &inspector->links, word))
                              : NULL;
        if (*target && *target != it && (*target)->is_free)
            return word;
    }
    return 0;
}

static void lead_astray(bench_t *bench)
{
    const links_t *links = &bench->inspector.links;
    const block_t *target;
    uint64_t word = links->count ? find_link(bench, 0, &target) : 0;

    if (word)
        put(bench, word,
            link_to(&bench->log, links,
                    block_payload(target) + round_up(bench->playback.heap_size, 4096) + 4096),
            links->width);
}

/* The link leads to its own block, which is a free one, and so looks right by itself. */
static void spoil_back_link(bench_t *bench)
{
    const links_t *links = &bench->inspector.links;
    const block_t *target;
    size_t link = links->count == 2 && links->back[0] == 1 ? 1 : MOST_LINKS;
    uint64_t word = link < MOST_LINKS ? find_link(bench, link, &target) : 0;

    if (word)
        put(bench, word, link_to(&bench->log, links, word - (uint64_t)links->at[link]),
            links->width);
}

/* clang-format off */
static const struct {
    const char *kind, *description;
    void (*make)(bench_t *bench); /* makes no patch if the layout or the scene has no place for it */
    unsigned rules; /* it must break one of these */
} DAMAGES[MOST_DAMAGES] = {
    {"size", "a size that runs past the end of the heap", oversize, TILING_RULES},
    {"size-zero", "a size of 0, in the middle of the heap", end_early, TILING_RULES},
    {"footer", "a free block's footer with another size than its header", spoil_footer, RULE(BREACH_FOOTER)},
    {"footer-flag", "a footer that says free, on a block in use", flip_footers_flag, RULE(BREACH_FOOTER)},
    {"flag", "a flag that is wrong about the block below", flip_flag_below, RULE(BREACH_BELOW_FLAG)},
    {"neighbour", "a header that is wrong about the block beside it", misname_neighbour, RULE(BREACH_NEIGHBOUR)},
    {"unmerged", "two free blocks side by side", leave_apart, RULE(BREACH_UNMERGED)},
    {"unlisted", "a free block that is on no list", leave_unlisted, RULE(BREACH_LOST)},
    {"listed", "a block in use that is still on a list", leave_listed, RULE(BREACH_LISTED)},
    {"link", "a link that leads out of the heap", lead_astray, RULE(BREACH_WILD_LINK)},
    {"back-link", "two links that do not match", spoil_back_link, RULE(BREACH_BACK_LINK) | RULE(BREACH_SELF_LINK)},
};
/* clang-format on */

/* The rules that the scene's heap breaks once it is patched. It spoils the playback. */
static unsigned rules_broken_by_patches(bench_t *bench)
{
    playback_t *playback = &bench->playback;

    for (const patch_t *it = bench->patches.patches;
         it < bench->patches.patches + bench->patches.patch_count; it++) {
        size_t index = playback_index(playback, it->address);

        assert(index != NOWHERE);
        memcpy(playback->bytes + index, &it->value, it->size);
        for (size_t i = 0; i < it->size; i++)
            playback->writers[index + i] = FIRST_ACCESS;
    }
    bench->broken = 0;
    inspect_heap(&bench->inspector, playback);
    return bench->broken;
}

/* ---- Asking the checker ---- */

/* `is_quiet` if it printed nothing about the sound heaps. */
static bool ask_checker(reaction_t *reaction, plan_t plan, bool is_quiet, bool *printed)
{
    worker_t worker = {.plan = plan};
    const status_t *status = &worker.status;
    bool ran = replay(&worker, PASS_DEEP);
    bool aborted = status->end == END_SIGNAL && status->code == SIGABRT;

    *printed = worker.output_bytes > 0;
    if (status->end == END_CHECKER_FAILED)
        *reaction = REACTION_CAUGHT;
    else if (status->phase != PHASE_CHECKER)
        *reaction = is_quiet && *printed ? REACTION_CAUGHT : REACTION_MISSED;
    else if (worker.stopped)
        *reaction = REACTION_HUNG;
    else
        *reaction = aborted || status->end != END_SIGNAL ? REACTION_CAUGHT : REACTION_CRASHED;
    worker_close(&worker);
    return ran;
}

static bool plant_all(checker_test_t *test, bench_t *bench, unsigned not_kept)
{
    bool printed;

    for (size_t i = 0; i < MOST_DAMAGES; i++) {
        inspect_all(bench, &test->format, &test->links);
        bench->patches = (extras_t){.plants_patches = true};
        if (DAMAGES[i].rules & not_kept)
            continue;
        DAMAGES[i].make(bench);
        if (!bench->patches.patch_count || !(rules_broken_by_patches(bench) & DAMAGES[i].rules))
            continue;

        planted_t *planted = &test->planted[test->count++];

        *planted = (planted_t){DAMAGES[i].kind, DAMAGES[i].description, REACTION_MISSED};
        bench->plan.extras = bench->patches;
        if (test->on_sound_heap == REACTION_MISSED &&
            !ask_checker(&planted->reaction, bench->plan, !test->prints, &printed))
            return false;
    }
    return true;
}

/* Plays both traces with no damage: for the rules that are kept, and for the checker's answer. */
static bool watch_sound_heaps(checker_test_t *test, bench_t *bench, const result_t *result)
{
    for (size_t i = 0; i < result->count; i++) {
        bool printed = false;

        log_close(&bench->log);
        bench->plan.job = result->jobs[i].job;
        if (!log_record(&bench->log, bench->plan, PASS_CHECKED, 1))
            return false;
        if (test->format.header)
            inspect_all(bench, &test->format, &test->links);
        if (test->on_sound_heap == REACTION_MISSED &&
            !ask_checker(&test->on_sound_heap, bench->plan, false, &printed))
            return false;
        test->prints = test->prints || printed;
    }
    return true;
}

bool checker_test(checker_test_t *test, const result_t *result)
{
    machine_t machine = *result->machine;
    result_t deep = *result;
    build_t watched;
    bench_t bench = {.plan = {.build = &watched, .machine = &machine}};

    assert(!first_failure(result));
    *test = (checker_test_t){.share = NAN};
    machine.deep = true;
    machine.call_ms = smaller_of(machine.call_ms, 2 * (uint64_t)REPLAY_CALL_MS);
    deep.machine = &machine;
    if (!layout_learn(&test->format, &test->links, &deep) ||
        !build_worker(&watched, result->allocator, &machine, result->build.bits, FLAVOUR_WATCHED))
        return false;
    if (!watched.worker || watched.foreign)
        return true;
    test->remark = *watched.checker_remark ? watched.checker_remark : NULL;

    bool ran = watch_sound_heaps(test, &bench, result);

    if (bench.broken & TILING_RULES || !test->format.use_mask)
        test->format = (format_t){0};
    if (ran && test->format.header)
        ran = plant_all(test, &bench, bench.broken);
    log_close(&bench.log);
    for (size_t i = 0; i < test->count; i++)
        test->caught += test->planted[i].reaction == REACTION_CAUGHT;
    if (test->count)
        test->share = (double)test->caught / (double)test->count;
    return ran;
}
