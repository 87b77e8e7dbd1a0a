/*
 * A pass of several threads. Each makes its own calls, in order, and waits for another only where
 * the job says so. A block is checked as soon as it is returned, so that the pass ends while the
 * steps that led to a fault are still the latest.
 */
#include "cores.h"

enum { COST_OF_CALL = 4 };

static payloads_t crews_payloads;
static uint8_t *bytes_in_use; /* a bit for each byte of the heap */
static uint64_t live_payload;

/* For each op. */
static struct op_state {
    bool is_awaited, is_done;
    uint32_t handover; /* if it is awaited */
} * op_states;

/* What an op leaves for the threads that wait for it. */
static struct handover {
    vector_clock_t order;
    uint64_t time;
} * handovers;

/* ---- The checks ---- */

/* Flips the bits of a block's payload. Returns whether any of them was set. */
static bool flip_bytes(uint32_t block)
{
    size_t start = (size_t)(payload_of(block) - (char *)mem_heap_lo());
    size_t end = start + (size_t)shared.ops[block].size;
    bool was_set = false;

    while (start < end) {
        size_t count = end - start < 8 - start % 8 ? end - start : 8 - start % 8;
        uint8_t bits = (uint8_t)(((1U << count) - 1) << start % 8);

        was_set |= (bytes_in_use[start / 8] & bits) != 0;
        bytes_in_use[start / 8] ^= bits;
        start += count;
    }
    return was_set;
}

static _Noreturn void end_with_overlap(uint32_t op)
{
    uint64_t start = shared.addresses[op], end = start + shared.ops[op].size;

    for (uint32_t i = 0; i < crews_payloads.live_count; i++) {
        uint32_t other = crews_payloads.live[i];

        if (shared.addresses[other] < end &&
            start < shared.addresses[other] + shared.ops[other].size)
            status->damage.block = other;
    }
    end_pass(END_OVERLAP);
}

static void require_payloads(bool intact)
{
    status->damage = crews_payloads.damage;
    if (!intact)
        end_pass(crews_payloads.end);
}

/* A program reads a block before it lets go of it, and writes one that it gets. */
static void touch_payload(uint32_t block, deed_t deed)
{
    core_touch(payload_of(block), deed);
    core_touch(payload_of(block) + shared.ops[block].size - 1, deed);
}

static void let_go_of_block(uint32_t op)
{
    uint32_t block = shared.ops[op].block;

    require_payloads(payloads_before(&crews_payloads, op));
    if (block == NO_BLOCK || shared.ops[block].size == 0)
        return;
    flip_bytes(block);
    touch_payload(block, DEED_READ);
    live_payload -= shared.ops[block].size;
}

static void take_block(uint32_t op)
{
    uint64_t size = shared.ops[op].size, alignment = op_alignment(&shared.ops[op]);

    status->address = (uintptr_t)mem_look_past_break(64).address;
    if (status->address)
        end_pass(END_STRAY_WRITE);
    if (size == 0)
        return;
    if (!in_heap(payload_of(op), size))
        end_pass(END_BAD_POINTER);
    if (shared.addresses[op] % (alignment > orders.alignment ? alignment : orders.alignment))
        end_pass(END_MISALIGNED);
    if (flip_bytes(op))
        end_with_overlap(op);
    require_payloads(payloads_after(&crews_payloads, op));
    heap_note_payload(payload_of(op), size);
    touch_payload(op, DEED_WRITE);
    live_payload += size;
    if (live_payload > CREW_LOG->peak_payload)
        CREW_LOG->peak_payload = live_payload;
}

/* ---- A thread ---- */

static void await_op(uint32_t other)
{
    const struct handover *handover = &handovers[op_states[other].handover];

    if (!op_states[other].is_done)
        core_wait(WAITS_FOR_OP, other);
    order_acquire(&handover->order);
    if (me->now < handover->time)
        me->now = handover->time;
}

static void hand_over(uint32_t op)
{
    struct handover *handover = &handovers[op_states[op].handover];

    order_release(&handover->order);
    handover->time = me->now;
    op_states[op].is_done = true;
    core_wake(WAITS_FOR_OP, op, MOST_CORES);
}

static void make_call(uint32_t index)
{
    const op_t *op = &shared.ops[index];
    uint64_t kept = op->block == NO_BLOCK ? 0 : op_kept_bytes(shared.ops, index);

    status->op = me->op = index;
    if (shared.turns[index].after != NO_BLOCK)
        await_op(shared.turns[index].after);
    let_go_of_block(index);
    pause_if_at(index);
    shared.addresses[index] = (uintptr_t)allocator_call(op, payload_of(op->block), kept);
    me->now += COST_OF_CALL;
    take_block(index);
    core_finish_op();
    if (op_states[index].is_awaited)
        hand_over(index);
}

static void make_own_calls(void)
{
    for (uint32_t i = 0; i < orders.length; i++)
        if (shared.turns[i].thread == me->number)
            make_call(i);
    if (me->now > CREW_LOG->time)
        CREW_LOG->time = me->now;
    CREW_LOG->busy_time += me->now;
    keys_destroy();
}

/* ---- The pass ---- */

static void prepare_ops(void)
{
    size_t length = (size_t)orders.length;
    uint32_t *lists = reserve_zeros(2 * length * sizeof *lists), count = 0;

    crews_payloads = (payloads_t){.ops = shared.ops,
                                  .addresses = shared.addresses,
                                  .pass = pass_number,
                                  .live = lists,
                                  .position = lists + length};
    bytes_in_use = reserve_zeros((size_t)(heap_span(&orders) / 8) + MEM_MARGIN);
    op_states = reserve_zeros(length * sizeof *op_states);
    for (size_t i = 0; i < length; i++)
        if (shared.turns[i].after != NO_BLOCK && !op_states[shared.turns[i].after].is_awaited)
            op_states[shared.turns[i].after] = (struct op_state){true, false, count++};
    handovers = reserve_zeros((count + 1) * sizeof *handovers);
}

void threads_pass(pass_t pass)
{
    prepare_ops();
    status->phase = PHASE_CALL;
    cores_run(make_own_calls);
    status->op = orders.length - 1;
    status->returned = orders.length;
    require_payloads(payloads_verify_all(&crews_payloads));
    if (pass == PASS_DEEP) { /* only now is no call half done */
        races_start_checker();
        status->phase = PHASE_CHECKER;
        if (!allocator_check(0))
            end_pass(END_CHECKER_FAILED);
    }
    status->phase = PHASE_DRIVER;
}
