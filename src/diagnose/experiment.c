/*
 * Replays a failing trace with one suspect put right, to see whether the failure goes away.
 *
 * The right value of a tag follows from the rule that it breaks. That of any other word is not
 * known, but a statement that is missing would have stored a value which its call had at hand. So
 * each of those is tried.
 */
#include "diagnose/diagnose_private.h"

#include <assert.h>
#include <string.h>

enum { MOST_VALUES = 12 };

typedef struct {
    uint64_t items[MOST_VALUES];
    size_t count;
} values_t;

/* ---- Values to try ---- */

static void add_value(values_t *values, const access_t *load, uint64_t value)
{
    if (load->size < sizeof value)
        value &= (UINT64_C(1) << 8 * load->size) - 1;
    for (size_t i = 0; i < values->count; i++)
        if (values->items[i] == value)
            return;
    if (values->count < MOST_VALUES)
        values->items[values->count++] = value;
}

static bool may_be_link(const log_t *log, const links_t *links, uint64_t value)
{
    if (links->are_offsets)
        return value < log->heap_bytes && value % 4 == 0;
    return value - log->heap_start < log->heap_bytes ||
           value - log->globals_start < log->globals_bytes;
}

static bool is_same_call(const log_t *log, size_t access)
{
    return access < log->count && log->worker.shared.accesses[access].kind != ACCESS_DONE;
}

static void add_value_of(values_t *values, const log_t *log, const ways_t *ways,
                         const suspect_t *suspect, size_t access)
{
    const access_t *accesses = log->worker.shared.accesses, *it = &accesses[access];

    if (it->kind != ACCESS_LOAD && it->kind != ACCESS_STORE)
        return;
    if (may_be_link(log, &ways->links, it->value) ||
        (suspect->wrong.word.role == AS_WORD && it->value < log->heap_bytes))
        add_value(values, &accesses[suspect->reader], it->value);
}

/* What the call that is blamed loaded and stored, the nearest to the line first. */
static void add_values_at_hand(values_t *values, const log_t *log, const ways_t *ways,
                               const suspect_t *suspect)
{
    enum { REACH = 100 };
    size_t before = suspect->access, after = suspect->access + 1;

    for (size_t step = 0; step < REACH; step++) {
        if (is_same_call(log, before))
            add_value_of(values, log, ways, suspect, before--);
        if (is_same_call(log, after) && after < suspect->reader)
            add_value_of(values, log, ways, suspect, after++);
    }
}

static values_t values_for(const log_t *log, const ways_t *ways, const suspect_t *suspect)
{
    const format_t *format = &ways->format;
    const access_t *load = &log->worker.shared.accesses[suspect->reader];
    const word_t *word = &suspect->wrong.word;
    values_t values = {0};

    if (word->wanted) {
        add_value(&values, load, word->wanted);
        if (suspect->wrong.writer < FIRST_ACCESS)
            add_value(&values, load, word->wanted ^ format->use_mask);
        return values;
    }
    add_value(&values, load, 0);
    if (word->role == AS_WORD) {
        add_value(&values, load, 1);
        add_value(&values, load, 3);
    } else if (suspect->block) {
        add_value(&values, load, link_to(log, &ways->links, suspect->block));
    }
    add_values_at_hand(&values, log, ways, suspect);
    return values;
}

/* ---- Replays ---- */

/* A replay of the logged passes, with some things put right. */
typedef struct {
    log_t log;
    job_result_t outcome;
    bool passes;
} rerun_t;

/* Any change can dodge a failure by moving blocks about. A mend leaves those before it alone. */
static bool is_placed_alike(const log_t *a, const log_t *b)
{
    size_t ops = (size_t)smaller_of(a->worker.status.returned, b->worker.status.returned);

    for (size_t op = 0; op < ops && op + 1 < a->worker.orders.length; op++)
        if (a->worker.shared.addresses[op] != b->worker.shared.addresses[op])
            return false;
    return true;
}

/* Close its log either way. */
static bool rerun(rerun_t *run, const log_t *original, const trace_t *trace, const extras_t *extras)
{
    enum { SPARE_ACCESSES = 10000 };
    plan_t plan = original->worker.plan;

    plan.job.trace = trace;
    plan.extras = *extras;
    plan.extras.logs_checker = original->worker.plan.extras.logs_checker;
    plan.extras.access_limit = 2 * original->last_call + SPARE_ACCESSES;
    *run = (rerun_t){.outcome = job_result_start(plan.job)};
    if (!log_record(&run->log, plan, original->pass, original->worker.passes))
        return false;
    run->passes = judge_pass(&run->log.worker, NULL, &run->outcome);
    return true;
}

/* How far a replay got. A loop that fills the log gets no further for that. */
typedef struct {
    size_t op, accesses;
} reach_t;

static reach_t reach_of(const log_t *log)
{
    const status_t *status = &log->worker.status;

    return (reach_t){(size_t)status->returned,
                     status->end == END_LOG_FULL
                         ? log->last_call
                         : log->count - (size_t)log->worker.orders.extras.patch_count};
}

static bool is_beyond(reach_t a, reach_t b)
{
    return a.op != b.op ? a.op > b.op : a.accesses > b.accesses;
}

/* ---- Mending words ---- */

static void add_patch(extras_t *extras, const access_t *load, size_t when, uint64_t address,
                      uint64_t value)
{
    if (extras->patch_count < MOST_PATCHES)
        extras->patches[extras->patch_count++] = (patch_t){
            address, value, (uint32_t)when, .size = (uint16_t)smaller_of(load->size, sizeof value)};
}

/* A header's footer goes with it, and a block that is on no list has both of its links wrong. */
static void add_patches(extras_t *extras, const log_t *log, const ways_t *ways,
                        const suspect_t *suspect, uint64_t value)
{
    const access_t *load = &log->worker.shared.accesses[suspect->reader];
    const format_t *format = &ways->format;
    block_t block =
        format_block(format, load->address + format->size_at, (uint32_t)value, (uint32_t)value);
    bool has_footer = block.is_free ? format->footer : format->footer_in_use;
    bool is_of_block = suspect->breach != BREACH_BELOW_FLAG && suspect->breach != BREACH_FOOTER;
    bool is_unlisted = suspect->kind == CAUSE_UNLISTED || suspect->breach == BREACH_LOST;

    add_patch(extras, load, suspect->reader, load->address, value);
    extras->patches[extras->patch_count - 1].is_lent = suspect->kind == CAUSE_PAYLOAD;
    if (suspect->wrong.word.role == AS_HEADER && is_of_block && block.size && has_footer)
        add_patch(extras, load, suspect->reader, block.start + block.size - format->footer, value);
    for (uint64_t at = 0; is_unlisted && at < 2 * ways->links.width; at += ways->links.width)
        if (suspect->block + at != load->address)
            add_patch(extras, load, suspect->reader, suspect->block + at, value);
}

/* A search for the mends that make a replay pass. */
typedef struct {
    const log_t *original;
    const ways_t *ways;
    uint64_t function; /* whose work is being mended */
    bool is_strict;    /* no block may move */
    size_t replays;
    test_outcome_t outcome;
    extras_t proof; /* the patches that made it pass */
} mending_t;

/* One way to go on: the patches so far, their replay, and the next word to mend in it. */
typedef struct {
    extras_t extras;
    rerun_t run;
    suspect_t next;
    size_t strays; /* suspects that the mends have not explained, or have made */
} attempt_t;

static void look_at_replay(attempt_t *attempt, const mending_t *mending, const suspect_t *mended)
{
    const log_t *log = &attempt->run.log;
    const suspects_t *suspects = find_suspects(log, mending->ways, &attempt->run.outcome);

    for (const suspect_t *it = suspects->items; it < suspects->items + suspects->count; it++) {
        bool is_of_same_call = it->since == mended->since;

        if (it->reader <= mended->reader)
            continue;
        if (it->proof != PROOF_MEND ||
            (!is_of_same_call && it->site &&
             site_at(&log->worker.shared, it->site)->function != mending->function))
            attempt->strays++;
        else if (!attempt->next.kind || it->reader < attempt->next.reader)
            attempt->next = *it;
    }
}

static void judge_attempt(attempt_t *attempt, mending_t *mending, const suspect_t *mended)
{
    const log_t *log = &attempt->run.log, *original = mending->original;
    bool is_fair = !mending->is_strict || is_placed_alike(original, log);

    if (attempt->run.passes && is_fair) {
        mending->outcome =
            (test_outcome_t){BEARING_PROVEN, TRIAL_MENDED_WORD, attempt->extras.patches[0].value,
                             (size_t)attempt->extras.patch_count};
        mending->proof = attempt->extras;
        return;
    }
    if (log->worker.passes != original->worker.passes)
        return;
    if (attempt->run.passes || (is_fair && is_beyond(reach_of(log), reach_of(original))))
        mending->outcome.bearing = BEARING_UNCLEAR;
    if (!attempt->run.passes && is_fair)
        look_at_replay(attempt, mending, mended);
}

static bool is_better(const attempt_t *attempt, const attempt_t *best)
{
    if (!attempt->next.kind || !best->next.kind)
        return attempt->next.kind;
    if (attempt->strays != best->strays)
        return attempt->strays < best->strays;
    return is_beyond(reach_of(&attempt->run.log), reach_of(&best->run.log));
}

/* Tries each value for the next word. `best` is the attempt to go on from, if it has a next word.
 */
static bool mend_next(mending_t *mending, const attempt_t *from, const log_t *log, attempt_t *best)
{
    values_t values = values_for(log, mending->ways, &from->next);

    for (size_t i = 0; i < values.count && mending->outcome.bearing != BEARING_PROVEN; i++) {
        attempt_t attempt = {.extras = from->extras};

        add_patches(&attempt.extras, log, mending->ways, &from->next, values.items[i]);
        mending->replays++;

        bool ran =
            rerun(&attempt.run, mending->original, log->worker.plan.job.trace, &attempt.extras);

        if (ran)
            judge_attempt(&attempt, mending, &from->next);
        if (is_better(&attempt, best)) {
            log_close(&best->run.log);
            *best = attempt;
        } else {
            log_close(&attempt.run.log);
        }
        if (!ran)
            return false;
    }
    return true;
}

/* A faulty line is faulty each time that it runs, so its later words are mended as they come. */
static bool mend_all(mending_t *mending, const suspect_t *suspect)
{
    enum { MOST_REPLAYS = 60 };
    attempt_t from = {.next = *suspect};
    bool ran = true;

    while (ran && from.next.kind && from.extras.patch_count + 2 < MOST_PATCHES &&
           mending->replays < MOST_REPLAYS && mending->outcome.bearing != BEARING_PROVEN) {
        attempt_t best = {0};

        ran = mend_next(mending, &from, from.extras.patch_count ? &from.run.log : mending->original,
                        &best);
        log_close(&from.run.log);
        from = best;
    }
    log_close(&from.run.log);
    return ran;
}

/* The later mends may have done all the good. So they must fail without the suspect's own. */
static bool run_control(mending_t *mending)
{
    extras_t extras = mending->proof;
    size_t own = 0;
    rerun_t run;

    while (own < extras.patch_count && extras.patches[own].access == extras.patches[0].access)
        extras.patches[own++].is_idle = true;
    if (own == extras.patch_count)
        return true;

    bool ran = rerun(&run, mending->original, mending->original->worker.plan.job.trace, &extras);

    if (run.passes)
        mending->outcome = (test_outcome_t){.bearing = BEARING_NONE};
    log_close(&run.log);
    return ran;
}

/* ---- A block that is too small ---- */

/* The allocator is asked for as much as before, but only what the block holds is used. */
static bool try_smaller_payload(test_outcome_t *outcome, const log_t *log, const suspect_t *suspect)
{
    trace_t trace = *log->worker.plan.job.trace;
    size_t op = suspect->op, bytes = trace.op_count * sizeof *trace.ops;
    rerun_t run;

    if (op == IN_INIT || !suspect->wanted || trace.ops[op].size <= suspect->wanted)
        return true;

    extras_t extras = {.padded_op = op, .padding = trace.ops[op].size - suspect->wanted};

    trace.ops = memcpy(allocate(bytes, 1), trace.ops, bytes);
    trace.ops[op].size = suspect->wanted;

    bool ran = rerun(&run, log, &trace, &extras);

    if (run.passes)
        *outcome = (test_outcome_t){BEARING_PROVEN, TRIAL_SMALLER_PAYLOAD, suspect->wanted, 0};
    log_close(&run.log);
    return ran;
}

/* ---- A copy that is too long ---- */

/* If the suspect is a realloc's copy of more than it had to keep, the replay copies only that. */
static bool try_shorter_copy(test_outcome_t *outcome, const log_t *log, const suspect_t *suspect)
{
    const trace_t *trace = log->worker.plan.job.trace;
    const access_t *copy = &log->worker.shared.accesses[suspect->access];
    rerun_t run;

    if (copy->kind < ACCESS_MOVE || suspect->op == IN_INIT ||
        trace->ops[suspect->op].block == NO_BLOCK)
        return true;

    extras_t extras = {.cut_copy = suspect->access,
                       .cut_to = op_kept_bytes(trace->ops, (uint32_t)suspect->op)};

    if (copy->size <= extras.cut_to)
        return true;

    bool ran = rerun(&run, log, trace, &extras);

    if (run.passes)
        *outcome = (test_outcome_t){BEARING_PROVEN, TRIAL_SHORTER_COPY, extras.cut_to, 0};
    log_close(&run.log);
    return ran;
}

/* ---- Choosing the experiment ---- */

/* A rule that is broken from the first op on may be no rule. And in a long trace, luck has room. */
static bool is_in_doubt(const log_t *log, const suspect_t *suspect)
{
    enum { LONG_AFTER = 100 }; /* ops */

    if (suspect->kind == CAUSE_STALE_GLOBAL)
        return false;
    if (suspect->op == IN_INIT || suspect->op == 0)
        return suspect->kind == CAUSE_BREACH;
    return log->worker.status.op > suspect->op + LONG_AFTER;
}

bool experiment(test_outcome_t *outcome, const log_t *log, const ways_t *ways,
                const suspect_t *suspect)
{
    OWN_ARENA;
    mending_t mending = {log, ways, site_at(&log->worker.shared, suspect->site)->function,
                         .is_strict = is_in_doubt(log, suspect)};

    *outcome = (test_outcome_t){.bearing = suspect->proof == PROOF_EVIDENT ? BEARING_PROVEN
                                                                           : BEARING_UNCLEAR};
    if (suspect->proof == PROOF_FIT)
        return try_smaller_payload(outcome, log, suspect);
    if (suspect->proof != PROOF_MEND)
        return true;

    if (log->worker.plan.extras.logs_checker) /* it read the word, and then complained */
        mending.outcome.bearing = BEARING_UNCLEAR;
    if (!try_shorter_copy(&mending.outcome, log, suspect))
        return false;

    bool ran = mend_all(&mending, suspect) && run_control(&mending);

    *outcome = mending.outcome;
    return ran;
}
