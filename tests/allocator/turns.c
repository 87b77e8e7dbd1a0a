/*
 * Usage: turns SEED
 *
 * Real threads take turns at random calls, on blocks that any of them may have made. Now and then
 * one ends, and another starts. Prints each block's arena, in the order in which they were first
 * seen, and its offset there. It runs on the real glibc, or with -DMODEL on ptmalloc.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef MODEL
#include "memlib.h"
#include "mm.h"
#define CALL(name) mm_##name
#define START() (mem_init(), mm_init())
#else
#define CALL(name) name
#define START()
#endif

enum { THREADS = 4, BLOCKS = 400, TURNS = 600, MOST_CALLS = 60 };

static struct worker {
    pthread_t thread;
    sem_t turn;
    int must_end;
} workers[THREADS];

static sem_t done;
static char *blocks[BLOCKS], *firsts[64];
static char output[4 << 20], *end = output;
static uint64_t state;

static size_t draw(size_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 33) % limit;
}

static void print_place(char *block)
{
    enum { REACH = 8 << 20 };
    size_t arena = 0;

    while (firsts[arena] && (uintptr_t)block - (uintptr_t)firsts[arena] + 4096 > REACH)
        arena++;
    if (!firsts[arena])
        firsts[arena] = block;
    end += sprintf(end, "%zu %td %zu\n", arena, block - firsts[arena],
                   (size_t)((uintptr_t)block % 4096));
}

static void make_a_call(void)
{
    char **block = &blocks[draw(BLOCKS)];
    size_t size = 1 + draw(draw(40) ? draw(4) ? 120 : 1500 : 90000);

    if (*block && draw(5)) {
        CALL(free)(*block);
        *block = NULL;
        return;
    }
    if (*block)
        *block = CALL(realloc)(*block, size);
    else
        *block = draw(8) ? CALL(malloc)(size) : CALL(calloc)(1, size);
    print_place(*block);
}

static void *work(void *argument)
{
    struct worker *me = argument;

    for (sem_wait(&me->turn); !me->must_end; sem_wait(&me->turn)) {
        for (size_t calls = 1 + draw(MOST_CALLS); calls > 0; calls--)
            make_a_call();
        sem_post(&done);
    }
    return NULL;
}

static void start(struct worker *worker)
{
    worker->must_end = 0;
    sem_init(&worker->turn, 0, 0);
    pthread_create(&worker->thread, NULL, work, worker);
}

int main(int argc, char **argv)
{
    state = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    START();
    sem_init(&done, 0, 0);
    for (size_t i = 0; i < THREADS; i++)
        start(&workers[i]);
    for (size_t turn = 0; turn < TURNS; turn++) {
        struct worker *worker = &workers[draw(THREADS)];

        worker->must_end = draw(25) == 0;
        sem_post(&worker->turn);
        if (worker->must_end) {
            pthread_join(worker->thread, NULL);
            start(worker);
        } else {
            sem_wait(&done);
        }
    }
    return fputs(output, stdout) < 0;
}
