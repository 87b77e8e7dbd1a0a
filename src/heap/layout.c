/* Infers how an allocator lays out its blocks. */
#include "heap/heap_private.h"

#include <stdlib.h>

#include "base/base.h"
#include "compile/compile.h"
#include "judge/judge.h"
#include "run/run.h"
#include "shared/shared.h"

/* ---- From what it did ---- */

/*
 * Real allocators are much alike: a size lies a few bytes before each payload, with flags in its
 * low bits. So every likely layout is tried on what the allocator did, and the best fit is kept.
 * The allocator may be broken, so no rule has to hold every time.
 */

enum { LEARNING_OPS = 1500 }; /* a layout is learnt from no more of a trace than this */

enum { EVERY_OP_UNTIL = 100, THEN_EVERY = 16, WIDEST_HEADER = 32 };

/* The likeliest come first, and win a tie. */
static const struct {
    uint32_t mask, right, left;
} CODINGS[] = {{~7U, 0, 0}, {~3U, 0, 0}, {~0U, 1, 0}, {~0U, 2, 0},      {~0U, 0, 2}, {~1U, 0, 2},
               {~1U, 0, 1}, {~0U, 0, 3}, {~1U, 0, 3}, {~0U >> 1, 0, 0}, {~0U, 0, 4}};
static const uint32_t ADDENDS[] = {0, 4, 8, 16, 24, 32};

enum { HEADERS = WIDEST_HEADER / 4, CANDIDATES = COUNT(ADDENDS) * COUNT(CODINGS) * HEADERS };

/* A header starts with its size, unless `least_header` says that it starts further back. */
static format_t candidate(size_t number, uint32_t least_header)
{
    uint32_t size_at = 4 + 4 * (uint32_t)(number % HEADERS);
    size_t coding = number / HEADERS % COUNT(CODINGS);

    return (format_t){.header = size_at > least_header ? size_at : least_header,
                      .size_at = size_at,
                      .mask = CODINGS[coding].mask,
                      .right = CODINGS[coding].right,
                      .left = CODINGS[coding].left,
                      .add = ADDENDS[number / HEADERS / COUNT(CODINGS)]};
}

static uint32_t word_at(const playback_t *playback, uint64_t address)
{
    return (uint32_t)playback_read(playback, address, 4);
}

static bool is_written(const playback_t *playback, uint64_t address)
{
    return playback_writer(playback, address) >= FIRST_ACCESS;
}

typedef struct {
    size_t fits, lands, meets; /* a size that would do; on a header; on a payload */
    size_t roomy;              /* the size would do with a header too */
    size_t echoes;             /* the word is only the size that was asked for */
} tally_t;

static void try_on_new_block(const playback_t *playback, const bool *was_payload,
                             uint32_t least_header, tally_t *tallies)
{
    uint64_t payload = playback->addresses[playback->op],
             request = playback->ops[playback->op].size;

    for (size_t i = 0; i < CANDIDATES; i++) {
        format_t format = candidate(i, least_header);
        uint64_t size = format_size(&format, word_at(playback, payload - format.size_at));
        uint64_t next = payload + size - playback->log->heap_start;

        if (!is_written(playback, payload - format.size_at) || size < request || size % 8 ||
            next - format.header > playback->heap_size)
            continue;
        if (least_header && size < request + format.header)
            continue;
        tallies[i].fits++;
        if (size >= request + format.header)
            tallies[i].roomy++;
        if (word_at(playback, payload - format.size_at) == request && request % 8)
            tallies[i].echoes++;
        if (is_written(playback, payload + size - format.size_at) ||
            next - format.header == playback->heap_size)
            tallies[i].lands++;
        if (was_payload[next / 4])
            tallies[i].meets++;
    }
}

/* Marks every address that was ever returned. Returns the lowest, as an offset. */
static uint64_t mark_payloads(const log_t *log, bool *was_payload)
{
    uint64_t lowest = log->heap_bytes;

    for (size_t i = 0; i < log->count; i++) {
        const access_t *access = &log->worker.shared.accesses[i];
        uint64_t offset = access->address - log->heap_start;

        if (access->kind != ACCESS_DONE || offset >= log->heap_bytes)
            continue;
        was_payload[offset / 4] = true;
        if (offset < lowest)
            lowest = offset;
    }
    return lowest;
}

static bool *room_for_marks(const log_t *log)
{
    return allocate(((size_t)log->heap_bytes + WIDEST_HEADER) / 4 + 1, sizeof(bool));
}

/*
 * How far before a payload the pointers that the allocator stores most often point. One to the
 * heap's start says nothing, as many allocators keep that.
 */
static uint32_t usual_bias(const log_t *log)
{
    const access_t *accesses = log->worker.shared.accesses;
    bool *was_payload = room_for_marks(log);
    size_t counts[HEADERS + 1] = {0};
    uint32_t best = 0;

    mark_payloads(log, was_payload);
    for (const access_t *it = accesses; it < accesses + log->count; it++) {
        uint64_t offset = it->value - log->heap_start;

        if (it->kind != ACCESS_STORE || offset == 0 || offset >= log->heap_bytes || offset % 4)
            continue;
        for (size_t words = 0; words <= HEADERS; words++)
            if (was_payload[offset / 4 + words])
                counts[words]++;
    }
    for (uint32_t words = 1; words <= HEADERS; words++)
        if (counts[words] > counts[best])
            best = words;
    release(was_payload);
    return 4 * best;
}

static format_t infer_size(const log_t *log, uint32_t least_header)
{
    playback_t playback = playback_start(log);
    bool *was_payload = room_for_marks(log);
    tally_t *tallies = allocate(CANDIDATES, sizeof *tallies);
    uint64_t lowest = mark_payloads(log, was_payload);
    size_t samples = 0, best_score = 0;
    format_t best = {0};

    while (samples < LEARNING_OPS && playback_next(&playback, NULL, NULL)) {
        if (playback.returned && playback.op != IN_INIT && playback.ops[playback.op].size &&
            playback.addresses[playback.op] - log->heap_start < log->heap_bytes) {
            try_on_new_block(&playback, was_payload, least_header, tallies);
            samples++;
        }
    }
    for (size_t i = 0; i < CANDIDATES; i++) {
        const tally_t *tally = &tallies[i];
        size_t score = tally->fits + tally->lands + 2 * tally->meets;
        bool is_usual = i < 2 && tally->fits == samples; /* a plain size, 4 or 8 bytes before */
        bool is_likely =
            10 * tally->fits >= 8 * samples && 3 * (tally->lands + tally->meets) >= samples;

        if (is_usual && tally->roomy == samples) /* a bug may be why it does not land */
            score += samples - tally->lands;
        if ((is_likely || is_usual) && 2 * tally->echoes < samples && score > best_score) {
            best_score = score;
            best = candidate(i, least_header);
        }
    }
    best.first = (uint32_t)lowest;
    release(tallies);
    release(was_payload);
    playback_free(&playback);
    return best;
}

/* Whether the walk stopped at the end of the heap, or at a marker just before it. */
static bool reached_end(const blocks_t *blocks, const playback_t *playback, const format_t *format)
{
    return blocks->count && blocks->stop + format->header > playback_heap_end(playback);
}

/* A block that is in use, with no payload of its own, may be a slab with several inside it. */
static void find_nested_payloads(blocks_t *blocks, const playback_t *playback,
                                 const format_t *format)
{
    for (block_t *it = blocks->items; it < blocks->items + blocks->count; it++) {
        if (it->op != NO_BLOCK || (format->use_mask && it->is_free))
            continue;
        for (uint64_t at = block_payload(it); at < it->start + it->size; at += 4) {
            if (playback_block_at(playback, at) == NO_BLOCK)
                continue;
            it->op = playback_block_at(playback, at);
            it->is_free = false;
            blocks->live_count++;
        }
    }
}

bool blocks_walk(blocks_t *blocks, const playback_t *playback, const format_t *format)
{
    uint64_t end = playback_heap_end(playback) + format->header;
    uint64_t payload = playback->log->heap_start + format->first;

    blocks->count = blocks->live_count = 0;
    while (payload < end && is_written(playback, payload - format->size_at)) {
        block_t found = format_block(format, payload, word_at(playback, payload - format->size_at),
                                     word_at(playback, payload - format->use_at));

        if (!format_allows(format, found.size) || found.size > end - payload)
            break;
        found.op = playback_block_at(playback, payload);
        if (!format->use_mask)
            found.is_free = found.op == NO_BLOCK;
        if (blocks->count == blocks->room) {
            blocks->room = 2 * blocks->room + 64;
            blocks->items = resize(blocks->items, blocks->room, sizeof found);
        }
        blocks->items[blocks->count++] = found;
        if (found.op != NO_BLOCK)
            blocks->live_count++;
        payload += found.size;
    }
    blocks->stop = payload;
    if (blocks->live_count < playback->live_count &&
        (format->use_mask || reached_end(blocks, playback, format)))
        find_nested_payloads(blocks, playback, format);
    return blocks->live_count == playback->live_count;
}

const block_t *blocks_find(const blocks_t *blocks, uint64_t address)
{
    size_t low = 0, high = blocks->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (block_payload(&blocks->items[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &blocks->items[low - 1] : NULL;
}

bool blocks_next_sample(blocks_t *blocks, playback_t *playback, const format_t *format,
                        watcher_t *watch, void *context)
{
    while (playback_next(playback, watch, context) && playback->returned && playback->pass == 1) {
        if (playback->op == IN_INIT)
            continue;
        if (playback->op >= LEARNING_OPS)
            return false;
        if ((playback->op < EVERY_OP_UNTIL || playback->op % THEN_EVERY == 0) &&
            blocks_walk(blocks, playback, format))
            return true;
    }
    return false;
}

bool footer_matches(const playback_t *playback, const format_t *format, const block_t *block,
                    uint32_t footer)
{
    uint64_t address = block_payload(block) + block->size - format->header - footer;
    uint32_t word = word_at(playback, address),
             tag = word_at(playback, block_payload(block) - format->size_at);
    uint32_t use_mask = format->use_at == format->size_at ? format->use_mask : 0;

    if (block->size < format->header + footer || !is_written(playback, address) ||
        format_size(format, word) != block->size)
        return false;
    return (format->below_mask && block->is_free) || (word & use_mask) == (tag & use_mask);
}

/* How often something was so: of blocks that hold no live payload [0], and of those that do [1]. */
typedef struct {
    size_t seen[2], so[2];
} rate_t;

static void count_in(rate_t *rate, bool in_use, bool is_so)
{
    rate->seen[in_use]++;
    if (is_so)
        rate->so[in_use]++;
}

static double share(const rate_t *rate, bool in_use)
{
    return rate->seen[in_use] ? (double)rate->so[in_use] / (double)rate->seen[in_use] : 0;
}

/* From -1, for a bit that is set just on free blocks, to 1, for one that is set just on the others.
 */
static double contrast(const rate_t *rate)
{
    return share(rate, true) - share(rate, false);
}

static const uint32_t FLAGS[] = {1, 2, 4, 1U << 31};

typedef struct {
    rate_t own[HEADERS][COUNT(FLAGS)], below[COUNT(FLAGS)];
} flag_rates_t;

static void count_flags(flag_rates_t *rates, const playback_t *playback, const format_t *format,
                        const blocks_t *blocks)
{
    for (const block_t *it = blocks->items; it < blocks->items + blocks->count; it++) {
        for (size_t flag = 0; flag < COUNT(FLAGS); flag++) {
            for (uint32_t at = 4; at <= format->header + 4 && at <= WIDEST_HEADER; at += 4)
                count_in(&rates->own[at / 4 - 1][flag], it->op != NO_BLOCK,
                         word_at(playback, block_payload(it) - at) & FLAGS[flag]);
            if (it > blocks->items)
                count_in(&rates->below[flag], it[-1].op != NO_BLOCK,
                         word_at(playback, block_payload(it) - format->size_at) & FLAGS[flag]);
        }
    }
}

static void try_use_flag(format_t *format, const flag_rates_t *rates, uint32_t at, double *best)
{
    for (size_t flag = 0; flag < COUNT(FLAGS); flag++) {
        double lean = contrast(&rates->own[at / 4 - 1][flag]), strength = lean < 0 ? -lean : lean;
        bool is_of_size = at == format->size_at && (FLAGS[flag] & format->mask) >> format->right;

        if (strength <= *best || is_of_size)
            continue;
        *best = strength;
        format->use_at = at;
        format->use_mask = FLAGS[flag];
        format->in_use = lean > 0 ? FLAGS[flag] : 0;
    }
}

static void infer_flags(format_t *format, const log_t *log, blocks_t *blocks)
{
    playback_t playback = playback_start(log);
    flag_rates_t rates = {0};
    double best = 0.3;

    while (blocks_next_sample(blocks, &playback, format, NULL, NULL))
        count_flags(&rates, &playback, format, blocks);
    playback_free(&playback);

    /* Another word must do much better than the size's own, as it may be a neighbour's footer. */
    try_use_flag(format, &rates, format->size_at, &best);
    best = best < 0.5 && rates.own[0][0].seen[false] > 0 ? 0.9 : 1;
    for (uint32_t at = 4; at <= format->header + 4 && at <= WIDEST_HEADER; at += 4)
        try_use_flag(format, &rates, at, &best);
    if (format->use_at > format->header)
        format->header = format->use_at;
    for (size_t flag = 0; flag < COUNT(FLAGS); flag++) {
        double lean = contrast(&rates.below[flag]);

        if (FLAGS[flag] != format->use_mask && (lean > 0.4 || lean < -0.4) &&
            !(FLAGS[flag] & format->mask)) {
            format->below_mask = FLAGS[flag];
            format->below_in_use = lean > 0 ? FLAGS[flag] : 0;
        }
    }
}

static void infer_footers(format_t *format, const log_t *log, blocks_t *blocks)
{
    playback_t playback = playback_start(log);
    rate_t rates[2] = {0}; /* of 4 bytes, and of 8 */

    while (blocks_next_sample(blocks, &playback, format, NULL, NULL))
        for (const block_t *it = blocks->items; it < blocks->items + blocks->count; it++)
            for (uint32_t i = 0; i < 2; i++)
                count_in(&rates[i], it->op != NO_BLOCK,
                         footer_matches(&playback, format, it, 4U << i));
    playback_free(&playback);
    for (uint32_t i = 0; i < 2 && !format->footer; i++) {
        if (share(&rates[i], false) > 0.2 || share(&rates[i], true) > 0.5)
            format->footer = 4U << i;
        if (share(&rates[i], true) > 0.5)
            format->footer_in_use = 4U << i;
    }
}

uint64_t neighbour_word(const format_t *format, neighbour_t kind, const block_t *below,
                        const block_t *above)
{
    return block_payload(kind == POINTS_ABOVE ? below : above) - format->neighbours_at[kind];
}

uint64_t neighbour_value(const format_t *format, neighbour_t kind, const block_t *below,
                         const block_t *above)
{
    if (kind == SIZE_BELOW)
        return (below->size - format->add) >> format->left;
    return kind == POINTS_ABOVE ? above->start : below->start;
}

bool neighbour_matches(const playback_t *playback, const format_t *format, neighbour_t kind,
                       const block_t *below, const block_t *above)
{
    uint64_t address = neighbour_word(format, kind, below, above);

    return is_written(playback, address) &&
           word_at(playback, address) == (uint32_t)neighbour_value(format, kind, below, above);
}

/* Tries each word of a header for each kind. */
static void count_neighbours(rate_t rates[NEIGHBOURS][HEADERS], const playback_t *playback,
                             format_t format, const block_t *below, const block_t *above)
{
    for (neighbour_t kind = 0; kind < NEIGHBOURS; kind++) {
        for (uint32_t at = 4; at <= format.header; at += 4) {
            format.neighbours_at[kind] = at;
            count_in(&rates[kind][at / 4 - 1], below->op != NO_BLOCK,
                     at != format.size_at &&
                         neighbour_matches(playback, &format, kind, below, above));
        }
    }
}

/* A word that holds only beside free blocks is a link of a list, or a kind of footer. */
static void infer_neighbours(format_t *format, const log_t *log, blocks_t *blocks)
{
    playback_t playback = playback_start(log);
    rate_t rates[NEIGHBOURS][HEADERS] = {0};

    while (blocks_next_sample(blocks, &playback, format, NULL, NULL))
        for (size_t i = 1; i < blocks->count; i++)
            count_neighbours(rates, &playback, *format, &blocks->items[i - 1], &blocks->items[i]);
    playback_free(&playback);
    for (neighbour_t kind = 0; kind < NEIGHBOURS; kind++)
        for (uint32_t at = 4; at <= format->header; at += 4)
            if (share(&rates[kind][at / 4 - 1], true) > 0.5)
                format->neighbours_at[kind] = at;
}

enum { STARTS_BY_LOWEST = 64, STARTS = STARTS_BY_LOWEST + 4 };

/* A place for the first payload: just below the lowest, or at the heap's start. 0 for none. */
static uint32_t start_to_try(const format_t *format, uint32_t lowest, uint32_t number)
{
    enum { STEP = 8 };

    if (number < STARTS_BY_LOWEST)
        return number * STEP + format->header <= lowest ? lowest - number * STEP : 0;
    return format->header + (number - STARTS_BY_LOWEST) * STEP;
}

/*
 * The lowest payload is that of the first block, unless it lies in a slab or that block is never
 * handed out. Then a walk from lower down reaches the end of the heap more often.
 */
static void infer_first(format_t *format, const log_t *log, blocks_t *blocks)
{
    enum { SAMPLES = 20 };
    playback_t playback = playback_start(log);
    size_t ends[STARTS] = {0};
    uint32_t lowest = format->first, best = 0;

    for (size_t i = 0; i < SAMPLES && playback_next(&playback, NULL, NULL); i++) {
        for (uint32_t k = 0; playback.returned && k < STARTS; k++) {
            format->first = start_to_try(format, lowest, k);
            if (format->first && blocks_walk(blocks, &playback, format) && playback.live_count &&
                reached_end(blocks, &playback, format))
                ends[k]++;
        }
    }
    playback_free(&playback);
    for (uint32_t k = 1; k < STARTS; k++)
        if (ends[k] > ends[best])
            best = k;
    format->first = best ? start_to_try(format, lowest, best) : lowest;
}

static format_t infer_tags(const log_t *log, uint32_t least_header)
{
    format_t format = infer_size(log, least_header);
    blocks_t blocks = {0};

    if (format.header && log_has_break(log)) {
        infer_first(&format, log, &blocks);
        infer_flags(&format, log, &blocks);
        infer_footers(&format, log, &blocks);
        infer_neighbours(&format, log, &blocks);
    }
    return format;
}

/*
 * A header may have fields before its size, and then pointers to a block show where it starts. But
 * they may also point to the footer below, or to the end of the payload below.
 */
static format_t infer_format(const log_t *log)
{
    format_t format = infer_tags(log, 0);
    uint32_t bias = usual_bias(log);

    if (bias <= format.header || format.footer_in_use)
        return format;

    format_t wider = infer_tags(log, bias);

    if (!wider.header || (format.footer && !wider.neighbours_at[SIZE_BELOW]))
        return format;
    return wider;
}

format_t blocks_infer(const log_t *log)
{
    return log_has_break(log) ? infer_format(log) : (format_t){0};
}

/* ---- From what is usual ---- */

/* Each assumption rests on a store that would make little sense otherwise. */

static bool returns_a_block(const log_t *log)
{
    for (size_t i = 0; i < log->count; i++) {
        const access_t *access = &log->worker.shared.accesses[i];

        if (access->kind == ACCESS_DONE && access->address - log->heap_start < log->heap_bytes)
            return true;
    }
    return false;
}

/* A header of size 0 in the last word of a fresh chunk: then the chunk's start is a payload's. */
static format_t format_by_end_marker(const log_t *log)
{
    enum { SMALLEST_CHUNK = 32, FLAG_BITS = 7 };
    const access_t *accesses = log->worker.shared.accesses, *growth = NULL;

    for (const access_t *it = accesses; it < accesses + log->count; it++) {
        if (it->kind == ACCESS_GROW && it->address > log->heap_start && it->size >= SMALLEST_CHUNK)
            growth = it;
        if (!growth || it->kind != ACCESS_STORE || it->value > FLAG_BITS || it->size % 4)
            continue;
        if (it->address + it->size == growth->address + growth->size)
            return (format_t){.header = it->size,
                              .size_at = it->size,
                              .first = (uint32_t)(growth->address - log->heap_start),
                              .mask = ~(uint32_t)FLAG_BITS};
    }
    return (format_t){0};
}

/* An odd tag suggests a flag, and the same tag twice running a footer. */
format_t assume_usual_tags(format_t format, const log_t *log)
{
    enum { FIRST_CALLS = 3 };
    const access_t *accesses = log->worker.shared.accesses;
    bool stores_odd_tags = false, stores_twin_tags = false;
    bool has_blocks = returns_a_block(log);
    size_t calls = 0;
    uint64_t last_tag = 0;

    if (!format.header && !has_blocks && log_has_break(log))
        format = format_by_end_marker(log);
    if (!format.header || format.mask & 1)
        return format;
    for (size_t i = 0; i < log->count && calls < FIRST_CALLS; i++) {
        const access_t *access = &accesses[i];

        if (access->kind == ACCESS_DONE)
            calls++;
        if (access->kind != ACCESS_STORE || access->address - log->heap_start >= log->heap_bytes)
            continue;
        if (access->value == 0 || access->value > log->heap_bytes)
            continue;
        if (access->value & 1)
            stores_odd_tags = true;
        if (access->value == last_tag)
            stores_twin_tags = true;
        last_tag = access->value;
    }
    if (!format.use_mask && !format.below_mask && stores_odd_tags) {
        format.use_at = format.size_at;
        format.use_mask = format.in_use = 1;
    }
    if (!format.footer && stores_twin_tags && has_blocks)
        format.footer = format.header < 8 ? 4 : 8;
    return format;
}

/* ---- For a result ---- */

/* Learns from the start of one trace, on a watched build. */

/* How many ops of it the allocator gets through. */
static size_t sound_ops(const job_result_t *job)
{
    if (job->job.kind != JOB_TRACE)
        return 0;
    if (job->verdict == VERDICT_VALID)
        return job->job.length;
    return job->failure.passes && job->failure.op < IN_INIT ? job->failure.op + 1 : 0;
}

/* A trace that frees early shows more than one that only allocates. */
static size_t lessons_in(const job_result_t *job)
{
    size_t length = (size_t)smaller_of(sound_ops(job), LEARNING_OPS), frees = 0;

    for (size_t i = 0; i < length; i++)
        if (job->job.trace->ops[i].kind == OP_FREE)
            frees++;
    return length + frees;
}

bool infer_layout(result_t *result)
{
    const job_result_t *best = result->jobs;
    build_t build;
    log_t log = {0};

    for (size_t i = 1; i < result->count; i++)
        if (lessons_in(&result->jobs[i]) > lessons_in(best))
            best = &result->jobs[i];
    if (!sound_ops(best) || result->build.foreign || result_can_walk(result))
        return true;

    plan_t plan = plan_for(result, best);
    bool ran = build_worker(&build, result->allocator, result->machine, result->build.bits,
                            FLAVOUR_WATCHED);

    plan.build = &build;
    plan.length = (size_t)smaller_of(sound_ops(best), LEARNING_OPS);
    if (ran && build.worker)
        ran = log_record(&log, plan, PASS_CHECKED, 1);
    if (ran && build.worker)
        result->format = infer_format(&log);
    result->layout_was_sought = true;
    log_close(&log);
    return ran;
}
