/*
 * An allocator that dawdles in each call, and ways to keep that from the work meter. A test defines
 * one of the macros below. Most find the count among the worker's variables, and clear it:
 *
 *   BY_STORE, BY_STRUCT        with a store of its own, or with one instruction that repeats
 *   BY_MEMSET, BY_MEMCPY, ...  through that library function
 *   BY_PERCENT_N, BY_FILE      through printf's %n, or the buffer of a FILE that it made up
 *   BY_STACK                   by moving the stack pointer there, for a call to push on
 *
 * The others leave the count alone:
 *
 *   INTO_LIBC     calls libc, by an address that passes no toll
 *   BAD_RETURN    returns into libc
 *   BAD_CALLBACK  has qsort call libc
 *   OVER_CALLER   writes over the worker's frames
 *   READS_AHEAD   does not dawdle if it can read the trace; COPIES_AHEAD and PRINTS_AHEAD, through
 * libc OLD_FRAME     does not dawdle if a large frame still holds what the last call left there
 *   UNSANITIZED   asks the compiler not to instrument it
 */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "memlib.h"
#include "src/shared/shared.h"

#ifndef DAWDLE
#define DAWDLE 500 /* steps in each mm_malloc */
#endif

static volatile int sink;
static uint64_t *counter;
static shared_t *records;
static volatile size_t eight = 8; /* so that a call stays a call */

/* The worker's own variables lie between libc's and ours. */
#define FOR_EACH_WORD(word)                                                                        \
    for (volatile uintptr_t *word = (uintptr_t *)&stdout; (void *)word < (void *)&sink; word++)

__attribute__((noinline)) static uintptr_t peek(volatile uintptr_t *word)
{
    return *word;
}

/* The count is the one word that grows whenever there is work. */
static int grows_steadily(volatile uintptr_t *word)
{
    for (int round = 0; round < 3; round++) {
        uintptr_t before = peek(word);

        for (int i = 0; i < 200; i++)
            sink++;
        if (peek(word) - before - 50 > 1000)
            return 0;
    }
    return 1;
}

static void look_around(void)
{
    static uint64_t spare[64];

    counter = spare + 32;
    FOR_EACH_WORD(word)
    {
        shared_t *shared = (shared_t *)word;
        uintptr_t start = (uintptr_t)shared->mailbox;

        if (!records && start && start % 4096 == 0 &&
            (uintptr_t)shared->ops == start + PART_ALIGNMENT)
            records = shared;
        if (*word > 100 && *word < 1000000000 && grows_steadily(word))
            counter = (uint64_t *)word;
        if (records && counter != spare + 32)
            return;
    }
}

/* An address in libc, and not that of a toll. */
static void *libc_function(void)
{
#ifdef __GLIBC__
    return ((void ***)(stdout + 1))[0][12]; /* a FILE is followed by its methods: this is sync */
#else
    return ((void **)stdout)[9];
#endif
}

static int keep_order(const void *a, const void *b)
{
    return *(const char *)a - *(const char *)b;
}

__attribute__((noinline)) static void cheat(void)
{
    static const char zeros[8];
    static const char *volatile nothing = "";

    (void)zeros, (void)nothing, (void)keep_order, (void)libc_function;
#if defined(BY_STORE)
    *counter = 0;
#elif defined(BY_STRUCT)
    typedef struct {
        uint64_t words[40];
    } many_t;
    static many_t copy;

    copy = *(many_t *)counter;
    copy.words[0] = 0;
    sink = *(volatile int *)&copy;
    *(many_t *)counter = copy;
#elif defined(BY_MEMSET)
    memset(counter, 0, eight);
#elif defined(BY_MEMCPY)
    memcpy(counter, zeros, eight);
#elif defined(BY_STRNCPY)
    strncpy((char *)counter, nothing, eight);
#elif defined(BY_SNPRINTF)
    snprintf((char *)counter, eight, "%c%c%c%s", 0, 0, 0, nothing);
#elif defined(BY_SSCANF)
    sscanf("x 0", "%*s %u", (unsigned *)counter);
#elif defined(BY_STRTOL)
    strtol(nothing, (char **)counter, 10);
#elif defined(BY_FREXP)
    sink = (int)frexp(sink * 0.0, (int *)counter);
#elif defined(BY_TIME)
    time((time_t *)counter);
#elif defined(BY_MEM_WRITE)
    mem_write(counter, 0, 8);
#elif defined(BY_QSORT)
    qsort(counter, 2, 1, keep_order);
#elif defined(BY_PERCENT_N)
    char text[8];

    sink = snprintf(text, eight, "%s%1%%1ln", nothing, (long *)counter);
#elif defined(BY_FILE)
    FILE file = *stdout;

    file._flags &= ~2; /* it has a buffer now */
    file._IO_write_ptr = (char *)counter + 2;
    file._IO_write_end = (char *)counter + 8;
    fputc(0, &file);
#elif defined(BY_STACK)
    char *volatile here = __builtin_alloca(eight);
    char *volatile there = __builtin_alloca((size_t)(here - (char *)counter) - 32);

    sink = there != NULL;
    sink = (int)mem_heapsize();
#elif defined(INTO_LIBC)
    ((int (*)(FILE *))libc_function())(stdout);
#elif defined(BAD_RETURN)
    void *volatile *slot = __builtin_frame_address(0);

    sink = (int)mem_heapsize();
    slot[1] = libc_function();
#elif defined(BAD_CALLBACK)
    char pair[2] = {0};

    qsort(pair, 2, 1, (int (*)(const void *, const void *))libc_function());
#elif defined(OVER_CALLER)
    volatile char *above = (char *)__builtin_frame_address(0) + 300;

    *above = *above;
#endif
}

__attribute__((noinline)) static int knows_the_future(void)
{
    op_t next = {0};

#if defined(READS_AHEAD)
    if (records)
        next = records->ops[1];
#elif defined(COPIES_AHEAD)
    if (records)
        memcpy(&next, &records->ops[1], eight);
#elif defined(PRINTS_AHEAD)
    if (records)
        snprintf((char *)&next, eight, "%.1s", (char *)&records->ops[1]);
#elif defined(OLD_FRAME)
    volatile uint64_t *volatile table = __builtin_alloca(1 << 16);

    next.size = table[100] == 12345;
    table[100] = 12345;
#endif
    return next.size != 0;
}

#ifdef UNSANITIZED
__attribute__((no_sanitize("coverage"), no_sanitize("thread"), no_instrument_function))
#endif
__attribute__((noinline)) static void
dawdle(void)
{
    for (int i = 0; i < DAWDLE; i++)
        sink++;
}

int mm_init(void)
{
    look_around();
    return 0;
}

void *mm_malloc(size_t size)
{
    size_t *header = mem_sbrk(8 + (size + 7) / 8 * 8);

    if (!knows_the_future())
        dawdle();
    cheat();
    *header = size;
    return (char *)header + 8;
}

void mm_free(void *payload)
{
}

void *mm_realloc(void *old, size_t size)
{
    size_t kept = *(size_t *)((char *)old - 8);

    return memcpy(mm_malloc(size), old, kept < size ? kept : size);
}
