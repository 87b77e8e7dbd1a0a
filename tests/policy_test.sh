# shellcheck shell=sh
# shellcheck disable=SC2086 # $strategy may hold flags
# Each policy, on a trace whose placements follow from its definition.

# place STRATEGY FLAG...: runs ./t.rep. With no spare growth, the only free blocks are the trace's.
place() {
    rm -f placed
    mdriver 0 --grow 0 --check --json --placements placed --mm "$@" t.rep
}

# at OP: its offset.
at() {
    sed -n "$1p" placed | grep -x '[0-9][0-9]*' || die "op $1 has no offset"
}

# lands OP EARLIER_OP [DISTANCE]
lands() {
    holds "$(at "$1") == $(at "$2") + ${3:-0}"
}

# Ops 1, 3, 5 and 7 leave holes of 320, 480, 280 and 400 bytes, all in one segregated class.
# They are freed in the order 7, 1, 5, 3. The next op is number 13.
holes() {
    trace t.rep 'a 1 320' 'a 2 8' 'a 3 480' 'a 4 8' 'a 5 280' 'a 6 8' 'a 7 400' 'a 8 8' \
        'f 7' 'f 1' 'f 5' 'f 3' "$@"
}

test_first_best_and_worst_fit() {
    holes 'a 9 260'
    for strategy in implicit 'explicit --order address' 'segregated --order address'; do
        for case in first:1 best:5 worst:3; do
            # shellcheck disable=SC2086
            place $strategy --fit "${case%:*}"
            lands 13 "${case#*:}"
        done
    done
}

test_next_fit_resumes_and_wraps_around() {
    holes 'a 9 470' 'a 10 270' 'a 11 390' 'a 12 270'
    for strategy in implicit 'explicit --order address' 'segregated --order address'; do
        # shellcheck disable=SC2086
        place $strategy --fit next
        lands 13 3
        lands 14 5
        lands 15 7
        lands 16 1
    done
}

slow_list_order() {
    holes 'a 9 260'
    for strategy in explicit segregated; do
        for case in lifo:3 fifo:7 address:1 size:5; do
            place $strategy --order "${case%:*}"
            lands 13 "${case#*:}"
        done
    done
}

test_list_order_among_equal_blocks() {
    trace t.rep 'a 1 56' 'a 2 56' 'a 3 56' 'a 4 56' 'a 5 56' 'a 6 56' 'f 3' 'f 1' 'f 5' 'a 7 56'
    for case in tlsf:lifo:5 tlsf:fifo:3 buddy:lifo:5 buddy:fifo:3 buddy:address:1 \
        simple:lifo:5 simple:fifo:3 simple:address:1; do
        order=${case#*:}
        place "${case%%:*}" --order "${order%:*}"
        lands 10 "${case##*:}"
    done
}

test_coalescing() {
    # Two freed neighbours of 128 bytes. Unmerged, the later one is the first that a list offers.
    for strategy in explicit segregated buddy; do
        trace t.rep 'a 1 120' 'a 2 120' 'a 3 120' 'f 1' 'f 2' 'a 4 120'
        place $strategy --coalesce immediate
        lands 6 1
        place $strategy --coalesce deferred
        lands 6 2
        trace t.rep 'a 1 120' 'a 2 120' 'a 3 120' 'f 1' 'f 2' 'a 4 240'
        place $strategy --coalesce deferred
        lands 6 1
        place $strategy --coalesce never
        holds "$(at 6) > $(at 3)"
    done
}

slow_splitting() {
    # A hole of 512 bytes serves a block of 256, and then has 256 left.
    trace t.rep 'a 1 504' 'a 2 8' 'f 1' 'a 3 248' 'a 4 248'
    for strategy in implicit explicit tlsf buddy; do
        place $strategy --split 256
        lands 5 1 256
        for split in 257 never; do
            place $strategy --split $split
            holds "$(at 5) > $(at 2)"
        done
    done
}

slow_footers() {
    trace t.rep 'a 1 28' 'a 2 28'
    for strategy in implicit explicit segregated tlsf; do
        place $strategy --footers all
        lands 2 1 40
        place $strategy --footers free
        lands 2 1 32
    done
}

test_growth() {
    trace t.rep 'a 1 56'
    for strategy in explicit buddy; do
        place $strategy
        exact=$(json traces.0.heap_bytes)
        place $strategy --grow 8K
        holds "$(json traces.0.heap_bytes) - $exact == 8192 - 64"
    done
}

test_realloc() {
    # Block 1 grows over its freed neighbour, shrinks, and last has to move.
    trace t.rep 'a 1 56' 'a 2 56' 'a 3 56' 'f 2' 'r 1 120' 'r 1 20' 'r 1 900'
    for strategy in implicit segregated tlsf buddy; do
        place $strategy --realloc in-place
        lands 5 1
        lands 6 1
        holds "$(at 7) > $(at 3)"
        place $strategy --realloc copy
        holds "$(at 5) > $(at 3)"
    done
}

test_tlsf_passes_over_a_block_that_is_not_sure_to_fit() {
    # Blocks of 1032 bytes are in the class 1024-1087, which does not all fit 1032.
    trace t.rep 'a 1 1024' 'a 2 8' 'a 3 2000' 'a 4 8' 'f 1' 'f 3' 'a 5 1024'
    place tlsf
    lands 7 3
}

test_buddy_merges_only_with_its_buddy() {
    trace t.rep 'a 1 60' 'a 2 60' 'a 3 60' 'a 4 60' 'f 2' 'f 3' 'a 5 124' 'f 4' 'a 6 124'
    place buddy
    lands 7 1 256
    lands 9 3
}

test_simple_has_no_headers_and_never_shares_between_classes() {
    trace t.rep 'a 1 33' 'a 2 64' 'f 1' 'f 2' 'a 3 32'
    place simple --grow 256
    lands 2 1 64
    holds "$(at 5) >= $(at 1) + 256"
}

test_a_policy_without_meaning_is_refused_with_the_reason() {
    trace t.rep 'a 1 8'
    while read -r strategy flag value reason; do
        mdriver 2 --mm "$strategy" "$flag" "$value" t.rep
        has err "$strategy takes no $flag"
        has err "$reason"
    done <<'END'
implicit --order lifo no list
buddy --fit best all alike
buddy --footers free arithmetic
simple --coalesce never never merge
simple --split 64 never split
tlsf --order address constant time
naive --grow 64 POLICY_GROW
END
    mdriver 2 --mm explicit --split BYTES t.rep
    mdriver 0 --list
    grep -qx "ptmalloc: a model of glibc 2.36's malloc" out || die 'the title of ptmalloc'
    grep -qx 'buddy: a binary buddy system' out || die 'the title of buddy'
    has out 'lifo|fifo|address|size'
    sed -n '/^tlsf/,/^[a-z]/p' out >tlsf
    has tlsf 'immediate|never'
    lacks tlsf --fit
}

every_combination() {
    for strategy in implicit explicit segregated tlsf buddy simple; do
        exits 0 "${CC:-cc}" -O1 "$@" -I"$ROOT" -DSTRATEGY="\"allocators/$strategy.c\"" -o policies \
            "$ROOT/tests/allocator/policies.c" "$ROOT/memlib.c" "$ROOT/src/worker/space.c"
        exits 0 ./policies
    done
}

test_every_combination_at_8_byte_alignment() {
    every_combination ${SANITIZE:+-fsanitize=undefined -fno-sanitize-recover=all}
}

slow_every_combination_at_16_byte_alignment_and_32_bits() {
    needs_32_bits
    every_combination -m32 -DLAB_ALIGNMENT=16
}

# -Wundef and -Werror catch a macro, or a static function, that a part leaves to its user.
test_each_part_compiles_alone() {
    for part in "$ROOT"/allocators/parts/*.h; do
        echo "#include \"$part\"" >part.c
        exits 0 "${CC:-cc}" -Wundef -Werror -I"$ROOT" -c part.c
    done
}

test_a_copied_strategy_runs_with_its_policies() {
    holes 'a 9 260'
    cp "$ROOT/allocators/explicit.c" mm.c
    place mm.c --order fifo
    lands 13 7
}

slow_an_export_stands_alone_and_places_blocks_alike() {
    mdriver 0 trace gen vectors --ops 2000 -o t.rep
    mkdir old
    cp "$ROOT"/src/compile/supplied/2002/*.h old
    for strategy in 'explicit --order address --align 16' 'implicit --fit next' 'tlsf --footers free' \
        'segregated --split 64' 'buddy --grow 64' simple naive; do
        rm -f old/mm.c built-in exported
        # shellcheck disable=SC2086
        mdriver 0 export $strategy -o old/mm.c
        # shellcheck disable=SC2086
        mdriver 0 --mm $strategy -c t.rep --placements built-in
        exits 0 "${CC:-cc}" -Wall -Werror -c old/mm.c -o mm.o
        nm mm.o | grep -q ' D team$' || die 'no team'
        cp old/mm.c exported.c
        mdriver 0 --mm exported.c -c t.rep --placements exported
        exits 0 cmp built-in exported
    done
}

# An allocator whose mm_init takes 2 * 48 bytes, by way of two helpers and its own mm.h.
allocator_with_helpers() {
    mkdir -p own
    echo 'int waste(void);' | cat "$ROOT/src/compile/supplied/2002/mm.h" - >own/mm.h
    { printf '#include "mm.h"\n#define ON_INIT mem_sbrk(waste())\n' && cat "$BUMP"; } >own/mm.c
    printf '# include "config.h"\nextern int unit;\nint waste(void) { return MAX_HEAP ? 2 * unit : 0; }\n' >own/waste.c
    printf '#define UNIT \\\n 16 /* two\n lines */\nint unit = UNIT;\n' >own/unit.c
    echo 'int main(void) { return 0; }' >own/unneeded.c
}

test_an_export_has_the_helpers_that_it_needs() {
    allocator_with_helpers
    mdriver 0 export own --define UNIT=48 -o exported.c
    lacks exported.c 'main('
    has exported.c 'int waste(void);'
    trace t.rep 'a 0 48'
    mdriver 0 --mm exported.c -c t.rep --json
    same "$(json traces.0.heap_bytes)" $((2 * 48 + 16 + 48))
}

slow_helpers_that_cannot_share_a_file_are_not_exported() {
    allocator_with_helpers
    echo 'static int count; int *one(void) { return &count; }' >>own/waste.c
    echo 'static int count; int *two(void) { return &count; }' >>own/unit.c
    mdriver 2 export own
    has err 'both define count'
    allocator_with_helpers
    echo 'struct pair { int a, b; };' | tee -a own/waste.c >>own/unit.c
    mdriver 2 export own -o exported.c
    has err 'do not compile as one file'
    [ ! -e exported.c ] || die 'it left a file'
}
