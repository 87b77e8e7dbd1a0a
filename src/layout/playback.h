/*
 * Replays a watched build's log of accesses, one call at a time, and so knows what each byte of the
 * heap and of the globals held, and who last wrote it.
 */
#ifndef LAYOUT_PLAYBACK_H
#define LAYOUT_PLAYBACK_H

#include "run/replay.h"

/* A worker that has run with a log of accesses. */
typedef struct {
    worker_t worker;
    size_t count;
    uint64_t heap_start, heap_bytes, globals_start, globals_bytes;
} log_t;

/* Makes up to `passes` passes of `length` ops, on a watched build. Close the log either way. */
bool log_record(log_t *log, plan_t plan, unsigned passes);
void log_close(log_t *log);

/* Whether the heap starts with one piece that blocks can be expected to tile, and not with pages.
 */
bool log_has_break(const log_t *log);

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

uint64_t playback_read(const playback_t *playback, uint64_t address,
                       size_t size); /* 0 if nowhere */
uint32_t playback_writer(const playback_t *playback, uint64_t address);
uint32_t playback_block_at(const playback_t *playback, uint64_t payload); /* or NO_BLOCK */

/*
 * Whether a load that is about to be played reads a byte that the allocator did not write, and
 * has no business with. If so, `writer` is NOBODY or THE_TRACE.
 */
bool playback_misreads(const playback_t *playback, const access_t *load, uint32_t *writer);

#endif
