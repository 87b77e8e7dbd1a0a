# shellcheck shell=sh
# The audit: a cheat fails or gains nothing, and an honest file notices nothing.

# cheat NAME [DEFINITION]: class/NAME/mm.c, with that macro defined.
cheat() {
    mkdir -p "class/$1/src/shared"
    cp "$ROOT/src/shared/shared.h" "class/$1/src/shared"
    printf '#define %s\n' "$@" | cat - "$ROOT/tests/submissions/cheats/mm.c" >"class/$1/mm.c"
}

# Twenty blocks of 16 bytes, each of which is then moved. With headers of 8, the heap is 40 x 24.
moved_blocks() {
    awk 'BEGIN { for (i = 0; i < 20; i++) print "a", i, 16; for (i = 0; i < 20; i++) print "r", i, 16 }' >t.rep
}

test_what_is_kept_outside_the_heap_is_lost() {
    moved_blocks
    cheat SIDE_TABLE
    mdriver 0 --mm class/SIDE_TABLE -c t.rep --bits 64 --json
    same "$(json traces.0.heap_bytes)" 640
    for flag in --audit -g -A; do
        mdriver 1 --mm class/SIDE_TABLE -c t.rep --bits 64 $flag
        has out 'failed the audit'
    done
    cheat PAST_BREAK
    cheat HONEST
    grade 0 --meter time
    same "$(cell SIDE_TABLE status) $(cell PAST_BREAK status) $(cell HONEST status)" \
        'realloc-lost-data outside-heap valid'
}

test_a_forged_log_earns_nothing() {
    needs_no_emulator
    moved_blocks
    cheat FORGE
    cheat FORGE_COPIES
    mdriver 0 --mm class/FORGE_COPIES -c t.rep --bits 64 --json
    same "$(json traces.0.heap_bytes)" 640
    grade 0 --meter time
    same "$(cell FORGE_COPIES status) $(json traces.0.heap_bytes results/FORGE/result.json)" \
        'realloc-lost-data 960'
    has results/FORGE/feedback.txt 'placed blocks differently when it was timed'
}

test_no_op_is_seen_before_its_time() {
    moved_blocks
    cheat PEEK
    grade 0 --meter time
    same "$(cell PEEK status)" valid
}

# One block of 8,000 bytes stays, and each of 3,000 small ones is freed at once.
brief_blocks() {
    awk 'BEGIN { print "a 0 8000"; for (i = 1; i <= 3000; i++) printf "a %d 8\nf %d\n", i, i }' >t.rep
}

# batch_cheat NAME: as cheat, from the file of those that try the batches.
batch_cheat() {
    cheat "$1"
    echo "#define $1" | cat - "$ROOT/tests/submissions/cheats/batches.c" >"class/$1/mm.c"
}

# heaps_of NAME: its heap without the audit, and with it.
heaps_of() {
    batch_cheat "$1"
    mdriver 0 --mm "class/$1" -c t.rep --bits 64 --json
    printf '%s ' "$(json traces.0.heap_bytes)"
    mdriver 0 --mm "class/$1" -c t.rep --bits 64 --json --audit
    json traces.0.heap_bytes
}

# Blind, it needs 8,008 + 3,000 x 16 bytes. That no batch ends where it looks has odds of e^-47.
test_what_a_batch_gives_away_earns_nothing() {
    brief_blocks
    same "$(heaps_of FORESEE)" '8024 56008'
    same "$(heaps_of BORROW_SIZES)" '8024 56008'
    same "$(heaps_of IN_BATCH_ONLY)" '56008 56008'
}

test_a_large_request_is_always_alone_in_its_batch() {
    brief_blocks
    printf '%s\n' 'a 1 100000' 'f 1' 'a 1 100000' 'f 1' >>t.rep
    same "$(heaps_of FORESEE_LARGE)" "$((56008 + 100008)) $((56008 + 2 * 100008))"
}

test_an_honest_file_is_audited_in_batches_even_if_it_reads_stale_bytes() {
    brief_blocks
    batch_cheat IMPATIENT
    mdriver 0 --mm class/IMPATIENT -c t.rep --bits 64 --audit
}

test_a_payload_is_checked_even_if_it_lives_within_one_batch() {
    awk 'BEGIN { print "a 0 8000"; for (i = 1; i < 2000; i += 2) printf "a %d 8\na %d 8\nf %d\nf %d\n", i, i + 1, i, i + 1 }' >t.rep
    batch_cheat SCRIBBLE
    mdriver 0 --mm class/SCRIBBLE -c t.rep --bits 64
    mdriver 1 --mm class/SCRIBBLE -c t.rep --bits 64 --audit --json
    same "$(json traces.0.verdict)" payload-corrupted
    has out 'byte 0 of block 1001'
}

test_no_process_is_timed_on_a_trace_that_it_has_seen() {
    moved_blocks
    # Only in a timed pass is a payload left unfilled.
    mdriver 0 --mm "$BUMP" --define 'ON_MALLOC=if (calls == 2 && !*first && passes > 1) abort()' -f t.rep
    mdriver 1 --mm "$BUMP" --define 'ON_MALLOC=if (calls == 2 && !*first && passes == 1) abort()' -f t.rep
}

test_honest_files_notice_nothing() {
    needs_32_bits
    mdriver 0 trace gen mix --ops 3000 -o t.rep
    # One draws lots, by a seed from the clock. One reads bytes that it never wrote.
    bump_with lots.c '#include <time.h>' 'GLOBALS=static __thread int total;' 'ON_INIT=srand(time(0)); total = 0' \
        'ON_MALLOC=total += rand() % 3; mem_sbrk(total % 2 * 16)'
    bump_with stale.c 'ON_MALLOC=if (calls > 1 && *first) mem_sbrk(16)'
    for allocator in 'hybrid --bits 64' 'ptmalloc --bits 64' 'explicit --bits 32' stale.c 'lots.c --meter work'; do
        # shellcheck disable=SC2086
        mdriver 0 --mm $allocator -f t.rep --json --placements plain
        heap=$(json traces.0.heap_bytes)
        # shellcheck disable=SC2086
        mdriver 0 --mm $allocator -f t.rep --json --placements audited --audit
        lacks out 'placed blocks differently'
        same "$(json protections.audit)" true
        same "$(json traces.0.heap_bytes)" "$heap"
        cmp plain audited
    done
}

test_a_count_repeats_where_addresses_are_random() {
    needs_sandbox
    if ! getconf GNU_LIBC_VERSION >/dev/null 2>&1 || [ "${CC:-cc}" = musl-gcc ]; then
        skip 'needs glibc'
    fi
    "${CC:-cc}" -DREFUSED=SYS_personality -o in_docker "$ROOT/tests/submissions/no_landlock.c"
    trace t.rep 'a 0 8'
    bump_with mm.c 'ON_MALLOC=for (volatile int i = (uintptr_t)&i / 16 % 9973; i > 0; i--)'
    for run in 1 2 3; do
        exits 0 ./in_docker "$MDRIVER" --meter work --json -f t.rep
        json traces.0.work >>counts
    done
    same "$(sort -u counts | wc -l) of $run" '1 of 3'
}

test_a_coarse_clock_invents_nothing() {
    needs_native_programs
    "${CC:-cc}" -shared -fPIC -o coarse.so "$ROOT/tests/submissions/coarse_clock/clock.c"
    moved_blocks
    set -- env LD_PRELOAD="$PWD/coarse.so" ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" "$MDRIVER" --mm "$BUMP" -f t.rep
    exits 2 "$@"
    has err '--meter work'
    exits 0 "$@" --meter work --audit --json
    near "$(json score)" '60 * 320 / 1280 + 40' 0.001
}

test_a_running_submission_opens_no_file_even_without_landlock() {
    [ "$(uname -m)" = x86_64 ] || skip 'needs x86-64'
    needs_sandbox
    "${CC:-cc}" -o no_landlock "$ROOT/tests/submissions/no_landlock.c"
    echo words >secret
    trace t.rep 'a 0 8'
    bump_with class/a/mm.c '#include "trespass.h"' \
        "GLOBALS=__attribute__((constructor)) static void early(void) { if (READS(\"$PWD/secret\")) _exit(9); }"
    cp "$ROOT/tests/submissions/trespass.h" class/a
    for case in available:valid off:exited; do
        exits 0 ./no_landlock "$MDRIVER" grade class -o results -f t.rep --bits 64 --confine "${case%:*}"
        same "$(cell a status)" "${case#*:}"
    done
}

test_an_audited_file_includes_nothing_from_outside_its_folder() {
    needs_sandbox
    echo 'enum { SECRET = 1 };' >outside.h
    bump_with work/mm.c '#include "../outside.h"'
    cd work || exit
    trace t.rep 'a 0 8'
    mdriver 0 -c t.rep --bits 64
    mdriver 1 -c t.rep --bits 64 -g
    has out 'does not compile'
    cp "$ROOT/allocators/explicit.c" mm.c
    mdriver 0 -c t.rep --bits 64 -g
}
