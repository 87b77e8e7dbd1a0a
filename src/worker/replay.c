/* One pass over the trace. The worker only logs addresses; the judge decides if they are right. */
#include <stdio.h>
#include <time.h>

#include "worker.h"

/* How far past the break to look for a stray write after each op. mem_sbrk looks at the rest. */
enum { NEAR_BREAK = 64 };

/* The replay loop is part of a timed pass, so it is part of the count too. */
enum { WORK_OF_A_CALL = 4 };

static uint64_t passes;

static void pause_if_at(uint64_t op)
{
    if (passes == job.stop_pass && op == job.stop_op)
        before_failing_op();
}

static inline char *call(const op_t *op)
{
    switch (op->kind) {
    case OP_MALLOC:
        return mm_malloc((size_t)op->size);
    case OP_FREE:
        mm_free(payload_of(op->block));
        return NULL;
    case OP_REALLOC:
        return mm_realloc(payload_of(op->block), (size_t)op->size);
    default:
        /* Split the size, so that an allocator which forgets either factor is caught. */
        return op->size % 4 ? mm_calloc(1, (size_t)op->size) : mm_calloc((size_t)op->size / 4, 4);
    }
}

/* ---- Checked passes ---- */

static void look_past_break(size_t reach)
{
    const char *stray = mem_report(reach)->stray;

    if (stray) {
        status->address = (uintptr_t)stray;
        end_pass(END_STRAY_WRITE);
    }
}

static void run_checker(uint64_t ops_done)
{
    uint64_t work = work_done; /* checking is free */

    status->phase = PHASE_CHECKER;

    bool sound = allocator_check(ops_done);

    work_done = work;
    status->phase = PHASE_DRIVER;
    if (!sound)
        end_pass(END_CHECKER_FAILED);
    payloads_verify_all();
}

bool in_heap(const char *payload, uint64_t size)
{
    uintptr_t offset = (uintptr_t)payload - (uintptr_t)mem_heap_lo();

    if (job.foreign)
        return payload != NULL;
    return offset <= mem_heapsize() && size <= mem_heapsize() - offset;
}

static void checked_op(uint32_t index)
{
    const op_t *op = &ops[index];

    if (op->block != NO_BLOCK && ops[op->block].size)
        payload_retire(op->block);
    pause_if_at(index);
    status->phase = PHASE_CALL;
    addresses[index] = (uintptr_t)call(op);
    status->phase = PHASE_DRIVER;
    heap_sizes[index] = mem_heapsize();
    status->returned = index + 1;
    look_past_break(NEAR_BREAK);
    if (!op->size)
        return;
    if (!in_heap(payload_of(index), op->size))
        end_pass(END_BAD_POINTER);
    if (op->kind == OP_CALLOC)
        payload_verify_zeroed(index);
    else if (op->block != NO_BLOCK)
        payload_verify_moved(index, op->block);
    payload_fill(index);
}

static void checked_pass(pass_t pass)
{
    payloads_start();
    look_past_break(SIZE_MAX);
    if (pass == PASS_DEEP)
        run_checker(0);
    for (uint32_t i = 0; i < job.op_count; i++) {
        uint64_t work_before = work_done;

        if (pass == PASS_EXPLAINED)
            fputs(END_OF_OP, stdout);
        status->op = i;
        checked_op(i);
        if (work_done - work_before > status->worst_call)
            status->worst_call = work_done - work_before;
        watch_after_op();
        work_done += WORK_OF_A_CALL;
        if (job.work_limit && work_done > job.work_limit)
            end_pass(END_OVERWORKED);
        if (pass == PASS_DEEP)
            run_checker(i + 1);
        if (pass == PASS_MAPPED)
            map_after(i + 1);
    }
    look_past_break(SIZE_MAX);
    payloads_verify_all();
}

/* A block that the allocator holds on to after its free is free space all the same. */
static void add_up_block(void *block, size_t size, void *payload, size_t capacity)
{
    (void)block;
    if (payload && payload_is_live(payload))
        status->walked_capacity += capacity;
    else
        status->walked_free += size;
}

static void print_block(void *block, size_t size, void *payload, size_t capacity)
{
    (void)capacity;
    printf("0x%zx: %zu bytes, %s\n", (size_t)((char *)block - (char *)mem_heap_lo()), size,
           payload ? "in use" : "free");
}

static void explain_heap(void)
{
    fputs(END_OF_OP, stdout);
    status->phase = PHASE_WALK;
    if (mm_explain_heap)
        mm_explain_heap();
    else if (mm_walk)
        mm_walk(print_block);
    else
        puts("To show its heap, an allocator needs mm_explain_heap or mm_walk; see mm.h.");
}

/* ---- Timed passes ---- */

static uint64_t cpu_nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Payloads are not filled, so one byte stands for them: a realloc must not skip its copy. */
static char *spot_checked_realloc(uint32_t index, uint32_t salt)
{
    const op_t *op = &ops[index];
    uint64_t kept = op->size < ops[op->block].size ? op->size : ops[op->block].size;
    uint32_t random = (index + salt) * 2654435761U;
    size_t offset = (size_t)((uint64_t)random * (uint32_t)kept >> 32);
    char mark = (char)(random >> 8 | 1);

    if (!kept)
        return call(op);
    payload_of(op->block)[offset] = mark;

    char *moved = call(op);

    if (moved && in_heap(moved, kept) && moved[offset] != mark) {
        addresses[index] = (uintptr_t)moved;
        status->returned = index + 1;
        status->block = index;
        status->offset = offset;
        status->found = (unsigned char)moved[offset];
        status->want = (unsigned char)mark;
        end_pass(END_REALLOC_LOST);
    }
    return moved;
}

static void timed_pass(uint32_t salt)
{
    /* Copies, which can stay in registers across the calls. */
    volatile uint64_t *progress = &status->op;
    const op_t *op = ops;
    uint64_t *log = addresses;

    status->phase = PHASE_CALL;
    for (uint32_t i = 0, count = (uint32_t)job.op_count; i < count; i++, op++) {
        *progress = i;
        if (op->kind == OP_REALLOC && op->block != NO_BLOCK)
            log[i] = (uintptr_t)spot_checked_realloc(i, salt);
        else
            log[i] = (uintptr_t)call(op);
    }
    status->phase = PHASE_DRIVER;
    status->returned = job.op_count;
}

/* A foreign allocator has no heap that we can reset, so it gets its blocks back instead. */
static void free_leftovers(void)
{
    for (size_t i = 0; i < job.op_count; i++)
        if (ops[i].block != NO_BLOCK)
            addresses[ops[i].block] = 0;
    for (uint32_t i = 0; i < job.op_count; i++)
        if (addresses[i])
            mm_free(payload_of(i));
}

/* ---- Both ---- */

static void on_reset(void)
{
    if (status->phase != PHASE_INIT)
        end_pass(END_HEAP_RESET);
}

void replay(pass_t pass)
{
    if (job.foreign && passes > 0)
        free_leftovers();
    passes++;
    work_done = 0;
    status->phase = PHASE_DRIVER;
    watch_retire(NO_BLOCK);
    /* Fault the heap in first: page faults would otherwise be most of the time measured. */
    mem_start(&(mem_setup_t){.limit = (size_t)job.heap_limit,
                             .prefault = (size_t)job.prefault,
                             .guarded = pass != PASS_TIMED && pass != PASS_PAUSES,
                             .poisoned = job.poison,
                             .on_reset = on_reset});
    status->heap_start = (uintptr_t)mem_heap_lo();
    if (mem_report(0)->system_error)
        end_pass(END_SYSTEM);

    uint64_t start = cpu_nanoseconds();

    pause_if_at(STOP_AT_INIT);
    status->phase = PHASE_INIT;
    if (!job.is_workload && !allocator_init())
        end_pass(END_INIT_FAILED);
    status->phase = PHASE_DRIVER;
    if (job.is_workload)
        run_workload(pass);
    else if (job.probe)
        run_probe((probe_t)job.probe);
    else if (pass == PASS_TIMED)
        timed_pass((uint32_t)start);
    else
        checked_pass(pass);
    status->nanoseconds = cpu_nanoseconds() - start;
    status->work = work_done;
    if (pass == PASS_SURVEY && mm_walk) {
        payloads_index();
        status->phase = PHASE_WALK;
        mm_walk(add_up_block);
    }
    if (job.explain_heap)
        explain_heap();
    finish_pass();
}
