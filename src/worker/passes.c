/* The three ways to replay a trace. */
#include "worker.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* ---- Checked ---- */

/* Replays a trace, filling and verifying each payload, on a heap that traps stray accesses. */

/* How far past the break to look for a stray write after each op. mem_sbrk looks at the rest. */
enum { NEAR_BREAK = 64 };

/* The replay loop is part of a timed pass, so it is part of the count too. */
enum { WORK_OF_A_CALL = 4 };

/* Under --without-realloc, our copy costs what the allocator's own memcpy would. */
enum { BYTES_FOR_A_UNIT = 32 };

static payloads_t payloads;

__attribute__((noinline)) void before_failing_op(void)
{
    __asm__ volatile(""); /* or the call would be optimized away */
}

void pause_if_at(uint64_t op)
{
    if (pass_number == orders.extras.stop_pass && op == orders.extras.stop_op)
        before_failing_op();
}

void stop_before(uintptr_t op)
{
    orders.extras.stop_pass = pass_number;
    orders.extras.stop_op = op - 1;
}

const payloads_t *live_payloads(void)
{
    return &payloads;
}

static void start_payloads(void)
{
    /* Not from malloc, which may be the very allocator on trial. */
    if (!payloads.live) {
        payloads.live = reserve_zeros(2 * (size_t)orders.length * sizeof *payloads.live);
        payloads.position = payloads.live + orders.length;
    }
    payloads.ops = shared.ops;
    payloads.addresses = shared.addresses;
    payloads.pass = pass_number;
    payloads.is_sparse = orders.heap_limit > MEM_SPARSE_LIMIT;
    payloads.live_count = 0;
}

/* Ends the pass if a check of the payloads failed. */
static void require_intact(bool intact)
{
    if (intact)
        return;
    status->damage = payloads.damage;
    end_pass(payloads.end);
}

static void look_past_break(size_t bytes)
{
    const char *written = mem_look_past_break(bytes).address;

    if (written) {
        status->address = (uintptr_t)written;
        end_pass(END_STRAY_WRITE);
    }
}

static void run_checker(uint64_t ops_done)
{
    status->phase = PHASE_CHECKER;

    bool sound = allocator_check(ops_done);

    status->phase = PHASE_DRIVER;
    if (!sound)
        end_pass(END_CHECKER_FAILED);
    require_intact(payloads_verify_all(&payloads));
}

static void checked_op(uint32_t index)
{
    const op_t *op = &shared.ops[index];
    uint64_t kept = op->block == NO_BLOCK ? 0 : op_kept_bytes(shared.ops, index);

    op_t call = *op;

    if (index == orders.extras.padded_op)
        call.size += orders.extras.padding;
    status->op = index;
    require_intact(payloads_before(&payloads, index));
    watch_before_op(index);
    pause_if_at(index);

    status->phase = PHASE_CALL;
    shared.addresses[index] = (uintptr_t)allocator_call(&call, payload_of(op->block), kept);
    status->phase = PHASE_DRIVER;
    if (orders.without_realloc && kept)
        work_done += WORK_OF_A_CALL + kept / BYTES_FOR_A_UNIT;
    heap_note_payload(payload_of(index), op->size);
    shared.heap_sizes[index] = heap_size();
    status->returned = index + 1;
    accesses_end_call(shared.addresses[index]);

    look_past_break(NEAR_BREAK);
    if (op->size && !in_heap(payload_of(index), op->size))
        end_pass(END_BAD_POINTER);
    require_intact(payloads_after(&payloads, index));
    if (watch_after_op(index))
        require_intact(payloads_verify_all(&payloads));
}

static void count_call(uint64_t work)
{
    if (work > status->worst_call) {
        status->worst_call = work;
        status->worst_op = status->op;
    }
    tally_move_to(NULL);
    meter_end_call();
    work_done += WORK_OF_A_CALL;
    if (orders.work_limit && work_done > orders.work_limit)
        end_pass(END_OVERWORKED);
}

void checked_pass(pass_t pass)
{
    start_payloads();
    look_past_break(SIZE_MAX);
    if (pass == PASS_DEEP)
        run_checker(0);
    status->size_after_init = heap_size();
    status->mappings_of_init = status->mapping_count;
    if (pass == PASS_MAPPED)
        map_after_init(&payloads);
    for (uint32_t i = 0, count = pass_length(); i < count; i++) {
        uint64_t work_before = work_done;

        if (i > 0 && i == orders.extras.map_from) /* a page tells of its own ops' peak */
            mem_state.peak = mem_heapsize();
        if (pass == PASS_EXPLAINED)
            fputs(END_OF_OP, stdout);
        checked_op(i);
        count_call(work_done - work_before);
        if (i + 1 == count)
            plant_patches();
        if (pass == PASS_DEEP)
            run_checker(i + 1);
        if (pass == PASS_MAPPED)
            map_after(i + 1, &payloads);
        accesses_check_walk(&payloads);
    }
    look_past_break(SIZE_MAX);
    require_intact(payloads_verify_all(&payloads));
    status->work = work_done;
    if (pass == PASS_BREAKDOWN)
        walk_add_up(&payloads);
    if (orders.extras.explain_heap)
        walk_print(&payloads);
}

/* ---- Timed ---- */

/* The timed loop, which is the same for every allocator. It logs addresses, to be judged too. */

/* Takes a large block, and gives it back with its pages in place. */
static void warm_large_block(void)
{
    size_t size = (size_t)orders.extras.prefault + 1;
    char *block = needed(mm_malloc(size));
    size_t head = (uintptr_t)block % mem_pagesize();

    madvise(block - head, head + size, POPULATE_WRITE);
    mm_free(memset(block, 1, size));
}

/* It takes and gives back the blocks of the trace that it was shown, between two large ones. */
static void warm_up_foreign(void)
{
    size_t count = 0;

    allocator_init();
    warm_large_block();
    for (; count < orders.length && shared.ops[count].size; count++) {
        char *payload = needed(mm_malloc((size_t)shared.ops[count].size));

        shared.addresses[count] = (uintptr_t)memset(payload, 1, (size_t)shared.ops[count].size);
    }
    while (count > 0)
        mm_free(payload_of((uint32_t)--count));
    warm_large_block(); /* which has libc merge them again */
}

void warm_up(void)
{
    for (const volatile char *code = __executable_start; code < etext; code += 64)
        (void)*code;
    memset(shared.addresses, 0, (size_t)orders.length * sizeof *shared.addresses);
    if (orders.foreign)
        warm_up_foreign();
}

/* Marks one of the `kept` bytes that the realloc at `op` must carry. Returns its offset. */
static size_t mark_payload(char *payload, uint64_t kept, uint32_t op)
{
    uint32_t random = (op + (uint32_t)orders.extras.salt) * 2654435761U;
    size_t offset = (size_t)((uint64_t)random * (uint32_t)kept >> 32);

    payload[offset] = (char)(random >> 8 | 1);
    return offset;
}

/* Payloads are not filled, so one byte stands for them: a realloc must not skip its copy. */
static char *spot_checked_realloc(uint32_t index)
{
    const op_t *op = &shared.ops[index];
    char *old = payload_of(op->block);
    uint64_t kept = op_kept_bytes(shared.ops, index);

    if (!kept)
        return allocator_call(op, old, kept);

    size_t offset = mark_payload(old, kept, index);
    char mark = old[offset];
    char *moved = allocator_call(op, old, kept);

    if (moved && moved[offset] != mark) {
        shared.addresses[index] = (uintptr_t)moved;
        status->returned = index + 1;
        status->damage = (damage_t){.block = index,
                                    .found = (unsigned char)moved[offset],
                                    .wanted = (unsigned char)mark,
                                    .offset = offset};
        end_pass(END_REALLOC_LOST);
    }
    return moved;
}

void timed_pass(void)
{
    /* Copies, which can stay in registers across the calls. */
    volatile uint64_t *progress = &status->op;
    const op_t *op = shared.ops;
    uint64_t *log = shared.addresses;
    uint32_t count = pass_length();

    status->phase = PHASE_CALL;
    for (uint32_t i = 0; i < count; i++, op++) {
        *progress = i;
        if (op->kind == OP_MALLOC && !op->aligned)
            log[i] = (uintptr_t)mm_malloc((size_t)op->size);
        else if (op->kind == OP_REALLOC && op->block != NO_BLOCK)
            log[i] = (uintptr_t)spot_checked_realloc(i);
        else
            log[i] = (uintptr_t)allocator_call(op, payload_of(op->block), 0);
    }
    status->phase = PHASE_DRIVER;
    status->returned = count;
    for (uint32_t i = 0; orders.region && i < count; i++)
        heap_note_payload(payload_of(i), shared.ops[i].size);
}

void copying_pass(void)
{
    char *heap = mem_heap_lo();
    const uint64_t *offsets = shared.addresses;

    for (uint32_t i = 0; i < orders.length; i++) {
        uint32_t block = shared.ops[i].block;
        uint64_t kept = block == NO_BLOCK ? 0 : op_kept_bytes(shared.ops, i);

        if (kept && offsets[i] != offsets[block]) {
            size_t marked = mark_payload(heap + offsets[block], kept, i);
            volatile char *moved = memmove(heap + offsets[i], heap + offsets[block], (size_t)kept);

            (void)moved[marked];
        }
    }
}

/* ---- In lockstep ---- */

/* The process may be ended after any answer, so each one comes with a copy of the globals. */

/* Copies all that is carried to the next process into the shared file, or else out of it. */
static void carry(bool outwards)
{
    char *heap = mem_heap_lo();
    const span_t spans[] = {{(char *)&library_state, (char *)(&library_state + 1)},
                            {orders.lenient ? heap - CARRIED_MARGIN : heap, heap},
                            GLOBALS[0],
                            GLOBALS[1]};
    char *copy = shared.carried;

    for (size_t i = 0; i < sizeof spans / sizeof spans[0]; i++) {
        size_t size = (uintptr_t)spans[i].end - (uintptr_t)spans[i].start;

        if (size && outwards)
            memcpy(copy, spans[i].start, size);
        else if (size)
            memcpy(spans[i].start, copy, size);
        copy += size;
    }
}

void lockstep_resume(void)
{
    const mapping_t *runs = shared.mappings + mapping_limit(&orders) - orders.resumed_mappings;

    if (orders.resumed_break && !orders.region &&
        mem_sbrk((intptr_t)orders.resumed_break) == (void *)-1)
        end_pass(END_SYSTEM);
    for (size_t i = 0; i < orders.resumed_mappings; i++)
        if (!mem_map_at((size_t)runs[i].offset, (size_t)runs[i].size))
            end_pass(END_SYSTEM);
    carry(false);
    steady_resume();
}

static void note_heap(shown_op_t *call)
{
    call->heap_break = heap_break();
    call->mapping_count = status->mapping_count;
}

/*
 * Calls the allocator further down the stack than our own code goes. So what it finds in a variable
 * that it never set does not depend on where a batch began.
 */
__attribute__((noinline)) static char *call_apart(const op_t *op, char *old, uint64_t kept)
{
    char gap[8192];
    char *payload = allocator_call(op, old, kept);

    __asm__ volatile("" : : "r"(gap)); /* or the gap would be optimized away */
    return payload;
}

/* Whether a new payload holds what it must start with. If so, fills it as the judge would. */
static bool check_and_fill(const op_t *op, uint32_t index, char *payload, uint64_t kept)
{
    if (op->size == 0)
        return true;
    if (!in_heap(payload, op->size))
        return false;
    if (op->kind == OP_CALLOC && !is_all_zero(payload, (size_t)op->size))
        return false;
    if (!pattern_is_in(payload, (size_t)kept, op->block, pass_number))
        return false;
    pattern_put(payload, (size_t)op->size, index, pass_number);
    return true;
}

/* A fault in a payload needs no details: the judge will find it again, one op at a time. */
static void answer_call(exchange_t *exchange, uint32_t place, pass_t pass)
{
    shown_op_t *call = &exchange->calls[place];
    const op_t *op = &call->op;
    uint32_t index = exchange->first + place;
    uint64_t kept = call->old_bytes < op->size ? call->old_bytes : op->size;
    char *old = (char *)(uintptr_t)call->old_address;

    if (op->block != NO_BLOCK && op->block >= exchange->first)
        old = (char *)(uintptr_t)exchange->calls[op->block - exchange->first].address;
    status->op = index;
    if (place > 0 && !pattern_is_in(old, (size_t)call->old_bytes, op->block, pass_number))
        end_pass(END_PAYLOAD_CHANGED);
    if (pass == PASS_UNFILLED && kept)
        mark_payload(old, kept, index);
    status->phase = PHASE_CALL;

    char *payload = call_apart(op, old, kept);

    status->phase = PHASE_DRIVER;
    call->address = (uintptr_t)payload;
    note_heap(call);
    if (place + 1 < exchange->count && !check_and_fill(op, index, payload, kept))
        end_pass(END_PAYLOAD_CHANGED);
}

void lockstep_pass(pass_t pass)
{
    exchange_t *exchange = &shared.mailbox->exchange;

    note_heap(&exchange->start);
    for (uint32_t question = 1;; question++) {
        carry(true);
        exchange->answered = question;
        if (exchange->judge_waits)
            futex_wake(&exchange->answered);
        for (uint32_t asked = exchange->asked; asked <= question; asked = exchange->asked)
            futex_wait(&exchange->asked, asked, NULL);
        for (uint32_t place = 0; place < exchange->count; place++)
            answer_call(exchange, place, pass);
    }
}
