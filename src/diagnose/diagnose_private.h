/* What only the files of this folder share. */
#ifndef DIAGNOSE_PRIVATE_H
#define DIAGNOSE_PRIVATE_H

#include "diagnose/diagnose.h"
#include "heap/heap.h"

/* ---- breaches.c ---- */

/*
 * The rules that an inferred layout implies, checked on a heap that should be in order. An
 * allocator may break one and still work, so a breach is evidence and never a verdict.
 */

typedef enum {
    BREACH_UNMERGED,    /* the block above, at `other`, is free too */
    BREACH_UNCOVERED,   /* no block covers what mem_sbrk gave */
    BREACH_NO_TILING,   /* the walk misses the live block at `other` */
    BREACH_TOO_SMALL,   /* for its payload */
    BREACH_NO_HEADER,   /* where the block's size leads */
    BREACH_TOO_LONG,    /* for the heap */
    BREACH_MARKED_FREE, /* though it is live */
    BREACH_FOOTER,
    BREACH_BELOW_FLAG, /* in the block at `other`, which is above */
    BREACH_LISTED,     /* the link or head at `other` leads to a block in use */
    BREACH_MIDDLE,     /* ... or into the middle of one, at `other` */
    BREACH_WILD_LINK,  /* ... or to no block at all */
    BREACH_BACK_LINK,  /* of the block at `other`, to which this one leads */
    BREACH_SELF_LINK,
    BREACH_TWO_LISTS, /* two heads lead to it */
    BREACH_LOST       /* a free block that no head leads to */
} breach_kind_t;

enum { MOST_WORDS = 4 };

typedef struct {
    uint64_t address;
    const char *role; /* such as "header"; NULL after the last */
} word_t;

typedef struct {
    breach_kind_t kind;
    uint64_t block, other;    /* payload addresses */
    word_t words[MOST_WORDS]; /* those involved. The first is the one that is wrong. */
} breach_t;

typedef struct {
    format_t format;
    links_t links;
    void (*report)(void *context, const breach_t *breach);
    void *context;

    blocks_t blocks;           /* as of the last walk */
    unsigned char *root_kinds; /* private */
} inspector_t;

/* Reports each breach. Returns the number of blocks that it looked at. */
size_t inspect_heap(inspector_t *inspector, const playback_t *playback);

/* ---- blame.c ---- */

/* What is thought to have gone wrong first, with the evidence for it. */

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

/* Chooses the line to blame for something that is wrong in the call that is being played. */

/* Free neighbours are no fault in themselves, and give no suspect unless a merge was begun. */
suspect_t blame_breach(const inspector_t *inspector, const playback_t *playback,
                       const breach_t *breach);

/* For a copy that is about to be played. No suspect, unless it overruns a block that was just
 * taken. */
suspect_t blame_overrun(const format_t *format, const playback_t *playback, size_t copy);

/* If the store is of a second link, and runs over the end of its free block. */
suspect_t blame_wide_link(const format_t *format, const playback_t *playback, size_t store);

/* Explains a read of a word that the allocator had not set. */

/* For a load that is about to be played, of a word that is payload or was never written. The
 * inspector's blocks must be up to date. */
suspect_t blame_misread(const inspector_t *inspector, const playback_t *playback, size_t load);

/* For any load that is about to be played. No suspect, unless an earlier pass left the word. */
suspect_t blame_stale_global(const playback_t *playback, size_t load);

/* Explains failures that need no broken rule, from the accesses of the call that was played last.
 */

/* Each gives no suspect if the call does not fit. These two outweigh any broken rule. */
suspect_t blame_refusal(const playback_t *playback, const job_result_t *job);
suspect_t blame_untaken_block(const playback_t *playback);

/* Goes by the kind of failure. */
suspect_t blame_last_call(const playback_t *playback, const format_t *format,
                          const job_result_t *job);

/* ---- search.c ---- */

/* Finds, in the log of a failing trace, the first thing that went wrong and mattered. */

suspect_t find_suspect(const log_t *log, const format_t *format, const links_t *links,
                       const job_result_t *job);

/* ---- wording.c ---- */

/* Names the lines and the variables that a log of accesses refers to. */

bool locate_access(cause_t *cause, const log_t *log, size_t access);

/* The table of the words that a suspect involves. */

/* Adds a line to `text` for each word involved: its place, its value, and who wrote it. */
void word_witnesses(char **text, const suspect_t *suspect, const log_t *log, const format_t *format,
                    const links_t *links);

/* Puts what was found in a log of accesses into words, with the lines of the source. */

/* Leaves the cause without a message if the suspect is in none of the allocator's own code. */
bool word_cause(cause_t *cause, const suspect_t *suspect, const log_t *log);

/* ---- cause.c ---- */

/* What the search for causes starts from: a layout, and a way to log each failure. */

/* A replay is slower than the run, and must not hold the report up. A hang is known by now. */
enum { REPLAY_SECONDS = 2, REPLAY_CALL_MS = 300 };

/* Whether a cause could be found for this failure at all. */
bool may_have_cause(const job_result_t *job);

/* Looks behind each failure for its cause, and tells the story of the clearest one. */

/* Takes a watched build. A failure whose cause is not found is left as it is. */
bool find_causes(result_t *result, const build_t *watched, bool wants_story, size_t threads);

#endif
