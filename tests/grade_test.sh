# shellcheck shell=sh
# mdriver grade: who gets which row, and what a second run does.

CRASH='ON_FREE=*(volatile int *)0 = 1'

rows() {
    same "$(cell '*' folder | grep -c '')" "$1"
}

# handed_in PATH...: files in ./class that read as allocators, but cost no time to grade.
handed_in() {
    for path; do
        mkdir -p "$(dirname "class/$path")"
        echo '#error mm_init sbrk' >"class/$path"
    done
}

# blank PATH...: the same, for where only the name matters.
blank() {
    for path; do
        mkdir -p "$(dirname "class/$path")"
        : >"class/$path"
    done
}

# students FOLDER...: the gradebook has just these rows.
students() {
    same "$(cell '*' folder | tr '\n' ' ')" "$* "
}

# noted FOLDER NOTE
noted() {
    same "$(sed -n 's/^Note: //p' "results/$1/feedback.txt")" "$2"
    cell "$1" note >remarks
    has remarks "$2"
}

afresh() {
    rm -rf class results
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
    noted canvas_7 'the latest of 2 uploads counts; passed over: canvas_7_99_mm.c'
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

test_gradescope_names_in_every_spelling() {
    blank submission_1/mm.c submission_2/mm.c submission_3/mm.c submission_4/mm.c
    cat >class/submission_metadata.yml <<'END'
---
submission_1:
  :results:
    output: 'see submission_2:

'
  :submitters: &1
  - :name: "Stud\xE9nt \u674E \U0001F600"
    :sid: ''
    :email: a@example.edu
  - :email: b@example.edu
    :sid:
    :name: !binary |-
      U3TDvGRl
      bnQgQg==
...
submission_2:
  :submitters:
  - :name: Student With
      - A Long Name
    :sid: ! '007'
  - :name: "Stu\
      dent\
      \ D
      Folded"
    :sid: 8 # a comment
submission_3:
  :submitters:
  - :name: Student E
    :sid: ~
submission_4:
  :submitters:
  - :name: Student D Folded
    :sid: 8
END
    grade 0
    students 'Studént 李 😀_a@example.edu' 'Stüdent B_b@example.edu' 'Student With - A Long Name_007' \
        'Student D Folded_8' 'Student E_3'
    same "$(cell 'Student D Folded_8' file)" submission_4/mm.c
}

test_look_alikes_are_never_joined() {
    blank cs_2025_10_a/mm.c cs_2025_11_b/mm.c # Canvas makes no folders,
    blank id_2025_01_a.c id_2025_02_b.c       # no number with a 0 in front,
    blank lab_2025_10_a.c lab_2025_10_b.c     # and no attachment id twice
    blank one_2025_10_05.c two_2025_10_06.c
    blank 'A_5_assignsubmission_file/mm.c' 'B_5_assignsubmission_file/mm.c'
    blank anon_aaaaa_1_mm.c anon_AAAAA_2_mm.c x@example.edu_1_a/mm.c x@example.edu_2_b/mm.c
    grade 0
    students A_5 B_5 anon_AAAAA anon_aaaaa-2 cs_2025_10_a cs_2025_11_b id_2025_01_a id_2025_02_b \
        lab_2025_10_a lab_2025_10_b one_2025 two_2025 x@example.edu_1_a x@example.edu_2_b
}

test_canvas_groups_anonymous_and_typed_submissions() {
    blank LATE_anon_aB3xZ_70_mm.c anon_aB3xZ_60_mm.c anon_zzzzz_text.html own_501_90_2025_mm.c \
        seca_1_105_75_mm.c team_300_LATE_107_77_mm.c typed_LATE_109_text.html url_2_110_link.html
    grade 0
    students anon_aB3xZ anon_zzzzz own_501 seca_1_105 team_300_107 typed_109 url_2_110
    same "$(cell anon_aB3xZ late) $(cell team_300_107 late) $(cell seca_1_105 late)" 'yes yes no'
    same "$(cell typed_109 status) $(cell typed_109 late)" 'missing yes'
    noted typed_109 'there is no mm.c in typed_LATE_109_text.html'
}

test_blackboards_last_attempt_counts() {
    first=Lab_5_a_x_attempt_2026-09-30-23-00-00 last=Lab_5_a_x_attempt_2026-10-01-01-00-00
    blank ${first}_mm.c ${last}_mm.c $last.txt Lab_5_b_x_attempt_2026-10-01-01-00-00.txt
    grade 0
    students Lab_5_a_x Lab_5_b_x
    same "$(cell Lab_5_a_x id) $(cell Lab_5_a_x file)" "a_x ${last}_mm.c"
    noted Lab_5_a_x "the latest of 2 uploads counts; passed over: ${first}_mm.c"
    same "$(cell Lab_5_b_x status)" missing
}

test_autolabs_three_forms_are_one_student() {
    a=a_1@example.edu b=b@example.edu
    handed_in ${a}_${a}_1_handin.c ${a}_2_handin.c $a/9_handin.c $b/mm.c $b/1_old.c archive/$a/7_mm.c
    blank $a/10_handin.c $a/10_autograde.txt
    grade 0
    students $a $b
    same "$(cell $a file) $(cell $a status) $(cell $b file)" "$a/10_handin.c empty $b/mm.c"
    noted $a \
        "the latest of 4 uploads counts; passed over: $a/9_handin.c, ${a}_2_handin.c, ${a}_${a}_1_handin.c"
}

test_a_wrapping_folder_is_looked_into() {
    blank outer/assignment_1_export/submission_7/mm.c late/mm.c
    printf '%s\n' 'submission_7:' '  :submitters:' '  - :name: a' \
        >class/outer/assignment_1_export/submission_metadata.yml
    blank lab-submissions/lab-b/mm.c section/c_1_2_mm.c section/d_3_4_mm.c
    grade 0
    students lab-b late a_7 c_1 d_3
    has out 'inside: lab-submissions, outer, outer/assignment_1_export, section'
    afresh
    blank all/a/mm.c all/b/src/mm.c all/c/notes.txt all.zip __MACOSX/all/a/mm.c
    grade 0
    students a b c
    afresh
    blank all/a_1_2_mm.c
    grade 0
    students a_1
}

test_a_students_folder_is_not_taken_for_a_class() {
    for files in 'a/lab/mm.c a/docs/notes.txt' 'a/mm.c a/v1/mm.c a/v2/mm.c' 'a/src/mm.c a/old/mm.c' \
        'a/docs/notes.txt a/work/v1/mm.c a/work/v2/mm.c'; do
        afresh
        # shellcheck disable=SC2086
        blank $files
        grade 0
        students a
    done
    afresh
    blank a/submission_1/mm.c a/submission_2/mm.c b/x_2025_10_05.c b/y_2025_10_06.c c/c_1_2_mm.c \
        d-submissions/v1/mm.c
    grade 0
    students a b c d-submissions
}

test_what_is_passed_over_is_named() {
    blank a_1_5_mm.c a_1_6_final.zip a_1_7_report.pdf a_1_8_x.h a_1_9_x-1.h b/mm.c b/old/mm.c b/new.tgz
    blank C_3_assignsubmission_file/mm.c C_3_assignsubmission_onlinetext/onlinetext.html d/x.c d/y.c
    handed_in b/better.c
    grade 0
    noted a_1 'passed over: a_1_6_final.zip, a_1_7_report.pdf, a_1_8_x.h'
    has results/b/feedback.txt 'b/mm.c counts; passed over: b/better.c, b/old/mm.c, b/new.tgz'
    noted C_3 'passed over: C_3_assignsubmission_onlinetext'
    noted d 'there is no mm.c in d; passed over: d/x.c, d/y.c'
}

test_a_huge_upload_costs_only_its_own_row() {
    blank a_1_5_mm.c a_1_6_big.h b_2_7_mm.c c/big.c c/other.c d@example.edu/2_x.c
    handed_in d@example.edu/1_x.c
    truncate -s 5M class/a_1_6_big.h class/b_2_7_mm.c class/c/big.c class/d@example.edu/2_x.c
    mkfifo class/pipe.c
    grade 0
    same "$(cell a_1 status) $(cell pipe status)" 'empty unreadable'
    for student in a_1 b_2 c d@example.edu; do
        has results/$student/feedback.txt 'larger than the limit of 4 MiB'
        [ $student = a_1 ] || same "$(cell $student status)" unreadable
    done
}

test_what_cannot_be_read_is_not_called_missing() {
    blank a_1_5_mm.c b/mm.c c/src/mm.c d/mm.c e/mm.c e/private/mm.c
    chmod 000 class/a_1_5_mm.c class/b class/c/src class/e/private
    chmod 444 class/d
    trace t.rep 'a 0 16'
    set -- "$MDRIVER" grade class -o results -f t.rep --meter work --bits 64 --confine available
    if [ "$(id -u)" -eq 0 ]; then
        needs setpriv
        set -- setpriv --bounding-set -dac_override,-dac_read_search "$@"
    fi
    exits 0 "$@"
    for case in a_1:unreadable b:unreadable c:unreadable d:unreadable e:empty; do
        same "$(cell "${case%:*}" status)" "${case#*:}"
        has "results/${case%:*}/feedback.txt" 'Permission denied'
    done
}

test_results_are_never_a_student() {
    blank a/mm.c b/mm.c
    grade 0 -o class/out/week1
    grade 0 -o class/out/week1
    cp -R class/out/week1 class/released
    rm class/released/.mdriver-lock class/released/.gradebook
    cp -R class/released class/shard
    rm class/shard/gradebook.csv
    cp -R class/out/week1/. class/a # and a student who has some is still one
    grade 0
    students a b
    has out "nobody's: out, released, shard"
}

test_results_may_not_go_among_a_students_files() {
    blank all/a/mm.c all/b/mm.c all/c/notes.txt
    ln -s class/all/a link
    find class >before
    for output in class/all/a class/all/a/x/y class/all/c/ link/x class/new/../all/a; do
        grade 2 -o $output
        has err 'among the files of the submission class/all/'
    done
    for output in class class/all; do
        grade 2 -o $output
        has err 'must be another folder'
    done
    find class | cmp - before
}

test_one_run_at_a_time_has_a_student() {
    bump_with class/a.c 'ON_FREE=for (;;)'
    blank b.c
    trace t.rep 'a 0 16' 'f 0'
    "$MDRIVER" grade class -o results -f t.rep --meter work --bits 64 --confine available \
        --call-limit 600000 -s 0 --shard 1/2 &
    first=$!
    trap 'kill $first' EXIT
    while [ ! -d results/a ]; do
        kill -0 $first
        sleep 0.05
    done
    grade 0 --shard 2/2
    grade 2 --shard 1/3
    grade 2
    has err 'another run of grade is writing to results'
}

test_a_gradebook_that_holds_more_is_kept() {
    blank a.c b.c
    grade 0
    blank c.c
    grade 0
    [ ! -e results/gradebook-1.csv ] || die 'it kept a gradebook that held nothing more'
    echo 'by hand' >>results/gradebook.csv
    cp results/gradebook.csv edited
    grade 0
    has out 'was edited by hand. Kept a copy as results/gradebook-1.csv'
    cp results/gradebook.csv whole
    mv class/b.c class/d.c
    grade 0
    has out 'who are not in this run. Kept a copy as results/gradebook-2.csv'
    cp results/gradebook.csv unrecorded
    rm results/.gradebook # as version 1.0 left it
    blank e.c
    grade 0
    cmp edited results/gradebook-1.csv
    cmp whole results/gradebook-2.csv
    cmp unrecorded results/gradebook-3.csv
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
        same "$(json status "results/${case%:*}/result.json")" "${case#*:}"
    done
    has out "nobody's: notes.txt"
    grep -q '^  missing  *3 ' out || die 'the commonest failure is not counted'
    has results/twin_2/feedback.txt 'in mm_free()'
    has results/liar/feedback.txt '[2J' # what it printed is shown, but made harmless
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
    wait $! || true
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
