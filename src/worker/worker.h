/*
 * The driver's code that shares a process with an allocator. It is no part of mdriver: with
 * memlib.c and src/shared it is compiled as one unit, the runtime, and linked to each allocator.
 * The result is a worker. src/run starts it, and shared.h has all that the two say to each other.
 *
 *     main.c           takes the judge's requests, and starts a pass for each
 *     passes.c         a pass over a trace: checked, timed, or in lockstep for the audit
 *     probes.c         a case of --conformance
 *     collector.c      a pass of a garbage collector over a workload
 *     cores.h          a pass of several threads, in four files that it lists
 *     state.c          the orders, the status, and the ways in which a pass ends
 *
 *     entry_points.c   the allocator's functions, whichever course it was written for
 *     space.[ch]       the simulated memory, beyond memlib.c's plain break
 *     system_calls.c   sbrk and mmap, on that memory
 *     steady.c         rand and the clocks, made to repeat
 *
 *     crash.c          the stack at a crash
 *     meter.c          the work meter: what it charges, and how it guards the count
 *     library.c        the C library, as a metered allocator gets it
 *     watch.c          each load and store of a watched build
 *     walks.c          the heap's blocks
 *
 * The allocator can overwrite anything here, so a worker only reports, and src/judge decides.
 * Nothing from src/base is linked in. Includes are by relative paths, as there is no -I.
 */
#ifndef WORKER_H
#define WORKER_H

#include <sys/resource.h>
#include <sys/types.h>

#include "../shared/shared.h"
#include "space.h"

/* ---- passes.c ---- */

/* With every check on. The worker logs the addresses, and the judge judges them. */
void checked_pass(pass_t pass);

/* Calls before_failing_op, where debuggers break, if this is the op that the orders name. */
void pause_if_at(uint64_t op);
void before_failing_op(void);
void stop_before(uintptr_t op); /* for gdb's `op N` */

const payloads_t *live_payloads(void); /* of the checked pass in progress */

/* Does beforehand what would otherwise be timed, and is not the allocator's work. */
void warm_up(void);

/* Does as little as it can beside calling the allocator. */
void timed_pass(void);

/* A timed pass less the allocator: all that is left are the copies of its reallocs. */
void copying_pass(void);

/* In place of mm_init: takes over the heap and the globals of the audit's last process. */
void lockstep_resume(void);

/* Answers one batch of ops after another, until src/run/lockstep.c ends the process. */
_Noreturn void lockstep_pass(pass_t pass);

/* ---- probes.c ---- */

void run_probe(probe_t probe);

/* ---- collector.c ---- */

void run_workload(pass_t pass);

/* ---- cores.c and threads.c ---- */

void cores_attach(void); /* before any of the allocator's code has run */
void threads_pass(pass_t pass);

/* What watch.c passes on, in a pass of several threads. */
void cores_access(const void *start, size_t size, bool writes, void *code);

typedef enum { CALL_READS_BREAK, CALL_MOVES_BREAK, CALL_MOVES_REAL_BREAK, CALL_MAPS } memory_call_t;

/* These two may be called in any pass. */
void cores_ask_system(memory_call_t call, void *code);
void cores_give_back(const void *start, size_t size);

void *reserve_zeros(size_t size); /* not from malloc. Pages cost nothing until they are used. */

/* ---- state.c ---- */

extern orders_t orders;
extern shared_t shared;
extern volatile status_t *status;
extern uint32_t pass_number; /* of the one in progress, from 1 */

typedef struct {
    char *start, *end;
} span_t;

/* The allocator's own variables. */
enum { GLOBAL_SPANS = 2 };
extern const span_t GLOBALS[GLOBAL_SPANS];

/* The linker's names for the ends of the program's code. */
extern const char __executable_start[], etext[];

/* Maps the file that the judge made, and closes it. */
bool state_attach(int file);

static inline char *payload_of(uint32_t block)
{
    return block == NO_BLOCK ? NULL : (char *)(uintptr_t)shared.addresses[block];
}

/* With no judge: whether this is the pass that the judge failed, which is then the last. */
bool is_failing_pass(void);

/* The ops of this pass: all of them, or in a failing pass those up to and including the failure. */
uint32_t pass_length(void);

/* Whether it is safe to touch a payload that the allocator returned. */
bool in_heap(const char *payload, uint64_t size);

uint64_t nanoseconds_on(clockid_t clock);

/* Each records why the pass ended, and the state of the heap. The last two end the process too. */
void finish_pass(void);
_Noreturn void end_pass(end_t end);
_Noreturn void complain(end_t end, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

/* Returns `memory`, unless the worker's own request for it failed. */
void *needed(void *memory);

/* Starts the simulated heap as the orders say. Its mappings are logged from then on. */
void heap_start(pass_t pass);

/* A region's size is how far its payloads have reached, so it must be told of each. */
void heap_note_payload(const char *payload, uint64_t size);
uint64_t heap_size(void);

uint64_t heap_break(void);

/* How much of the heap a search for a cause looks at. It leaves out the pages beyond a break. */
uint64_t heap_watched_bytes(void);

/* ---- entry_points.c ---- */

extern int verbose; /* as the 2002 driver had */

bool allocator_init(void);
bool allocator_check(uint64_t op); /* true if it has no checker */

/* The judge runs no trace that needs a function which is missing. */
bool mm_init_region(void *start, size_t size) __attribute__((weak));
void *mm_malloc(size_t size) __attribute__((weak));
void mm_free(void *payload) __attribute__((weak));
void *mm_realloc(void *payload, size_t size) __attribute__((weak));
void *mm_calloc(size_t count, size_t size) __attribute__((weak));
void *mm_memalign(size_t alignment, size_t size) __attribute__((weak));
int mm_posix_memalign(void **payload, size_t alignment, size_t size) __attribute__((weak));
void mm_walk(void (*visit)(void *, size_t, void *, size_t)) __attribute__((weak));
void mm_explain_heap(void) __attribute__((weak));

/* For a course that has no mm_realloc. */
char *realloc_by_copy(char *old, size_t size, size_t kept);

char *call_memalign(size_t alignment, size_t size); /* whichever of the two it has */
char *call_calloc(size_t size);                     /* or a malloc and a memset, if it has none */

/* Makes the call that an op stands for. It takes the payload `old`, and must keep so many bytes. */
static inline char *allocator_call(const op_t *op, char *old, uint64_t kept)
{
    switch (op->kind) {
    case OP_MALLOC:
        if (op->aligned)
            return call_memalign((size_t)op_alignment(op), (size_t)op->size);
        return mm_malloc((size_t)op->size);
    case OP_FREE:
        mm_free(old);
        return NULL;
    case OP_REALLOC:
        if (orders.without_realloc)
            return realloc_by_copy(old, (size_t)op->size, (size_t)kept);
        return mm_realloc(old, (size_t)op->size);
    default:
        return call_calloc((size_t)op->size);
    }
}

/* ---- system_calls.c ---- */

/* An allocator's calls of the system's functions are renamed to these. */
void *simulated_sbrk(intptr_t increment);
int simulated_brk(void *end);
int simulated_open(const char *path, int flags, ...);
int simulated_open64(const char *path, int flags, ...);
int simulated_close(int file);
void *simulated_mmap(void *place, size_t size, int protection, int flags, int file, off_t offset);
void *simulated_mmap64(void *place, size_t size, int protection, int flags, int file,
                       int64_t offset);
void *simulated_mremap(void *pages, size_t old_size, size_t size, int flags, ...);
int simulated_munmap(void *pages, size_t size);
int simulated_getrlimit(int resource, struct rlimit *limit);

/* ---- steady.c ---- */

extern library_state_t library_state;

/* Brings rand() to where library_state says that it was. */
void steady_resume(void);

/* ---- crash.c ---- */

/* From now on, a fatal signal is noted in the status, and then `end` is called. */
void catch_crashes(void (*end)(end_t));

/* Puts the return addresses of the calls in progress in the status. */
void record_stack(void);

/* ---- meter.c ---- */

/* Unless the build is metered, it has only the replay loop's share. */
extern uint64_t work_done;

/* For `profile`: work now counts for the call that returns to `code`. NULL is the driver's own. */
void tally_move_to(void *code);

/* Before any of the allocator's code has run, and before each pass. */
void meter_attach(void);
void meter_start(pass_t pass);
void meter_end_call(void); /* after each op */

/* For library.c: charges for so many bytes, at the price of the call in progress. */
void meter_charge(uint64_t bytes);

/* Each ends the pass unless the allocator may have a library function do that for it. */
void meter_require(bool allowed, const char *deed);
void meter_will_read(const void *bytes, size_t size);
void meter_will_write(void *bytes, size_t size);

/* For as long as a function runs whose reads cannot be foreseen. Reading it is then a crash. */
void meter_hide_trace(bool hidden);

/* Runs a library function that calls the allocator back, keeping that away from its frames. */
void meter_call_out(void (*run)(void *), void *context);

/* ---- watch.c ---- */

/* For the hooks, which take the place of the allocator's caller for `code`. */
#define CALLER __builtin_return_address(0)
#define SAME_AS(function) __attribute__((alias(#function))) __typeof__(function)

void watch_access(void *start, size_t size, bool writes, void *code);

/* These log what a watched build does, if the orders ask for that. */
void accesses_start_pass(void);
void accesses_check_walk(const payloads_t *payloads);
void accesses_end_call(uint64_t returned); /* after mm_init, and after each op */

void plant_patches(void); /* if the orders ask for that */

/* For a collector: the object to watch, and what has been done to it since these were cleared. */
extern span_t watched_object;
extern bool object_was_read, object_was_written;

/* These follow the one byte of a payload that the orders say will be damaged. */
void watch_start(void);
void watch_before_op(uint32_t op);
bool watch_after_op(uint32_t op); /* returns whether the byte has changed */

/* ---- walks.c ---- */

/* Adds up the blocks in use and the free ones, in the status. */
void walk_add_up(const payloads_t *payloads);

/* A live block that the walk gives no room, or NO_BLOCK. */
uint32_t walk_find_unseen(const payloads_t *payloads);

/* Prints the free lists or the blocks, for --explain=N. */
void walk_print(const payloads_t *payloads);

/* For gdb, through src/commands/heap.gdb. next_head starts from 0, and ends with it. */
uintptr_t address_spelt(const char *text); /* of "heap+0x20"; otherwise 0 */
void show_heap(void);
void show_block(uintptr_t address);
uintptr_t next_head(uintptr_t word);
void show_list(uintptr_t head);

/* Logs the heap's blocks as a pass goes, for `view` and `profile`. */

void map_after_init(const payloads_t *payloads);
void map_after(uint64_t ops_done, const payloads_t *payloads);

/* A watched build tells of each access, so that the blocks that a call visits can be counted. */
void map_note_access(const void *address);

#endif
