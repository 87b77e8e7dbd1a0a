/* The driver's half of an audited pass; src/worker/passes.c has the worker's. */
#include "run/run_private.h"

#include <assert.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* ---- Mapped pages ---- */

/* A bit for each page. */

enum { PAGE = SMALLEST_PAGE, WORD_BITS = 64 };

pages_t pages_start(const orders_t *orders)
{
    size_t count = (size_t)((orders->map_end - orders->map_start) / PAGE);

    return (pages_t){.bits = allocate(count / WORD_BITS + 1, sizeof(uint64_t)),
                     .start = orders->map_start,
                     .end = orders->map_end,
                     .top = orders->map_start};
}

void pages_free(pages_t *pages)
{
    release(pages->bits);
}

static bool is_mapped(const pages_t *pages, uint64_t offset)
{
    uint64_t page = (offset - pages->start) / PAGE;

    return pages->bits[page / WORD_BITS] >> page % WORD_BITS & 1;
}

static bool is_within(const pages_t *pages, uint64_t offset, uint64_t size)
{
    return offset >= pages->start && offset < pages->end && size <= pages->end - offset;
}

void pages_apply(pages_t *pages, mapping_t mapping)
{
    if (!is_within(pages, mapping.offset, mapping.size))
        return;
    for (uint64_t at = mapping.offset / PAGE * PAGE; at < mapping.offset + mapping.size;
         at += PAGE) {
        uint64_t page = (at - pages->start) / PAGE;

        if (is_mapped(pages, at) == (mapping.mapped != 0))
            continue;
        pages->bits[page / WORD_BITS] ^= UINT64_C(1) << page % WORD_BITS;
        if (mapping.mapped)
            pages->bytes += PAGE;
        else
            pages->bytes -= PAGE;
        pages->top = larger_of(pages->top, at + PAGE);
    }
}

bool pages_cover(const pages_t *pages, uint64_t offset, uint64_t size)
{
    if (!is_within(pages, offset, size))
        return false;
    for (uint64_t at = offset / PAGE * PAGE; at < offset + size; at += PAGE)
        if (!is_mapped(pages, at))
            return false;
    return true;
}

mapping_t pages_next_run(const pages_t *pages, uint64_t offset)
{
    mapping_t run = {.offset = larger_of(offset, pages->start), .mapped = true};

    while (run.offset < pages->top && !is_mapped(pages, run.offset))
        run.offset += PAGE;
    while (run.offset + run.size < pages->top && is_mapped(pages, run.offset + run.size))
        run.size += PAGE;
    return run;
}

/* ---- The pass ---- */

/*
 * The heap is a file of ours, in which we check the payloads. The worker is shown a batch of ops
 * only once it has answered the one before. And at a few ops that it cannot foresee it is killed,
 * and a new one goes on with nothing but the heap below the break, its pages and the globals.
 * So the worker may say what it likes about those: memory that it does not own up to is lost.
 *
 * A batch of one op gives nothing away, but a turn between two processes takes as long as hundreds
 * of calls. So the batches are first longer, and end at random. Within one, the worker can see what
 * is coming, and tends the payloads itself; but at each end it is as blind, and as closely checked,
 * as if it had no batches. It must place every block as it did when it saw the whole trace. If it
 * does not, or fails in any way, the pass starts again with one op in each batch, and that counts.
 */

enum { MOVES = 3 };
enum { BATCHES_BETWEEN_LOOKS = 256 }; /* of the watchdog, while the worker keeps answering */

/*
 * A batch ends after one op in USUAL_BATCH. A large block can decide the heap's size alone, so the
 * odds of an end on each side of its ops are at least its share of the peak payload, times this.
 */
enum { USUAL_BATCH = 64, ENDS_FOR_THE_PEAK = 16 };

typedef struct {
    worker_t *worker;
    pass_t pass;
    const op_t *ops;
    const uint64_t *expected; /* as in the plan; NULL for one op at a time */
    const uint64_t *moves;    /* the ops before which the process is replaced */
    dice_t dice;
    shared_file_t heap;
    watchdog_t watchdog;
    uint32_t questions; /* put to this process */
    bool alive;

    /* What we have seen for ourselves. */
    uint64_t *addresses, *heap_sizes;
    uint64_t heap_start, heap_break, heap_size, heap_peak, op, returned;
    pages_t pages;
    uint64_t mapping_count, mappings_seen; /* in our log, and of this process's */
    payloads_t payloads;                   /* its `end` is why we stopped, if we did */
    shared_file_t shadow; /* in an unfilled pass: each payload as it was when it was handed out */
} audit_t;

/* Takes the worker's word for what it has mapped in a call, and for the break after it. */
static void take_sizes(audit_t *audit, const volatile shown_op_t *call)
{
    worker_t *worker = audit->worker;
    uint64_t limit = mapping_limit(&worker->orders);
    uint64_t logged = smaller_of(call->mapping_count, limit);

    for (; audit->mappings_seen < logged && audit->mapping_count < limit; audit->mappings_seen++) {
        mapping_t mapping = worker->shared.mappings[audit->mappings_seen];

        mapping.done = (uint32_t)audit->op;
        worker->own_mappings[audit->mapping_count++] = mapping;
        pages_apply(&audit->pages, mapping);
    }
    audit->heap_break = smaller_of(call->heap_break, worker->orders.heap_limit);
    if (!orders_have_break(&worker->orders))
        audit->heap_break = 0;
    if (!worker->orders.region)
        audit->heap_size = audit->heap_break + audit->pages.bytes;
    audit->heap_peak = larger_of(audit->heap_peak, audit->heap_size);
}

/* Lets the worker go on, and waits for its answer. Returns whether it is still alive. */
static bool ask(audit_t *audit)
{
    const struct timespec tick = {.tv_nsec = WATCHDOG_TICK_MS * 1000000L};
    exchange_t *exchange = &audit->worker->shared.mailbox->exchange;
    uint32_t question = ++audit->questions;

    exchange->asked = question;
    futex_wake(&exchange->asked);
    do {
        exchange->judge_waits = true;
        if (exchange->answered != question)
            futex_wait(&exchange->answered, question - 1, &tick);
        exchange->judge_waits = false;
        if (exchange->answered != question || question % BATCHES_BETWEEN_LOOKS == 0)
            audit->alive = !worker_is_done(audit->worker, &audit->watchdog, 0);
    } while (audit->alive && exchange->answered != question);
    return audit->alive;
}

/* Ends the new worker's log with the runs of pages that it is to take over. */
static void hand_over_pages(audit_t *audit)
{
    worker_t *worker = audit->worker;
    uint64_t limit = mapping_limit(&worker->orders), count = 0;

    for (mapping_t run = pages_next_run(&audit->pages, 0); run.size && count < limit / 2;
         run = pages_next_run(&audit->pages, run.offset + run.size))
        worker->shared.mappings[limit - ++count] = run;
    worker->shared.mailbox->orders.resumed_mappings = audit->mappings_seen = count;
}

/* Starts a process, and waits until it has a heap. `globals` is NULL for the first. */
static bool start_process(audit_t *audit, const char *globals)
{
    worker_t *worker = audit->worker;

    worker->orders.heap_piece_size = audit->heap.piece_size;
    worker->orders.resumes = globals != NULL;
    worker->orders.resumed_break = audit->heap_break;
    if (!worker_share(worker))
        return false;
    if (globals)
        memcpy(worker->shared.carried, globals, (size_t)worker->orders.carried_bytes);
    hand_over_pages(audit);
    if (!worker_start(worker, &audit->heap))
        return false;
    audit->watchdog = worker_request(worker, audit->pass);
    audit->questions = 0;
    audit->alive = true;
    if (ask(audit))
        take_sizes(audit, &worker->shared.mailbox->exchange.start);
    return true;
}

/* Up to the break, and with lenient bounds all that has been written just past it. */
static size_t bytes_in_use(const audit_t *audit)
{
    size_t size = (size_t)audit->heap_break, margin = 0;

    if (audit->worker->orders.lenient && orders_have_break(&audit->worker->orders))
        margin = (size_t)smaller_of(MEM_MARGIN, audit->worker->orders.heap_limit - size);
    return size + mem_bytes_written(audit->heap.bytes + size, margin);
}

/* Whatever was written beyond the highest break counts as heap too. */
static void count_touched_pages(audit_t *audit)
{
    enum { MOST_STRETCHES = 16, MOST_BYTES = 1 << 16 }; /* some systems call a whole file data */
    uint64_t page = (uint64_t)getpagesize();
    uint64_t opened = larger_of(audit->heap_peak, audit->worker->orders.extras.prefault);

    if (audit->worker->orders.lenient)
        opened += MEM_MARGIN;

    stretch_t touched = {.end = (opened + page - 1) / page * page};

    for (int i = 0; i < MOST_STRETCHES; i++) {
        touched = shared_file_next_touched(&audit->heap, touched.end);
        for (uint64_t at = touched.start; at < touched.end && at < touched.start + MOST_BYTES; at++)
            if (audit->heap.bytes[at])
                audit->heap_peak = smaller_of(at + 1, audit->worker->orders.heap_limit);
    }
}

static void end_process(audit_t *audit)
{
    audit->worker->cpu_seconds += cpu_seconds_of(audit->worker->process);
    worker_disconnect(audit->worker);
    if (audit->worker->orders.region)
        return; /* all of it is the allocator's, and only its payloads count */
    if (!audit->worker->orders.map_end)
        count_touched_pages(audit);
    audit->heap_peak = larger_of(audit->heap_peak, bytes_in_use(audit) + audit->pages.bytes);
}

/* Fills the new heap from the old one: its first `size` bytes, and the pages that are mapped. */
static bool copy_heap(audit_t *audit, const shared_file_t *old, size_t size)
{
    if (!shared_file_copy(&audit->heap, old, (stretch_t){0, size}))
        return false;
    for (mapping_t run = pages_next_run(&audit->pages, 0); run.size;
         run = pages_next_run(&audit->pages, run.offset + run.size))
        if (!shared_file_copy(&audit->heap, old, (stretch_t){run.offset, run.offset + run.size}))
            return false;
    return true;
}

static bool move_to_new_process(audit_t *audit)
{
    end_process(audit);

    size_t heap_bytes = bytes_in_use(audit);
    size_t global_bytes = (size_t)audit->worker->orders.carried_bytes;
    char *globals = memcpy(allocate(global_bytes, 1), audit->worker->shared.carried, global_bytes);
    shared_file_t old = audit->heap;

    shared_file_unmap(&old); /* there may be no address space for two */

    bool moved = shared_file_open_in_pieces(&audit->heap, old.size) &&
                 start_process(audit, globals) && copy_heap(audit, &old, heap_bytes);

    audit->payloads.shift = (uintptr_t)audit->heap.bytes - (uintptr_t)audit->heap_start;
    shared_file_close(&old);
    return moved;
}

static bool check_before(audit_t *audit, uint32_t op)
{
    uint32_t block = audit->ops[op].block;

    if (audit->pass == PASS_LOCKSTEP)
        return payloads_before(&audit->payloads, op);
    if (block == NO_BLOCK)
        return true;

    uint64_t start = audit->addresses[block] - audit->heap_start;

    for (uint64_t offset = 0; offset < audit->ops[block].size; offset++) {
        unsigned char found = (unsigned char)audit->heap.bytes[start + offset];
        unsigned char wanted = (unsigned char)audit->shadow.bytes[start + offset];

        if (found != wanted) {
            audit->payloads.end = END_PAYLOAD_CHANGED;
            audit->payloads.damage = (damage_t){block, found, wanted, offset};
            return false;
        }
    }
    return true;
}

/* Only the last op of a batch has left its payload for us to check and fill. */
static bool check_after(audit_t *audit, uint32_t op, bool is_last)
{
    uint64_t start = audit->addresses[op] - audit->heap_start, size = audit->ops[op].size;

    if (size == 0)
        return true;
    if (audit->expected && start != audit->expected[op])
        return false;
    if ((start > audit->heap_break || size > audit->heap_break - start) &&
        !pages_cover(&audit->pages, start, size)) {
        audit->payloads.end = END_BAD_POINTER;
        return false;
    }
    if (audit->worker->orders.region)
        audit->heap_sizes[op] = audit->heap_peak = audit->heap_size =
            larger_of(audit->heap_size, start + size);
    if (audit->pass == PASS_UNFILLED)
        memcpy(audit->shadow.bytes + start, audit->heap.bytes + start, (size_t)size);
    else if (is_last)
        return payloads_after(&audit->payloads, op);
    else
        payloads_add(&audit->payloads, op);
    return true;
}

/* Puts the ops from `first` up to `end` before the worker, if the blocks they take are intact. */
static bool show_batch(audit_t *audit, uint32_t first, uint32_t end)
{
    exchange_t *exchange = &audit->worker->shared.mailbox->exchange;

    for (uint32_t op = first; op < end; op++)
        if (audit->ops[op].block < first && !check_before(audit, op))
            return false;
    for (uint32_t op = first; op < end; op++) {
        shown_op_t call = {.op = audit->ops[op]};
        uint32_t block = call.op.block;

        if (block < first)
            call.old_address = audit->addresses[block];
        if (block != NO_BLOCK)
            call.old_bytes = op == first ? op_kept_bytes(audit->ops, op) : audit->ops[block].size;
        exchange->calls[op - first] = call;
    }
    exchange->first = first;
    exchange->count = end - first;
    return true;
}

/* Returns whether the pass can go on. */
static bool take_batch(audit_t *audit, uint32_t first, uint32_t end)
{
    const volatile shown_op_t *call = audit->worker->shared.mailbox->exchange.calls;

    assert(first < end && end - first <= LONGEST_BATCH);
    audit->op = first;
    if (!audit->alive || !show_batch(audit, first, end) || !ask(audit))
        return false;
    for (uint32_t op = first; op < end; op++, call++) {
        uint32_t block = audit->ops[op].block;

        audit->op = op;
        take_sizes(audit, call);
        audit->addresses[op] = call->address;
        audit->heap_sizes[op] = audit->heap_size;
        audit->returned = op + 1;
        if (block != NO_BLOCK && block >= first)
            payloads_remove(&audit->payloads, block);
        if (!check_after(audit, op, op + 1 == end))
            return false;
    }
    return true;
}

static bool moves_before(const audit_t *audit, uint32_t op)
{
    for (size_t i = 0; i < MOVES; i++)
        if (audit->moves[i] == op)
            return true;
    return false;
}

/* The larger of the block that an op takes and the one that it asks for. */
static uint64_t bytes_at_stake(const op_t *ops, uint32_t op)
{
    if (ops[op].block == NO_BLOCK)
        return ops[op].size;
    return larger_of(ops[op].size, ops[ops[op].block].size);
}

/* Draws whether a batch ends just before this op. Only we know how to fill a giant payload. */
static bool ends_before(audit_t *audit, uint32_t op)
{
    uint64_t peak = job_peak_bytes(&audit->worker->plan.job);
    uint64_t bytes = larger_of(bytes_at_stake(audit->ops, op - 1), bytes_at_stake(audit->ops, op));

    if (!audit->expected || bytes >= MEM_GIANT)
        return true;
    return draw_between(&audit->dice, 0, peak) <=
           larger_of(peak / USUAL_BATCH, bytes * ENDS_FOR_THE_PEAK);
}

/* The op after the batch that starts at `first`. */
static uint32_t end_of_batch(audit_t *audit, uint32_t first)
{
    uint64_t limit = smaller_of(audit->worker->orders.length, (uint64_t)first + LONGEST_BATCH);
    uint32_t end = first + 1;

    while (end < limit && !moves_before(audit, end) && !ends_before(audit, end))
        end++;
    return end;
}

static bool run_trace(audit_t *audit)
{
    if (!start_process(audit, NULL))
        return false;

    /* Addresses only name places in our file, so any page will do for its start. */
    audit->heap_start = audit->worker->shared.mailbox->status.heap_start / PAGE * PAGE;
    audit->payloads.shift = (uintptr_t)audit->heap.bytes - (uintptr_t)audit->heap_start;
    for (uint32_t op = 0, end; op < audit->worker->orders.length; op = end) {
        if (moves_before(audit, op) && !move_to_new_process(audit))
            return false;
        end = end_of_batch(audit, op);
        if (!take_batch(audit, op, end))
            return true;
    }
    if (payloads_verify_all(&audit->payloads))
        audit->payloads.end = END_FINISHED;
    return true;
}

/* Of the worker's own status, only the way in which it died is of any use. */
static bool conclude(audit_t *audit)
{
    worker_t *worker = audit->worker;
    status_t *status = &worker->status;

    if (audit->alive) {
        end_process(audit);
        *status = (status_t){
            .phase = PHASE_CALL, .end = audit->payloads.end, .damage = audit->payloads.damage};
    } else {
        worker->answered = false;
        if (!worker_conclude(worker))
            return false;
    }
    worker->answered = status->end == END_FINISHED && audit->alive;
    status->op = audit->op;
    status->returned = audit->returned;
    status->heap_start = audit->heap_start;
    status->heap_size = audit->heap_size;
    status->heap_peak = audit->heap_peak;
    status->mapping_count = audit->mapping_count;
    worker->shared.mappings = worker->own_mappings;
    worker->shared.addresses = audit->addresses;
    worker->shared.heap_sizes = audit->heap_sizes;
    return true;
}

static bool run_audit(audit_t *audit)
{
    size_t size = ((size_t)heap_span(&audit->worker->orders) / PART_ALIGNMENT + 1) * PART_ALIGNMENT;

    assert(audit->worker->plan.job.kind == JOB_TRACE);
    if (!shared_file_open_in_pieces(&audit->heap, size))
        return false;
    if (audit->pass == PASS_UNFILLED && !shared_file_open_in_pieces(&audit->shadow, size))
        return false;
    return run_trace(audit) && conclude(audit);
}

/* One try at the whole trace. `audit` has its worker, and all that is left to chance. */
static bool try_audit(audit_t audit)
{
    enum { PADDING = 256 }; /* that the linker and the work meter may add to the globals */
    worker_t *worker = audit.worker;
    size_t length = (size_t)worker->orders.length;
    uint32_t *lists = allocate(2 * length, sizeof *lists);

    worker->orders.carried_bytes =
        sizeof(library_state_t) + CARRIED_MARGIN + worker->plan.build->symbols.data_bytes + PADDING;
    worker->own_log = allocate(2 * length, sizeof *worker->own_log);
    audit.addresses = worker->own_log;
    audit.heap_sizes = worker->own_log + length;
    audit.payloads = (payloads_t){.ops = audit.ops,
                                  .addresses = audit.addresses,
                                  .pass = 1,
                                  .live = lists,
                                  .position = lists + length};
    audit.payloads.is_sparse = worker->orders.heap_limit > MEM_SPARSE_LIMIT;
    audit.pages = pages_start(&worker->orders);
    worker->own_mappings = allocate((size_t)mapping_limit(&worker->orders) + 1, sizeof(mapping_t));

    bool ran = run_audit(&audit);

    shared_file_close(&audit.heap);
    shared_file_close(&audit.shadow);
    pages_free(&audit.pages);
    release(lists);
    return ran;
}

/* One op in each equal part of the trace's first nine tenths, so that a loss has time to show. */
static void choose_moves(uint64_t moves[MOVES], uint64_t length, dice_t *dice)
{
    uint64_t part = length * 9 / 10 / MOVES + 1;

    for (size_t i = 0; i < MOVES; i++)
        moves[i] = 1 + i * part + draw_between(dice, 0, part - 1);
}

bool replay_in_lockstep(worker_t *worker, pass_t pass)
{
    const worker_t fresh = *worker;
    uint64_t moves[MOVES];
    audit_t audit = {.worker = worker,
                     .pass = pass,
                     .ops = worker->plan.job.trace->ops,
                     .expected = worker->plan.expected,
                     .moves = moves};

    assert(pass == PASS_LOCKSTEP || !audit.expected);
    if (getrandom(&audit.dice, sizeof audit.dice, 0) < 0)
        return fail_errno("cannot get random numbers");
    choose_moves(moves, worker->orders.length, &audit.dice);
    if (!try_audit(audit))
        return false;
    if (worker->answered || !audit.expected)
        return true;

    /* With the same moves, so that a second try is no second chance to slip between them. */
    worker_close(worker);
    *worker = fresh;
    audit.expected = NULL;
    return try_audit(audit);
}
