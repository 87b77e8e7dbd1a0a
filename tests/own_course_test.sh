# shellcheck shell=sh
# What a course has of its own: hidden traces, a starter, and points for the checker.

test_own_hidden_traces_count_and_only_the_staff_see_them() {
    mkdir private
    trace private/telltale.rep 'a 0 24' 'a 1 777001'
    trace private/unscored.rep 0 1 1 0 'a 0 888888002'
    echo 'hidden-traces = private' >course.conf
    bump_with class/a.c 'ON_MALLOC=if (size > 700000) return NULL'
    grade 0
    same "$(cell a status) $(cell a traces) $(cell a traces_passed)" 'out-of-memory 3 1'
    has results/hidden-1.rep 777001
    mdriver 0 handout -f t.rep -o kit
    ! grep -rE 'telltale|777,?001|888,?888|847\.7|hidden-traces = ' kit/traces kit/course.conf results/a || die 'they show'
    [ ! -e kit/hidden ] || die 'they are in the kit'
    mdriver 0 package prairielearn -f t.rep -o question --bits 64
    cmp private/telltale.rep question/tests/lab/hidden/telltale.rep
    has question/tests/lab/course.conf 'hidden-traces = hidden'
    cp t.rep private
    grade 2
    has err 'private/t.rep is the same as the public trace'
}

test_own_starter_goes_into_the_kit_with_its_header() {
    trace t.rep 'a 0 16'
    bump_with ours/start.c '#include "words.h"'
    echo '#define WORD 8' >ours/words.h
    echo 'starter = start.c' >ours/course.conf
    mdriver 0 handout --course ours/course.conf -f t.rep -o kit
    cmp ours/start.c kit/mm.c
    cmp ours/words.h kit/words.h
    lacks kit/course.conf starter
    mdriver 2 handout --starter none.c -f t.rep -o other
    has err 'none.c is not a file'
}

slow_points_for_the_checker_and_a_row_with_no_share() {
    mkdir class
    cp "$ROOT/mm.c" class/real.c
    sed 's/mm_checkheap/unused/' "$ROOT/mm.c" >class/idle.c
    echo 'bool mm_checkheap(int line) { return line >= 0; }' >>class/idle.c
    bump_with class/unknown.c
    echo '#error mm_malloc' >class/broken.c
    set -- --correctness-points 5 --performance-points 0
    grade 0 "$@"
    grade 0 "$@" --checker-points 10
    same "$(cell '*' grade | tr '\n' ,)$(cell '*' checker | tr '\n' ,)" '0.00,5.00,15.00,,0.00,0.00,10.00,,'
    same "$(cell unknown status)" held
    has out 'Apart from that, it is valid and earns 5.00'
    has results/real/feedback.txt '+ 10.00 (checker) = 15.00/15'
    grade 0 "$@" --checker-points 20
    has out '4 unchanged'
    same "$(cell real grade)" 25.00
    mdriver 0 --mm class/real.c -f t.rep --meter work --json "$@" --checker-points 20
    same "$(json grade)" 25
}

# One of three traces passes: 10 / 3 for that, and a third of the index of 80.
test_the_parts_of_a_grade_add_up() {
    trace u.rep 'a 0 5000'
    cp u.rep v.rep
    bump_with class/a.c 'ON_MALLOC=if (size > 1000) return NULL'
    printf '%s\n' student,points a,2.5 >adjust.csv
    grade 0 -f u.rep -f v.rep --correctness-points 10 --performance-points 50 --on-failure partial --adjustments adjust.csv
    same "$(cell a correctness) $(cell a performance) $(cell a adjustment) $(cell a grade)" '3.33 13.34 2.50 19.17'
}
