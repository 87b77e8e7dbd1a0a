/* Tells the judge where the allocator was when a signal ended it. */
#include <signal.h>

#include "worker.h"

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    status->code = (uint32_t)number;
    status->address = (uintptr_t)info->si_addr;
    end_pass(END_SIGNAL);
}

void catch_crashes(void)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    static char spare_stack[1 << 17]; /* the usual one may be what overflowed */
    stack_t stack = {.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};

    sigaltstack(&stack, NULL);
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++)
        sigaction(numbers[i], &action, NULL);
}
