/* Chooses the line to blame for something that is wrong in the call that is being played. */
#include "diagnose/diagnose_private.h"

#include <signal.h>

#include "base/base.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "run/run.h"
#include "shared/shared.h"

/* ---- Suspects ---- */

/* Makes a suspect out of an access and some words. */

/* In halves, since the last of the globals may have only 4 bytes. */
static uint64_t read_word(const playback_t *playback, uint64_t address)
{
    return playback_read(playback, address, 4) | playback_read(playback, address + 4, 4) << 32;
}

/* Moves the blame to another access. */
static void suspect_blame(suspect_t *suspect, const playback_t *playback, size_t access)
{
    suspect->access = access;
    suspect->site = playback->accesses[access].site;
}

/* Blames an access of the call that is being played, and keeps the words as they are now. */
static suspect_t suspect_of(suspect_kind_t kind, const playback_t *playback, size_t access,
                            const word_t *words, size_t count)
{
    suspect_t suspect = {.kind = kind, .op = playback->op, .reader = access};
    size_t kept = 0;

    suspect_blame(&suspect, playback, access);
    for (size_t i = 0; i < count; i++) {
        bool is_repeat = false;

        for (size_t k = 0; k < i; k++)
            if (words[k].address == words[i].address)
                is_repeat = true;
        if (words[i].role && !is_repeat)
            suspect.witnesses[kept++] = (witness_t){words[i], read_word(playback, words[i].address),
                                                    playback_writer(playback, words[i].address)};
    }
    return suspect;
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
static bool blame_merge(suspect_t *suspect, const playback_t *playback, const links_t *links)
{
    const breach_t *breach = &suspect->breach;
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

suspect_t blame_breach(const inspector_t *inspector, const playback_t *playback,
                       const breach_t *breach)
{
    const links_t *links = &inspector->links;
    suspect_t suspect = suspect_of(SUSPECT_BREACH, playback, last_store_to(playback, breach->words),
                                   breach->words, MOST_WORDS);
    uint64_t header = breach->block - inspector->format.size_at;

    suspect.breach = *breach;
    switch (breach->kind) {
    case BREACH_UNMERGED:
        if (!blame_merge(&suspect, playback, links))
            return (suspect_t){0};
        break;
    case BREACH_UNCOVERED:
        suspect_blame(&suspect, playback, playback->growth);
        break;
    case BREACH_LISTED:
        blame_half_unlinking(&suspect, playback, links, breach->block);
        break;
    case BREACH_MIDDLE:
        blame_half_unlinking(&suspect, playback, links, breach->other);
        break;
    case BREACH_BACK_LINK:
        if (!is_in_this_call(playback, playback_writer(playback, breach->words[2].address)))
            blame_half_unlinking(&suspect, playback, links, breach->other);
        break;
    case BREACH_LOST:
        if (!is_in_this_call(playback, playback_writer(playback, header)))
            blame_idle_unlinking(&suspect, playback, links, breach->block);
        break;
    default:
        break;
    }
    return suspect;
}

suspect_t blame_overrun(const format_t *format, const playback_t *playback, size_t copy)
{
    const access_t *access = &playback->accesses[copy];
    word_t header = {access->address - format->size_at, "header"};
    uint32_t tag = (uint32_t)playback_read(playback, header.address, 4);
    uint32_t flags = (uint32_t)playback_read(playback, access->address - format->use_at, 4);

    if (!format->use_mask || !is_in_this_call(playback, playback_writer(playback, header.address)))
        return (suspect_t){0};
    if ((flags & format->use_mask) != format->in_use ||
        access->size + format->header + format->footer_in_use <= format_size(format, tag))
        return (suspect_t){0};
    return suspect_of(SUSPECT_OVERRUN, playback, copy, &header, 1);
}

suspect_t blame_wide_link(const format_t *format, const playback_t *playback, size_t store)
{
    enum { POINTER = 8 };
    const access_t *access = &playback->accesses[store];
    uint64_t payload = access->address - POINTER;
    word_t header = {payload - format->size_at, "header"};
    uint64_t size = format_size(format, (uint32_t)playback_read(playback, header.address, 4));
    uint32_t flags = (uint32_t)playback_read(playback, payload - format->use_at, 4);
    bool is_pointer =
        !access->value || access->value - playback->log->heap_start < playback->heap_size;

    if (access->size != POINTER || !is_pointer || !format->use_mask || payload % POINTER)
        return (suspect_t){0};
    if (playback_writer(playback, header.address) < FIRST_ACCESS ||
        (flags & format->use_mask) == format->in_use)
        return (suspect_t){0};
    if (size <= format->header + POINTER || size >= format->header + 2 * (uint64_t)POINTER)
        return (suspect_t){0};

    suspect_t suspect = suspect_of(SUSPECT_WIDE_LINK, playback, store, &header, 1);

    suspect.breach.block = payload;
    return suspect;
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
static const block_t *unlisted_block(const inspector_t *inspector, const playback_t *playback,
                                     uint64_t address)
{
    uint64_t width = inspector->links.width;
    const block_t *block = blocks_find(&inspector->blocks, address);

    if (!block || !block->is_free || address - block_payload(block) >= NODE_LINKS * width)
        return NULL;
    if (playback_writer(playback, block_payload(block)) >= FIRST_ACCESS ||
        playback_writer(playback, block_payload(block) + width) >= FIRST_ACCESS)
        return NULL;
    return block;
}

suspect_t blame_misread(const inspector_t *inspector, const playback_t *playback, size_t load)
{
    uint64_t address = playback->accesses[load].address;
    const block_t *block = unlisted_block(inspector, playback, address);
    word_t word = {address, "word"};
    suspect_t suspect;

    if (block) {
        word_t words[] = {{address, "link"},
                          {block_payload(block) - inspector->format.size_at, "header"}};

        suspect = suspect_of(SUSPECT_UNLISTED, playback, load, words, 2);
        suspect.breach.block = block_payload(block);

        /* If it was freed just now, the fault is more likely that of the reader. */
        if (suspect.witnesses[1].writer <
            FIRST_ACCESS + larger_of(playback->first, playback->midway))
            suspect_blame(&suspect, playback, suspect.witnesses[1].writer - FIRST_ACCESS);
        return suspect;
    }
    suspect = suspect_of(SUSPECT_PAYLOAD, playback, load, &word, 1);
    suspect_blame(&suspect, playback, nearest_store(playback, load));
    if (playback_writer(playback, address) == NO_WRITER) {
        size_t grower = grower_of(playback, load);

        suspect.kind = SUSPECT_UNWRITTEN;
        if (grower != load)
            suspect_blame(&suspect, playback, grower);
    }
    return suspect;
}

suspect_t blame_stale_global(const playback_t *playback, size_t load)
{
    word_t word = {playback->accesses[load].address, "global"};
    uint32_t writer = playback_writer(playback, word.address);
    size_t in_init = playback->pass_start + 1;

    if (writer < FIRST_ACCESS || writer >= FIRST_ACCESS + playback->pass_start)
        return (suspect_t){0};

    suspect_t suspect = suspect_of(SUSPECT_STALE_GLOBAL, playback, load, &word, 1);

    if (playback->accesses[in_init].site) {
        suspect_blame(&suspect, playback, in_init);
        suspect.is_outermost = true;
    }
    return suspect;
}

/* ---- The last call ---- */

/* Each function here knows one kind of failure, and what to look for in the call that had it. */

/* The call's last access of a kind, or 0. */
static size_t last_of_kind(const playback_t *playback, access_kind_t kind)
{
    for (size_t i = playback->next; i-- > playback->first;)
        if (playback->accesses[i].kind == kind)
            return i;
    return 0;
}

/* Blames the function that the driver called, where it last was. */
static suspect_t blame_missing_call(suspect_kind_t kind, const playback_t *playback)
{
    size_t last = playback->next - 1;

    if (playback->returned && last > playback->first)
        last--;

    suspect_t suspect = suspect_of(kind, playback, last, NULL, 0);

    suspect.is_outermost = true;
    return suspect;
}

/* A watched build stops at the first such store, so the failure that it led to may come later. */
static suspect_t blame_stray_write(const playback_t *playback, const job_result_t *job)
{
    size_t stray = last_of_kind(playback, ACCESS_STRAY);

    if (!stray || job->failure.status.end == END_STRAY_WRITE)
        return (suspect_t){0};
    return suspect_of(SUSPECT_STRAY, playback, stray, NULL, 0);
}

suspect_t blame_refusal(const playback_t *playback, const job_result_t *job)
{
    size_t refusal = last_of_kind(playback, ACCESS_REFUSED);
    verdict_t verdict = job->verdict;

    if (!refusal || (verdict != VERDICT_CRASH && verdict != VERDICT_OUTSIDE_HEAP &&
                     verdict != VERDICT_MISALIGNED))
        return (suspect_t){0};
    return suspect_of(SUSPECT_REFUSED, playback, refusal, NULL, 0);
}

suspect_t blame_untaken_block(const playback_t *playback)
{
    size_t op = playback->op, write = playback->last_heap_write;

    if (!playback->returned || op == IN_INIT || playback->ops[op].kind == OP_FREE)
        return (suspect_t){0};
    if (playback->ops[op].block != NO_BLOCK || !playback->addresses[op])
        return (suspect_t){0};

    /* If the call itself grew the heap, then `midway` is only its end, and says nothing. */
    const shared_t *shared = &playback->log->worker.shared;
    size_t grower = frame_of(shared, playback->accesses[playback->growth].site);
    bool has_grower = playback->growth >= playback->first && frame_of(shared, grower);

    if (write >= playback->first && (!has_grower || write >= playback->midway))
        return (suspect_t){0};
    return blame_missing_call(SUSPECT_UNTAKEN, playback);
}

/* The first store that spoils the data: where it was before the copy, or where it is after. Or 0.
 */
static size_t spoiling_store(const playback_t *playback, size_t copy)
{
    const access_t *accesses = playback->accesses;

    for (size_t i = playback->first; i < playback->next; i++) {
        uint64_t data = i < copy ? accesses[copy].value : accesses[copy].address;
        uint64_t kept = op_kept_bytes(playback->ops, (uint32_t)playback->op);

        if (accesses[i].kind == ACCESS_STORE && accesses[i].address - data < kept)
            return i;
    }
    return 0;
}

static suspect_t blame_copy(const playback_t *playback)
{
    size_t copy = (size_t)larger_of(last_of_kind(playback, ACCESS_MOVE),
                                    last_of_kind(playback, ACCESS_MEMCPY));

    if (!copy)
        return blame_missing_call(SUSPECT_NO_COPY, playback);

    suspect_t suspect = suspect_of(SUSPECT_COPY, playback, copy, NULL, 0);

    suspect.reader = spoiling_store(playback, copy);
    return suspect;
}

/* Shows the last turn of the loop, or as much of it as fits. */
static suspect_t blame_cycle(const playback_t *playback)
{
    const access_t *accesses = playback->accesses;
    size_t last = last_of_kind(playback, ACCESS_LOAD), loads[MOST_WORDS], count = 0;
    word_t words[MOST_WORDS];

    if (!last || playback->returned)
        return (suspect_t){0};
    for (size_t i = last + 1; i-- > playback->first && count < MOST_WORDS;)
        if (accesses[i].kind == ACCESS_LOAD)
            loads[count++] = i;
    for (size_t i = 0; i < count; i++) {
        const access_t *load = &accesses[loads[count - 1 - i]];

        words[i] = (word_t){load->address, "word"};
    }

    suspect_t suspect = suspect_of(SUSPECT_CYCLE, playback, last, words, count);

    /* A word is shown as wide as it was read. */
    for (witness_t *it = suspect.witnesses; it < suspect.witnesses + MOST_WORDS; it++)
        for (size_t i = 0; i < count; i++)
            if (accesses[loads[i]].address == it->word.address && accesses[loads[i]].size == 4)
                it->value = (uint32_t)it->value;
    return suspect;
}

/* Only the last loads can have given the address of the crash. */
static suspect_t blame_unset_global(const playback_t *playback)
{
    enum { LAST_LOADS = 4 };
    size_t in_init = playback->pass_start + 1;

    for (size_t i = playback->next; i-- > playback->first && playback->next - i <= LAST_LOADS;) {
        const access_t *load = &playback->accesses[i];
        word_t word = {load->address, "global"};

        if (load->kind != ACCESS_LOAD || playback_writer(playback, word.address) != THE_COMPILER)
            continue;
        if (load->size != playback->log->worker.plan.build->bits / 8 ||
            playback_read(playback, word.address, load->size))
            continue;

        suspect_t suspect = suspect_of(SUSPECT_UNSET_GLOBAL, playback, i, &word, 1);

        if (playback->accesses[in_init].site) {
            suspect_blame(&suspect, playback, in_init);
            suspect.is_outermost = true;
        }
        return suspect;
    }
    return (suspect_t){0};
}

/* Merging stops at a footer below the first block, and at a header of size 0 above the last. */
static suspect_t blame_free_fence(const playback_t *playback, const format_t *format)
{
    uint64_t start = playback->log->heap_start;
    uint64_t below = start + format->first - 2 * (uint64_t)format->header;
    uint64_t above = start + playback->heap_size - format->header;

    for (size_t i = playback->next; i-- > playback->first && format->use_mask;) {
        uint64_t address = playback->accesses[i].address;
        uint32_t tag = (uint32_t)playback_read(playback, address, 4),
                 writer = playback_writer(playback, address);
        bool is_fence = address == below || (address == above && format_size(format, tag) == 0);
        word_t word = {address, address == below ? "footer" : "header"};

        if (playback->accesses[i].kind != ACCESS_LOAD || !is_fence || writer < FIRST_ACCESS)
            continue;
        if ((tag & format->use_mask) == format->in_use)
            continue;

        suspect_t suspect = suspect_of(SUSPECT_FREE_FENCE, playback, i, &word, 1);

        suspect_blame(&suspect, playback, writer - FIRST_ACCESS);
        return suspect;
    }
    return (suspect_t){0};
}

/* Whether the last thing that a realloc began was to copy more than its old block had. */
static bool ended_in_long_copy(const playback_t *playback)
{
    const access_t *last = &playback->accesses[playback->next - 1];

    if (playback->op == IN_INIT || (last->kind != ACCESS_MOVE && last->kind != ACCESS_MEMCPY))
        return false;

    uint32_t old = playback->ops[playback->op].block;

    return old != NO_BLOCK && last->value == playback->addresses[old] &&
           last->size > playback->ops[old].size;
}

static suspect_t blame_crash(const playback_t *playback, const format_t *format,
                             const status_t *status)
{
    if (ended_in_long_copy(playback))
        return blame_copy(playback);

    bool is_near_null = status->address + NEAR_NULL < 2 * NEAR_NULL;
    suspect_t suspect = blame_free_fence(playback, format);

    if (!suspect.kind && is_near_null && status->access != FAULT_GARBAGE)
        return blame_unset_global(playback);
    return suspect;
}

suspect_t blame_last_call(const playback_t *playback, const format_t *format,
                          const job_result_t *job)
{
    const status_t *status = &job->failure.status;

    if (playback->next == playback->first)
        return (suspect_t){0};
    if (playback->op != job->failure.op)
        return blame_stray_write(playback, job);
    if (status->end == END_REALLOC_LOST && playback->op != IN_INIT)
        return blame_copy(playback);
    if (status->end == END_STOPPED)
        return blame_cycle(playback);
    if (status->end == END_SIGNAL && status->code == SIGSEGV)
        return blame_crash(playback, format, status);
    if (job->verdict == VERDICT_OVERLAP)
        return blame_untaken_block(playback);
    if (job->verdict == VERDICT_OUT_OF_MEMORY && !status->refusals && playback->op != IN_INIT)
        return blame_missing_call(SUSPECT_GAVE_UP, playback);
    return (suspect_t){0};
}
