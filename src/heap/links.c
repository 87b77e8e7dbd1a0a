/* A link is a word of a free block that often names another free block, and is otherwise NULL. */
#include "heap/heap_private.h"

#include <stdlib.h>

#include "base/base.h"
#include "shared/shared.h"

enum { LOWEST = -32, WORDS = 16 }; /* the words that are tried */

/* Links are pointers or offsets. They name a payload, its header, or the footer below that. */
enum { BIASES = 3, CODES = 2 * BIASES };

typedef struct {
    size_t written, hits, nulls;
    size_t unbiased;        /* it named a free block's payload, where links name headers */
    size_t answered[WORDS]; /* of the hits: how often that word of the target pointed back */
} word_tally_t;

typedef struct {
    links_t links;
    word_tally_t words[WORDS];
    size_t hits, heads_in_globals, heads_in_heap;
} code_tally_t;

static int64_t offset_of(size_t word)
{
    return LOWEST + 4 * (int64_t)word;
}

uint64_t link_target(const playback_t *playback, const format_t *format, const links_t *links,
                     uint64_t word)
{
    const log_t *log = playback->log;
    uint64_t value = playback_read(playback, word, links->width);

    if (value == 0 || (links->are_offsets && value == UINT32_MAX))
        return 0;
    if (links->are_offsets)
        value += log->heap_start;
    if (value - log->globals_start + 32 < log->globals_bytes + 32)
        return 0;
    value += links->bias;
    return value - log->heap_start < format->first ? 0 : value;
}

uint64_t link_to(const log_t *log, const links_t *links, uint64_t payload)
{
    return payload - links->bias - (links->are_offsets ? log->heap_start : 0);
}

uint64_t next_root(const playback_t *playback, const format_t *format, uint64_t word)
{
    const log_t *log = playback->log;

    word = word ? word + 4 : log->globals_start;
    while (word - log->globals_start < log->globals_bytes &&
           playback_writer(playback, word) < FIRST_ACCESS)
        word += 4;
    if (word - log->globals_start < log->globals_bytes)
        return word;
    if (word < log->heap_start)
        word = log->heap_start;
    return word + format->header < log->heap_start + format->first ? word : 0;
}

static bool is_free_block(const blocks_t *blocks, uint64_t payload)
{
    const block_t *found = blocks_find(blocks, payload);

    return found && block_payload(found) == payload && found->is_free;
}

static void count_word(code_tally_t *code, size_t word, const playback_t *playback,
                       const format_t *format, const blocks_t *blocks, uint64_t payload)
{
    word_tally_t *tally = &code->words[word];
    uint64_t address = payload + (uint64_t)offset_of(word);
    uint64_t target = link_target(playback, format, &code->links, address);

    if (playback_writer(playback, address) < FIRST_ACCESS)
        return;
    tally->written++;
    if (!target)
        tally->nulls++;
    else if (code->links.bias && is_free_block(blocks, target - code->links.bias))
        tally->unbiased++;
    if (!is_free_block(blocks, target))
        return;
    tally->hits++;
    code->hits++;
    for (size_t back = 0; back < WORDS; back++)
        if (link_target(playback, format, &code->links, target + (uint64_t)offset_of(back)) ==
            payload)
            tally->answered[back]++;
}

/* Whether the format has another meaning for the word at that offset from a payload. */
static bool is_known_word(const format_t *format, int64_t at)
{
    for (neighbour_t kind = 0; kind < NEIGHBOURS; kind++)
        if (at < 0 && -at == format->neighbours_at[kind])
            return true;
    return -at == format->size_at;
}

/* Returns the number of free blocks. */
static size_t count_sample(code_tally_t *code, const playback_t *playback, const format_t *format,
                           const blocks_t *blocks)
{
    size_t free_count = 0;

    for (uint64_t root = next_root(playback, format, 0); root;
         root = next_root(playback, format, root)) {
        if (!is_free_block(blocks, link_target(playback, format, &code->links, root)))
            continue;
        code->hits++;
        if (root < playback->log->heap_start)
            code->heads_in_globals++;
        else
            code->heads_in_heap++;
    }
    for (const block_t *it = blocks->items; it < blocks->items + blocks->count; it++) {
        if (!it->is_free)
            continue;
        free_count++;
        for (size_t word = 0; word < WORDS; word++) {
            int64_t at = offset_of(word);
            bool is_inside =
                at >= -(int64_t)format->header && at + (int64_t)format->header < (int64_t)it->size;

            if (is_inside && !is_known_word(format, at))
                count_word(code, word, playback, format, blocks, block_payload(it));
        }
    }
    return free_count;
}

/* Some lists keep the address of the link that leads to a block, in place of a link back. */
static bool points_to_links(const word_tally_t *tally)
{
    return tally->unbiased > tally->hits;
}

static bool is_link(const code_tally_t *code, size_t word, size_t free_count)
{
    const word_tally_t *tally = &code->words[word];
    int64_t at = offset_of(word), width = (int64_t)code->links.width;

    if (at % width != 0 || 3 * tally->written < free_count || points_to_links(tally) ||
        2 * (tally->hits + tally->nulls) < tally->written)
        return false;
    if (20 * tally->hits > tally->written)
        return true;

    /* A short run may show only NULLs. At 32 bits, the second pointer may still be 8 bytes in. */
    bool is_spaced = at == 8 && !code->links.are_offsets && code->words[word - 1].written == 0;

    return at == 0 || at == width || at == -(int64_t)code->links.bias || is_spaced;
}

static links_t choose_links(const code_tally_t *code, size_t free_count)
{
    links_t links = code->links;
    size_t words[MOST_LINKS] = {0}, nulls = 0;

    for (size_t word = 0; word < WORDS && links.count < MOST_LINKS; word++) {
        if (!is_link(code, word, free_count))
            continue;
        nulls += code->words[word].nulls;
        words[links.count] = word;
        links.at[links.count++] = offset_of(word);
    }

    /* A bug may leave the second of two links unset. A word that is never read does no harm. */
    if (links.count == 1 && links.at[0] >= 0 && links.at[0] <= (int64_t)links.width &&
        !points_to_links(&code->words[words[0] ^ links.width / 4])) {
        for (links.count = 0; links.count < 2; links.count++) {
            links.at[links.count] = (int64_t)(links.count * links.width);
            words[links.count] = (size_t)(links.at[links.count] - LOWEST) / 4;
        }
    }
    for (size_t i = 0; i < links.count; i++) {
        const word_tally_t *tally = &code->words[words[i]];

        links.has_end[i] = 10 * tally->nulls > tally->hits;
        links.back[i] = -1;
        for (size_t k = 0; k < links.count; k++) {
            size_t answered = tally->answered[words[k]];

            if (k != i && answered > 0 &&
                (links.count == 2 ? 4 * answered >= tally->hits : 10 * answered >= 8 * tally->hits))
                links.back[i] = (int)k;
        }
    }

    /* A second link that is only ever set to NULL is a back link that a bug fails to set. */
    if (links.count == 2 && code->words[words[1]].written && !code->words[words[1]].hits)
        links.back[0] = 1;
    links.are_circular = nulls == 0;
    links.heads_in_heap = code->heads_in_heap > code->heads_in_globals;
    return links;
}

typedef struct {
    const format_t *format;
    code_tally_t codes[CODES];
    blocks_t blocks;
    size_t free_count;
} census_t;

static void count_codes(census_t *census, const playback_t *playback)
{
    for (size_t i = 0; i < CODES; i++)
        census->free_count +=
            count_sample(&census->codes[i], playback, census->format, &census->blocks);
}

/* A bug may wreck the list in the very first call, so a new chunk is looked at before it is used.
 */
static void count_if_midway(void *context, const playback_t *playback, size_t access)
{
    census_t *census = context;

    if (access == playback->midway && blocks_walk(&census->blocks, playback, census->format))
        count_codes(census, playback);
}

links_t links_infer(const log_t *log, const format_t *format)
{
    playback_t playback = playback_start(log);
    census_t census = {.format = format};
    code_tally_t *codes = census.codes;
    const code_tally_t *best = codes;

    for (size_t i = 0; i < CODES; i++) {
        codes[i].links.are_offsets = i >= BIASES;
        codes[i].links.width = i >= BIASES ? 4 : log->worker.plan.build->bits / 8;
        codes[i].links.bias = i % BIASES * format->header;
    }
    while (blocks_next_sample(&census.blocks, &playback, format, count_if_midway, &census))
        count_codes(&census, &playback);
    playback_free(&playback);

    /* The low half of a pointer reads as an offset too, so a pointer wins unless it is far behind.
     */
    for (size_t i = 1; i < CODES; i++)
        if (codes[i].hits >
            (codes[i].links.are_offsets == best->links.are_offsets ? 1 : 2) * best->hits)
            best = &codes[i];
    if (best->hits == 0)
        return codes[0].links;
    return choose_links(best, census.free_count / CODES);
}

char *describe_layout(const format_t *format, const links_t *links)
{
    if (!format->header)
        return text_copy("The blocks' layout could not be inferred from the heap.");

    char *text =
        text_format("Inferred from the heap: headers of %u bytes with a size", format->header);

    if (format->use_mask)
        text_append(&text, format->below_mask ? " and two flags" : " and a flag");
    if (format->neighbours_at[POINTS_ABOVE])
        text_append(&text, ", a pointer to the block above");
    if (format->neighbours_at[POINTS_BELOW])
        text_append(&text, ", a pointer to the block below");
    if (format->neighbours_at[SIZE_BELOW])
        text_append(&text, ", the size of the block below");
    if (format->footer)
        text_append(&text, ", footers on %s blocks", format->footer_in_use ? "all" : "free");
    if (links && links->count)
        text_append(&text, ", free blocks linked by %s%s from heads in %s",
                    links->are_offsets ? "offsets" : "pointers",
                    links->are_circular ? " in rings" : "",
                    links->heads_in_heap ? "the heap" : "globals");
    text_append(&text, ".");
    return text;
}
