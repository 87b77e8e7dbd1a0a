/* Each function here knows one kind of failure, and what to look for in the call that had it. */
#include "diagnose/diagnose_private.h"

#include <signal.h>

/* The call's last access of a kind, or 0. */
static size_t last_of_kind(const playback_t *playback, access_kind_t kind)
{
    for (size_t i = playback->next; i-- > playback->first;)
        if (playback->accesses[i].kind == kind)
            return i;
    return 0;
}

/* Blames the function that the driver called, where it last was. */
static suspect_t blame_missing_call(cause_kind_t kind, const playback_t *playback)
{
    size_t last = playback->next - 1;

    if (playback->returned && last > playback->first)
        last--;

    suspect_t suspect = suspect_of(kind, playback, last);

    suspect.is_outermost = true;
    return suspect;
}

/* ---- A block that is handed out ---- */

/* The site, or the one of its callers, that is in a function which mm_malloc itself called. */
static size_t step_of_call(const shared_t *shared, size_t site)
{
    for (size_t depth = 0; depth < FRAMES_KEPT; depth++)
        if (frame_of(shared, frame_of(shared, frame_of(shared, site))))
            site = frame_of(shared, site);
    return site;
}

/* Whether that step of a call has written to the heap at any time. A search has not. */
static bool ever_writes_heap(const playback_t *playback, size_t step)
{
    const log_t *log = playback->log;
    const shared_t *shared = &log->worker.shared;

    for (const access_t *it = playback->accesses; it < playback->accesses + playback->next; it++)
        if (it->kind == ACCESS_STORE && it->address - log->heap_start < log->heap_bytes &&
            site_at(shared, step_of_call(shared, it->site))->function ==
                site_at(shared, step)->function)
            return true;
    return false;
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

    suspect_t suspect = blame_missing_call(CAUSE_UNTAKEN, playback);
    size_t last_step = step_of_call(shared, suspect.site);

    if (playback->growth < playback->first && ever_writes_heap(playback, last_step)) {
        suspect.site = last_step;
        suspect.is_outermost = false;
    }
    suspect.block = playback->addresses[op];
    return suspect;
}

/* It is plain if the block that is not taken is the very one that was returned before. */
static suspect_t blame_overlap(const playback_t *playback, const failure_t *failure)
{
    suspect_t suspect = blame_untaken_block(playback);

    if (failure->has_victim && playback->addresses[failure->victim] == suspect.block)
        suspect.proof = PROOF_EVIDENT;
    return suspect;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* Of the payloads that earlier ops returned; or 0. */
static uint64_t nearest_payload(const playback_t *playback, uint64_t address)
{
    uint64_t nearest = 0;

    for (size_t op = 0; op < playback->op; op++)
        if (playback->ops[op].size &&
            distance(playback->addresses[op], address) < distance(nearest, address))
            nearest = playback->addresses[op];
    return nearest;
}

/*
 * The earlier payloads are aligned, so the distance between the two is what the judge rejected. It
 * was settled by whatever first put the end of the heap, or a tag, just before the new payload.
 */
static suspect_t blame_distance(const playback_t *playback, uint64_t payload)
{
    enum { TAGS = 32 };
    uint64_t other = nearest_payload(playback, payload),
             align = playback->log->worker.plan.machine->align;

    for (size_t i = playback->pass_start; i < playback->next; i++) {
        const access_t *it = &playback->accesses[i];
        bool ends_there =
            it->kind == ACCESS_GROW && it->size % align && payload - it->address - it->size < TAGS;

        if (!ends_there && (it->kind != ACCESS_STORE || payload - it->address - 1 >= TAGS ||
                            (other < payload && it->address < other)))
            continue;

        suspect_t suspect = suspect_of(CAUSE_UNROUNDED, playback, i);

        suspect.op = log_op_of(playback->log, i);
        suspect.proof = other ? PROOF_EVIDENT : PROOF_NONE;
        suspect.block = payload;
        suspect.other = other;
        suspect.wanted = align;
        suspect.bytes = distance(payload, other ? other : playback->log->heap_start);
        return suspect;
    }
    return (suspect_t){0};
}

static suspect_t blame_misalignment(const playback_t *playback)
{
    enum { CLOSE = 16 };
    uint64_t payload = playback->addresses[playback->op];
    uint32_t old = playback->ops[playback->op].block;

    if (payload % playback->log->worker.plan.machine->align == 0) /* it lacks only an `m`'s own */
        return (suspect_t){0};
    if (old == NO_BLOCK || payload + CLOSE - playback->addresses[old] > 2 * CLOSE)
        return blame_distance(playback, payload);

    suspect_t suspect = blame_missing_call(CAUSE_OFF_PAYLOAD, playback);

    suspect.proof = PROOF_EVIDENT;
    suspect.block = payload;
    suspect.other = playback->addresses[old];
    return suspect;
}

/* ---- A realloc's copy ---- */

/* The first store that spoils the data: where it was before the copy, or where it is after. */
static size_t spoiling_store(const playback_t *playback, size_t copy, uint64_t kept)
{
    const access_t *accesses = playback->accesses;

    for (size_t i = playback->first; i < playback->next; i++) {
        uint64_t data = i < copy ? accesses[copy].value : accesses[copy].address;

        if (accesses[i].kind == ACCESS_STORE && accesses[i].address - data < kept)
            return i;
    }
    return 0;
}

static suspect_t suspect_of_copy(cause_kind_t kind, const playback_t *playback, size_t copy,
                                 uint64_t wanted)
{
    suspect_t suspect = suspect_of(kind, playback, copy);

    suspect.block = playback->accesses[copy].address;
    suspect.other = playback->accesses[copy].value;
    suspect.bytes = playback->accesses[copy].size;
    suspect.wanted = wanted;
    return suspect;
}

/* Whether the call began a write in these bytes, before an access. */
static bool wrote_within(const playback_t *playback, uint64_t payload, uint64_t size, size_t before)
{
    for (size_t i = playback->first; i < before; i++)
        if (playback->accesses[i].kind >= ACCESS_STORE &&
            playback->accesses[i].address - payload < size)
            return true;
    return false;
}

/* Whether the call stored anything that it had just loaded from the old payload. */
static bool copies_by_hand(const playback_t *playback, uint64_t from, uint64_t size)
{
    for (size_t i = playback->first; i + 1 < playback->next; i++) {
        const access_t *load = &playback->accesses[i], *store = load + 1;

        if (load->kind == ACCESS_LOAD && load->address - from < size &&
            store->kind == ACCESS_STORE && store->value == load->value)
            return true;
    }
    return false;
}

/* A realloc that stays in place needs no copy, and one that moves may copy with a loop. */
static suspect_t blame_lost_data(const playback_t *playback)
{
    size_t op = playback->op;
    size_t copy = (size_t)larger_of(last_of_kind(playback, ACCESS_MOVE),
                                    last_of_kind(playback, ACCESS_MEMCPY));
    uint64_t kept = op_kept_bytes(playback->ops, (uint32_t)op);
    uint64_t from = playback->addresses[playback->ops[op].block], to = playback->addresses[op];
    suspect_t suspect;

    if (!copy && from == to)
        return (suspect_t){0};
    if (!copy) {
        suspect = blame_missing_call(CAUSE_NO_COPY, playback);
        suspect.proof = copies_by_hand(playback, from, kept) ? PROOF_NONE : PROOF_EVIDENT;
        return suspect;
    }
    suspect = suspect_of_copy(CAUSE_WRONG_COPY, playback, copy, kept);
    suspect.proof = PROOF_EVIDENT;
    if (suspect.bytes < kept || suspect.other != from || suspect.block != to)
        return suspect;
    suspect.kind = CAUSE_SPOILT_COPY;
    suspect.reader = spoiling_store(playback, copy, kept);
    if (suspect.reader > copy ||
        !wrote_within(playback, from - sizeof(uint64_t), sizeof(uint64_t), copy))
        suspect.proof = PROOF_NONE; /* it is plain only if the old block was given up too soon */
    return suspect.reader ? suspect : (suspect_t){0};
}

/* If the last thing that a realloc began was to copy more than its old block had. */
static suspect_t blame_long_copy(const playback_t *playback)
{
    size_t last = playback->next - 1;
    const access_t *copy = &playback->accesses[last];

    if (playback->op == IN_INIT || (copy->kind != ACCESS_MOVE && copy->kind != ACCESS_MEMCPY))
        return (suspect_t){0};

    uint32_t old = playback->ops[playback->op].block;

    if (old == NO_BLOCK || copy->value != playback->addresses[old] ||
        copy->size <= playback->ops[old].size)
        return (suspect_t){0};

    suspect_t suspect = suspect_of_copy(CAUSE_LONG_COPY, playback, last, playback->ops[old].size);

    suspect.proof = PROOF_EVIDENT;
    return suspect;
}

/* ---- The allocator's own walk ---- */

static bool is_loaded(const access_t *from, const access_t *end, const access_t *store)
{
    for (const access_t *it = from; it < end; it++)
        if (it->kind == ACCESS_LOAD && it->address - store->address < store->size)
            return true;
    return false;
}

/* Blames the call's last store to a word that the walk read. */
suspect_t blame_walk(const log_t *log)
{
    const access_t *accesses = log->worker.shared.accesses, *end = accesses + log->count;

    if (!log->last_call || end[-1].kind != ACCESS_UNSEEN)
        return (suspect_t){0};
    for (size_t i = log->last_call - 1; i-- > 0 && accesses[i].kind != ACCESS_DONE;)
        if (accesses[i].kind >= ACCESS_STORE &&
            is_loaded(accesses + log->last_call, end, &accesses[i]))
            return (suspect_t){CAUSE_WALK,
                               .op = log_op_of(log, i),
                               .access = i,
                               .site = accesses[i].site,
                               .wrong.word.address = accesses[i].address,
                               .block = end[-1].address};
    return (suspect_t){0};
}

/* ---- A hang ---- */

size_t site_of_loop(const playback_t *playback)
{
    enum { SOME_TURNS = 1000 }; /* accesses */
    const shared_t *shared = &playback->log->worker.shared;

    if (playback->log->worker.status.end != END_LOG_FULL ||
        playback->next - playback->first < 2 * SOME_TURNS)
        return 0;

    size_t site = playback->accesses[playback->next - 1].site;

    for (size_t i = playback->next - SOME_TURNS; i < playback->next; i++)
        site = site_beside(shared, site, playback->accesses[i].site);
    return site;
}

static suspect_t blame_cycle(const playback_t *playback)
{
    size_t last = last_of_kind(playback, ACCESS_LOAD), site = site_of_loop(playback);

    if (!last || !site)
        return (suspect_t){0};

    suspect_t suspect = suspect_of(CAUSE_CYCLE, playback, last);

    suspect.site = site;
    suspect.wrong.word.address = playback->accesses[last].address;
    return suspect;
}

/* ---- A crash ---- */

/* Whether the address may be that of a member of what the value points to. */
static bool is_reached_from(uint64_t address, uint64_t value)
{
    enum { REACH = 64 };

    return address + REACH - value <= 2 * REACH;
}

/* One of the last loads, if it gave the address of the crash. Otherwise 0. */
static size_t load_of_address(const playback_t *playback, uint64_t address)
{
    enum { LAST_ACCESSES = 8 };
    size_t width = playback->log->worker.plan.build->bits / 8;

    for (size_t i = playback->next; i-- > playback->first && playback->next - i <= LAST_ACCESSES;) {
        const access_t *load = &playback->accesses[i];

        if (load->kind == ACCESS_LOAD && load->size == width &&
            is_reached_from(address, load->value))
            return i;
    }
    return 0;
}

/* Whether the call that made a store had read its value somewhere, and so only passed it on. */
static bool is_passed_on(const playback_t *playback, size_t store)
{
    const access_t *accesses = playback->accesses;

    for (size_t i = store; i-- > 0 && accesses[i].kind != ACCESS_DONE;)
        if (accesses[i].kind == ACCESS_LOAD && accesses[i].value == accesses[store].value)
            return true;
    return false;
}

/* A NULL may lack a check as well as a value. A word of the heap may be a tag, read as a link. */
static suspect_t blame_bad_address(const playback_t *playback, uint64_t address)
{
    size_t load = load_of_address(playback, address), in_init = playback->pass_start + 1;
    const access_t *access = &playback->accesses[load];
    sighting_t word = sight(playback, (word_t){access->address, AS_GLOBAL, 0});
    bool is_global = access->address - playback->log->globals_start < playback->log->globals_bytes;
    suspect_t suspect = {0};

    if (!load || access->value - playback->log->heap_start <= playback->heap_size)
        return suspect;
    if (word.writer == THE_COMPILER && !access->value && playback->accesses[in_init].site) {
        suspect = suspect_of(CAUSE_UNSET_GLOBAL, playback, in_init);
        suspect.is_outermost = true;
    } else if (word.writer >= FIRST_ACCESS) {
        suspect = suspect_of(CAUSE_NO_ADDRESS, playback, word.writer - FIRST_ACCESS);
        if (access->value && is_global && !is_passed_on(playback, suspect.access))
            suspect.proof = PROOF_EVIDENT;
    }
    suspect.op = log_op_of(playback->log, suspect.access);
    suspect.reader = load;
    suspect.other = access->value;
    suspect.wrong = suspect.words[0] = word;
    return suspect;
}

/* It is plain only if the address that failed is the refusal itself, and the request was sane. */
static suspect_t blame_refusal(const playback_t *playback, const job_result_t *job)
{
    enum { LARGEST_STEP = 4 << 20 };
    size_t refusal = last_of_kind(playback, ACCESS_REFUSED);
    uint64_t asked = playback->op == IN_INIT ? 0 : playback->ops[playback->op].size;
    uint32_t address = (uint32_t)job->failure.status.address; /* -1 at either word size */
    verdict_t verdict = job->verdict;

    if (!refusal || (verdict != VERDICT_CRASH && verdict != VERDICT_OUTSIDE_HEAP &&
                     verdict != VERDICT_MISALIGNED))
        return (suspect_t){0};

    suspect_t suspect = suspect_of(CAUSE_REFUSED, playback, refusal);

    suspect.bytes = playback->accesses[refusal].value;
    if (address + NEAR_NULL < 2 * NEAR_NULL && suspect.bytes <= 2 * asked + LARGEST_STEP)
        suspect.proof = PROOF_EVIDENT;
    return suspect;
}

/* A watched build stops at the first such store, so the failure that it led to may come later. */
static suspect_t blame_stray_write(const playback_t *playback, const job_result_t *job)
{
    size_t stray = last_of_kind(playback, ACCESS_STRAY);

    if (!stray || job->failure.status.end == END_STRAY_WRITE)
        return (suspect_t){0};

    suspect_t suspect = suspect_of(CAUSE_STRAY, playback, stray);

    suspect.block = playback->accesses[stray].address;
    return suspect;
}

static suspect_t blame_crash(const playback_t *playback, const status_t *status)
{
    suspect_t suspect = blame_long_copy(playback);

    if (!suspect.kind && status->access != FAULT_GARBAGE)
        return blame_bad_address(playback, status->address);
    return suspect;
}

suspect_t blame_last_call(const playback_t *playback, const job_result_t *job)
{
    const status_t *status = &job->failure.status;
    bool in_op = playback->op != IN_INIT;

    if (playback->next == playback->first)
        return (suspect_t){0};
    if (playback->op != job->failure.op || playback->pass != job->failure.passes)
        return blame_stray_write(playback, job);

    suspect_t refusal = blame_refusal(playback, job);

    if (refusal.kind)
        return refusal;
    if (status->end == END_REALLOC_LOST && in_op && playback->returned)
        return blame_lost_data(playback);
    if (status->end == END_STOPPED)
        return blame_cycle(playback);
    if (status->end == END_SIGNAL && status->code == SIGSEGV)
        return blame_crash(playback, status);
    if (job->verdict == VERDICT_MISALIGNED && playback->returned)
        return blame_misalignment(playback);
    if (job->verdict == VERDICT_OVERLAP)
        return blame_overlap(playback, &job->failure);
    if (job->verdict == VERDICT_OUT_OF_MEMORY && !status->refusals && in_op)
        return blame_missing_call(CAUSE_GAVE_UP, playback);
    return blame_stray_write(playback, job);
}
