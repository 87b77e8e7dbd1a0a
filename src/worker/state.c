/* Maps the memory that the judge shares. */
#include "state.h"

#include <sys/mman.h>
#include <unistd.h>

orders_t orders;
shared_t shared;
volatile status_t *status;
uint32_t pass_number;

bool state_attach(int file)
{
    if (pread(file, &orders, sizeof orders, 0) != sizeof orders)
        return false;

    layout_t layout = shared_layout(&orders);
    char *start =
        mmap(NULL, (size_t)layout.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);

    if (start == MAP_FAILED)
        return false;
    close(file);
    shared = shared_parts(start, &orders);
    status = &shared.mailbox->status;
    return mprotect(start + layout.input, (size_t)(layout.log - layout.input), PROT_READ) == 0;
}

bool in_heap(const char *payload, uint64_t size)
{
    uintptr_t offset = (uintptr_t)payload - (uintptr_t)mem_heap_lo();

    if (orders.foreign)
        return payload != NULL;
    return offset <= mem_heapsize() && size <= mem_heapsize() - offset;
}
