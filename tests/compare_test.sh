# shellcheck shell=sh
# mdriver compare, and the account of where the heap went.

small_trace() {
    mdriver 0 trace gen uniform --ops 400 -o t.rep
}

labels() {
    json '*.label' | LC_ALL=C sort | tr '\n' ';'
}

test_every_combination_runs_and_a_missing_policy_runs_once() {
    small_trace
    mdriver 0 compare --check --json --mm explicit,buddy --fit first,best --align 8,16 t.rep
    same "$(labels)" "buddy align=16;buddy align=8;explicit fit=best align=16;explicit fit=best \
align=8;explicit fit=first align=16;explicit fit=first align=8;"
    mdriver 0 compare --check --mm explicit,tlsf --order lifo,address t.rep
    same "$(grep -c '^[0-9] ' out)" 3
    has out 'tlsf takes no --order address'
}

test_what_no_allocator_takes_is_refused() {
    small_trace
    mdriver 2 compare --mm buddy,simple --fit first,best t.rep
    has err 'takes no --fit'
    mdriver 2 compare --mm explicit --define CHNUK=1,2 t.rep
    has err CHNUK
    mdriver 2 compare --mm explicit,buddy --fit first,bets t.rep
    has err bets
    mdriver 2 compare --mm explicit --plot chart.pdf t.rep
    has err '.svg or .png'
}

test_a_students_own_constant_can_be_swept() {
    trace t.rep 'a 0 16'
    printf '#define CHUNK \\\n (1 << 12)\n#define ON_INIT mem_sbrk(CHUNK)\n' | cat - "$BUMP" >mm.c
    mdriver 0 compare --check --json --mm mm.c,naive --define CHUNK=512,64 t.rep
    same "$(json '*.label' | tr '\n' ';')" "naive;mm.c CHUNK=64;mm.c CHUNK=512;"
    same "$(json 1.traces.0.heap_bytes) $(json 2.traces.0.heap_bytes)" '96 544'
}

test_a_swept_macro_must_be_a_word_of_the_allocators_code() {
    trace t.rep 'a 0 16'
    cat - "$BUMP" >mm.c <<'END'
#define LIMIT 1 /* LIMIT */
#define SEARCH_LIMIT LIMITS // LIMIT, \
    LIMIT
static const char *const unused[] = {"\" LIMIT", "/*"};
END
    bump_with other.c 'ON_INIT=mem_sbrk(LIMIT)'
    mdriver 2 compare --check --mm mm.c --define LIMIT=16,32 t.rep
    has err 'mm.c does not use the macro LIMIT'
    echo 'int limit(void) { return LIMIT; }' >>mm.c
    mdriver 0 compare --check --json --mm mm.c --define LIMIT=16,32 t.rep
    same "$(labels)" 'mm.c LIMIT=16;mm.c LIMIT=32;'
    echo '/* #define POLICY_FIT FIT_BEST */' >>mm.c
    mdriver 2 --check --fit best t.rep
    has err 'takes no --fit'
}

test_a_crash_is_a_row_and_libc_has_only_a_speed() {
    small_trace
    echo '#define ON_FREE abort()' | cat - "$BUMP" >'=bad.c'
    mdriver 1 compare --csv --mm =bad.c,libc,naive t.rep
    same "$(cut -d , -f 1,2 out | tr '\n' ' ')" "allocator,verdict naive,valid libc,valid \"'=bad.c\",crash "
    grep -q '^libc,valid,,[0-9]*,[0-9.]*,,no' out || die 'libc'
    holds "$(cell libc ops_per_sec out) > 0"
    holds "$(cell libc speed_ratio out) > 0"
    mdriver 1 compare --csv -v --check --mm =bad.c,naive t.rep t.rep
    same "$(grep -c ',t.rep,' out)" 4
}

test_only_the_unbeaten_are_marked() {
    trace t.rep 'a 0 1000'
    echo '#define ON_INIT mem_sbrk(WASTE); for (volatile int i = 0; i < DELAY; i++)' | cat - "$BUMP" >mm.c
    mdriver 0 compare --json --mm mm.c --reference 1 --define WASTE=0,9600 --define DELAY=0,3000000 t.rep
    json '*.label' >names
    json '*.unbeaten' | paste names - >marks
    has marks "$(printf 'WASTE=0 DELAY=0\ttrue')"
    has marks "$(printf 'WASTE=0 DELAY=3000000\tfalse')"
    has marks "$(printf 'WASTE=9600 DELAY=3000000\tfalse')"
}

# parts NAME=BYTES...: of the first trace's breakdown.
parts() {
    for part; do
        same "${part%=*}=$(json "traces.0.breakdown.${part%=*}")" "$part"
    done
}

test_a_walk_splits_the_heap_exactly() {
    # At the peak: blocks of 64 and 112 bytes with 8 of tags each, a hole of 32, and the first 8 bytes.
    trace t.rep 'a 0 50' 'a 1 20' 'a 2 10' 'f 1' 'r 2 101' 'f 0' 'r 2 1' 'a 3 149'
    mdriver 0 --mm implicit --grow 0 -V --check --json t.rep
    # Then block 2 keeps 16 of its 112, and a block of 160 needs 64 more.
    parts payload=151 padding=9 metadata=24 free=32 later=64
    absent traces.0.breakdown.unknown
}

test_without_a_walk_only_the_addresses_speak() {
    trace t.rep 'a 0 50' 'a 1 20' 'f 1' 'a 2 8'
    mdriver 0 --mm "$BUMP" -V --check --json t.rep
    parts payload=70 padding=10 unknown=48 later=32
    absent traces.0.breakdown.metadata
    absent traces.0.breakdown.free
    mdriver 0 --mm "$BUMP" -V --check t.rep \
        --define 'GLOBALS=void mm_walk(void (*v)(void *, size_t, void *, size_t)) { abort(); }'
    has out 30.0%
}

# shellcheck disable=SC2016
test_file_names_stay_text_in_a_chart() {
    needs gnuplot
    name='`touch x`'"'"'";system("touch y")@z\<&.c'
    cp "$BUMP" "$name"
    trace '%s`touch z`.rep' 'a 0 8'
    mdriver 0 compare --mm "$name" --mm naive,libc --plot '|touch w.svg' ./*.rep
    has '|touch w.svg' 'system("touch y")@z\&lt;&amp;.c'
    has '|touch w.svg' '%s`touch z`.rep'
    for made in x y z w.svg; do [ ! -e $made ] || die "a name was run: $made"; done
    mdriver 0 compare --mm naive --plot chart.png ./*.rep
    has chart.png PNG
}

test_without_gnuplot_the_script_and_data_are_written() {
    small_trace
    mkdir bin
    for tool in "${CC:-cc}" as ld.bfd nm objcopy size; do ln -s "$(command -v "$tool")" bin/; done
    ln -s /usr/bin/*-linux-*-gcc bin/ # which musl-gcc runs
    exits 0 env PATH="$PWD/bin" "$MDRIVER" compare --mm naive --plot chart.svg t.rep
    has err 'run gnuplot on chart.svg.gp'
    needs gnuplot
    exits 0 gnuplot chart.svg.gp
    has chart.svg naive
}

# One block of 16 + 16 bytes holds a payload of 16.
test_an_allocator_that_fails_has_figures_for_the_traces_that_it_passes() {
    bump_with part.c 'ON_MALLOC=if (size == 999) abort()'
    trace t.rep 'a 0 16'
    trace u.rep 'a 0 999'
    mdriver 1 compare --mm part.c,naive --bits 64 --meter work -f t.rep -f u.rep
    grep part.c out >row
    has row '50.0%'
    has row 'figures are of the rest'
}
