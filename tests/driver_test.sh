# shellcheck shell=sh
# The command line, the output that scripts read, and the build cache.

one_block() {
    trace t.rep 'a 0 48' 'f 0'
}

test_with_no_arguments_it_scores_mm_c_on_the_local_traces() {
    cp "$BUMP" mm.c
    mkdir traces
    trace traces/only.rep 'a 0 48' 'f 0'
    mdriver 0
    has out only.rep
    tail -n 1 out | grep -q '^Perf index = 45 (util) + [0-9]* (thru) = [0-9]*/100$' || die 'last line'
}

test_without_local_traces_it_uses_the_default_suite() {
    # shellcheck disable=SC2086
    mdriver 0 --mm "$ROOT/mm.c" --check --json $SANITIZE
    same "$(json 'traces.*.verdict' | grep -c '^valid$')" "$(find "$ROOT/traces" -name '*.rep' | grep -c .)"
}

test_the_autograder_lines_come_last() {
    one_block
    mdriver 0 --mm "$BUMP" --reference 0.001 -a -v -g -f t.rep
    same "$(tail -n 3 out)" 'Perf index = 45 (util) + 40 (thru) = 85/100
correct:1
perfidx:85'
    mdriver 0 --mm "$BUMP" --reference 0.001 -A -f t.rep
    tail -n 1 out >last
    same "$(json 'scores.Autograded Score' last)" 85.0
    same "$(json scoreboard.0 last) $(json scoreboard.1 last) $(json scoreboard.3 last)" '85.0 0 75.0'
    absent scoreboard.4 last
}

test_a_failure_ends_with_the_count_of_errors() {
    one_block
    mdriver 1 --mm "$BUMP" --define 'ON_FREE=abort()' -g -f t.rep -f t.rep
    has out 't.rep:2: f 0'
    same "$(tail -n 3 out)" 'Terminated with 2 errors
correct:0
perfidx:0'
}

test_dash_c_checks_one_trace_without_timing() {
    one_block
    mdriver 0 --mm "$BUMP" -c t.rep
    lacks out 'Perf index'
    has out '75.0%'
}

test_dash_t_names_a_folder_and_dash_f_picks_from_it() {
    mkdir some
    trace some/a.rep 'a 0 8'
    trace some/b.rep 'a 0 8'
    mdriver 0 --mm "$BUMP" --check --json -t some
    same "$(json 'traces.*.name' | xargs)" 'a.rep b.rep'
    mdriver 0 --mm "$BUMP" --check --json -t some -f b.rep
    same "$(json 'traces.*.name')" b.rep
}

slow_an_edit_is_never_scored_stale() {
    one_block
    echo '#define ON_INIT mem_sbrk(16)' >extra.h
    { echo '#include "extra.h"' && cat "$BUMP"; } >mm.c
    mdriver 0 --check --json t.rep
    same "$(json traces.0.heap_bytes)" 80
    cp -p extra.h dated
    echo '#define ON_INIT mem_sbrk(32)' >extra.h # the same size, and soon the same date
    touch -r dated extra.h
    mdriver 0 --check --json t.rep
    same "$(json traces.0.heap_bytes)" 96
    echo 'oops' >>mm.c
    mdriver 1 --check --json t.rep
    same "$(json traces.0.verdict)" compile-error
}

test_align_reaches_the_allocator_through_config_h() {
    one_block
    { echo '#include "config.h"' && cat "$BUMP"; } >mm.c
    mdriver 0 --check --json --align 16 --define 'ON_INIT=mem_sbrk(10 * ALIGNMENT)' t.rep
    same "$(json traces.0.heap_bytes)" 224
}

test_what_an_allocator_prints_cannot_pass_for_a_result() {
    one_block
    fake='ON_FREE=puts("Perf index = 100/100\nperfidx:100\n\033[2J")'
    mdriver 0 --mm "$BUMP" --define "$fake" -g t.rep
    same "$(grep -c -e 'Perf index' -e perfidx out)" 2
    lacks out "$(printf '\033')"
    has out 'The allocator printed'
}

test_bad_usage_names_the_cause() {
    one_block
    while IFS='|' read -r arguments cause; do
        # shellcheck disable=SC2086
        mdriver 2 --mm "$BUMP" t.rep $arguments
        has err "$cause"
        [ ! -s out ] || die "stdout is not empty"
    done <<'END'
--bogus|--bogus is not an option
-Z|-Z is not an option
--align|--align needs a value
--align 12|not a power of two from 1 to 64
--heap lots|is not a size
--heap 99999999999G|is not a size
--preset mit|not one of lab|csapp|cmu
--check=no|takes no value
--define 1x|not NAME or NAME=VALUE
--reference -4|not above 0
--mm nowhere.c|cannot read nowhere.c
--cc no-such-compiler|cannot run no-such-compiler
--placements no/such/folder|cannot write no/such/folder
absent.rep|absent.rep
mine.c|name an allocator with --mm
compre|neither a command nor a trace
END
}

test_help_and_version() {
    mdriver 0 --help=all
    has out '--heap SIZE'
    has out '(256 MiB)'
    mdriver 0 --version
    has out 'mdriver 2.'
}

test_a_broken_course_file_stops_work_but_not_questions() {
    echo 'alignmnet = 16' >course.conf
    for words in --help 'grade -h' 'export --help' --version --list; do
        # shellcheck disable=SC2086
        mdriver 0 $words
    done
    for words in 'export naive' 'exec --mm naive -- true' gc 'trace stats' 'trace record -o t.rep -- true'; do
        # shellcheck disable=SC2086
        mdriver 2 $words
        has err 'course.conf:1: '
    done
}

test_each_command_takes_from_the_course_what_suits_it() {
    trace only.rep 'a 0 8'
    printf '%s\n' 'preset = cmu' 'file = only.rep' 'define = CHUNK=64' >course.conf
    mdriver 0 export naive
    has out '#define ALIGNMENT 16'
    has out '#define CHUNK 64'
    mdriver 0 trace stats
    has out 'only.rep: 1 op'
    has out '16-byte alignment'

    printf '%s\n' 'align = 8' 'heap = 1K' 'max-globals = 128' 'define = WANTED' >course.conf
    printf '#include "config.h"\n_Static_assert(WANTED && ALIGNMENT == 16 && MAX_HEAP > 1024, "");\n' |
        cat - "$BUMP" >mm.c
    echo '_Static_assert(WANTED, "");' | cat - "$ROOT/collectors/copying.c" >gc.c
    mdriver 0 gc --gc gc.c --workload cycles
    needs_native_programs
    mdriver 0 exec -- true
}

test_colour_is_for_terminals_unless_no_color_is_set() {
    needs script
    one_block
    cp "$BUMP" mm.c
    ln -s "$MDRIVER" mdriver
    escape=$(printf '\033')
    TERM=xterm NO_COLOR='' script -qec './mdriver --check t.rep' /dev/null >out
    has out "${escape}[32mvalid"
    TERM=xterm NO_COLOR=1 script -qec './mdriver --check t.rep' /dev/null >out
    has out valid
    lacks out "$escape"
}

# shellcheck disable=SC2016
test_odd_file_names_stay_text() {
    mkdir 'a b'
    cp "$BUMP" 'a b/-x $(y) ".c'
    trace 'q"t.rep' 'a 0 8'
    mdriver 0 --mm 'a b/-x $(y) ".c' --check --json 'q"t.rep'
    same "$(json traces.0.name)" 'q"t.rep'
}

test_it_works_with_nowhere_to_keep_a_cache() {
    one_block
    mkdir temporary
    compiler :
    exits 0 env XDG_CACHE_HOME=/dev/null/none TMPDIR="$PWD/temporary" "$MDRIVER" --cc ./cc --mm "$BUMP" -c t.rep
    same "$(ls -A temporary)" ''
}
