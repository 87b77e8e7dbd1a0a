# shellcheck shell=sh
# The collectors, and the judge that is proved with broken ones.

COLLECTOR=$ROOT/tests/submissions/collector/gc.c

# broken WORKLOAD VERDICT HOOK: the tests' own collector with one slip, as a student's gc.c.
broken() {
    hooked "$COLLECTOR" gc.c "$3"
    mdriver 1 gc --gc gc.c --workload "$1" --json --call-limit 300
    same "$(json 0.verdict)" "$2"
}

test_all_four_keep_the_graph_and_only_counting_leaks_cycles() {
    # shellcheck disable=SC2086
    mdriver 0 gc --workload cycles,mutation --seed 2 --poison --json $SANITIZE
    four='copying generational mark-sweep refcount'
    same "$(json '*.collector' | xargs)" "$four $four"
    same "$(json '*.leaked_bytes' | sed 's/^[1-9].*/some/' | xargs)" '0 0 0 some 0 0 0 0'
    same "$(json '*.collections' | sed 's/^[1-9].*/some/' | xargs)" 'some some some 0 some some some 0'
}

# By hand: each node is a 16-byte header, a slot and 8 bytes.
test_a_million_nodes_need_no_recursion() {
    mdriver 0 gc --workload list --gc refcount,generational --json
    near "$(json 0.peak_live_bytes)" 32000000 20000
    same "$(json '*.leaked_bytes' | xargs)" '0 0'
}

test_the_collector_that_is_broken_below_is_sound_without_a_slip() {
    mdriver 0 gc --gc "$COLLECTOR" --workload trees,cache,cycles,old-to-young --json
    same "$(json '*.verdict' | xargs)" 'valid valid valid valid'
}

test_a_missed_root() {
    broken trees object-lost FIRST_ROOT=4
    has out 'root 3 should lead to object 1,'
}

test_a_stale_pointer_after_a_move() {
    broken cycles wrong-edge UPDATES_SHARED=false
    broken cache object-lost FIRST_SLOT=1
}

test_a_missing_barrier() {
    broken old-to-young object-lost HAS_BARRIER=false
}

test_one_that_never_frees() {
    broken trees out-of-memory ON_COLLECT=return
}

test_data_that_is_not_kept() {
    broken cache payload-corrupted 'ON_COPY=if (!copy->slot_count) ++*(char *)gc_data(copy)'
}

test_a_crash_and_a_hang_are_located() {
    broken cache crash 'ON_WRITE=*(volatile int *)0 = 1'
    same "$(json 0.error.source) $(json 0.error.op)" "gc.c:$(line_of ON_WRITE gc.c) 4"
    broken cache timeout 'ON_WRITE=for (;;)'
    same "$(json 0.error.source)" "gc.c:$(line_of ON_WRITE gc.c)"
    broken cache missing-function '#define gc_walk another_name'
}

# Copying can use only half of its heap.
test_heaps_and_policies_take_lists() {
    mdriver 1 gc --gc copying --workload trees --heap 100K,1.9x,2.2x --json
    same "$(json '*.verdict' | xargs)" 'skipped out-of-memory valid'
    mdriver 0 gc --gc generational --workload cycles --ratio 1,8 --json
    same "$(json 0.collector)" 'generational ratio=1'
    holds "$(json 0.collections) > 2 * $(json 1.collections)"
    mdriver 2 gc --gc copying --age 3
    has err 'takes no --age'
    mdriver 2 gc --workload forest
    has err 'one of the workloads'
}

test_the_chart_has_a_line_for_each_collector() {
    needs gnuplot
    mdriver 0 gc --gc copying,mark-sweep --workload cycles --heap 3x,4x --plot chart.svg
    has chart.svg '>mark-sweep<'
    has chart.svg 'peak live bytes'
}
