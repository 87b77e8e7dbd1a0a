/* The process may be ended after any answer, so each one comes with a copy of the globals. */
#include "lockstep.h"

#include <string.h>

#include "../run/futex.h"
#include "dialect.h"
#include "ending.h"
#include "steady.h"
#include "system/heap.h"
#include "timed.h"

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

void lockstep_pass(pass_t pass)
{
    exchange_t *exchange = &shared.mailbox->exchange;

    for (uint32_t question = 1;; question++) {
        carry(true);
        exchange->heap_break = heap_break();
        exchange->answered = question;
        if (exchange->judge_waits)
            futex_wake(&exchange->answered);
        for (uint32_t asked = exchange->asked; asked <= question; asked = exchange->asked)
            futex_wait(&exchange->asked, asked, NULL);

        char *old = (char *)(uintptr_t)exchange->old_address;

        status->op = exchange->index;
        status->phase = PHASE_CALL;
        if (pass == PASS_UNFILLED && exchange->kept_bytes)
            mark_payload(old, exchange->kept_bytes, (uint32_t)exchange->index);
        exchange->address = (uintptr_t)allocator_call(&exchange->op, old, exchange->kept_bytes);
        status->phase = PHASE_DRIVER;
    }
}
