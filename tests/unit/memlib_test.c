/* Tests of the simulated heap. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "unit.h"
#include "worker/space.h"

enum { LIMIT = 100000 };

static char *start(bool guarded, bool poisoned)
{
    mem_start(&(mem_setup_t){.limit = LIMIT, .guarded = guarded, .poisoned = poisoned});
    return mem_heap_lo();
}

static bool traps(const volatile char *address)
{
    int status;
    pid_t child = fork();

    if (child == 0) {
        signal(SIGSEGV, SIG_DFL);
        _exit(*address * 0);
    }
    return waitpid(child, &status, 0) == child && WIFSIGNALED(status);
}

TEST(sbrk_moves_the_break_both_ways)
{
    char *heap = start(false, false);

    CHECK(mem_sbrk(100) == heap && mem_sbrk(-30) == heap + 100 && mem_sbrk(0) == heap + 70);
    CHECK(mem_heapsize() == 70 && mem_heap_hi() == heap + 69 && mem_state.peak == 100);
    mem_reset_brk();
    CHECK(mem_heapsize() == 0);
}

TEST(sbrk_fails_past_either_end)
{
    const intptr_t refused[] = {LIMIT - 9, -11, INTPTR_MAX, INTPTR_MIN};

    start(true, false);
    mem_sbrk(10);
    for (size_t i = 0; i < 4; i++) {
        errno = 0;
        CHECK(mem_sbrk(refused[i]) == (void *)-1 && errno == ENOMEM && mem_heapsize() == 10);
    }
    CHECK(mem_sbrk(LIMIT - 10) != (void *)-1);
}

TEST(fresh_memory_is_zero_or_junk_even_when_it_was_used_before)
{
    for (int mode = 0; mode < 4; mode++) {
        bool poisoned = mode & 2;
        char *heap = start(mode & 1, poisoned);

        for (int round = 0; round < 2; round++) {
            mem_sbrk(9000);
            for (size_t i = 0; i < 9000; i++)
                CHECK(heap[i] != 1 && (heap[i] != 0) == poisoned);
            memset(heap, 1, 9000);
            mem_sbrk(round ? 0 : -9000);
        }
    }
}

TEST(a_guarded_heap_notices_accesses_around_it)
{
    char *heap = start(true, false);

    mem_sbrk(10);
    CHECK(traps(heap - 1) && !traps(heap + 9) && traps(heap + mem_pagesize()));
    CHECK(!mem_look_past_break(SIZE_MAX).address);
    heap[500] = 0;
    mem_sbrk(1000); /* which covers it over */
    CHECK(mem_look_past_break(0).address == heap + 500);
}
