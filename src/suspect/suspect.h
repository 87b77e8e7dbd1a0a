/* What is thought to have gone wrong first, with the evidence for it. */
#ifndef SUSPECT_SUSPECT_H
#define SUSPECT_SUSPECT_H

#include "suspect/rules.h"

/* A smaller address than this may as well be a member of a NULL structure. */
enum { NEAR_NULL = 4096 };

typedef enum {
    SUSPECT_NONE,
    SUSPECT_BREACH,       /* of a rule, in a word that the allocator then relied on */
    SUSPECT_UNWRITTEN,    /* it read a word that nothing had written */
    SUSPECT_PAYLOAD,      /* it read a word of payload */
    SUSPECT_UNLISTED,     /* it read a link of a block that was never put on a list */
    SUSPECT_STALE_GLOBAL, /* it read a global that an earlier pass left */
    SUSPECT_UNSET_GLOBAL, /* it crashed near NULL, after reading a global that nothing had set */
    SUSPECT_UNTAKEN,      /* it returned a block, and wrote nothing to say so */
    SUSPECT_GAVE_UP,      /* it returned NULL, though mem_sbrk had not refused */
    SUSPECT_REFUSED,      /* it went on after mem_sbrk had refused */
    SUSPECT_STRAY,        /* it wrote past the heap's end, which the checked run did not notice */
    SUSPECT_FREE_FENCE,   /* it crashed after reading a "free" tag at either end of the heap */
    SUSPECT_OVERRUN,      /* a copy was longer than its block */
    SUSPECT_WIDE_LINK,    /* the second of two pointers did not fit in its free block */
    SUSPECT_COPY,         /* a realloc's, which lost data or crashed */
    SUSPECT_NO_COPY,      /* a realloc lost data, and called nothing that copies */
    SUSPECT_CYCLE         /* the words that a hang went round */
} suspect_kind_t;

/* A word as it was at the time. */
typedef struct {
    word_t word;
    uint64_t value;
    uint32_t writer;
} witness_t;

typedef struct {
    suspect_kind_t kind;
    size_t op;         /* or IN_INIT */
    size_t access;     /* the one to blame */
    size_t site;       /* its line, or that of one of its callers */
    bool is_outermost; /* a call is missing, so only the function that the driver called is named */
    bool is_guess;     /* the layout, by which it is a fault, is in doubt */
    size_t reader;     /* the load that came upon the fault; of a copy, the store that spoilt it */
    breach_t breach;
    witness_t witnesses[MOST_WORDS];
} suspect_t;

/* Blames an access of the call that is being played, and keeps the words as they are now. */
suspect_t suspect_of(suspect_kind_t kind, const playback_t *playback, size_t access,
                     const word_t *words, size_t count);

/* Moves the blame to another access. */
void suspect_blame(suspect_t *suspect, const playback_t *playback, size_t access);

#endif
