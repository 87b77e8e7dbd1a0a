/*
 * mdriver steps: a ladder from the starter to a good allocator.
 *
 * A step makes a hole, and then asks for blocks that would fit in it. It holds if one lands there
 * before the heap grows. An allocator may have other room to use up first, so the request is made
 * as often as it takes. Only addresses and the heap's size are looked at.
 */
#include "tools/tools.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/report.h"

/* Too large for the slabs and caches of small blocks, which are a design of their own. */
enum { UNIT = 1200 };
enum { MOST_REQUESTS = 4096, MOST_TAGS = 64 };

/* ---- Scenes ---- */

/* A trace that grows op by op, and what the allocator made of it when it was last played. */
typedef struct {
    const result_t *result;
    step_outcome_t *outcome; /* has the trace */
    builder_t builder;
    uint32_t ids;
} scene_t;

static scene_t scene_start(const result_t *result, step_outcome_t *outcome)
{
    *outcome = (step_outcome_t){.step = outcome->step};
    return (scene_t){result, outcome, builder_start(&outcome->trace, "step.rep"), 0};
}

/* Returns the op's number, which is also its block's. */
static uint32_t add_op(scene_t *scene, op_kind_t kind, uint32_t id, uint64_t size)
{
    uint32_t op = (uint32_t)scene->outcome->trace.op_count;

    builder_add(&scene->builder, kind, (origin_t){op + 1 + TRACE_HEADER_NUMBERS, id}, size);
    return op;
}

static uint32_t add_malloc(scene_t *scene, uint64_t size)
{
    return add_op(scene, OP_MALLOC, scene->ids++, size);
}

static void free_block(scene_t *scene, uint32_t block)
{
    add_op(scene, OP_FREE, scene->outcome->trace.origins[block].id, 0);
}

static uint32_t add_realloc(scene_t *scene, uint32_t block, uint64_t size)
{
    return add_op(scene, OP_REALLOC, scene->outcome->trace.origins[block].id, size);
}

/* Replays it. Returns false for a fault of the machine, and also if the allocator failed. */
static bool play(scene_t *scene)
{
    step_outcome_t *outcome = scene->outcome;
    const result_t *result = scene->result;
    job_result_t job = job_result_start(job_of_trace(&outcome->trace, result->machine->heap));
    worker_t worker = {.plan = plan_for(result, &job)};

    outcome->is_broken = !check_build(&result->build, result->machine, &job);
    if (outcome->is_broken || !replay(&worker, PASS_CHECKED))
        return false;
    outcome->is_broken = !judge_pass(&worker, NULL, &job);
    outcome->offsets = allocate(outcome->trace.op_count, sizeof *outcome->offsets);
    outcome->heap_sizes = allocate(outcome->trace.op_count, sizeof *outcome->heap_sizes);
    for (size_t op = 0; op < outcome->trace.op_count && !outcome->is_broken; op++) {
        outcome->offsets[op] = worker.shared.addresses[op] - worker.status.heap_start;
        outcome->heap_sizes[op] = worker.shared.heap_sizes[op];
    }
    worker_close(&worker);
    return !outcome->is_broken;
}

/* The bytes that a block's payload has, as offsets in the heap. */
static range_t bytes_of(const scene_t *scene, uint32_t block)
{
    uint64_t start = scene->outcome->offsets[block];

    return (range_t){start, start + scene->outcome->trace.ops[block].size - 1};
}

static bool overlap(range_t a, range_t b)
{
    return a.least <= b.most && b.least <= a.most;
}

/* ---- Asking until it is settled ---- */

/* The step holds once `wanted` requests have each reached both ends. */
typedef struct {
    range_t low, high;
    uint64_t size;
    size_t wanted;
} goal_t;

/* Returns whether the ops from `first` on settle it. */
static bool settle(const scene_t *scene, const goal_t *goal, uint32_t first)
{
    step_outcome_t *outcome = scene->outcome;
    size_t landed = 0;

    for (uint32_t op = first; op < outcome->trace.op_count; op++) {
        if (overlap(bytes_of(scene, op), goal->low) && overlap(bytes_of(scene, op), goal->high))
            landed++;
        outcome->passed = landed == goal->wanted;
        outcome->last_op = op;
        if (outcome->passed || outcome->heap_sizes[op] > outcome->heap_sizes[op - 1])
            return true;
    }
    return false;
}

static bool ask(scene_t *scene, goal_t goal)
{
    uint32_t first = (uint32_t)scene->outcome->trace.op_count;

    scene->outcome->room = (range_t){goal.low.least, goal.high.most};
    for (size_t count = 0, most = 2; count < MOST_REQUESTS; most *= 2) {
        for (; count < most; count++)
            add_malloc(scene, goal.size);
        if (!play(scene))
            return false;
        if (settle(scene, &goal, first))
            return true;
    }
    scene->outcome->obstacle = "the heap had so much spare room that it never had to choose";
    return true;
}

/* Blocks of one size that lie side by side, the lowest first. */
typedef struct {
    uint32_t blocks[3];
    uint64_t stride; /* 0 if there are none */
} row_t;

/* The block that starts nearest above this one, or NO_BLOCK. */
static uint32_t block_above(const step_outcome_t *outcome, uint32_t block)
{
    const uint64_t *offsets = outcome->offsets;
    uint32_t nearest = NO_BLOCK;

    for (uint32_t op = 0; op < outcome->trace.op_count; op++)
        if (offsets[op] > offsets[block] && (nearest == NO_BLOCK || offsets[op] < offsets[nearest]))
            nearest = op;
    return nearest;
}

/* The tightest row that has a block above it too, which keeps it from the top of the heap. */
static row_t find_row(const step_outcome_t *outcome, size_t length)
{
    row_t best = {0};

    for (uint32_t first = 0; first < outcome->trace.op_count; first++) {
        row_t row = {0};
        uint32_t block = first;

        for (size_t i = 0; i < length && block != NO_BLOCK; i++) {
            row.blocks[i] = block;
            block = block_above(outcome, block);
            if (block != NO_BLOCK && (i == 0 || i + 1 < length))
                row.stride = larger_of(row.stride,
                                       outcome->offsets[block] - outcome->offsets[row.blocks[i]]);
        }
        if (block != NO_BLOCK && (!best.stride || row.stride < best.stride))
            best = row;
    }
    return best;
}

/* It takes as few blocks as will do, so that the scene is short. */
static bool make_row(scene_t *scene, size_t length, row_t *row)
{
    for (size_t count = length + 1; count <= 4 * length; count += 3 * length - 1) {
        while (scene->ids < count)
            add_malloc(scene, UNIT);
        if (!play(scene))
            return false;
        *row = find_row(scene->outcome, length);
        if (row->stride <= UNIT + MOST_TAGS)
            break;
    }
    assert(row->stride >= UNIT);
    return true;
}

/* ---- The steps ---- */

static bool try_aligning(scene_t *scene)
{
    for (uint64_t size = 1; size < 40; size += 7)
        add_malloc(scene, size);
    scene->outcome->passed = play(scene);
    return scene->outcome->passed;
}

static bool try_reusing(scene_t *scene, uint64_t size)
{
    row_t row;

    if (!make_row(scene, 1, &row))
        return false;

    range_t hole = bytes_of(scene, row.blocks[0]);

    free_block(scene, row.blocks[0]);
    return ask(scene, (goal_t){hole, hole, size, 1});
}

/* Some sound designs pass over a hole that is only just large enough. */
static bool try_reuse(scene_t *scene)
{
    if (!try_reusing(scene, UNIT * 7 / 8))
        return false;
    if (scene->outcome->passed)
        return true;
    *scene = scene_start(scene->result, scene->outcome);
    return try_reusing(scene, UNIT);
}

static bool try_split(scene_t *scene)
{
    uint32_t large = add_malloc(scene, 3 * UNIT);

    add_malloc(scene, UNIT);
    if (!play(scene))
        return false;

    range_t hole = bytes_of(scene, large);

    free_block(scene, large);
    return ask(scene, (goal_t){hole, hole, UNIT, 2});
}

/* Frees a row's blocks in this order, and asks for one that needs them all. */
static bool try_merge(scene_t *scene, const size_t *order, size_t length)
{
    row_t row;

    if (!make_row(scene, length, &row))
        return false;

    goal_t goal = {bytes_of(scene, row.blocks[0]), bytes_of(scene, row.blocks[length - 1]),
                   (length - 1) * row.stride + UNIT / 2, 1};

    for (size_t i = 0; i < length; i++)
        free_block(scene, row.blocks[order[i]]);
    return ask(scene, goal);
}

static bool try_merge_up(scene_t *scene)
{
    return try_merge(scene, (size_t[]){1, 0}, 2);
}

static bool try_merge_down(scene_t *scene)
{
    return try_merge(scene, (size_t[]){0, 1}, 2);
}

static bool try_merge_both(scene_t *scene)
{
    return try_merge(scene, (size_t[]){0, 2, 1}, 3);
}

/* It holds if the new payload has any of the old one's bytes: it may slide down as it grows. */
static bool try_realloc(scene_t *scene, uint32_t block, uint64_t size, range_t room)
{
    uint32_t resized = add_realloc(scene, block, size);

    if (!play(scene))
        return false;
    scene->outcome->passed = overlap(bytes_of(scene, block), bytes_of(scene, resized));
    scene->outcome->last_op = resized;
    scene->outcome->room = room;
    return true;
}

static bool try_realloc_shrink(scene_t *scene)
{
    uint32_t block = add_malloc(scene, 3 * UNIT);

    add_malloc(scene, UNIT);
    return play(scene) && try_realloc(scene, block, 2 * UNIT, bytes_of(scene, block));
}

static bool try_realloc_grow(scene_t *scene)
{
    row_t row;

    if (!make_row(scene, 2, &row))
        return false;

    range_t room = {bytes_of(scene, row.blocks[0]).least, bytes_of(scene, row.blocks[1]).most};

    free_block(scene, row.blocks[1]);
    return try_realloc(scene, row.blocks[0], row.stride + UNIT / 2, room);
}

static bool try_realloc_top(scene_t *scene)
{
    uint32_t block = add_malloc(scene, 10 * UNIT);

    if (!play(scene))
        return false;

    uint64_t start = bytes_of(scene, block).least;

    return try_realloc(scene, block, 20 * UNIT, (range_t){start, 0});
}

struct step_row {
    const char *name, *title;
    bool (*attempt)(scene_t *scene);
    const char *idea;
    const char *cost; /* to a design that skips it; NULL if none may */
};

/* clang-format off */
static const step_row_t STEPS[STEP_COUNT] = {
    {"align", "Every payload is aligned", try_aligning,
     "Round each block's size up, so that the next payload is aligned too.", NULL},
    {"reuse", "A freed block is used again", try_reuse,
     "Give each block a header that has its size, and says whether it is in use. Have free clear that mark. "
     "Have malloc step from header to header, and grow the heap only if no free block is large enough.", NULL},
    {"split", "A large free block serves two small requests", try_split,
     "When a free block is much larger than the request, cut it in two. The rest gets a header of its own, "
     "and stays free. Leave it whole if the rest would be too small for a block.",
     "memory that one size has freed cannot serve another"},
    {"merge-up", "A freed block merges with a free one above it", try_merge_up,
     "A block's size leads to the header above it. If that block is free too, make one block of the two.",
     "free neighbours cannot serve a larger request"},
    {"merge-down", "... and with one below it", try_merge_down,
     "To find the block below, you need its size. So let each free block end with a copy of its header, "
     "a footer, which lies just before the next block's header.",
     "free neighbours cannot serve a larger request"},
    {"merge-both", "... and with both at once", try_merge_both,
     "A block that is freed between two free ones makes one block of all three. Do one merge, and then the other.",
     "some free neighbours cannot serve a larger request"},
    {"realloc-shrink", "A realloc to a smaller size stays where it is", try_realloc_shrink,
     "If the block is already large enough, return it. Split off what it no longer needs.",
     "a copy, and for a moment the room for both blocks"},
    {"realloc-grow", "A realloc grows into a free block above", try_realloc_grow,
     "Before you copy, look at the block above. If it is free and the two are enough, take it, as a merge would.",
     "a copy, and for a moment the room for both blocks"},
    {"realloc-top", "A realloc at the top of the heap grows the heap", try_realloc_top,
     "If nothing in use lies above the block, ask mem_sbrk for just the difference.",
     "a copy, and a hole as large as the old block"},
};
/* clang-format on */

/* ---- Climbing ---- */

/* Of two sizes that are asked for in turn, buddies and slabs round each up and keep it apart. */
static bool keeps_sizes_apart(const result_t *result)
{
    step_outcome_t outcome = {0};
    scene_t scene = scene_start(result, &outcome);

    for (size_t i = 0; i < 4; i++)
        add_malloc(&scene, i % 2 ? 3 * UNIT : UNIT);
    if (!play(&scene))
        return false;

    uint64_t stride = (uint64_t)llabs((int64_t)(outcome.offsets[2] - outcome.offsets[0]));

    return stride > UNIT + MOST_TAGS && stride < 3 * UNIT;
}

bool steps_climb(ladder_t *ladder, const result_t *result, size_t count)
{
    bool may_skip = keeps_sizes_apart(result);

    assert(count <= STEP_COUNT);
    *ladder = (ladder_t){0};
    while (ladder->count < count) {
        step_outcome_t *outcome = &ladder->steps[ladder->count];

        outcome->step = &STEPS[ladder->count++];

        scene_t scene = scene_start(result, outcome);

        if (!outcome->step->attempt(&scene))
            return outcome->is_broken;
        if (!outcome->passed && may_skip && outcome->step->cost)
            outcome->obstacle = text_format(
                "it keeps each size apart, as buddies and slabs do. That costs this: %s",
                outcome->step->cost);
    }
    return true;
}

/* NULL if each step holds, or is rightly skipped. */
static const step_outcome_t *first_missed(const ladder_t *ladder)
{
    for (const step_outcome_t *it = ladder->steps; it < ladder->steps + ladder->count; it++)
        if (!it->passed && !it->obstacle)
            return it;
    return NULL;
}

char *steps_pointer(const result_t *result)
{
    enum { EARLY_STEPS = 6 };
    ladder_t ladder;

    if (result->score.failures || result->allocator->is_built_in || result->build.foreign)
        return NULL;

    const step_outcome_t *missed =
        steps_climb(&ladder, result, EARLY_STEPS) ? first_missed(&ladder) : NULL;

    if (!missed || missed->is_broken)
        return NULL;
    return text_format("The next thing to write is the step `%s`. `mdriver steps` shows it.\n",
                       missed->step->name);
}

/* ---- The report ---- */

static void print_scene(const step_outcome_t *outcome, FILE *stream)
{
    enum { SHOWN_AT_EACH_END = 8 };
    const op_t *ops = outcome->trace.ops;

    for (size_t op = 0; op <= outcome->last_op; op++) {
        char *line = text_format("%5zu  %-11s", op + 1, describe_op(&outcome->trace, op).text);
        bool grew = op == outcome->last_op && outcome->heap_sizes[op] > outcome->heap_sizes[op - 1];

        if (op >= SHOWN_AT_EACH_END && op + SHOWN_AT_EACH_END <= outcome->last_op) {
            if (op == SHOWN_AT_EACH_END)
                fputs("    ...\n", stream);
            continue;
        }
        if (ops[op].kind != OP_FREE)
            text_append(&line, "  heap+0x%" PRIx64, outcome->offsets[op]);
        if (grew)
            text_append(&line, "  <- the heap grew by %s",
                        text_size(outcome->heap_sizes[op] - outcome->heap_sizes[op - 1]).text);
        else if (op == outcome->last_op)
            text_append(&line, "  <- it moved");
        while (text_ends(line, " "))
            line[strlen(line) - 1] = '\0';
        fprintf(stream, "%s\n", line);
    }
    if (outcome->room.most)
        fprintf(stream,
                "\n  Op %zu could have gone between heap+0x%" PRIx64 " and heap+0x%" PRIx64 ".\n",
                outcome->last_op + 1, outcome->room.least, outcome->room.most + 1);
    else
        fprintf(stream,
                "\n  Op %zu could have stayed at heap+0x%" PRIx64
                ", with the heap grown above it.\n",
                outcome->last_op + 1, outcome->room.least);
}

/* Starts a paragraph. */
static void print_wrapped(FILE *stream, const char *text)
{
    enum { WIDTH = 90 };
    strings_t words = {0};
    size_t column = WIDTH;

    strings_split(&words, text, " \n");
    for (size_t i = 0; i < words.count; i++) {
        if (column + 1 + strlen(words.items[i]) > WIDTH)
            column = 0;
        column += (size_t)fprintf(stream, "%s%s", column ? " " : "\n  ", words.items[i]);
    }
    fputc('\n', stream);
}

static const char *mark_of(const step_outcome_t *outcome, const step_outcome_t *next)
{
    if (outcome->passed)
        return "ok";
    if (outcome->obstacle)
        return "skip";
    return outcome == next ? "NEXT" : "later";
}

void steps_text(const ladder_t *ladder, const result_t *result, FILE *stream)
{
    const step_outcome_t *next = first_missed(ladder);

    report_line(stream, PLAIN, "%s:\n", result->allocator->name);
    for (const step_outcome_t *it = ladder->steps; it < ladder->steps + ladder->count; it++) {
        report_line(stream, it == next ? BOLD : PLAIN, "  %-6s %-15s %s",
                    it->is_broken ? "FAILS" : mark_of(it, next), it->step->name, it->step->title);
        if (it->obstacle)
            report_line(stream, FAINT, "         %s.", it->obstacle);
    }
    if (first_failure(result)) /* the caller reports that, and it comes first */
        return;
    if (!next) {
        print_wrapped(stream,
                      "No step is left. What remains is speed, and choosing well. If malloc still "
                      "steps over blocks in use, link the free ones into a list, with the links "
                      "where their payloads were. `mdriver profile` says what costs the most.");
        return;
    }
    fprintf(stream,
            "\nIn the step `%s`, `a ID SIZE` is a malloc, `r` a realloc and `f` a free:\n\n",
            next->step->name);
    print_scene(next, stream);
    print_wrapped(stream, next->step->idea);
}

void steps_json(const ladder_t *ladder, json_t *json)
{
    json_open(json, "steps", '[');
    for (size_t i = 0; i < STEP_COUNT; i++) {
        json_open(json, NULL, '{');
        json_text(json, "name", STEPS[i].name);
        json_bool(json, "passed", ladder->steps[i].passed);
        json_text(json, "skipped", ladder->steps[i].obstacle);
        json_close(json, '}');
    }
    json_close(json, ']');
}
