/*
 * Tells the judge where the allocator was when a signal, or a call of exit, ended it. The shim of
 * `mdriver exec` uses this too.
 */
#include "worker.h"

#include <assert.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unwind.h>

static bool stack_is_final; /* so that record_stack leaves it alone */

/* ---- Getting a stack on musl ---- */

#ifndef __GLIBC__
/* musl has no unwind tables, so the stack is recorded before going in. */
void abort(void)
{
    record_stack();
    stack_is_final = true;
    raise(SIGABRT);
    _Exit(1);
}

void __assert_fail(const char *condition, const char *file, int line, const char *function)
{
    fprintf(stderr, "%s:%d: %s: Assertion `%s' failed.\n", file, line, function, condition);
    abort();
}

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

/* ---- Signals ---- */

static void (*end_process)(end_t end);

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
    if (stack_is_final)
        return;
    status->frame_count = 0;
    _Unwind_Backtrace(record_frame, NULL);
}

static fault_kind_t access_of(const siginfo_t *info, const ucontext_t *context)
{
    if (info->si_code == SI_KERNEL)
        return FAULT_GARBAGE;
#if defined(__x86_64__) || defined(__i386__)
    enum { PAGE_FAULT = 14, ERROR_WRITE = 1 << 1, ERROR_FETCH = 1 << 4 };
    const greg_t *registers = context->uc_mcontext.gregs;

    if (info->si_code <= 0 || registers[REG_TRAPNO] != PAGE_FAULT)
        return FAULT_UNKNOWN;
    if (registers[REG_ERR] & ERROR_FETCH)
        return FAULT_JUMP;
    return registers[REG_ERR] & ERROR_WRITE ? FAULT_WRITE : FAULT_READ;
#else
    (void)context;
    return FAULT_UNKNOWN;
#endif
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    status->code = (uint64_t)number;
    status->access = access_of(info, context);
    /* A signal that was sent, as by abort, has a process id where a fault has its address. */
    status->address = info->si_code > 0 ? (uintptr_t)info->si_addr : 0;
    if (number == SIGNAL_TO_STOP)
        end_process(END_STOPPED);
    if (info->si_code <= 0 && info->si_pid != syscall(SYS_getpid))
        end_process(END_KILLED);
    end_process(END_SIGNAL);
}

void catch_crashes(void (*end)(end_t))
{
    static const int numbers[] = {SIGSEGV, SIGBUS,  SIGILL,        SIGFPE,
                                  SIGABRT, SIGTRAP, SIGNAL_TO_STOP};
    static char spare_stack[1 << 17]; /* the usual one may be what overflowed */
    stack_t stack = {.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};

    end_process = end;
    sigaltstack(&stack, NULL);
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++)
        sigaction(numbers[i], &action, NULL);
    atexit(record_stack);
}
