/* Where a valid allocator's space goes, and what each kind of waste costs. */
#include "tools/tools_private.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "run/run.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- The bytes ---- */

/*
 *     | payload | inside the blocks | slack |
 *               at the peak         the heap, less the most that has ever been in use
 *
 * Slack comes only when the heap grows, and is then put down to the reason for that growth. When
 * more is in use than ever before, some slack has come in useful, and is forgiven.
 */

/* No kind has the alignment, nor a header as small as this, which nearly every design needs. */
enum { SMALL_HEADER = 4 };

enum { KINDS_INSIDE = WASTE_UNMERGED };

/* The smallest block that was seen is no minimum if it is large: it may never have been split. */
enum { USUAL_MINIMUM = 32, LARGEST_MINIMUM = 128 };

static const waste_kind_t KIND_OF[] = {
    [GREW_WHEN_FULL] = WASTE_FRAGMENTATION,    [GREW_IN_PLACE] = WASTE_FRAGMENTATION,
    [GREW_PAST_SCRAPS] = WASTE_FRAGMENTATION,  [GREW_PAST_RUN] = WASTE_UNMERGED,
    [GREW_PAST_GAP] = WASTE_FIT_MISSED,        [GREW_PAST_FIT] = WASTE_FIT_MISSED,
    [GREW_PAST_OWN_ROOM] = WASTE_REALLOC_MOVED};

typedef struct {
    history_reader_t reader;
    waste_t waste;
    double inside[KINDS_INSIDE], used, most_used; /* bytes of the blocks in use */
    uint64_t front;                               /* bytes before the first block */
    uint64_t heap, explained_heap;                /* the largest; and at the last explanation */
    uint64_t largest_move;                        /* of a realloc that made it grow */
    waste_kind_t last_kind;                       /* of growth */
} ledger_t;

/* Returns the size of the op's block, and sets what it wastes. One that no walk saw is typical. */
static uint64_t look_inside(const ledger_t *ledger, size_t op, uint64_t wasted[KINDS_INSIDE])
{
    const block_shape_t *shape = ledger->reader.shape;
    uint64_t request = ledger->reader.trace->ops[op].size, overhead = shape->overhead;
    uint64_t size = shape_least_block(shape, request);
    block_t block = history_block(ledger->reader.history, op);

    if (block.capacity >= request && block.size >= block.capacity) {
        size = block.size;
        overhead = block.size - block.capacity;
    }

    uint64_t lean = round_up(request + smaller_of(overhead, SMALL_HEADER), shape->align);
    uint64_t fitted = round_up(request + overhead, shape->align);
    uint64_t spare = size - smaller_of(fitted, size);
    bool is_padded = size == shape->smallest && size <= LARGEST_MINIMUM;
    bool is_no_block = spare < smaller_of(shape->smallest, USUAL_MINIMUM);

    wasted[WASTE_HEADERS] = fitted - lean;
    wasted[WASTE_MINIMUM_BLOCK] = is_padded || is_no_block ? spare : 0;
    wasted[WASTE_UNSPLIT] = spare - wasted[WASTE_MINIMUM_BLOCK];
    return size;
}

static void offer_example(ledger_t *ledger, waste_kind_t kind, uint64_t weight, size_t op,
                          growth_t growth)
{
    const history_t *history = ledger->reader.history;

    if (weight > ledger->waste.examples[kind].weight)
        ledger->waste.examples[kind] = (example_t){weight, op, history_block(history, op), growth};
}

/* `sign` is 1 as the op's block comes into use, and -1 as it goes. */
static void count_block(ledger_t *ledger, size_t op, double sign)
{
    uint64_t wasted[KINDS_INSIDE], size = history_block(ledger->reader.history, op).size;

    if (ledger->reader.trace->ops[op].size == 0)
        return;
    ledger->used += sign * (double)look_inside(ledger, op, wasted);
    for (size_t kind = 0; kind < KINDS_INSIDE; kind++) {
        ledger->inside[kind] += sign * (double)wasted[kind];
        if (size) /* the best example is the block of which most is wasted, by share */
            offer_example(ledger, (waste_kind_t)kind, 1000 * wasted[kind] / size, op,
                          (growth_t){0});
    }
}

static double slack_of(const ledger_t *ledger)
{
    return fmax(0, (double)ledger->heap - (double)ledger->front - ledger->most_used);
}

/* Makes the accounts of the slack add up to it again. */
static void balance(ledger_t *ledger)
{
    double *bytes = ledger->waste.bytes, sum = 0;

    bytes[WASTE_GROWTH_STEP] = fmin(bytes[WASTE_GROWTH_STEP], slack_of(ledger));

    double rest = slack_of(ledger) - bytes[WASTE_GROWTH_STEP];

    for (size_t kind = KINDS_INSIDE; kind < WASTE_GROWTH_STEP; kind++)
        sum += bytes[kind];
    if (rest >= sum) {
        bytes[ledger->last_kind] += rest - sum;
        return;
    }
    for (size_t kind = KINDS_INSIDE; kind < WASTE_GROWTH_STEP; kind++)
        bytes[kind] *= rest / sum;
}

/* The same growths that a walk follows, if there are walks. The others are like the last. */
static bool can_explain(const ledger_t *ledger, size_t op)
{
    const history_t *history = ledger->reader.history;

    if (history->walked)
        return history->walked[op];
    return history->heap_sizes[op] > ledger->explained_heap + ledger->explained_heap / 100;
}

/* Once a realloc has been seen to move for no reason, the later moves may follow from such. */
static waste_kind_t kind_of(const ledger_t *ledger, const growth_t *growth)
{
    bool moves_needlessly = ledger->waste.examples[WASTE_REALLOC_MOVED].weight > 0;

    if (growth->left && moves_needlessly && KIND_OF[growth->reason] == WASTE_FRAGMENTATION)
        return WASTE_REALLOC_MOVED;
    return KIND_OF[growth->reason];
}

/* Only the last step of growth can be too large, since the heap outgrew each of the others. */
static void count_growth(ledger_t *ledger, size_t op)
{
    uint64_t heap = ledger->reader.history->heap_sizes[op];

    ledger->waste.bytes[WASTE_GROWTH_STEP] = 0;
    if (can_explain(ledger, op)) {
        growth_t growth = growth_explain(&ledger->reader, op, ledger->heap);

        ledger->explained_heap = heap;
        ledger->largest_move = larger_of(ledger->largest_move, growth.left);
        ledger->last_kind = kind_of(ledger, &growth);
        ledger->waste.bytes[WASTE_GROWTH_STEP] = (double)growth.unused;
        ledger->waste.examples[WASTE_GROWTH_STEP].weight = 0;
        offer_example(ledger, WASTE_GROWTH_STEP, growth.unused, op, growth);
        offer_example(ledger, KIND_OF[growth.reason], 1 + growth.free + growth.left, op, growth);
    }
    ledger->heap = heap;
}

static void count_op(ledger_t *ledger, size_t op)
{
    double *bytes = ledger->waste.bytes;

    if (ledger->reader.trace->ops[op].block != NO_BLOCK)
        count_block(ledger, ledger->reader.trace->ops[op].block, -1);
    count_block(ledger, op, 1);
    if (ledger->used > ledger->most_used) {
        bytes[WASTE_GROWTH_STEP] =
            fmax(0, bytes[WASTE_GROWTH_STEP] - ledger->used + ledger->most_used);
        ledger->most_used = ledger->used;
        memcpy(bytes, ledger->inside, sizeof ledger->inside);
    }
    if (ledger->reader.history->heap_sizes[op] > ledger->heap)
        count_growth(ledger, op);
    balance(ledger);
}

/*
 * Other requests use the holes that moves leave, or the heap would have grown for them instead. So
 * moves cost at most what one growing block can tie up: its new place, its old, and the one before.
 */
static void limit_cost_of_moves(ledger_t *ledger)
{
    enum { PLACES = 3 };
    waste_t *waste = &ledger->waste;
    double excess = waste->bytes[WASTE_REALLOC_MOVED] - PLACES * (double)ledger->largest_move;

    if (excess > 0) {
        waste->bytes[WASTE_REALLOC_MOVED] -= excess;
        waste->bytes[WASTE_FRAGMENTATION] += excess;
    }
}

waste_t waste_of(const trace_t *trace, const history_t *history, const block_shape_t *shape)
{
    ledger_t ledger = {.reader = {.history = history, .trace = trace, .shape = shape},
                       .last_kind = WASTE_FRAGMENTATION};

    if (!history->orders.map_end)
        ledger.heap = ledger.front = history_front(history, trace);
    for (size_t op = 0; op < history->done; op++)
        count_op(&ledger, op);
    limit_cost_of_moves(&ledger);
    return ledger.waste;
}

/* ---- The points ---- */

/* A finding is worth what the formula would give if every heap were smaller by its bytes. */

static const struct {
    const char *kind, *message, *remedy;
} WORDS[WASTE_KINDS] = {
    [WASTE_HEADERS] = {"headers", "Blocks in use carry more than a 4-byte header",
                       "smaller tags, and footers only on free blocks"},
    [WASTE_MINIMUM_BLOCK] = {"minimum-block", "The minimum block size pads requests",
                             "offsets for links, or mini blocks"},
    [WASTE_UNSPLIT] = {"unsplit", "Blocks are larger than their requests need",
                       "splitting, or finer size classes"},
    [WASTE_UNMERGED] = {"unmerged", "Free neighbours are left unmerged", "coalescing"},
    [WASTE_FIT_MISSED] = {"fit-missed", "The heap grows though free space would fit",
                          "reusing freed blocks, with a search that reaches them all"},
    [WASTE_REALLOC_MOVED] = {"realloc-moved", "A realloc moves a block that could stay",
                             "resizing in place"},
    [WASTE_FRAGMENTATION] = {"fragmentation", "Free space lies in pieces that are too small",
                             "keeping unlike blocks apart, or a closer fit, which costs speed"},
    [WASTE_GROWTH_STEP] = {"growth-step", "The heap grows by more than is needed",
                           "growing by just the shortfall"},
};

char *describe_growth(const growth_t *growth)
{
    short_text_t needed = text_size(growth->needed), size = text_size(growth->evidence.size);
    uint64_t start = growth->evidence.start;

    switch (growth->reason) {
    case GREW_WHEN_FULL:
        if (growth->left)
            return text_format("the heap grew for a realloc to %s, which had to leave %s behind",
                               needed.text, text_size(growth->left).text);
        if (!growth->free)
            return text_format("the heap grew for %s, with nothing free", needed.text);
        return text_format("the heap grew for %s, with only %s free", needed.text,
                           text_size(growth->free).text);
    case GREW_IN_PLACE:
        return text_copy("the heap grew so that its last block could be lengthened in place");
    case GREW_PAST_SCRAPS:
        return text_format(
            "the heap grew for %s with %s free; the largest piece, from heap+0x%" PRIx64 ", had %s",
            needed.text, text_size(growth->free).text, start, size.text);
    case GREW_PAST_RUN:
        return text_format("the heap grew for %s, though %s free neighbours from heap+0x%" PRIx64
                           " had %s",
                           needed.text, text_count(growth->evidence.blocks).text, start, size.text);
    case GREW_PAST_GAP:
        return text_format("the heap grew for %s, though the %s from heap+0x%" PRIx64
                           " held no payload",
                           needed.text, size.text, start);
    case GREW_PAST_FIT:
        return text_format("the heap grew for %s, though the free block from heap+0x%" PRIx64
                           " had %s",
                           needed.text, start, size.text);
    case GREW_PAST_OWN_ROOM:
        break;
    }
    if (growth->evidence.size >= growth->needed)
        return text_format("the heap grew for %s, though the block from heap+0x%" PRIx64
                           " had room for %s",
                           needed.text, start, size.text);
    return text_format("the heap grew for %s, though the block from heap+0x%" PRIx64
                       " was the last, and lacked only %s",
                       needed.text, start, text_size(growth->needed - growth->evidence.size).text);
}

static char *describe_example(waste_kind_t kind, const example_t *example, const trace_t *trace)
{
    const block_t *block = &example->block;

    if (kind == WASTE_HEADERS)
        return text_format("the payload at heap+0x%" PRIx64 " has %u bytes before it, and %u after",
                           block_payload(&example->block), (unsigned)block->header,
                           (unsigned)(block->size - block->capacity - block->header));
    if (kind == WASTE_MINIMUM_BLOCK || kind == WASTE_UNSPLIT)
        return text_format("a %s %s got a block of %s, with its payload at heap+0x%" PRIx64,
                           trace->ops[example->op].kind == OP_REALLOC ? "realloc to"
                                                                      : "request for",
                           text_size(trace->ops[example->op].size).text,
                           text_size(block->size).text, block_payload(&example->block));
    if (kind == WASTE_GROWTH_STEP)
        return text_format("the heap grew by %s, of which the payload at heap+0x%" PRIx64
                           " took %s",
                           text_size(example->growth.bytes).text, block_payload(&example->block),
                           text_size(example->growth.bytes - example->growth.unused).text);
    return describe_growth(&example->growth);
}

static finding_t weigh(waste_kind_t kind, const result_t *result, const waste_t *wastes)
{
    scorecard_t leaner = scorecard_of(result);
    finding_t finding = {
        .kind = WORDS[kind].kind, .message = WORDS[kind].message, .remedy = WORDS[kind].remedy};
    const example_t *example = NULL;
    double most = 0, counted = 0;

    for (size_t i = 0; i < result->count; i++) {
        const job_result_t *trace = &result->jobs[i];
        double payload = (double)job_peak_bytes(&trace->job);

        if (trace->verdict != VERDICT_VALID || !counts_for(result, trace, MEASURE_UTILIZATION))
            continue;
        counted++;
        if (payload > 0)
            leaner.rows[i].utilization =
                payload / fmax(payload, (double)trace->heap_bytes - wastes[i].bytes[kind]);

        double gain = leaner.rows[i].utilization - trace->utilization;

        finding.utilization += gain;
        if (gain > most && wastes[i].examples[kind].weight) {
            most = gain;
            example = &wastes[i].examples[kind];
            finding.trace = trace;
        }
    }
    if (!example)
        return finding;
    finding.utilization /= counted;
    finding.points = course_points(result->scoring, points_earned(&leaner, MEASURE_UTILIZATION) -
                                                        result->score.utilization_points);
    finding.op = example->op;
    finding.example = describe_example(kind, example, finding.trace->job.trace);
    return finding;
}

/* Where a formula gives nothing for either, the larger waste still comes first. */
static int costliest_first(const void *a, const void *b)
{
    const finding_t *first = a, *second = b;

    return (first->utilization < second->utilization) - (first->utilization > second->utilization);
}

findings_t findings_of(const result_t *result, const waste_t *wastes)
{
    findings_t findings = {0};

    for (waste_kind_t kind = 0; kind < WASTE_KINDS; kind++) {
        finding_t finding = weigh(kind, result, wastes);

        if (finding.example)
            findings.items[findings.count++] = finding;
    }
    qsort(findings.items, findings.count, sizeof *findings.items, costliest_first);
    return findings;
}
