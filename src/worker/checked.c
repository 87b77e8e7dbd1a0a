/* Replays a trace, filling and verifying each payload, on a heap that traps stray accesses. */
#include "checked.h"

#include <stdio.h>
#include <sys/mman.h>

#include "accesses.h"
#include "dialect.h"
#include "ending.h"
#include "map.h"
#include "meter/meter.h"
#include "meter/tally.h"
#include "system/heap.h"
#include "walk.h"
#include "watch.h"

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

static void start_payloads(void)
{
    /* Not from malloc, which may be the very allocator on trial. */
    if (!payloads.live) {
        uint32_t *lists = mmap(NULL, 2 * (size_t)orders.length * sizeof *lists,
                               PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        payloads.live = needed(lists == MAP_FAILED ? NULL : lists);
        payloads.position = lists + orders.length;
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

static void look_past_break(size_t reach)
{
    const char *stray = mem_report(reach)->stray;

    if (stray) {
        status->address = (uintptr_t)stray;
        end_pass(END_STRAY_WRITE);
    }
}

static void run_checker(uint64_t ops_done)
{
    uint64_t work = work_done; /* checking is free */

    status->phase = PHASE_CHECKER;

    bool sound = allocator_check(ops_done);

    work_done = work;
    status->phase = PHASE_DRIVER;
    if (!sound)
        end_pass(END_CHECKER_FAILED);
    require_intact(payloads_verify_all(&payloads));
}

static void checked_op(uint32_t index)
{
    const op_t *op = &shared.ops[index];
    uint64_t kept = op->block == NO_BLOCK ? 0 : op_kept_bytes(shared.ops, index);

    status->op = index;
    require_intact(payloads_before(&payloads, index));
    watch_before_op(index);
    pause_if_at(index);

    status->phase = PHASE_CALL;
    shared.addresses[index] = (uintptr_t)allocator_call(op, payload_of(op->block), kept);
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

        if (pass == PASS_EXPLAINED)
            fputs(END_OF_OP, stdout);
        checked_op(i);
        count_call(work_done - work_before);
        if (pass == PASS_DEEP)
            run_checker(i + 1);
        if (pass == PASS_MAPPED)
            map_after(i + 1, &payloads);
    }
    look_past_break(SIZE_MAX);
    require_intact(payloads_verify_all(&payloads));
    status->work = work_done;
    if (pass == PASS_BREAKDOWN)
        walk_add_up(&payloads);
    if (orders.extras.explain_heap)
        walk_print(&payloads);
}
