/* A log of loads and stores, and the heap that it implies at each moment. */
#include "heap/heap_private.h"

#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "run/run.h"
#include "shared/shared.h"

/* ---- Frames ---- */

/* Climbs the table of sites. That is the worker's word, and so may hold a cycle. */

enum { DEEPEST = 64 };

const site_t *site_at(const shared_t *shared, size_t site)
{
    return &shared->sites[site % SITE_COUNT];
}

size_t frame_of(const shared_t *shared, size_t site)
{
    return site ? (size_t)(site_at(shared, site)->caller % SITE_COUNT) : 0;
}

bool frame_holds(const shared_t *shared, size_t frame, size_t site)
{
    for (size_t depth = 0; depth < DEEPEST && site; depth++) {
        site = frame_of(shared, site);
        if (site == frame)
            return true;
    }
    return false;
}

size_t site_beside(const shared_t *shared, size_t site, size_t other)
{
    for (size_t depth = 0; depth < DEEPEST && site; depth++) {
        if (frame_holds(shared, frame_of(shared, site), other))
            break;
        site = frame_of(shared, site);
    }
    return site;
}

/* ---- The log ---- */

/* Records a log of accesses, and plays it back. The log is the worker's word, so all is checked. */

enum { ACCESS_LIMIT = 3 << 20, HEAP_LIMIT = 32 << 20, GLOBALS_LIMIT = 1 << 20, SLACK = 1 << 16 };

static void measure_log(log_t *log)
{
    for (size_t i = 0; i < log->count; i++) {
        const access_t *access = &log->worker.shared.accesses[i];
        uint64_t end = access->address + access->size;

        if (access->kind == ACCESS_INITIAL && i == 0)
            log->globals_start = access->address;
        if (access->kind == ACCESS_INITIAL && end - log->globals_start <= GLOBALS_LIMIT)
            log->globals_bytes = larger_of(log->globals_bytes, end - log->globals_start);
        if (access->kind == ACCESS_START && !log->heap_start)
            log->heap_start = access->address;
        if (access->kind == ACCESS_GROW && end - log->heap_start <= HEAP_LIMIT)
            log->heap_bytes = larger_of(log->heap_bytes, end - log->heap_start);
        if (access->kind == ACCESS_DONE && i + 1 < log->count)
            log->last_call = i + 1;
        if (access->kind == ACCESS_DONE && access->value > HEAP_LIMIT)
            log->count = i;
        else if (access->kind == ACCESS_DONE)
            log->heap_bytes = larger_of(log->heap_bytes, access->value);
    }
    log->heap_bytes += SLACK; /* so that a word may be read at the very end */
}

bool log_record(log_t *log, plan_t plan, pass_t pass, unsigned passes)
{
    worker_t *worker = &log->worker;

    if (!plan.extras.access_limit || plan.extras.access_limit > ACCESS_LIMIT)
        plan.extras.access_limit = ACCESS_LIMIT;
    *log = (log_t){.worker.plan = plan, .pass = pass};
    do {
        if (!replay(worker, worker->passes ? PASS_CHECKED : pass))
            return false;
    } while (worker->answered && worker->passes < passes);
    worker_disconnect(worker);
    log->count = (size_t)smaller_of(worker->status.access_count, plan.extras.access_limit);
    measure_log(log);
    return true;
}

void log_close(log_t *log)
{
    worker_close(&log->worker);
}

size_t log_op_of(const log_t *log, size_t access)
{
    const access_t *accesses = log->worker.shared.accesses;
    size_t calls = 0;

    for (size_t i = access; i-- > 0 && accesses[i].kind != ACCESS_START;)
        if (accesses[i].kind == ACCESS_DONE)
            calls++;
    return calls ? (calls - 1) % (size_t)log->worker.orders.length : IN_INIT;
}

bool log_has_break(const log_t *log)
{
    return orders_have_break(&log->worker.orders);
}

playback_t playback_start(const log_t *log)
{
    size_t size = (size_t)(log->globals_bytes + log->heap_bytes);

    return (playback_t){.log = log,
                        .accesses = log->worker.shared.accesses,
                        .ops = log->worker.plan.job.trace->ops,
                        .op = IN_INIT,
                        .addresses = allocate((size_t)log->worker.orders.length, sizeof(uint64_t)),
                        .live = allocate((size_t)log->heap_bytes / 4 + 1, sizeof(uint32_t)),
                        .bytes = allocate(size, 1),
                        .writers = allocate(size, sizeof(uint32_t))};
}

void playback_free(playback_t *playback)
{
    release(playback->addresses);
    release(playback->live);
    release(playback->bytes);
    release(playback->writers);
}

uint64_t playback_heap_end(const playback_t *playback)
{
    const orders_t *orders = &playback->log->worker.orders;

    return playback->log->heap_start + (orders->region ? orders->heap_limit : playback->heap_size);
}

size_t playback_index(const playback_t *playback, uint64_t address)
{
    const log_t *log = playback->log;

    if (address - log->heap_start < log->heap_bytes)
        return (size_t)(log->globals_bytes + address - log->heap_start);
    if (address - log->globals_start < log->globals_bytes)
        return (size_t)(address - log->globals_start);
    return NOWHERE;
}

/* The place of a range, if all of it is in one of the two parts. */
static size_t index_of_range(const playback_t *playback, uint64_t address, uint64_t size)
{
    size_t index = playback_index(playback, address);

    if (index == NOWHERE || size == 0 ||
        playback_index(playback, address + size - 1) != index + size - 1)
        return NOWHERE;
    return index;
}

uint64_t playback_read(const playback_t *playback, uint64_t address, size_t size)
{
    size_t index = index_of_range(playback, address, size);
    uint64_t value = 0;

    if (index != NOWHERE)
        memcpy(&value, playback->bytes + index, size);
    return value;
}

uint32_t playback_writer(const playback_t *playback, uint64_t address)
{
    size_t index = playback_index(playback, address);

    return index == NOWHERE ? NO_WRITER : playback->writers[index];
}

uint32_t playback_block_at(const playback_t *playback, uint64_t payload)
{
    uint64_t offset = payload - playback->log->heap_start;

    if (offset >= playback->log->heap_bytes || offset % 4)
        return NO_BLOCK;
    return playback->live[offset / 4] - 1;
}

static void set_live(playback_t *playback, uint64_t payload, uint32_t block)
{
    uint64_t offset = payload - playback->log->heap_start;

    if (offset >= playback->log->heap_bytes || offset % 4)
        return;
    if (playback->live[offset / 4])
        playback->live_count--;
    playback->live[offset / 4] = block + 1;
    if (block != NO_BLOCK)
        playback->live_count++;
}

static void set_writer(playback_t *playback, size_t index, size_t size, uint32_t writer)
{
    for (size_t i = 0; i < size; i++)
        playback->writers[index + i] = writer;
}

static void start_pass(playback_t *playback)
{
    size_t globals = (size_t)playback->log->globals_bytes, heap = (size_t)playback->log->heap_bytes;

    if (playback->pass++ > 0) {
        memset(playback->bytes + globals, 0, heap);
        set_writer(playback, globals, heap, NO_WRITER);
        memset(playback->live, 0, heap);
    }
    playback->pass_start = playback->next;
    playback->op = IN_INIT;
    playback->live_count = 0;
    playback->growth = playback->midway = playback->last_heap_write = 0;
}

static void play_write(playback_t *playback, const access_t *access)
{
    size_t index = index_of_range(playback, access->address, access->size);
    size_t from = index_of_range(playback, access->value, access->size);
    uint32_t writer = (uint32_t)(FIRST_ACCESS + playback->next);

    if (index == NOWHERE || (access->kind < ACCESS_STORE && access->kind != ACCESS_INITIAL))
        return;
    if (index >= playback->log->globals_bytes) {
        playback->last_heap_write = playback->next;
        playback->writes_since_growth++;
    }
    if (access->kind == ACCESS_FILL)
        memset(playback->bytes + index, (int)access->value, access->size);
    else if (access->kind == ACCESS_STORE || access->kind == ACCESS_INITIAL)
        memcpy(playback->bytes + index, &access->value, (size_t)smaller_of(access->size, 8));
    else if (from != NOWHERE)
        memmove(playback->bytes + index, playback->bytes + from, access->size);
    set_writer(playback, index, access->size,
               access->kind == ACCESS_INITIAL ? THE_COMPILER : writer);
}

static void play_growth(playback_t *playback, const access_t *growth)
{
    uint64_t size = growth->address + growth->size - playback->log->heap_start;

    playback->heap_size = smaller_of(size, playback->log->heap_bytes);
    playback->growth = playback->next;
    playback->writes_since_growth = 0;
    playback->growing = frame_of(&playback->log->worker.shared, growth->site);
}

/* A function that does no more than move the end marker leaves the block to its caller. */
static void look_for_midway(playback_t *playback, const access_t *access)
{
    const shared_t *shared = &playback->log->worker.shared;

    if (frame_holds(shared, playback->growing, access->site))
        return;
    if (playback->writes_since_growth < 2) {
        playback->growing = frame_of(shared, site_beside(shared, playback->growing, access->site));
        return;
    }
    playback->midway = playback->next;
    playback->growing = 0;
}

static void end_call(playback_t *playback, const access_t *done)
{
    playback->heap_size = done->value;
    playback->returned = true;
    playback->growing = 0;
    if (playback->op == IN_INIT)
        return;

    const op_t *op = &playback->ops[playback->op];

    playback->addresses[playback->op] = done->address;
    if (op->block != NO_BLOCK)
        set_live(playback, playback->addresses[op->block], NO_BLOCK);
    if (op->size)
        set_live(playback, done->address, (uint32_t)playback->op);
}

/* Between two calls, the worker fills the payload that the first returned. */
static void fill_payload(playback_t *playback)
{
    size_t op = playback->op, size = (size_t)playback->ops[op].size;
    size_t index = index_of_range(playback, playback->addresses[op], size);

    if (index == NOWHERE)
        return;
    pattern_put((char *)playback->bytes + index, size, (uint32_t)op, playback->pass);
    set_writer(playback, index, size, THE_TRACE);
}

bool playback_next(playback_t *playback, watcher_t *watch, void *context)
{
    size_t count = playback->log->count, length = (size_t)playback->log->worker.orders.length;

    if (playback->next >= count)
        return false;
    if (playback->op != IN_INIT)
        fill_payload(playback);
    if (playback->pass > 0)
        playback->op = playback->op == IN_INIT ? 0 : (playback->op + 1) % length;
    playback->first = playback->next;
    playback->returned = false;
    for (; playback->next < count && !playback->returned; playback->next++) {
        const access_t *access = &playback->accesses[playback->next];

        if (playback->growing)
            look_for_midway(playback, access);
        if (watch)
            watch(context, playback, playback->next);
        if (access->kind == ACCESS_START)
            start_pass(playback);
        else if (access->kind == ACCESS_DONE)
            end_call(playback, access);
        else if (access->kind == ACCESS_GROW)
            play_growth(playback, access);
        else
            play_write(playback, access);
    }
    return true;
}

/*
 * A realloc may copy its block with a loop, and a little past the payload's end. A free may look
 * in its block's padding for a mark of having been freed before.
 */
static bool is_excused(const playback_t *playback, uint64_t address, uint32_t writer)
{
    enum { PADDING = 32, SMALLEST_PAYLOAD = 16 };

    if (playback->op == IN_INIT)
        return false;

    const op_t *op = &playback->ops[playback->op];

    if ((op->kind != OP_REALLOC && op->kind != OP_FREE) || op->block == NO_BLOCK)
        return false;

    uint64_t offset = address - playback->addresses[op->block];

    if (op->kind == OP_FREE)
        return writer == NO_WRITER && offset < SMALLEST_PAYLOAD && offset >= sizeof(uint64_t);
    return offset < playback->ops[op->block].size + PADDING;
}

bool playback_misreads(const playback_t *playback, const access_t *load, uint32_t *writer)
{
    if (load->kind != ACCESS_LOAD ||
        load->address - playback->log->heap_start >= playback->log->heap_bytes)
        return false;
    *writer = playback_writer(playback, load->address);
    return *writer <= THE_TRACE && !is_excused(playback, load->address, *writer);
}
