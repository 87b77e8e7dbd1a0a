/* What a simulated thread gets in place of pthread's locks and keys, and of the atomics. */
#include "cores.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

/* Only compiled code calls these, so they have no prototypes. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* ---- Places where threads meet ---- */

/* A lock, or a word that atomics have written. The allocator's own bytes of a lock go unused. */
typedef struct {
    uintptr_t address;
    vector_clock_t released, released_by_readers;
    moment_t taken; /* last */
    uint32_t depth; /* how often its one holder has taken it */
    uint32_t readers;
    bool is_awaited; /* so that its release must wake a thread */
} meeting_t;

enum { MEETING_COUNT = 1 << 19 };

static meeting_t *meetings;
static uint32_t *meeting_numbers; /* a hash table of them, from 1 */
static uint32_t meetings_used;

void locks_attach(void)
{
    meetings = reserve_zeros(MEETING_COUNT / 2 * sizeof *meetings);
    meeting_numbers = reserve_zeros(MEETING_COUNT * sizeof *meeting_numbers);
}

static meeting_t *meeting_at(const volatile void *place)
{
    uintptr_t address = (uintptr_t)place;
    size_t slot = address / 8 % MEETING_COUNT;

    while (meeting_numbers[slot] && meetings[meeting_numbers[slot] - 1].address != address)
        slot = (slot + 100003) % MEETING_COUNT;
    if (!meeting_numbers[slot]) {
        if (meetings_used == MEETING_COUNT / 2)
            complain(END_UNSIMULATED, "over %d locks and atomic variables", MEETING_COUNT / 2);
        meetings[meetings_used++].address = address;
        meeting_numbers[slot] = meetings_used;
    }
    return &meetings[meeting_numbers[slot] - 1];
}

void locks_name_holder(uintptr_t lock, stuck_t *stuck)
{
    const meeting_t *meeting = meeting_at((void *)lock);
    const thread_t *holder = &threads[meeting->taken.thread];

    stuck->holder = meeting->taken;
    stuck->holder_has_returned = holder->op != meeting->taken.op || holder->wait >= WAITS_FOR_OP;
}

/* ---- Locks ---- */

typedef enum { LOCK_MUTEX, LOCK_SPIN, LOCK_WRITE, LOCK_READ } lock_kind_t;

static bool is_free_for(const meeting_t *lock, lock_kind_t kind)
{
    return lock->depth == 0 && (kind == LOCK_READ || lock->readers == 0);
}

/* As in glibc: a waiter marks the lock and sleeps, and another may take it first when it wakes. */
static int take_lock(volatile void *address, lock_kind_t kind, bool waits, void *code)
{
    meeting_t *lock = meeting_at(address);

    (void)*(volatile char *)address; /* a wild pointer crashes, as it would in the C library */
    core_synchronize(address, DEED_WRITE, true, code);
    while (!is_free_for(lock, kind)) {
        uint64_t start = me->now;

        if (!waits) {
            core_note_spin(address, false, code);
            return EBUSY;
        }
        lock->is_awaited = true;
        me->now += kind == LOCK_SPIN ? 0 : COST_OF_FUTEX;
        core_wait(WAITS_FOR_LOCK, lock->address);
        toll_at(code)->on_locks += me->now - start;
        core_synchronize(address, DEED_WRITE, true, code);
        lock->is_awaited = true; /* it cannot know that it was the last */
    }
    if (kind == LOCK_READ) {
        lock->readers++;
    } else {
        lock->depth = 1;
        order_acquire(&lock->released_by_readers);
    }
    order_acquire(&lock->released);
    lock->taken = moment_of(address, DEED_LOCK, code);
    core_log(address, DEED_LOCK, code);
    core_note_spin(address, true, code);
    return 0;
}

static int give_lock(volatile void *address, lock_kind_t kind, void *code)
{
    meeting_t *lock = meeting_at(address);

    core_synchronize(address, DEED_WRITE, kind != LOCK_SPIN, code);
    core_log(address, DEED_UNLOCK, code);
    if (lock->readers > 0) {
        lock->readers--;
        order_release(&lock->released_by_readers);
    } else {
        lock->depth = 0;
        order_release(&lock->released);
    }
    core_wake(WAITS_FOR_STORE, lock->address / 8, MOST_CORES); /* those that try, and try again */
    if (lock->readers > 0 || !lock->is_awaited)
        return 0;
    lock->is_awaited = false;
    if (kind != LOCK_SPIN) {
        me->now += COST_OF_FUTEX;
        toll_at((char *)(uintptr_t)lock->taken.code + 1)->on_locks += COST_OF_FUTEX;
    }
    core_wake(WAITS_FOR_LOCK, lock->address, kind == LOCK_MUTEX ? 1 : MOST_CORES);
    return 0;
}

/* The C library's own pthread_mutex_init, or its initializer, has written that. */
static int type_of(const pthread_mutex_t *mutex)
{
#ifdef __GLIBC__
    return mutex->__data.__kind & 3;
#else
    return *(const int *)mutex & 3;
#endif
}

static bool is_mine(const meeting_t *lock)
{
    return lock->depth > 0 && lock->taken.thread == me->number;
}

static int take_mutex(pthread_mutex_t *mutex, bool waits, void *code)
{
    meeting_t *lock = meeting_at(mutex);

    if (is_mine(lock) && type_of(mutex) == PTHREAD_MUTEX_RECURSIVE) {
        lock->depth++;
        return 0;
    }
    if (is_mine(lock) && type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK && waits)
        return EDEADLK;
    return take_lock(mutex, LOCK_MUTEX, waits, code);
}

int watched_pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    meeting_t *lock = meeting_at(mutex);
    int type = type_of(mutex);

    if (!is_mine(lock) && (type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK))
        return EPERM;
    if (lock->depth <= 1)
        return give_lock(mutex, LOCK_MUTEX, CALLER);
    lock->depth--;
    return 0;
}

/* A lock that is made anew is free, whoever held it. */
int watched_pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes)
{
    cores_access(mutex, 1, true, CALLER);
    meeting_at(mutex)->depth = 0;
    return pthread_mutex_init(mutex, attributes);
}

/* clang-format off */
int watched_pthread_mutex_lock(pthread_mutex_t *it) { return take_mutex(it, true, CALLER); }
int watched_pthread_mutex_trylock(pthread_mutex_t *it) { return take_mutex(it, false, CALLER); }
int watched_pthread_spin_lock(void *it) { return take_lock(it, LOCK_SPIN, true, CALLER); }
int watched_pthread_spin_trylock(void *it) { return take_lock(it, LOCK_SPIN, false, CALLER); }
int watched_pthread_spin_unlock(void *it) { return give_lock(it, LOCK_SPIN, CALLER); }
int watched_pthread_rwlock_wrlock(void *it) { return take_lock(it, LOCK_WRITE, true, CALLER); }
int watched_pthread_rwlock_trywrlock(void *it) { return take_lock(it, LOCK_WRITE, false, CALLER); }
int watched_pthread_rwlock_rdlock(void *it) { return take_lock(it, LOCK_READ, true, CALLER); }
int watched_pthread_rwlock_tryrdlock(void *it) { return take_lock(it, LOCK_READ, false, CALLER); }
int watched_pthread_rwlock_unlock(void *it) { return give_lock(it, LOCK_WRITE, CALLER); }
/* clang-format on */

/* The word is 0 at first, and 1 once the function has returned. */
int watched_pthread_once(int *done, void (*function)(void))
{
    if (!*done) {
        take_lock(done, LOCK_MUTEX, true, CALLER);
        if (!*done)
            function();
        order_release(&meeting_at(done)->released);
        *done = 1;
        return give_lock(done, LOCK_MUTEX, CALLER);
    }
    core_synchronize(done, DEED_READ, false, CALLER);
    order_acquire(&meeting_at(done)->released);
    return 0;
}

/* ---- Keys, and what else a thread may ask ---- */

/* Every build but a library gets these. The first thread's values go with it in the audit. */
static uint64_t values_of_others[MOST_CORES][KEY_COUNT];
static void (*destructors[KEY_COUNT])(void *);

static uint64_t *own_values(void)
{
    return me == threads ? library_state.values : values_of_others[me->number];
}

/* A key is never used again, so a file that makes one in each mm_init has room for a few runs. */
int simulated_pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    if (library_state.keys >= KEY_COUNT)
        return EAGAIN;
    destructors[library_state.keys] = destructor;
    *key = (pthread_key_t)library_state.keys++;
    return 0;
}

int simulated_pthread_key_delete(pthread_key_t key)
{
    if (key >= KEY_COUNT)
        return EINVAL;
    destructors[key] = NULL;
    return 0;
}

void *simulated_pthread_getspecific(pthread_key_t key)
{
    me->now += 2;
    return key < KEY_COUNT ? (void *)(uintptr_t)own_values()[key] : NULL;
}

int simulated_pthread_setspecific(pthread_key_t key, const void *value)
{
    if (key >= KEY_COUNT || key >= library_state.keys)
        return EINVAL;
    me->now += 2;
    own_values()[key] = (uintptr_t)value;
    return 0;
}

void keys_destroy(void)
{
    enum { ROUNDS = 4 }; /* since a destructor may set a value again */

    for (size_t i = 0; i < (size_t)ROUNDS * KEY_COUNT; i++) {
        void *value = (void *)(uintptr_t)own_values()[i % KEY_COUNT];

        if (value && destructors[i % KEY_COUNT]) {
            own_values()[i % KEY_COUNT] = 0;
            destructors[i % KEY_COUNT](value);
        }
    }
}

/* They are as far apart as glibc's, for an allocator that picks an arena by a hash of one. */
uintptr_t simulated_pthread_self(void)
{
    return 0x7f000700 - me->number * (uintptr_t)0x801000;
}

int simulated_sched_getcpu(void)
{
    return (int)me->number;
}

int watched_sched_yield(void)
{
    core_give_way(COST_OF_FUTEX);
    return 0;
}

int watched_usleep(unsigned microseconds)
{
    core_give_way(COST_OF_FUTEX + (uint64_t)microseconds * 1000);
    return 0;
}

long watched_sysconf(int name)
{
    if (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF)
        return (long)orders.cores;
    return sysconf(name);
}

/* ---- Atomics ---- */

/* A run is sequentially consistent. An order that is too weak shows only as a race. */

typedef enum { ATOMIC_LOAD, ATOMIC_STORE, ATOMIC_UPDATE } atomic_kind_t;

static void before_atomic(volatile void *address, atomic_kind_t kind, int order, void *code)
{
    bool is_locked = kind == ATOMIC_UPDATE || (kind == ATOMIC_STORE && order == __ATOMIC_SEQ_CST);

    if (orders.kind == JOB_THREADS)
        core_synchronize(address, kind == ATOMIC_LOAD ? DEED_READ : DEED_WRITE, is_locked, code);
}

static void order_by_atomic(meeting_t *word, atomic_kind_t kind, int order, bool is_after)
{
    bool acquires = order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
    bool releases = order >= __ATOMIC_RELEASE;

    if (!is_after && kind != ATOMIC_STORE)
        (acquires ? order_acquire : order_acquire_at_fence)(&word->released);
    if (is_after && kind != ATOMIC_LOAD)
        (releases ? order_release : order_release_from_fence)(&word->released);
}

/* `value` is what it writes, or NULL. With no threads, it is only one more access to watch. */
static void do_atomic(volatile void *address, const void *value, size_t size, atomic_kind_t kind,
                      int order, void *code)
{
    void *bytes = (void *)(uintptr_t)address;
    bool changes = value && memcmp(bytes, value, size) != 0;

    if (orders.kind != JOB_THREADS && kind != ATOMIC_STORE)
        watch_access(bytes, size, false, code);
    if (orders.kind != JOB_THREADS && value)
        watch_access(bytes, size, true, code);
    if (value)
        memcpy(bytes, value, size);
    if (orders.kind != JOB_THREADS)
        return;

    meeting_t *word = meeting_at(address);

    order_by_atomic(word, kind, order, false);
    races_check(address, size, value ? DEED_WRITE : DEED_READ, true, code);
    order_by_atomic(word, kind, order, true);
    if (changes)
        word->taken = moment_of(address, DEED_WRITE, code);
    core_log(address, changes ? DEED_WRITE : DEED_READ, code);
    core_note_spin(address, changes || kind == ATOMIC_STORE, code);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define UPDATE(T, name, kind, result)                                                              \
    T name(T *address, T operand, int order)                                                       \
    {                                                                                              \
        before_atomic(address, kind, order, CALLER);                                               \
        T old = *address, new = (T)(result);                                                       \
        do_atomic(address, &new, sizeof new, kind, order, CALLER);                                 \
        return old;                                                                                \
    }

/* One that fails is only a load. */
#define COMPARE_AND_SWAP(T, prefix)                                                                \
    static T prefix##swap(T *address, T expected, T new, int order, int failing, void *code)       \
    {                                                                                              \
        before_atomic(address, ATOMIC_UPDATE, order, code);                                        \
        T old = *address;                                                                          \
        if (old == expected)                                                                       \
            do_atomic(address, &new, sizeof new, ATOMIC_UPDATE, order, code);                      \
        else                                                                                       \
            do_atomic(address, NULL, sizeof new, ATOMIC_LOAD, failing, code);                      \
        return old;                                                                                \
    }                                                                                              \
    T prefix##compare_exchange_val(T *address, T expected, T new, int order, int failing)          \
    {                                                                                              \
        return prefix##swap(address, expected, new, order, failing, CALLER);                       \
    }                                                                                              \
    int prefix##compare_exchange_strong(T *address, T *expected, T new, int order, int failing)    \
    {                                                                                              \
        T wanted = *expected, old = prefix##swap(address, wanted, new, order, failing, CALLER);    \
        if (old != wanted)                                                                         \
            *expected = old;                                                                       \
        return old == wanted;                                                                      \
    }                                                                                              \
    SAME_AS(prefix##compare_exchange_strong) prefix##compare_exchange_weak;

#define ATOMICS(T, prefix)                                                                         \
    T prefix##load(T *address, int order)                                                          \
    {                                                                                              \
        before_atomic(address, ATOMIC_LOAD, order, CALLER);                                        \
        T value = *address;                                                                        \
        do_atomic(address, NULL, sizeof value, ATOMIC_LOAD, order, CALLER);                        \
        return value;                                                                              \
    }                                                                                              \
    UPDATE(T, prefix##store, ATOMIC_STORE, operand)                                                \
    UPDATE(T, prefix##exchange, ATOMIC_UPDATE, operand)                                            \
    UPDATE(T, prefix##fetch_add, ATOMIC_UPDATE, old + operand)                                     \
    UPDATE(T, prefix##fetch_sub, ATOMIC_UPDATE, old - operand)                                     \
    UPDATE(T, prefix##fetch_and, ATOMIC_UPDATE, old &operand)                                      \
    UPDATE(T, prefix##fetch_or, ATOMIC_UPDATE, old | operand)                                      \
    UPDATE(T, prefix##fetch_xor, ATOMIC_UPDATE, old ^ operand)                                     \
    UPDATE(T, prefix##fetch_nand, ATOMIC_UPDATE, ~(old & operand))                                 \
    COMPARE_AND_SWAP(T, prefix)
/* NOLINTEND(bugprone-macro-parentheses) */

ATOMICS(uint8_t, __tsan_atomic8_)
ATOMICS(uint16_t, __tsan_atomic16_)
ATOMICS(uint32_t, __tsan_atomic32_)
ATOMICS(uint64_t, __tsan_atomic64_)
#ifdef __SIZEOF_INT128__
ATOMICS(__uint128_t, __tsan_atomic128_)
#endif

void __tsan_atomic_thread_fence(int order)
{
    if (orders.kind == JOB_THREADS && order != __ATOMIC_RELAXED)
        order_fence();
}

void __tsan_atomic_signal_fence(int order)
{
    (void)order;
}
