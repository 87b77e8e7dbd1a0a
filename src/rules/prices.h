/* The names that an allocator may use, and what a call of each costs under the work meter. */
#ifndef RULES_PRICES_H
#define RULES_PRICES_H

#include <stdbool.h>

typedef struct {
    const char *names; /* shell patterns, between spaces */
    unsigned per_call; /* units of work; 0 for what is not a function */
    unsigned per_kib;  /* more units, for every 1,024 bytes that the call handles */
    bool replaced;     /* under the meter it has to behave differently */
} price_t;

/* The row for a symbol, however the C library spells it. NULL if the rules do not allow it. */
const price_t *price_of(const char *symbol);

/*
 * The function that does the symbol's job under the meter: one of src/worker/meter/meter.c, or else
 * the symbol itself. The symbol must have a price.
 */
char *metered_function(const char *symbol);

#endif
