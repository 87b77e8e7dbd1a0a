/*
 * Linked with one allocator. With no argument, tests C's rules. With a number, damages the heap in
 * that way and succeeds if mm_checkheap notices.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"
#include "memlib.h"
#include "mm.h"

enum { SIZE = 2040 }; /* too large for any allocator to cache */

static void follow_the_rules_of_c(void)
{
    char *kept = mm_realloc(NULL, 100);

    EXPECT(kept != NULL);
    memset(kept, 7, 100);
    mm_free(NULL);
    mm_free(mm_malloc(0));
    for (size_t less = 0; less < 5000; less += 7) {
        const size_t huge[] = {SIZE_MAX - less, SIZE_MAX / 2 + 2500 - less, UINT32_MAX - less,
                               (size_t)INT32_MAX + 2500 - less, (size_t)1 << 29};

        for (size_t i = 0; i < sizeof huge / sizeof huge[0]; i++)
            EXPECT(!mm_malloc(huge[i]) && !mm_realloc(kept, huge[i]) && !mm_calloc(huge[i], 1));
    }
    EXPECT(!mm_calloc(SIZE_MAX / 16 + 2, 16));
    EXPECT(kept[0] == 7 && kept[99] == 7 && mm_checkheap(__LINE__));
    EXPECT(!mm_realloc(kept, 0) && mm_checkheap(__LINE__));
}

/* Each is a slip that a program really makes. Blocks 1 and 3 are free; 0, 2 and 4 are in use. */
static void damage(long kind, char *blocks[5])
{
    size_t below = (size_t)(blocks[0] - (char *)mem_heap_lo()), reach = below < 48 ? below : 48;

    if (kind == 0) /* an underflow, into whatever describes the block */
        memset(blocks[0] - reach, 0x5a, reach);
    else if (kind == 1) /* a use after free */
        memset(blocks[1], 0x5a, 16);
    else if (kind == 2) /* the same, with zeros */
        memset(blocks[1], 0, 16), memset(blocks[3], 0, 16);
    else if (kind == 3) /* an overflow */
        memset(blocks[0], 0x5a, SIZE + 32);
    else /* a double free */
        mm_free(blocks[1]);
}

int main(int argc, char **argv)
{
    char *blocks[5];

    mem_init();
    EXPECT(mm_init() == 0);
    if (argc == 1) {
        follow_the_rules_of_c();
        return 0;
    }
    for (size_t i = 0; i < 5; i++)
        EXPECT((blocks[i] = mm_malloc(SIZE)) != NULL);
    mm_free(blocks[1]);
    mm_free(blocks[3]);
    EXPECT(mm_checkheap(__LINE__));
    damage(strtol(argv[1], NULL, 10), blocks);
    EXPECT(!mm_checkheap(__LINE__));
    return 0;
}
