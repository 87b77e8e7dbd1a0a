# shellcheck shell=sh
# What the shared allocator tests do not reach in sweep: slabs, short batches and huge blocks.

# shellcheck source=/dev/null
. "$ROOT/tests/phases.sh"

slow_its_invariants_hold_through_changing_phases() {
    for seed in 1 2 3; do phases $seed 6000; done
    for align in 8 16; do
        # shellcheck disable=SC2086
        mdriver 0 --mm sweep --check -D --poison --bits 64 --align $align $SANITIZE \
            --define BATCH=16 --define SLAB_WORTH=16 --define SLAB_SHARE=100000 ./?.rep
        lacks out Warning:
    done
}

test_long_runs_are_valid_at_both_word_sizes() {
    needs_32_bits
    phases 3 120000
    mdriver 0 compare --mm sweep --check --poison --bits 32,64 --align 8,16 3.rep
}

# A tagged block of 24 bytes takes 32, which would be 75%. A slab of 1,024 holds 42 slots.
test_a_common_size_loses_its_tags_unless_slabs_are_off() {
    seq 9000 | sed 's/.*/a & 24/' >t.rep
    mdriver 0 --mm sweep -c t.rep --json
    holds "$(json utilization) > 0.95"
    mdriver 0 --mm sweep --define SLOT_MOST=0 -c t.rep --json
    near "$(json utilization)" 0.75 0.02
}

# Without a sweep, the last request would double the heap.
test_a_sweep_saves_the_heap_from_growing() {
    { seq 6000 | sed 's/.*/a & 22/' && seq 6000 | sed 's/^/f /' && echo 'a 0 132000'; } >t.rep
    mdriver 0 --mm sweep --json -c t.rep
    holds "$(json utilization) > 0.85"
}

test_the_worst_call_does_not_grow_with_the_heap() {
    for blocks in 40000 400000; do
        { seq $blocks | sed 's/.*/a & 22/' && seq 1 2 $blocks | sed 's/^/f /' && echo "a 0 $blocks"; } >t.rep
        mdriver 0 --mm sweep --meter work --json -f t.rep
        mv out $blocks.json
    done
    holds "$(json traces.0.worst_call 400000.json) < 2 * $(json traces.0.worst_call 40000.json)"
}

# The idle blocks are too few for a sweep to be due, but the heap has no other room.
test_a_full_heap_is_swept_before_a_request_fails() {
    { seq 3 | sed 's/.*/a & 300/' && printf '%s\n' 'a 4 64000' 'f 1' 'f 2' 'f 3' 'a 5 800'; } >t.rep
    mdriver 0 --mm sweep --heap 64K -D -c t.rep
}

test_it_plays_by_the_students_rules() {
    mdriver 0 --mm sweep --conformance
    mdriver 0 export sweep -o mm.c
    mdriver 0 --meter work --audit -f "$ROOT/traces/jq.rep"
}
