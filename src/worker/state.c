/* Maps the memory that the judge shares. */
#include "state.h"

#include <sys/mman.h>
#include <unistd.h>

orders_t orders;
shared_t shared;
volatile status_t *status;
uint32_t pass_number;

/* The linker marks the ends of the allocator's two sections of data, if it has them. */
extern char __start_mm_data[] __attribute__((weak)), __stop_mm_data[] __attribute__((weak));
extern char __start_mm_bss[] __attribute__((weak)), __stop_mm_bss[] __attribute__((weak));

const span_t GLOBALS[GLOBAL_SPANS] = {{__start_mm_data, __stop_mm_data},
                                      {__start_mm_bss, __stop_mm_bss}};

bool state_attach(int file)
{
    if (pread(file, &orders, sizeof orders, 0) != sizeof orders)
        return false;

    layout_t layout = shared_layout(&orders);
    int populate = orders.extras.access_limit ? 0 : MAP_POPULATE; /* that log is mostly unused */
    char *start =
        mmap(NULL, (size_t)layout.size, PROT_READ | PROT_WRITE, MAP_SHARED | populate, file, 0);

    if (start == MAP_FAILED)
        return false;
    close(file);
    shared = shared_parts(start, &orders);
    status = &shared.mailbox->status;
    return mprotect(start + layout.input, (size_t)(layout.log - layout.input), PROT_READ) == 0;
}

bool is_failing_pass(void)
{
    return orders.extras.fails_there && pass_number == orders.extras.stop_pass;
}

uint32_t pass_length(void)
{
    if (!is_failing_pass())
        return (uint32_t)orders.length;
    return orders.extras.stop_op == STOP_AT_INIT ? 0 : (uint32_t)orders.extras.stop_op + 1;
}

bool in_heap(const char *payload, uint64_t size)
{
    if (orders.foreign)
        return payload != NULL;
    return size <= SIZE_MAX && mem_holds(payload, (size_t)size);
}

uint64_t nanoseconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
