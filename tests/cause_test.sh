# shellcheck shell=sh
# A failure is traced to a cause that is confirmed, or else to leads. Bugs that pass are warned of.

# slipped LAYOUT SCRIPT: writes mm.c, a sound allocator as sed leaves it.
slipped() {
    sed "$2" "$ROOT/tests/submissions/layouts/$1/mm.c" >mm.c
    ! cmp -s mm.c "$ROOT/tests/submissions/layouts/$1/mm.c" || die 'the slip changed nothing'
}

# number_of TEXT: the last line of mm.c that holds it.
number_of() {
    grep -nF "$1" mm.c | tail -n 1 | cut -d: -f1
}

test_one_bug_is_one_story_on_many_traces() {
    slipped offsets '/^static void carve/,/^}/s/take_out(bp)//'
    mdriver 1 --mm mm.c --bits 64 --check -f "$ROOT/traces/mix.rep" -f "$ROOT/traces/bash.rep"
    has out 'fails on 2 of 2 traces'
    has out 'in carve()'
    has out '<- the cause'
    has out 'Inferred from the heap: headers of 4 bytes'
    same "$(grep -c 'Next:' out)" 1
}

test_the_cause_is_in_the_json() {
    slipped offsets 's/memcpy(moved, ptr, room)/memcpy(moved, ptr, room - 8)/'
    trace t.rep 'a 0 28' 'r 0 100'
    mdriver 1 --mm mm.c --bits 64 -c t.rep --json
    same "$(json traces.0.error.cause.source)" "mm.c:$(number_of 'room - 8')"
    same "$(json traces.0.error.cause.op)" 2
    has out 'copied 20 bytes'
}

test_a_global_that_is_not_reset_is_named() {
    slipped offsets '/^int mm_init/,/^}/s/first = 0//'
    trace t.rep 'a 0 28' 'a 1 3000' 'a 2 28' 'f 1'
    mdriver 1 --mm mm.c --bits 64 -f t.rep
    has out 'does not reset first'
}

# told KEY FUNCTION WORDS OP...: mm.c fails on the ops, and that part of the error says this.
told() {
    key=$1 function=$2 words=$3
    shift 3
    trace t.rep "$@"
    mdriver 1 --mm mm.c --bits 64 --call-limit 200 -c t.rep --json
    json "traces.0.error.$key.message" >cause
    has cause " in $function() $words"
}

# traced FUNCTION WORDS OP...: the cause is in that function.
traced() {
    told cause "$@"
}

# led FUNCTION WORDS OP...: there is no cause, and the first lead is in that function.
led() {
    told leads.0 "$@"
    absent traces.0.error.cause
}

# The third op grows the heap, merges the new chunk with the free block below, and splits it.
test_a_bad_merge_is_found_before_a_split_hides_it() {
    slipped offsets 's/size += SIZE(bp)/size = SIZE(bp)/'
    traced merge 'began to merge' 'a 0 100' 'a 1 100' 'a 2 3000'
}

test_a_free_block_that_is_too_small_for_two_pointers_is_named() {
    cat >mm.c <<'END'
#include "memlib.h"
#define TAG(p) ((unsigned *)(p))[-1]
static void **first;
int mm_init(void) { first = NULL; return mem_sbrk(8) ? 0 : -1; }
void *mm_malloc(size_t size)
{
    size = (size + 15) / 8 * 8;
    char *p = mem_sbrk(size);
    TAG(p) = TAG(p + size - 4) = size | 1;
    return p;
}
static void list(void **p) { p[0] = first; p[1] = NULL; first = p; }
void mm_free(void *p)
{
    unsigned size = TAG(p) & ~1U;
    if (!size) *(volatile int *)0 = 0;
    TAG(p) = TAG((char *)p + size - 4) = size;
    list(p);
}
END
    traced mm_malloc 'made a block of 16 bytes' 'a 0 40' 'a 1 72' 'f 0' 'a 2 8' 'a 3 40' 'f 2' 'f 3'
}

test_a_realloc_that_copies_its_new_size_is_told_so() {
    slipped offsets 's/memcpy(moved, ptr, room)/memcpy(moved, ptr, size)/'
    trace t.rep 'a 0 28' 'r 0 100'
    mdriver 0 --mm mm.c --bits 64 -D -c t.rep
    has out 'it copies the new size'
    bump_with mm.c 'COPIED=size' 'ON_MALLOC=if (calls == 4) mem_sbrk(-9024), p = first'
    traced mm_realloc 'copied 9,000 bytes' 'a 0 9000' 'a 1 8' 'f 0' 'r 1 9000'
    has cause 'was asked to hold only 8 bytes'
}

test_a_block_that_is_never_marked_is_blamed_on_malloc() {
    slipped offsets 's/^ *carve(bp, need)//'
    traced mm_malloc 'returned the block at heap+0x10' 'a 0 100' 'a 1 100'
}

test_a_pointer_to_a_neighbour_that_is_left_stale_is_traced() {
    slipped chain 's/node->above->below = rest//'
    traced split 'left the block at' 'a 0 400' 'a 1 8' 'f 0' 'a 2 16' 'a 3 300' 'f 2' 'f 1' 'a 4 400'
    has cause 'wrong about its neighbour'
}

test_a_stale_size_of_the_block_below_is_traced() {
    slipped size-below 's/ABOVE(block)->below = block->own//'
    traced merge 'left the block at' 'a 0 42' 'a 1 27' 'a 2 44' 'a 3 35' 'a 4 60' 'a 5 40' 'a 6 244' \
        'a 7 8' 'f 0' 'a 8 14' 'f 6' 'f 8' 'a 9 54' 'f 1'
    has cause 'wrong about its neighbour'
}

test_a_short_copy_is_only_a_lead_where_the_size_may_be_what_is_wrong() {
    slipped chain '/^static node_t .append/,/^}/s/node->room = room//'
    led mm_realloc 'copied 0 bytes' 'a 0 21' 'r 0 100'
}

test_a_needless_null_is_a_lead() {
    slipped offsets 's/bp = grow(need)//'
    led mm_malloc 'got this far, and then returned NULL' 'a 0 100'
}

test_a_global_that_is_never_set_is_a_lead() {
    slipped next-fit 's/rover = prologue//'
    led mm_init 'does not set rover' 'a 0 100'
    mdriver 1 --mm mm.c --bits 64 -c t.rep
    has out 'No cause was confirmed. Places to look:'
    lacks out 'The cause'
}

test_an_end_marker_that_says_free_is_named() {
    slipped heads-in-heap 's/header(bp + size) = 1/header(bp + size) = 0/'
    traced extend_heap 'wrote a tag that says' 'a 0 100'
}

test_a_copy_that_overruns_its_block_is_named() {
    slipped offsets 's/memcpy(moved, ptr, room)/memcpy(moved, ptr, size + 64)/'
    traced mm_realloc 'copied 164 bytes' 'a 0 28' 'a 1 100' 'r 0 100' 'a 2 100'
    mdriver 1 --mm mm.c --bits 64 -c t.rep
    has out 'The proof: with that copy cut to 28 bytes'
}

test_a_free_before_the_copy_is_named() {
    slipped offsets '/^    mm_free(ptr)/d; s/memcpy(moved/mm_free(ptr), &/'
    traced mm_realloc 'copied 28 bytes' 'a 0 28' 'r 0 100'
    has cause 'in merge() wrote over that data'
}

# The prologue's header is at heap+0x4, and holds a size of 8 and a flag.
test_a_hang_shows_the_words_that_it_goes_round() {
    slipped next-fit 's/bp < rover; bp = AFTER(bp)/bp < rover; bp += SIZE(bp) - 8/'
    trace t.rep 'a 0 100' 'a 1 5000'
    mdriver 1 --mm mm.c --bits 64 --call-limit 200 -c t.rep
    has out 'in find_fit() keeps reading heap+0x4'
    grep -Eq 'heap\+0x4 +word +0x9 +written by .* in mm_init' out || die 'the word is not shown'
}

test_a_failed_checker_has_a_story() {
    slipped next-fit 's/TAG(FOOTER(bp)) = rest//'
    echo '_Bool mm_checkheap(int line) { return rover == prologue || TAG(FOOTER(AFTER(rover))) == SIZE(AFTER(rover)); }' >>mm.c
    trace t.rep 'a 0 100'
    mdriver 1 --mm mm.c --bits 64 -D -c t.rep
    has out 'left the block at heap+0x80 with a footer that does not match'
    has out 'mm_checkheap found a fault'
}

# Its headers hold the size that was asked for, which does not lead from one block to the next.
test_no_layout_is_made_up_for_an_unchecked_refusal() {
    printf '%s\n' '#include "memlib.h"' 'int mm_init(void) { return 0; }' 'void mm_free(void *p) {}' \
        'void *mm_malloc(size_t size) { size_t *p = mem_sbrk((size + 31) & ~15); p[1] = size; return p + 2; }' >mm.c
    trace t.rep 'a 0 27' 'a 1 21' 'a 2 13' 'a 3 4000'
    mdriver 1 --mm mm.c --bits 64 --heap 4K -c t.rep
    has out 'in mm_malloc() asked mem_sbrk for 4,016 bytes, was refused'
    has out 'could not be inferred'
}

# Every trace shows the bug, but only the public ones may tell of it.
test_feedback_has_the_story_of_public_traces_only() {
    slipped offsets '/^static void carve/,/^}/s/take_out(bp)//'
    mkdir class traces
    mv mm.c class/student-a.c
    trace traces/t.rep 'a 0 100' 'a 1 100' 'a 2 5000'
    echo word >secret
    printf '%s\n' 'traces = traces' 'bits = 64' 'meter = work' 'hidden = uniform' 'secret = secret' >lab.conf
    mdriver 0 grade class -o results --course lab.conf --confine available
    has results/student-a/feedback.txt '1  a 0 100      heap+0x10    <- the cause'
    has results/student-a/result.json 'in carve()'
    absent traces.1.error.cause results/student-a/result.json
    grep hidden-1 results/student-a/feedback.txt >told
    lacks told 'heap+'
}

test_no_flag_or_footer_is_assumed_where_there_is_none() {
    cp "$ROOT/examples/buggy.c" mm.c
    mdriver 1 --mm mm.c --bits 64 -c "$ROOT/traces/mix.rep"
    has out "mm.c:$(number_of 'rest->size =') in split() left"
    lacks out 'footer'
}

test_a_sound_tree_is_not_blamed_for_a_lost_copy() {
    slipped tree 's/memcpy(moved, ptr, room)//'
    mdriver 0 trace gen mix --ops 500 -o t.rep
    mdriver 1 --mm mm.c --bits 64 -c t.rep
    has out 'called neither memcpy nor memmove'
}

# The starter file grows the heap in one function, and makes a block of it in another.
test_a_sound_heap_gets_no_story() {
    sed 's/^void \*mm_malloc(/static void *sound_malloc(/' "$ROOT/mm.c" >mm.c
    echo 'void *mm_malloc(size_t size) { sound_malloc(size); return *(void *volatile *)8; }' >>mm.c
    trace t.rep 'a 0 7777'
    mdriver 1 --mm mm.c --bits 64 -c t.rep --json
    same "$(json traces.0.verdict)" crash
    absent traces.0.error.cause
}

# A hole of 128 bytes gives 16 to a request, and 16 to the header of the rest. So the rest has 96.
test_the_proof_is_the_value_that_ends_the_failure() {
    cp "$ROOT/examples/buggy.c" mm.c
    trace t.rep 'a 0 128' 'a 1 16' 'f 0' 'a 2 16' 'a 3 112' 'f 1'
    mdriver 1 --mm mm.c --bits 64 -c t.rep
    has out 'The proof: with heap+0x20 set to 96 just before it is read, the failure goes away.'
}

# Only lists[5] is stale, though the search reads the others too. An init that stores nothing has a line.
test_the_proof_names_the_word_that_matters() {
    cat >mm.c <<'END'
#include "memlib.h"
static char *lists[8];
int mm_init(void) { return 0; }
void *mm_malloc(size_t size)
{
    for (int i = 0; i < 8; i++)
        if (lists[i])
            return lists[i];
    return mem_sbrk(64);
}
void mm_free(void *p) { lists[3] = lists[4] = NULL, lists[5] = p; }
END
    trace t.rep 'a 0 8' 'f 0'
    mdriver 1 --mm mm.c --bits 64 -c t.rep
    has out 'The cause: mm.c:3 in mm_init() does not reset lists+0x28'
    has out 'The proof: with lists+0x28 set to 0 just before it is read, the failure'
}

test_a_store_that_may_be_missing_is_only_a_lead() {
    slipped bitmaps 's/region->first = .*;//'
    led claim 'was the last to write beside' 'a 0 27'
}

test_a_checker_that_misses_a_free_block_gets_a_lead() {
    slipped offsets '/^static void carve/,/^}/s/push(.*);/;/'
    echo '_Bool mm_checkheap(int line) { return line < 2; }' >>mm.c
    trace t.rep 'a 0 4000' 'a 1 100'
    mdriver 1 --mm mm.c --bits 64 -D -c t.rep
    has out 'free, but on no free list'
}

test_ops_that_are_enough_fail_as_a_trace() {
    cp "$ROOT/examples/buggy.c" mm.c
    mdriver 0 trace gen mix --ops 300 --seed 5 -o t.rep
    mdriver 1 --mm mm.c -c t.rep
    has out 'mm.c: 64-bit'
    has out 'ops are enough:'
    sed -En 's/^ +[0-9]+  ([ar] [0-9]+ [0-9]+|f [0-9]+).*/\1/p' out >listed.rep
    mdriver 1 --mm mm.c --bits 64 -c listed.rep
    has out 'The cause: mm.c:26 in split()'
}

# Each malloc reads a word that nothing has written, and the crash has nothing to do with that.
test_a_harmless_quirk_is_neither_cause_nor_lead() {
    bump_with mm.c 'ON_MALLOC=passes += ((volatile unsigned *)p)[-1]' 'ON_FREE=if (calls == 3) abort()'
    trace t.rep 'a 0 16' 'a 1 16' 'f 0'
    mdriver 1 --mm mm.c --bits 64 -c t.rep
    has out 'No cause was confirmed.'
    lacks out 'nothing has written'
    grep -Eq '^ +calls +word +0x2 +written by mm.c:[0-9]+ in mm_malloc\(\), op 2' out ||
        die 'the last writer of what the call read is not shown'
}

test_with_clang_a_read_before_a_write_is_seen() {
    needs clang
    bump_with mm.c 'GLOBALS=int tally;' 'ON_MALLOC=tally = 5' 'ON_FREE=if (++tally == 6) abort()'
    trace t.rep 'a 0 16' 'f 0'
    mdriver 1 --mm mm.c --cc clang --bits 64 -c t.rep
    grep -Eq '^ +tally +word +0x5 +written by mm.c:[0-9]+ in mm_malloc\(\), op 1' out ||
        die 'the last writer of what the call read is not shown'
}

# The same read, but now the failure follows from it.
test_an_unwritten_word_that_the_failure_depends_on_is_the_cause() {
    bump_with mm.c 'ON_INIT=mem_sbrk(64)' 'ON_FREE=if (*(volatile unsigned *)mem_heap_lo() != 1) abort()'
    trace t.rep 'a 0 16' 'f 0'
    mdriver 1 --mm mm.c --bits 64 -c t.rep
    has out 'in mm_init() got heap+0x0 from mem_sbrk, and did not set it'
    has out 'The proof: with heap+0x0 set to 0x1 '
}

# The first block is 16 + 20 bytes.
test_a_misaligned_payload_is_explained_by_its_size() {
    sed 's|16 + (size + 15) / 16 \* 16|16 + size|' "$BUMP" >mm.c
    traced mm_malloc 'used a size that is not rounded up to a multiple of 8' 'a 0 20' 'a 1 20'
    has cause 'are 36 bytes apart'
}

# The sizes are scrambled, so only the allocator can read its headers. The second block's is lost.
test_mm_walk_stands_in_for_a_layout_that_is_not_understood() {
    cat >mm.c <<'END'
#include "memlib.h"
#include "mm.h"
#define TAG(p) ((unsigned *)(p))[-1]
static unsigned size_of(char *p) { return (TAG(p) * 0x0e8b2f51U) & 0xffff; }
int mm_init(void) { return mem_sbrk(8) ? 0 : -1; }
void *mm_malloc(size_t size)
{
    char *p = mem_sbrk(size = (size + 15) / 8 * 8);
    TAG(p) = (size == 48 ? 8 : size) * 0x9e3779b1U;
    return p;
}
void mm_free(void *p) { if (size_of(p) == 8) *(volatile int *)0 = 0; }
void mm_walk(void (*visit)(void *, size_t, void *, size_t))
{
    for (char *p = (char *)mem_heap_lo() + 8; p < (char *)mem_heap_hi() && size_of(p); p += size_of(p))
        visit(p - 8, size_of(p), p, size_of(p) - 8);
}
END
    led mm_malloc wrote 'a 0 100' 'a 1 40' 'f 1'
    has cause 'mm_walk no longer shows room'
}

test_shrink_and_debug_keep_the_cause() {
    cp "$ROOT/examples/buggy.c" mm.c
    trace t.rep 'a 0 128' 'a 1 16' 'f 0' 'a 2 16' 'a 4 500' 'a 3 112' 'f 1'
    mdriver 0 shrink --mm mm.c --bits 64 -f t.rep -o small.rep
    has out 'The cause: mm.c:26 in split()'
    needs gdb
    needs_no_emulator
    echo 'print size' | "$MDRIVER" debug --mm mm.c --bits 64 -f t.rep >out 2>&1 || true
    has out 'gdb stops at op 4 of the whole trace (a 2 16). There mm.c:26 in split()'
    has out 'mm_malloc (size=16)'
    has out 'type: watch *(unsigned *)0x'
}

test_a_failing_run_shows_the_warnings_that_bear_on_it() {
    bump_with mm.c 'GLOBALS=static int spare_one;' 'ON_FREE=volatile int *unset; *unset = 0; abort()'
    trace t.rep 'a 0 16' 'f 0'
    mdriver 1 --mm mm.c --bits 64 -c t.rep
    has out 'These may bear on the failure'
    has out 'uninitialized'
    lacks out 'spare_one'
}

test_a_run_that_scores_0_is_not_timed() {
    bump_with mm.c 'ON_MALLOC=if (size == 999) abort()'
    trace t.rep 'a 0 16' 'f 0'
    trace u.rep 'a 0 999'
    mdriver 1 --mm mm.c --bits 64 --json -f t.rep -f u.rep
    same "$(json traces.0.verdict) $(json traces.0.ops_per_sec)" 'valid null'
}

test_a_deep_check_warns_of_a_word_never_written() {
    bump_with mm.c 'ON_FREE=calls += ((volatile unsigned *)p)[-1]'
    trace t.rep 'a 0 16' 'f 0'
    mdriver 0 --mm mm.c --bits 64 -D -c t.rep
    has out 'in mm_free() read heap+0xc, which nothing has written (t.rep, op 2)'
}

test_a_deep_check_warns_of_an_overlapping_memcpy() {
    bump_with mm.c 'ON_MALLOC=memset(p, 0, size), memcpy(p + 1, p, size - 1)'
    trace t.rep 'a 0 64'
    mdriver 0 --mm mm.c --bits 64 -D -c t.rep --json
    same "$(json traces.0.warnings.0.kind)" overlapping-memcpy
}

test_sound_allocators_get_no_warning() {
    trace t.rep 'a 0 1' 'a 1 100' 'a 2 5' 'f 0' 'r 2 3000' 'f 1' 'a 3 90' 'f 2'
    for allocator in ptmalloc "$ROOT/tests/submissions/layouts/offsets/mm.c"; do
        mdriver 0 --mm "$allocator" --bits 64 -D -c t.rep
        lacks out 'Warning'
    done
    has out 'There is no mm_checkheap or mm_check to call'
}

# Two blocks of 112 bytes, each with a header of 4. The heap starts with 16 bytes, and grows by 2048.
test_the_heap_is_split_without_a_walk() {
    trace t.rep 'a 0 100' 'a 1 100'
    mdriver 0 --mm "$ROOT/tests/submissions/layouts/offsets/mm.c" --bits 64 -V -c t.rep --json
    same "$(json traces.0.breakdown.padding)" 16
    same "$(json traces.0.breakdown.metadata)" 24
    same "$(json traces.0.breakdown.free)" 1824
    mdriver 0 --mm "$ROOT/tests/submissions/layouts/offsets/mm.c" --bits 64 --explain=2 -f t.rep
    has out '0x7c: 112 bytes, in use: 4 of tags, 100 of payload, 8 of padding'
    has out '0xec: 1824 bytes, free'
    has out 'Inferred from the heap'
    mdriver 0 view --mm "$ROOT/tests/submissions/layouts/offsets/mm.c" --bits 64 -f t.rep -o heap.html
    has heap.html 'Inferred from the heap: headers of 4 bytes'
}

# A cell is two pointers. The first ops take 10 and 117 of the 128 cells, from their end.
test_sizes_may_count_headers_that_start_with_a_link() {
    needs_32_bits
    for bits in 64 32; do
        [ "$bits" = 64 ] || needs_gcc # clang has no watched build at 32 bits
        cell=$((bits / 4))
        trace t.rep "a 0 $((9 * cell))" "a 1 $((116 * cell))" 'a 2 40' 'a 3 72' 'f 2' 'f 1' 'a 4 9' 'f 3'
        mdriver 0 --mm "$ROOT/tests/submissions/layouts/by-address/mm.c" --bits "$bits" --explain=2 -f t.rep
        has out "0x0: $cell bytes, free"
        has out "headers of $cell bytes with a size."
    done
}
