# shellcheck shell=sh
# Files as students really write them, and the rules that they must keep.

DIALECTS=$ROOT/tests/submissions/dialects
MIXED=$ROOT/tests/submissions/faults/mixed.rep

runs_unchanged() {
    mdriver 0 --json -c "$MIXED" "$@"
    same "$(json traces.0.heap_bytes)" 306192
}

# variant DIALECT SED_SCRIPT: an edited copy of that sample, as ./mm.c, must still run.
variant() {
    sed "$2" "$DIALECTS/$1/mm.c" >mm.c
    ! cmp -s mm.c "$DIALECTS/$1/mm.c" || die "no edit was made: $2"
    shift 2
    runs_unchanged --bits 64 "$@"
}

test_every_dialect_is_found_without_a_flag() {
    for folder in "$DIALECTS"/*; do
        case $folder in */no-realloc | */only-32-bit) continue ;; esac
        runs_unchanged --mm "$folder" -D
        same "$(json bits)" 64
    done
}

test_a_missing_function_costs_only_the_traces_that_need_it() {
    trace t.rep 'a 0 8' 'f 0'
    : >empty.conf
    mdriver 1 --mm "$DIALECTS/no-realloc" --course empty.conf --json --check "$MIXED" t.rep
    same "$(json 'traces.*.verdict' | xargs)" 'missing-function valid'
    : >mm.c
    mdriver 1 -c t.rep
    has out 'it has no mm_malloc'
    echo 'void *mm_malloc(unsigned long size) { return 0; }' >mm.c
    mdriver 1 -c t.rep
    has out 'does not define mm_init'
}

test_a_32_bit_file_is_run_at_32_bits_and_the_report_says_so() {
    needs_32_bits
    runs_unchanged --mm "$DIALECTS/only-32-bit"
    same "$(json bits)" 32
    mdriver 0 --mm "$DIALECTS/only-32-bit" "$MIXED"
    has out 'was run at 32 bits. At 64 bits it fails: crash'
    runs_unchanged --mm "$DIALECTS/classic" --preset csapp
    same "$(json bits)" 32
}

test_a_bug_that_shows_at_both_sizes_is_told_at_64_bits() {
    needs_32_bits
    trace t.rep 'a 0 8' 'a 1 8' 'a 2 8' 'a 3 8' 'a 4 8' 'a 5 8' 'a 6 8' 'a 7 8'
    planted crash 'ON_MALLOC=if (calls == sizeof p) abort()'
    same "$(json bits) $(json traces.0.error.op)" '64 8'
    planted crash 'ON_MALLOC=if (calls == 10 - sizeof p) abort()'
    same "$(json bits) $(json traces.0.error.op)" '64 2'
}

test_the_verbose_of_the_2002_driver_is_there_to_read() {
    bump_with mm.c 'GLOBALS=extern int verbose;' 'ON_MALLOC=if (verbose) abort()'
    trace t.rep 'a 0 8'
    mdriver 0 --mm mm.c -c t.rep
}

test_a_missing_32_bit_toolchain_is_named() {
    compiler 'case "$*" in *-m32*) exit 1 ;; esac'
    mdriver 1 --cc ./cc --mm "$DIALECTS/only-32-bit" -c "$MIXED"
    has out gcc-multilib
    mdriver 2 --cc ./cc --mm "$DIALECTS/classic" --bits 32 -c "$MIXED"
    has err gcc-multilib
}

# Asked its version, to preprocess and to compile. Nothing else could mend a missing semicolon.
test_a_syntax_error_costs_few_runs_of_the_compiler() {
    trace t.rep 'a 0 16'
    bump_with mm.c 'ON_FREE=calls = 1 calls = 2'
    compiler "echo run >>$PWD/runs"
    mdriver 1 --cc ./cc -c t.rep
    has out "expected ';'"
    holds "$(wc -l <runs) <= 5" # two of them for C23, where there is that
}

test_a_syntax_error_that_only_one_word_size_sees_is_no_end() {
    needs_32_bits
    trace t.rep 'a 0 16'
    for question in 'ifdef __x86_64__' 'if SIZE_MAX > 0xffffffff'; do
        printf '%s\n' '#include <stdint.h>' "#$question" 'int int = ;' '#endif' | cat - "$BUMP" >mm.c
        mdriver 0 --json -c t.rep
        same "$(json bits)" 32
    done
}

test_another_courses_handout_folder_just_works() {
    cp "$DIALECTS"/own-files/* .
    cp "$DIALECTS/classic/mm.c" mm-naive.c
    for theirs in memlib.h memlib.c config.h; do echo '#error not ours' >$theirs; done
    echo 'int log2_above(unsigned long); this does not compile' >fsecs.c
    mkdir traces
    cp "$MIXED" traces
    echo 'Traces for the lab' >traces/README
    mdriver 0 --json --check
    same "$(json traces.0.heap_bytes)" 306192
}

test_helpers_bring_their_own_helpers() {
    cp "$DIALECTS"/own-files/mm.[ch] .
    echo 'int deeper(unsigned long); int log2_above(unsigned long n) { return deeper(n); }' >z.c
    sed 's/log2_above/deeper/' "$DIALECTS/own-files/sizes.c" >a.c
    runs_unchanged
    echo 'oops' >>a.c
    mdriver 1 -c "$MIXED" --bits 64
    has out 'a.c:'
}

test_habits_of_the_2002_family() {
    variant classic 's/^team_t team/extern void *mem_sbrk(int); static int mem_read, mm_walk; &/'
    variant classic 's/^team_t team/typedef struct { char *a, *b, *c, *d, *e; } team_t; &/'
    variant classic 's/^team_t team/typedef int bool; static void mm_checkheap(char *s) { abort(); } &/' -D
    variant classic 's/^team_t team/int mm_checkheap(void) { return 1; } int main() { return 0; } &/' -D
    variant classic 's/^static int class_of/extern inline int class_of/' --define NOTHING
    variant classic 's/^static int class_of(size_t size)/static class_of(size) size_t size;/'
    variant classic 's/^int mm_init(void)/int\nmm_init ()/; s/= lists\[c\];/= (int *)lists[c];/'
}

test_habits_of_the_later_families() {
    variant cmu-2016 '/stdbool/d' -D
    variant cmu-2016 's/^    memset(lists, 0, sizeof lists);/& mm_checkheap(__LINE__);/'
    variant cmu-2013 's/^#ifdef DRIVER/#include "contracts.h"\n#if 0/' -D
    variant cmu-2013 's/^void mm_checkheap.*/int mm_checkheap(int v) { return 0; }/' -D
    echo 'int mm_checkheap(int v) { return -!!lists[6]; }' | cat "$DIALECTS/classic/mm.c" - >mm.c
    mdriver 1 -D --json -c "$MIXED" --bits 64
    same "$(json traces.0.verdict)" checker-failed
}

test_a_file_saved_as_utf_16_builds() {
    needs iconv
    iconv -f UTF-8 -t UTF-16 "$DIALECTS/classic/mm.c" >mm.c
    runs_unchanged
}

test_a_compile_error_is_the_compilers_own_for_the_right_dialect() {
    echo 'int spare = ;' | cat "$DIALECTS/cmu-2016/mm.c" - >mm.c
    mdriver 1 -c "$MIXED"
    grep -qE "^  mm.c:$(grep -c '' mm.c):[0-9]*: error: expected" out || die 'no message'
    lacks out conflicting
    same "$(grep -c 'does not compile' out)" 1
}

test_memory_from_elsewhere_breaks_a_rule() {
    trace t.rep 'a 0 8'
    for call in 'malloc(size)' 'strdup(p)' 'sbrk(size)' 'syscall(9)' 'fork()'; do
        planted rule-violation "ON_MALLOC=*(volatile intptr_t *)p = (intptr_t)$call" --bits 64
        has out "${call%(*}"
        same "$(json traces.0.error.source)" "bump.c:$(line_of ON_MALLOC "$BUMP")"
    done
    planted valid 'ON_MALLOC=fprintf(stderr, "%zu", strlen("")); assert(__builtin_log2f(size) > 2)'
}

OVERLAPPING=$ROOT/tests/submissions/overlapping.h
ORDINARY=$ROOT/tests/submissions/ordinary.h

# with_header HEADER LINE...: ./mm.c is the lines, the header, and bump.c.
with_header() {
    header=$1
    shift
    { printf '%s\n' "$@" && cat "$header" "$BUMP"; } >mm.c
    trace t.rep 'a 0 4000'
}

valid_under_both_meters() {
    mdriver 0 -c t.rep --meter time "$@"
    mdriver 0 -c t.rep --meter work "$@"
}

test_an_overlapping_memcpy_is_forgiven() {
    with_header "$OVERLAPPING"
    valid_under_both_meters --bits 64
    with_header "$OVERLAPPING" '#define _FORTIFY_SOURCE 2'
    mdriver 0 -c t.rep --bits 64
}

test_an_overlapping_memcpy_is_forgiven_at_32_bits() {
    needs_32_bits
    with_header "$OVERLAPPING"
    valid_under_both_meters --bits 32
}

# The builds that look for the cause must get past the copies too.
test_a_fault_after_an_overlapping_memcpy_is_still_found() {
    with_header "$OVERLAPPING" '#define ON_FREE first[0]++'
    trace t.rep 'a 0 4000' 'a 1 4000' 'f 1'
    mdriver 1 -c t.rep --bits 64 --json
    same "$(json traces.0.verdict) $(json traces.0.error.source)" "payload-corrupted mm.c:$(line_of ON_FREE mm.c)"
}

slow_the_sanitizer_reports_an_overlapping_memcpy() {
    needs_no_emulator
    echo 'int main(void) { return 0; }' >probe.c
    { "${CC:-cc}" -fsanitize=address probe.c -o probe && ./probe; } 2>/dev/null || skip 'needs ASan'
    for copy in 'memcpy(p + 8, p, 64)' 'mem_memcpy(p + 8, p, size - 8)' 'first = mempcpy(p + 8, p, size - 8)'; do
        trace t.rep 'a 0 4000'
        { echo '#define _GNU_SOURCE' && echo "#define ON_MALLOC $copy" && cat "$BUMP"; } >mm.c
        for meter in time work; do
            mdriver 1 -c t.rep --sanitize --meter $meter
            has out memcpy-param-overlap
        done
    done
}

test_ordinary_library_calls_break_no_rule() {
    for line in '' '#define _FORTIFY_SOURCE 2'; do
        with_header "$ORDINARY" "$line"
        valid_under_both_meters --bits 64
    done
}

test_ordinary_library_calls_break_no_rule_at_32_bits() {
    needs_32_bits
    with_header "$ORDINARY" '#define _FILE_OFFSET_BITS 64' '#define _TIME_BITS 64'
    valid_under_both_meters --bits 32
}

test_globals_have_a_limit() {
    trace t.rep 'a 0 8' 'f 0'
    planted valid 'GLOBALS=char table[4000]; const char constant[9000] = {1};'
    planted rule-violation 'GLOBALS=_Thread_local char table[4100];' --bits 64
    has out 'the largest is table, with 4,100'
    planted valid 'GLOBALS=char table[4100];' --max-globals 8K
    planted rule-violation 'GLOBALS=__asm__(".pushsection .data; .zero 9000; .popsection");' --bits 64
    planted rule-violation 'GLOBALS=char table[130];' --max-globals 128 --bits 64
    planted valid 'GLOBALS=char table[100]; team_t team = {"a"};' --preset cmu --bits 64
}
