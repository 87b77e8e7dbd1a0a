/*
 * What a heap's bytes mean. A block is always a block_t, however it was found.
 *
 *     playback.c   a watched build's log of loads and stores, and the heap that it implies
 *     layout.c     infers headers, flags and footers from such a log, and walks the heap by them
 *     links.c      infers how free blocks point to each other
 *     history.c    where each block was, op by op; and where the heap's bytes went
 *
 * src/diagnose works on playbacks. `view` and `profile` work on histories, whose blocks come from
 * the allocator's mm_walk or else from the inferred layout. Nothing here changes a verdict.
 */
#ifndef HEAP_H
#define HEAP_H

#include "compile/compile.h"
#include "judge/judge.h"
#include "run/run.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- playback.c: what each byte held at each moment, and who wrote it ---- */

/*
 * Tells in which calls of the allocator's own functions an access was made. A frame is named by
 * the site that made the call, and 0 is the frame around all others.
 */

const site_t *site_at(const shared_t *shared, size_t site); /* for any number, however wrong */

/* The frame in which a site's code ran. Of a frame, that is the one around it. */
size_t frame_of(const shared_t *shared, size_t site);

bool frame_holds(const shared_t *shared, size_t frame, size_t site);

/* The site, or the nearest of its callers, that is in one frame with the other site. */
size_t site_beside(const shared_t *shared, size_t site, size_t other);

/* A worker that has run with a log of accesses. */
typedef struct {
    worker_t worker;
    pass_t pass; /* the kind of the first; any others are PASS_CHECKED */
    size_t count;
    size_t last_call; /* the first access of the call in which the log ends */
    uint64_t heap_start, heap_bytes, globals_start, globals_bytes;
} log_t;

/* Makes up to `passes` passes of `length` ops, on a watched build. Close the log either way. */
bool log_record(log_t *log, plan_t plan, pass_t pass, unsigned passes);
void log_close(log_t *log);

size_t log_op_of(const log_t *log, size_t access); /* or IN_INIT */

/* A byte's writer is one of these, or else FIRST_ACCESS plus the index of an access. */
enum { NO_WRITER, THE_TRACE, THE_COMPILER, FIRST_ACCESS };

typedef struct {
    const log_t *log;
    const access_t *accesses;
    const op_t *ops;

    /* The call that was played last: its accesses are from `first` up to `next`. */
    size_t first, next, pass_start;
    unsigned pass;
    size_t op;     /* or IN_INIT */
    bool returned; /* if not, the log ends in it */
    uint64_t heap_size;

    /*
     * Accesses of this pass, or 0 for none. `midway` is the first after the return of the function
     * that grew the heap. Most allocators have their heap in order there, as between two calls.
     */
    size_t growth, midway, last_heap_write;
    size_t writes_since_growth;
    size_t growing; /* that function's frame, until it returns */

    uint64_t *addresses; /* of each op */
    uint32_t *live;      /* for each 4 bytes of heap: 1 + the block that starts there, or 0 */
    size_t live_count;
    unsigned char *bytes; /* the globals, and then the heap */
    uint32_t *writers;
} playback_t;

playback_t playback_start(const log_t *log);
void playback_free(playback_t *playback);

/* The address at which the last block should end: the break, or the end of a region. */
uint64_t playback_heap_end(const playback_t *playback);

/* Plays one call, and shows `watch` (if not NULL) each access before it. False at the log's end. */
typedef void watcher_t(void *context, const playback_t *playback, size_t access);
bool playback_next(playback_t *playback, watcher_t *watch, void *context);

/* A byte's place in `bytes` and `writers`, or NOWHERE. */
#define NOWHERE SIZE_MAX
size_t playback_index(const playback_t *playback, uint64_t address);

/* These take any address. One that is nowhere holds 0. */
uint64_t playback_read(const playback_t *playback, uint64_t address, size_t size);
uint32_t playback_writer(const playback_t *playback, uint64_t address);
uint32_t playback_block_at(const playback_t *playback, uint64_t payload); /* or NO_BLOCK */

/*
 * Whether a load that is about to be played reads a byte that the allocator did not write, and
 * has no business with. If so, `writer` is NO_WRITER or THE_TRACE.
 */
bool playback_misreads(const playback_t *playback, const access_t *load, uint32_t *writer);

/* ---- layout.c: how blocks are laid out ---- */

/* `format.header` is 0 if no layout fits. */
format_t blocks_infer(const log_t *log);

/* With no flag to read, a block is taken for free if it holds no live payload. */
typedef struct {
    block_t *items; /* in address order */
    size_t count, room, live_count;
    uint64_t stop; /* the payload address at which the walk ended */
} blocks_t;

/* Steps from header to header. Returns whether that met every live block. */
bool blocks_walk(blocks_t *blocks, const playback_t *playback, const format_t *format);

/* The last block whose payload is at or below the address, or NULL. */
const block_t *blocks_find(const blocks_t *blocks, uint64_t address);

bool footer_matches(const playback_t *playback, const format_t *format, const block_t *block,
                    uint32_t footer);

/* For two adjacent blocks: where the word of that kind is, what it should be, and whether it is. */
uint64_t neighbour_word(const format_t *format, neighbour_t kind, const block_t *below,
                        const block_t *above);
uint64_t neighbour_value(const format_t *format, neighbour_t kind, const block_t *below,
                         const block_t *above);
bool neighbour_matches(const playback_t *playback, const format_t *format, neighbour_t kind,
                       const block_t *below, const block_t *above);

/* Adds a textbook header, flag and footer that a bug hid, if the first stores suggest them. */
format_t assume_usual_tags(format_t format, const log_t *log);

/* Sets the result's format and its line of description, unless there is an mm_walk. */
bool infer_layout(result_t *result);

/* ---- links.c: how free blocks point to each other ---- */

enum { MOST_LINKS = 4 };
enum { NODE_LINKS = 3 }; /* a tree's node has these, though a short run may not show them all */

typedef struct {
    size_t count;             /* 0 if no links were found */
    int64_t at[MOST_LINKS];   /* bytes from the payload */
    int back[MOST_LINKS];     /* the link by which the target points back, or -1 */
    bool has_end[MOST_LINKS]; /* the link is often NULL, and so makes no ring */
    size_t width;             /* bytes */
    bool are_offsets;         /* from the heap's start, and not pointers */
    uint64_t bias;            /* a link names the address this far before a payload */
    bool are_circular;
    bool heads_in_heap;
} links_t;

links_t links_infer(const log_t *log, const format_t *format);

/* The payload address that the word names, or 0 for none: NULL, or a list's head or sentinel. */
uint64_t link_target(const playback_t *playback, const format_t *format, const links_t *links,
                     uint64_t word);

/* The other way round: what a link to that payload holds. */
uint64_t link_to(const log_t *log, const links_t *links, uint64_t payload);

/* The words that may be heads: the globals, and the heap below its first block. Start from 0. */
uint64_t next_root(const playback_t *playback, const format_t *format, uint64_t word);

/* One line on all that was inferred, in a new string. `links` may be NULL. */
char *describe_layout(const format_t *format, const links_t *links);

/* ---- history.c: all that one allocator did with the heap on one trace ---- */

/* The ops from number `first` (from 0) up to `end`. */
typedef struct {
    size_t first, end;
} window_t;

typedef struct {
    uint64_t size_after_init,
        peak;    /* of the heap. The peak is the window's, and may be inside an op */
    size_t done; /* ops that returned, up to any that failed */
    uint64_t *offsets, *heap_sizes; /* for each of those; NO_PLACEMENT if far from the heap */
    orders_t orders;                /* of the replay: they say where pages may lie */
    mapping_t *mappings;            /* what was mapped and unmapped, in order */
    size_t mapping_count, mappings_of_init; /* the latter are the first few */

    /* From the walks, as in shared_t but counted from the heap's start; or NULL. */
    size_t walks;
    block_t *blocks, *holes;
    uint8_t *walked;
    size_t hole_count;
    visits_t malloc_visits, free_visits; /* of a watched build */
} history_t;

/* What to record, and what that may cost. */
typedef struct {
    const build_t *build;
    window_t window;
    uint64_t walk_budget; /* about how many blocks all the walks may visit */
    uint64_t hole_limit;  /* later free blocks are left out */
} history_plan_t;

/* Replays a trace of a checked result. */
bool history_record(history_t *history, const result_t *result, const job_result_t *trace,
                    const history_plan_t *recording);

/* The block around an op's payload. If no walk saw it, it starts at the payload and has size 0. */
block_t history_block(const history_t *history, size_t op);

/* The bytes before the lowest block that there ever was. They are the allocator's own. */
uint64_t history_front(const history_t *history, const trace_t *trace);

/* Finds where the heap went, on each trace that passed. */
bool measure_breakdown(result_t *result);

#endif
