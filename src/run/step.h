/* One step of a collector's workload. Steps work on objects through a few roots. */
#ifndef RUN_STEP_H
#define RUN_STEP_H

#include <stdint.h>

enum { ROOT_COUNT = 32 };

typedef enum {
    STEP_NEW,   /* root[target] = a new object, with `slot` slots and `bytes` bytes */
    STEP_LOAD,  /* root[target] = root[holder]->slots[slot] */
    STEP_STORE, /* root[holder]->slots[slot] = root[target] */
    STEP_CLEAR  /* root[target] = NULL */
} step_kind_t;

typedef struct {
    uint32_t kind;
    uint16_t target, holder;
    uint32_t slot, bytes;
} step_t;

#endif
