/* Finds, in the log of a failing trace, the first thing that went wrong and mattered. */
#ifndef DIAGNOSE_SUSPECT_H
#define DIAGNOSE_SUSPECT_H

#include "diagnose/rules.h"

typedef enum {
    SUSPECT_NONE,
    SUSPECT_BREACH,       /* of a rule, in a word that the allocator then relied on */
    SUSPECT_UNWRITTEN,    /* it read a word that nothing had written */
    SUSPECT_PAYLOAD,      /* it read a word of payload */
    SUSPECT_STALE_GLOBAL, /* it read a global that an earlier pass left */
    SUSPECT_COPY,         /* a realloc's, which lost data */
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
    size_t op;     /* or IN_INIT */
    size_t access; /* the one to blame */
    size_t reader; /* the load that came upon the fault, if that is another */
    breach_t breach;
    witness_t witnesses[MOST_WORDS];
} suspect_t;

/* `end` is how the failing pass ended, and `pass` its number. */
suspect_t find_suspect(const log_t *log, const format_t *format, const links_t *links, end_t end,
                       unsigned pass);

#endif
