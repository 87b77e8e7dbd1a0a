/* What a watched build logs: each load and store of the allocator's, in its heap and its globals.
 */
#ifndef RUN_ACCESS_H
#define RUN_ACCESS_H

#include <stdint.h>

typedef enum {
    ACCESS_INITIAL, /* a word of the globals, as the program starts */
    ACCESS_START,   /* of a pass; `address` is the heap's */
    ACCESS_DONE,    /* mm_init or an op returned `address`; `value` is the heap's size */
    ACCESS_GROW,    /* mem_sbrk gave these bytes */
    ACCESS_REFUSED, /* mem_sbrk would not give `value` bytes */
    ACCESS_STRAY,   /* a store past the heap's end, which ends the pass */
    ACCESS_LOAD,
    ACCESS_STORE, /* of up to 8 bytes; which now hold `value` */
    ACCESS_FILL,  /* with the byte `value` */
    ACCESS_MOVE,  /* from the address `value` */
    ACCESS_MEMCPY /* the same, by a function that may not be given ranges that overlap */
} access_kind_t;

typedef struct {
    uint64_t address, value;
    uint32_t size;
    uint16_t kind, site;
} access_t;

/* A place in the code, and the site that called its function. Site 0 is none. */
typedef struct {
    uint64_t code, caller;
} site_t;

enum { SITE_COUNT = 1 << 14 };

#endif
