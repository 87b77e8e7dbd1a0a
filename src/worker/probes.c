/* What --conformance tries: the cases that traces leave out. Each starts on a fresh heap. */
#include "worker.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

enum { SMALL = 100, MARK = 0x5c };

static void require(bool condition, const char *complaint)
{
    if (!condition)
        complain(END_PROBE_FAILED, "%s", complaint);
}

static char *marked(char *payload, size_t size)
{
    require(payload != NULL, "an ordinary request returned NULL");
    require(in_heap(payload, size), "a payload is not inside the heap");
    return memset(payload, MARK, size);
}

static bool holds_only(const char *payload, int byte, size_t size)
{
    return payload[0] == (char)byte && memcmp(payload, payload + 1, size - 1) == 0;
}

static void free_null(void)
{
    mm_free(NULL);
}

static void malloc_zero(void)
{
    void *first = mm_malloc(0), *second = mm_malloc(0);

    require(!first || first != second, "two live blocks of size 0 have the same address");
    if (first)
        mm_free(first);
    if (second)
        mm_free(second);
}

static void realloc_null(void)
{
    char *payload = mm_realloc(NULL, SMALL);

    require(payload != NULL, "it returned NULL instead of a new block");
    mm_free(marked(payload, SMALL));
}

/* C lets it return NULL or a block of size 0. Either way the old bytes must come back into use. */
static void realloc_zero(void)
{
    enum { ROUNDS = 64, SIZE = 4000 };
    size_t growth[2];

    for (int by_realloc = 0; by_realloc < 2; by_realloc++) {
        size_t before = mem_heapsize();

        for (int i = 0; i < ROUNDS; i++) {
            void *left = marked(mm_malloc(SIZE), SIZE);

            if (by_realloc)
                left = mm_realloc(left, 0);
            if (left)
                mm_free(left);
        }
        growth[by_realloc] = mem_heapsize() - before;
    }
    require(growth[1] <= growth[0] + ROUNDS * SIZE / 2, "the block was not freed");
}

static void failed_realloc(void)
{
    char *payload = marked(mm_malloc(SMALL), SMALL);

    require(!mm_realloc(payload, (size_t)orders.heap_limit + 1),
            "a request larger than the heap did not return NULL");
    for (int i = 0; i < 8; i++) { /* if the block was freed, one of these will land on it */
        char *other = mm_malloc(SMALL);

        memset(marked(other, SMALL), 0, SMALL);
    }
    require(holds_only(payload, MARK, SMALL), "the old block did not survive");
    mm_free(payload);
}

/* Rounding up wraps some of these to a small size, and an int or a signed increment others. */
static void huge_sizes(void)
{
    static const size_t margins[] = {0, 1, 7, 8, 15, 16, 31, 64, 4095, 4096};
    const size_t edges[] = {SIZE_MAX, SIZE_MAX / 2 + 4097, (size_t)(UINT32_MAX + 4096ULL)};
    char *payload = marked(mm_malloc(SMALL), SMALL);

    for (size_t i = 0; i < sizeof edges / sizeof edges[0]; i++) {
        for (size_t k = 0; k < sizeof margins / sizeof margins[0]; k++) {
            size_t size = edges[i] - margins[k];

            if (edges[i] <= orders.heap_limit + 4096)
                continue;
            require(!mm_malloc(size), "mm_malloc returned a block for an impossible size");
            require(!mm_realloc || !mm_realloc(payload, size),
                    "mm_realloc returned a block for an impossible size");
        }
    }
}

static void calloc_zeroes(void)
{
    for (size_t count = 1; count <= 4096; count *= 4) {
        mm_free(marked(mm_malloc(3 * count), 3 * count));

        char *payload = mm_calloc(count, 3);

        require(payload && in_heap(payload, 3 * count), "it did not return a block in the heap");
        require(holds_only(payload, 0, 3 * count), "a reused block is not all zero");
        mm_free(payload);
    }
}

static void calloc_overflow(void)
{
    require(!mm_calloc(SIZE_MAX / 16 + 2, 16) && !mm_calloc(16, SIZE_MAX / 16 + 2),
            "count x size wrapped around, and a small block was returned");
}

static void recovery(void)
{
    enum { BLOCKS = 256 };
    size_t size = (size_t)orders.heap_limit / (BLOCKS - 1) + 1, count = 0;
    char *blocks[BLOCKS];

    for (; count < BLOCKS; count++) {
        blocks[count] = mm_malloc(size);
        if (!blocks[count])
            break;
        require(in_heap(blocks[count], size), "it returned a block when the heap was full");
    }
    require(count < BLOCKS, "it handed out more than the heap holds");
    require(count > 0, "an ordinary request returned NULL");
    while (count)
        mm_free(blocks[--count]);
    require(mm_malloc(size) != NULL, "it still returned NULL after everything was freed");
}

/* Cut to 32 bits, the size would be small. To refuse it is fine. */
static void giant(void)
{
    size_t size = (size_t)((UINT64_C(1) << 32) + SMALL);
    char *payload = mm_malloc(size);

    if (!payload)
        return;
    require(in_heap(payload, size),
            "a block of 4 GiB is not inside the heap: is a size kept in 32 bits?");
    marked(payload, SMALL);
    marked(payload + size - SMALL, SMALL);

    char *next = marked(mm_malloc(SMALL), SMALL);

    require((uintptr_t)next - (uintptr_t)payload >= size,
            "the next block lies within one of 4 GiB: is a size kept in 32 bits?");
    mm_free(payload);
    marked(mm_malloc(SMALL), SMALL);
    require(holds_only(next, MARK, SMALL), "freeing a block of 4 GiB damaged the next");
}

/* The first size is refused by the heap, and the second most often by the allocator itself. */
static void sets_errno(void)
{
    const size_t sizes[] = {(size_t)orders.heap_limit + 1, SIZE_MAX / 2};

    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        errno = 0;
        require(!mm_malloc(sizes[i]), "a request larger than the heap did not return NULL");
        require(errno == ENOMEM, "it returned NULL, and did not set errno to ENOMEM");
    }
}

void run_probe(probe_t probe)
{
    static void (*const probes[])(void) = {[PROBE_FREE_NULL] = free_null,
                                           [PROBE_MALLOC_ZERO] = malloc_zero,
                                           [PROBE_REALLOC_NULL] = realloc_null,
                                           [PROBE_REALLOC_ZERO] = realloc_zero,
                                           [PROBE_FAILED_REALLOC] = failed_realloc,
                                           [PROBE_HUGE_SIZES] = huge_sizes,
                                           [PROBE_CALLOC_ZEROES] = calloc_zeroes,
                                           [PROBE_CALLOC_OVERFLOW] = calloc_overflow,
                                           [PROBE_RECOVERY] = recovery,
                                           [PROBE_GIANT] = giant,
                                           [PROBE_ERRNO] = sets_errno};

    assert(probe < PROBE_COUNT);
    status->phase = PHASE_CALL;

    char *bystander = marked(mm_malloc(SMALL), SMALL);

    probes[probe]();
    require(holds_only(bystander, MARK, SMALL), "another block was overwritten");
    if (probe != PROBE_RECOVERY)
        marked(mm_malloc(SMALL), SMALL); /* the heap still works */
    status->phase = PHASE_DRIVER;
    status->returned = 1;
}
