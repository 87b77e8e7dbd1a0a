# shellcheck shell=sh
# mdriver profile, and how a score has moved.

# explicit's blocks have a header of 4 bytes, and at 64 bits are at least 24.
profile() {
    mdriver 0 profile --mm explicit --bits 64 --footers free --grow 0 --json "$@"
}

# costs KIND BYTES: the first finding is of that kind, and worth that many bytes of the heap.
costs() {
    same "$(json findings.0.kind)" "$1"
    payload=$(json traces.0.peak_payload) heap=$(json traces.0.heap_bytes)
    near "$(json findings.0.points)" "60 * $payload / ($heap - $2) - 60 * $payload / $heap" 0.3
}

# Two holes of 1,008 bytes, and then a request that needs both.
test_unmerged_neighbours_and_scattered_holes_are_told_apart() {
    trace t.rep 'a 0 1004' 'a 1 1004' 'a 2 20' 'f 0' 'f 1' 'a 3 2012'
    profile --coalesce never -f t.rep
    costs unmerged 2016
    same "$(json findings.0.op)" 6
    has out '2 free neighbours from heap+0x'
    trace t.rep 'a 0 1004' 'a 2 20' 'a 1 1004' 'a 4 20' 'f 0' 'f 1' 'a 3 2012'
    profile --coalesce never -f t.rep
    costs fragmentation 2016

    # Its block of 2,016 bytes would do, but it is taken whole.
    trace t.rep 'a 0 2012' 'f 0' 'a 1 1004' 'a 2 1004'
    profile --split never -f t.rep
    costs unsplit 1008
}

test_a_needless_move_is_found() {
    trace t.rep 'a 0 1004' 'r 0 2012'
    profile --realloc copy -f t.rep
    costs realloc-moved 1008
    has out 'was the last, and lacked only 1008 bytes'
}

test_tags_padding_and_growth_have_their_own_findings() {
    awk 'BEGIN { for (i = 0; i < 100; i++) print "a", i, 28 }' >t.rep
    profile --footers all -f t.rep
    costs headers '100 * 8'
    near "$(json profiles.0.ceiling)" '28 / 40' 0.0001
    awk 'BEGIN { for (i = 0; i < 100; i++) print "a", i, 4 }' >t.rep
    profile --grow 64K -f t.rep
    costs growth-step '(65536 - 2400)'
    same "$(json findings.1.kind)" minimum-block
}

# Before each search the list has 50 holes, all too small. The end marker is no block.
test_blocks_visited_and_the_worst_call_are_counted() {
    awk 'BEGIN { for (i = 0; i < 100; i++) print "a", i, 20; for (i = 0; i < 100; i += 2) print "f", i
                 for (i = 100; i < 200; i++) print "a", i, 100 }' >t.rep
    profile --coalesce never -f t.rep
    near "$(json profiles.0.malloc_visits)" '(100 * 0 + 100 * 50) / 200' 1
    holds "$(json profiles.0.worst_op) > 150"
}

test_the_hot_line_is_named_and_freed_space_that_is_never_used() {
    awk 'BEGIN { for (i = 0; i < 40; i++) print "a 0 1000\nf 0" }' >t.rep
    bump_with mm.c 'ON_MALLOC=for (volatile int i = 0; i < 5000; i++)'
    mdriver 0 profile -f t.rep --bits 64 --json
    same "$(json lines.0.source) $(json lines.0.function)" "mm.c:$(line_of ON_MALLOC mm.c) mm_malloc"
    same "$(json lines.0.text) $(json functions.0.function)" 'ON_MALLOC; mm_malloc'
    holds "$(json lines.0.share) > 0.98"
    same "$(json findings.0.kind)" fit-missed
    mdriver 0 profile -f t.rep --bits 64
    same "$(grep -o '^Where the [a-z]*' out | xargs)" 'Where the space Where the work'
}

test_a_failing_allocator_gets_its_failure_and_libc_is_refused() {
    trace t.rep 'a 0 16' 'f 0'
    mdriver 1 profile --mm "$BUMP" --define 'ON_FREE=abort()' --bits 64 -f t.rep --json
    same "$(json traces.0.verdict)" crash
    absent findings
    mdriver 2 profile --mm libc -f t.rep
    has err 'no source'
}

# bump.c's heaps are 96 and 32 bytes, for 64 and 16. With 32 more, utilization falls from 2/3 and
# 1/2 to 1/2 and 1/4, which is 5 and 7.5 points.
test_a_changed_file_is_shown_how_its_score_moved() {
    trace a.rep 'a 0 16' 'a 1 48'
    trace b.rep 'a 0 16'
    set -- --meter work --work-per-op 1000 --bits 64 a.rep b.rep
    bump_with mm.c
    cp mm.c old.c
    for _ in first unchanged; do
        mdriver 0 "$@"
        lacks out 'Since the last'
    done
    bump_with mm.c 'ON_INIT=mem_sbrk(32)'
    for other in --json --check '--utilization-points 50'; do
        # shellcheck disable=SC2086
        mdriver 0 "$@" $other
        lacks out 'Since the last'
    done
    mdriver 0 "$@"
    has out 'Since the last version of mm.c: -12.5 points'
    same "$(grep -o -e '-[0-9.]*  .\.rep' out | xargs)" '-7.5 b.rep -5.0 a.rep'
    same "$(tail -n 1 out | cut -c 1-10) $(find . -newer mm.c -type f | sort | xargs)" 'Perf index ./err ./out'
    mdriver 0 compare --mm mm.c,old.c "$@"
    same "$(awk '$1 ~ /rep$/ { print $1, $NF }' out | xargs)" 'a.rep 5.0 b.rep 7.5'
}

test_a_loop_that_is_inlined_keeps_its_own_line() {
    cat - "$BUMP" >mm.c <<'END'
static volatile int turns;
static inline void dawdle(void)
{
    for (turns = 0; turns < 500; turns++)
        continue;
}
#define ON_MALLOC dawdle()
END
    mdriver 0 trace gen uniform --ops 200 -o t.rep
    mdriver 0 profile --mm mm.c --bits 64 --json -f t.rep
    same "$(json lines.0.function)" dawdle
}

# A block of 16 + 16 bytes gives 50% utilization, and so loses 30 of 100 points: 12 of these 40.
test_a_course_has_one_scale() {
    trace t.rep 'a 0 16'
    printf '%s\n' 'performance-points = 40' 'correctness-points = 10' 'reference = 1' 'bits = 64' >course.conf
    mdriver 0 --mm "$BUMP" -f t.rep
    has out 'Utilization cost the most: 12.0 points'
    has out '= 38.00/50'
    mdriver 0 profile --mm "$BUMP" -f t.rep
    has out ': 38.0 points, with its speed timed by the clock'
    has out '50.0% utilization costs 12.0 points'
}
