/*
 * A trace is the calls that an allocator is to serve.
 *
 *     trace.c               a trace in memory: building, writing and describing one
 *     read.c                from files and folders
 *     generate.c            from a shape and a seed
 *     twin.c                from another trace and a seed
 *     crew.c                for several threads
 *     import.c, logs.c      from a real program's calls; from another tool's log of them
 *
 * Most commands come in by suite_add(). Whatever its source, a trace is made by a builder_t, which
 * lets only sound ones through and turns each id into the op that returned the block. So the rest
 * of the driver needs ids only for its messages.
 */
#ifndef TRACE_H
#define TRACE_H

#include "base/base.h"
#include "shared/shared.h"

/* ---- trace.c ---- */

/* The numbers before the first op, in a file that has a header. */
enum { TRACE_HEADER_NUMBERS = 4 };

/* The values are those of the file's header. */
typedef enum { WEIGHT_NONE, WEIGHT_BOTH, WEIGHT_UTILIZATION, WEIGHT_SPEED } weight_t;

/* How the file spelled an op, for messages. */
typedef struct {
    uint32_t line;
    uint32_t id; /* NO_BLOCK for "-1" */
} origin_t;

typedef struct {
    char *path; /* as the user gave it */
    char *name; /* the last component of the path */
    weight_t weight;
    bool hidden; /* reports may give its verdict and ratios, and nothing else */
    op_t *ops;
    origin_t *origins; /* one for each op */
    size_t op_count;
    uint64_t peak_payload; /* the most bytes live at once; saturates */
    size_t peak_op;        /* the first op after which that many are live */
} trace_t;

/* Writes the header in the 2002 order, which most drivers read. */
void trace_write(const trace_t *trace, FILE *stream);

bool trace_save(const trace_t *trace, const char *path); /* NULL or "-" is stdout */

/* For each op, the op that began its block's life, before any realloc. */
uint32_t *trace_births(const trace_t *trace);

void trace_rename(trace_t *trace, const char *path);
void trace_free(trace_t *trace); /* before its time, where many are made and few are kept */

/*
 * Builds a trace from ops that name their blocks by id, as files and generators do, and refuses
 * those that no correct program could make.
 */
typedef struct {
    trace_t *trace;
    uint64_t live_payload;
    size_t id_count; /* different ids that have been allocated */

    /* A hash table of each id's latest op, plus 1; 0 is an empty slot. The op holds the key. */
    uint32_t *slots;
    size_t slot_count; /* a power of two */
} builder_t;

/* Starts `trace` empty and scored on both measures. */
builder_t builder_start(trace_t *trace, const char *path);
void builder_finish(builder_t *builder);

/*
 * Fails with the cause alone; the caller knows the place. An id that is unused or holds NULL
 * stands for NULL in a realloc or a free, and so does NO_BLOCK in a free.
 */
bool builder_add(builder_t *builder, op_kind_t kind, origin_t origin, uint64_t size);

/* Makes the malloc that was just added ask for an alignment. Fails likewise. */
bool builder_align(builder_t *builder, uint64_t alignment);

/* Bucket 0 counts 0 and 1. Bucket k counts the values above 2^(k-1), up to 2^k. */
enum { BUCKETS = 65 };

/* What a trace is like, whichever allocator runs it. */
typedef struct {
    uint64_t kinds[OP_FREE + 1];
    uint64_t sizes[BUCKETS];     /* of every request */
    uint64_t lifetimes[BUCKETS]; /* ops from a block's allocation to its free, across reallocs */
    uint64_t never_freed, peak_blocks;
    uint64_t align, header;
    double best_utilization; /* with no free space at all: each block is only rounded up */
} stats_t;

stats_t trace_stats(const trace_t *trace, uint64_t align, uint64_t header);

/* ---- read.c ---- */

/* Whether the file starts as a trace does. It may still be a broken one, or in UTF-16. */
bool trace_is_plausible(const char *path);

/* The traces of one run. */
typedef struct {
    trace_t *traces;
    size_t count;
} suite_t;

/*
 * Adds a file, or a folder's traces in name order, to a suite that started as {0}. In a folder,
 * what is plainly no trace is passed over, and what cannot be looked into gets a warning.
 * Finding none is an error. Fails with "path:line: cause". See docs/reference/traces.md.
 */
bool suite_add(suite_t *suite, const char *path);

/* Refuses a scored trace whose payload alone exceeds the heap limit: no allocator could run it. */
bool suite_fits(const suite_t *suite, uint64_t heap_limit);

/* The arguments with which mdriver makes a trace that fits in such a heap. */
char *trace_command_for(uint64_t heap_bytes);

/* ---- generate.c ---- */

/*
 * Seeded traces. A shape and its parameters give the same trace on every machine. It holds only
 * mallocs, reallocs and frees, with positive sizes, on live ids, and it frees everything.
 */

typedef struct {
    uint64_t least, most; /* both included */
} range_t;

/* Except in the seed, 0 asks for the shape's default. */
typedef struct {
    uint64_t seed;
    uint64_t ops;      /* the trace has this many, or one fewer */
    range_t sizes;     /* every request lies within it */
    uint64_t lifetime; /* in the shape's own unit */
} shape_params_t;

typedef struct generator generator_t;

typedef struct {
    const char *name, *description;
    void (*run)(generator_t *generator);
    range_t sizes;
    uint64_t lifetime; /* 0 if the shape takes none */
} shape_t;

/* The shapes that `trace gen` and a course's hidden traces can take. */
extern const shape_t SHAPES[];
extern const size_t SHAPE_COUNT;

const shape_t *shape_named(const char *name); /* NULL if there is none */

/* Fails if a parameter is out of range or means nothing to the shape. */
bool trace_generate(const shape_t *shape, shape_params_t params, trace_t *trace);

/* Random numbers that are the same on every machine. Start as {seed}. */
typedef struct {
    uint64_t state;
} dice_t;

uint64_t draw_between(dice_t *dice, uint64_t least, uint64_t most);

/* Each doubling of the size is two thirds as likely as the one before. */
uint64_t draw_power_law(dice_t *dice, range_t sizes);

/* ---- twin.c ---- */

/*
 * A twin is a trace to which the answers to another are of no use, though an allocator that decides
 * as it goes finds the two much alike. Blocks of like size and lifetime exchange their sizes and
 * the ops that free them. Some are left out, and some doubled: few or none in a near twin, and many
 * in a far one. A lean one only leaves some out. It opens with a block of its own. A seed gives one
 * twin on every machine.
 */
typedef enum { TWIN_NEAR, TWIN_LEAN, TWIN_FAR } twin_kind_t;

trace_t *trace_twin(const trace_t *trace, twin_kind_t kind, uint64_t seed);

/* ---- crew.c ---- */

/* Ops for several threads. Each op comes later in the trace than any that it waits for. */
typedef struct {
    const char *name, *workload;
    unsigned cores; /* with a thread on each */
    trace_t trace;
    turn_t *turns; /* one for each op */
} crew_t;

strings_t crew_workloads(void);
crew_t *crew_generate(const char *workload, unsigned cores);  /* one of those */
crew_t *crew_replaying(const trace_t *trace, unsigned cores); /* each thread has the whole trace */

/* ---- import.c ---- */

/*
 * Turns a log of a program's calls, which name blocks by address, into a trace. A log may start
 * late or have gaps, so it is never refused: what makes no sense is mended or dropped.
 */
typedef struct {
    builder_t builder;
    uint64_t limit; /* on ops; later calls are ignored */
    bool plain;     /* as the default traces: no calloc, no size 0, and all freed at the end */
    bool full;
    uint64_t live, unknown_frees; /* unknown_frees: frees of blocks that the log never allocated */
    uint32_t next_id, freed_below;
    struct slot *table; /* a hash table from addresses to ids */
    size_t slots, used;
} converter_t;

/* A `limit` of 0 is the most that a trace may have. */
converter_t converter_start(trace_t *trace, const char *path, uint64_t limit, bool plain);
void converter_finish(converter_t *converter);

/* An address of 0 is a failed allocation, or free(NULL); neither leaves an op. */
void converter_allocate(converter_t *converter, op_kind_t kind, uint64_t address, uint64_t size);

/* A malloc, with an alignment unless that is 0 or no power of two, or the trace is to be plain. */
void converter_align(converter_t *converter, uint64_t address, uint64_t size, uint64_t alignment);
void converter_free(converter_t *converter, uint64_t address);
void converter_free_all(converter_t *converter); /* as when the program calls exec */

/* A realloc in two steps, between which another thread may be given the old address. */
uint32_t converter_take(converter_t *converter, uint64_t old);
void converter_finish_realloc(converter_t *converter, uint32_t id, uint64_t old, uint64_t address,
                              uint64_t size);

/* ---- logs.c ---- */

/* Reads a log of glibc's mtrace, of valgrind --trace-malloc, or of ltrace. */
bool import_log(converter_t *converter, FILE *log, const char *path);

#endif
