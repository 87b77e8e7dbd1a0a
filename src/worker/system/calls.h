/* The system's calls for memory, on the simulated heap. A file's own calls are renamed to these. */
#ifndef WORKER_SYSTEM_CALLS_H
#define WORKER_SYSTEM_CALLS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

void *simulated_sbrk(intptr_t increment);
int simulated_brk(void *end);
void *simulated_mmap(void *place, size_t size, int protection, int flags, int file, off_t offset);
void *simulated_mmap64(void *place, size_t size, int protection, int flags, int file,
                       int64_t offset);
int simulated_munmap(void *pages, size_t size);
void *simulated_mremap(void *pages, size_t old_size, size_t size, int flags, ...);
int simulated_getrlimit(int resource, struct rlimit *limit);

#endif
