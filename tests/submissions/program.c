/* A program to record, import and host. Its argument says what it does; its sizes are odd ones. */
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) || (_exit(__LINE__), 0))

void mtrace(void) __attribute__((weak));

static void *volatile nothing;
static void *mailbox[16];

static void calls(void)
{
    char *a = malloc(1001), *b = calloc(2, 501), *c = realloc(nothing, 1003);
    void *d;

    REQUIRE(!posix_memalign(&d, 256, 1004) && (uintptr_t)d % 256 == 0);
    REQUIRE((uintptr_t)a % 16 == 0 && (uintptr_t)c % 16 == 0 && malloc_usable_size(a) >= 1001);
    REQUIRE(!b[0] && !memcmp(b, b + 1, 1001));
    strcpy(a, "kept");
    REQUIRE(!malloc(SIZE_MAX / 2) && !realloc(a, SIZE_MAX / 2));
    a = realloc(a, 100005);
    REQUIRE(!strcmp(a, "kept") && (uintptr_t)a % 16 == 0);
    free(nothing);
    free(b);
    nothing = realloc(c, 0);
    free(a);
    free(d);
}

/* Blocks change hands, so one thread frees what another allocated. */
static void *churn(void *unused)
{
    for (int i = 0; i < 5000; i++) {
        char *block = memset(malloc(77), i, 77);

        block = realloc(block, 177);
        REQUIRE(block[76] == (char)i);
        free(__atomic_exchange_n(&mailbox[i % 16], block, __ATOMIC_ACQ_REL));
    }
    return unused;
}

static void threads_and_forks(void)
{
    pthread_t threads[4];
    int status;

    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < 20; i++) {
        if (!fork())
            _exit(!malloc(3003));
        REQUIRE(wait(&status) > 0 && status == 0);
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    if (mtrace)
        mtrace();
    if (!strcmp(argv[1], "calls"))
        calls();
    if (!strcmp(argv[1], "threads"))
        threads_and_forks();
    if (!strcmp(argv[1], "crash") && malloc(2001))
        raise(SIGKILL);
    if (!strcmp(argv[1], "exec") && malloc(2002))
        execv(argv[2], argv + 2);
    REQUIRE(write(1, "out\n", 4) && write(2, "err\n", 4));
    return argc > 2 ? atoi(argv[2]) : 0;
}
