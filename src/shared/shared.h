/*
 * What the driver shares with the code in an allocator's process: the ops, the orders that a worker
 * gets, the status and the logs that it writes, and the same for a preloaded library.
 *
 *     payloads.c       fills payloads and checks them, for the worker and for the audit alike
 *     crew.h           what a worker tells of a run of several threads
 *     object_graph.c   what a collector's heap should hold
 *
 * A worker may be 32-bit, so each struct here has the same layout at either word size. This header
 * includes nothing else of ours.
 */
#ifndef SHARED_H
#define SHARED_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* ---- The ops of a trace ---- */

typedef enum { OP_MALLOC, OP_CALLOC, OP_REALLOC, OP_FREE } op_kind_t;

/* A block is known by the index of the op that returned it. This stands for NULL. */
#define NO_BLOCK UINT32_MAX

/*
 * Every op but a free returns a block, and at most one later op takes it. A realloc to size 0 is
 * the exception: it frees its block, and no later op refers to it.
 */
typedef struct {
    uint64_t size;    /* bytes requested; 0 for a free */
    uint32_t block;   /* the block that a realloc or a free takes, or NO_BLOCK */
    uint16_t kind;    /* an op_kind_t */
    uint16_t aligned; /* of a malloc: 0, or 1 + the log2 of the alignment that it asks for */
} op_t;

/* What an `m` asks for. Any other op gives 0. */
static inline uint64_t op_alignment(const op_t *op)
{
    return UINT64_C(1) << op->aligned >> 1;
}

static inline char op_letter(const op_t *op)
{
    return (char)(op->aligned ? 'm' : "acrf"[op->kind]);
}

/* The bytes that a realloc of a block must carry over. */
static inline uint64_t op_kept_bytes(const op_t *ops, uint32_t realloc)
{
    uint64_t size = ops[realloc].size, old_size = ops[ops[realloc].block].size;

    return size < old_size ? size : old_size;
}

/* With several threads: whose an op is, and the op of another that it waits for, or NO_BLOCK. */
typedef struct {
    uint32_t thread, after;
} turn_t;

/* ---- The steps of a collector's workload, which work on objects through a few roots ---- */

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

/* ---- What a watched build logs: the allocator's loads and stores, in heap and globals ---- */

typedef enum {
    ACCESS_INITIAL, /* a word of the globals, as the program starts */
    ACCESS_START,   /* of a pass; `address` is the heap's */
    ACCESS_DONE,    /* mm_init or an op returned `address`; `value` is the heap's size */
    ACCESS_GROW,    /* mem_sbrk gave these bytes */
    ACCESS_REFUSED, /* mem_sbrk would not give `value` bytes */
    ACCESS_STRAY,   /* a store past the heap's end, which ends the pass */
    ACCESS_UNSEEN,  /* mm_walk, whose loads come before, showed no room for this live payload */
    ACCESS_LOAD,    /* of `value`, or of as much of it as fits */
    ACCESS_STORE,   /* of up to 8 bytes; which now hold `value` */
    ACCESS_FILL,    /* with the byte `value` */
    ACCESS_MOVE,    /* from the address `value` */
    ACCESS_MEMCPY   /* the same, by a function that may not be given ranges that overlap */
} access_kind_t;

typedef struct {
    uint64_t address, value;
    uint32_t size;
    uint16_t kind, site;
} access_t;

/* A place in the code, and the site that called its function. Site 0 is none. */
typedef struct {
    uint64_t code, caller;
    uint64_t function; /* an address that is the same for all the sites of one function */
} site_t;

enum { SITE_COUNT = 1 << 14 };

/* For an experiment: a watched build finds another value in a word, just before it loads it. */
typedef struct {
    uint64_t address, value;
    uint32_t access; /* the number of that load in the log */
    uint16_t size;
    uint8_t is_lent; /* the word is payload, and gets its own value back when the call ends */
    uint8_t is_idle; /* for a control: it is logged, and changes nothing */
} patch_t;

enum { MOST_PATCHES = 16 };

/* ---- Blocks, and their layout as far as it could be inferred ---- */

/* What a word of a header may say about the blocks on either side. */
typedef enum { POINTS_ABOVE, POINTS_BELOW, SIZE_BELOW, NEIGHBOURS } neighbour_t;

/* The fields that end in _at count the bytes before a payload. */
typedef struct {
    uint32_t header; /* bytes; 0 if nothing is known */
    uint32_t first;  /* the lowest payload's offset in the heap */

    /* From one payload to the next is ((word & mask) >> right << left) + add. */
    uint32_t size_at, mask, right, left, add;

    /* A block is in use if (word & use_mask) == in_use. The mask is 0 if no flag is known. */
    uint32_t use_at, use_mask, in_use;

    /* The same, in the size's word, for the block below. */
    uint32_t below_mask, below_in_use;

    uint32_t footer, footer_in_use;     /* bytes, on a free block and on one in use */
    uint32_t neighbours_at[NEIGHBOURS]; /* 0 for a kind that the headers lack */
    uint32_t unused;
} format_t;

_Static_assert(sizeof(format_t) % 8 == 0, "what follows it is laid out alike at both word sizes");

static inline uint64_t format_size(const format_t *format, uint32_t word)
{
    return ((uint64_t)(word & format->mask) >> format->right << format->left) + format->add;
}

/* A block is larger than its header. But where sizes count headers, a split may leave one alone. */
static inline bool format_allows(const format_t *format, uint64_t size)
{
    return size > format->header || (size == format->header && size == format_size(format, 1));
}

/* A block of the heap, as a walk saw it: by mm_walk, or by a format. */
typedef struct {
    uint64_t start, size; /* of all of it, with its tags; the size is 0 if no walk saw it */
    uint64_t capacity;    /* the room for a payload, which lies `header` bytes from the start */
    uint32_t header;
    uint32_t is_free; /* by the allocator's own account */
    uint32_t op;      /* the one whose live payload it holds, or NO_BLOCK */
    uint32_t from,
        until; /* a free one in a log is there once `from` ops are done, and gone by `until` */
    uint32_t unused;
} block_t;

static inline uint64_t block_payload(const block_t *block)
{
    return block->start + block->header;
}

/* The block that a format makes of two words before a payload. With no flag, it is in use. */
static inline block_t format_block(const format_t *format, uint64_t payload, uint32_t size_word,
                                   uint32_t use_word)
{
    uint64_t size = format_size(format, size_word), tags = format->header + format->footer_in_use;

    return (block_t){.start = payload - format->header,
                     .size = size,
                     .capacity = size > tags ? size - tags : 0,
                     .header = format->header,
                     .is_free = (use_word & format->use_mask) != format->in_use,
                     .op = NO_BLOCK};
}

/* ---- Sleeping on a word of shared memory, so that two processes can take turns ---- */

/* Returns at once unless the word holds `value`, and may return early. `limit` may be NULL. */
static inline void futex_wait(_Atomic uint32_t *word, uint32_t value, const struct timespec *limit)
{
    enum { WAIT = 0 };

    syscall(SYS_futex, word, WAIT, value, limit);
}

static inline void futex_wake(_Atomic uint32_t *word)
{
    enum { WAKE = 1 };

    syscall(SYS_futex, word, WAKE, 1);
}

/* ---- The mailbox and the logs ---- */

/*
 * What the judge and a worker share. A worker may be 32-bit, so every field has a fixed width and
 * is aligned to it.
 *
 *     a trace      | mailbox | ops (read-only)   | addresses | heap sizes | a map |
 *     a workload   | mailbox | steps (read-only) | pauses |
 *     threads      | mailbox | ops and turns (read-only) | addresses | a crew_log_t |
 *     a probe      | mailbox |
 *     in lockstep  | mailbox | the allocator's globals |
 *
 * For an allocator that maps pages, a log of its mappings follows the mailbox.
 *
 * The judge sends one byte, a pass_t, on the control socket. The worker replays the job and answers
 * with one byte. The judge trusts nothing in the mailbox to be in range.
 */

/* A worker's descriptors. The heap's other pieces, if it has any, follow its first. */
enum { SHARED_FILE = 3, CONTROL_FILE = 4, HEAP_FILE = 5 };
enum { SIGNAL_TO_STOP = SIGXCPU, STACK_BYTES = 8 << 20, MAX_FRAMES = 48 };

#define SHARED_VARIABLE "MDRIVER_SHARED" /* names the shared file, where it is not passed open */
#define STOP_AT_INIT UINT64_MAX
#define END_OF_OP "\036"

typedef enum {
    JOB_TRACE,    /* an allocator's ops */
    JOB_PROBE,    /* one of the cases that --conformance tries */
    JOB_WORKLOAD, /* a collector's steps */
    JOB_THREADS   /* an allocator's ops, shared among several threads */
} job_kind_t;

typedef enum {
    PROBE_FREE_NULL,
    PROBE_MALLOC_ZERO,
    PROBE_REALLOC_NULL,
    PROBE_REALLOC_ZERO,
    PROBE_FAILED_REALLOC,
    PROBE_HUGE_SIZES,
    PROBE_CALLOC_ZEROES,
    PROBE_CALLOC_OVERFLOW,
    PROBE_RECOVERY,
    PROBE_GIANT,
    PROBE_ERRNO,
    PROBE_COUNT
} probe_t;

/* One replay of a job, from mm_init on. */
typedef enum {
    PASS_CHECKED,   /* payloads filled and verified, heap guarded */
    PASS_DEEP,      /* and after every op, mm_checkheap and all payloads */
    PASS_BREAKDOWN, /* checked, and then mm_walk */
    PASS_MAPPED,    /* checked, with mm_walk all along */
    PASS_EXPLAINED, /* checked, printing END_OF_OP after mm_init and each op */
    PASS_PAUSES,    /* of a workload: logs a pause_t for each step */

    /* No other command repeats these. */
    PASS_TIMED,    /* as fast as it can */
    PASS_WARM_UP,  /* before a timed pass: gets the heap ready, while the trace is still hidden */
    PASS_LOCKSTEP, /* the audit: the judge shows a few ops at a time, and checks the heap itself */
    PASS_UNFILLED  /* the same, but on a heap and payloads like those of a timed pass */
} pass_t;

/* Whose code is running. */
typedef enum {
    PHASE_LOADING,      /* the system's loader */
    PHASE_CONSTRUCTORS, /* the allocator's, before main */
    PHASE_DRIVER,
    PHASE_INIT,
    PHASE_CALL,
    PHASE_CHECKER,
    PHASE_WALK
} phase_t;

/* Why a pass ended. */
typedef enum {
    END_UNKNOWN, /* it is still running, or the process died without a word */
    END_FINISHED,
    END_INIT_FAILED,
    END_BAD_POINTER, /* not safe to fill; the judge will say what is wrong with it */
    END_PAYLOAD_CHANGED,
    END_REALLOC_LOST,
    END_CALLOC_DIRTY,
    END_CHECKER_FAILED,
    END_STRAY_WRITE,
    END_HEAP_RESET,
    END_UNMAPPED_LIVE, /* `code` is the number of the mapping in the log, from 1 */
    END_MAPPED_TOO_OFTEN,
    END_PROBE_FAILED,
    END_OVERWORKED,
    END_ESCAPED,  /* from the work meter; the complaint says how */
    END_LOG_FULL, /* of accesses */
    END_NO_ROOM,  /* these four are a collector's */
    END_OBJECT_LOST,
    END_WRONG_EDGE,
    END_DATA_CHANGED,
    END_MISALIGNED, /* and these five are of threads */
    END_OVERLAP,    /* with the block in `damage` */
    END_DEADLOCK,
    END_LIVELOCK,
    END_UNSIMULATED, /* the complaint says what cannot be simulated */
    END_SIGNAL,
    END_STOPPED, /* by the judge, for taking too long */
    END_KILLED,  /* by a signal that another process sent */
    END_SYSTEM   /* the machine denied the worker something; `code` is the errno */
} end_t;

/* What the processor says of a fault. */
typedef enum {
    FAULT_UNKNOWN,
    FAULT_READ,
    FAULT_WRITE,
    FAULT_JUMP,
    FAULT_GARBAGE /* it would not even look the address up, and does not say what it was */
} fault_kind_t;

/* What only some replays ask for. All zero is none of it. */
typedef struct {
    uint64_t prefault; /* bytes of heap that a timed pass is expected to need */
    uint64_t salt;     /* chooses the bytes with which a timed pass spot-checks reallocs */

    /* The byte of a payload whose damage is to be caught in the act. */
    uint32_t watching, watched_block;
    uint64_t watched_offset;

    /* For PASS_MAPPED. */
    uint64_t map_from, map_at; /* after how many ops to start walking, and to walk in any case */
    uint64_t walk_budget;      /* about how many blocks all its walks may visit */
    uint64_t hole_limit;       /* the room for free blocks */

    uint64_t tallying; /* a metered build adds up its work for each place in the code */

    uint64_t fatal_mapping; /* the one, from 1, at which to end with END_UNMAPPED_LIVE */

    uint64_t access_limit; /* the room for a watched build to log its accesses; 0 for none */
    format_t format;       /* stands in for an mm_walk that the allocator lacks */

    /* For gdb's `lists`, as in links_t. */
    uint64_t link_width, link_bias, link_count, links_are_offsets;
    int64_t link_at[2]; /* bytes from the payload */

    /* For an experiment. */
    uint64_t patch_count;
    patch_t patches[MOST_PATCHES];
    uint64_t padded_op, padding; /* that op asks for this many more bytes than it uses */
    uint64_t cut_copy, cut_to;   /* the copy at that access, if not 0, moves only so many bytes */

    uint64_t plants_patches; /* they are damage, and go in before the checker's last call */
    uint64_t logs_checker;   /* a watched build logs the checker's call after the last op too */
    uint64_t checks_walks;   /* a watched build ends its log where mm_walk loses a live payload */

    /* For threads. They are held up at random at that address of code, as `salt` decides. */
    uint64_t delayed_code, logs_moments;

    /* A collector's object, whose first store in a step is caught in the act; or the load before.
     */
    uint64_t watched_object, watching_load;

    uint64_t explain_heap; /* at the end of PASS_EXPLAINED */

    /* For a worker with no judge: what to run, and where to call before_failing_op. */
    uint32_t solo_pass, solo_passes;
    uint64_t stop_pass, stop_op;
    uint64_t fails;       /* so that pass ends early, and does not go on with a damaged heap ... */
    uint64_t ops_to_fail; /* ... after so many ops */
} extras_t;

/* Code that is not position-independent can reach only the first 2 GiB. libc's break lies below. */
enum { ARRAY_START = 0x50000000, LARGEST_ARRAY = 256 << 20 };

/* What the judge tells a worker, once. */
typedef struct {
    uint32_t kind, probe;
    uint64_t length; /* ops or steps */
    uint64_t heap_limit;
    uint64_t map_start, map_end; /* as in mem_setup_t */
    uint64_t has_array; /* the heap is the allocator's static array, which is at ARRAY_START */
    uint32_t region;
    uint32_t runs_once;           /* the file has no init function that could reset it */
    uint64_t work_limit;          /* for one pass; 0 for none */
    uint32_t lenient, only_grows; /* as in mem_setup_t */
    uint64_t without_realloc;
    uint32_t poison;
    uint32_t foreign; /* the allocator has memory of its own, like libc */
    uint32_t locked;  /* once it is loaded, it gives up opening files */
    uint32_t steady;  /* it gets the same stack, time and process id on every run */
    uint64_t copying; /* the log holds offsets, and a timed pass only makes the copies */

    uint64_t cores, alignment, crew_log_bytes; /* for threads */

    /* In lockstep. A worker that `resumes` takes over another's heap, in place of mm_init. */
    uint64_t carried_bytes;                            /* of globals; 0 if it is not in lockstep */
    uint64_t heap_piece_size;                          /* as in mem_setup_t */
    uint64_t resumes, resumed_break, resumed_mappings; /* those end the log */

    extras_t extras;
} orders_t;

/* The first wrong byte of a payload. */
typedef struct {
    uint32_t block;
    uint16_t found, wanted;
    uint64_t offset;
} damage_t;

/* How many blocks one kind of call touches, from a sample of the calls. */
typedef struct {
    uint64_t calls, blocks;
} visits_t;

/* What a worker tells the judge, for each pass. */
typedef struct {
    uint64_t op;       /* the one in progress, or the last */
    uint64_t returned; /* ops whose calls have returned; a timed pass sets it only at its end */
    uint32_t phase, end;
    uint64_t heap_start, heap_size, heap_peak, refusals;
    uint64_t nanoseconds, work;
    uint64_t size_after_init, mappings_of_init; /* of the heap, in a checked pass */
    uint64_t worst_call, worst_op;              /* the most work in one op, and which that was */
    uint64_t walked_capacity, walked_free;      /* sums over the blocks in use, and the free ones */
    uint64_t walks, hole_count, access_count, mapping_count;
    visits_t malloc_visits, free_visits; /* of a mapped pass of a watched build */
    uint64_t collections, leaked_bytes;

    /* Evidence, for the ends that have it. */
    damage_t damage;
    uint64_t code;        /* the signal or errno */
    uint64_t address;     /* where a stray write or a fault was */
    uint64_t access;      /* a fault_kind_t */
    uint64_t grown_since; /* how far the break has moved since a stray write, modulo 2^64 */
    uint64_t store_size;  /* of the store at `address`, if a watched build saw it */
    uint64_t stack_start; /* about where the stack grows down from */
    uint64_t frame_count, frames[MAX_FRAMES]; /* code addresses, innermost first */
    char complaint[160];                      /* from a probe, or about a collector */
} status_t;

/* One op in lockstep, and the worker's answer to it. */
typedef struct {
    op_t op;
    uint64_t old_address; /* of the block that it takes, unless that is from the same batch */
    uint64_t old_bytes;   /* its size; but the first op of a batch is told only how much it keeps */
    uint64_t address, heap_break, mapping_count;
} shown_op_t;

enum { LONGEST_BATCH = 512 };

/*
 * A batch of ops in lockstep. Each side counts up its word when it has written, and sleeps on the
 * other. The judge tends the payloads between two batches, and the worker between two ops of one.
 */
typedef struct {
    _Atomic uint32_t asked, answered;
    _Atomic uint32_t judge_waits, unused; /* if it does not, an answer need not wake it */
    uint32_t first, count;                /* where the batch starts in the trace, and its length */
    shown_op_t start;                     /* the heap as it is before the first batch */
    shown_op_t calls[LONGEST_BATCH];
} exchange_t;

enum { MEM_MARGIN = 4096 }; /* bytes past the break that are open, with lenient bounds */
enum { MEM_POISON = 0xa5 };
enum { POPULATE_WRITE = 23 }; /* for madvise: quicker than a fault for each page, from Linux 5.14 */

/* With a limit above the first, a stretch as long as the second is touched only where needed. */
#define MEM_SPARSE_LIMIT (UINT64_C(2) << 30)
enum { MEM_GIANT = 16 << 20 };

/* How many of these bytes of a heap there are, up to the last one that is no longer fresh. */
static inline size_t mem_bytes_written(const char *bytes, size_t size)
{
    while (size > 0 && (bytes[size - 1] == 0 || bytes[size - 1] == (char)MEM_POISON))
        size--;
    return size;
}

/* With lenient bounds, so many bytes before the heap go wherever the globals go. */
enum { CARRIED_MARGIN = 64 };

enum { KEY_COUNT = 32 };

/* What its calls of rand, clock and pthread's keys have changed. It goes wherever its globals go.
 */
typedef struct {
    uint64_t seed, rands, randoms, ticks;
    uint64_t keys, values[KEY_COUNT];
} library_state_t;

typedef struct {
    orders_t orders;
    status_t status;
    exchange_t exchange;
} mailbox_t;

/* Pages that were mapped or unmapped once `done` ops were. Those of mm_init go with the first. */
typedef struct {
    uint64_t offset, size;
    uint32_t done, mapped;
} mapping_t;

/* How far from the heap's start any of it can be. */
static inline uint64_t heap_span(const orders_t *orders)
{
    return orders->map_end ? orders->map_end : orders->heap_limit;
}

static inline bool orders_have_break(const orders_t *orders)
{
    return orders->map_start || !orders->map_end;
}

static inline uint64_t mapping_limit(const orders_t *orders)
{
    enum { FOR_AN_OP = 4, SPARE = 1 << 15 };

    return orders->map_end ? FOR_AN_OP * orders->length + SPARE : 0;
}

/* The work meter's prices for instructions. Those of waiting are in src/worker/meter.c. */
enum { TICKS_PER_UNIT = 64, TICKS_OF_INSTRUCTION = 9, TICKS_OF_DIVISION = 512 };

/* The work that was done at one place in the code. Its slot follows from its address. */
typedef struct {
    uint64_t code, work;
} work_tally_t;

enum { TALLY_COUNT = 1 << 17, SHORTEST_CALL = 4 }; /* bytes of code: no two calls share a slot */

#define TALLY_SLOT(code) ((code) / SHORTEST_CALL % TALLY_COUNT)

/* One step of a workload. */
typedef struct {
    uint32_t nanoseconds;
    uint32_t collected; /* whether a collection ran in it */
} pause_t;

/* Each part starts on a multiple of the largest page size, so it can be protected on its own. */
enum { PART_ALIGNMENT = 1 << 16 };
_Static_assert(offsetof(exchange_t, start) % 8 == 0, "it is laid out alike at both word sizes");
_Static_assert(sizeof(mailbox_t) <= PART_ALIGNMENT, "the mailbox is one part");

/* Offsets in the shared file. */
typedef struct {
    uint64_t mappings, input, log, heap_sizes, tallies, sites, accesses, holes, blocks, walked,
        crew_log, size;
} layout_t;

static inline uint64_t input_bytes(const orders_t *orders)
{
    if (orders->carried_bytes)
        return 0;
    if (orders->kind == JOB_TRACE)
        return orders->length * sizeof(op_t);
    if (orders->kind == JOB_WORKLOAD)
        return orders->length * sizeof(step_t);
    if (orders->kind == JOB_THREADS)
        return orders->length * (sizeof(op_t) + sizeof(turn_t));
    return 0;
}

static inline layout_t shared_layout(const orders_t *orders)
{
    uint64_t mapping_bytes = mapping_limit(orders) * sizeof(mapping_t);
    layout_t layout = {.mappings = PART_ALIGNMENT};

    layout.input =
        layout.mappings + (mapping_bytes + PART_ALIGNMENT - 1) / PART_ALIGNMENT * PART_ALIGNMENT;
    layout.log = layout.input + (input_bytes(orders) / PART_ALIGNMENT + 1) * PART_ALIGNMENT;
    if (orders->carried_bytes) {
        layout.size = layout.log + orders->carried_bytes;
        return layout;
    }
    if (orders->kind == JOB_WORKLOAD) {
        layout.size = layout.log + orders->length * sizeof(pause_t);
        return layout;
    }
    if (orders->kind == JOB_THREADS) {
        layout.crew_log = layout.log + orders->length * sizeof(uint64_t);
        layout.size = layout.crew_log + orders->crew_log_bytes;
        return layout;
    }
    layout.heap_sizes = layout.log + orders->length * sizeof(uint64_t);
    layout.tallies = layout.heap_sizes + orders->length * sizeof(uint64_t);
    layout.sites =
        layout.tallies + (orders->extras.tallying ? TALLY_COUNT * sizeof(work_tally_t) : 0);
    layout.accesses =
        layout.sites + (orders->extras.access_limit ? SITE_COUNT * sizeof(site_t) : 0);
    layout.holes = layout.accesses + orders->extras.access_limit * sizeof(access_t);
    layout.blocks = layout.holes + orders->extras.hole_limit * sizeof(block_t);
    layout.walked = layout.size = layout.blocks;
    if (orders->extras.hole_limit) {
        layout.walked += orders->length * sizeof(block_t);
        layout.size = layout.walked + orders->length;
    }
    return layout;
}

/* The parts of the shared file, once it is mapped. */
typedef struct {
    mailbox_t *mailbox;
    mapping_t *mappings;

    op_t *ops;
    uint64_t *addresses, *heap_sizes;
    work_tally_t *tallies;
    site_t *sites;
    access_t *accesses;
    block_t *holes;  /* the free blocks, in the order that they came */
    block_t *blocks; /* for each op: the one around its payload */
    uint8_t *walked; /* for each op: whether the heap was walked after it */

    turn_t *turns;
    void *crew_log;

    step_t *steps;
    pause_t *pauses;

    char *carried;
} shared_t;

/* Those that this kind of job lacks are NULL. */
static inline shared_t shared_parts(char *start, const orders_t *orders)
{
    layout_t layout = shared_layout(orders);
    shared_t parts = {.mailbox = (void *)start, .mappings = (void *)(start + layout.mappings)};

    if (orders->carried_bytes) {
        parts.carried = start + layout.log;
    } else if (orders->kind == JOB_TRACE) {
        parts.ops = (void *)(start + layout.input);
        parts.addresses = (void *)(start + layout.log);
        parts.heap_sizes = (void *)(start + layout.heap_sizes);
        parts.tallies = (void *)(start + layout.tallies);
        parts.sites = (void *)(start + layout.sites);
        parts.accesses = (void *)(start + layout.accesses);
        parts.holes = (void *)(start + layout.holes);
        parts.blocks = (void *)(start + layout.blocks);
        parts.walked = (void *)(start + layout.walked);
    } else if (orders->kind == JOB_THREADS) {
        parts.ops = (void *)(start + layout.input);
        parts.turns = (void *)(parts.ops + orders->length);
        parts.addresses = (void *)(start + layout.log);
        parts.crew_log = start + layout.crew_log;
    } else if (orders->kind == JOB_WORKLOAD) {
        parts.steps = (void *)(start + layout.input);
        parts.pauses = (void *)(start + layout.log);
    }
    return parts;
}

/* ---- Preloaded libraries ---- */

/*
 * What the driver shares with a library that it preloads into a real program: one file in memory,
 * which is named in the environment. What is written there survives a crash.
 */

enum { NAME_BYTES = 64, MOST_PROCESSES = 4096 };
enum { MOST_ROWS = 1 << 18 }; /* those that are not used cost no memory */

#define WHY_NOT_PRELOADED                                                                          \
    "it is statically linked, set-user-ID, built for another word size, or has its own malloc"

/*
 * Threads take no lock. An address is logged after it is obtained and before it is given up, so
 * the order of the log is one that could have happened. A realloc does both, and so is two events.
 */
typedef enum {
    EVENT_NONE, /* the program died before it filled this one in */
    EVENT_MALLOC,
    EVENT_CALLOC,
    EVENT_FREE,
    EVENT_REALLOC_BEGIN,
    EVENT_REALLOC_END,
    EVENT_EXEC
} event_kind_t;

typedef struct {
    uint64_t address, size;
    uint32_t begin; /* of a realloc's end: the number of its first event. Of a malloc: its
                       alignment, or 0. */
    _Atomic uint32_t kind;
} event_t;

typedef struct {
    int32_t driver;          /* its process id */
    _Atomic int32_t owner;   /* the process that is being recorded, or 0 */
    char wanted[NAME_BYTES]; /* the name that it must have; if empty, it is the driver's child */
    _Atomic uint32_t passed_over;
    char others[MOST_PROCESSES][NAME_BYTES];
    uint64_t capacity;
    _Atomic uint64_t count; /* may exceed the capacity */
    event_t events[];
} recording_t;

typedef enum { CALLED_NOTHING, CALLED_INIT, CALLED_MALLOC, CALLED_FREE, CALLED_REALLOC } called_t;

/* One process, with a heap of its own. */
typedef struct {
    char name[NAME_BYTES];
    uint8_t function; /* a called_t: the allocator's, while it runs */
    bool exited;      /* the process called exit, or returned from main */
    bool saw_fault;   /* a handler ran for a fault, of the allocator or of the program */
    bool at_fault;    /* the allocator itself ended the process, as `status` says */
    uint64_t calls, failures, peak_payload;
    uint64_t library; /* where the library was loaded */
    status_t status;  /* its heap's peak, and its crash */
} usage_t;

typedef struct {
    uint64_t heap_limit;
    uint32_t poison;
    bool is_thread_safe;    /* so its calls need no lock of the shim's */
    _Atomic uint32_t count; /* may exceed MOST_ROWS */
    usage_t rows[MOST_ROWS];
} usage_table_t;

/* ---- Signals and time ---- */

/* The signals that an instruction can cause. */
static inline bool is_fault_signal(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGTRAP;
}

/* A clock that all processes share, and that is cheap enough to read at every call. */
static inline double coarse_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* ---- payloads.c ---- */

/*
 * What the live blocks must hold. Each payload has a stretch of one long, random, circular pattern,
 * from a starting point that depends on the block and the pass. So a byte depends on both block and
 * offset, and filling and verifying run at the speed of memcpy and memcmp.
 */

typedef struct {
    const op_t *ops;
    const uint64_t *addresses;
    uintptr_t shift; /* added to an address, it gives the place of those bytes in this process */
    uint32_t pass;   /* from 1 */

    /* The live blocks in no order, and where each is in that list. Both have room for every op. */
    uint32_t *live, *position, live_count;

    /* After a check that returned false. */
    end_t end;
    damage_t damage;
    bool is_sparse; /* a giant payload is checked only at its ends, and at samples between */
} payloads_t;

/* Before an op: verifies the block that it takes, for the last time. */
bool payloads_before(payloads_t *payloads, uint32_t op);

/* After an op whose payload is safe to touch: verifies what it must start with, and fills it. */
bool payloads_after(payloads_t *payloads, uint32_t op);

/* The same two, for a block that somebody else verifies and fills: they only keep the list. */
void payloads_remove(payloads_t *payloads, uint32_t block);
void payloads_add(payloads_t *payloads, uint32_t block);

bool payloads_verify_all(payloads_t *payloads);
bool payloads_is_live(const payloads_t *payloads, uint32_t block);

/* The pattern on its own, for any bytes. */
void pattern_put(char *bytes, size_t size, uint32_t owner, uint32_t pass);
bool pattern_is_in(const char *bytes, size_t size, uint32_t owner, uint32_t pass);
bool is_all_zero(const char *bytes, size_t size);

/* ---- object_graph.c ---- */

/*
 * The model of what a workload's steps build: a graph of objects. The driver uses it to find the
 * live bytes, and the worker to check a collector.
 */

/* Objects are numbered from 1, and 0 is NULL. */
typedef struct {
    uint32_t first_edge, slots, bytes;
    uint32_t seen; /* the last search that reached it */
} vertex_t;

typedef struct {
    uint32_t roots[ROOT_COUNT];
    vertex_t *vertices;
    uint32_t *edges, *queue;
    uint32_t count, edge_count, searches;

    /* Of the last search. An object is taken to have a 16-byte header, and to be a multiple of 16.
     */
    uint64_t live_objects, live_bytes;
} graph_t;

/* Makes an empty graph with room for these steps. Fails for want of memory. Free it either way. */
bool graph_start(graph_t *graph, const step_t *steps, size_t count);
void graph_free(graph_t *graph);

void graph_apply(graph_t *graph, const step_t *step);

/*
 * Follows every edge that can be reached, each after one that leads to its source. A root is an
 * edge from 0. `is_first` says that `to` is an object, and has not been seen. `visit` may be NULL.
 */
void graph_search(graph_t *graph,
                  void (*visit)(uint32_t from, uint32_t slot, uint32_t to, bool is_first));

#endif
