/*
 * From an allocator's files to a worker: a program of the allocator and src/worker. The way in:
 *
 *     allocator_open(&allocator, "mm.c");       reads its files
 *     allocator_tune(&allocator, settings);     gives it its macros
 *     build_worker(&build, &allocator, machine, bits, FLAVOUR_FAST);
 *
 *     allocator.c, sources.c   what a name stands for; a snapshot of its files
 *     build.c                  finds a worker in the cache, or tries each dialect of headers
 *     object.c                 one such attempt: the tools that it runs, in order
 *     dialect.c, tokens.c      which course's interface a file has; enough of a lexer to tell
 *     interface.c              which of its functions are the allocator's, if that is certain
 *     adapter.c, draft.c       the few lines of C that say so for any other file; a draft of them
 *     array.c                  a static array as the heap
 *     rules.c, prices.c        what it may call and keep; what the work meter charges for a call
 *     instrument.c, tolls.c    the meter's hooks: in the allocator's code, and in its calls
 *     threaded.c               what simulated threads need of its assembly
 *     processor.c              all that those two need to know of x86 and aarch64
 *     escapes.c, screen.c      ways round the audit; and round a missing Landlock
 *     toolchain.c, runtime.c   the compiler and binutils; the half that all workers share
 *     cache.c                  keeps all that is built
 *     export.c                 an allocator as one C file
 *     supplied/                headers that other courses' files expect, and libc as an allocator
 *
 * A file that does not compile is a result. These functions fail only for a fault of the machine or
 * of the settings.
 */
#ifndef COMPILE_H
#define COMPILE_H

#include "base/base.h"
#include "settings/settings.h"

/* ---- sources.c ---- */

typedef struct {
    char *name; /* relative to the folder, and tidy: ".." comes only at the start */
    char *text;
    size_t size;
    bool own; /* from the allocator's folder, not from the lab */

    /* Another course's handout has a memlib and a config.h of its own, with more in them. */
    char *courses_text; /* of a header of the lab's: the folder's version, or NULL */
    bool is_courses;    /* it is the folder's memlib.c, less the functions that ours has */
} source_t;

/*
 * A snapshot of the files that an allocator is made from. The compiler sees only a copy of these,
 * so nothing stray beside mm.c is used, and a cached worker is never stale.
 */
typedef struct {
    char *folder;         /* absolute */
    bool may_use_parts;   /* of the built-in allocators, even from within a fence */
    char *fence;          /* for a submission: nothing comes from outside this folder */
    char *adapter_folder; /* while the adapter's includes are being added; otherwise NULL */
    source_t *files;
    size_t count, bytes;
} sources_t;

/* Some Windows editors save UTF-16, which no compiler reads. */
void convert_utf16(char **text, size_t *size);

void sources_digest(const sources_t *sources, digest_t *digest);

/* Whether the text of a memlib.[ch] or a config.h is this lab's, from any version. */
bool is_labs_own(const char *text);

/* ---- adapter.c ---- */

typedef struct {
    char *path; /* as the user gave it */
    char *text;
    strings_t tokens;
} adapter_t;

/* Fails if it cannot be read, or lacks what an adapter must define. */
bool adapter_open(adapter_t *adapter, const char *path);

/* Copies it to `to`, with the headers that it includes from beside it. */
bool adapter_copy(const char *path, const char *to);

/* Whether this C defines what the adapter's mm_malloc calls. */
bool adapter_fits(const adapter_t *adapter, const char *text);

/* ---- allocator.c ---- */

/* A garbage collector is opened, built and run as an allocator is. */
typedef enum { FAMILY_ALLOCATORS, FAMILY_COLLECTORS } family_t;

/* A built-in one, a C file, a folder that holds mm.c, libc, or a real one's shared library. */
typedef struct {
    char *name; /* as the user gave it */
    family_t family;
    bool is_built_in;
    bool foreign;             /* it has memory of its own, and can only be timed */
    char *library;            /* a shared library that replaces libc's malloc, or NULL */
    strings_t macros;         /* NAME=VALUE or NAME, from allocator_tune */
    strings_t predefined;     /* likewise, but its own #define wins over these */
    sources_t sources;        /* the first is the allocator's own file */
    const adapter_t *adapter; /* or NULL */
    size_t core_files;        /* it and what it includes; then come helpers that it may need */
} allocator_t;

bool allocator_open(allocator_t *allocator, const char *name);
bool collector_open(allocator_t *collector, const char *name);

/* Either, by the machine's lab. But for an audit, nothing comes from outside the current folder, or
 * else the file's. */
bool allocator_open_for(allocator_t *allocator, const char *name, const machine_t *machine);

/* A student's file, whose includes and helpers may not come from outside the folder `fence`. */
bool allocator_open_submission(allocator_t *allocator, const char *path, const char *fence);

family_t family_of(const machine_t *machine); /* by its lab */

bool is_handout(void); /* this copy of the lab is a student's, with no built-in allocators */

/* The names of the files and folders in allocators/, or in collectors/. */
strings_t allocator_built_ins(family_t family);

/*
 * Policies are macros: `--fit best` defines POLICY_FIT as FIT_BEST. An allocator has the policies
 * whose macros its sources define, less those that its own file refuses, whole or by value:
 *
 *     #define NO_POLICY_FIT "the reason"
 *     #define NO_POLICY_ORDER_SIZE "the reason"
 */

/* Fails with the reason if the allocator lacks the policy, or that value of it (unless NULL). */
bool policy_applies(const allocator_t *allocator, const setting_t *policy, const char *value);

/* The value that the allocator's sources give a policy that it has, as a user would type it. */
char *policy_default(const allocator_t *allocator, const setting_t *policy);

/* Gives it its adapter, and a macro for each policy and --define. Fails if one cannot apply. */
bool allocator_tune(allocator_t *allocator, const settings_t *settings);

/* The first `#define NAME ...` that is no comment and takes no parameters: a pointer to NAME. */
const char *find_define(const char *text, const char *name);

/* ---- rules.c ---- */

typedef struct {
    char *name;
    char type; /* nm's letter */
    uint64_t size;
    char *place; /* "file:line" of its definition or of a use; may be NULL */
} symbol_t;

/* What an object file holds. */
typedef struct {
    symbol_t *items;
    size_t count;
    uint64_t data_bytes;   /* in writable sections */
    uint64_t stored_bytes; /* of code, constants and initial values */
} symbols_t;

#define LANDINGS_SYMBOL "labmeter_list" /* constants that the work meter adds to each file */

/* From the output of `nm -P -l` and of `size`. */
symbols_t symbols_parse(const char *nm_output, const char *size_output);

bool symbols_export(const symbols_t *symbols, const char *name); /* defined, and not static */

/*
 * The rules on what it calls, and on how much data it has. Fails with the broken one, and sets
 * `culprit` to the symbol most at fault, or NULL.
 */
bool rules_kept(const symbols_t *symbols, const machine_t *machine, const symbol_t **culprit);

/* The writable globals that count. *largest, which starts as NULL, becomes the largest. */
uint64_t rules_global_bytes(const symbols_t *symbols, const symbol_t **largest);

/* ---- build.c ---- */

enum { NATIVE_BITS = sizeof(void *) * 8 };

/* The functions that the driver calls. */
typedef enum {
    ENTRY_INIT,
    ENTRY_MALLOC,
    ENTRY_FREE,
    ENTRY_REALLOC,
    ENTRY_CALLOC,
    ENTRY_MEMALIGN,
    ENTRY_COUNT
} entry_t;

extern const char *const ENTRY_NAMES[ENTRY_COUNT];

/* The ways in which one allocator can be built. */
typedef enum {
    FLAVOUR_FAST,      /* the one that is judged */
    FLAVOUR_METERED,   /* ... or this, which reports its work to src/worker/meter.c */
    FLAVOUR_THREADED,  /* ... or this, whose accesses and locks go to src/worker/cores.h */
    FLAVOUR_LIBRARY,   /* no worker, but a malloc to preload into a real program */
    FLAVOUR_EXPLAINED, /* its MM_EXPLAIN prints */
    FLAVOUR_DEBUG,     /* unoptimized, for stacks and debuggers */
    FLAVOUR_WATCHED    /* it reports every store to src/worker/watch.c */
} flavour_t;

typedef struct {
    const allocator_t *allocator;
    char *worker;   /* the program; NULL if the allocator does not compile */
    char *messages; /* the compiler's errors or warnings */
    char *compiler; /* its name and version */
    char *flags;
    char *escape;              /* how it evades the meter or the rules on sections; or empty */
    fingerprint_t fingerprint; /* of all that made it: sources, headers, tools and driver */
    bool unsupported;          /* after a failure: this machine has no such word size */
    bool fails_at_any_size;    /* it does not compile, and no other word size could mend that */
    bool needed_clang;         /* the usual compiler refused it */
    char *checker_remark;      /* why -D has no checker whose answer it can judge; or empty */
    strings_t names;           /* for each entry_t, the function as its author knows it */
    char *doubt;               /* why it needs an adapter; or empty */
    char *array;               /* the static array that is its heap, or NULL */
    uint64_t array_bytes;
    bool without_realloc; /* each is a malloc, a copy and a free */
    unsigned bits;
    unsigned memory; /* the sources of it that the allocator uses */
    bool has_init;   /* that can reset it. If not, each replay needs a fresh process. */
    family_t family;
    bool foreign;
    const char *library; /* the allocator's */
    strings_t libraries; /* the system's, which the worker loads */
    symbols_t symbols;   /* the allocator's */
} build_t;

bool build_worker(build_t *build, const allocator_t *allocator, const machine_t *machine,
                  unsigned bits, flavour_t flavour);

/*
 * The rule of rules.c on where its memory comes from. Fails with the reason, and may set `culprit`.
 * A built-in, or a file with an adapter, may use all that no course forbids.
 */
bool memory_is_allowed(const build_t *build, const machine_t *machine, const symbol_t **culprit);

/* ---- tokens.c ---- */

/*
 * A copy of the same length, with spaces for the comments and for each backslash that joins two
 * lines. A directive is then one line.
 */
char *source_code(const char *source);

/* Whether the name is a whole word of the code, other than as what a #define defines. */
bool source_uses(const char *source, const char *name);

/* Words, literals and single punctuation marks, without the lines that start with '#'. */
strings_t tokens_of(const char *preprocessed);

typedef struct {
    const char *name;
    strings_t type;       /* the tokens before the name */
    strings_t parameters; /* those between the parentheses */
    strings_t body;
} definition_t;

/* Whether a function of that name has a body here. If so, and `found` is not NULL, fills it. */
bool tokens_define(const strings_t *tokens, const char *name, definition_t *found);

/* The login ids in a file's `team`, which has a team's name, and then each name and id. */
strings_t team_ids(const char *source);

/* ---- interface.c ---- */

strings_t tokens_of_source(const char *text); /* of C that has not been preprocessed */

/* Whether this C defines a malloc, under any name that we know or could draft an adapter for. */
bool source_is_allocator(const char *text);

/* ---- draft.c ---- */

bool draft_write(const allocator_t *allocator, FILE *stream);

/* ---- prices.c ---- */

/* The names that an allocator may use, and what a call of each costs under the work meter. */
typedef struct {
    const char *names; /* shell patterns, between spaces */
    unsigned per_call; /* units of work; 0 for what is not a function */
    unsigned per_kib;  /* more units, for every 1,024 bytes that the call handles */
    bool replaced;     /* under the meter it has to behave differently */
} price_t;

/* The row for a symbol, however the C library spells it. NULL if the rules do not allow it. */
const price_t *price_of(const char *symbol);

/* ---- toolchain.c ---- */

/*
 * Runs a tool in `folder`, within limits on time and memory, and in the sandbox unless that is
 * NULL. Fails for faults of the machine.
 */
bool tool_run(const strings_t *command, const char *folder, const sandbox_t *sandbox,
              outcome_t *outcome);

/* Those limits, as a launch's `prepare`. */
bool tool_set_limits(const void *unused);

/* ---- runtime.c ---- */

/* The path of src/preload/recorder.c as a shared library. NULL after fail(). */
char *build_recorder(const machine_t *machine);

/* ---- cache.c ---- */

/*
 * Folders named by the fingerprint of all that went into them, in $XDG_CACHE_HOME/mdriver. An
 * entry appears whole, by a rename, so reading one needs no lock. The least recently used go.
 *
 * Which headers a compiler reads is known only afterwards. So an entry lists them, and has a seal
 * over their contents and its own. If the seal no longer fits, the entry is made again.
 */

/* Fills an empty folder, and adds to `headers` what it read that the key does not cover. */
typedef bool cache_filler_t(const char *folder, strings_t *headers, void *context);

/*
 * Returns the path of the entry for `key`, having called `fill` if there was no sound one, and
 * sets `headers` to what its headers hold. Returns NULL, and keeps nothing, if `fill` returns
 * false.
 */
char *cache_entry(fingerprint_t key, cache_filler_t *fill, void *context, fingerprint_t *headers);

/* ---- export.c ---- */

/*
 * Prints the allocator as one file, with its own includes and the helpers that it needs written
 * out, and the settings' policies and alignment built in. It needs only the 2002 lab's mm.h and
 * memlib.h.
 */
bool export_allocator(const allocator_t *allocator, const machine_t *machine, FILE *stream);

#endif
