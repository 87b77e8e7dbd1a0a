/*
 * Plays a log back, and lists the words that were wrong when the allocator read them.
 *
 * Working allocators break rules too, in words that they never look at. So a breach is only noted
 * when it appears, and becomes a suspect when its word is read. A call that grows the heap goes on
 * to split the new block, which hides what went wrong before, so the heap is also inspected midway.
 */
#include "diagnose/diagnose_private.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BUDGET = 2000000, MOST_NOTES = 20000, MOST_MISREADS = 200 };
enum { MOST_ALIKE = 3 }; /* of one kind on one line; the latest are kept */

/* A word that breaks a rule. */
typedef struct {
    suspect_t suspect;
    size_t inspection; /* the latest that found it so */
    bool was_read;
} note_t;

typedef struct {
    const ways_t *ways;
    playback_t playback;
    inspector_t inspector;
    unsigned pass;
    bool is_past_ops; /* so what is played is the checker, which may read what it likes */
    size_t inspections, misreads;
    size_t visited; /* blocks, in all of those */

    note_t *notes;
    size_t note_count;
    uint32_t *noted; /* for each 4 bytes: 1 + the note that says that they are wrong, or 0 */
    bool defers_merges, has_botched_merge;
    suspect_t origin; /* of the call that is being played: a deed that explains its breaches */

    suspects_t *found;
} search_t;

bool suspects_are_alike(const suspect_t *a, const log_t *log_of_a, const suspect_t *b,
                        const log_t *log_of_b)
{
    if (a->kind != b->kind || a->breach != b->breach)
        return false;
    return site_at(&log_of_a->worker.shared, a->site)->code ==
           site_at(&log_of_b->worker.shared, b->site)->code;
}

/* A bug may strike in every op, and then the last few times are those that can matter. */
static void add_suspect(search_t *search, const suspect_t *suspect)
{
    suspects_t *found = search->found;
    const log_t *log = search->playback.log;
    size_t alike = 0, oldest = 0;

    if (!suspect->kind)
        return;
    for (size_t i = found->count; i-- > 0;) {
        if (!suspects_are_alike(&found->items[i], log, suspect, log))
            continue;
        if (found->items[i].wrong.word.address == suspect->wrong.word.address &&
            found->items[i].wrong.writer == suspect->wrong.writer)
            return;
        oldest = i;
        alike++;
    }
    if (alike == MOST_ALIKE) {
        found->count--;
        memmove(&found->items[oldest], &found->items[oldest + 1],
                (found->count - oldest) * sizeof *suspect);
    }
    if (found->count < MOST_SUSPECTS)
        found->items[found->count++] = *suspect;
}

/* ---- Breaches ---- */

/* The note on a word, if an inspection since that one has found it wrong. Otherwise NULL. */
static note_t *note_since(const search_t *search, uint64_t address, size_t inspection)
{
    size_t index = playback_index(&search->playback, address);

    if (index == NOWHERE || !search->noted[index / 4])
        return NULL;

    note_t *note = &search->notes[search->noted[index / 4] - 1];

    return note->inspection >= inspection ? note : NULL;
}

static suspect_t blame(search_t *search, const breach_t *breach)
{
    suspect_t suspect = blame_breach(search->ways, &search->playback, breach);
    suspect_t origin = search->origin;

    if (!origin.kind && breach->kind == BREACH_MARKED_FREE)
        origin = blame_untaken_block(&search->playback);
    if (!origin.kind)
        return suspect;
    origin.proof = suspect.proof;
    origin.wanted = suspect.wanted;
    return origin;
}

static void note_word(search_t *search, const breach_t *breach, word_t word)
{
    size_t index = playback_index(&search->playback, word.address);
    note_t *note = note_since(search, word.address, search->inspections - 1);

    if (note) {
        note->inspection = search->inspections;
        return;
    }
    if (index == NOWHERE || search->note_count == MOST_NOTES)
        return;

    suspect_t suspect = blame(search, breach);

    suspect.wrong = sight(&search->playback, word);
    search->notes = grow(search->notes, search->note_count, sizeof *search->notes);
    search->notes[search->note_count++] = (note_t){suspect, search->inspections, false};
    search->noted[index / 4] = (uint32_t)search->note_count;
    if (suspect.proof == PROOF_FIT) /* the program will write past the block, with no read */
        add_suspect(search, &suspect);
}

/* An allocator that leaves free neighbours alone, before any merge of its fails, means to. */
static bool is_botched_merge(search_t *search, const breach_t *breach)
{
    if (search->defers_merges)
        return false;

    suspect_t suspect = blame_breach(search->ways, &search->playback, breach);

    if (suspect.kind && !search->origin.kind)
        search->origin = suspect;
    if (!suspect.kind && search->playback.returned && !search->has_botched_merge)
        search->defers_merges = true;
    if (suspect.kind)
        search->has_botched_merge = true;
    return suspect.kind != CAUSE_NONE;
}

static void on_breach(void *context, const breach_t *breach)
{
    search_t *search = context;

    if (breach->kind == BREACH_UNMERGED && !is_botched_merge(search, breach))
        return;
    if (breach->kind == BREACH_LOST &&
        !search->playback.returned) /* a new chunk need be on no list */
        return;
    for (size_t i = 0; i < MOST_WORDS; i++)
        if (i == 0 || breach->words[i].wanted)
            note_word(search, breach, breach->words[i]);
}

static void inspect(search_t *search)
{
    search->inspections++;
    if (search->inspector.format.header && search->visited < BLOCK_BUDGET)
        search->visited += inspect_heap(&search->inspector, &search->playback);
}

/* ---- Loads and stores ---- */

static suspect_t suspect_of_misread(search_t *search, size_t load)
{
    inspector_t *inspector = &search->inspector;

    if (search->visited >= BLOCK_BUDGET || search->misreads++ >= MOST_MISREADS)
        return (suspect_t){0};
    if (inspector->format.header)
        blocks_walk(&inspector->blocks, &search->playback, &inspector->format);
    search->visited += 1 + inspector->blocks.count;
    return blame_misread(search->ways, &inspector->blocks, &search->playback, load);
}

/* A global that is only compared, and neither followed nor copied, may point anywhere. */
static bool is_only_tested(const search_t *search, const note_t *note, size_t load)
{
    enum { SOON = 40, NEAR = 32 };
    const playback_t *playback = &search->playback;
    const access_t *accesses = playback->accesses;
    uint64_t target =
        link_target(playback, &search->ways->format, &search->ways->links, accesses[load].address);

    if (note->suspect.wrong.word.role != AS_GLOBAL)
        return false;
    for (size_t i = load + 1;
         i < playback->log->count && i < load + SOON && accesses[i].kind != ACCESS_DONE; i++)
        if (accesses[i].address + NEAR - target < 2 * NEAR ||
            (accesses[i].kind == ACCESS_STORE && accesses[i].value == accesses[load].value))
            return false;
    return true;
}

static void on_load(search_t *search, size_t load)
{
    const playback_t *playback = &search->playback;
    const access_t *access = &playback->accesses[load];
    note_t *note = note_since(search, access->address, search->inspections);
    suspect_t suspect = {0};
    uint32_t writer;

    if (note ? note->was_read || is_only_tested(search, note, load) : search->is_past_ops)
        return;
    if (note) {
        note->was_read = true;
        suspect = note->suspect;
        suspect.reader = load;
    } else if (playback_misreads(playback, access, &writer)) {
        suspect = suspect_of_misread(search, load);
    } else if (access->address - playback->log->heap_start < playback->log->heap_bytes) {
        suspect = blame_free_fence(search->ways, playback, load);
    } else {
        suspect = blame_stale_global(playback, load);
    }
    add_suspect(search, &suspect);
}

static void on_store(search_t *search, size_t store, size_t place)
{
    size_t words = (search->playback.accesses[store].size + 3) / 4;

    memset(&search->noted[place / 4], 0, words * sizeof *search->noted);
    if (search->found->count == 0 && search->visited < BLOCK_BUDGET) {
        suspect_t choice =
            blame_choice(search->ways, &search->inspector.blocks, &search->playback, store);

        add_suspect(search, &choice);
    }
    if (!search->origin.kind)
        search->origin = blame_wide_link(search->ways, &search->playback, store);
}

/* Keeps the last few words that the call has read, each once. */
static void keep_last_read(suspects_t *found, const playback_t *playback, const access_t *load)
{
    sighting_t *words = found->last_read;

    for (size_t i = 0; i < found->last_read_count; i++)
        if (words[i].word.address == load->address && words[i].value == load->value)
            return;
    if (found->last_read_count == MOST_WITNESSES)
        memmove(words, words + 1, --found->last_read_count * sizeof *words);
    words[found->last_read_count++] = (sighting_t){
        {load->address, AS_WORD, 0}, load->value, playback_writer(playback, load->address)};
}

static void on_access(void *context, const playback_t *playback, size_t index)
{
    search_t *search = context;
    const access_t *access = &playback->accesses[index];
    size_t place = playback_index(playback, access->address);

    if (index == playback->first) {
        search->origin = (suspect_t){0};
        search->found->last_read_count = 0;
    }
    if (playback->pass != search->pass)
        return;
    if (index == playback->midway && access->kind != ACCESS_DONE)
        inspect(search);
    if (place != NOWHERE && access->kind == ACCESS_STORE && !search->is_past_ops)
        on_store(search, index, place);
    if (place != NOWHERE && access->kind == ACCESS_LOAD) {
        on_load(search, index);
        keep_last_read(search->found, playback, access);
    }
}

/* A checker can object to a word that it never reads, such as the link of a block on no list. */
static void add_last_breaches(search_t *search, size_t last_op)
{
    for (note_t *note = search->notes; note < search->notes + search->note_count; note++) {
        if (note->was_read || note->inspection != search->inspections ||
            note->suspect.op != last_op)
            continue;
        if (note->suspect.breach >= BREACH_LISTED && !search->ways->links.count)
            continue; /* it has no lists, so a global that points to a block is no head */
        note->suspect.proof = PROOF_NONE;
        add_suspect(search, &note->suspect);
    }
}

static int earliest_first(const void *a, const void *b)
{
    const suspect_t *first = a, *second = b;

    if (first->since != second->since)
        return first->since < second->since ? -1 : 1;
    return (first->reader > second->reader) - (first->reader < second->reader);
}

suspects_t *find_suspects(const log_t *log, const ways_t *ways, const job_result_t *job)
{
    suspects_t *found = allocate(1, sizeof *found);
    search_t search = {.ways = ways,
                       .playback = playback_start(log),
                       .pass = job->failure.passes,
                       .inspections = 1,
                       .found = found};
    playback_t *playback = &search.playback;

    assert(job_failed(job));
    search.inspector =
        (inspector_t){ways->format, ways->links, on_breach, &search, .root_kinds = NULL};
    search.noted =
        allocate((size_t)(log->globals_bytes + log->heap_bytes) / 4 + 3, sizeof *search.noted);
    while (playback_next(playback, on_access, &search)) {
        if (!playback->returned || playback->pass != search.pass)
            continue;
        inspect(&search);
        search.is_past_ops =
            playback->op != IN_INIT && playback->op + 1 == log->worker.orders.length;
        if (job->failure.op == IN_INIT) /* the log goes on, to learn the layout from */
            break;
    }
    if (log->worker.orders.extras.logs_checker)
        add_last_breaches(&search, job->failure.op);
    qsort(found->items, found->count, sizeof *found->items, earliest_first);
    if (!log->worker.orders.extras.logs_checker)
        found->last_call = blame_last_call(playback, job);
    found->loop_site = site_of_loop(playback);
    playback_free(playback);
    release(search.notes);
    release(search.noted);
    release(search.inspector.root_kinds);
    return found;
}
