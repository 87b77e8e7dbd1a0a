/* Sound C of many kinds, which must run under the work meter as it does anywhere. */
#define _GNU_SOURCE
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline)) static

typedef struct {
    long words[50];
} large_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static int starts, constructed;

__attribute__((constructor)) static void construct(void)
{
    constructed = 1;
}
static void start(void)
{
    starts++;
}

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

APART large_t doubled(large_t large, int index)
{
    large.words[index] *= 2;
    return large;
}

APART int sum(int count, ...)
{
    va_list rest;
    int total = 0;

    va_start(rest, count);
    while (count--)
        total += va_arg(rest, int);
    va_end(rest);
    return total;
}

APART int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

APART int chosen(int n)
{
    switch (n % 7) {
    case 0:
        return sum(1, n);
    case 1:
        return fibonacci(9);
    case 2:
        return n * 3;
    case 3:
        return sum(2, n, n);
    case 4:
        return fibonacci(5) + 1;
    case 5:
        return -n;
    }
    return 0;
}

APART void use_the_language(int size)
{
    static void *const places[] = {&&even, &&odd};
    int (*volatile by_address)(int) = chosen;
    volatile long double third = size / 3.0L;
    volatile unsigned long long huge = 1ULL << 40;
    char varying[size];
    large_t large = {{[1] = size}};

    memset(varying, 7, sizeof varying);
    assert(((volatile char *)varying)[size - 1] == 7 && constructed);
    assert(doubled(large, size % 2 + 1).words[1] == 2 * size);
    assert(by_address(size) == (size == 8 ? 34 : 6) &&
           sum(9, 1, 2, 3, 4, 5, 6, 7, 8, size) == 36 + size);
    assert(third > 2.6 && huge / (unsigned)size % 7 == (1ULL << 40) / size % 7);
    assert(__builtin_ctz(size) == 3 && __builtin_popcount(size) % 2 && __builtin_clz(size) > 20);
    assert(__atomic_add_fetch(&constructed, 1, __ATOMIC_SEQ_CST) > 1);
    goto *places[size % 2];
odd:
    abort();
even:;
}

APART void use_the_library(int size, char *payload)
{
    int numbers[] = {3, size, 1}, key = 3, exponent, number;
    char text[32], word[8], *rest;

    pthread_once(&once, start);
    assert(!pthread_mutex_lock(&lock) && !pthread_mutex_unlock(&lock) && starts == 1);
    qsort(numbers, 3, sizeof *numbers, ascending);
    assert(bsearch(&key, numbers, 3, sizeof *numbers, ascending) == numbers + 1);
    assert(snprintf(text, sizeof text, "%d,,%.1fn 100%%n", size, 0.5) > 8);
    assert(sscanf(text, "%d,,%*3c%7[n]", &number, word) == 2 && number == size &&
           !strcmp(word, "n"));
    assert(strtol(strtok_r(text, ",", &rest), NULL, 10) == size &&
           *strtok_r(NULL, ",", &rest) == '0');
    assert(!strtok_r(NULL, ",", &rest));
    strncpy(payload, word, size);
    assert(!strcmp(strncat(strcat(payload, word), text, size / size), size == 8 ? "nn8" : "nn2"));
    assert(frexp(size, &exponent) >= 0.5 && exponent == (size == 8 ? 4 : 8));
    assert(div(size, 3).rem == 2 && isdigit(text[0]));
    errno = size;
    fprintf(stderr, "%s\n", strerror(errno));
}

static void do_everyday_things(int size, char *payload)
{
    use_the_language(size);
    use_the_library(size, payload);
}
