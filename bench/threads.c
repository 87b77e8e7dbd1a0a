/*
 * Usage: threads private|handoff
 *
 * Two real threads do what those workloads of `mdriver threads` do, on the allocator that this is
 * linked with. Prints the nanoseconds for an op.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "memlib.h"
#include "mm.h"

enum { OPS = 4000000, LIVE = 512, BATCH = 64, TRAYS = 4 };

static struct {
    _Alignas(64) atomic_bool is_full;
    char *blocks[BATCH];
} trays[TRAYS];

static unsigned draw(unsigned *state, unsigned limit)
{
    *state = *state * 1103515245 + 12345;
    return (*state >> 16) % limit;
}

static char *new_block(unsigned *state)
{
    size_t size = 1 + draw(state, 256);
    char *block = mm_malloc(size);

    block[0] = block[size - 1] = 1;
    return block;
}

static void *replace_own(void *is_second)
{
    char *blocks[LIVE] = {0};
    unsigned state = is_second ? 2 : 1;

    for (int i = 0; i < OPS / 4; i++) {
        char **block = &blocks[draw(&state, LIVE)];

        mm_free(*block);
        *block = new_block(&state);
    }
    return NULL;
}

static void *hand_off(void *is_second)
{
    bool takes = is_second != NULL;
    unsigned state = 1;

    for (int batch = 0; batch < OPS / 2 / BATCH; batch++) {
        char **blocks = trays[batch % TRAYS].blocks;

        while (trays[batch % TRAYS].is_full != takes)
            continue;
        for (int i = 0; i < BATCH; i++) {
            if (takes)
                mm_free(blocks[i]);
            else
                blocks[i] = new_block(&state);
        }
        trays[batch % TRAYS].is_full = !takes;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    void *(*work)(void *) = argc > 1 && strcmp(argv[1], "handoff") == 0 ? hand_off : replace_own;
    struct timespec start, end;
    pthread_t second;

    mem_init();
    mm_init();
    clock_gettime(CLOCK_MONOTONIC, &start);
    pthread_create(&second, NULL, work, trays);
    work(NULL);
    pthread_join(second, NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.2f\n",
           ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
               OPS);
    return 0;
}
