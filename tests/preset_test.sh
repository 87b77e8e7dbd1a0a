# shellcheck shell=sh
# Rules in which courses differ, and the presets that stand for other labs.

# checker STATUS DEFINITION: runs -D on bump.c with that after it.
checker() {
    trace t.rep 'a 0 16'
    { echo '#define mm_checkheap not_the_checker' && cat "$BUMP" && printf '%s\n' '#undef mm_checkheap' "$2"; } >mm.c
    mdriver "$1" -D -c t.rep --bits 64
}

test_any_checker_is_called_safely_or_passed_over() {
    checker 1 'static int mm_check() { return mem_heapsize() == 0; }'
    has out '(op 1): mm_check found a fault'
    checker 1 'int mm_check(void) { return 0; }'
    has out 'must return nonzero'
    checker 0 'struct big { long a[9]; } mm_checkheap(int loud) { puts("called"); return (struct big){{1}}; }'
    has out 'did not judge its answer'
    has out '| called'
    checker 0 'int mm_check(const char *where, int line) { return *where; }'
    has out 'mm_check was not called'
}

test_lenient_bounds_warn_and_count_what_is_written() {
    trace t.rep 'a 0 16' 'a 1 16' 'a 2 16' 'a 3 16' 'a 4 16'
    bump_with mm.c 'ON_MALLOC=p[1015] = 1; if (calls == 1) p[-20] = 7; else if (first[-20] != 7 || p[983] != 1) abort()'
    mdriver 1 -c t.rep --bits 64

    # The last payload is at 4 x 32 + 16.
    mdriver 0 -f t.rep --bits 64 --preset csapp --audit --json
    same "$(json traces.0.heap_bytes) $(json traces.0.warnings.0.kind)" "$((144 + 1016)) outside-heap"
    same "$(json traces.0.warnings.0.source)" "mm.c:$(line_of ON_MALLOC mm.c)"
    planted outside-heap 'ON_MALLOC=p[20000] = 1' --bounds lenient --bits 64
}

test_a_file_that_needs_32_bits_is_told_why() {
    needs_32_bits
    trace t.rep 'a 0 16'
    bump_with mm.c 'ON_MALLOC=*(volatile char *)(size_t)(unsigned)(size_t)p = 0'
    mdriver 0 -c t.rep
    has out 'Warning: with --bits 64 it fails: '
    has out "mm.c:$(line_of ON_MALLOC mm.c)"
    mdriver 0 -c t.rep --bits 32
    lacks out Warning:
}

test_without_realloc_the_driver_moves_each_block() {
    trace t.rep 'a 0 16' 'r 0 48' 'r 1 16' 'r 1 0'
    : >empty.conf
    planted missing-function mm_realloc=unused --bits 64 --course empty.conf
    has out --without-realloc
    mdriver 0 --mm "$BUMP" --define mm_realloc=unused --without-realloc -f t.rep --bits 64 --audit --json
    same "$(json traces.0.heap_bytes) $(json traces.0.peak_payload)" "$((32 + 64 + 32)) 64"
    planted overlap 'ON_MALLOC=p = first' --without-realloc --bits 64
    same "$(json traces.0.error.op)" 2
}

test_the_presets_refuse_to_shrink_the_heap() {
    trace t.rep 'a 0 16'
    hook='ON_INIT=mem_sbrk(64); mem_sbrk(-64)'
    planted valid "$hook" --bits 64
    same "$(json traces.0.heap_bytes)" 64
    planted valid "$hook" --bits 64 --preset csapp
    same "$(json traces.0.heap_bytes)" 96
}

test_an_export_never_asks_another_labs_heap_to_shrink() {
    mdriver 0 export ptmalloc -o mm.c
    cp "$ROOT"/src/compile/supplied/2002/*.h .
    exits 0 "${CC:-cc}" -E mm.c
    lacks out 'mem_sbrk(-'
    has mm.c 'mem_sbrk(-'
}

# bump.c's own globals take 16 bytes. Its utilization is 2/3, and it is faster than the reference.
test_cmus_globals_cost_points_and_its_reference_is_a_built_in() {
    trace t.rep 'a 0 16' 'a 1 48'
    set -- --mm "$BUMP" -f t.rep --preset cmu --meter work
    mdriver 0 "$@" --define 'GLOBALS=char table[136];' --json
    near "$(json score)" '60 * (2 / 3 - 0.55) / 0.19 + 40 - 3' 0.001
    same "$(json bits) $(json settings.reference)" '64 segregated'
    mdriver 0 "$@" --define 'GLOBALS=char table[5000];' -A
    has out 'segregated stands in'
    tail -n 1 out >last
    same "$(json scoreboard.1 last)" 20
    mdriver 0 handout -o kit -f t.rep --preset cmu --meter work
    grep -q '^reference = [1-9][0-9]*$' kit/course.conf || die 'the kit has no speed to measure against'
}

test_cmus_flags_and_its_mean() {
    trace a.rep 'a 0 16' 'f 0'
    trace b.rep 'a 0 16' 'r 0 4096' 'r 0 8192'
    set -- --mm "$BUMP" a.rep b.rep --preset cmu --meter work --reference 1 --bits 64
    mdriver 0 "$@" -d 2 --json
    same "$(json settings.deep)" true
    first=$(json traces.0.work) second=$(json traces.1.work)
    mdriver 0 "$@" -d0 -v 0 -A
    lacks out verdict
    tail -n 1 out >last
    near "$(json scoreboard.2 last)" "2 * 1e6 / ($first / 2 + $second / 3)" 1
    mdriver 0 "$@" -v2
    has out padding
    mdriver 0 "$@" -T -v
    same "$(grep -e '^1.*a.rep' -e ^Sum out | cut -f 1-3,5 | xargs)" '1 1 1 2 Sum 2 2 5'
}

slow_a_file_that_only_clang_accepts_is_built_with_it() {
    needs clang
    needs_gcc
    trace t.rep 'a 0 16'
    bump_with mm.c 'GLOBALS=static const int n = 4; char table[n];'
    mdriver 0 -c t.rep
    has out 'built with clang'
    mdriver 1 -c t.rep --cc "${CC:-cc}" --bits 64
}

test_a_graded_file_cannot_choose_clang() {
    needs clang
    needs_gcc
    bump_with class/a/mm.c '#ifndef __clang__' '#error not this one' '#endif'
    grade 0
    same "$(cell a status)" compile-error
    : >empty.conf
    for flag in -g -A --audit --course=empty.conf; do
        mdriver 1 --mm class/a/mm.c --compile --bits 64 $flag
        has err 'not this one'
    done
}

test_c23s_keywords_and_penn_states_names_work() {
    trace t.rep 'a 0 16'
    planted valid 'ON_INIT=mm_memset(&first, 0, mm_heapsize())' --bits 64
    echo 'void *p = nullptr;' >c23.c
    "${CC:-cc}" -std=gnu2x -c c23.c 2>/dev/null && verdict=valid || verdict=compile-error
    planted "$verdict" 'GLOBALS=void *p = nullptr; static_assert(true);' --bits 64 --cc "${CC:-cc}"
}
