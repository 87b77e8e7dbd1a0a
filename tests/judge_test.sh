# shellcheck shell=sh
# What the judge catches. In bump.c, `a 0 100` lands at offset 16 and leaves a heap of 128 bytes.

three_blocks() {
    trace t.rep 'a 0 100' 'a 1 20' 'a 2 8' 'f 1' 'f 0' 'f 2'
}

test_utilization_is_peak_payload_over_peak_heap() {
    three_blocks
    planted valid NOTHING --placements placed
    same "$(json traces.0.peak_payload) $(json traces.0.heap_bytes)" "128 208"
    near "$(json utilization)" '128 / 208' 1e-6
    same "$(tr '\n' ' ' <placed)" "16 144 192 - - - "
    same "$(json score)" null
}

test_a_shrunken_heap_is_charged_for_its_peak() {
    three_blocks
    planted valid 'ON_FREE=if (calls == 6) mem_sbrk(-208)'
    same "$(json traces.0.heap_bytes)" 208
}

test_shrinking_the_heap_under_a_live_block_fails() {
    three_blocks
    planted outside-heap 'ON_FREE=if (calls == 4) mem_sbrk(-32)'
    same "$(json traces.0.error.op)" 4
    has out 'block 2 (8 bytes'
}

test_alignment_follows_the_flag() {
    three_blocks
    planted valid 'ON_INIT=mem_sbrk(8)'
    planted misaligned 'ON_INIT=mem_sbrk(8)' --align 16
    planted misaligned 'ON_INIT=mem_sbrk(4)'
}

test_every_kind_of_overlap_is_caught() {
    # Block 0 covers offsets 16 to 115. Block 1 is moved to: its start, its inside, its last bytes.
    three_blocks
    for offset in 0 40 96; do
        planted overlap "ON_MALLOC=if (calls == 2) p = first + $offset"
        same "$(json traces.0.error.op) $(json traces.0.error.trace_line)" "2 2"
    done
    # Over its first bytes, and over all of it.
    planted overlap 'ON_MALLOC=if (calls == 2) p = first - 16'
    trace t.rep 'a 0 8' 'a 1 400'
    planted overlap 'ON_MALLOC=if (calls == 2) p = first - 16'
}

test_blocks_may_touch() {
    trace t.rep 'a 0 16' 'a 1 16'
    planted valid 'ON_MALLOC=if (calls == 2) p = first + 16'
}

test_a_payload_must_end_inside_the_heap() {
    trace t.rep 'a 0 17'
    planted valid 'ON_MALLOC=p += 8'
    planted outside-heap 'ON_MALLOC=p += 16'
    planted outside-heap 'ON_MALLOC=p -= 24'
}

test_any_payload_byte_is_checked_before_a_free_and_at_the_end() {
    trace t.rep 'a 0 70000' 'a 1 8' 'f 0'
    for byte in 0 16381 69999; do
        planted payload-corrupted "ON_MALLOC=if (calls == 2) first[$byte]++"
        has out 'noticed later, at t.rep:3'
        has out "byte $byte of block 0"
    done
    trace t.rep 'a 0 100' 'a 1 8' 'f 1'
    planted payload-corrupted 'ON_FREE=first[99]++'
}

test_data_from_another_block_or_offset_is_not_mistaken_for_its_own() {
    trace t.rep 'a 0 64' 'a 1 64' 'a 2 8' 'f 0'
    planted payload-corrupted 'ON_MALLOC=if (calls == 3) memcpy(first, first + 80, 64)'
    planted payload-corrupted 'ON_MALLOC=if (calls == 3) memmove(first, first + 8, 56)'
}

test_realloc_must_keep_the_last_byte() {
    trace t.rep 'a 0 100' 'r 0 200'
    planted realloc-lost-data 'COPIED=kept - 1'
    trace t.rep 'a 0 100' 'r 0 50'
    planted realloc-lost-data 'COPIED=kept - 1'
}

test_poison_exposes_a_calloc_that_counts_on_fresh_memory() {
    trace t.rep 'c 0 100'
    planted valid NOTHING
    planted calloc-not-zeroed NOTHING --poison
}

test_writes_around_the_heap_are_caught() {
    three_blocks
    for place in 'mem_heap_hi() + 1' 'mem_heap_hi() + 2000' 'mem_heap_hi() + 9000' \
        'mem_heap_lo() - 1'; do
        planted outside-heap "ON_FREE=*(volatile char *)($place) = 0"
    done
}

test_the_checker_runs_only_with_deep_checking() {
    three_blocks
    planted valid 'SOUND=calls < 4'
    planted checker-failed 'SOUND=calls < 4' -D
    same "$(json traces.0.error.op)" 4
}

test_deep_checking_finds_damage_in_the_op_that_did_it() {
    three_blocks
    planted payload-corrupted 'ON_MALLOC=if (calls == 2) first[5]++' -D
    same "$(json traces.0.error.op)" 2
}

test_check_mode_replays_twice_in_one_process() {
    three_blocks
    planted overlap 'ON_MALLOC=if (passes > 1) p = first'
}

test_the_worst_pass_counts() {
    three_blocks
    planted valid 'ON_INIT=mem_sbrk(passes == 2 ? 160 : 0)'
    same "$(json traces.0.heap_bytes)" 368
    mdriver 0 --mm "$BUMP" --define 'ON_MALLOC=if (calls == 2 && !*first) mem_sbrk(320)' --json -f t.rep
    same "$(json traces.0.heap_bytes)" 528
}

# A timed pass is one in which the first payload is left unfilled.
test_timed_passes_are_judged() {
    three_blocks
    mdriver 1 --mm "$BUMP" --define 'ON_MALLOC=if (calls == 2 && !*first) p = first' --json -f t.rep
    same "$(json traces.0.verdict) $(json score)" "overlap 0"
    trace t.rep 'a 0 100' 'r 0 200'
    mdriver 1 --mm "$BUMP" --define 'COPIED=first[0] && first[1] ? kept : 0' --json -f t.rep
    same "$(json traces.0.verdict)" realloc-lost-data
}

test_a_crash_or_exit_costs_one_trace() {
    three_blocks
    trace short.rep 'a 0 8'
    for case in 'crash *(volatile int *)0 = 1' 'crash abort()' 'exited exit(0)' 'exited _exit(3)'; do
        planted "${case%% *}" "ON_FREE=${case#* }" -f short.rep
        same "$(json traces.1.verdict) $(json traces.0.error.trace_line)" "valid 4"
    done
}

test_a_call_that_spins_is_a_hang() {
    three_blocks
    planted timeout 'ON_FREE=for (;;)' --bits 64
    has out 'mm_free did not return'
}

slow_a_call_that_sleeps_is_a_hang() {
    three_blocks
    planted timeout 'ON_FREE=for (;;) pause()' --bits 64
    same "$(json traces.0.error.op)" 4
}

test_a_slow_allocator_runs_out_of_its_seconds() {
    awk 'BEGIN { for (i = 0; i < 20000; i++) print "a", i, 8 }' >t.rep
    planted timeout 'ON_MALLOC=for (volatile int i = 0; i < 9000000; i++)' -s 1 --bits 64
    has out 'too slow'
}

test_null_is_out_of_memory_and_says_whether_sbrk_refused() {
    three_blocks
    planted out-of-memory 'ON_MALLOC=p = NULL'
    has out 'refused it nothing'
    planted out-of-memory NOTHING --heap 200
    has out 'mem_sbrk refused it'
    same "$(json traces.0.error.op)" 3
    planted out-of-memory 'ON_INIT=return -1'
    has out 'mm_init'
}

test_an_unscored_trace_that_cannot_fit_is_skipped() {
    trace huge.rep 0 1 2 0 'a 0 84000000000000000' 'f 0'
    trace t.rep 'a 0 16'
    mdriver 0 --mm "$BUMP" --json huge.rep t.rep
    same "$(json 'traces.*.verdict' | xargs)" 'skipped valid'
    near "$(json utilization)" 0.5 1e-6
}

test_a_shared_library_is_checked_like_any_allocator() {
    needs_no_emulator
    trace t.rep 'a 0 400' 'a 1 400' 'r 1 800' 'f 0' 'f 1'
    for case in valid:NOTHING overlap:ROOM=size/2 misaligned:HEADER=20 realloc-lost-data:COPIED=399 \
        payload-corrupted:DAMAGE=1; do
        "${CC:-cc}" -shared -fPIC -fno-builtin -D"${case#*:}" "$ROOT/tests/submissions/library/malloc.c" -o lib.so
        [ "${case%:*}" = valid ] && status=0 || status=1
        mdriver "$status" --mm ./lib.so -c t.rep --json
        same "$(json traces.0.verdict)" "${case%:*}"
    done
}
