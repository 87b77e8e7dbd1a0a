/* The driver's code that shares a process with an allocator. */
#ifndef WORKER_H
#define WORKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>
#include <time.h>

#define MEMLIB_CONTROL
#include "../../memlib.h"
#include "../shared/shared.h"

/* ---- state.c ---- */

/* What all of a worker's parts see: its orders, and the memory that it shares with the judge. */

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

/* The ways in which a pass ends. Each records why, and the state of the heap. */

void finish_pass(void);

/* These end the process too. */
_Noreturn void end_pass(end_t end);
_Noreturn void complain(end_t end, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

/* Returns `memory`, unless the worker's own request for it failed. */
void *needed(void *memory);

/* Starts the simulated heap as the orders say, logs its mappings, and gives its size. */

void heap_start(pass_t pass);

/* A region's size is how far its payloads have reached, so it must be told of each. */
void heap_note_payload(const char *payload, uint64_t size);
uint64_t heap_size(void);

uint64_t heap_break(void);

/* How much of the heap a search for a cause looks at. It leaves out the pages beyond a break. */
uint64_t heap_watched_bytes(void);

/* ---- entry_points.c ---- */

/* The allocator's functions, whichever course it was written for. */

bool allocator_init(void);
bool allocator_check(uint64_t op); /* true if it has no checker */

/* A mempcpy whose ranges may overlap, as those of mem_memcpy may. */
void *mem_mempcpy(void *to, const void *from, size_t size);

/* A memmove that spares the untouched pages of a giant block, as mem_memcpy does. */
void *mem_memmove(void *to, const void *from, size_t size);

/* The judge runs no trace that needs a function which is missing. */
bool mm_init_region(void *start, size_t size) __attribute__((weak));
void *mm_malloc(size_t size) __attribute__((weak));
void mm_free(void *payload) __attribute__((weak));
void *mm_realloc(void *payload, size_t size) __attribute__((weak));
void *mm_calloc(size_t count, size_t size) __attribute__((weak));
void mm_walk(void (*visit)(void *, size_t, void *, size_t)) __attribute__((weak));
void mm_explain_heap(void) __attribute__((weak));

/* For a course that has no mm_realloc. */
char *realloc_by_copy(char *old, size_t size, size_t kept);

/* Makes the call that an op stands for. It takes the payload `old`, and must keep so many bytes. */
static inline char *allocator_call(const op_t *op, char *old, uint64_t kept)
{
    switch (op->kind) {
    case OP_MALLOC:
        return mm_malloc((size_t)op->size);
    case OP_FREE:
        mm_free(old);
        return NULL;
    case OP_REALLOC:
        if (orders.without_realloc)
            return realloc_by_copy(old, (size_t)op->size, (size_t)kept);
        return mm_realloc(old, (size_t)op->size);
    default:
        /* Split the size, so that an allocator which forgets either factor is caught. */
        if (op->size % 4 == 0)
            return mm_calloc((size_t)op->size / 4, 4);
        return mm_calloc(1, (size_t)op->size);
    }
}

/* ---- crash.c ---- */

/* Tells the judge where the allocator was when a signal, or a call of exit, ended it. */

/* From now on, a fatal signal is noted in the status, and then `end` is called. */
void catch_crashes(void (*end)(end_t));

/* Puts the return addresses of the calls in progress in the status. */
void record_stack(void);
extern bool stack_is_final; /* so that record_stack leaves it alone */

/* ---- system_calls.c ---- */

/* The system's calls for memory, on the simulated heap. A file's own calls are renamed to these. */

void *simulated_sbrk(intptr_t increment);
int simulated_munmap(void *pages, size_t size);
int simulated_getrlimit(int resource, struct rlimit *limit);
int simulated_brk(void *end);
void *simulated_mmap(void *place, size_t size, int protection, int flags, int file, off_t offset);
void *simulated_mmap64(void *place, size_t size, int protection, int flags, int file,
                       int64_t offset);

void *simulated_mremap(void *pages, size_t old_size, size_t size, int flags, ...);

/* ---- meter.c ---- */

/* For `mdriver profile`: shares the work out among the places in the code that did it. */

/* From now on, work counts for the call that returns to `code`. NULL is the driver's own. */
void tally_move_to(void *code);

/* The work meter's count. It stays 0 but for the replay loop's share, unless the build is metered.
 */

extern uint64_t work_done;

/* ---- steady.c ---- */

/* Makes the C library give the same answers in each process, and in one that takes over from it. */

extern library_state_t library_state;

/* Brings rand() to where library_state says that it was. */
void steady_resume(void);

/* ---- walks.c ---- */

/* Visits the heap's blocks. */

/* Adds up the blocks in use and the free ones, in the status. */
void walk_add_up(const payloads_t *payloads);

/* Prints the free lists or the blocks, for --explain=N. */
void walk_print(const payloads_t *payloads);

/* Logs the heap's blocks as a pass goes, for `view` and `profile`. */

void map_after_init(const payloads_t *payloads);
void map_after(uint64_t ops_done, const payloads_t *payloads);

/* A watched build tells of each access, so that the blocks that a call visits can be counted. */
void map_note_access(const void *address);

/* ---- watch.c ---- */

/* Logs what a watched build does, if the orders ask for that. Otherwise these do nothing. */

void accesses_start_pass(void);
void accesses_end_call(uint64_t returned); /* after mm_init, and after each op */

/* Follows the one byte of a payload that the orders say will be damaged. */

void watch_start(void);
void watch_before_op(uint32_t op);
bool watch_after_op(uint32_t op); /* returns whether the byte has changed */

/* ---- passes.c ---- */

/* A pass over a trace with every check on. The worker logs addresses, and the judge judges them. */

void checked_pass(pass_t pass);

/* Calls before_failing_op, where debuggers break, if this is the op that the orders name. */
void pause_if_at(uint64_t op);
void before_failing_op(void);

/* A pass over a trace that does as little as it can beside calling the allocator. */

/* Does beforehand what would otherwise be timed, and is not the allocator's work. */
void warm_up(void);

void timed_pass(void);

/* A timed pass less the allocator: all that is left are the copies of its reallocs. */
void copying_pass(void);

/* The worker's half of an audited pass; src/run/lockstep.c has the judge's. */

/* In place of mm_init: takes over the heap and the globals of the process before. */
void lockstep_resume(void);

/* Answers one op after another, until the judge ends the process. */
_Noreturn void lockstep_pass(pass_t pass);

/* ---- probes.c ---- */

/* The cases that --conformance tries. */

void run_probe(probe_t probe);

/* ---- collector.c ---- */

/* A garbage collector, as the worker sees it. collectors/gc.h says what these mean. */

typedef struct object object_t;

/* The judge runs no workload on a collector that lacks one. */
bool gc_init(size_t heap_limit) __attribute__((weak));
object_t *gc_alloc(size_t slots, size_t bytes) __attribute__((weak));
void *gc_data(object_t *object) __attribute__((weak));
object_t *gc_read(object_t *object, size_t slot) __attribute__((weak));
void gc_write(object_t *object, size_t slot, object_t *target) __attribute__((weak));
object_t *gc_root(size_t index) __attribute__((weak));
void gc_set_root(size_t index, object_t *object) __attribute__((weak));
void gc_collect(void) __attribute__((weak));
void gc_walk(void (*visit)(object_t *object, size_t size)) __attribute__((weak));

void gc_note_collection(void); /* the collector calls it */

/* A pass of a collector over a workload. */

void run_workload(pass_t pass);

#endif
