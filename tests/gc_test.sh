# shellcheck shell=sh
# The collectors, and the judge that is proved with broken ones.

# broken COLLECTOR WORKLOAD VERDICT SED: a copy of a built-in with one slip, as a student's gc.c.
broken() {
    sed "$4" "$ROOT/collectors/$1.c" >gc.c
    ! cmp -s gc.c "$ROOT/collectors/$1.c" || die "the slip changed nothing: $4"
    mdriver 1 gc --gc gc.c --workload "$2" --json --call-limit 300
    same "$(field verdict)" "$3"
}

test_all_four_keep_the_graph_and_only_counting_leaks_cycles() {
    # shellcheck disable=SC2086
    mdriver 0 gc --workload cycles,mutation --seed 2 --poison --json $SANITIZE
    same "$(fields collector | head -n 4 | xargs)" 'copying generational mark-sweep refcount'
    same "$(fields leaked_bytes | sed 's/^[1-9].*/some/' | xargs)" '0 0 0 some 0 0 0 0'
    same "$(fields collections | sed 's/^[1-9].*/some/' | xargs)" 'some some some 0 some some some 0'
}

# By hand: each node is a 16-byte header, a slot and 8 bytes.
test_a_million_nodes_need_no_recursion() {
    mdriver 0 gc --workload list --gc refcount,generational --json
    near "$(field peak_live_bytes)" 32000000 20000
    same "$(fields leaked_bytes | xargs)" '0 0'
}

test_a_missed_root() {
    broken copying trees object-lost 's/size_t i = 0; i < GC_ROOTS/size_t i = 4; i < GC_ROOTS/'
    has out 'root 3 should lead to object 1,'
}

test_a_stale_pointer_after_a_move() {
    broken copying cycles wrong-edge 's/\*place = linked(object->link);/;/'
    broken copying cache object-lost 's/size_t i = 0; i < scan->slot_count/size_t i = 1; i < scan->slot_count/'
}

test_a_missing_barrier() {
    broken generational old-to-young object-lost 's/if (is_young(target) && .*/if (0)/'
}

test_one_that_never_frees() {
    broken mark-sweep trees out-of-memory '/space_sweep(unmark)/d'
}

test_data_that_is_not_kept() {
    broken copying cache payload-corrupted 's/^    current.top = current.start;/& idle.top[-1]++, idle.top[-16]++;/'
}

test_a_crash_and_a_hang_are_located() {
    line=$(grep -n 'object->slots\[slot\] = target' "$ROOT/collectors/mark-sweep.c" | cut -d : -f 1)
    broken mark-sweep cache crash "${line}s/.*/*(volatile int *)0 = 1;/"
    same "$(field source) $(field op)" "gc.c:$line 4"
    broken mark-sweep cache timeout "${line}s/.*/for (;;);/"
    same "$(field source)" "gc.c:$line"
    broken mark-sweep cache missing-function 's/^void gc_walk/void walk/'
}

# Copying can use only half of its heap.
test_heaps_and_policies_take_lists() {
    mdriver 1 gc --gc copying --workload trees --heap 100K,1.9x,2.2x --json
    same "$(fields verdict | xargs)" 'skipped out-of-memory valid'
    mdriver 0 gc --gc generational --workload cycles --ratio 1,8 --json
    same "$(field collector)" 'generational ratio=1'
    holds "$(field collections) > 2 * $(fields collections | sed -n 2p)"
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
