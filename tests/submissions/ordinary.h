/* For bump.c: everyday library calls, which the headers of a C library may spell in other ways. */
#define _GNU_SOURCE
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static const char *volatile number = "42 7";
static volatile double real = 8;
static volatile int three = 3;

static void say(const char *format, ...)
{
    char line[16];
    va_list rest;

    va_start(rest, format);
    assert(vsnprintf(line, sizeof line, format, rest) == 1 && line[0] == '3');
    va_end(rest);
    va_start(rest, format);
    assert(vprintf(format, rest) == 1);
    va_end(rest);
}

static void use_numbers(void)
{
    char *end;
    int a, b;

    assert(atoi(number) == 42 && atol(number) == 42 && atoll(number) == 42 && atof(number) == 42);
    assert(strtol(number, &end, 16) == 66 && *end == ' ' && strtoull(end, NULL, 10) == 7);
    assert(sscanf(number, "%d %d", &a, &b) == 2 && a == 42 && b == 7);
    assert(isdigit(*number) && !ispunct(*number) && !isblank(*number) && toupper(*number) == '4');
    assert(log2(real) == 3 && pow(real, three) == 512 && floor(log(real)) == 2);
    assert(fpclassify(real) == FP_NORMAL && !signbit(real) && lrint(sqrt(real)) == 3);
}

static void use_strings(void)
{
    char text[32];

    memset(text, 0, three);
    memcpy(text, number, three);
    strcpy(text, number);
    strcat(text, number);
    strncpy(text, number, three);
    assert(strcmp(strtok(text, " "), "42") == 0 && strcmp(strtok(NULL, " "), "742") == 0);
    assert(sprintf(text, "%d", three) == 1 && snprintf(text, three, "%d", 100 * three) == 3);
}

static void use_streams(void)
{
    char line[8];
    FILE *file = fopen("/no/such/file", "r");

    assert(!file && errno != 0);
    assert(putchar('a') == 'a' && putc('b', stdout) == 'b' && putchar_unlocked('c') == 'c');
    assert(printf("%d", three) == 1 && fprintf(stderr, "%d", three) == 1 && dprintf(1, "%d", 3) == 1);
    say("%d", three);
    assert(getchar() == EOF && getchar_unlocked() == EOF && !fgets(line, three, stdin));
}

static void use_clocks(void)
{
    struct timespec precise;
    struct timeval rough;

    assert(time(NULL) > 0 && clock_gettime(CLOCK_REALTIME, &precise) == 0 && precise.tv_sec > 0);
    assert(gettimeofday(&rough, NULL) == 0 && rough.tv_usec < 1000000);
}

#define ON_INIT use_numbers(), use_strings(), use_streams(), use_clocks()
