# shellcheck shell=sh
# What the shared allocator tests do not reach in hybrid: slabs, full lists and huge blocks.

# shellcheck source=/dev/null
. "$ROOT/tests/phases.sh"

slow_its_invariants_hold_through_changing_phases() {
    for seed in 1 2; do phases $seed 6000; done
    for align in 8 16; do
        # shellcheck disable=SC2086
        mdriver 0 --mm hybrid --check -D --poison --bits 64 --align $align $SANITIZE \
            --define LATE_FREES=100 --define FLUSH_STEP=50 --define REPEATS=2 1.rep 2.rep
    done
}

test_long_runs_are_valid_at_both_word_sizes() {
    needs_32_bits
    phases 3 120000
    mdriver 0 compare --mm hybrid --check --poison --bits 32,64 --align 8,16 3.rep
}

# A tagged block of 32 bytes takes 40, which would be 80%.
test_a_common_size_loses_its_tags() {
    seq 5000 | sed 's/.*/a & 32/' >t.rep
    mdriver 0 --mm hybrid -c t.rep --json
    holds "$(json utilization) > 0.95"
}

# The slot that was freed last is on no list yet, when a request for its size needs a new slab.
test_no_slot_is_lost_to_a_flush_for_a_new_slab() {
    awk 'BEGIN {
        for (i = 0; i < 600; i++) print "a", 5000 + i, 16
        for (i = 0; i < 50; i++) {
            for (j = 0; j < 8; j++) print "a", 1000 + j, 100 + 8 * j
            print "a", 2000, 16
            for (j = 0; j < 8; j++) print "f", 1000 + j
            print "f", 2000
            for (j = 0; j < 9; j++) print "a", 10000 + 9 * i + j, 16
        } }' >t.rep
    mdriver 0 --mm hybrid --check -D t.rep
}

# In turn with the small ones, the 300s would leave holes that no 600 fits: 200,000 of 356,000 is 56%.
test_small_blocks_do_not_part_the_holes_of_larger_ones() {
    { seq 500 | sed 's/.*/a & 100\na 1&000 300/' && seq 500 | sed 's/.*/f 1&000/' &&
        seq 250 | sed 's/.*/a 2&000 600/'; } >t.rep
    mdriver 0 --mm hybrid -c t.rep --json
    holds "$(json utilization) > 0.8"
}

test_the_worst_call_does_not_grow_with_the_heap() {
    for blocks in 20000 200000; do
        { seq $blocks | sed 's/.*/a & 20/' && seq $blocks | sed 's/^/f /' && echo "a 0 $((blocks * 20))"; } >t.rep
        mdriver 0 --mm hybrid --meter work --json -f t.rep
        holds "$(json utilization) > 0.8"
        mv out $blocks.json
    done
    holds "$(json traces.0.worst_call 200000.json) < 2 * $(json traces.0.worst_call 20000.json)"
}

test_it_plays_by_the_students_rules() {
    mdriver 0 --mm hybrid --conformance --max-globals 128
    mdriver 0 export hybrid -o mm.c
    mdriver 0 --meter work --max-globals 128 -f "$ROOT/traces/jq.rep"
}

test_a_shared_library_is_a_contestant_for_speed_only() {
    needs_no_emulator
    mkdir 'a folder'
    echo 'static char pool[1 << 20], *top = pool; int puts(const char *);
        void *malloc(unsigned long n) { return top += 64; } void free(void *p) { puts("ours"); }' >own.c
    "${CC:-cc}" -w -shared -fPIC -o 'a folder/own.so' own.c
    trace t.rep 'a 0 8' 'f 0'
    mdriver 0 compare --mm 'a folder/own.so' --json t.rep
    same "$(json 0.utilization) $(json 0.traces.0.output | head -c 4)" 'null ours'
    holds "$(json 0.speed_ratio) > 0"
    mdriver 2 compare --mm "$UNIT" t.rep
    has err 'defines malloc'
}
