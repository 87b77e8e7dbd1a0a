/*
 * A statement that is missing has no line. So the one to blame is the last store to any of the
 * words involved, which left the heap inconsistent; or else the unlinking that was not seen
 * through.
 */
#include "suspect/blame.h"

#include "base/numbers.h"
#include "layout/frames.h"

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
