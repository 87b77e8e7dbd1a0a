/* Chooses the line to blame for a word that is wrong. */
#include "diagnose/diagnose_private.h"

/* ---- Suspects ---- */

sighting_t sight(const playback_t *playback, word_t word)
{
    uint64_t value = playback_read(playback, word.address, 4);

    /* In halves, since the last of the globals may have only 4 bytes. */
    if (playback_writer(playback, word.address + 4) == playback_writer(playback, word.address))
        value |= playback_read(playback, word.address + 4, 4) << 32;
    return (sighting_t){word, value, playback_writer(playback, word.address)};
}

/* Moves the blame to another access. */
static void suspect_blame(suspect_t *suspect, const playback_t *playback, size_t access)
{
    suspect->access = access;
    suspect->site = playback->accesses[access].site;
    if (access < playback->first)
        suspect->op = log_op_of(playback->log, access);
}

suspect_t suspect_of(cause_kind_t kind, const playback_t *playback, size_t access)
{
    return (suspect_t){.kind = kind,
                       .op = playback->op,
                       .since = playback->next,
                       .access = access,
                       .site = playback->accesses[access].site};
}

/* A suspect for the word that a load is about to read. The load itself is blamed. */
static suspect_t suspect_of_load(cause_kind_t kind, const playback_t *playback, size_t load,
                                 word_role_t role)
{
    suspect_t suspect = suspect_of(kind, playback, load);

    suspect.proof = PROOF_MEND;
    suspect.reader = load;
    suspect.wrong = sight(playback, (word_t){playback->accesses[load].address, role, 0});
    suspect.words[0] = suspect.wrong;
    return suspect;
}

/* ---- Helpers ---- */

/*
 * A function such as write_tags does one small thing wherever it is called. If a step is missing
 * around it, the step belongs in its caller.
 */

static bool has_two_callers(const shared_t *shared, uint64_t function)
{
    uint64_t known = 0;

    for (const site_t *it = shared->sites; it < shared->sites + SITE_COUNT; it++) {
        uint64_t caller =
            it->function == function ? site_at(shared, (size_t)it->caller)->function : 0;

        if (caller && known && caller != known)
            return true;
        if (caller)
            known = caller;
    }
    return false;
}

static bool is_among(const uint64_t *functions, size_t count, uint64_t function)
{
    for (size_t i = 0; i < count; i++)
        if (functions[i] == function)
            return true;
    return false;
}

static void add_function(uint64_t **functions, size_t *count, uint64_t function)
{
    if (is_among(*functions, *count, function))
        return;
    *functions = grow(*functions, *count, sizeof function);
    (*functions)[(*count)++] = function;
}

/* A helper stores, calls nothing that stores, and writes no link. */
void learn_helpers(ways_t *ways, const log_t *log)
{
    const shared_t *shared = &log->worker.shared;
    uint64_t *writers = NULL, *others = NULL;
    size_t writer_count = 0, other_count = 0;

    for (const access_t *it = shared->accesses; it < shared->accesses + log->count; it++) {
        const site_t *site = site_at(shared, it->site);

        if (it->kind < ACCESS_STORE)
            continue;
        add_function(&writers, &writer_count, site->function);
        add_function(&others, &other_count, site_at(shared, (size_t)site->caller)->function);
        if (it->address - log->heap_start >= log->heap_bytes ||
            it->value - log->heap_start < log->heap_bytes)
            add_function(&others, &other_count, site->function);
    }
    for (size_t i = 0; i < writer_count; i++)
        if (!is_among(others, other_count, writers[i]) && has_two_callers(shared, writers[i]))
            add_function(&ways->helpers, &ways->helper_count, writers[i]);
}

static void pass_over_helper(suspect_t *suspect, const ways_t *ways, const playback_t *playback)
{
    const shared_t *shared = &playback->log->worker.shared;

    if (is_among(ways->helpers, ways->helper_count, site_at(shared, suspect->site)->function))
        suspect->site = frame_of(shared, suspect->site);
}

/* ---- A broken rule ---- */

/*
 * A statement that is missing has no line. So the one to blame is the last store to any of the
 * words involved, which left the heap inconsistent; or else the unlinking that was not seen
 * through.
 */

static bool is_in_this_call(const playback_t *playback, uint32_t writer)
{
    return writer >= FIRST_ACCESS + playback->first;
}

static bool loads_link(const access_t *access, const links_t *links, uint64_t payload)
{
    for (size_t i = 0; i < links->count; i++)
        if (access->kind == ACCESS_LOAD && access->address == payload + (uint64_t)links->at[i])
            return true;
    return false;
}

/* Where a call took a block off its list. */
typedef struct {
    size_t site;      /* in the function that did it; 0 if none did */
    size_t last_load; /* of one of the block's links, in that function or below it */
} unlinking_t;

/* A search reads one link of a block. An unlinking reads two, close together. */
static unlinking_t unlinking_of(const playback_t *playback, const links_t *links, uint64_t payload)
{
    const shared_t *shared = &playback->log->worker.shared;
    const access_t *accesses = playback->accesses;
    unlinking_t found = {0};
    size_t before = 0, closest = SIZE_MAX;

    for (size_t i = playback->first; i < playback->next; i++) {
        bool is_inside =
            found.site && frame_holds(shared, frame_of(shared, found.site), accesses[i].site);

        if (is_inside && accesses[i].kind == ACCESS_LOAD &&
            accesses[i].address - payload < NODE_LINKS * links->width)
            found.last_load = i;
        if (!loads_link(&accesses[i], links, payload))
            continue;
        if (before && accesses[before].address != accesses[i].address && i - before < closest) {
            closest = i - before;
            found.site = site_beside(shared, accesses[before].site, accesses[i].site);
            found.last_load = i;
        }
        before = i;
    }
    return found;
}

/* Blames the unlinking of a block, if there was one, for a step that it left out. */
static void blame_half_unlinking(suspect_t *suspect, const playback_t *playback,
                                 const links_t *links, uint64_t payload)
{
    unlinking_t unlinking = unlinking_of(playback, links, payload);

    if (unlinking.site)
        suspect_blame(suspect, playback, unlinking.last_load);
}

/* The same, for what should have come after it. Returns whether there was one. */
static bool blame_idle_unlinking(suspect_t *suspect, const playback_t *playback,
                                 const links_t *links, uint64_t payload)
{
    unlinking_t unlinking = unlinking_of(playback, links, payload);

    if (!unlinking.site)
        return false;
    suspect->access = unlinking.last_load;
    suspect->site = unlinking.site;
    return true;
}

/* To any of the words, in this call; or else its last store of all. */
static size_t last_store_to(const playback_t *playback, const word_t *words)
{
    uint32_t latest = 0;

    for (size_t i = 0; i < MOST_WORDS; i++)
        if (words[i].role && playback_writer(playback, words[i].address) > latest)
            latest = playback_writer(playback, words[i].address);
    if (is_in_this_call(playback, latest))
        return latest - FIRST_ACCESS;
    for (size_t i = playback->next; i-- > playback->first;)
        if (playback->accesses[i].kind >= ACCESS_STORE)
            return i;
    return playback->first;
}

/* Of an unlinking that is blamed: moves out to its caller, if that read the block's tags first. */
static void blame_merger(suspect_t *suspect, const playback_t *playback, word_t header,
                         word_t footer)
{
    const shared_t *shared = &playback->log->worker.shared;
    size_t call = frame_of(shared, suspect->site);

    for (size_t i = playback->first; i < suspect->access; i++) {
        const access_t *access = &playback->accesses[i];

        if (access->address != header.address && access->address != footer.address)
            continue;
        if (site_beside(shared, suspect->site, access->site) == call) {
            suspect->site = call;
            return;
        }
    }
}

/* A merge was begun if either block was unlinked, or the one below a new chunk got new tags. */
static bool blame_merge(suspect_t *suspect, const playback_t *playback, const links_t *links,
                        const breach_t *breach)
{
    uint64_t writer = larger_of(playback_writer(playback, breach->words[0].address),
                                playback_writer(playback, breach->words[1].address));

    if (blame_idle_unlinking(suspect, playback, links, breach->block)) {
        blame_merger(suspect, playback, breach->words[0], breach->words[1]);
        return true;
    }
    if (blame_idle_unlinking(suspect, playback, links, breach->other)) {
        blame_merger(suspect, playback, breach->words[2], breach->words[2]);
        return true;
    }
    if (playback->returned || writer < FIRST_ACCESS + playback->growth)
        return false;
    suspect_blame(suspect, playback, (size_t)writer - FIRST_ACCESS);
    return breach->block < playback->accesses[playback->growth].address;
}

/* Whether the function of a site, or one that it called, stores anything in this call. */
static bool does_store(const playback_t *playback, size_t site)
{
    const shared_t *shared = &playback->log->worker.shared;

    for (size_t i = playback->first; i < playback->next; i++)
        if (playback->accesses[i].kind >= ACCESS_STORE &&
            frame_holds(shared, frame_of(shared, site), playback->accesses[i].site))
            return true;
    return false;
}

/* A block that keeps its tags and leaves its list was dropped by the last line that knew of it. */
static void blame_loss(suspect_t *suspect, const ways_t *ways, const playback_t *playback)
{
    uint64_t name = link_to(playback->log, &ways->links, suspect->block);

    if (is_in_this_call(playback,
                        playback_writer(playback, suspect->block - ways->format.size_at))) {
        pass_over_helper(suspect, ways, playback);
        return;
    }
    if (blame_idle_unlinking(suspect, playback, &ways->links, suspect->block))
        return;
    for (size_t i = playback->first; i < playback->next; i++)
        if (playback->accesses[i].kind == ACCESS_LOAD && playback->accesses[i].value == name)
            suspect_blame(suspect, playback, i);
    if (!does_store(playback, suspect->site)) /* a search only passed by */
        suspect->proof = PROOF_NONE;
}

/* Whatever put a block on a list in this call should have set its links. */
static void blame_listing(suspect_t *suspect, const playback_t *playback, uint64_t link)
{
    for (size_t i = suspect->access + 1; i < playback->next; i++)
        if (playback->accesses[i].kind == ACCESS_STORE && playback->accesses[i].value == link)
            suspect_blame(suspect, playback, i);
}

/* Whether the call took a block off its list, and then came to it again by a link from before. */
static bool was_met_again(const playback_t *playback, const links_t *links, uint64_t payload)
{
    const access_t *accesses = playback->accesses;
    unlinking_t unlinking = unlinking_of(playback, links, payload);
    uint64_t link = link_to(playback->log, links, payload);

    for (size_t i = unlinking.last_load + 1; unlinking.site && i < playback->next; i++) {
        if (accesses[i].value == link && accesses[i].kind == ACCESS_STORE)
            return false;
        if (accesses[i].value == link && accesses[i].kind == ACCESS_LOAD &&
            !frame_holds(&playback->log->worker.shared,
                         frame_of(&playback->log->worker.shared, unlinking.site), accesses[i].site))
            return true;
    }
    return false;
}

/* The sizes that miss the live block. If the call wrote neither, it only took what it was offered.
 */
static void blame_sizes(suspect_t *suspect, const playback_t *playback)
{
    uint32_t writer = suspect->words[0].writer;

    if (suspect->words[1].word.address < suspect->other)
        writer = (uint32_t)larger_of(writer, suspect->words[1].writer);
    if (is_in_this_call(playback, writer))
        suspect_blame(suspect, playback, writer - FIRST_ACCESS);
    else
        suspect->proof = PROOF_NONE;
}

static suspect_t suspect_of_breach(const playback_t *playback, const breach_t *breach)
{
    suspect_t suspect = suspect_of(CAUSE_BREACH, playback, last_store_to(playback, breach->words));
    size_t kept = 0;

    suspect.breach = breach->kind;
    suspect.proof = PROOF_MEND;
    suspect.block = breach->block;
    suspect.other = breach->other;
    suspect.bytes = playback->accesses[suspect.access].size;
    for (size_t i = 0; i < MOST_WORDS; i++) {
        bool is_repeat = false;

        for (size_t k = 0; k < i; k++)
            if (breach->words[k].address == breach->words[i].address)
                is_repeat = true;
        if (breach->words[i].role && !is_repeat)
            suspect.words[kept++] = sight(playback, breach->words[i]);
    }
    return suspect;
}

suspect_t blame_breach(const ways_t *ways, const playback_t *playback, const breach_t *breach)
{
    const links_t *links = &ways->links;
    suspect_t suspect = suspect_of_breach(playback, breach);

    switch (breach->kind) {
    case BREACH_UNMERGED:
        if (!blame_merge(&suspect, playback, links, breach))
            return (suspect_t){0};
        break;
    case BREACH_UNCOVERED:
        suspect_blame(&suspect, playback, playback->growth);
        break;
    case BREACH_NO_TILING:
        blame_sizes(&suspect, playback);
        break;
    case BREACH_TOO_SMALL:
        suspect.proof = PROOF_FIT;
        suspect.wanted = breach->other;
        pass_over_helper(&suspect, ways, playback);
        break;
    case BREACH_LISTED:
        pass_over_helper(&suspect, ways, playback);
        blame_half_unlinking(&suspect, playback, links, breach->block);
        break;
    case BREACH_MIDDLE:
        pass_over_helper(&suspect, ways, playback);
        blame_half_unlinking(&suspect, playback, links, breach->other);
        break;
    case BREACH_BACK_LINK:
        if (!is_in_this_call(playback, playback_writer(playback, breach->words[2].address)))
            blame_half_unlinking(&suspect, playback, links, breach->other);
        break;
    case BREACH_WILD_LINK:
        blame_listing(&suspect, playback, link_to(playback->log, links, breach->block));
        break;
    case BREACH_SELF_LINK:
    case BREACH_TWO_LISTS:
        if (was_met_again(playback, links, breach->block))
            blame_half_unlinking(&suspect, playback, links, breach->block);
        break;
    case BREACH_LOST:
        blame_loss(&suspect, ways, playback);
        break;
    default:
        break;
    }
    return suspect;
}

/* The store that first gave the block its present size is the one that made it too small. */
static size_t store_of_size(const format_t *format, const playback_t *playback, uint64_t header,
                            uint64_t size)
{
    size_t earliest = playback_writer(playback, header) - FIRST_ACCESS;

    for (size_t i = earliest; i-- > playback->pass_start;) {
        const access_t *it = &playback->accesses[i];

        if (it->kind != ACCESS_STORE || it->address != header)
            continue;
        if (format_size(format, (uint32_t)it->value) != size)
            break;
        earliest = i;
    }
    return earliest;
}

suspect_t blame_wide_link(const ways_t *ways, const playback_t *playback, size_t store)
{
    enum { POINTER = 8 };
    const format_t *format = &ways->format;
    const access_t *access = &playback->accesses[store];
    uint64_t payload = access->address - POINTER;
    sighting_t header = sight(playback, (word_t){payload - format->size_at, AS_HEADER, 0});
    block_t block = format_block(format, payload, (uint32_t)header.value,
                                 (uint32_t)playback_read(playback, payload - format->use_at, 4));
    bool is_pointer =
        !access->value || access->value - playback->log->heap_start < playback->heap_size;

    if (access->size != POINTER || !is_pointer || payload % POINTER)
        return (suspect_t){0};
    if (header.writer < FIRST_ACCESS || !block.is_free)
        return (suspect_t){0};
    if (block.size <= format->header + POINTER ||
        block.size >= format->header + 2 * (uint64_t)POINTER)
        return (suspect_t){0};

    suspect_t suspect = suspect_of(CAUSE_WIDE_LINK, playback, store);

    suspect_blame(&suspect, playback,
                  store_of_size(format, playback, header.word.address, block.size));
    pass_over_helper(&suspect, ways, playback);
    suspect.block = payload;
    suspect.bytes = block.size;
    suspect.words[0] = header;
    return suspect;
}

/* ---- A block that was badly chosen ---- */

/* The first line of this call to read the header, outside any accessor. Or 0. */
static size_t chooser_of(const playback_t *playback, uint64_t header, size_t *site)
{
    const shared_t *shared = &playback->log->worker.shared;

    for (size_t i = playback->first; i < playback->next; i++) {
        if (playback->accesses[i].kind != ACCESS_LOAD || playback->accesses[i].address != header)
            continue;
        *site = playback->accesses[i].site;
        for (size_t depth = 0;
             depth < FRAMES_KEPT && has_two_callers(shared, site_at(shared, *site)->function);
             depth++)
            *site = frame_of(shared, *site);
        return i;
    }
    return 0;
}

/* The heap was in order, so the fault is not that of the line which splits the block. */
suspect_t blame_choice(const ways_t *ways, const blocks_t *blocks, const playback_t *playback,
                       size_t store)
{
    const format_t *format = &ways->format;
    const access_t *access = &playback->accesses[store];
    const block_t *block = blocks_find(blocks, access->address + format->size_at);
    uint64_t asked = playback->op == IN_INIT ? 0 : playback->ops[playback->op].size;

    if (!block || block_payload(block) != access->address + format->size_at || !format->use_mask)
        return (suspect_t){0};
    if (!asked || playback->ops[playback->op].block != NO_BLOCK ||
        is_in_this_call(playback, playback_writer(playback, access->address)) !=
            (playback->growth >= playback->first))
        return (suspect_t){0};

    block_t taken = format_block(format, block_payload(block), (uint32_t)access->value,
                                 (uint32_t)access->value);
    bool is_live = !block->is_free && playback_block_at(playback, block_payload(block)) != NO_BLOCK;
    bool is_too_small = block->is_free && block->size < asked && !playback->growing;
    bool is_only_flagged =
        is_live && taken.size == block->size && playback->last_heap_write >= playback->first;

    if (taken.is_free || (!is_live && !is_too_small) || is_only_flagged)
        return (suspect_t){0};

    suspect_t suspect = suspect_of(is_live ? CAUSE_TAKEN : CAUSE_UNFIT, playback, store);

    suspect.proof = PROOF_EVIDENT;
    suspect.block = block_payload(block);
    suspect.bytes = block->size;
    suspect.wanted = asked;
    suspect.words[0] = sight(playback, (word_t){access->address, AS_HEADER, 0});
    if (playback->growth >= playback->first)
        suspect_blame(&suspect, playback, playback->growth);
    else
        suspect.access = chooser_of(playback, access->address, &suspect.site);
    return suspect.access ? suspect : (suspect_t){0};
}

/* ---- A word that was not set ---- */

/* The line that reads such a word is seldom wrong, so these look for the one that left it out. */

/* mm_init should set up what it gets from mem_sbrk, and anyone the end of what they get. */
static size_t grower_of(const playback_t *playback, size_t load)
{
    uint64_t address = playback->accesses[load].address;
    size_t init_end = playback->pass_start;

    while (init_end < load && playback->accesses[init_end].kind != ACCESS_DONE)
        init_end++;
    for (size_t i = load; i-- > playback->pass_start;) {
        const access_t *grow = &playback->accesses[i];
        uint64_t offset = address - grow->address;

        if (grow->kind == ACCESS_GROW && offset < grow->size)
            return offset + 8 >= grow->size || (i < init_end && grow->size < 1024) ? i : load;
    }
    return load;
}

/* The latest store to a word close by, in the same block, is likely to have left this one out. */
static size_t nearest_store(const playback_t *playback, size_t load)
{
    enum { REACH = 16 };
    uint64_t address = playback->accesses[load].address;
    size_t latest = 0;

    for (uint64_t near = address - REACH; near < address + REACH; near += 4)
        if (playback_writer(playback, near) > latest)
            latest = playback_writer(playback, near);
    return latest >= FIRST_ACCESS ? latest - FIRST_ACCESS : load;
}

/* The free block of which the address is a link, if none of its links is set. Otherwise NULL. */
static const block_t *unlisted_block(const links_t *links, const blocks_t *blocks,
                                     const playback_t *playback, uint64_t address)
{
    uint64_t width = links->width;
    const block_t *block = blocks_find(blocks, address);

    if (!block || !block->is_free || address - block_payload(block) >= NODE_LINKS * width)
        return NULL;
    if (playback_writer(playback, block_payload(block)) >= FIRST_ACCESS ||
        playback_writer(playback, block_payload(block) + width) >= FIRST_ACCESS)
        return NULL;
    return block;
}

/* The block that a call is freeing, or has just got from mem_sbrk, is rightly on no list yet. */
static bool is_in_hand(const playback_t *playback, uint64_t payload)
{
    enum { TAGS = 32 };
    uint32_t given = playback->op == IN_INIT ? NO_BLOCK : playback->ops[playback->op].block;

    if (given != NO_BLOCK && playback->addresses[given] == payload)
        return true;
    return playback->growing && payload - playback->accesses[playback->growth].address <= TAGS;
}

static suspect_t blame_unlisted(const ways_t *ways, const playback_t *playback,
                                const block_t *block, size_t load)
{
    suspect_t suspect = suspect_of_load(CAUSE_UNLISTED, playback, load, AS_LINK);
    sighting_t header =
        sight(playback, (word_t){block_payload(block) - ways->format.size_at, AS_HEADER, 0});

    suspect.block = block_payload(block);
    suspect.words[1] = header;

    if (!is_in_hand(playback, suspect.block)) {
        suspect_blame(&suspect, playback, header.writer - FIRST_ACCESS);
        pass_over_helper(&suspect, ways, playback);
    }
    return suspect;
}

suspect_t blame_misread(const ways_t *ways, const blocks_t *blocks, const playback_t *playback,
                        size_t load)
{
    uint64_t address = playback->accesses[load].address;
    const block_t *block = unlisted_block(&ways->links, blocks, playback, address);

    if (block)
        return blame_unlisted(ways, playback, block, load);

    suspect_t suspect = suspect_of_load(CAUSE_PAYLOAD, playback, load, AS_WORD);
    size_t culprit = nearest_store(playback, load);

    if (suspect.wrong.writer == NO_WRITER) {
        suspect.kind = CAUSE_UNWRITTEN;
        if (grower_of(playback, load) != load)
            culprit = grower_of(playback, load);
    }
    suspect_blame(&suspect, playback, culprit);
    return suspect;
}

suspect_t blame_stale_global(const playback_t *playback, size_t load)
{
    uint32_t writer = playback_writer(playback, playback->accesses[load].address);
    size_t in_init = playback->pass_start + 1;

    if (writer < FIRST_ACCESS || writer >= FIRST_ACCESS + playback->pass_start)
        return (suspect_t){0};

    suspect_t suspect = suspect_of_load(CAUSE_STALE_GLOBAL, playback, load, AS_GLOBAL);

    if (playback->accesses[in_init].site) {
        suspect_blame(&suspect, playback, in_init);
        suspect.is_outermost = true;
    }
    return suspect;
}

/* Merging stops at the tags below the first block, and at a header of size 0 above the last. */
suspect_t blame_free_fence(const ways_t *ways, const playback_t *playback, size_t load)
{
    const format_t *format = &ways->format;
    uint64_t start = playback->log->heap_start, address = playback->accesses[load].address;
    uint32_t tag = (uint32_t)playback->accesses[load].value;
    uint64_t footer = start + format->first - 2 * (uint64_t)format->header;
    bool is_below =
        address == footer || (address == footer - format->header && format_size(format, tag));
    bool is_above =
        address == start + playback->heap_size - format->header && !format_size(format, tag);

    if ((!is_below && !is_above) || (tag & format->use_mask) == format->in_use)
        return (suspect_t){0};

    suspect_t suspect = suspect_of_load(CAUSE_FREE_FENCE, playback, load,
                                        address == footer ? AS_FOOTER : AS_HEADER);

    if (suspect.wrong.writer < FIRST_ACCESS)
        return (suspect_t){0};
    suspect.wrong.word.wanted = tag ^ format->use_mask;
    suspect_blame(&suspect, playback, suspect.wrong.writer - FIRST_ACCESS);
    return suspect;
}
