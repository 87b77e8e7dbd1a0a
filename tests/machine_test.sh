# shellcheck shell=sh
# A fault of the machine is never a grade, and nothing that is remembered is ever stale.

# While ./trouble exists, compiling a file that says "victim" goes wrong in this way.
troubled_compiler() {
    compiler "if [ -e $PWD/trouble ] && grep -qs victim mm.c; then $1; fi"
}

slow_a_killed_or_starved_compiler_is_an_error_that_the_next_run_mends() {
    bump_with class/a.c '/* victim */'
    # shellcheck disable=SC2016
    for deed in 'kill -9 $$' 'exit 143' \
        'printf "cc: fatal error: Killed signal terminated program cc1\ncompilation terminated.\n"; exit 1'; do
        troubled_compiler "$deed"
        : >trouble
        grade 2 --cc ./cc --confine off
        same "$(cell a status) $(cell a grade)" 'error '
        rm trouble
        grade 0 --cc ./cc --confine off
        same "$(cell a status)" valid
    done
}

slow_a_compiler_that_fails_once_or_on_everything_blames_nobody() {
    bump_with class/a.c '/* victim */'
    troubled_compiler "rm $PWD/trouble; echo 'error: no more processes'; exit 1"
    : >trouble
    grade 0 --cc ./cc --confine off --bits auto
    same "$(cell a status) $(cell a bits)" 'valid 64'
    compiler "case \"\$*\" in *' mm.c') echo 'error: no more processes'; exit 1; esac"
    grade 2 --cc ./cc --confine off
    same "$(cell a status)" error
}

slow_a_submission_cannot_pass_for_a_fault_of_the_machine() {
    mkdir class
    echo '#error x: No space left on device' >class/disk.c
    printf '%s\n' '#line 0 "cc"' '#include "Killed signal terminated program cc1"' >class/killed.c
    bump_with class/talker.c 'ON_FREE=puts("cannot map the trace; cannot be preloaded"); exit(2)'
    bump_with class/early.c 'GLOBALS=__attribute__((constructor)) static void go(void) { exit(127); }'
    for signal in KILL TERM XCPU STOP; do bump_with class/$signal.c "ON_FREE=raise(SIG$signal)"; done
    for confine in available off; do
        grade 0 --confine $confine
        for case in disk:compile-error killed:compile-error talker:exited early:exited KILL:crash \
            TERM:crash XCPU:crash STOP:crash; do
            same "${case%:*}:$(cell "${case%:*}" status)" "$case"
        done
    done
}

test_a_worker_that_is_signalled_from_outside_is_an_error() {
    needs pgrep
    needs_no_emulator
    trace t.rep 'a 0 8' 'f 0'
    bump_with mm.c 'ON_FREE=for (;;) pause()'
    for signal in TERM HUP ABRT XCPU; do
        "$MDRIVER" -c t.rep --call-limit 20000 >out 2>err &
        driver=$!
        until worker=$(pgrep -P $driver -f '/worker$') && sleep 0.2 &&
            grep -qs 'State:.S' "/proc/$worker/status"; do
            kill -0 $driver || die 'it ended by itself'
            sleep 0.05
        done
        kill -s $signal "$worker"
        wait $driver && got=0 || got=$?
        same "$signal $got" "$signal 2"
        has err 'ended from outside'
    done
}

test_without_a_32_bit_toolchain_a_failure_has_no_grade() {
    [ "$(uname -m)" = x86_64 ] || skip 'needs x86-64'
    compiler 'case "$*" in *-m32*) echo "error: no multilib"; exit 1; esac'
    bump_with class/good.c
    bump_with class/bad.c 'ON_FREE=abort()'
    grade 2 --cc ./cc --confine off --bits auto
    same "$(cell good status) $(cell bad status) $(cell bad grade)" 'valid error '
    mdriver 2 --mm class/bad.c -A --meter work --cc ./cc --confine off t.rep
    same "$(tail -n 1 out)" '{"scores": {"Autograded Score": null}}'
    has err gcc-multilib
    grade 0 --cc ./cc --confine off --bits 64
    same "$(cell bad status)" crash
}

slow_a_damaged_cache_is_mended() {
    export XDG_CACHE_HOME="$PWD/cache"
    trace t.rep 'a 0 8' 'f 0'
    compiler :
    planted valid NOTHING --cc ./cc
    for damage in 'truncate -s 0 */symbols' 'truncate -s 2000 */worker' 'chmod -x */worker' \
        'rm */sizes' 'truncate -s 0 */runtime.o'; do
        (cd cache/mdriver && eval "$damage")
        planted valid NOTHING --cc ./cc
    done
    planted valid SOMETHING_NEW --cc ./cc
}

test_a_header_is_never_stale_wherever_it_lies() {
    mkdir elsewhere
    echo '#include "inner.h"' >elsewhere/outer.h
    echo '#define PAD 16' >elsewhere/inner.h
    bump_with class/a.c '#include <outer.h>' 'ON_INIT=mem_sbrk(PAD)'
    compiler "set -- -isystem $PWD/elsewhere \"\$@\""
    grade 0 --cc ./cc --confine off
    same "$(json traces.0.heap_bytes results/a/result.json)" 112
    touch elsewhere/inner.h
    grade 0 --cc ./cc --confine off
    has out '1 unchanged'
    echo '#define PAD 32' >elsewhere/inner.h
    grade 0 --cc ./cc --confine off
    same "$(json traces.0.heap_bytes results/a/result.json)" 128
    mv elsewhere/inner.h aside
    grade 0 --cc ./cc --confine off
    same "$(cell a status)" compile-error
    mv aside elsewhere/inner.h
    grade 0 --cc ./cc --confine off
    same "$(cell a status)" valid
}

slow_another_driver_memlib_or_compiler_regrades() {
    mkdir lab
    cp "$MDRIVER" lab/mdriver
    (cd "$ROOT" && cp -R config.h memlib.c memlib.h mm.h src "$OLDPWD/lab")
    MDRIVER=$PWD/lab/mdriver
    bump_with class/a.c
    compiler :
    for change in : 'echo >>lab/mdriver' 'echo >>lab/memlib.c' 'echo >>cc' 'echo >>results/a/.graded'; do
        eval "$change"
        grade 0 --cc ./cc --confine off
        has out '0 unchanged'
    done
    grade 0 --cc ./cc --confine off
    has out '1 unchanged'
}

# The runtime is compiled from unit.c.
# shellcheck disable=SC2016 # the changes are expanded by eval
slow_what_make_prebuilt_is_used_unless_it_is_stale_or_damaged() {
    mkdir lab
    cp "$MDRIVER" lab/mdriver
    (cd "$ROOT" && cp -R config.h memlib.c memlib.h mm.h src "$OLDPWD/lab")
    MDRIVER=$PWD/lab/mdriver
    trace t.rep 'a 0 16'
    compiler "echo \"\$*\" >>$PWD/runs"
    XDG_CACHE_HOME=$PWD/lab/.prebuilt "$MDRIVER" --compile --mm libc --cc ./cc
    for case in 0: '1:echo >>lab/.prebuilt/mdriver/$runtime' '1:cp sound lab/.prebuilt/mdriver/$runtime; echo >>lab/memlib.c'; do
        runtime=$(cd lab/.prebuilt/mdriver && echo ./*/runtime.o)
        [ -f sound ] || cp "lab/.prebuilt/mdriver/$runtime" sound
        eval "${case#*:}"
        rm -rf cache runs
        exits 0 env XDG_CACHE_HOME="$PWD/cache" "$MDRIVER" --mm "$BUMP" --cc ./cc t.rep
        same "$(grep -c unit.c runs)" "${case%%:*}"
    done
}

test_a_submission_of_many_large_headers_costs_only_its_own_row() {
    bump_with class/small.c
    bump_with class/large/mm.c
    for number in 1 2 3 4 5 6 7 8 9 10; do
        truncate -s 4M class/large/$number.h
        echo "#include \"$number.h\"" >>class/large/mm.c
    done
    grade 0
    same "$(cell small status) $(cell large status)" 'valid unreadable'
    has results/gradebook.csv 'at most 32 MiB in all'
}

# limited FLAG AMOUNT COMMAND...: runs it under `ulimit`, whose unit is KiB in bash.
limited() {
    bash -c 'ulimit "$1" "$2" && shift 2 && exec "$@"' limited "$@"
}

# grade_under STATUS FLAG AMOUNT ARGUMENT...
grade_under() {
    status=$1 flag=$2 amount=$3
    shift 3
    exits "$status" limited "$flag" "$amount" "$MDRIVER" grade class -o results -f t.rep --meter work \
        --bits 64 --confine available "$@"
}

# Each block is 16 + 3,000,000 bytes, so the heap goes on past the end of a file of 4 MiB, twice.
test_the_audits_heap_may_be_larger_than_a_file_may() {
    needs bash
    trace t.rep 'a 0 3000000' 'a 1 3000000' 'a 2 3000000' 'f 1' 'a 3 16' 'a 4 16' 'f 0' 'f 2'
    bump_with class/a.c
    grade_under 0 -f 4096 --heap 20M
    same "$(cell a status) $(json traces.0.heap_bytes results/a/result.json)" "valid $((3 * 3000016 + 64))"
    grade_under 2 -f 4096 --heap 1G
    has err 'limited to 4 MiB here (ulimit -f)'
}

test_a_limit_on_address_space_is_kept_or_named() {
    needs bash
    needs_no_emulator
    [ -z "$SANITIZE" ] || return 0 # a sanitizer reserves terabytes
    trace t.rep 'a 0 16' 'a 1 48' 'f 0' 'f 1'
    bump_with class/a.c
    bump_with class/b.c
    grade_under 0 -v $((440 << 10))
    same "$(cell '*' status | xargs)" 'valid valid'
    grade_under 2 -v $((440 << 10)) --heap 500M
    has err 'limited to 440 MiB here (ulimit -v)'
}

# A table of 2,000,000 bytes cannot be written to a file of 1 MiB.
test_a_compiler_that_meets_the_machines_limit_blames_nobody() {
    needs bash
    trace t.rep 'a 0 16'
    bump_with class/a.c 'GLOBALS=const char table[2000000] = {1};'
    grade_under 2 -f 1024 --heap 1M
    same "$(cell a status) $(cell a grade)" 'error '
    has err '(ulimit -f)'
}

test_a_system_without_memfd_create_is_told_so() {
    needs_no_emulator
    trace t.rep 'a 0 16'
    "${CC:-cc}" -DREFUSED=SYS_memfd_create -o no_memfd "$ROOT/tests/submissions/no_landlock.c"
    exits 2 ./no_memfd "$MDRIVER" --mm "$BUMP" -c t.rep
    has err 'no memfd_create'
}

# Before it parses the line, Autolab quotes the letters and digits before each colon.
test_autolabs_line_has_no_word_before_a_colon() {
    trace t.rep 'a 0 16'
    mdriver 0 --mm "$BUMP" -A --meter work --problem 'Lab 5: malloc' -f t.rep
    has out '{"scores": {"Lab 5\u003a malloc": '
    mdriver 0 package autolab --bits 64 --problem 'Lab 5: malloc' -f t.rep -o job
    same "$(tar -xOf job/autograde.tar lab/no-score.json)" '{"scores": {"Lab 5\u003a malloc": null}}'
}

# This compiler builds the lab's own code, and breaks every allocator that has an assert.
test_a_machine_on_which_all_fail_gives_no_score_under_dash_a_or_dash_g() {
    trace t.rep 'a 0 16' 'f 0'
    mkdir broken
    echo '#define assert(truth) __builtin_trap()' >broken/assert.h
    compiler "case \"\$*\" in *-DDRIVER*) set -- -I$PWD/broken \"\$@\"; esac"
    bump_with mm.c 'ON_FREE=assert(p)'
    set -- --cc ./cc --confine off --bits 64 -f t.rep
    mdriver 2 -g "$@"
    has err 'a correct allocator fails'
    lacks out perfidx
    "$MDRIVER" -A "$@" >out 2>&1 && die 'it claims success'
    same "$(tail -n 1 out)" '{"scores": {"Autograded Score": null}}'
}

# in_place_of NAME PROGRAM: that program answers to the name from now on.
in_place_of() {
    needs "$2"
    mkdir -p bin
    ln -s "$(command -v "$2")" "bin/$1"
    PATH=$PWD/bin:$PATH
}

# A global with no value and no `static` is a common symbol, and is needed after every move.
slow_lld_as_the_linker_and_ccache_as_the_compiler_change_no_grade() {
    needs_sandbox
    needs_no_emulator
    bump_with class/a.c 'GLOBALS=long *count;' 'ON_INIT=count = mem_sbrk(16)' 'ON_MALLOC=++*count'
    export CCACHE_DIR="$PWD/ccache"
    in_place_of ld ld.lld
    in_place_of gcc ccache
    grade 0 --cc gcc
    same "$(cell a status)" valid
}

# Programs get their loader and C library from ./libc, and objcopy is under ./binutils.
slow_a_toolchain_under_other_prefixes_works_confined() {
    needs_sandbox
    needs_no_emulator
    needs_native_programs
    needs ldd
    mkdir -p libc/lib binutils/bin
    ldd "$MDRIVER" | grep -o '/[^ ]*' | xargs -I FILE cp -L FILE libc/lib
    [ -f libc/lib/libc.so.6 ] || return 0 # only glibc's loader says what it loads
    cp -L "$(command -v objcopy)" binutils/bin
    PATH=$PWD/binutils/bin:$PATH
    flags=-Wl,--dynamic-linker=$PWD/libc/lib/$(loader_of /bin/sh | tr -d ']'),-rpath,$PWD/libc/lib
    compiler "case \" \$* \" in *' -'[vcESr]' '*) ;; *) set -- \"\$@\" $flags ;; esac"
    bump_with class/a.c
    grade 0 --cc ./cc
    same "$(cell a status)" valid
}

# Every allocator's stdio.h lies where the sandbox cannot know to look.
test_a_header_that_landlock_closes_is_no_compile_error() {
    needs_sandbox
    trace t.rep 'a 0 16'
    mkdir elsewhere
    echo '#include_next <stdio.h>' >elsewhere/stdio.h
    compiler "set -- -isystem $PWD/elsewhere \"\$@\""
    bump_with mm.c '#include <stdio.h>'
    mdriver 2 --audit --cc ./cc --bits 64 -c t.rep
    has err 'Landlock may be the cause'
    mdriver 0 --audit --cc ./cc --bits 64 -c t.rep --confine off
}

# On a Windows drive under WSL 2, no rule of Landlock's opens the lab's folder.
test_a_confined_compiler_needs_nothing_from_the_labs_folder() {
    needs_sandbox
    trace t.rep 'a 0 16'
    compiler "case \"\$*\" in *-DDRIVER*'${MDRIVER%/*}/'*) exit 1 ;; esac"
    bump_with mm.c
    mdriver 0 --audit --cc ./cc --bits 64 -c t.rep
}

slow_a_machine_without_binutils_linker_is_told_so() {
    needs_gcc # clang looks beside itself
    needs_native_programs
    trace t.rep 'a 0 16'
    mkdir bin
    for tool in "${CC:-cc}" as ld nm objcopy size; do ln -s "$(command -v "$tool")" bin/; done
    exits 2 env PATH="$PWD/bin" "$MDRIVER" --mm "$BUMP" -c t.rep
    has err 'links with ld.bfd'
}
