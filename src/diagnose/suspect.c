/*
 * Working allocators break rules too, in words that they never look at. So a breach is only noted
 * when it appears, and becomes the cause when the allocator reads the word that is wrong.
 *
 * A statement that is missing has no line. Then the one to blame is the last store to any of the
 * words involved: the one that left the heap inconsistent.
 */
#include "diagnose/suspect.h"

#include <stdlib.h>

#include "base/memory.h"

enum { BLOCK_BUDGET = 8000000, MOST_NOTES = 200000 };

typedef struct {
    suspect_t suspect;
    size_t seen; /* the first access after the last call that left it standing */
} note_t;

typedef struct {
    playback_t playback;
    inspector_t inspector;
    unsigned pass;
    note_t *notes;
    size_t note_count;
    uint32_t *noted; /* for each 4 bytes: 1 + the note that says that they are wrong, or 0 */
    suspect_t found, misread, stale;
} search_t;

static suspect_t suspect_of(suspect_kind_t kind, const playback_t *playback, size_t access,
                            const word_t *words, size_t count)
{
    suspect_t suspect = {.kind = kind, .op = playback->op, .access = access, .reader = access};
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        bool is_repeat = i > 0 && words[i].address == words[0].address;

        if (words[i].role && !is_repeat)
            suspect.witnesses[kept++] =
                (witness_t){words[i], playback_read(playback, words[i].address, 8),
                            playback_writer(playback, words[i].address)};
    }
    return suspect;
}

static bool is_write(const access_t *access)
{
    return access->kind >= ACCESS_STORE;
}

/* If a block is still linked to, and the call read its back link, that was an unlinking half done.
 */
static size_t unlinking_of(const search_t *search, uint64_t payload)
{
    const playback_t *playback = &search->playback;
    const links_t *links = &search->inspector.links;

    for (size_t i = playback->first; i < playback->next && links->count >= 2; i++) {
        const access_t *access = &playback->accesses[i];

        if (access->kind == ACCESS_LOAD &&
            access->address == payload + (uint64_t)links->at[links->count - 1])
            return i;
    }
    return NOWHERE;
}

static size_t access_to_blame(const search_t *search, const breach_t *breach)
{
    const playback_t *playback = &search->playback;
    size_t latest = 0;

    for (size_t i = 0; i < MOST_WORDS; i++)
        if (breach->words[i].role && playback_writer(playback, breach->words[i].address) > latest)
            latest = playback_writer(playback, breach->words[i].address);

    bool is_dropped = breach->kind == BREACH_LOST &&
                      playback_writer(playback, breach->block - search->inspector.format.size_at) <
                          FIRST_ACCESS + playback->first;

    if (breach->kind == BREACH_LISTED || breach->kind == BREACH_MIDDLE || is_dropped) {
        size_t unlinking =
            unlinking_of(search, breach->kind == BREACH_MIDDLE ? breach->other : breach->block);

        if (unlinking != NOWHERE)
            return unlinking;
    }
    if (latest >= FIRST_ACCESS + playback->first)
        return latest - FIRST_ACCESS;
    for (size_t i = playback->next; i-- > playback->first;)
        if (is_write(&playback->accesses[i]))
            return i;
    return playback->first;
}

static void on_breach(void *context, const breach_t *breach)
{
    search_t *search = context;
    const playback_t *playback = &search->playback;
    size_t index = playback_index(playback, breach->words[0].address);

    if (index == NOWHERE || search->found.kind || search->note_count == MOST_NOTES)
        return;

    uint32_t *noted = &search->noted[index / 4];

    if (*noted && search->notes[*noted - 1].seen >= playback->first) {
        search->notes[*noted - 1].seen = playback->next;
        return;
    }

    suspect_t suspect = suspect_of(SUSPECT_BREACH, playback, access_to_blame(search, breach),
                                   breach->words, MOST_WORDS);

    suspect.breach = *breach;
    if (breach->kind == BREACH_NO_TILING || breach->kind == BREACH_TOO_SMALL)
        search->found = suspect;
    search->notes = grow(search->notes, search->note_count, sizeof *search->notes);
    search->notes[search->note_count++] = (note_t){suspect, playback->next};
    *noted = (uint32_t)search->note_count;
}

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

static void note_misread(search_t *search, size_t index, uint32_t writer)
{
    const playback_t *playback = &search->playback;
    word_t word = {playback->accesses[index].address, "word"};

    if (search->misread.kind && search->misread.op == playback->op)
        return;
    search->misread = suspect_of(writer == NOBODY ? SUSPECT_UNWRITTEN : SUSPECT_PAYLOAD, playback,
                                 index, &word, 1);
    search->misread.access = nearest_store(playback, index);
}

/* One that points into the heap is far likelier to matter than a counter. */
static void note_stale_global(search_t *search, size_t index)
{
    const playback_t *playback = &search->playback;
    const access_t *load = &playback->accesses[index];
    uint32_t writer = playback_writer(playback, load->address);
    word_t word = {load->address, "global"};

    if (writer < FIRST_ACCESS || writer >= FIRST_ACCESS + playback->pass_start)
        return;

    suspect_t suspect = suspect_of(SUSPECT_STALE_GLOBAL, playback, index, &word, 1);

    if (playback->accesses[playback->pass_start + 1].site)
        suspect.access = playback->pass_start + 1; /* the first thing that mm_init did */
    if (suspect.witnesses[0].value - playback->log->heap_start < playback->log->heap_bytes)
        search->found = suspect;
    else if (!search->stale.kind)
        search->stale = suspect;
}

static void on_access(void *context, const playback_t *playback, size_t index)
{
    search_t *search = context;
    const access_t *access = &playback->accesses[index];
    size_t place = playback_index(playback, access->address);
    uint32_t writer;

    if (playback->pass != search->pass || search->found.kind || place == NOWHERE)
        return;

    uint32_t noted = search->noted[place / 4];

    if (access->kind == ACCESS_STORE)
        search->noted[place / 4] = 0;
    if (access->kind != ACCESS_LOAD)
        return;
    if (noted && search->notes[noted - 1].seen == playback->first)
        search->found = search->notes[noted - 1].suspect;
    else if (playback_misreads(playback, access, &writer))
        note_misread(search, index, writer);
    else if (search->pass > 1)
        note_stale_global(search, index);
}

/* The last call's own accesses, for failures that need no broken rule. */
static suspect_t suspect_in_last_call(const playback_t *playback, end_t end)
{
    word_t words[MOST_WORDS] = {0};
    size_t count = 0, last = NOWHERE;

    for (size_t i = playback->next; i-- > playback->first && count < MOST_WORDS;) {
        const access_t *access = &playback->accesses[i];

        if (end == END_REALLOC_LOST && access->kind >= ACCESS_MOVE)
            return suspect_of(SUSPECT_COPY, playback, i, NULL, 0);
        if (end == END_REALLOC_LOST || access->kind != ACCESS_LOAD)
            continue;
        if (count > 0 && access->address == words[0].address)
            break;
        if (last == NOWHERE)
            last = i;
        words[count++] = (word_t){access->address, "word"};
    }
    if (end == END_REALLOC_LOST && playback->next - playback->first > 1)
        return suspect_of(SUSPECT_NO_COPY, playback, playback->first, NULL, 0);
    if (last != NOWHERE && end == END_STOPPED && !playback->returned)
        return suspect_of(SUSPECT_CYCLE, playback, last, words, count);
    return (suspect_t){0};
}

/* The oldest breach that the last call left standing, or found so. */
static suspect_t oldest_standing(const search_t *search)
{
    for (size_t i = 0; i < search->note_count; i++)
        if (search->notes[i].seen >= search->playback.first &&
            search->notes[i].suspect.op == search->playback.op)
            return search->notes[i].suspect;
    return (suspect_t){0};
}

static suspect_t choose(search_t *search, end_t end)
{
    const playback_t *playback = &search->playback;
    suspect_t *misread = &search->misread;
    size_t op = search->found.kind ? search->found.op : playback->op;

    if (misread->kind == SUSPECT_UNWRITTEN &&
        grower_of(playback, misread->reader) != misread->reader)
        misread->access = grower_of(playback, misread->reader);
    if (misread->kind && misread->op == op && search->found.kind != SUSPECT_STALE_GLOBAL)
        return *misread;
    if (search->found.kind)
        return search->found;
    if (search->stale.kind)
        return search->stale;

    suspect_t suspect = oldest_standing(search);

    if (!suspect.kind)
        suspect = suspect_in_last_call(playback, end);
    return suspect;
}

suspect_t find_suspect(const log_t *log, const format_t *format, const links_t *links, end_t end,
                       unsigned pass)
{
    search_t search = {.playback = playback_start(log), .pass = pass};
    size_t visited = 0;

    search.inspector =
        (inspector_t){.format = *format, .links = *links, .report = on_breach, .context = &search};
    search.noted =
        allocate((size_t)(log->globals_bytes + log->heap_bytes) / 4 + 1, sizeof *search.noted);
    while (!search.found.kind && playback_next(&search.playback, on_access, &search))
        if (format->header && search.playback.returned && search.playback.pass == pass &&
            visited < BLOCK_BUDGET)
            visited += inspect_heap(&search.inspector, &search.playback);

    suspect_t suspect = choose(&search, end);

    inspector_free(&search.inspector);
    playback_free(&search.playback);
    free(search.notes);
    free(search.noted);
    return suspect;
}
