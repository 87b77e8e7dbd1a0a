# shellcheck shell=sh
# mdriver grade: which folders are students', and which of their files counts.

# shellcheck source=/dev/null
. "$ROOT/tests/class.sh"

test_a_wrapping_folder_is_looked_into() {
    blank outer/assignment_1_export/submission_7/mm.c late/mm.c
    printf '%s\n' 'submission_7:' '  :submitters:' '  - :name: a' \
        >class/outer/assignment_1_export/submission_metadata.yml
    blank lab-submissions/lab-b/mm.c section/c_1_2_mm.c section/d_3_4_mm.c
    grade 0
    students lab-b late a_7 c_1 d_3
    has out 'inside: lab-submissions, outer, outer/assignment_1_export, section'
    afresh
    blank all/a/mm.c __MACOSX/all/a/mm.c
    handed_in all/b/src/mm.c
    grade 0
    same "$(cell all status)" held
    has out 'If this folder holds the whole class, give it as DIR'
    afresh
    blank all/a_1_2_mm.c all.zip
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
    blank a_1_5_mm.c a_1_6_final.txt a_1_7_report.pdf a_1_8_x.h a_1_9_x-1.h b/mm.c b/old/mm.c b/new.tgz
    blank C_3_assignsubmission_file/mm.c C_3_assignsubmission_onlinetext/onlinetext.html
    grade 0
    noted a_1 'passed over: a_1_6_final.txt, a_1_7_report.pdf, a_1_8_x.h'
    noted b 'passed over: b/new.tgz, b/old/mm.c'
    noted C_3 'passed over: C_3_assignsubmission_onlinetext'
}

# The lines are taken from the summary, as an instructor would take them.
test_the_line_that_the_summary_gives_settles_a_held_row() {
    bump_with 'class/a/=x, y.c'
    handed_in a/z.c
    bump_with class/b/mm.c.txt
    bump_with class/pair/mm.c
    blank c/notes.pdf
    trace list id a b c d e
    trace adjust.csv 'comment;student' 'tidy;a'
    grade 0 --roster list --adjustments adjust.csv
    same "$(cell '*' status | xargs)" 'held held missing valid missing missing'
    same "$(sed 1d results/upload.csv)" ''
    sed -n 's/.*first line must be: //p' out >settled.csv
    same "$(cat settled.csv)" 'comment;student;points;grade;file;id'
    sed -n '/z\.c;$/d; /;[ab];;GRADE/d; s/GRADE/5/; s/^      ;/;/p' out | sed '/ID$/ { s/ID$/d/p; s/d$/e/; }' >>settled.csv
    echo ';pair;1' >>settled.csv
    grade 0 --roster list --adjustments settled.csv
    same "$(sed 1d results/upload.csv | xargs)" 'a,,80.00 b,,80.00 c,,5.00 d,,81.00 e,,81.00'
    lacks out Held
}

test_a_file_that_cannot_start_gets_no_0_if_another_may_have_been_meant() {
    handed_in a/mm.c c/alloc.c d/mm.c
    bump_with class/a/src/mm.c
    bump_with class/d/other.c
    mkdir class/b
    echo 'int mm_init(void); int main(void) { return mm_init(); }' >class/b/test.c
    grade 0
    same "$(cell '*' status | xargs)" 'held missing compile-error compile-error'
    has out 'a,,,,a/src/mm.c,'
}

test_a_run_on_the_late_work_keeps_to_it_whatever_settled_the_first() {
    bump_with class/a/mm.c
    bump_with class/stranger/mm.c
    blank b/notes.txt
    bump_with late/c/mm.c
    echo 'team_t team = {"t", "C", "c", "A", "a"};' >>late/c/mm.c
    trace list id,grade a, b, c, d,
    trace adjust.csv student,grade,id b,5, stranger,,d
    grade 0 --roster list --adjustments adjust.csv
    trace list id,grade a, b,77 c, d,
    mdriver 0 grade late -o results -f t.rep --meter work --bits 64 --confine available --roster list \
        --adjustments adjust.csv --teams
    same "$(sed 1d results/upload.csv)" c,,80.00
    has out 'an earlier run graded a file of their own'
    has err 'stranger is not in this run'
}

test_a_prefix_is_stated_and_not_guessed() {
    blank lab5-a/mm.c
    trace list id a
    grade 0 --roster list
    has out 'lab5-a: it matches nobody on the roster'
    grade 0 --roster list --prefix lab5-
    same "$(sed 1d results/upload.csv)" a,,0.00
}

test_work_is_late_if_a_file_that_is_compiled_came_late() {
    bump_with class/a_1_5_mm.c '#include "size.h"'
    cp class/a_1_5_mm.c class/b_2_5_mm.c
    blank a_LATE_1_6_size.h b_2_6_size.h b_LATE_2_7_unused.h
    grade 0
    same "$(cell a_1 late) $(cell b_2 late)" 'yes no'
}

test_results_are_never_a_student() {
    blank a/mm.c b/mm.c
    grade 0 -o class/out/week1
    grade 0 -o class/out/week1
    cp -R class/out/week1 class/released
    rm class/released/.mdriver-lock class/released/.written
    cp -R class/released class/shard
    rm class/shard/*.csv
    cp -R class/out/week1/. class/a # and a student who has some is still one
    grade 0
    students a b
    has out "nobody's: out, released, shard"
}

slow_loose_helpers_go_with_their_own_student() {
    bump_with class/a_1_5_mm.c 'GLOBALS=int helper(void);' 'ON_INIT=return helper()'
    echo 'int helper(void) { return -1; }' >class/a_1_6_helper.c
    echo 'int helper(void) { return 0; }' >class/a_1_7_helper-1.c
    cp class/a_1_5_mm.c class/b_2_8_mm.c
    grade 0
    same "$(cell a_1 status) $(cell b_2 status)" 'valid compile-error'
}
