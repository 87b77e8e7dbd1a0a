# shellcheck shell=sh
# The model of glibc against the real thing, its checks, and --explain.

MODEL=$ROOT/allocators/ptmalloc
real_tunables=glibc.malloc.mmap_max=0

build_both() {
    echo '#include <stdio.h>
        const char *gnu_get_libc_version(void);
        int main(void) { printf("glibc %s", gnu_get_libc_version()); }' >version.c
    version=$("${CC:-cc}" version.c -o version 2>/dev/null && ./version || echo 'not glibc')
    [ "$version $(getconf LONG_BIT) $(getconf PAGESIZE)" = 'glibc 2.36 64 4096' ] ||
        skip "the model is of 64-bit glibc 2.36, and this is $version"
    "${CC:-cc}" -O1 -fno-builtin -o real "$ROOT/tests/allocator/replay.c"
    "${CC:-cc}" -O2 -DMODEL -I"$ROOT" -o model "$ROOT/tests/allocator/replay.c" "$MODEL/mm.c" "$ROOT/memlib.c" "$ROOT/src/worker/space.c"
}

# agree TRACE [PARAMETER VALUE]...
agree() {
    GLIBC_TUNABLES=$real_tunables ./real "$@" >wanted
    ./model "$@" >got
    [ -s wanted ] || die "nothing was replayed of $*"
    cmp wanted got || die "they differ on $*"
}

# stormy SEED: bursts of mallocs and of frees, with sizes that repeat, from 0 to 300,000.
stormy() {
    awk -v seed="$1" 'function size() {
            return rand() < 0.6 ? usual[int(rand() * 12)] : int(exp(rand() ^ 2 * 12.6)) - 1 }
        BEGIN {
            srand(seed)
            for (i = 0; i < 12; i++) usual[i] = int(exp(2 + rand() * 6.5))
            for (op = 0; op < 20000; op++) {
                if (op % 400 == 0) bias = rand()
                k = int(rand() * live)
                if (live && rand() < 0.15) print "r", ids[k], 1 + size()
                else if (!live || rand() < bias) print rand() < 0.85 ? "a" : "c", ids[live++] = op, size()
                else { print "f", ids[k]; ids[k] = ids[--live] }
            }
        }' >"$1.rep"
}

test_every_address_and_statistic_is_glibcs() {
    build_both
    for seed in 1 2 3 4 5 6 7 8; do stormy $seed; done
    for file in "$ROOT"/traces/*.rep ./*.rep; do agree "$file"; done
    mdriver 0 --mm ptmalloc --align 16 -c 1.rep --placements placed
    agree 1.rep
    awk '$1 == "-" { print; next } !first { first = $1 } { print $1 - first }' placed >relative
    grep -v info wanted | cmp - relative
}

test_its_arenas_and_tcaches_are_glibcs_on_threads_that_take_turns() {
    build_both
    "${CC:-cc}" -O1 -fno-builtin -pthread -o real "$ROOT/tests/allocator/turns.c"
    "${CC:-cc}" -O2 -DMODEL -DTHREAD_SAFE -pthread -I"$ROOT" -o model "$ROOT/tests/allocator/turns.c" "$MODEL/mm.c" "$ROOT/memlib.c"
    for seed in 1 2 3 4 5; do agree $seed; done
    same "$(cut -d ' ' -f 1 got | sort -u | xargs)" '0 1 2 3'
}

test_it_follows_glibc_under_other_tunables() {
    build_both
    stormy 9
    for options in '1 0' '1 160' '1 40' '-1 4096 -2 0' '-1 -1' '-2 1000000'; do
        # shellcheck disable=SC2086
        agree 9.rep $options
    done
    for count in 0 30; do
        mdriver 0 export ptmalloc --define TCACHE_COUNT=$count -o exported.c --force
        "${CC:-cc}" -O2 -DMODEL -I"$ROOT" -o model "$ROOT/tests/allocator/replay.c" exported.c "$ROOT/memlib.c" "$ROOT/src/worker/space.c"
        real_tunables=glibc.malloc.mmap_max=0:glibc.malloc.tcache_count=$count
        agree 9.rep
    done
}

test_with_its_mmap_path_it_maps_what_glibc_maps() {
    build_both
    mdriver 0 export ptmalloc --define MMAP_MAX=65536 -o exported.c
    "${CC:-cc}" -O2 -DMODEL -I"$ROOT" -o model "$ROOT/tests/allocator/replay.c" exported.c "$ROOT/memlib.c" "$ROOT/src/worker/space.c"
    real_tunables=
    for seed in 1 2 3 4; do stormy $seed; done
    trace moves.rep 'a 0 200000' 'r 0 900000' 'r 0 10' 'a 1 500000' 'f 1' 'a 2 400000' 'a 3 600000' \
        'a 4 40000000' 'f 4' 'c 5 39000000' 'f 2' 'a 6 8' 'r 6 7000000' 'f 0'
    for file in "$ROOT"/traces/*.rep ./*.rep; do agree "$file"; done
    same "$(grep -c mapped got)" 8 # all of moves.rep but blocks 2 and 6, once 1 has moved the threshold
    for options in '-3 4000' '-3 100000 -4 2' '-4 0' '-2 0' '-1 4096'; do
        # shellcheck disable=SC2086
        agree 1.rep $options
    done
}

# By hand: 200,000 bytes and a header need 49 pages, and the heap has its usual 33.
slow_its_mmap_path_is_judged_and_needs_a_courses_leave() {
    trace t.rep 'a 0 200000' 'a 1 8' 'r 0 100' 'f 0'
    mdriver 0 --mm ptmalloc --define MMAP_MAX=65536 -D -V --audit -c t.rep --json
    same "$(json traces.0.heap_bytes)" $(((49 + 33) * 4096))
    mdriver 1 --mm ptmalloc --define MMAP_MAX=65536 --memory mem_sbrk -c t.rep
    has out 'is not allowed here'
    mdriver 0 --mm ptmalloc --memory mem_sbrk -c t.rep
}

# By hand: the tcache's 656 bytes and the block's 32 need one page, or 33 with the usual pad.
test_its_tunables_can_be_swept() {
    trace t.rep 'a 0 8'
    mdriver 0 compare --mm ptmalloc --define TOP_PAD=0,131072 --check --json t.rep
    same "$(json '*.traces.0.heap_bytes' | xargs)" '4096 135168'
}

test_a_double_free_or_a_damaged_chunk_stops_with_a_message() {
    while IFS='|' read -r size slip message; do
        cat >slip.c <<END
#include "$MODEL/mm.c"
int main(void) {
    char *p[10];
    mem_init(), mm_init();
    for (int i = 0; i < 10; i++) p[i] = mm_malloc($size);
    $slip;
    return 0;
}
END
        "${CC:-cc}" -w -I"$ROOT" -o slip slip.c "$ROOT/memlib.c"
        exits 134 ./slip
        has err "$message"
    done <<'END'
24|mm_free(p[0]); mm_free(p[1]); mm_free(p[0])|double free of a chunk in the tcache
24|for (int i = 0; i < 8; i++) mm_free(p[i]); mm_free(p[7])|top of a fastbin
2000|mm_free(p[1]); mm_free(p[1])|double free of a chunk in a bin
2000|mm_free(p[9]); mm_free(p[9])|now the top
2000|memset(p[1], 'x', 2016); mm_free(p[1])|next chunk is corrupted
24|memset(p[1], 'x', 32); mm_free(p[2])|size is corrupted
24|mm_free(p[1]); mm_free(p[2]); *p[2] ^= 1; mm_malloc(1); mm_malloc(1)|link is corrupted
24|mm_free(p[1] + 8)|invalid pointer
END
}

# By hand: 50 bytes need a chunk of 64, which is bin 2; the first payload follows the tcache's 656.
test_explain_gives_each_ops_path_and_the_bins() {
    trace t.rep 'a 0 50' 'f 0' 'a 1 50' 'a 2 2000' 'a 3 8' 'f 2' 'a 4 100' 'a 5 100'
    mdriver 0 --mm ptmalloc -f t.rep --explain
    grep -Eq '^ +1  a 0 50 +heap\+0x2a0 +grew top by 132 KiB' out || die 'op 1'
    grep -Eq '^ +3  a 1 50 +heap\+0x2a0 +tcache bin 2$' out || die 'op 3'
    grep -Eq '^ +8 .* split the last remainder$' out || die 'op 8'
    mdriver 0 --mm ptmalloc -f t.rep --explain=6
    has out 'unsorted bin 1: 0x2e0 (2016)'
    lacks out 'a 0 50'
    mdriver 2 --mm ptmalloc -f t.rep --explain=9
}

slow_every_textbook_strategy_explains_and_other_runs_pay_nothing() {
    for strategy in implicit explicit segregated tlsf buddy simple; do
        mdriver 0 --mm $strategy -f "$ROOT/traces/tiny-merge.rep" --explain
        has out 'grew the heap by'
        mdriver 0 --mm $strategy -f "$ROOT/traces/tiny-merge.rep" --explain=8
        grep -Eq '^free list, from|bytes, free$' out || die "$strategy shows no free block"
    done
    trace t.rep 'a 0 8' 'f 0'
    planted valid 'ON_FREE=MM_EXPLAIN("%d", *(volatile int *)0)'
}
