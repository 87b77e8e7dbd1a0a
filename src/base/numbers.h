/* Small sums on counts. */
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include <math.h>
#include <stdint.h>

static inline uint64_t smaller_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t round_up(uint64_t count, uint64_t unit)
{
    return (count + unit - 1) / unit * unit;
}

/* Half goes up, as in a spreadsheet, even where the nearest double is a little below that half. */
static inline double to_hundredths(double points)
{
    return round(100 * points + 1e-7) / 100;
}

#endif
