# shellcheck shell=sh
# Threads on simulated cores, and courses that set that lab or the collector's.

LOCKED=$ROOT/tests/submissions/threads.c
PAGES='static void *pages(size_t size) { return mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }'

# simulate STATUS NAME=VALUE...: the tests' own allocator with those hooks, as ./mm.c, on 4 cores.
simulate() {
    status=$1
    shift
    needs_glibc
    hooked "$LOCKED" mm.c "$@"
    # shellcheck disable=SC2086
    mdriver "$status" threads --cores 4 --json ${flags:-}
}

needs_glibc() {
    echo '#include <features.h>' | "${CC:-cc}" -dM -E - | grep -q __GLIBC__ || skip 'needs makecontext'
}

# is_sound NAME=VALUE...
is_sound() {
    simulate 0 "$@"
    lacks out '"sources"'
}

test_a_run_is_the_same_every_time_and_on_any_number_of_real_cores() {
    needs_glibc
    mdriver 0 threads --mm "$LOCKED" --json
    same "$(json 'runs.*.cores' | xargs)" '1 2 4 8 1 2 4 8 1 2 4 8'
    same "$(json 'runs.*.workload' | uniq | xargs)" 'private handoff server'
    mv out first
    exits 0 taskset -c 0 "$MDRIVER" threads --mm "$LOCKED" --json
    cmp first out
}

test_each_kind_of_lock_puts_threads_in_order() {
    flags='--workload server'
    is_sound 'STATE=static pthread_spinlock_t lock' 'ON_INIT=pthread_spin_init(&lock, 0)' \
        'LOCK=pthread_spin_lock(&lock)' 'UNLOCK=pthread_spin_unlock(&lock)'
    is_sound 'STATE=static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER' \
        'LOCK=pthread_rwlock_wrlock(&lock)' 'UNLOCK=pthread_rwlock_unlock(&lock)'
    is_sound 'LOCK=while (pthread_mutex_trylock(&lock)) sched_yield()'
    is_sound 'STATE=static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP' \
        'LOCK=pthread_mutex_lock(&lock), pthread_mutex_lock(&lock)' \
        'UNLOCK=pthread_mutex_unlock(&lock), pthread_mutex_unlock(&lock)'
    is_sound 'STATE=static atomic_flag lock' 'LOCK=while (atomic_flag_test_and_set(&lock))' \
        'UNLOCK=atomic_flag_clear(&lock)'
    is_sound 'STATE=static int lock' 'LOCK=while (!__sync_bool_compare_and_swap(&lock, 0, 1))' \
        'UNLOCK=__sync_lock_release(&lock)'
    is_sound 'STATE=static pthread_mutex_t lock; static pthread_once_t once; static void make(void) { pthread_mutex_init(&lock, 0); }' \
        'ON_MALLOC=pthread_once(&once, make)'
}

test_a_lock_that_lets_two_in_is_caught() {
    simulate 1 'STATE=static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER' \
        'LOCK=pthread_rwlock_rdlock(&lock)' 'UNLOCK=pthread_rwlock_unlock(&lock)'
    has out '"interleaving"'

    # It has no race, and the gap between the load and the store is a single step.
    simulate 1 'STATE=static atomic_int lock' 'LOCK=while (lock); lock = 1' 'UNLOCK=lock = 0'
}

test_too_weak_an_order_is_a_race() {
    flags='--workload private'
    simulate 0 'STATE=static atomic_int lock' 'UNLOCK=lock = 0' \
        'LOCK=while (atomic_exchange_explicit(&lock, 1, memory_order_relaxed))'
    has out '"sources"'
}

test_a_harmless_race_names_both_lines_and_fails_only_if_the_course_says() {
    set -- 'STATE=static pthread_mutex_t lock; int calls' 'ON_MALLOC=calls = 1' 'ON_FREE=if (calls == 7) return'
    simulate 0 "$@"
    json 'races.*.message' >races
    grep "mm.c:$(line_of ON_MALLOC mm.c) " races | grep -q "mm.c:$(line_of ON_FREE mm.c) " || die 'no such race'
    flags='--races fail'
    simulate 1 "$@"
    same "$(json runs.0.verdict)" race
}

test_a_deadlock_names_each_threads_lock_and_line() {
    simulate 1 'STATE=static pthread_mutex_t lock, first, second' \
        'ON_MALLOC=pthread_mutex_lock(&first), pthread_mutex_lock(&second), pthread_mutex_unlock(&second), pthread_mutex_unlock(&first)' \
        'ON_FREE=pthread_mutex_lock(&second), pthread_mutex_lock(&first), pthread_mutex_unlock(&first), pthread_mutex_unlock(&second)'
    same "$(json runs.0.verdict)" deadlock
    has out "waits for second at mm.c:$(line_of ON_MALLOC mm.c) "
    has out "waits for first at mm.c:$(line_of ON_FREE mm.c) "
}

test_a_spinlock_that_is_never_released_is_a_deadlock() {
    flags='--workload server'
    simulate 1 'STATE=static atomic_flag lock' 'LOCK=while (atomic_flag_test_and_set(&lock))' \
        'UNLOCK=atomic_flag_clear(&lock)' 'ON_REALLOC=if (size <= room) { LOCK; return payload; }'
    same "$(json runs.0.verdict)" deadlock
    has out 'in an mm_realloc that has since returned'
}

# By hand: 187 batches of 64 are handed over, and only 4 of each pair's are live at once.
test_thread_locals_are_each_threads_own_and_hoarding_shows() {
    is_sound LOCAL=__thread LOCK= UNLOCK=
    holds "$(json runs.0.utilization) > 0.25 && $(json runs.1.utilization) < 8 / 187"
    is_sound LOCAL=_Thread_local LOCK= UNLOCK= \
        MORE=pages "STATE=$PAGES"
}

# The same hoarding, in a heap that holds all that is live at once but not all that is handed over.
test_hoarding_can_use_up_the_heap() {
    flags='--workload handoff --heap 1M'
    is_sound
    simulate 1 LOCAL=__thread
    same "$(json runs.0.verdict)" out-of-memory
}

test_what_cannot_be_simulated_is_refused_by_name() {
    simulate 1 'STATE=static pthread_mutex_t lock; static pthread_cond_t cond' 'ON_FREE=pthread_cond_signal(&cond)'
    has out 'pthread_cond_signal, which the driver cannot simulate'
}

test_threads_replay_a_trace_through_an_adapter() {
    needs_glibc
    sed 's/mm_malloc/take/g; s/mm_free/give/g; s/mm_realloc/resize/g; s/mm_init/begin/' "$LOCKED" >own.c
    cat >adapter.c <<'END'
#include <stddef.h>
int begin(void);
void *take(size_t), give(void *);
int mm_init(void) { return begin(); }
void *mm_malloc(size_t size) { return take(size); }
void mm_free(void *payload) { give(payload); }
END
    trace t.rep 'a 0 16' 'a 1 48' 'f 0'
    mdriver 0 threads --mm own.c --adapter adapter.c --cores 1,3 --json t.rep
    same "$(json 'runs.*.ops' | xargs)" '3 9'
}

slow_the_built_ins_show_the_lesson() {
    needs_glibc
    for name in one-lock class-locks thread-caches; do
        mdriver 0 threads --mm $name --workload private --cores 1,4 --races fail -D --json
        json runs.1.time >>clocks
    done
    # shellcheck disable=SC2046
    set -- $(cat clocks)
    holds "$1 > 2 * $2 && $2 > 2 * $3"
    mdriver 0 threads --mm ptmalloc --cores 4 -D
    mdriver 0 compare --lab threads --mm one-lock,thread-caches --cores 4 --workload private
    grep -Eq '^1 +thread-caches' out || die 'the ranking'
}

test_the_scaling_is_drawn() {
    needs gnuplot
    needs_glibc
    mdriver 0 threads --mm "$LOCKED" --workload handoff --cores 1,2 --plot chart.svg
    has chart.svg handoff
}

test_an_atomic_does_not_end_a_diagnosis() {
    trace t.rep 'a 0 16' 'a 1 16' 'f 1' 'f 0'
    hooked "$LOCKED" mm.c 'STATE=static pthread_mutex_t lock; static atomic_int calls' \
        'ON_MALLOC=calls++' 'ON_FREE=memset((char *)payload + 32, 1, 16)'
    mdriver 1 -c t.rep
    has out "mm.c:$(line_of ON_FREE mm.c) "
}

# The allocator notes when a second thread comes in while one waits inside it.
test_exec_lets_threads_in_side_by_side_only_if_that_is_safe() {
    needs_no_emulator
    needs_glibc
    needs_native_programs
    hooked "$LOCKED" mm.c 'STATE=static pthread_mutex_t lock; static atomic_int inside' \
        'ON_MALLOC=if (size == 7777) for (inside++; inside < 2;) sched_yield()'
    cat >meet.c <<'END'
#include <pthread.h>
#include <stdlib.h>
static void *meet(void *unused) { return malloc(7777); }
int main(void) { pthread_t other; pthread_create(&other, 0, meet, 0); meet(0); return pthread_join(other, 0); }
END
    "${CC:-cc}" -fno-builtin -pthread -o meet meet.c
    exits 0 timeout 60 "$MDRIVER" exec -- ./meet
    "${CC:-cc}" -w -O0 -fno-builtin -pthread -o program "$ROOT/tests/submissions/program.c"
    for name in thread-caches ptmalloc; do mdriver 0 exec --mm $name -- ./program threads; done
    hooked "$LOCKED" mm.c LOCK= UNLOCK=
    mdriver 0 exec -- ./program threads
    has err 'so it gets one call at a time'
}

test_a_lost_object_is_told_with_the_line_that_freed_it() {
    sed 's/mark_from_roots();//' "$ROOT/collectors/mark-sweep.c" >mm.c
    mdriver 1 --lab gc --workload trees
    has out 'was the first to write to it'
    has out 'in space_sweep()'
}

# course LAB ARGUMENT...: grades ./class under the sample course, and has a student try the kit.
course() {
    lab=$1
    shift
    mdriver 0 handout --course "$ROOT/examples/$lab.conf" -o kit "$@"
    mkdir -p class/starter
    cp kit/mm.c class/starter
    mdriver 0 grade class --course "$ROOT/examples/$lab.conf" -o results --confine available "$@"
    has kit/course.conf "lab = $lab"
}

# By hand: the starter passes every run, and its heap is over ten times its payload.
slow_a_class_is_graded_in_the_threads_lab() {
    needs_glibc
    mkdir class
    mdriver 0 export thread-caches --align 16 -o class/caches.c
    hooked "$LOCKED" class/racy.c LOCK= UNLOCK= MORE=pages "STATE=$PAGES"
    course threads --cores 1,4
    same "$(cell starter grade) $(cell racy traces_passed) $(cell racy grade)" '40.00 3 20.00'
    holds "$(cell caches grade) > 80"
    has results/racy/feedback.txt 'Data races'
    mdriver 0 package gradescope --course "$ROOT/examples/threads.conf" -o autograder.zip
}

slow_a_class_is_graded_in_the_collector_lab() {
    mkdir class
    cp "$ROOT/tests/submissions/collector/gc.c" class/sound.c
    hooked class/sound.c class/forgetful.c FIRST_ROOT=4
    course gc --workload trees
    same "$(cell '*' status | xargs)" 'object-lost valid out-of-memory'
    same "$(cell sound correctness) $(cell starter grade)" '60.00 0.00'
    has kit/README.md 'Garbage collector lab'
    exits 0 alone make -s -C kit
    cp class/sound.c kit/mm.c
    (cd kit && ./mdriver --json) >out
    same "$(json score)" "$(json score results/sound/result.json)"
}
