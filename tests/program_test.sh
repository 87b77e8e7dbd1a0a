# shellcheck shell=sh
# Real programs: recording them, importing their logs, and running them on a lab allocator.

program() {
    "${CC:-cc}" -w -O0 -fno-builtin -pthread -o program "$ROOT/tests/submissions/program.c" "$@"
}

# ops FILE: the ops on the program's own blocks, with their ids counted afresh. A failed call or a
# free(NULL) should leave no op, so those would show too.
ops() {
    awk 'NR > 4 && ($3 > 1000 && $3 < 1005 || $3 == 2002 || $3 > 1e9 || $2 == -1 || $2 in id) {
        if (!($2 in id)) id[$2] = n++
        printf "%s %s%s,", $1, id[$2], $3 == "" ? "" : " " $3 ($4 ? " " $4 : "") }' "$1"
}

CALLS='a 0 1001,c 1 1002,a 2 1003,m 3 1004 256,r 0 100005,f 1,f 2,f 0,f 3,'

test_a_recording_has_the_calls_and_passes_output_and_status_on() {
    needs_no_emulator
    program
    mdriver 2 trace record -o t.rep -- ./program calls 2
    same "$(cat out) $(cat err)" 'out err'
    same "$(ops t.rep)" "$CALLS"
    mdriver 0 trace record -o t.rep --plain --ops 6 -- ./program calls
    same "$(tail -n +5 t.rep | cut -c 1 | tr -d '\n')" aaafff
}

test_recording_survives_threads_and_forks() {
    program
    mdriver 0 trace record -o t.rep -- ./program threads
    same "$(grep -c '^a .* 77$' t.rep) $(grep -c '^r .* 177$' t.rep)" '20000 20000'
    holds "$(grep -c '^f' t.rep) >= 20000 - 16"
    same "$(grep -c '^a .* 3003$' t.rep)" 0
    mdriver 0 --mm "$BUMP" -c t.rep
}

test_recording_survives_exec_and_a_crash() {
    program
    mdriver 137 trace record -o t.rep -- ./program crash
    has t.rep ' 2001'
    mdriver 0 trace record -o t.rep -- ./program exec ./program calls
    same "$(ops t.rep | cut -d , -f 1-3)" 'a 0 2002,f 0,a 1 1001'
}

test_a_child_is_picked_by_name() {
    needs_native_programs
    program
    mdriver 0 trace record -o t.rep --process program -- sh -c './program calls; true'
    same "$(ops t.rep)" "$CALLS"
    mdriver 2 trace record -o none.rep --process nobody -- ./program calls
    has err 'you can record: program'
    [ ! -e none.rep ] || die 'it left a file'
}

test_a_static_program_is_said_to_be_one() {
    program -static 2>/dev/null || skip 'needs a static libc'
    mdriver 2 trace record -o t.rep -- ./program calls
    has err 'statically linked'
    mdriver 0 exec --mm tlsf -- ./program calls
    has err 'statically linked'
}

test_importing_a_real_mtrace_log() {
    program
    LD_PRELOAD=libc_malloc_debug.so.0 MALLOC_TRACE=log ./program calls >/dev/null 2>&1 || true
    [ -s log ] || skip "needs glibc's mtrace"
    mdriver 0 trace import log -o t.rep
    same "$(ops t.rep)" "$(echo "$CALLS" | sed 's/[cm]/a/g; s/ 256//')"
}

test_importing_a_real_valgrind_log() {
    needs valgrind
    program
    valgrind --trace-malloc=yes ./program calls >log 2>&1 || true
    grep -q 'malloc(1001)' log || skip 'valgrind cannot follow this libc'
    mdriver 0 trace import log -o t.rep
    same "$(ops t.rep)" "$CALLS"
}

test_importing_the_odd_lines() {
    printf '%s\r\n' '--7-- _Znwm(4) = 0x10' 'hello--7-- malloc(900000000)Warning: large' '--8-- free(0x10)' \
        '--7--  = 0x20' '--7-- calloc(9223372036854775807,4)memalign(al 64, size 200) = 0x30' \
        '--7-- _ZdlPvm(0x10)' '--7-- free(0x99)' '--7-- malloc_usable_size(0x20) = 5' >log
    mdriver 0 trace import log
    same "$(tail -n +5 out | tr '\n' ,)" 'a 0 4,a 1 900000000,m 2 200 64,f 0,'
    has err 'only process 7'
    printf '%s\n' '= Start' '@ ./a b:[0x1] + 0x10 0' '@ x + (nil) 0x5' '@ x ! 0x10 0xff' '@ x + 0x10 0x20' >log
    mdriver 0 trace import log
    same "$(tail -n +5 out | tr '\n' ,)" 'a 0 0,f 0,a 1 32,'
    echo '@ x ? 0x10' >>log
    mdriver 2 trace import log
    has err 'log:6: '
    printf '%s\r' '--7-- malloc(4) = 0x10' '--7-- malloc(8) = 0x20' >log
    mdriver 2 trace import log
    has err 'CR alone'
    mdriver 2 trace import "$BUMP"
    has err 'no allocations'
}

# imported LINE...: the ops that these lines of valgrind's give.
imported() {
    printf -- '--7-- %s\n' "$@" >log
    mdriver 0 trace import log
    tail -n +5 out | tr '\n' , >ops
}

test_importing_the_forms_of_each_valgrind() {
    # 3.25
    imported 'posix_memalign(al 64, size 300)' ' = 0x10' 'posix_memalign(al 3, size 9)' ' = 0' \
        'reallocarray(0x0,7,9) = 0x20' ' = 0x20' 'reallocarray(0x20,70,9) = 0x30' ' = 0x30' \
        'reallocarray(0x30,9223372036854775807,9) = 0' 'free_sized(0x10)' \
        'malloc_usable_size(0x0)reallocarray(0x30,0,9)realloc() with size 0' ' = 0x0' ' = 0x0'
    same "$(cat ops err)" 'm 0 300 64,a 1 63,r 1 630,f 0,f 1,'
    # 3.27
    imported 'posix_memalign(0x1FFF000328, 64, 300) = 0x10' 'memalign(128, 256) = 0x20' \
        'aligned_alloc(32, 96) = 0x30' '_ZnwmSt11align_val_t(1088, 64) = 0x40' 'mallinfo2()' \
        '_ZdlPvmSt11align_val_t(0x40, 1088, 64)' 'free_aligned_sized(0x30, 32, 96)'
    same "$(cat ops err)" 'm 0 300 64,m 1 256 128,m 2 96 32,m 3 1088 64,f 3,f 2,'
    # Another thread's calls come between a call and its result.
    imported 'malloc(1) = 0x10' 'malloc(2)free(0x10)' 'malloc(3) = 0x30' ' = 0x20' 'free(0x20)'
    same "$(cat ops err)" 'a 0 1,f 0,a 1 3,a 2 2,f 2,'
    # valloc has no call, and posix_memalign once had no result.
    imported 'malloc(1) = 0x10' ' = 0x20' 'posix_memalign(al 64, size 300)'
    has err 'no address for 2 of the allocations'
}

test_an_allocation_that_is_not_understood_stops_an_import() {
    for line in 'malloc(1, 2) = 0x20' 'malloc(4K) = 0x20' 'malloc(4' 'malloc(4) = 0x2g' 'free(x)' \
        'malloc(4) -> 0x20' 'malloc 4 = 0x20' 'mallocx(4) = 0x20' 'grab(4) = 0x20' 'calloc() = 0x20' \
        'memalign(size 8, al 64) = 0x20' 'malloc(99999999999999999999) = 0x20'; do
        printf -- '--7-- %s\n' 'malloc(8) = 0x10' "$line" >log
        mdriver 2 trace import log
        has err 'log:2: '
    done
    for line in '+ 0x20 100' '+ 20 0x8' '+ 0x20' '@ x + 0x20 0x10000000000000000'; do
        printf '%s\n' '= Start' "$line" '+ 0x10 0x8' >log
        mdriver 2 trace import log
        has err 'log:2: '
    done
}

# By hand: 24 + 40 bytes hold 10 + 30, and then 24 + 112 hold the peak of 110.
test_stats() {
    trace t.rep 'a 0 10' 'c 1 30' 'r 1 100' 'f 0' 'a 2 1' 'f 1'
    mdriver 0 trace stats t.rep --header 8 --json
    same "$(json malloc) $(json calloc) $(json realloc) $(json free)" '2 1 1 2'
    same "$(json peak_payload) $(json peak_op) $(json peak_blocks) $(json never_freed)" '110 3 2 1'
    near "$(json best_utilization)" '110 / 136' 0.000001
    same "$(json 'sizes.*.up_to' | xargs) / $(json 'sizes.*.count' | xargs)" '1 16 32 128 / 1 1 1 1'
    same "$(json 'lifetimes.*.up_to') / $(json 'lifetimes.*.count')" '4 / 2'
    mdriver 0 trace stats t.rep --align 16
    has out '16-byte alignment and 0-byte headers: 85.9%'
}

slow_exec_supplies_what_a_lab_allocator_lacks() {
    program
    for allocator in "$ROOT/examples/class/student-a/src/mm.c" 'tlsf --align 8' \
        "$ROOT/tests/submissions/dialects/no-realloc" "$ROOT/tests/submissions/dialects/cmu-2016"; do
        for job in calls threads; do
            # shellcheck disable=SC2086 # it may hold a flag
            mdriver 3 exec --mm $allocator -- ./program $job 3
            has err 'utilization'
        done
    done
}

# By hand: bump.c takes 16 + 2,016 bytes for the one block of 2,001.
test_exec_reports_the_peak() {
    ! loader_of "$MDRIVER" | grep -q musl || skip 'musl allocates for itself too'
    program
    mdriver 137 exec --mm "$BUMP" -- ./program crash
    has err 'peak payload 2.0 KiB, peak heap 2.0 KiB, utilization 98.5%'
}

test_exec_says_where_the_allocator_crashed() {
    program
    mdriver 139 exec --mm "$BUMP" --define 'ON_FREE=*(volatile int *)0 = 1' -- ./program calls
    has err 'of program, mm_free crashed'
    has err "at bump.c:$(line_of ON_FREE "$BUMP") in mm_free()"
    mdriver 134 exec --mm "$BUMP" --define 'ON_FREE=assert(!p)' -- ./program calls
    has err '!p'
}

test_exec_forks_beside_a_library_that_watches_forks() {
    needs_no_emulator
    "${CC:-cc}" -fno-builtin -shared -fPIC -o libguarded.so "$ROOT/tests/submissions/guarded.c"
    program -Wl,--no-as-needed "$PWD/libguarded.so"
    mdriver 0 exec --mm "$BUMP" -- ./program library
}

test_exec_forks_beside_threads_that_use_streams() {
    needs_no_emulator
    ! loader_of "$MDRIVER" | grep -q musl || skip 'musl lets no other malloc lock its streams'
    program
    mdriver 0 exec --mm tlsf -- ./program streams
}

slow_exec_does_not_blame_an_allocator_that_was_only_at_work() {
    program
    for case in exit:1 _exit:1 abort:134 wait:137; do
        mdriver "${case#*:}" exec --mm "$BUMP" \
            --define 'ON_MALLOC=if (size == 4004 && write(9, "x", 1)) pause()' -- ./program beside "${case%:*}"
        has err 'peak heap'
        lacks err crashed
        lacks err 'called exit'
    done
    has err 'mm_malloc began'
}

# The allocator sends the signal that $HOW names, as another process or a timer might just then.
test_exec_tells_a_signal_from_a_crash_whatever_the_handler() {
    program
    cat - "$BUMP" >mm.c <<'END'
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static void misbehave(const char *how)
{
    sigset_t all;

    if (!strcmp(how, "fault"))
        *(volatile int *)0 = 1;
    if (!strcmp(how, "blocked") && !sigfillset(&all) && !sigprocmask(SIG_BLOCK, &all, NULL))
        *(volatile int *)0 = 1;
    if (!strcmp(how, "exit"))
        exit(5);
    kill(getpid(), how[0] == '1' ? SIGUSR1 : how[0] == '2' ? SIGUSR2 : SIGABRT);
}
#define ON_MALLOC if (size == 4004) misbehave(getenv("HOW"))
END
    for case in 1:134 2:7 abort:134; do
        exits "${case#*:}" env HOW="${case%:*}" "$MDRIVER" exec -- ./program handlers
        has err 'peak heap'
    done
    exits 7 env HOW=fault "$MDRIVER" exec -- ./program handlers
    has err 'mm_malloc crashed: Segmentation fault'
    exits 139 env HOW=blocked "$MDRIVER" exec -- ./program handlers
    has err 'mm_malloc may have crashed'
    exits 5 env HOW=exit "$MDRIVER" exec -- ./program handlers
    has err 'mm_malloc called exit'
}

test_exec_finds_the_largest_of_thousands_of_processes() {
    needs_no_emulator
    program
    mdriver 0 exec --mm "$BUMP" -- ./program children
    grep -q 'peak payload 3[.0]* MiB' err || die 'another process was reported'
}

test_everyday_programs_give_the_same_output() {
    needs_native_programs
    seq 30000 | awk '{ print $1 * 7919 % 10007 }' >numbers
    # shellcheck disable=SC2016,SC2089 # it is Perl and Python
    for command in "ls -l $ROOT/src/base" 'sort --parallel=2 -n numbers' 'git hash-object numbers' \
        'perl -ne $h{$_}++;END{print+sort(%h)} numbers' 'python3 -c print(sorted(open("numbers")))' \
        "gcc -O2 -S -o - $ROOT/mm.c"; do
        set -f
        # shellcheck disable=SC2086,SC2090 # its words
        set -- $command
        command -v "$1" >/dev/null || continue
        "$@" >wanted
        mdriver 0 exec --mm "$ROOT/mm.c" -- "$@"
        cmp wanted out
        has err 'utilization'
    done
}
