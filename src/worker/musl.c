/* What it takes to get a stack on musl. */
#include <assert.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "crash.h"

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
