/* A set of byte ranges that do not overlap: the live payloads. */
#ifndef JUDGE_RANGES_H
#define JUDGE_RANGES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t capacity; /* no range ends beyond this */
    uint64_t *bits;    /* if that is small enough; otherwise ... */
    void *tree;
} ranges_t;

ranges_t ranges_start(uint64_t capacity);
void ranges_free(ranges_t *ranges);

/* Whether any of them has a byte there. */
bool ranges_touch(ranges_t *ranges, uint64_t start, uint64_t end);

/* Returns false, and leaves the set unsound, if it touches another. A bitmap needs `start` aligned.
 */
bool ranges_add(ranges_t *ranges, uint64_t start, uint64_t end);
void ranges_remove(ranges_t *ranges, uint64_t start, uint64_t end); /* one that was added */

#endif
