/*
 * The system's calls for memory, on the simulated heap. They fail as Linux's do. Only anonymous
 * memory is offered, at a place of our choosing unless the one that is suggested is free.
 */
#include "worker.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static void *refuse(int error)
{
    errno = error;
    return MAP_FAILED;
}

void *simulated_sbrk(intptr_t increment)
{
    return mem_sbrk(increment);
}

int simulated_brk(void *end)
{
    uintptr_t old_end = (uintptr_t)mem_heap_hi() + 1;

    return mem_sbrk((intptr_t)((uintptr_t)end - old_end)) == (void *)-1 ? -1 : 0;
}

/* A private mapping of /dev/zero is an old way to ask for anonymous memory. No other file opens. */
enum { ZERO_FILE = 1000 };

int simulated_open(const char *path, int flags, ...)
{
    (void)flags;
    if (strcmp(path, "/dev/zero") == 0)
        return ZERO_FILE;
    errno = EACCES;
    return -1;
}

int simulated_open64(const char *path, int flags, ...)
{
    return simulated_open(path, flags);
}

int simulated_close(int file)
{
    if (file == ZERO_FILE)
        return 0;
    errno = EBADF;
    return -1;
}

void *simulated_mmap(void *place, size_t size, int protection, int flags, int file, off_t offset)
{
    return simulated_mmap64(place, size, protection, flags, file, offset);
}

void *simulated_mmap64(void *place, size_t size, int protection, int flags, int file,
                       int64_t offset)
{
    (void)protection, (void)offset;
    if (!(flags & MAP_ANONYMOUS) && file != ZERO_FILE)
        return refuse(EBADF);
    if (size == 0 || flags & MAP_FIXED || !(flags & (MAP_PRIVATE | MAP_SHARED)))
        return refuse(EINVAL);

    void *pages = mem_map_if_free(place, size);

    if (!pages)
        pages = mem_map(size);

    return pages ? pages : MAP_FAILED;
}

int simulated_munmap(void *pages, size_t size)
{
    if (size == 0 || (uintptr_t)pages % mem_pagesize() != 0) {
        errno = EINVAL;
        return -1;
    }
    mem_unmap(pages, size);
    return 0;
}

void *simulated_mremap(void *pages, size_t old_size, size_t size, int flags, ...)
{
    size_t room = old_size + -old_size % mem_pagesize();

    if (size == 0 || (uintptr_t)pages % mem_pagesize() != 0 || flags & ~MREMAP_MAYMOVE)
        return refuse(EINVAL);
    if (old_size == 0) /* it asks for a second view of shared pages */
        return refuse(EINVAL);
    if (!mem_holds(pages, old_size))
        return refuse(EFAULT);
    if (size > room && mem_map_if_free((char *)pages + room, size - room))
        return pages;
    if (size > room && !(flags & MREMAP_MAYMOVE))
        return refuse(ENOMEM);

    void *moved = mem_remap(pages, old_size, size);

    return moved ? moved : MAP_FAILED;
}

/* The heap has a limit of its own, at which requests are refused. */
int simulated_getrlimit(int resource, struct rlimit *limit)
{
    (void)resource;
    *limit = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    return 0;
}
