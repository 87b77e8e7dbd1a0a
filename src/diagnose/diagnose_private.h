/* What only the files of this folder share. */
#ifndef DIAGNOSE_PRIVATE_H
#define DIAGNOSE_PRIVATE_H

#include "diagnose/diagnose.h"

/* A smaller address than this may as well be a member of a NULL structure. */
enum { NEAR_NULL = 4096 };

/* A replay is slower than the run, and must not hold the report up. A hang is known by now. */
enum { REPLAY_SECONDS = 2, REPLAY_CALL_MS = 100 };

/* ---- breaches.c: the rules of a layout, checked on a heap that should be in order ---- */

enum { MOST_WORDS = 4 };

typedef struct {
    uint64_t address;
    word_role_t role; /* none after the last */
    uint64_t wanted;  /* of a word that may be the wrong one: what would keep the rule. Or 0. */
} word_t;

typedef struct {
    breach_kind_t kind;
    uint64_t block, other;    /* payload addresses */
    word_t words[MOST_WORDS]; /* those involved. The first is the likeliest to be wrong. */
} breach_t;

typedef struct {
    format_t format;
    links_t links;
    void (*report)(void *context, const breach_t *breach);
    void *context;

    blocks_t blocks;           /* as of the last walk */
    unsigned char *root_kinds; /* private, as is the next */
    bool has_head;             /* until one is seen, the lists may be what is not understood */
} inspector_t;

/* Reports each breach. Returns the number of blocks that it looked at. */
size_t inspect_heap(inspector_t *inspector, const playback_t *playback);

/* ---- blame.c: the line to blame for a word that is wrong ---- */

typedef enum {
    PROOF_NONE,    /* it can only be a lead */
    PROOF_EVIDENT, /* it is what the judge rejected */
    PROOF_MEND,    /* an experiment must change `wrong`, as `reader` loads it */
    PROOF_FIT      /* an experiment must use no more of the payload than its block holds */
} proof_t;

typedef struct {
    word_t word;
    uint64_t value;
    uint32_t writer;
} sighting_t;

/* A cause_t, while it is still in terms of the log. Accesses go by their numbers there. */
typedef struct {
    cause_kind_t kind;
    breach_kind_t breach;
    proof_t proof;
    size_t op;         /* or IN_INIT */
    size_t since;      /* the access at which it came to be */
    size_t access;     /* the one to blame */
    size_t site;       /* its line, or that of one of its callers */
    bool is_outermost; /* a call is missing, so only the function that the driver called is named */
    size_t reader;     /* the load that came upon the word; of a copy, the store that spoilt it */
    sighting_t wrong;  /* that word, as it was then */
    uint64_t block, other, bytes, wanted;
    sighting_t words[MOST_WORDS];
} suspect_t;

/* What is known of an allocator's ways. */
typedef struct {
    format_t inferred, format; /* the second has our assumptions too */
    links_t links;
    uint64_t *helpers; /* functions that only write a word or two, for several callers */
    size_t helper_count;
} ways_t;

/* Finds the helpers in a log. */
void learn_helpers(ways_t *ways, const log_t *log);

sighting_t sight(const playback_t *playback, word_t word);

/* Blames an access of the call that is being played. */
suspect_t suspect_of(cause_kind_t kind, const playback_t *playback, size_t access);

/* Free neighbours are no fault in themselves, and give no suspect unless a merge was begun. */
suspect_t blame_breach(const ways_t *ways, const playback_t *playback, const breach_t *breach);

/*
 * These are for a load that is about to be played, and give no suspect if it does not fit. The
 * first takes a word that is payload or was never written, and the blocks of that moment.
 */
suspect_t blame_misread(const ways_t *ways, const blocks_t *blocks, const playback_t *playback,
                        size_t load);
suspect_t blame_stale_global(const playback_t *playback, size_t load);
suspect_t blame_free_fence(const ways_t *ways, const playback_t *playback, size_t load);

/* The same for a store: one that takes a block which will not do, as `blocks` had it before. */
suspect_t blame_choice(const ways_t *ways, const blocks_t *blocks, const playback_t *playback,
                       size_t store);

/* Or a second link that runs over the end of its free block. */
suspect_t blame_wide_link(const ways_t *ways, const playback_t *playback, size_t store);

/* ---- last_call.c: what the call that failed shows by itself ---- */

/* These take a playback that has reached the end of its log. */
suspect_t blame_last_call(const playback_t *playback, const job_result_t *job);

/* The site of the innermost function that holds all of a loop that filled the log. Or 0. */
size_t site_of_loop(const playback_t *playback);

/* For a log that ends where mm_walk lost a live payload. No suspect if it does not. */
suspect_t blame_walk(const log_t *log);

/* For any call that has just been played. */
suspect_t blame_untaken_block(const playback_t *playback);

/* ---- suspects.c: all that a log holds against the allocator ---- */

enum { MOST_SUSPECTS = 24 };

typedef struct {
    suspect_t items[MOST_SUSPECTS]; /* words that were wrong when they were read, earliest first */
    size_t count;
    suspect_t last_call;
    size_t loop_site;
    sighting_t last_read[MOST_WITNESSES]; /* by the call that failed, in that order */
    size_t last_read_count;
} suspects_t;

/* `job` is the failure that the log was made of. */
suspects_t *find_suspects(const log_t *log, const ways_t *ways, const job_result_t *job);

bool suspects_are_alike(const suspect_t *a, const log_t *log_of_a, const suspect_t *b,
                        const log_t *log_of_b);

/* ---- experiment.c: whether a failure depends on a suspect ---- */

typedef enum {
    BEARING_NONE,    /* the failure stays, or comes sooner, whatever is done about it */
    BEARING_UNCLEAR, /* the failure comes later, or there is no experiment for it */
    BEARING_PROVEN   /* the replay passes */
} bearing_t;

typedef struct {
    bearing_t bearing;
    trial_kind_t trial; /* the one that proved it */
    uint64_t mend;      /* its value, or its number of bytes */
    size_t patches;     /* it took so many words in all */
} test_outcome_t;

bool experiment(test_outcome_t *outcome, const log_t *log, const ways_t *ways,
                const suspect_t *suspect);

/* ---- interleaving.c ---- */

bool diagnose_threads(result_t *result, size_t threads);

/* ---- naming.c: from a log's numbers to lines and variables ---- */

typedef struct {
    const char *name;
    uint64_t address, size;
} variable_t;

/* The names in one log, which are looked up once. */
typedef struct {
    const log_t *log;
    const code_place_t **places; /* for each site */
    variable_t *variables;
    size_t variable_count;
} atlas_t;

/* Adds the program's variables in that range of addresses. atlas_open does this too. */
bool atlas_list_variables(atlas_t *atlas, const char *worker, uint64_t start, uint64_t bytes);

bool atlas_open(atlas_t *atlas, const log_t *log);
call_stack_t stack_at(const atlas_t *atlas, size_t site);
spot_t spot_at(const atlas_t *atlas, uint64_t address);

/* It has no kind if the suspect is in none of the allocator's own code. */
cause_t name_suspect(const atlas_t *atlas, const suspect_t *suspect);
witness_t name_witness(const atlas_t *atlas, const links_t *links, const sighting_t *sighting);

/* ---- inquiry.c: from suspects to a cause, for each failure ---- */

bool may_have_cause(const job_result_t *job);

/* Takes a watched build. It needs each failure's op to be the one at which it was noticed. */
bool find_causes(result_t *result, const build_t *watched, size_t threads);

/* ---- hints.c ---- */

/* Advice, where the evidence fits a common mistake. Otherwise NULL. */
char *hint_for(const result_t *result, const job_result_t *trace);

#endif
