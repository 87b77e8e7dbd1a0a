/*
 * The work meter. A metered build calls the hooks here (src/compile/instrument.c), which do two
 * jobs. They charge for the work, and they keep the allocator from the count: it may write only to
 * its heap, its globals and its own frames, jump only to its own landings, and not read the trace.
 */
#include "worker.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* Only the stubs call the hooks, so those have no prototypes. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* A stub saves no vector registers, so all that a hook calls and returns from must be PLAIN. */
#if defined(__x86_64__) || defined(__i386__)
#define PLAIN __attribute__((target("no-sse")))
#define ALIGNS_STACK __attribute__((force_align_arg_pointer))
enum { RETURN_ADDRESS_BYTES = sizeof(void *) }; /* on the stack, as a function starts */
#else
#if defined(__aarch64__) && !defined(__clang__)
#define PLAIN __attribute__((target("general-regs-only")))
#else
#define PLAIN
#endif
#define ALIGNS_STACK
enum { RETURN_ADDRESS_BYTES = 0 };
#endif

/* What the stubs leave for a hook. */
enum { KEPT_REGISTERS = 12 };
uintptr_t labmeter_value;                              /* each hook says what this is */
uint32_t labmeter_ticks;                               /* to be charged first */
uint32_t labmeter_width;                               /* at most, of an access, in bytes */
uintptr_t labmeter_sp, labmeter_code;                  /* where the allocator is */
uintptr_t labmeter_count, labmeter_spare;              /* x86: of items; and room for %rax */
volatile uintptr_t labmeter_registers[KEPT_REGISTERS]; /* those that a function must keep */

/* In a pass of which no count comes. A stub may then return at once. */
uintptr_t labmeter_is_off;

/* ---- Tallies ---- */

/* Whatever the count gains between two moves belongs to the place that the first one named. */

static work_tally_t *current;
static uint64_t work_before;

PLAIN void tally_move_to(void *code)
{
    if (current)
        current->work += work_done - work_before;
    work_before = work_done;
    current = NULL;
    if (code) {
        uintptr_t call = (uintptr_t)code - 1; /* the byte before a return address is in the call */

        current = &shared.tallies[TALLY_SLOT(call)];
        current->code = call;
    }
}

/* ---- The count ---- */

uint64_t work_done;
static uint32_t odd_ticks;    /* that do not make a unit yet */
static uint32_t work_per_kib; /* of the library call in progress */

/* The heap checker's work is free, and leaves the model below as it was. */
PLAIN static inline bool is_free(void)
{
    return status->phase == PHASE_CHECKER || labmeter_is_off;
}

PLAIN static inline void charge_ticks(uint32_t ticks, uintptr_t code)
{
    if (is_free())
        return;
    if (orders.extras.tallying)
        tally_move_to((void *)code);
    odd_ticks += ticks;
    work_done += odd_ticks / TICKS_PER_UNIT;
    odd_ticks %= TICKS_PER_UNIT;
}

PLAIN void meter_charge(uint64_t bytes)
{
    if (!is_free())
        work_done += bytes * work_per_kib / 1024;
}

/* ---- A small model of a processor ---- */

/*
 * Instructions are cheap, as a processor runs several at once. Most of an allocator's time goes on
 * waiting: for memory, and after a branch that was guessed wrong. Nothing here may depend on an
 * address that differs between runs, so only the heap is cached. The prices are fitted to the
 * clock.
 */
enum {
    TICKS_OF_HOP = 272,        /* a load in a long walk, which waits for the one before */
    TICKS_OF_MISS = 80,        /* a load of a line that is not in the small cache */
    TICKS_OF_NEAR_MISS = 16,   /* the same, beside the last miss, where a prefetcher helps */
    TICKS_OF_FAR_MISS = 512,   /* more, if it is not in the large cache either */
    TICKS_OF_COLD_LINE = 1024, /* a store to a line that is in neither cache */
    TICKS_OF_SURPRISE = 96     /* a block other than the one that was expected */
};

enum { LINE_BYTES = 64, SMALL_LINES = 1024, LARGE_LINES = 16384, NEAR_LINES = 2 };
enum { NEAR_BYTES = 16, FREE_HOPS = 8, GUESS_BITS = 12 };

static struct {
    uint32_t small[SMALL_LINES], large[LARGE_LINES]; /* a line has one place in each */
    uint32_t last_miss;
    uintptr_t last_load, last_hop; /* its address; and its code */
    uint32_t shadow; /* ticks of instructions that can still run while the last load waits */
    uint32_t hops;   /* in this call of the allocator */
    uint32_t path;   /* a hash of the last few dozen blocks */
    uint32_t guesses[1 << GUESS_BITS]; /* the block that last came after each path */
} model;

static uintptr_t first_landing; /* code is known by its distance from this, wherever it is linked */

/* Whether a load goes on to another block: it is far from the last, or is the same step again. */
PLAIN static inline bool is_hop(uintptr_t address)
{
    uintptr_t near = labmeter_code == model.last_hop ? NEAR_BYTES : LINE_BYTES;
    bool is_far = address - model.last_load + near > 2 * near;

    model.last_load = address;
    if (is_far)
        model.last_hop = labmeter_code;
    return is_far;
}

PLAIN static inline uint32_t ticks_of_access(uintptr_t address, bool is_load)
{
    uintptr_t offset = address - (uintptr_t)mem_state.start;
    uint32_t line = (uint32_t)(offset / LINE_BYTES) + 1, ticks = 0;

    if (offset >= mem_state.span || is_free())
        return 0;
    if (is_load && is_hop(address) && ++model.hops > FREE_HOPS)
        model.shadow = ticks = TICKS_OF_HOP;
    if (model.small[line % SMALL_LINES] == line)
        return ticks;

    bool is_near = line - model.last_miss + NEAR_LINES <= 2 * NEAR_LINES;
    bool is_cold = model.large[line % LARGE_LINES] != line;

    if (is_load) {
        ticks += is_near ? TICKS_OF_NEAR_MISS : TICKS_OF_MISS;
        if (is_cold && !is_near)
            ticks += TICKS_OF_FAR_MISS;
        model.shadow = ticks > model.shadow ? ticks : model.shadow;
    } else if (is_cold) {
        ticks += TICKS_OF_COLD_LINE;
    }
    model.small[line % SMALL_LINES] = model.large[line % LARGE_LINES] = model.last_miss = line;
    return ticks;
}

PLAIN static inline uint32_t ticks_of_instructions(uint32_t ticks)
{
    uint32_t hidden = ticks < model.shadow ? ticks : model.shadow;

    model.shadow -= hidden;
    return ticks - hidden;
}

PLAIN static inline uint32_t ticks_of_branch(uintptr_t code)
{
    const uint32_t scatter = 2654435761U;
    uint32_t block = (uint32_t)(code - first_landing);
    uint32_t *guess = &model.guesses[model.path * scatter >> (32 - GUESS_BITS)];
    uint32_t ticks = *guess == block ? 0 : TICKS_OF_SURPRISE;

    *guess = block;
    model.path = model.path << 1 ^ block * scatter >> (32 - GUESS_BITS);
    return ticks;
}

/* ---- What is the allocator's own ---- */

/* A store that starts in the allocator's memory may end this far beyond it, where nothing is lost.
 */
enum { STORE_SLACK = 64 };

/* What the worker had when it called the allocator, and gets back whatever that does. */
typedef struct {
    uintptr_t sp; /* 0 while the allocator is not running */
    uintptr_t registers[KEPT_REGISTERS];
    uintptr_t stack[2 * STORE_SLACK / sizeof(uintptr_t)]; /* its return address, arguments, slack */
} entry_t;

static entry_t entry;
static span_t own_globals[GLOBAL_SPANS]; /* less the slack that src/compile/tolls.c adds */
static bool is_guarded;
static uintptr_t deepest_sp = UINTPTR_MAX; /* in this call */
static uintptr_t library_sp;               /* a library function's frames lie below this */
static uintptr_t errno_address, trace_start, trace_bytes;

/* The linker's names for the ends of the list of landings. */
extern const uint32_t __start_labmeter_landings[] __attribute__((weak));
extern const uint32_t __stop_labmeter_landings[] __attribute__((weak));

static unsigned char *landings; /* a bit for each byte of code */

PLAIN static inline bool is_landing(uintptr_t address)
{
    uintptr_t offset = address - (uintptr_t)__executable_start;

    return offset < (uintptr_t)(etext - __executable_start) &&
           landings[offset / 8] >> offset % 8 & 1;
}

PLAIN static inline bool lies_in(uintptr_t address, size_t size, uintptr_t start, uintptr_t end)
{
    return address >= start && address <= end && size <= end - address;
}

/* `sp` is where its frames end. The heap's guards are its own too: they trap. */
PLAIN static inline bool is_own(uintptr_t address, size_t size, uintptr_t sp)
{
    uintptr_t heap = (uintptr_t)mem_state.start - MEM_GUARD_BYTES;

    if (lies_in(address, size, heap, heap + mem_state.reserved - STORE_SLACK) && mem_state.reserved)
        return true;
    for (int i = 0; i < GLOBAL_SPANS; i++)
        if (lies_in(address, size, (uintptr_t)own_globals[i].start, (uintptr_t)own_globals[i].end))
            return true;
    return lies_in(address, size, sp, entry.sp + STORE_SLACK);
}

/* ---- Refusals ---- */

/*
 * Most who get here have a wild pointer, and should crash as they would under the clock. So the
 * bytes are first touched, in a way that changes none. It never returns, so it need not be PLAIN.
 */
ALIGNS_STACK __attribute__((noinline)) static _Noreturn void
end_escape(const char *deed, uintptr_t address, size_t size, bool writes)
{
    static volatile char nothing;

    for (size_t done = 0; done < size; done += 4096 - (address + done) % 4096) {
        volatile char *byte = (char *)(address + done);

        if (writes)
            __atomic_fetch_add(byte, nothing, __ATOMIC_RELAXED);
        else
            (void)*byte;
    }
    complain(END_ESCAPED, "%s", deed);
}

PLAIN void meter_require(bool allowed, const char *deed)
{
    if (!allowed && is_guarded)
        end_escape(deed, 0, 0, false);
}

PLAIN static inline void check_write(uintptr_t address, size_t size, uintptr_t sp)
{
    if (!is_own(address, size, sp) && size && is_guarded)
        end_escape("wrote outside its heap, its globals and its own frames", address, size, true);
}

PLAIN static inline void check_read(uintptr_t address, size_t size)
{
    if ((address - trace_start < trace_bytes || trace_start - address < size) && is_guarded)
        end_escape("read the driver's copy of the trace", address, size, false);
}

PLAIN static inline void check_jump(uintptr_t address)
{
    if (is_guarded && !is_landing(address))
        end_escape("jumped to code that is not its own", address, 1, false);
}

PLAIN static inline void check_stack(uintptr_t sp)
{
    if (entry.sp - sp > STACK_BYTES && is_guarded)
        end_escape("moved the stack pointer out of its own frames", sp, 1, true);
}

void meter_will_read(const void *bytes, size_t size)
{
    check_read((uintptr_t)bytes, size);
}

void meter_will_write(void *bytes, size_t size)
{
    check_write((uintptr_t)bytes, size, library_sp);
}

void meter_hide_trace(bool hidden)
{
    if (is_guarded)
        mprotect(shared.ops, trace_bytes, hidden ? PROT_NONE : PROT_READ);
}

/* ---- The hooks in the allocator's code ---- */

/* Every hook does this much. */
PLAIN __attribute__((always_inline)) static inline void step(uint32_t more_ticks)
{
#ifdef LAB_SANITIZE
    if (!status) /* a sanitizer's constructor runs before the worker's */
        return;
#endif
    check_stack(labmeter_sp);
    if (labmeter_ticks && !is_free()) /* only the first hook of a block has any */
        more_ticks += ticks_of_instructions(labmeter_ticks) + ticks_of_branch(labmeter_code);
    if (more_ticks)
        charge_ticks(more_ticks, labmeter_code);
}

PLAIN void labmeter_block(void)
{
    step(0);
}

/* These two are given an address. */
PLAIN void labmeter_load(void)
{
    check_read(labmeter_value, 1);
    step(ticks_of_access(labmeter_value, true));
}

PLAIN void labmeter_store(void)
{
    bool is_lent = labmeter_value == errno_address || labmeter_value == (uintptr_t)&verbose;

    step(ticks_of_access(labmeter_value, false));
    if (!is_lent || labmeter_width > sizeof(int))
        check_write(labmeter_value, 1, labmeter_sp);
}

/* The bytes of an instruction that repeats. They cost what memcpy's do, half for each side. */
PLAIN static size_t step_over_items(void)
{
    enum { BYTES_FOR_A_TICK = 1, MOST_ITEMS = 1 << 27 };
    size_t bytes = labmeter_count < MOST_ITEMS ? labmeter_count * labmeter_width : SIZE_MAX;

    step(bytes == SIZE_MAX ? 0 : (uint32_t)bytes / BYTES_FOR_A_TICK);
    return bytes;
}

PLAIN void labmeter_read(void)
{
    check_read(labmeter_value, step_over_items());
}

PLAIN void labmeter_fill(void)
{
    check_write(labmeter_value, step_over_items(), labmeter_sp);
}

/* It is given what the stack pointer is to become. */
PLAIN void labmeter_stack(void)
{
    step(0);
    check_stack(labmeter_value);
    if (labmeter_value < deepest_sp)
        deepest_sp = labmeter_value;
}

/* It is given where a computed jump or call goes. */
PLAIN void labmeter_jump(void)
{
    step(0);
    check_jump(labmeter_value);
}

/* A function starts. */
PLAIN void labmeter_enter(void)
{
    const volatile uintptr_t *stack = (uintptr_t *)labmeter_sp;

    if (!entry.sp && is_guarded) {
        entry.sp = labmeter_sp;
        for (size_t i = 0; i < KEPT_REGISTERS; i++)
            entry.registers[i] = labmeter_registers[i];
        for (size_t i = 0; i < sizeof entry.stack / sizeof *stack; i++)
            entry.stack[i] = stack[i];
    }
    if (labmeter_sp < deepest_sp)
        deepest_sp = labmeter_sp;
    step(0);
}

/* It is given the return address. The width is not 0 if the function also pops its arguments. */
PLAIN void labmeter_return(void)
{
    volatile uintptr_t *stack = (uintptr_t *)labmeter_sp;

    step(0);

    /* With no return address on the stack, a function that it calls may start at the same place. */
    if (labmeter_sp != entry.sp || labmeter_width || is_landing(labmeter_value)) {
        check_jump(labmeter_value);
        return;
    }
    for (size_t i = 0; i < KEPT_REGISTERS; i++)
        labmeter_registers[i] = entry.registers[i];
    for (size_t i = 0; i < sizeof entry.stack / sizeof *stack; i++)
        stack[i] = entry.stack[i];
    entry.sp = 0;
}

/* ---- The hooks in a toll ---- */

/* It is given the return address, and the price of a KiB as its width. */
PLAIN void labmeter_toll(void)
{
    check_stack(labmeter_sp);
    check_jump(labmeter_value);
    charge_ticks(labmeter_ticks, labmeter_value);
    work_per_kib = labmeter_width;
    library_sp = labmeter_sp + RETURN_ADDRESS_BYTES;
}

/* Each of the rest is given an argument. NULL is harmless: at worst, the function crashes. */
PLAIN void labmeter_source(void)
{
    check_read(labmeter_value, 1);
}

PLAIN void labmeter_result(void)
{
    if (labmeter_value)
        check_write(labmeter_value, 1, library_sp);
}

/* A FILE is full of pointers that libc writes through. Once confined, it can have opened none. */
PLAIN void labmeter_stream(void)
{
    FILE *stream = (FILE *)labmeter_value;
    bool may_be_opened = !orders.locked && !is_own(labmeter_value, 1, labmeter_sp);

    meter_require(!stream || stream == stdin || stream == stdout || stream == stderr ||
                      may_be_opened,
                  "made up a FILE");
}

PLAIN void labmeter_format(void)
{
    bool in_conversion = false;

    for (const volatile char *at = (char *)labmeter_value; at && *at; at++) {
        char letter = *at;
        bool is_modifier = letter == 'h' || letter == 'l' || letter == 'L' || letter == 'q' ||
                           letter == 'j' || letter == 'z' || letter == 'Z' || letter == 't' ||
                           letter == 'I' || letter == 'w' ||
                           (letter == 'f' && in_conversion && at[-1] == 'w');

        meter_require(!in_conversion || letter != 'n', "printed with %n");
        if (letter == '%' && !in_conversion && at[1] == '%')
            at++;
        else if (letter == '%')
            in_conversion = true;
        else if (letter >= 'A' && !is_modifier)
            in_conversion = false;
    }
}

/* A robust mutex has links that libc writes through. */
PLAIN void labmeter_mutex(void)
{
    const pthread_mutex_t *mutex = (pthread_mutex_t *)labmeter_value;

    check_write(labmeter_value, 1, library_sp);
#ifdef __GLIBC__
    unsigned kind = (unsigned)mutex->__data.__kind & 0x7f; /* the rest is sharing and elision */
#else
    unsigned kind = *(const unsigned *)mutex;
#endif
    meter_require(kind <= 3 || kind == 0x7f, "made up a mutex"); /* the last, once destroyed */
}

PLAIN void labmeter_callback(void)
{
    if (labmeter_value)
        check_jump(labmeter_value);
}

/* ---- Passes ---- */

void meter_call_out(void (*run)(void *), void *context)
{
    entry_t outer = entry;

    entry.sp = 0;
    run(context);
    entry = outer;
}

void meter_attach(void)
{
    if (!__start_labmeter_landings)
        return; /* the build is not metered */

    void *bits = mmap(NULL, (size_t)(etext - __executable_start) / 8 + 1, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    landings = needed(bits == MAP_FAILED ? NULL : bits);
    for (const uint32_t *it = __start_labmeter_landings; it < __stop_labmeter_landings; it++) {
        uintptr_t offset = *it - (uintptr_t)__executable_start;

        landings[offset / 8] |= (unsigned char)(1 << offset % 8);
    }
    for (int i = 0; i < GLOBAL_SPANS; i++) {
        char *volatile end = GLOBALS[i].end; /* or the linker is asked for 0 less the slack */

        own_globals[i] = (span_t){GLOBALS[i].start, end - STORE_SLACK};
    }
    first_landing = __start_labmeter_landings[0];
    errno_address = (uintptr_t)&errno;
    trace_start = (uintptr_t)shared.ops;
    trace_bytes = (uintptr_t)input_bytes(&orders);
#ifndef LAB_SANITIZE /* a sanitizer's code writes to memory of its own */
    is_guarded = orders.kind == JOB_TRACE && !orders.foreign;
#endif
}

/* Frames that have returned are cleared, or a large one could keep a table from call to call. */
void meter_end_call(void)
{
    enum { OUR_FRAMES = 4096 };
    uintptr_t top = (uintptr_t)__builtin_frame_address(0) - OUR_FRAMES;

    if (is_guarded && deepest_sp < top)
        memset((void *)deepest_sp, 0, top - deepest_sp);
    deepest_sp = UINTPTR_MAX;
    model.hops = 0;
}

void meter_start(pass_t pass)
{
    bool is_checked = pass == PASS_CHECKED || pass == PASS_DEEP;

    /* The judge has taken the first pass's count by now, and has no use for another. */
    if (orders.carried_bytes || (is_checked && orders.kind == JOB_TRACE && pass_number > 1))
        labmeter_is_off = true;
    if (orders.kind == JOB_WORKLOAD) /* a checked pass calls a collector for the checks too */
        labmeter_is_off = is_checked;
    if (!is_checked || labmeter_is_off)
        is_guarded = false; /* mm_walk calls the worker, and no score comes of such a pass */
    work_done = odd_ticks = 0;
    if (landings)
        memset(&model, 0, sizeof model);
}
