/* Tells the judge where the allocator was when a signal, or a call of exit, ended it. */
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <unwind.h>

#include "worker.h"

/* Each frame is stored at once, since unwinding a smashed stack can itself crash. */
static _Unwind_Reason_Code record_frame(struct _Unwind_Context *context, void *unused)
{
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);

    (void)unused;
    if (status->frame_count >= MAX_FRAMES)
        return _URC_END_OF_STACK;
    /* A return address may belong to the next line; the byte before it is in the call. */
    status->frames[status->frame_count] = interrupted ? address : address - 1;
    status->frame_count++;
    return _URC_NO_REASON;
}

void record_stack(void)
{
    status->frame_count = 0;
    _Unwind_Backtrace(record_frame, NULL);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    status->code = (uint32_t)number;
    status->address = (uintptr_t)info->si_addr;
    end_pass(number == SIGNAL_TO_STOP ? END_STOPPED : END_SIGNAL);
}

void catch_crashes(void)
{
    static const int numbers[] = {SIGSEGV, SIGBUS,  SIGILL,        SIGFPE,
                                  SIGABRT, SIGTRAP, SIGNAL_TO_STOP};
    static char spare_stack[1 << 17]; /* the usual one may be what overflowed */
    stack_t stack = {.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};

    sigaltstack(&stack, NULL);
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++)
        sigaction(numbers[i], &action, NULL);
    atexit(record_stack);
}

#ifndef __GLIBC__
/*
 * musl-gcc borrows the unwinder of a compiler that was built for glibc. That unwinder asks this
 * function of glibc's where the unwind tables for an address are.
 */
typedef struct {
    unsigned long long flags;
    void *map_start, *map_end, *link_map, *tables;
} found_object_t;

static int find_tables(struct dl_phdr_info *object, size_t size, void *context)
{
    found_object_t *found = context;
    uintptr_t wanted = (uintptr_t)found->map_start - object->dlpi_addr;
    bool is_here = false;

    (void)size;
    found->tables = NULL;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];

        is_here |= part->p_type == PT_LOAD && wanted - part->p_vaddr < part->p_memsz;
        if (part->p_type == PT_GNU_EH_FRAME)
            found->tables = (void *)(object->dlpi_addr + part->p_vaddr);
    }
    return is_here;
}

int _dl_find_object(void *address, found_object_t *found);
int _dl_find_object(void *address, found_object_t *found)
{
    *found = (found_object_t){.map_start = address};
    return dl_iterate_phdr(find_tables, found) ? 0 : -1;
}
#endif
