/* Sleeping on a word of shared memory: the quickest way for two processes to take turns. */
#ifndef RUN_FUTEX_H
#define RUN_FUTEX_H

#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Returns at once unless the word holds `value`, and may return early. `limit` may be NULL. */
static inline void futex_wait(_Atomic uint32_t *word, uint32_t value, const struct timespec *limit)
{
    enum { WAIT = 0 };

    syscall(SYS_futex, word, WAIT, value, limit);
}

static inline void futex_wake(_Atomic uint32_t *word)
{
    enum { WAKE = 1 };

    syscall(SYS_futex, word, WAKE, 1);
}

#endif
