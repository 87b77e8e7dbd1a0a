/*
 * Each thread has a clock of its own, and the one that is furthest behind runs. It runs until it
 * waits, has had its quantum, or synchronizes on a cache line that another thread does too. To
 * switch at every access would give much the same times, and take thirty times as long.
 */
#include "cores.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

/* An access costs 1. These are more: for a locked instruction, and for another core's line. */
enum { COST_OF_LOCKING = 10, COST_OF_MISS = 20, COST_OF_SYSTEM_CALL = 300, BYTES_FOR_1 = 16 };

enum { QUANTUM = 1000, THREAD_STACK_BYTES = 512 << 10, CACHE_LINE = 64 };

thread_t threads[MOST_CORES] = {{.wait = WAITS_FOR_NOTHING}};
thread_t *me = threads;

/* The rest of a thread. */
static struct {
    ucontext_t context;
    char *stack;
    uintptr_t thread_pointer;
    unsigned spins;
} cores[MOST_CORES];

static uint64_t turn_ends;
static uint32_t spinners;         /* a bit for each thread that waits for a store */
static uint64_t steps_without_op; /* accesses since any op was finished */

/* ---- Thread-local variables ---- */

/* The allocator's code reads this in place of the processor's: see src/compile/threaded.c. */
uintptr_t labthreads_pointer;

static uintptr_t real_thread_pointer(void)
{
    uintptr_t pointer;

#if defined(__x86_64__)
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
#elif defined(__i386__)
    __asm__("mov %%gs:0, %0" : "=r"(pointer));
#else
    pointer = (uintptr_t)__builtin_thread_pointer();
#endif
    return pointer;
}

/*
 * The program is the first object. Gives each thread a copy of its thread-local variables, which
 * are still as they start, at the top of that thread's stack.
 */
static int copy_thread_locals(struct dl_phdr_info *program, size_t size, void *bytes)
{
    (void)size;
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &program->dlpi_phdr[i];

        if (part->p_type != PT_TLS)
            continue;
        if (part->p_memsz > THREAD_STACK_BYTES / 2 || part->p_align > 4096)
            complain(END_UNSIMULATED, "thread-local variables of over 256 KiB");
        *(size_t *)bytes = (part->p_memsz + 4095) / 4096 * 4096;
        for (size_t k = 0; k < orders.cores; k++) {
            char *copy = cores[k].stack + THREAD_STACK_BYTES - *(size_t *)bytes;

            memcpy(copy, program->dlpi_tls_data, part->p_memsz);
            cores[k].thread_pointer =
                real_thread_pointer() - (uintptr_t)program->dlpi_tls_data + (uintptr_t)copy;
        }
    }
    return 1;
}

/* ---- Whose turn it is ---- */

static ucontext_t after_threads;
static size_t frame_bytes; /* of each stack, below its thread-local variables */

static _Noreturn void end_stuck(end_t end)
{
    for (const thread_t *it = threads; it < threads + orders.cores; it++) {
        stuck_t *stuck = &CREW_LOG->stuck[it->number];

        if (it->wait == WAITS_FOR_START || it->wait >= WAITS_FOR_OP)
            continue;
        if (it->wait == WAITS_FOR_LOCK || cores[it->number].spins > 1)
            locks_name_holder((uintptr_t)it->latest.address, stuck);
        stuck->wait = it->latest;
        stuck->wait.deed = it->wait == WAITS_FOR_LOCK ? DEED_LOCK : DEED_SPIN;
        status->op = it->op;
    }
    status->phase = PHASE_DRIVER; /* the stack may be that of a thread which only ended */
    status->returned = status->op;
    end_pass(end);
}

static thread_t *furthest_behind(wait_t wait)
{
    thread_t *found = NULL;

    for (thread_t *it = threads; it < threads + orders.cores; it++)
        if (it->wait == wait && (!found || it->now < found->now))
            found = it;
    return found;
}

static void switch_to(thread_t *next, ucontext_t *from)
{
    me = next;
    turn_ends = me->now + QUANTUM;
    labthreads_pointer = cores[me->number].thread_pointer;
    status->op = me->op;
#ifdef __GLIBC__
    if (from != &cores[me->number].context)
        swapcontext(from, &cores[me->number].context);
#endif
}

/* If none can run, one that spins goes on, since it may give up after so many tries. */
static void pass_turn(void)
{
    thread_t *next = furthest_behind(WAITS_FOR_NOTHING);

    if (!next)
        next = furthest_behind(WAITS_FOR_STORE);
    if (!next && furthest_behind(WAITS_FOR_LOCK))
        end_stuck(END_DEADLOCK);
    if (!next) {
#ifdef __GLIBC__
        setcontext(&after_threads);
#endif
        abort(); /* it does not return */
    }
    spinners &= ~(1U << next->number);
    next->wait = WAITS_FOR_NOTHING;
    if (next != me)
        switch_to(next, &cores[me->number].context);
    turn_ends = me->now + QUANTUM;
}

void core_wait(wait_t wait, uintptr_t awaited)
{
    me->wait = wait;
    me->awaited = awaited;
    pass_turn();
}

/* It starts after `me`, so that no thread is always the first to be woken. */
void core_wake(wait_t wait, uintptr_t awaited, unsigned most)
{
    for (uint32_t i = 1; i < orders.cores && most > 0; i++) {
        thread_t *it = &threads[(me->number + i) % orders.cores];

        if (it->wait != wait || it->awaited != awaited)
            continue;
        it->wait = WAITS_FOR_NOTHING;
        spinners &= ~(1U << it->number);
        if (it->now < me->now)
            it->now = me->now;
        most--;
    }
}

void core_give_way(uint64_t time)
{
    me->now += time;
    pass_turn();
}

void core_finish_op(void)
{
    steps_without_op = 0;
    cores[me->number].spins = 0;
}

/* ---- What an access costs ---- */

/* Lines that are this many apart share an entry. */
enum { LINE_COUNT = 1 << 18 };

static struct cache_line {
    uint64_t busy_until;
    uint8_t holders, users; /* a bit for each core: it has a copy; it has synchronized here */
} * cache_lines;

static struct cache_line *line_at(const volatile void *address)
{
    return &cache_lines[(uintptr_t)address / CACHE_LINE % LINE_COUNT];
}

toll_t *toll_at(void *code)
{
    uint32_t call = (uint32_t)(uintptr_t)code - 1;
    toll_t *toll = NULL;

    for (uint32_t tries = 0; tries < TOLL_COUNT; tries++) {
        toll = &CREW_LOG->tolls[(call + tries) % TOLL_COUNT];
        if (!toll->code)
            toll->code = call;
        if (toll->code == call)
            break;
    }
    return toll;
}

moment_t moment_of(const volatile void *address, deed_t deed, void *code)
{
    return (moment_t){(uintptr_t)address, (uint32_t)(uintptr_t)code - 1, me->op, me->number, deed};
}

void core_log(const volatile void *address, deed_t deed, void *code)
{
    if (orders.extras.logs_moments)
        CREW_LOG->moments[CREW_LOG->moment_count++ % MOMENTS_KEPT] = moment_of(address, deed, code);
    if (spinners && deed == DEED_WRITE)
        core_wake(WAITS_FOR_STORE, (uintptr_t)address / 8, MOST_CORES);
}

/* Brings the line to this core. Returns the time that this took, if another core had it. */
static uint64_t fetch_line(const volatile void *address, deed_t deed, bool is_contended)
{
    struct cache_line *line = line_at(address);
    uint8_t mine = (uint8_t)(1 << me->number);
    uint64_t start = me->now;
    bool has_copy = deed == DEED_READ && line->holders & mine;

    if (line->holders & ~mine && !has_copy) {
        if (is_contended && line->busy_until > me->now) /* it serves one core at a time */
            me->now = line->busy_until;
        me->now += COST_OF_MISS;
        if (is_contended)
            line->busy_until = me->now;
    }
    line->holders = deed == DEED_READ ? line->holders | mine : mine;
    return me->now++ - start;
}

/* As if the system took the core away: often at first, and then ever more rarely. */
static bool is_held_up(void *code)
{
    enum { SURE_VISITS = 200, SHORTEST = 64, DOUBLINGS = 10 };
    static uint64_t visits, random;

    if ((uintptr_t)code - 1 != orders.extras.delayed_code)
        return false;
    random = (random + orders.extras.salt) * 6364136223846793005U + 1442695040888963407U;
    if ((random >> 40) % ++visits >= SURE_VISITS)
        return false;
    me->now += (uint64_t)SHORTEST << (random >> 20 & 0xfffff) % DOUBLINGS;
    return true;
}

/* Whether each thread that could run only spins, so that none ever will. */
static bool all_spin(void)
{
    for (const thread_t *it = threads; it < threads + orders.cores; it++)
        if (it->wait == WAITS_FOR_NOTHING && cores[it->number].spins < 2)
            return false;
    return true;
}

static void arrive(const volatile void *address, deed_t deed, bool is_contended, void *code)
{
    enum { MOST_STEPS = 1 << 22 };
    moment_t moment = moment_of(address, deed, code);

    if (moment.address != me->latest.address)
        cores[me->number].spins = 0;
    me->latest = moment;
    if (++steps_without_op > MOST_STEPS)
        end_stuck(all_spin() ? END_DEADLOCK : END_LIVELOCK);
    if (is_held_up(code) || is_contended || me->now >= turn_ends)
        pass_turn();

    uint64_t lost = fetch_line(address, deed, is_contended);

    if (lost)
        toll_at(code)->on_lines += lost;
}

void core_synchronize(const volatile void *address, deed_t deed, bool is_locked, void *code)
{
    struct cache_line *line = line_at(address);
    uint8_t mine = (uint8_t)(1 << me->number);

    line->users |= mine;
    toll_at(code)->synchronizes = true;
    arrive(address, deed, line->users != mine, code);
    if (is_locked)
        me->now += COST_OF_LOCKING;
}

void core_note_spin(const volatile void *address, bool has_changed, void *code)
{
    enum { PATIENCE = 3 };
    uint64_t start = me->now;

    cores[me->number].spins = has_changed ? 0 : cores[me->number].spins + 1;
    if (cores[me->number].spins <= PATIENCE)
        return;
    spinners |= 1U << me->number;
    core_wait(WAITS_FOR_STORE, (uintptr_t)address / 8);
    toll_at(code)->on_locks += me->now - start;
}

void core_touch(const char *payload, deed_t deed)
{
    fetch_line(payload, deed, false);
}

/* ---- The hooks ---- */

/* Of a long copy, only the ends are checked for races, and the middle is charged by its lines. */
void cores_access(const void *start, size_t size, bool writes, void *code)
{
    enum { CHECKED_BYTES = 256 };
    deed_t deed = writes ? DEED_WRITE : DEED_READ;

    if ((uintptr_t)start - (uintptr_t)cores[me->number].stack < frame_bytes)
        return; /* a variable of its own */
    if (status->phase != PHASE_CALL)
        return; /* there is only one thread, and its time does not count */
    if (size > orders.heap_limit + CHECKED_BYTES)
        size = 1; /* it is about to crash */
    for (size_t done = 0; done < size;) {
        const char *at = (const char *)start + done;
        size_t part = CACHE_LINE - (uintptr_t)at % CACHE_LINE;

        if (part > size - done)
            part = size - done;
        if (done < CHECKED_BYTES || size - done < CHECKED_BYTES) {
            arrive(at, deed, false, code);
            races_check(at, part, deed, false, code);
            core_log(at, deed, code);
        } else {
            fetch_line(at, deed, false);
        }
        me->now += (part - 1) / BYTES_FOR_1;
        done += part;
    }
    cores[me->number].spins = 0;
}

/* It orders nothing. Were it a lock, it would hide the allocator's races. */
void cores_ask_system(memory_call_t call, void *code)
{
    const void *end = (const void *)ADDRESS_OF_BREAK;
    deed_t deed = call == CALL_READS_BREAK ? DEED_READ : DEED_WRITE;

    if (orders.kind != JOB_THREADS)
        return;
    core_synchronize(end, deed, deed == DEED_WRITE, code);
    if (call == CALL_MAPS)
        me->now += COST_OF_SYSTEM_CALL;
    else
        core_log(end, deed, code);
    if (call == CALL_MOVES_REAL_BREAK) /* the C library's sbrk takes no lock */
        races_check(end, 1, deed, false, code);
}

void cores_give_back(const void *start, size_t size)
{
    if (orders.kind == JOB_THREADS)
        races_forget(start, size);
}

/* ---- Starting ---- */

void *reserve_zeros(size_t size)
{
    void *zeros = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    return needed(zeros == MAP_FAILED ? NULL : zeros);
}

/* The stacks are static, so that they have the same addresses on every run. */
void cores_attach(void)
{
    enum { GUARD = 1 << 16 };
    static char stacks_of_threads[MOST_CORES + 1][GUARD + THREAD_STACK_BYTES];
    char *start = stacks_of_threads[0] + -(uintptr_t)stacks_of_threads % GUARD;
    size_t local_bytes = 0;

    if (orders.kind != JOB_THREADS)
        return;
    for (uint32_t i = 0; i < orders.cores; i++) {
        threads[i].number = i;
        mprotect(start + i * sizeof stacks_of_threads[0], GUARD, PROT_NONE);
        cores[i].stack = start + i * sizeof stacks_of_threads[0] + GUARD;
    }
    dl_iterate_phdr(copy_thread_locals, &local_bytes);
    frame_bytes = THREAD_STACK_BYTES - local_bytes;
    labthreads_pointer = cores[0].thread_pointer;
    cache_lines = reserve_zeros(LINE_COUNT * sizeof *cache_lines);
    races_attach();
    locks_attach();
}

static void (*thread_body)(void);

static void run_thread(void)
{
    thread_body();
    core_wait(WAITS_FOR_EVER, 0);
}

/* The first thread is the one that called mm_init. Its time starts again. */
void cores_run(void (*run)(void))
{
#ifdef __GLIBC__
    thread_body = run;
    races_start_threads();
    for (uint32_t i = 0; i < orders.cores; i++) {
        ucontext_t *context = &cores[i].context;

        getcontext(context);
        context->uc_stack = (stack_t){.ss_sp = cores[i].stack, .ss_size = frame_bytes};
        makecontext(context, run_thread, 0);
        threads[i] = (thread_t){.number = i, .wait = WAITS_FOR_NOTHING};
    }
    switch_to(threads, &after_threads);
    me = threads;
    me->wait = WAITS_FOR_NOTHING;
    labthreads_pointer = cores[0].thread_pointer;
#else
    (void)run, (void)run_thread;
    complain(END_UNSIMULATED, "threads, with a C library that has no makecontext");
#endif
}
