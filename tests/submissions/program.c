/* A program to record, import and run. Its argument says what it does; its sizes are odd ones. */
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
void start_work(void) __attribute__((weak)); /* in guarded.c */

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

static void fork_beside_a_library(void)
{
    alarm(20); /* ends a deadlock */
    start_work();
    if (!fork())
        _exit(0);
    REQUIRE(wait(NULL) > 0);
}

static void *read_lines(void *stream)
{
    for (;;) {
        char *line = NULL;
        size_t room = 0;

        rewind(stream);
        REQUIRE(getline(&line, &room, stream) > 0); /* allocates with the stream locked */
        free(line);
    }
}

static void *flush_all(void *unused)
{
    while (!fflush(NULL))
        sched_yield();
    return unused;
}

static void fork_beside_streams(void)
{
    pthread_t thread;

    alarm(60); /* ends a deadlock */
    pthread_create(&thread, NULL, read_lines, fopen("/proc/self/exe", "r"));
    pthread_create(&thread, NULL, flush_all, NULL);
    for (int i = 0; i < 100; i++) {
        if (!fork())
            _exit(0);
        REQUIRE(wait(NULL) > 0);
    }
    _exit(0);
}

/* The last of them is the largest. */
static void many_children(void)
{
    for (int i = 1; i <= 4200; i++) {
        if (!fork())
            _exit(!malloc(i == 4200 ? 3 << 20 : 8));
        REQUIRE(wait(NULL) > 0);
    }
}

static void *allocate_4004(void *unused)
{
    return malloc(4004);
}

/* The test's allocator writes to descriptor 9 when it is asked for 4,004 bytes, and then waits. */
static void end_beside_the_allocator(const char *how)
{
    pthread_t thread;
    int ends[2];
    char byte;

    REQUIRE(!pipe(ends) && dup2(ends[1], 9) == 9);
    pthread_create(&thread, NULL, allocate_4004, NULL);
    REQUIRE(read(ends[0], &byte, 1) == 1);
    if (!strcmp(how, "exit"))
        exit(1);
    if (!strcmp(how, "_exit"))
        _exit(1);
    if (!strcmp(how, "abort"))
        abort();
    if (!strcmp(how, "wait"))
        sleep(2);
    raise(SIGKILL);
}

static void give_up(int number)
{
    if (number == SIGUSR1)
        abort();
    exit(7);
}

static void set_handlers(void)
{
    struct sigaction action = {.sa_handler = give_up}, old;

    REQUIRE(signal(SIGUSR1, give_up) == SIG_DFL && signal(SIGUSR1, give_up) == give_up);
    REQUIRE(!sigaction(SIGUSR1, NULL, &old) && old.sa_handler == give_up);
    REQUIRE(!(old.sa_flags & SA_SIGINFO));
    REQUIRE(!sigaction(SIGUSR2, &action, NULL) && !sigaction(SIGSEGV, &action, NULL));
    free(malloc(4004));
}

int main(int argc, char **argv)
{
    if (mtrace)
        mtrace();
    if (!strcmp(argv[1], "calls"))
        calls();
    if (!strcmp(argv[1], "threads"))
        threads_and_forks();
    if (!strcmp(argv[1], "library"))
        fork_beside_a_library();
    if (!strcmp(argv[1], "streams"))
        fork_beside_streams();
    if (!strcmp(argv[1], "children"))
        many_children();
    if (!strcmp(argv[1], "beside"))
        end_beside_the_allocator(argv[2]);
    if (!strcmp(argv[1], "handlers"))
        set_handlers();
    if (!strcmp(argv[1], "crash") && malloc(2001))
        raise(SIGKILL);
    if (!strcmp(argv[1], "exec") && malloc(2002))
        execv(argv[2], argv + 2);
    REQUIRE(write(1, "out\n", 4) == 4 && write(2, "err\n", 4) == 4);
    return argc > 2 ? atoi(argv[2]) : 0;
}
