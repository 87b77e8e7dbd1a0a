# shellcheck shell=sh
# mdriver grade: the names that each platform gives to uploads.

# shellcheck source=/dev/null
. "$ROOT/tests/class.sh"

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
    noted canvas_7 'passed over: canvas_7_99_mm.c'
    same "$(cell 'Moodle One_21' student) $(cell 'Moodle Two_22' status)" 'Moodle One valid'
    same "$(cell auto_lab@example.edu status)" crash
    same "$(cell repository file) $(cell plain late)" 'repository/lab/src/mm.c '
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
    noted Lab_5_a_x "passed over: ${first}_mm.c"
    same "$(cell Lab_5_b_x status)" missing
}

test_autolabs_three_forms_are_one_student() {
    a=a_1@example.edu b=b@example.edu
    handed_in ${a}_${a}_1_handin.c ${a}_2_handin.c $a/9_handin.c $b/mm.c $b/1_old.c archive/$a/7_mm.c
    blank $a/10_handin.c $a/10_autograde.txt
    grade 0
    students $a $b
    same "$(cell $a file) $(cell $a status) $(cell $b file)" "$a/10_handin.c empty $b/mm.c"
    noted $a "passed over: $a/9_handin.c, ${a}_2_handin.c, ${a}_${a}_1_handin.c"
}

# chosen: the file that each row took, or its status if it took none.
chosen() {
    cell '*' file >files
    cell '*' status | paste files - | sed 's/^\t//; s/\t.*//; s/^.* - //' | tr '\n' '|'
}

test_brightspace_attempts_go_by_their_dates() {
    blank '1-9 - A - Oct 5, 2026 905 PM/mm.c' '1-9 - A - Oct 5, 2026 1010 PM/mm.c' \
        '2-9 - B - Oct 5, 2026 1205 AM/mm.c' '2-9 - B - Oct 5, 2026 105 AM/mm.c' \
        '3-9 - C - Sep 30, 2026 1159 PM/mm.c' '3-9 - C - Oct 1, 2026 1201 PM/mm.c' \
        '4-9 - D - 9 October 2026 2105/mm.c' '4-9 - D - 10 October 2026 0800/mm.c' \
        '5-9 - E - 30 sep 2026 2105/mm.c'
    handed_in '5-9 - E - 1 okt 2026 2105/mm.c'
    : >class/index.html
    grade 0
    same "$(chosen)" 'Oct 5, 2026 1010 PM/mm.c|Oct 5, 2026 105 AM/mm.c|Oct 1, 2026 1201 PM/mm.c|10 October 2026 0800/mm.c|held|'
}

test_brightspace_gets_back_its_ids_and_no_names() {
    blank '1-9 - Ann Lee - Oct 5, 2026 905 PM - mm.c'
    lab='Lab Points Grade <Numeric MaxPoints:50 Weight:10>'
    printf '%s\r\n' "OrgDefinedId,Username,Last Name,First Name,Quiz Points Grade <Numeric MaxPoints:5>,$lab,End-of-Line Indicator" \
        '#,#demo,Student,Demo,,,#' '#007,#alee,Lee,Ann,3,,#' >roster.csv
    grade 2 --roster roster.csv
    has err "--roster-column must name one of its assignments"
    grade 0 --roster roster.csv --roster-column lab
    has err 'out of 50'
    same "$(tr -d '\r' <results/upload.csv)" "OrgDefinedId,Username,$lab,End-of-Line Indicator$NEWLINE#007,#alee,0.00,#"
    printf '%s\n' "OrgDefinedId,$lab,End-of-Line Indicator" '#007,,#' >roster.csv
    grade 2 --roster roster.csv --roster-column lab
    has err 'export it with the last name'
}

# With one upload, only the gradebook's title can say where the username starts.
test_blackboards_title_says_where_the_username_starts() {
    blank 'Malloc Lab_j_smith_attempt_2026-10-05-20-00-00_mm.c'
    lab='Malloc Lab [Total Pts: 100 Score] |123'
    printf '"%s"\t"%s"\t"%s"\n' Username 'Last Access' "$lab" smith '' '' j_smith '' 'Needs Grading(12.00)' |
        iconv -t UTF-16 >roster.xls
    grade 0 --roster roster.xls
    same "$(tr -d '\r' <results/upload.csv)" "Username,$lab${NEWLINE}j_smith,0.00"
    has out 'It replaces the 12.00'
    printf '%s\n' id smith j_smith >roster.csv
    grade 0 --roster roster.csv
    has out 'could be from any of smith, j_smith'
    printf '%s\n' 'Username,Lab [Total Pts: 100 Percentage] |123' j_smith, >roster.csv
    grade 2 --roster roster.csv
    has err 'does not show points'
    printf '%s\n' "Username,$lab,Quiz [Total Pts: 100 Score] |124" j_smith,, >roster.csv
    grade 2 --roster roster.csv --roster-column Quiz
    has err "this download is of 'Malloc Lab'"
}

test_prairielearn_ranks_submissions_only_within_a_question() {
    blank a@x.edu_1_lab_1_9_99_mm.c a@x.edu_1_lab_1_10_100_mm.c b@x.edu_1_checkpoint_1_1_102_mm.c \
        c@x.edu_650_labs/malloc_103_mm.c
    handed_in b@x.edu_1_final_1_1_101_mm.c
    printf '%s\n' 'UID,UIN,Username,Name,Instance,Score (%),Points,Max points' a@x.edu,1,a,A,2,0,0,100 \
        b@x.edu,2,b,B,1,0,0,100 >roster.csv
    grade 0 --roster roster.csv
    same "$(chosen)" 'a@x.edu_1_lab_1_10_100_mm.c|held|c@x.edu_650_labs/malloc_103_mm.c|'
    same "$(cell c@x.edu status)" empty
    same "$(tr -d '\r' <results/upload.csv | xargs)" 'uid,instance,points a@x.edu,2,0.00'
    afresh
    blank team1_lab_7_mm.c team12_lab_8_mm.c
    printf '%s\n' 'Group name,Usernames,Instance,Points' team1,x,1, team2,y,1, >roster.csv
    grade 0 --roster roster.csv
    same "$(tr -d '\r' <results/upload.csv | xargs)" 'group_name,instance,points team1,1,0.00'
}

test_autolabs_file_may_have_a_name_like_prairielearns() {
    blank a@x.edu_2_lab_5_mm.c
    handed_in a@x.edu_1_lab_5_mm.c
    grade 0
    same "$(chosen)" 'a@x.edu_2_lab_5_mm.c|'
}

# The file earns 60 * 64 / 96 + 40 of the index.
slow_the_question_for_prairielearn_grades_a_submission() {
    trace t.rep 'a 0 16' 'a 1 48' 'f 0'
    mdriver 0 package prairielearn -o grade -f t.rep --meter work --bits 64 --correctness-points 100
    same "$(json externalGradingOptions.entrypoint grade/info.json)" /grade/tests/run.sh
    bump_with grade/student/mm.c
    exits 0 alone grade/tests/run.sh
    near "$(json score grade/results/results.json)" 0.9 0.0001
    same "$(json 'tests.*.points' grade/results/results.json | xargs)" '100 80'
    mv grade/student/mm.c grade/student/mm.c.txt
    exits 0 alone grade/tests/run.sh
    same "$(json gradable grade/results/results.json)" false
    echo 'no such key = 1' >>grade/tests/lab/course.conf
    exits 0 alone grade/tests/run.sh
    has grade/results/results.json 'a fault of the grading machine'
}
