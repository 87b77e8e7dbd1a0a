/* Each function here knows one kind of failure, and what to look for in the call that had it. */
#include "suspect/last_call.h"

#include <signal.h>

#include "base/numbers.h"
#include "layout/frames.h"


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
