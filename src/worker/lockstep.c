/* The process may be ended after any answer, so each one comes with a copy of the globals. */
#include "lockstep.h"

#include <string.h>

#include "../run/futex.h"
#include "dialect.h"
#include "ending.h"
#include "steady.h"
#include "timed.h"

/* The linker marks the ends of the allocator's two sections of data, if it has them. */
extern char __start_mm_data[] __attribute__((weak)), __stop_mm_data[] __attribute__((weak));
extern char __start_mm_bss[] __attribute__((weak)), __stop_mm_bss[] __attribute__((weak));

/* Copies all that is carried to the next process into the shared file, or else out of it. */
static void carry(bool outwards)
{
    char *const starts[] = {(char *)&library_state, __start_mm_data, __start_mm_bss};
    char *const ends[] = {(char *)(&library_state + 1), __stop_mm_data, __stop_mm_bss};
    char *copy = shared.carried;

    for (size_t i = 0; i < sizeof starts / sizeof starts[0]; i++) {
        size_t size = (uintptr_t)ends[i] - (uintptr_t)starts[i];

        if (size && outwards)
            memcpy(copy, starts[i], size);
        else if (size)
            memcpy(starts[i], copy, size);
        copy += size;
    }
}

void lockstep_resume(void)
{
    if (mem_sbrk((intptr_t)orders.resumed_heap_size) == (void *)-1)
        end_pass(END_SYSTEM);
    carry(false);
    steady_resume();
}

void lockstep_pass(pass_t pass)
{
    exchange_t *exchange = &shared.mailbox->exchange;

    for (uint32_t question = 1;; question++) {
        carry(true);
        exchange->heap_size = mem_heapsize();
        exchange->answered = question;
        futex_wake(&exchange->answered);
        for (uint32_t asked = exchange->asked; asked <= question; asked = exchange->asked)
            futex_wait(&exchange->asked, asked, NULL);

        char *old = (char *)(uintptr_t)exchange->old_address;

        status->op = exchange->index;
        status->phase = PHASE_CALL;
        if (pass == PASS_UNFILLED && exchange->kept_bytes)
            mark_payload(old, exchange->kept_bytes, (uint32_t)exchange->index);
        exchange->address = (uintptr_t)allocator_call(&exchange->op, old);
        status->phase = PHASE_DRIVER;
    }
}
