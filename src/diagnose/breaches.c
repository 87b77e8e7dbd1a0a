/* Checks the tags of each block, and then the links that can be reached from the heads. */
#include "diagnose/diagnose_private.h"

#include <stdlib.h>

#include "base/base.h"
#include "heap/heap.h"
#include "shared/shared.h"

/* What a global has been seen to do. A cursor, such as a rover, may point to any block. */
enum { ROOT_UNKNOWN, ROOT_HEAD, ROOT_CURSOR };

static void report(const inspector_t *inspector, breach_t breach)
{
    inspector->report(inspector->context, &breach);
}

static word_t header_of(const inspector_t *inspector, uint64_t payload)
{
    return (word_t){payload - inspector->format.size_at, AS_HEADER, 0};
}

static word_t footer_of(const inspector_t *inspector, const block_t *block)
{
    const format_t *format = &inspector->format;

    if (!format->footer)
        return (word_t){0};
    return (word_t){block_payload(block) + block->size - format->header - format->footer, AS_FOOTER,
                    0};
}

/* The same header, which would be right if its block ended where that payload's starts. */
static word_t header_reaching(const inspector_t *inspector, const playback_t *playback,
                              uint64_t payload, uint64_t next)
{
    const format_t *format = &inspector->format;
    word_t header = header_of(inspector, payload);
    uint32_t flags = (uint32_t)playback_read(playback, header.address, 4) & ~format->mask;

    if (playback_writer(playback, header.address) < FIRST_ACCESS)
        flags = format->in_use | format->below_in_use;
    if (next >= payload)
        header.wanted =
            flags | ((uint32_t)(next - payload - format->add) >> format->left << format->right &
                     format->mask);
    return header;
}

/* The same tag, which would be right with these bits changed. */
static word_t flipped(const playback_t *playback, word_t tag, uint32_t bits)
{
    tag.wanted = (uint32_t)playback_read(playback, tag.address, 4) ^ bits;
    return tag;
}

/* The same tag, which would be right if it were as the other is. */
static word_t copied(const playback_t *playback, word_t tag, word_t other)
{
    if (playback_writer(playback, other.address) >= FIRST_ACCESS)
        tag.wanted = (uint32_t)playback_read(playback, other.address, 4);
    return tag;
}

/* The walk reached a live block, and found no size there. One that reached the next would do. */
static void report_spoilt_header(const inspector_t *inspector, const playback_t *playback)
{
    const format_t *format = &inspector->format;
    const blocks_t *blocks = &inspector->blocks;
    uint64_t next = blocks->stop + 4, end = playback_heap_end(playback);

    while (next < end && playback_block_at(playback, next) == NO_BLOCK)
        next += 4;

    word_t header = header_reaching(inspector, playback, blocks->stop, next);

    if (!blocks->count || playback_writer(playback, header.address) < FIRST_ACCESS)
        return;
    if (format->use_at == format->size_at)
        header.wanted = (header.wanted & ~format->use_mask) | format->in_use;
    report(inspector, (breach_t){BREACH_NO_HEADER,
                                 block_payload(&blocks->items[blocks->count - 1]),
                                 blocks->stop,
                                 {header}});
}

static void report_missed_block(const inspector_t *inspector, const playback_t *playback)
{
    uint64_t payload = playback->log->heap_start, end = payload + playback->heap_size;
    const block_t *below = NULL;

    for (; payload < end; payload += 4) {
        if (playback_block_at(playback, payload) == NO_BLOCK)
            continue;
        below = blocks_find(&inspector->blocks, payload);
        if (!below || below->op == NO_BLOCK || payload >= below->start + below->size)
            break;
        if (block_payload(below) != payload &&
            playback_block_at(playback, block_payload(below)) != NO_BLOCK)
            break;
    }
    if (payload == inspector->blocks.stop)
        report_spoilt_header(inspector, playback);
    if (payload >= end || !below)
        return;
    report(inspector,
           (breach_t){
               BREACH_NO_TILING,
               block_payload(below),
               payload,
               {header_reaching(inspector, playback, block_payload(below), payload),
                header_reaching(inspector, playback, block_payload(below) + below->size, payload),
                header_of(inspector, payload)}});
}

/* With no flag for the block below, merging needs a footer on every block. */
static void check_tags(const inspector_t *inspector, const playback_t *playback,
                       const block_t *block)
{
    const format_t *format = &inspector->format;
    word_t header = header_of(inspector, block_payload(block)),
           footer = footer_of(inspector, block);
    word_t above = header_of(inspector, block_payload(block) + block->size);
    bool is_live = block->op != NO_BLOCK, has_footer = block->is_free || !format->below_mask;

    if (is_live &&
        playback->ops[block->op].size + format->header + format->footer_in_use > block->size)
        report(inspector,
               (breach_t){BREACH_TOO_SMALL, block_payload(block), block->capacity, {header}});
    /* The smallest blocks of some allocators have a link where others have a footer. */
    for (size_t i = 0; i < inspector->links.count; i++)
        if (footer.address - (block_payload(block) + (uint64_t)inspector->links.at[i]) <
            inspector->links.width)
            has_footer = false;
    if (is_live && block->is_free)
        report(inspector, (breach_t){BREACH_MARKED_FREE,
                                     block_payload(block),
                                     0,
                                     {flipped(playback, header, format->use_mask), footer,
                                      format->below_mask ? above : footer}});
    if (format->footer && has_footer && !footer_matches(playback, format, block, format->footer))
        report(inspector,
               (breach_t){BREACH_FOOTER,
                          block_payload(block),
                          0,
                          {copied(playback, footer, header), copied(playback, header, footer)}});
    if (format->below_mask && playback_writer(playback, above.address) >= FIRST_ACCESS) {
        uint64_t flag = playback_read(playback, above.address, 4) & format->below_mask;

        if ((flag == format->below_in_use) == block->is_free)
            report(inspector, (breach_t){BREACH_BELOW_FLAG,
                                         block_payload(block),
                                         block_payload(block) + block->size,
                                         {flipped(playback, above, format->below_mask), header}});
    }
}

static void check_merged(const inspector_t *inspector, const playback_t *playback,
                         const block_t *below, const block_t *above)
{
    if (below->is_free && above->is_free && below->op == NO_BLOCK && above->op == NO_BLOCK)
        report(inspector, (breach_t){BREACH_UNMERGED,
                                     block_payload(below),
                                     block_payload(above),
                                     {header_reaching(inspector, playback, block_payload(below),
                                                      block_payload(above) + above->size),
                                      footer_of(inspector, below),
                                      header_of(inspector, block_payload(above))}});
}

/* The size of the lower block may be the wrong word, as that is what made the two adjacent. */
static void check_neighbours(const inspector_t *inspector, const playback_t *playback,
                             const block_t *below, const block_t *above)
{
    const format_t *format = &inspector->format;

    for (neighbour_t kind = 0; kind < NEIGHBOURS; kind++) {
        if (!format->neighbours_at[kind] || neighbour_matches(playback, format, kind, below, above))
            continue;

        word_t word = {neighbour_word(format, kind, below, above),
                       kind == SIZE_BELOW ? AS_WORD : AS_LINK,
                       neighbour_value(format, kind, below, above)};

        report(inspector, (breach_t){BREACH_NEIGHBOUR,
                                     block_payload(kind == POINTS_ABOVE ? below : above),
                                     block_payload(kind == POINTS_ABOVE ? above : below),
                                     {word, header_of(inspector, block_payload(below))}});
    }
}

/* The last block has none above it. Its pointer may lead to a marker, but not into itself. */
static void check_last_pointer(const inspector_t *inspector, const playback_t *playback,
                               const block_t *last)
{
    uint32_t at = inspector->format.neighbours_at[POINTS_ABOVE];
    word_t word = {block_payload(last) - at, AS_LINK, 0};
    uint64_t target = playback_read(playback, word.address, inspector->links.width);

    if (at && target > last->start && target < last->start + last->size)
        report(inspector, (breach_t){BREACH_MIDDLE,
                                     block_payload(last),
                                     target,
                                     {word, header_of(inspector, block_payload(last))}});
}

/* Whether the walk stopped at a header whose size ends its block just beyond the heap. */
static bool overshoots(const inspector_t *inspector, const playback_t *playback, uint64_t size)
{
    enum { LITTLE = 64 };
    uint64_t start = inspector->blocks.stop - inspector->format.header;
    uint64_t excess = start + size - playback_heap_end(playback);

    return size > LITTLE && excess > 0 && excess <= LITTLE;
}

/* A walk should stop at the end of the heap, or at a marker just before it. */
static void check_end(const inspector_t *inspector, const playback_t *playback)
{
    const blocks_t *blocks = &inspector->blocks;
    uint64_t end = playback_heap_end(playback);
    word_t last = header_reaching(inspector, playback, blocks->stop, larger_of(end, blocks->stop));
    uint64_t size =
        format_size(&inspector->format, (uint32_t)playback_read(playback, last.address, 4));
    bool is_at_end = last.address + 2 * (uint64_t)inspector->format.header > end;

    if (blocks->stop + size == end + 2 * (uint64_t)inspector->format.header &&
        !playback->log->worker.orders.region)
        return; /* the last block of one that counts the footer below as part of a block */
    if (blocks->stop - inspector->format.header == end ||
        (is_at_end && playback_writer(playback, last.address) >= FIRST_ACCESS))
        return;
    if (playback->growth >= playback->first &&
        blocks->stop == playback->accesses[playback->growth].address) {
        report(inspector, (breach_t){BREACH_UNCOVERED, blocks->stop, 0, {last}});
    } else if (overshoots(inspector, playback, size)) {
        report(inspector, (breach_t){BREACH_TOO_LONG, blocks->stop, 0, {last}});
    } else if (blocks->count) {
        const block_t *below = &blocks->items[blocks->count - 1];

        report(inspector,
               (breach_t){BREACH_NO_HEADER,
                          block_payload(below),
                          blocks->stop,
                          {last, header_reaching(inspector, playback, block_payload(below), end),
                           footer_of(inspector, below)}});
    }
}

/* A cursor may point to a block in use. But then that block's link must not be followed. */
static void report_listed(const inspector_t *inspector, word_t word, uint64_t target,
                          bool is_cursor)
{
    word_t header = header_of(inspector, target);
    word_t link = {target + (uint64_t)inspector->links.at[0], AS_LINK, 0};

    if (is_cursor)
        report(inspector, (breach_t){BREACH_LISTED, target, word.address, {link, word, header}});
    else
        report(inspector, (breach_t){BREACH_LISTED, target, word.address, {word, header}});
}

/* Returns the free block that the word leads to, if it does. `from` holds the word, or is NULL. */
static const block_t *follow(const inspector_t *inspector, const playback_t *playback, word_t word,
                             const block_t *from, bool may_be_in_use)
{
    const links_t *links = &inspector->links;
    uint64_t target = link_target(playback, &inspector->format, links, word.address);
    const block_t *found = blocks_find(&inspector->blocks, target);
    bool is_written = playback_writer(playback, word.address) >= FIRST_ACCESS;

    if (is_written && (!target || target == inspector->blocks.stop))
        return NULL;
    if (!is_written || !found || target > inspector->blocks.stop) {
        if (from)
            report(inspector,
                   (breach_t){BREACH_WILD_LINK,
                              block_payload(from),
                              0,
                              {word,
                               {block_payload(from) + (uint64_t)links->at[0], AS_LINK, 0},
                               {block_payload(from) + (uint64_t)links->at[1], AS_LINK, 0},
                               header_of(inspector, block_payload(from))}});
        return NULL;
    }
    if (block_payload(found) != target)
        report(inspector, (breach_t){BREACH_MIDDLE,
                                     block_payload(found),
                                     target,
                                     {word, header_of(inspector, block_payload(found))}});
    else if (found->is_free)
        return found;
    else if (!may_be_in_use || playback_block_at(playback, target) != NO_BLOCK) /* and is no slab */
        report_listed(inspector, word, target, may_be_in_use);
    return NULL;
}

typedef struct {
    bool *reached;
    const block_t **pending;
    size_t count;
    word_t *heads; /* for each block: a head that leads straight to it */
} list_search_t;

static void reach(list_search_t *search, const blocks_t *blocks, const block_t *block)
{
    if (!block || search->reached[block - blocks->items])
        return;
    search->reached[block - blocks->items] = true;
    search->pending[search->count++] = block;
}

static uint64_t code_that_wrote(const playback_t *playback, uint64_t address)
{
    size_t site = playback->accesses[playback_writer(playback, address) - FIRST_ACCESS].site;

    return playback->log->worker.shared.sites[site % SITE_COUNT].code;
}

/* A head and a tail may lead to one block. Two heads that the same line sets may not. */
static void check_head(const inspector_t *inspector, const playback_t *playback,
                       list_search_t *search, word_t head, const block_t *block)
{
    word_t *other = &search->heads[block - inspector->blocks.items];

    if (other->role &&
        code_that_wrote(playback, other->address) == code_that_wrote(playback, head.address))
        report(inspector, (breach_t){BREACH_TWO_LISTS, block_payload(block), 0, {*other, head}});
    *other = head;
}

static void check_roots(inspector_t *inspector, const playback_t *playback, list_search_t *search)
{
    const format_t *format = &inspector->format;
    size_t since = playback->first; /* the inspection before this one */

    if (playback->returned && playback->midway > since && playback->midway + 1 < playback->next)
        since = playback->midway;

    for (uint64_t root = next_root(playback, format, 0); root;
         root = next_root(playback, format, root)) {
        uint64_t target = link_target(playback, format, &inspector->links, root);
        const block_t *found = blocks_find(&inspector->blocks, target);
        size_t index = playback_index(playback, root);

        if (playback_writer(playback, root) < FIRST_ACCESS || root % inspector->links.width)
            continue;

        unsigned char *kind = &inspector->root_kinds[index];
        word_t word = {root, root < playback->log->heap_start ? AS_GLOBAL : AS_HEAD, 0};
        bool was_just_set = playback_writer(playback, root) >= FIRST_ACCESS + since;

        if (was_just_set && found && block_payload(found) == target && *kind != ROOT_CURSOR)
            *kind = found->is_free && inspector->links.count ? ROOT_HEAD : ROOT_CURSOR;
        if (*kind == ROOT_HEAD)
            inspector->has_head = true;
        if (*kind == ROOT_UNKNOWN)
            continue;
        found = follow(inspector, playback, word, NULL, *kind == ROOT_CURSOR);
        reach(search, &inspector->blocks, found);
        if (found && *kind == ROOT_HEAD)
            check_head(inspector, playback, search, word, found);
    }
}

/* In a tree, a parent links back by either child's link, and one of those may not have been seen.
 */
static bool links_back(const inspector_t *inspector, const playback_t *playback, size_t link,
                       uint64_t from, uint64_t to)
{
    const links_t *links = &inspector->links;

    for (uint64_t at = 0; at < NODE_LINKS * links->width; at += links->width)
        if (at != (uint64_t)links->at[link] &&
            link_target(playback, &inspector->format, links, from + at) == to)
            return true;
    return false;
}

/* For a block whose link leads to itself. */
static bool is_ring_of_one(const inspector_t *inspector, const playback_t *playback,
                           const block_t *block, size_t link)
{
    if (inspector->links.has_end[link])
        return false;
    return links_back(inspector, playback, link, block_payload(block), block_payload(block));
}

/* The smallest blocks of some allocators have only the first link. */
static bool has_room_for(const inspector_t *inspector, const block_t *block, size_t link)
{
    const links_t *links = &inspector->links;

    return links->at[link] + (int64_t)(links->width + block->header) <= (int64_t)block->size;
}

static void check_links(const inspector_t *inspector, const playback_t *playback,
                        list_search_t *search, const block_t *block)
{
    const links_t *links = &inspector->links;

    for (size_t i = 0; i < links->count && has_room_for(inspector, block, i); i++) {
        word_t link = {block_payload(block) + (uint64_t)links->at[i], AS_LINK, 0};
        const block_t *next = follow(inspector, playback, link, block, false);

        reach(search, &inspector->blocks, next);
        if (next == block && !is_ring_of_one(inspector, playback, block, i))
            report(inspector, (breach_t){BREACH_SELF_LINK, block_payload(block), 0, {link}});
        if (!next || next == block || links->back[i] < 0 ||
            !has_room_for(inspector, next, (size_t)links->back[i]))
            continue;
        if (links_back(inspector, playback, i, block_payload(next), block_payload(block)))
            continue;

        word_t back = {block_payload(next) + (uint64_t)links->at[links->back[i]], AS_LINK, 0};

        if (link_target(playback, &inspector->format, links, back.address) !=
            block_payload(block)) {
            report(inspector, (breach_t){BREACH_BACK_LINK,
                                         block_payload(block),
                                         block_payload(next),
                                         {back, link, link}});
            report(inspector, (breach_t){BREACH_BACK_LINK,
                                         block_payload(block),
                                         block_payload(next),
                                         {link, back, link}});
        }
    }
}

static void check_lists(inspector_t *inspector, const playback_t *playback)
{
    const blocks_t *blocks = &inspector->blocks;
    const links_t *links = &inspector->links;
    list_search_t search = {allocate(blocks->count, sizeof(bool)),
                            allocate(blocks->count, sizeof(block_t *)), 0,
                            allocate(blocks->count, sizeof(word_t))};

    check_roots(inspector, playback, &search);
    while (search.count > 0)
        check_links(inspector, playback, &search, search.pending[--search.count]);
    for (size_t i = 0; i < blocks->count; i++) {
        uint64_t payload = block_payload(&blocks->items[i]);
        bool is_lost = inspector->has_head && blocks->items[i].is_free && !search.reached[i];

        for (size_t k = 0;
             k < links->count && is_lost && has_room_for(inspector, &blocks->items[i], k); k++)
            report(inspector, (breach_t){BREACH_LOST,
                                         payload,
                                         0,
                                         {{payload + (uint64_t)links->at[k], AS_LINK, 0},
                                          {payload + (uint64_t)links->at[k ? 0 : 1], AS_LINK, 0},
                                          header_of(inspector, payload)}});
    }
    release(search.heads);
    release(search.reached);
    release(search.pending);
}

size_t inspect_heap(inspector_t *inspector, const playback_t *playback)
{
    const log_t *log = playback->log;
    blocks_t *blocks = &inspector->blocks;

    if (!inspector->root_kinds)
        inspector->root_kinds = allocate((size_t)(log->globals_bytes + log->heap_bytes), 1);
    if (!blocks_walk(blocks, playback, &inspector->format)) {
        report_missed_block(inspector, playback);
        return blocks->count;
    }
    for (size_t i = 1; i < blocks->count; i++) {
        check_merged(inspector, playback, &blocks->items[i - 1], &blocks->items[i]);
        check_neighbours(inspector, playback, &blocks->items[i - 1], &blocks->items[i]);
    }
    for (size_t i = 0; i < blocks->count; i++)
        check_tags(inspector, playback, &blocks->items[i]);
    if (blocks->count)
        check_last_pointer(inspector, playback, &blocks->items[blocks->count - 1]);
    check_end(inspector, playback);
    check_lists(inspector, playback);
    return blocks->count;
}
