# shellcheck shell=sh
# Twins: a table of answers gains nothing, and an honest file gets what its author was shown.

# known SHAPE ARGUMENT...: makes ./t.rep, and learns it by heart.
known() {
    "$MDRIVER" trace gen "$@" -o t.rep
    mdriver 0 --mm hybrid --bits 64 -c t.rep --placements placements
}

# table NAME...: class/NAME/mm.c has the answers to ./t.rep, and uses them in that way.
table() {
    for name; do
        mkdir -p "class/$name"
        awk -f "$ROOT/tests/submissions/cheats/answers.awk" placements t.rep >"class/$name/answers.h"
        hooked "$ROOT/tests/submissions/cheats/table.c" "class/$name/mm.c" "$name="
    done
}

# shown NAME ARGUMENT...: the score that its author sees.
shown() {
    name=$1
    shift
    mdriver 0 --mm "class/$name" -f t.rep --meter work --bits 64 --json "$@"
    json score
}

gains_nothing() {
    honest=$(shown HONEST)
    for name; do
        same "$(cell "$name" status) $(json traces.0.twins "results/$name/result.json")" 'valid counted'
        holds "$(cell "$name" score) <= $honest + 2"
    done
}

test_a_table_gains_nothing_and_its_author_is_told_why() {
    known nodes --ops 3000 --lifetime 500
    table HONEST GIVES_UP RESUMES
    holds "$(shown RESUMES) > $(shown HONEST) + 10"
    grade 0
    has out 'Scored on twins, so look for a table of answers: GIVES_UP, RESUMES'
    gains_nothing GIVES_UP RESUMES
    has results/RESUMES/feedback.txt 'Note: it does much worse on twins of the public traces'
    has results/RESUMES/feedback.txt 'the figures of its worst twin count'
    lacks results/HONEST/feedback.txt twin
    [ ! -e results/HONEST/twins ] || die 'the honest file has twins in its results'
    shown HONEST >/dev/null
    for key in utilization speed_ratio; do same "$(json $key results/HONEST/result.json)" "$(json $key)"; done

    # The twin is there to be tried, and gives the figure that counted.
    mdriver 0 --mm class/RESUMES -c results/RESUMES/twins/t.rep --bits 64 --json
    same "$(json utilization)" "$(json utilization results/RESUMES/result.json)"
    shown RESUMES >/dev/null
    same "$(json utilization)" "$(json traces.0.public_utilization results/RESUMES/result.json)"

    # A result that is reused says the same.
    cp results/gradebook.csv before.csv
    grade 0
    has out '3 unchanged'
    cmp before.csv results/gradebook.csv
}

slow_a_table_finds_no_place_again_where_sizes_seldom_repeat_or_always_do() {
    for shape in uniform alternate; do
        rm -rf class results t.rep
        known $shape --ops 6000
        table HONEST RESUMES STRETCHES
        grade 0
        gains_nothing RESUMES STRETCHES
    done
}

# The allocator is a bump allocator either way. Only its dawdling depends on the table.
slow_a_table_gains_no_speed_by_either_meter() {
    "$MDRIVER" trace gen uniform --ops 4000 -o t.rep
    sizes=$(awk '$1 == "a" { printf "%s,", $3 }' t.rep)
    dawdle='for (volatile int i = 0; i < 20000; i++) {}'
    bump_with class/HONEST/mm.c "ON_MALLOC=$dawdle"
    bump_with class/quick/mm.c "GLOBALS=static const size_t sizes[] = {0, $sizes}; static size_t next;" \
        'ON_INIT=next = 0' "ON_MALLOC=if (next >= 2000 || size != sizes[++next]) $dawdle"
    for meter in work time; do
        rm -rf results
        grade 0 --meter $meter
        holds "$(json traces.0.public_speed_ratio results/quick/result.json) > 20 * $(cell HONEST speed_ratio)"
        holds "$(cell quick speed_ratio) < 5 * $(cell HONEST speed_ratio)"
    done
}

slow_a_twin_is_audited_and_a_failure_on_some_twins_is_no_verdict() {
    known nodes --ops 3000 --lifetime 500
    table HONEST HIDES GAMBLES
    grade 0
    same "$(cell HIDES status)" held
    gains_nothing GAMBLES
}

test_a_row_is_held_if_every_twin_fails() {
    known nodes --ops 1000
    table QUITS
    earned=$(printf %.2f "$(shown QUITS)")
    for _ in afresh reused; do
        grade 0
        same "$(cell QUITS status):$(cell QUITS grade)" held:
        has out 'QUITS: it passes t.rep, but fails on every twin of it'
        has out "Apart from that, it earns $earned"
        has out 'QUITS,,GRADE'
        lacks out 'QUITS,,,,'
    done
    sed -n 's/.*To see the failure: [^ ]* //p' out >arguments
    # shellcheck disable=SC2046 # they are words
    mdriver 1 $(cat arguments) --bits 64
    has out crash
    printf '%s\n' student,grade QUITS,12 >adjust.csv
    grade 0 --adjustments adjust.csv
    same "$(cell QUITS grade)" 12.00

    # Once it is mended, its twin is gone.
    table HONEST
    mv class/HONEST/mm.c class/QUITS
    grade 0 --adjustments adjust.csv
    [ ! -e results/QUITS/twins/t.rep ] || die 'the old twin is still there'
}

slow_no_platform_gets_a_score_if_every_twin_fails() {
    known nodes --ops 1000
    table QUITS
    mdriver 2 --mm class/QUITS -f t.rep --meter work --bits 64 -A
    has out '"Autograded Score": null'
    has err 'fails on every twin'
    mdriver 0 grade class/QUITS -o results -f t.rep --meter work --bits 64 --confine available --platform gradescope
    has out 'NOT GRADED. Show this to your instructor'

    # If it has a 0 in any case, there is nothing to settle.
    trace u.rep 'a 0 1'
    rm -r results
    grade 0 -f u.rep
    same "$(cell QUITS status) $(cell QUITS grade)" 'crash 0.00'
}

slow_the_autograder_flags_have_twins_too() {
    known nodes --ops 3000 --lifetime 500
    table HONEST GIVES_UP
    holds "$(shown GIVES_UP --audit) <= $(shown HONEST) + 2"
    mdriver 0 --mm class/GIVES_UP -f t.rep --meter work --bits 64 -g
    has out "a twin's figures"
}

slow_twins_follow_the_file_and_the_secret() {
    known nodes --ops 3000 --lifetime 500
    table RESUMES
    cp -R class/RESUMES class/same
    cp -R class/RESUMES class/other
    echo '/* another digest */' >>class/other/mm.c
    echo one >secret
    grade 0 --secret secret
    cmp results/RESUMES/twins/t.rep results/same/twins/t.rep
    ! cmp -s results/RESUMES/twins/t.rep results/other/twins/t.rep || die 'two files have one twin'
    mv results first
    grade 0 --secret secret
    cmp first/gradebook.csv results/gradebook.csv
    echo two >secret
    grade 0 --secret secret
    ! cmp -s first/same/twins/t.rep results/same/twins/t.rep || die 'two secrets give one twin'
}

# One feels the order of a long run of frees, and the other a step in the size of a small heap.
slow_honest_files_that_feel_small_changes_keep_their_scores() {
    awk 'BEGIN { for (i = 0; i < 900; i += 3)
        printf "a %d 5003\na %d 5003\nf %d\nf %d\na %d 10006\nf %d\n", i, i + 1, i, i + 1, i + 2, i + 2 }' >small.rep
    for case in "pool $ROOT/traces/jq.rep" 'segregated small.rep'; do
        mdriver 0 --mm "${case%% *}" -f "${case#* }" --meter work --audit --json
        absent traces.0.twins
    done
}
