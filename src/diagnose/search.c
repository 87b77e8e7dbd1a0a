/*
 * Working allocators break rules too, in words that they never look at. So a breach is only noted
 * when it appears, and becomes the cause when the allocator reads the word that is wrong.
 *
 * A call that grows the heap goes on to split the new block, which hides what went wrong before.
 * So the heap is also inspected midway. What is wrong there counts only if that call proves guilty.
 */
#include "diagnose/diagnose_private.h"

#include <stdlib.h>

#include "base/base.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "run/run.h"
#include "shared/shared.h"

enum { BLOCK_BUDGET = 8000000, MOST_NOTES = 200000 };

typedef struct {
    suspect_t suspect;
    size_t seen; /* the first access after the last call that left it standing */
} note_t;

typedef struct {
    playback_t playback;
    inspector_t inspector;
    size_t visited; /* blocks, in all inspections */
    unsigned pass;
    note_t *notes;
    size_t note_count;
    uint32_t *noted; /* for each 4 bytes: 1 + the note that says that they are wrong, or 0 */
    unsigned habits; /* a bit for each kind of breach that a call got away with */
    suspect_t found, stale;
    suspect_t early; /* the first sign of trouble in the call that is being played */
    bool has_botched_merge;
} search_t;

/* The note on a word, if the call before this one left it standing. Otherwise NULL. */
static note_t *standing_note(const search_t *search, uint64_t address)
{
    size_t index = playback_index(&search->playback, address);

    if (index == NOWHERE || !search->noted[index / 4])
        return NULL;

    note_t *note = &search->notes[search->noted[index / 4] - 1];

    return note->seen >= search->playback.first ? note : NULL;
}

/* A new chunk need not be on a list. */
static void note_early(search_t *search, const breach_t *breach)
{
    if (search->early.kind || breach->kind == BREACH_LOST || search->habits & 1U << breach->kind)
        return;
    search->early = blame_breach(&search->inspector, &search->playback, breach);
}

/* An allocator that leaves free neighbours alone, before any merge of its fails, means to. */
static void note_unmerged(search_t *search, const breach_t *breach)
{
    note_early(search, breach);
    if (search->early.kind)
        search->has_botched_merge = true;
    if (!search->has_botched_merge && search->playback.returned)
        search->habits |= 1U << BREACH_UNMERGED;
}

static void add_note(search_t *search, const breach_t *breach, size_t index)
{
    const playback_t *playback = &search->playback;
    suspect_t suspect = search->early;

    if (!suspect.kind && breach->kind == BREACH_MARKED_FREE)
        suspect = blame_untaken_block(playback);
    if (!suspect.kind)
        suspect = blame_breach(&search->inspector, playback, breach);
    if (breach->kind == BREACH_NO_TILING || breach->kind == BREACH_TOO_SMALL)
        search->found = suspect;
    search->notes = grow(search->notes, search->note_count, sizeof *search->notes);
    search->notes[search->note_count++] = (note_t){suspect, playback->next};
    search->noted[index / 4] = (uint32_t)search->note_count;
}

static void on_breach(void *context, const breach_t *breach)
{
    search_t *search = context;
    const playback_t *playback = &search->playback;
    size_t index = playback_index(playback, breach->words[0].address);
    note_t *note = standing_note(search, breach->words[0].address);

    if (index == NOWHERE || search->found.kind || search->note_count == MOST_NOTES)
        return;
    if (breach->kind == BREACH_UNMERGED)
        note_unmerged(search, breach);
    else if (note && playback->returned)
        note->seen = playback->next;
    else if (playback->returned)
        add_note(search, breach, index);
    else if (!note)
        note_early(search, breach);
}

static void inspect(search_t *search)
{
    if (search->inspector.format.header && search->visited < BLOCK_BUDGET)
        search->visited += inspect_heap(&search->inspector, &search->playback);
}

/* A word beyond the reach of the headers is the fault of whatever broke their chain. */
static void note_misread(search_t *search, size_t load)
{
    const playback_t *playback = &search->playback;
    inspector_t *inspector = &search->inspector;

    if (search->early.kind || search->visited >= BLOCK_BUDGET)
        return;
    if (inspector->format.header)
        blocks_walk(&inspector->blocks, playback, &inspector->format);
    search->visited += inspector->blocks.count;

    const note_t *note = standing_note(search, inspector->blocks.stop - inspector->format.size_at);

    if (note && playback->accesses[load].address >= inspector->blocks.stop)
        search->found = note->suspect;
    else
        search->early = blame_misread(inspector, playback, load);
}

/* One that points into the heap is far likelier to matter than a counter. */
static void note_stale_global(search_t *search, size_t load)
{
    const log_t *log = search->playback.log;
    suspect_t suspect = blame_stale_global(&search->playback, load);

    if (suspect.kind && suspect.witnesses[0].value - log->heap_start < log->heap_bytes)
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

    if (index == playback->first)
        search->early = (suspect_t){0};
    if (playback->pass != search->pass || search->found.kind)
        return;
    if (index == playback->midway && access->kind != ACCESS_DONE)
        inspect(search);
    if (place == NOWHERE)
        return;

    const note_t *note = standing_note(search, access->address);

    if (access->kind >= ACCESS_MOVE && !search->early.kind)
        search->early = blame_overrun(&search->inspector.format, playback, index);
    if (access->kind == ACCESS_STORE) {
        search->noted[place / 4] = 0;
        search->found = blame_wide_link(&search->inspector.format, playback, index);
    }
    if (access->kind != ACCESS_LOAD)
        return;
    if (note)
        search->found = note->suspect;
    else if (playback_misreads(playback, access, &writer))
        note_misread(search, index);
    else if (search->pass > 1)
        note_stale_global(search, index);
}

/* After a call: what was wrong midway, and did no harm, is this allocator's way. */
static void end_call(search_t *search)
{
    size_t old_notes = search->note_count;

    inspect(search);
    if (search->early.kind == SUSPECT_BREACH && search->note_count == old_notes)
        search->habits |= 1U << search->early.breach.kind;
}

/* The first breach that the last call made. */
static suspect_t first_of_last_call(const search_t *search)
{
    for (size_t i = 0; i < search->note_count; i++)
        if (search->notes[i].seen >= search->playback.first &&
            search->notes[i].suspect.op == search->playback.op)
            return search->notes[i].suspect;
    return (suspect_t){0};
}

/* From the strongest evidence to the weakest. */
static suspect_t choose(const search_t *search, const job_result_t *job)
{
    suspect_t suspect = search->found;

    if (!suspect.kind)
        suspect = blame_refusal(&search->playback, job);
    if (!suspect.kind)
        suspect = search->early;
    if (!suspect.kind)
        suspect = search->stale;
    if (!suspect.kind)
        suspect = first_of_last_call(search);
    if (!suspect.kind)
        suspect = blame_last_call(&search->playback, &search->inspector.format, job);
    return suspect;
}

suspect_t find_suspect(const log_t *log, const format_t *format, const links_t *links,
                       const job_result_t *job)
{
    if (log->worker.passes != job->failure.passes) /* this build failed elsewhere */
        return (suspect_t){0};

    search_t search = {.playback = playback_start(log), .pass = job->failure.passes};

    search.inspector =
        (inspector_t){.format = *format, .links = *links, .report = on_breach, .context = &search};
    search.noted =
        allocate((size_t)(log->globals_bytes + log->heap_bytes) / 4 + 1, sizeof *search.noted);
    while (!search.found.kind && playback_next(&search.playback, on_access, &search)) {
        if (!search.playback.returned || search.playback.pass != search.pass)
            continue;
        end_call(&search);
        if (job->failure.op == IN_INIT) /* the log goes on, to learn the layout from */
            break;
    }

    suspect_t suspect = choose(&search, job);

    playback_free(&search.playback);
    release(search.notes);
    release(search.noted);
    return suspect;
}
