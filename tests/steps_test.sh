# shellcheck shell=sh
# `steps` says what to write next, `checker` tests a student's checker, and gdb shows the heap.

LAYOUTS=$ROOT/tests/submissions/layouts

# missed ARGUMENT...: the names of the steps that do not hold.
missed() {
    mdriver 0 steps --bits 64 --json "$@"
    json 'steps.*.name' >names
    json 'steps.*.passed' | paste names - | awk '$2 == "false" { print $1 }' | xargs
}

# The second block of 16 + 1200 bytes ends at 0x980.
test_the_starter_is_told_to_reuse() {
    mdriver 0 steps --mm "$BUMP" --bits 64
    has out 'NEXT   reuse'
    has out '4  a 2 1200     heap+0x990  <- the heap grew by 1.2 KiB'
    has out 'Op 4 could have gone between heap+0x10 and heap+0x4c0.'
}

test_each_direction_of_merging_is_a_step() {
    reallocs='realloc-grow realloc-top'
    same "$(missed --mm "$LAYOUTS/next-fit/mm.c" | sed 's/realloc-shrink //')" "$reallocs"
    sed 's/if (!USED(AFTER(bp)))/if (0)/' "$LAYOUTS/next-fit/mm.c" >mm.c
    same "$(missed | sed 's/ realloc.*//')" 'merge-up merge-both'
    sed 's/if (!USED(BEFORE(bp)))/if (0)/' "$LAYOUTS/next-fit/mm.c" >mm.c
    same "$(missed | sed 's/ realloc.*//')" 'merge-down merge-both'
}

test_spare_room_and_late_merges_miss_no_step() {
    same "$(missed --mm explicit --grow 65536 --coalesce deferred)" ''
    same "$(missed --mm explicit --split never | cut -d ' ' -f 1)" split
}

test_a_design_of_size_classes_may_skip_steps() {
    mdriver 0 steps --mm simple --bits 64
    has out 'skip   split'
    has out 'memory that one size has freed cannot serve another'
    lacks out NEXT
}

test_a_step_that_fails_has_the_usual_report() {
    sed 's|16 + (size + 15) / 16 \* 16|16 + size|' "$BUMP" >mm.c
    mdriver 1 steps --bits 64
    has out 'FAILS  align'
    has out 'used a size that is not rounded up'
}

test_a_run_points_to_an_early_step_that_is_missed() {
    trace t.rep 'a 0 16' 'f 0'
    mdriver 0 --mm "$BUMP" --bits 64 --meter work -f t.rep
    has out "The next thing to write is the step \`reuse\`."
    mdriver 0 --mm "$LAYOUTS/next-fit/mm.c" --bits 64 --meter work -f t.rep
    lacks out 'mdriver steps'
}

# reactions TYPE BODY: what a checker with that body, in an implicit list, did about each damage.
reactions() {
    { cat "$LAYOUTS/next-fit/mm.c" && printf '%s\n' '#include <assert.h>' "$1 mm_checkheap(int line) { $2 }"; } >mm.c
    mdriver 0 checker --bits 64 --json
    json 'damage.*.kind' >kinds
    json 'damage.*.reaction' | paste -d = kinds - | xargs
}

WALK='for (char *bp = prologue; SIZE(bp); bp = AFTER(bp))'

# A walk that trusts each size leaves the heap at the first damage, and stops early at the second.
test_a_checker_catches_what_it_checks() {
    wanted='size=crashed size-zero=missed footer=caught footer-flag=caught unmerged=missed'
    differ='TAG(HEADER(bp)) != TAG(FOOTER(bp))'
    same "$(reactions _Bool "$WALK if ($differ) return 0; return 1;")" "$wanted"
    same "$(json share)" 0.4
    same "$(reactions void "$WALK assert(!($differ));")" "$wanted"
    same "$(reactions void "$WALK if ($differ) puts(\"bad\");")" "$wanted"
}

test_a_checker_that_always_speaks_catches_nothing() {
    reactions _Bool 'return 0;' >got
    lacks got caught
    same "$(json share)" 0
    reactions void 'puts("checking");' >got
    lacks got caught
}

test_the_worked_checker_catches_all() {
    mdriver 0 checker --mm "$ROOT/mm.c"
    has out 'It caught 9 of 9.'
}

test_no_damage_is_planted_against_a_rule_that_is_not_kept() {
    mdriver 0 checker --mm explicit --coalesce deferred --json
    json 'damage.*.kind' >kinds
    has kinds unlisted
    lacks kinds unmerged
}

test_a_checker_of_neighbours_catches_a_wrong_one() {
    { cat "$LAYOUTS/chain/mm.c" && echo '_Bool mm_checkheap(int line) { node_t *it = bottom;
        while (it && it->above == (node_t *)((char *)(it + 1) + it->room)) it = it->above;
        return it == top; }'; } >mm.c
    mdriver 0 checker --json
    json 'damage.*.kind' >kinds
    json 'damage.*.reaction' | paste -d = kinds - >got
    has got neighbour=caught
    has got unmerged=missed
}

test_a_layout_that_is_not_understood_gets_no_share() {
    mdriver 0 checker --mm "$LAYOUTS/bitmaps/mm.c" --json
    same "$(json share)" null
}

# Each block has 112 bytes and a header of 4, and the first payload is at 0x10.
test_gdb_shows_the_heap_of_a_file_with_no_walk() {
    needs gdb
    needs_no_emulator
    trace t.rep 'a 0 100' 'a 1 100' 'f 0' 'r 1 50'
    printf '%s\n' 'op 4' heap lists 'block heap+0x20' 'break mm_realloc' continue 'block ptr' |
        "$MDRIVER" debug --mm "$LAYOUTS/offsets/mm.c" --bits 64 -f t.rep >out 2>&1 || true
    has out 'heap+0xc: 112 bytes, free'
    has out '<first>'
    has out '-> heap+0xc: 112 bytes'
    has out 'heap+0xc      0x00000072'
    has out 'heap+0x7c     0x00000071'
}

test_the_first_help_fits_a_screen() {
    mdriver 0 -h
    holds "$(wc -l <out) <= 40"
    lacks out autolab
    mdriver 0 --help=all
    has out --autolab
}
