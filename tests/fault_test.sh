# shellcheck shell=sh
# The allocator with switchable faults: each gets its verdict, and its line where one is to blame.

FAULTS=$ROOT/tests/submissions/faults

# fault STATUS N ARGUMENT...
fault() {
    status=$1 number=$2
    shift 2
    mdriver "$status" "$@" --mm "$FAULTS/faulty_mm.c" --define "FAULT=$number" --align 16 --poison \
        -f "$FAULTS/mixed.rep"
}

# one_of VALUE 'A|B'
one_of() {
    case "|$2|" in *"|$1|"*) ;; *) die "fault $number: '$1' is not one of $2" ;; esac
}

verdicts_from() {
    awk -F '\t' -v from="$1" -v to="$2" 'NR > 1 && $1 >= from && $1 <= to { print $1, $4, $5 }' \
        "$FAULTS/faults.tsv" >rows
    same "$(grep -c . rows)" $(($2 - $1 + 1))
    while read -r number verdicts lines; do
        [ "$number" != 38 ] || continue
        [ "$verdicts" = valid ] && status=0 || status=1
        fault "$status" "$number" --json --bits 64
        one_of "$(json traces.0.verdict)" "$verdicts"
        [ "$lines" = - ] || one_of "$(json traces.0.error.source | sed 's/^faulty_mm.c://')" "$lines"
    done <rows
}

test_faults_0_to_11() {
    verdicts_from 0 11
}

slow_faults_12_to_26() {
    verdicts_from 12 26
}

slow_faults_27_to_40() {
    verdicts_from 27 40
}

test_the_correct_allocator_has_its_known_heap() {
    fault 0 0 --json --check
    same "$(json traces.0.peak_payload) $(json traces.0.heap_bytes)" "115545 185536"
}

test_being_cheap_in_timed_passes_is_caught() {
    fault 1 38 --json --bits 64
    same "$(json traces.0.verdict)" overlap
}

test_damage_is_traced_to_its_store_op_and_block() {
    fault 1 10 --check
    has out '(op 5000): a live payload was overwritten'
    has out 'faulty_mm.c:265 in on_call() wrote 1 byte at heap+0x'
    has out 'byte 0 of block'
    has out 'It was noticed later'
}

test_a_crash_shows_only_the_allocators_own_frames() {
    fault 1 26 --check --bits 64
    has out 'mixed.rep:1004: '
    has out 'failed an assertion'
    has out 'at faulty_mm.c:275 in on_call()'
    has out 'from faulty_mm.c:'
    same "$(grep -E '^ *(at|from) ' out | grep -v ' faulty_mm.c:')" ''
    fault 1 24 --check --bits 64
    has out 'overflowed the stack'
    has out 'in recurse()'
    holds "$(grep -c 'in recurse()' out) <= 2"
}

test_an_overlap_names_and_draws_both_blocks() {
    trace t.rep 'a 0 64' 'a 7 64'
    mdriver 1 --mm "$BUMP" --define 'ON_MALLOC=if (calls == 2) p = first + 32' -c t.rep
    has out 'block 7 (64 bytes, allocated at t.rep:2) is at heap+0x30 to heap+0x70'
    has out 'block 0 (64 bytes, allocated at t.rep:1) is at heap+0x10 to heap+0x50'
    # The picture runs from offset 0, at 3 bytes a column.
    has out '    block 7                        ######################'
    has out '    block 0             ======================'
}

test_hints_need_evidence() {
    fault 1 20 --check --bits 64
    has out 'Hint: it passed once'
    fault 1 25 --check --bits 64
    lacks out Hint
    fault 1 30 --check --heap 400K --bits 64
    has out 'Freed blocks are not being reused'
    fault 1 0 --check --heap 150K --bits 64
    lacks out Hint
    mdriver 1 --mm "$ROOT/tests/submissions/dialects/only-32-bit" --bits 64 -c "$FAULTS/mixed.rep"
    has out 'cut to 32 bits'
}

test_one_bug_on_many_traces_is_told_once() {
    trace a.rep 'a 0 8' 'a 1 8' 'f 0'
    trace b.rep 'a 0 8' 'f 0'
    trace c.rep 'a 0 999'
    mdriver 1 --mm "$BUMP" --define 'ON_FREE=abort()' --define 'ON_MALLOC=if (size > 99) abort()' --check .
    same "$(grep -c aborted out)" 2
    has out 'c.rep:1: a 0 999'
    has out 'b.rep: mm_free aborted'
    lacks out 'a.rep:'
}

test_a_flood_of_output_is_cut_short() {
    fault 0 28
    holds "$(wc -c <out) < 5000"
    has out 'ending with'
}

shrinks() {
    fault 0 "$1" shrink -o small.rep
    holds "$(grep -c '^[arf]' small.rep) <= 10"
    set -- --mm "$FAULTS/faulty_mm.c" --define "FAULT=$1" --align 16 --poison --bits 64 --json -c
    mdriver 1 "$@" "$FAULTS/mixed.rep"
    verdict=$(json traces.0.verdict)
    mdriver 1 "$@" small.rep
    same "$(json traces.0.verdict)" "$verdict"
    [ ! -s err ] || die 'the small trace is not well formed'
    awk '$1 == "a" { print $2 }' small.rep >ids
    [ -s ids ] || die 'the small trace has no blocks'
    while read -r id; do
        awk -v id="$id" 'NR > 4 && $2 != id' small.rep >smaller.rep
        [ -s smaller.rep ] || continue
        "$MDRIVER" "$@" smaller.rep >out 2>err || :
        [ "$(json traces.0.verdict)" != "$verdict" ] || die "block $id can be dropped"
    done <ids
}

test_shrink_leaves_no_block_to_spare() {
    for number in 4 7 8 12; do shrinks $number; done
    fault 2 0 shrink -o none.rep
    has err 'nothing to shrink'
}

test_debug_stops_before_the_failing_op() {
    needs_no_emulator
    needs gdb
    trace t.rep 'a 0 11' 'a 1 22' 'a 2 33'
    echo 'print size + 1000' >commands
    "$MDRIVER" debug --mm "$BUMP" --define 'ON_MALLOC=if (calls == 2) p = first' -f t.rep <commands >out 2>err
    has out '= 1022'
}

test_debug_runs_the_worker_under_another_command() {
    trace t.rep 'a 0 11'
    mdriver 0 debug --mm "$BUMP" --define 'ON_MALLOC=printf("<%s>", getenv("A"))' -f t.rep --with "env 'A=b c'"
    has out '<b c><b c>'
}

# Each call prints its size. Only the judge sees a payload that is misaligned.
test_debug_ends_after_the_failing_op() {
    trace t.rep 'a 0 11' 'a 1 12' 'a 2 13'
    set -- debug --mm "$BUMP" --bits 64 -f t.rep --with env
    for build in --align=8 --optimized; do
        mdriver 1 "$@" $build --define 'ON_MALLOC=printf("<%zu>", size); p += size == 12'
        same "$(tail -n 1 out)" '<11><12>'
        has err 'ended after op 2,'
    done
    mdriver 1 "$@" --define 'ON_MALLOC=printf("<%zu>", size); p += passes == 2'
    same "$(tail -n 1 out)" '<11><12><13><11>'
}

test_gdb_on_the_driver_breaks_in_the_allocator() {
    needs_no_emulator
    needs gdb
    trace t.rep 'a 0 11'
    cp "$BUMP" mm.c
    exits 0 gdb -batch -ex 'break mm_malloc' -ex 'run -f t.rep' -ex 'print size + 1000' "$MDRIVER"
    has out '= 1011'
}

test_conformance_holds_for_our_allocators() {
    for allocator in "$ROOT/mm.c" explicit buddy simple tlsf; do
        # shellcheck disable=SC2086
        mdriver 0 --conformance --mm "$allocator" --heap 16M $SANITIZE
        has out '11 of 11 cases hold'
    done
}

# case_is CASE RESULT: in the table of --conformance.
case_is() {
    grep -F "$1" out | grep -q "  $2" || die "$1 is not shown as $2"
}

# nonconforming CASE HOOK: the example allocator with that slip breaks that case.
nonconforming() {
    hooked "$ROOT/tests/submissions/wrapper/mm.c" mm.c "WRAPPED=\"$ROOT/mm.c\"" "$2"
    mdriver 1 --conformance --heap 16M --bits 64
    case_is "$1" FAILS
    case_is recovery ok
}

slow_conformance_notices_each_slip() {
    nonconforming 'free(NULL)' 'ON_FREE=((volatile char *)p)[-1]'
    has out "mm.c:$(line_of ON_FREE mm.c) in mm_free()"
    nonconforming 'malloc(0)' 'ON_MALLOC=if (size == 0) return mem_heap_lo()'
    nonconforming 'realloc(NULL' 'ON_REALLOC=if (!p) return NULL'
    nonconforming 'realloc(p, 0)' 'ON_REALLOC=if (size == 0) return NULL'
    nonconforming 'failed realloc' 'ON_REALLOC=void *q = sound_realloc(p, size); if (size && !q) sound_free(p); return q'
    nonconforming SIZE_MAX 'ON_MALLOC=size += 16' # which wraps around
    nonconforming 'calloc zeroes' 'ON_CALLOC=if (size && count <= (size_t)-1 / size) return sound_malloc(count * size)'
    nonconforming 'calloc overflow' 'ON_CALLOC=return sound_calloc(1, count * size)'
    mdriver 1 --conformance --mm "$BUMP" --heap 16M --bits 64
    case_is recovery FAILS
    mdriver 1 --conformance --mm "$ROOT/tests/submissions/dialects/no-realloc" --bits 64 --call-limit 100
    case_is 'realloc(NULL' skipped
}
