# shellcheck shell=sh
# A failure is traced to the line that made the heap wrong, and bugs that pass are warned of.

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
    has out '<- the heap goes wrong here'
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

# traced FUNCTION WORDS OP...: mm.c fails on the ops, and the cause starts in that function.
traced() {
    function=$1 words=$2
    shift 2
    trace t.rep "$@"
    mdriver 1 --mm mm.c --bits 64 --call-limit 200 -c t.rep --json
    json traces.0.error.cause.message >cause
    has cause " in $function() $words"
}

# The third op grows the heap, merges the new chunk with the free block below, and splits it.
test_a_bad_merge_is_found_before_a_split_hides_it() {
    slipped offsets 's/size += SIZE(bp)/size = SIZE(bp)/'
    traced merge 'seems to begin merging' 'a 0 100' 'a 1 100' 'a 2 3000'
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
    traced list 'wrote a link past the end of the free block' 'a 0 40' 'a 1 72' 'f 0' 'a 2 8' 'a 3 40' 'f 2' 'f 3'
}

test_a_realloc_that_copies_its_new_size_is_told_so() {
    slipped offsets 's/memcpy(moved, ptr, room)/memcpy(moved, ptr, size)/'
    trace t.rep 'a 0 28' 'r 0 100'
    mdriver 0 --mm mm.c --bits 64 -D -c t.rep
    has out 'it copies the new size'
    bump_with mm.c 'COPIED=size' 'ON_MALLOC=if (calls == 4) mem_sbrk(-9024), p = first'
    traced mm_realloc 'copied 8.8 KiB' 'a 0 9000' 'a 1 8' 'f 0' 'r 1 9000'
    has cause 'was asked to hold only 8 bytes'
}

test_a_block_that_is_never_marked_is_blamed_on_malloc() {
    slipped offsets 's/^ *carve(bp, need)//'
    traced mm_malloc 'returned the block at heap+0x10' 'a 0 100' 'a 1 100'
}

test_a_needless_null_is_blamed_on_malloc() {
    slipped offsets 's/bp = grow(need)//'
    traced mm_malloc 'got this far, and then returned NULL' 'a 0 100'
}

test_a_global_that_is_never_set_is_a_guess() {
    slipped next-fit 's/rover = prologue//'
    traced mm_init 'does not set rover, and perhaps should' 'a 0 100'
}

test_an_end_marker_that_says_free_is_named() {
    slipped heads-in-heap 's/header(bp + size) = 1/header(bp + size) = 0/'
    traced extend_heap 'wrote a tag that says' 'a 0 100'
}

test_a_copy_that_overruns_its_block_is_named() {
    slipped offsets 's/memcpy(moved, ptr, room)/memcpy(moved, ptr, size + 64)/'
    traced mm_realloc 'copied 164 bytes' 'a 0 28' 'a 1 100' 'r 0 100' 'a 2 100'
}

test_a_free_before_the_copy_is_named() {
    slipped offsets '/^    mm_free(ptr)/d; s/memcpy(moved/mm_free(ptr), &/'
    traced mm_realloc 'copied 28 bytes' 'a 0 28' 'r 0 100'
    has cause 'in merge() wrote over that data before the copy'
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
    has out 'in mm_malloc() asked mem_sbrk for 3.9 KiB, was refused'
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
    has results/student-a/feedback.txt '1  a 0 100      heap+0x10    <- the heap goes wrong here'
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
