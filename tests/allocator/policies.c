/*
 * Runs the strategy in the file STRATEGY under every combination of policies, on random requests,
 * with its checker on. The policies are read by plain ifs, so here they can be variables.
 */
#include <stdlib.h>

static int fit, order, coalesce, footers, resize;
static size_t split, growth;

#define POLICY_FIT fit
#define POLICY_ORDER order
#define POLICY_COALESCE coalesce
#define POLICY_SPLIT split
#define POLICY_FOOTERS footers
#define POLICY_GROW growth
#define POLICY_REALLOC resize

#include "src/worker/space.h"

#ifndef STRATEGY
#define STRATEGY "allocators/explicit.c"
#endif
#include STRATEGY /* NOLINT(bugprone-suspicious-include) */

enum { SLOTS = 24, OPS = 200, COMBINATIONS = 4 * 4 * 3 * 3 * 2 * 2 * 2 };

static unsigned char *blocks[SLOTS];
static size_t sizes[SLOTS];

static bool intact(size_t slot, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (blocks[slot][i] != slot + 1)
            return false;
    return true;
}

static bool random_op(unsigned *seed)
{
    size_t slot = (size_t)rand_r(seed) % SLOTS, old_size = sizes[slot];
    size_t size = 1 + (size_t)rand_r(seed) % ((size_t)8 << rand_r(seed) % 9);

    if (!intact(slot, old_size))
        return false;
    sizes[slot] = old_size && rand_r(seed) % 3 ? 0 : size;
    blocks[slot] = mm_realloc(blocks[slot], sizes[slot]);
    if (!sizes[slot])
        return true;
    if (!heap_contains(blocks[slot], size) || (uintptr_t)blocks[slot] % ALIGNMENT ||
        !intact(slot, size < old_size ? size : old_size))
        return false;
    memset(blocks[slot], (int)slot + 1, size);
    return true;
}

static int next_digit(int *number, int base_of_digit)
{
    int digit = *number % base_of_digit;

    *number /= base_of_digit;
    return digit;
}

static void choose_policies(int combination)
{
    fit = next_digit(&combination, 4);
    order = next_digit(&combination, 4);
    coalesce = next_digit(&combination, 3);
    split = (size_t[]){0, 100, SPLIT_NEVER}[next_digit(&combination, 3)];
    footers = next_digit(&combination, 2);
    growth = next_digit(&combination, 2) ? 1000 : 0;
    resize = combination;
}

int main(void)
{
    for (int combination = 0; combination < COMBINATIONS; combination++) {
        unsigned seed = (unsigned)combination;

        choose_policies(combination);
        memset(blocks, 0, sizeof blocks);
        memset(sizes, 0, sizeof sizes);
        mem_start(&(mem_setup_t){.limit = 1 << 26, .prefault = 1 << 16, .poisoned = true});

        bool sound = mm_init() == 0;

        for (int op = 0; sound && op < OPS; op++)
            sound = random_op(&seed) && mm_checkheap(op);
        if (!sound) {
            printf("%s fails under combination %d\n", STRATEGY, combination);
            return 1;
        }
    }
    return 0;
}
