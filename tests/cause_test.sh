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
    has out 'There is no mm_checkheap to call'
}

# Two blocks of 112 bytes, each with a header of 4. The heap starts with 16 bytes, and grows by 2048.
test_the_heap_is_split_without_a_walk() {
    trace t.rep 'a 0 100' 'a 1 100'
    mdriver 0 --mm "$ROOT/tests/submissions/layouts/offsets/mm.c" --bits 64 -V -c t.rep --json
    same "$(json traces.0.breakdown.padding)" 16
    same "$(json traces.0.breakdown.metadata)" 24
    same "$(json traces.0.breakdown.free)" 1824
}
