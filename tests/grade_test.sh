# shellcheck shell=sh
# mdriver grade: who gets which row, and what a second run does.

CRASH='ON_FREE=*(volatile int *)0 = 1'

rows() {
    same "$(($(wc -l <results/gradebook.csv) - 1))" "$1"
}

test_layouts_may_mix_and_the_latest_upload_counts() {
    bump_with class/canvas_7_99_mm.c "$CRASH"
    bump_with class/canvas_LATE_7_100_mm-1.c
    bump_with 'class/Moodle One_21_assignsubmission_file/mm.c'
    bump_with 'class/Moodle Two_22_assignsubmission_file_mm.c'
    bump_with class/auto_lab@example.edu_9_mm.c
    bump_with class/auto_lab@example.edu_10_mm.c "$CRASH"
    bump_with class/repository/lab/src/mm.c
    bump_with class/repository/.git/mm.c "$CRASH"
    bump_with class/plain.c
    grade 0
    rows 6
    same "$(cell canvas_7 status) $(cell canvas_7 late) $(cell canvas_7 id)" 'valid yes 7'
    same "$(cell canvas_7 note)" 'the latest of 2 uploads counts'
    same "$(cell 'Moodle One_21' student) $(cell 'Moodle Two_22' status)" 'Moodle One valid'
    same "$(cell auto_lab@example.edu status)" crash
    same "$(cell repository file) $(cell plain late)" 'repository/lab/src/mm.c no'
}

test_gradescope_names_come_from_its_metadata() {
    bump_with class/submission_5/mm.c
    bump_with class/submission_55/mm.c
    printf '%s\n' '---' 'submission_5:' '  :submitters:' "  - :name: 'One O''Two'" "    :sid: '41'" \
        '  - :name: Partner' '    :sid: 42' '  :history:' '  - :submitters:' '    - :name: Dropped' \
        >class/submission_metadata.yml
    grade 0
    rows 3
    same "$(cell "One O'Two_41" status) $(cell Partner_42 id) $(cell submission_55 id)" 'valid 42 55'
}

test_everyone_gets_a_row_and_no_file_is_dropped_in_silence() {
    mkdir -p class/nothing class/linked
    bump_with class/twin_1_5_mm.c
    bump_with class/twin_2_6_mm.c "$CRASH"
    bump_with class/endless.c 'ON_FREE=for (;;)'
    bump_with class/liar.c 'ON_FREE=puts("\033[2Jperfidx:100"); exit(0)'
    : >class/blank.c
    echo 'int x = ;' >class/broken.c
    echo notes | tee class/packed.zip class/notes.txt >class/essay_3_7_report.pdf
    ln -s ../twin_1_5_mm.c class/linked/mm.c
    grade 0 --call-limit 100
    rows 10
    for case in nothing:missing twin_1:valid twin_2:crash endless:timeout liar:exited blank:empty \
        broken:compile-error packed:missing essay_3:missing linked:unreadable; do
        same "$(cell "${case%:*}" status)" "${case#*:}"
        [ "$case" = twin_1:valid ] || same "$(cell "${case%:*}" grade)" 0.00
        has "results/${case%:*}/result.json" "\"status\": \"${case#*:}\""
    done
    has out "nobody's: notes.txt"
    grep -q '^  missing  *3 ' out || die 'the commonest failure is not counted'
    has results/twin_2/feedback.txt 'in mm_free()'
    cat out err results/liar/* >everything
    lacks everything "$(printf '\033')"
    lacks results/liar/feedback.txt perfidx:
}

test_loose_helpers_go_with_their_own_student() {
    bump_with class/a_1_5_mm.c 'GLOBALS=int helper(void);' 'ON_INIT=return helper()'
    echo 'int helper(void) { return -1; }' >class/a_1_6_helper.c
    echo 'int helper(void) { return 0; }' >class/a_1_7_helper-1.c
    cp class/a_1_5_mm.c class/b_2_8_mm.c
    grade 0
    same "$(cell a_1 status) $(cell b_2 status)" 'valid compile-error'
}

test_names_open_as_text() {
    for name in '=SUM(1)' 'Last, "First"' '李 雷'; do
        bump_with "class/$name.c"
    done
    grade 0
    has results/gradebook.csv ",\"'=SUM(1)\","
    has results/gradebook.csv ',"Last, ""First""",'
    same "$(cell '李 雷' student)" '李 雷'
    same "$(head -c 3 results/gradebook.csv | od -An -tx1 | tr -d ' ')" efbbbf
}

test_a_second_run_redoes_only_what_changed() {
    bump_with class/a.c
    bump_with class/b.c
    grade 0
    cp results/gradebook.csv first.csv
    grade 0
    has out '2 unchanged'
    cmp first.csv results/gradebook.csv
    bump_with class/b.c "$CRASH"
    grade 0
    has out '1 unchanged'
    same "$(cell b status)" crash
    grade 0 --align 16
    has out '0 unchanged'
    trace t.rep 'a 0 17'
    grade 0 --align 16
    has out '0 unchanged'
}

test_a_killed_run_is_finished_by_the_next() {
    bump_with class/a.c
    bump_with class/b.c 'ON_FREE=for (;;)'
    trace t.rep 'a 0 16' 'f 0'
    set -- --call-limit 700 -j 1
    "$MDRIVER" grade class -o results -f t.rep --meter work --bits 64 --confine available "$@" &
    while [ ! -d results/b ]; do sleep 0.05; done
    kill -9 $!
    [ ! -f results/gradebook.csv ] || die 'it was not killed in time'
    grade 0 "$@"
    has out '1 unchanged'
    same "$(cell a status) $(cell b status)" 'valid timeout'
}

test_results_that_cannot_be_written_are_the_machines_fault() {
    bump_with class/a.c
    mkdir -p results/a
    ln -s /dev/full results/a/result.json
    grade 2
    has err 'No space left on device'
    rm results/a/result.json
    grade 0
    same "$(cell a status)" valid
}

test_shards_merge_into_the_same_gradebook() {
    for name in a b c; do bump_with class/$name.c; done
    grade 0 --shard 1/2
    same "$(cd results && echo *)" 'a c'
    grade 0 --shard 2/2
    grade 0
    has out '3 unchanged'
    rows 3
    grade 2 --shard 3/2
    has err 'is not K/N'
}
