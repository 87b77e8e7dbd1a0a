/* What a watched build tells us: every load and store of the allocator's. */
#include "worker.h"

#include <string.h>
#include <sys/mman.h>

/* ---- The log ---- */

/* The log of accesses, and the table of sites that gives each one its stack. */

enum { DEEPEST = 64, MOST_GLOBAL_BYTES = 1 << 16 };

static uint64_t count, last_store; /* the second is where the latest store's words begin */
static uint16_t callers[DEEPEST];
static uint64_t functions[DEEPEST];
static size_t depth, site_count;

static uint16_t site_of(void *code)
{
    uint64_t address = (uintptr_t)code - 1; /* the byte before a return address is in the call */
    bool is_known = depth > 0 && depth <= DEEPEST;
    uint64_t caller = is_known ? callers[depth - 1] : 0;
    size_t slot = (size_t)(address * 31 + caller * 7919) % SITE_COUNT;

    for (;; slot = (slot + 1) % SITE_COUNT) {
        site_t *site = &shared.sites[slot];

        if (slot == 0)
            continue;
        if (!site->code && site_count >= SITE_COUNT / 2)
            return 0;
        if (!site->code) {
            *site = (site_t){address, caller, is_known ? functions[depth - 1] : 0};
            site_count++;
        }
        if (site->code == address && site->caller == caller)
            return (uint16_t)slot;
    }
}

static void accesses_enter(void *code, void *function)
{
    if (orders.extras.access_limit && depth < DEEPEST) {
        callers[depth] = site_of(code);
        functions[depth] = (uintptr_t)function;
    }
    depth++;
}

static void accesses_leave(void)
{
    depth--;
}

static bool is_ours(const char *address, size_t size)
{
    for (size_t i = 0; i < GLOBAL_SPANS; i++)
        if (address >= GLOBALS[i].start && address + size <= GLOBALS[i].end)
            return true;
    return in_heap(address, size);
}

static void append(access_t access)
{
    if (count == orders.extras.access_limit)
        end_pass(END_LOG_FULL);
    shared.accesses[count++] = access;
    status->access_count = count;
}

/* Logs the bytes a word at a time, with what they hold now. */
static void append_words(access_kind_t kind, const char *address, size_t size, uint16_t site)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        access_t access = {(uintptr_t)address + done, 0, sizeof(uint64_t), (uint16_t)kind, site};

        if (size - done < access.size)
            access.size = (uint32_t)(size - done);
        memcpy(&access.value, address + done, access.size);
        append(access);
    }
}

/* A hook runs before its store, so the value is taken at the hooks that follow. */
static void take_stored_values(void)
{
    for (uint64_t i = last_store; i < count && shared.accesses[i].kind == ACCESS_STORE; i++) {
        access_t *access = &shared.accesses[i];
        const char *address = (char *)(uintptr_t)access->address;

        if (is_ours(address, access->size))
            memcpy(&access->value, address, access->size);
    }
}

/* What the patched words held before. */
static uint64_t unpatched[MOST_PATCHES];

/* Each is logged as a store, from no site. */
static void apply_patches(void)
{
    uint64_t load = count;
    for (size_t i = 0; i < orders.extras.patch_count; i++) {
        const patch_t *patch = &orders.extras.patches[i];
        char *word = (char *)(uintptr_t)patch->address;

        if (patch->access != load || !is_ours(word, patch->size))
            continue;
        memcpy(&unpatched[i], word, patch->size);
        if (!patch->is_idle)
            memcpy(word, &patch->value, patch->size);
        append_words(ACCESS_STORE, word, patch->size, 0);
    }
}

void plant_patches(void)
{
    for (size_t i = 0; orders.extras.plants_patches && i < orders.extras.patch_count; i++) {
        const patch_t *patch = &orders.extras.patches[i];

        memcpy((char *)(uintptr_t)patch->address, &patch->value, patch->size);
    }
}

static void return_lent_words(void)
{
    for (size_t i = 0; i < orders.extras.patch_count; i++) {
        patch_t *patch = &orders.extras.patches[i];
        char *word = (char *)(uintptr_t)patch->address;

        if (!patch->is_lent || patch->access >= count)
            continue;
        if (is_ours(word, patch->size) && memcmp(word, &patch->value, patch->size) == 0)
            memcpy(word, &unpatched[i], patch->size);
        patch->is_lent = false;
    }
}

static bool is_logged_phase(void)
{
    if (status->phase == PHASE_CHECKER)
        return orders.extras.logs_checker && status->returned == orders.length;
    return status->phase == PHASE_INIT || status->phase == PHASE_CALL ||
           status->phase == PHASE_WALK;
}

/* `code` is the return address of the hook that the allocator called. */
static void accesses_log(access_kind_t kind, const void *address, size_t size, uint64_t value,
                         void *code)
{
    if (orders.extras.hole_limit)
        map_note_access(address);
    if (!orders.extras.access_limit || (kind >= ACCESS_LOAD && !is_ours(address, size)))
        return;
    if (!is_logged_phase())
        return;
    take_stored_values();
    if (kind == ACCESS_LOAD) {
        apply_patches();
        memcpy(&value, address, size < sizeof value ? size : sizeof value);
    }
    if (kind >= ACCESS_STORE)
        last_store = count;
    if (kind == ACCESS_STORE)
        append_words(kind, address, size, site_of(code));
    else
        append(
            (access_t){(uintptr_t)address, value, (uint32_t)size, (uint16_t)kind, site_of(code)});
}

void accesses_start_pass(void)
{
    if (!orders.extras.access_limit)
        return;
    for (size_t i = 0; i < GLOBAL_SPANS && pass_number == 1; i++) {
        size_t size = (uintptr_t)GLOBALS[i].end - (uintptr_t)GLOBALS[i].start;

        if (size <= MOST_GLOBAL_BYTES)
            append_words(ACCESS_INITIAL, GLOBALS[i].start, size, 0);
    }
    append((access_t){.kind = ACCESS_START, .address = (uintptr_t)mem_heap_lo()});
}

void accesses_end_call(uint64_t returned)
{
    if (!orders.extras.access_limit)
        return;
    take_stored_values();
    return_lent_words();
    last_store = count;
    append((access_t){.kind = ACCESS_DONE, .address = returned, .value = heap_watched_bytes()});
}

void accesses_check_walk(const payloads_t *payloads)
{
    uint64_t before = count;
    uint32_t unseen = orders.extras.checks_walks ? walk_find_unseen(payloads) : NO_BLOCK;

    if (unseen != NO_BLOCK) {
        append((access_t){.kind = ACCESS_UNSEEN, .address = shared.addresses[unseen]});
        end_pass(END_CHECKER_FAILED);
    }
    status->access_count = count = before;
}

/* ---- The hooks ---- */

/*
 * Finds the store that did the damage. In a watched build, the compiler's ThreadSanitizer pass
 * calls a __tsan_ function before each access, and the allocator's calls of memset and its kin come
 * here too. No sanitizer library is linked.
 */

static const char *watched; /* the byte that will be damaged, while its block is live */
static char healthy;        /* what it should hold */

void watch_start(void)
{
    watched = NULL;
}

void watch_before_op(uint32_t op)
{
    if (shared.ops[op].block == orders.extras.watched_block)
        watched = NULL;
}

bool watch_after_op(uint32_t op)
{
    if (orders.extras.watching && op == orders.extras.watched_block) {
        watched = payload_of(op) + orders.extras.watched_offset;
        healthy = *watched;
    }
    return watched && *watched != healthy;
}

span_t watched_object;
bool object_was_read, object_was_written;

static void on_object(const char *start, size_t size, bool writes)
{
    if (start >= watched_object.end || start + size <= watched_object.start ||
        status->phase != PHASE_CALL || object_was_written)
        return;
    if (!object_was_read)
        status->frame_count = 0; /* of an earlier step */
    if (writes != orders.extras.watching_load)
        record_stack();
    object_was_read = true;
    object_was_written = writes;
}

static void on_store(const void *start, size_t size, void *code)
{
    uintptr_t offset = (uintptr_t)start - (uintptr_t)mem_heap_lo();
    bool past_break =
        !orders.lenient && offset < heap_span(&orders) && size && !mem_holds(start, size);
    bool hits_watched = watched && (uintptr_t)watched - (uintptr_t)start < size;

    if (!past_break && !hits_watched)
        return;
    status->address = (uintptr_t)start;
    status->store_size = size;
    if (past_break) {
        accesses_log(ACCESS_STRAY, start, size, 0, code);
        end_pass(END_STRAY_WRITE);
    }
    record_stack(); /* and go on: the last such store of the op that changes the byte is the one */
}

static void on_write(access_kind_t kind, void *start, size_t size, uint64_t value, void *code)
{
    if (orders.kind == JOB_THREADS) {
        cores_access(start, size, true, code);
        return;
    }
    on_object(start, size, true);
    on_store(start, size, code);
    accesses_log(kind, start, size, value, code);
}

void watch_access(void *start, size_t size, bool writes, void *code)
{
    if (writes)
        on_write(ACCESS_STORE, start, size, 0, code);
    else if (orders.kind == JOB_THREADS)
        cores_access(start, size, false, code);
    else if (orders.kind == JOB_WORKLOAD)
        on_object(start, size, false);
    else
        accesses_log(ACCESS_LOAD, start, size, 0, code);
}

/* The source of a copy is no load that a diagnosis needs, but it can be a part of a race. */
static void on_source(const void *start, size_t size, void *code)
{
    if (orders.kind == JOB_THREADS)
        cores_access(start, size, false, code);
}

/* Only compiled code calls these, so they have no prototypes. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define ACCESSES(name, size)                                                                       \
    void __tsan_##name##read##size(void *address)                                                  \
    {                                                                                              \
        watch_access(address, size, false, CALLER);                                                \
    }                                                                                              \
    void __tsan_##name##write##size(void *address)                                                 \
    {                                                                                              \
        on_write(ACCESS_STORE, address, size, 0, CALLER);                                          \
    }

/* clang-format off */
ACCESSES(, 1) ACCESSES(, 2) ACCESSES(, 4) ACCESSES(, 8) ACCESSES(, 16)
ACCESSES(unaligned_, 2) ACCESSES(unaligned_, 4) ACCESSES(unaligned_, 8) ACCESSES(unaligned_, 16)

void __tsan_init(void) {}
void __tsan_func_entry(void *caller) { accesses_enter(caller, CALLER); }
void __tsan_func_exit(void) { accesses_leave(); }
void __tsan_read_range(void *start, size_t size) { on_source(start, size, CALLER); }
void __tsan_write_range(void *start, size_t size) { on_write(ACCESS_STORE, start, size, 0, CALLER); }
/* clang-format on */

void *watched_memset(void *to, int byte, size_t size)
{
    on_write(ACCESS_FILL, to, size, (uint64_t)byte, CALLER);
    return mem_memset(to, byte, size);
}

void watched_bzero(void *to, size_t size)
{
    on_write(ACCESS_FILL, to, size, 0, CALLER);
    memset(to, 0, size);
}

/* A copy from a local variable is only a store. */
static void *copy(access_kind_t kind, void *to, const void *from, size_t size, void *code)
{
    if (count && count == orders.extras.cut_copy)
        size = (size_t)orders.extras.cut_to;
    on_source(from, size, code);
    on_write(in_heap(from, 1) ? kind : ACCESS_STORE, to, size, (uintptr_t)from, code);
    return mem_memmove(to, from, size);
}

void *watched_memmove(void *to, const void *from, size_t size)
{
    return copy(ACCESS_MOVE, to, from, size, CALLER);
}

void *watched_memcpy(void *to, const void *from, size_t size)
{
    return copy(ACCESS_MEMCPY, to, from, size, CALLER);
}

void *watched_mempcpy(void *to, const void *from, size_t size)
{
    return (char *)copy(ACCESS_MEMCPY, to, from, size, CALLER) + size;
}

char *watched_strcpy(char *to, const char *from)
{
    return copy(ACCESS_MEMCPY, to, from, strlen(from) + 1, CALLER);
}

void watched_mem_write(void *to, uint64_t value, size_t size)
{
    on_write(ACCESS_STORE, to, size, 0, CALLER);
    mem_write(to, value, size);
}

uint64_t watched_mem_read(const void *from, size_t size)
{
    watch_access((void *)(uintptr_t)from, size, false, CALLER);
    return mem_read(from, size);
}

static void *logged_sbrk(intptr_t increment, memory_call_t call, void *code)
{
    cores_ask_system(increment ? call : CALL_READS_BREAK, code);

    char *start = mem_sbrk(increment);

    if (start != (void *)-1 && increment < 0)
        cores_give_back(start + increment, (size_t)-increment);

    if (start == (void *)-1)
        accesses_log(ACCESS_REFUSED, NULL, 0, (uint64_t)increment, code);
    else if (increment > 0)
        accesses_log(ACCESS_GROW, start, (size_t)increment, 0, code);
    return start;
}

void *watched_mem_sbrk(intptr_t increment)
{
    return logged_sbrk(increment, CALL_MOVES_BREAK, CALLER);
}

void *watched_simulated_sbrk(intptr_t increment)
{
    return logged_sbrk(increment, CALL_MOVES_REAL_BREAK, CALLER);
}

void *watched_mem_sbrk_int(int increment)
{
    return logged_sbrk(increment, CALL_MOVES_BREAK, CALLER);
}

void *watched_mem_heap_hi(void)
{
    cores_ask_system(CALL_READS_BREAK, CALLER);
    return mem_heap_hi();
}

size_t watched_mem_heapsize(void)
{
    cores_ask_system(CALL_READS_BREAK, CALLER);
    return mem_heapsize();
}

/* Fresh pages are promised to be zero, so they count as written. */
static void *logged_map(void *pages, size_t size, void *code)
{
    if (!pages || pages == MAP_FAILED)
        accesses_log(ACCESS_REFUSED, NULL, 0, size, code);
    else
        accesses_log(ACCESS_FILL, pages, size + -size % mem_pagesize(), 0, code);
    if (pages && pages != MAP_FAILED) /* whoever had them before has given them back */
        cores_give_back(pages, size + -size % mem_pagesize() - 1);
    cores_ask_system(CALL_MAPS, code);
    return pages;
}

static void *logged_remap(void *pages, void *old, size_t old_size, size_t size, void *code)
{
    size_t room = old_size + -old_size % mem_pagesize();

    if (pages == old && size > room)
        logged_map((char *)old + room, size - room, code);
    if (pages != old && logged_map(pages, size, code) && pages != MAP_FAILED)
        accesses_log(ACCESS_MOVE, pages, old_size, (uintptr_t)old, code);
    return pages;
}

void *watched_mem_map(size_t size)
{
    return logged_map(mem_map(size), size, CALLER);
}

void *watched_mem_remap(void *old, size_t old_size, size_t size)
{
    return logged_remap(mem_remap(old, old_size, size), old, old_size, size, CALLER);
}

void *watched_simulated_mmap(void *at, size_t size, int protection, int flags, int file, off_t from)
{
    return logged_map(simulated_mmap(at, size, protection, flags, file, from), size, CALLER);
}

void *watched_simulated_mmap64(void *at, size_t size, int protection, int flags, int file,
                               int64_t from)
{
    return logged_map(simulated_mmap64(at, size, protection, flags, file, from), size, CALLER);
}

void *watched_simulated_mremap(void *old, size_t old_size, size_t size, int flags)
{
    return logged_remap(simulated_mremap(old, old_size, size, flags), old, old_size, size, CALLER);
}

SAME_AS(watched_memset) watched_mem_memset, __tsan_memset;
SAME_AS(watched_memcpy) watched_mem_memcpy;
SAME_AS(watched_memmove) __tsan_memcpy, __tsan_memmove;
