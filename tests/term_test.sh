# shellcheck shell=sh
# A term: the scale, rosters, adjustments, archives, budgets and leads.
# On the default t.rep, bump.c has a utilization of 2/3 and all the speed points, so a score of 80.

# shellcheck source=/dev/null
. "$ROOT/tests/class.sh"

scored() {
    mdriver "$1" --mm "$BUMP" --meter work --bits 64 --json a.rep "$2" "$3" ${4:+"$4"} ${5:+"$5"}
    json score
}

test_ranges_set_what_each_measure_earns() {
    trace a.rep 'a 0 16' 'a 1 48'
    near "$(scored 0 --utilization-range 0.5:0.75)" '60 * (2 / 3 - 0.5) / 0.25 + 40' 0.001
    same "$(scored 0 --utilization-range 70%:90%)" 0
    score=$(scored 0 --speed-range 0.1:1000)
    near "$score" "40 + 40 * log($(json speed_ratio) / 0.1) / log(10000)" 0.001
    for range in 0.9:0.6 60:90 0.6 0,6:0,9; do
        mdriver 2 --utilization-range $range
    done
    mdriver 2 --speed-range 0:1
    trace b.rep 'a 0 16' 'f 0'
    same "$(scored 1 b.rep --define="$CRASH")" 0
    same "$(scored 1 b.rep --define="$CRASH" --on-failure partial)" 40
}

test_new_points_rerun_nobody_and_keep_what_staff_wrote() {
    bump_with class/a.c
    grade 0
    echo 'See me.' >>results/a/feedback.txt
    grade 0 --utilization-range 0.5:1 --correctness-points 10 --performance-points 50
    has out '1 unchanged'
    same "$(cell a score) $(cell a grade) $(json grade results/a/result.json)" '60.00 40.00 40'
    same "$(json settings.utilization-range results/a/result.json)" 0.5:1
    same "$(tail -n 2 results/a/feedback.txt | xargs)" 'Perf index = 20 (util) + 40 (thru) = 60/100 See me.'
    sed -i 's/^Status/Well done. Status/' results/a/feedback.txt
    grade 0
    has results/a/feedback-1.txt 'Well done'
}

canvas() {
    bump_with class/onestudent_501_9001_mm.c
    echo 'team_t team = {"t", "A", "s1", /* "x", */ "C", "S3", "E", "s5", "D", "s4"};' >>class/onestudent_501_9001_mm.c
    bump_with class/twostudent_502_9002_mm.c 'ON_INIT=mem_sbrk(32)'
    bump_with class/twostudent_LATE_502_9009_mm.c
    bump_with class/stranger_777_9003_mm.c
    trace roster.csv 'Student,ID,SIS User ID,SIS Login ID,Section,Quiz (70),Lab (77),Current Score' ',,,,,,Manual Posting,' \
        '    Points Possible,,,,,10,100,(read only)' '"One, Student",501,U1,s1,A,9,,90' '"Two, Stüdent",502,U2,s2,A,8,5,80' \
        '"Three, Student",503,U3,s3,B,7,,70' '=Four,504,U4,s4,B,7,EX,70' 'Five,505,U5,s5,B,7,12,70'
}

test_canvas_gets_its_own_columns_and_one_assignment_back() {
    canvas
    grade 2 --roster roster.csv
    has err "must name one of its assignments: 'Quiz (70)', 'Lab (77)'"
    grade 0 --roster roster.csv --roster-column lab --counting on-time
    has out 'stranger_777: it matches nobody on the roster'
    has out 'It replaces the 5 of Two, Stüdent (502) with 70.00'
    trace wanted 'Student,ID,SIS User ID,SIS Login ID,Section,Lab (77)' ',,,,,Manual Posting' '    Points Possible,,,,,100' \
        '"One, Student",501,U1,s1,A,80.00' '"Two, Stüdent",502,U2,s2,A,70.00'
    diff wanted results/upload.csv
    same "$(cell Five_505 status)|$(cell Five_505 grade)|$(cell Five_505 late)" 'missing||'
    noted twostudent_502 'passed over: twostudent_LATE_502_9009_mm.c (late)'

    # As a European Excel saves it.
    sed -E 's/, /~/g; s/,/;/g; s/~/, /g; s/$/\r/' roster.csv | iconv -f UTF-8 -t CP1252 >saved.csv
    grade 0 --roster saved.csv --roster-column 'Lab (77)' --counting on-time
    diff wanted results/upload.csv
    grade 2 --roster results/upload.csv
}

test_a_team_fills_only_empty_cells_and_only_if_asked_to() {
    canvas
    set -- --roster roster.csv --roster-column lab
    grade 0 "$@"
    has out 'Three, Student_503: named in the team of onestudent_501, which counts only under --teams'
    grade 0 "$@" --teams
    same "$(cell '*' ID results/upload.csv | xargs)" '501 502 503'
    noted 'Three, Student_503' 'in the team of onestudent_501'
    has out 'Five_505: named in the team of onestudent_501, but has a grade on the platform already'
    echo broken >>class/onestudent_501_9001_mm.c
    grade 0 "$@" --teams
    same "$(cell onestudent_501 grade)|$(cell 'Three, Student_503' grade)" '0.00|'
    grade 2 --teams --force
    has err 'needs --roster'
}

test_moodle_gets_its_worksheet_and_its_feedback() {
    needs unzip
    bump_with 'class/A_B_41_assignsubmission_file/mm.c'
    trace sheet.csv 'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Last modified (grade)"' \
        '"Participant 41",A_B,a@example.edu,"Submitted - 1 hour late",,50.00,-' '"Participant 4",C,c@example.edu,None,,50.00,-'
    grade 0 --roster sheet.csv
    same "$(sed 1d results/upload.csv | cut -d , -f 1,5- | xargs)" 'Participant 41,80.00,-'
    same "$(cell A_B_41 late)|$(cell C_4 late)" 'yes|'
    has err 'out of 50'
    same "$(unzip -Z1 results/moodle-feedback.zip)" AxB_41_assignsubmission_file_feedback.txt
    trace sheet.csv 'Identifiant,Nom,Statut,Note,Maximum,"Modification (travail)","Modification (note)",Commentaires' \
        'Participant 41,A_B,Remis,"12,50","100,00",-,-,bien'
    grade 0 --roster sheet.csv
    same "$(sed 1d results/upload.csv)|$(cell A_B_41 late)" 'Participant 41,A_B,Remis,80.00,-,-|'
    has out 'It replaces the 12,50 of A_B (41) with 80.00'
    has out 'Moodle reads dates only in English'
}

test_a_plain_list_is_matched_by_id_login_or_name() {
    blank 7/mm.c abc/mm.c 'Student C.c' both/mm.c both.c
    trace list '007,Student A'
    grade 2 --roster list
    has err 'such as: id,name,email'
    trace list id,name '007,Student A' 'abc,Student B' 'c1,Student C' 'both,Student D'
    grade 0 --roster list
    same "$(sed 1d results/upload.csv | xargs)" '007,Student A,0.00 abc,Student B,0.00 c1,Student C,0.00'
    has out 'it is one of 2 uploads for both'
    trace list 'Name,Student ID' 'A,7' 'B,7'
    grade 2 --roster list
    has err 'the id 7 is on lines 2 and 3'
    trace list 'Name,Student ID' 'A,7.0'
    grade 2 --roster list
    has err 'has rounded an id to 7.0'
}

test_adjustments_show_and_a_slip_in_them_is_an_error() {
    canvas
    set -- --roster roster.csv --roster-column Lab --adjustments adjust.csv
    trace adjust.csv 'Student;Points;Grade;Comment' 'U1;7,5;;"tidy; really"' 'One, Student;-2;;late' '502;;50;' 's5;3;;'
    grade 0 "$@"
    same "$(cell onestudent_501 grade) $(cell onestudent_501 adjustment) $(cell twostudent_502 grade)" '85.50 5.50 50.00'
    same "$(cell Five_505 grade)" ''
    has results/onestudent_501/feedback.txt 'Comment: tidy; really; late'
    has results/upload.csv 's1,A,85.50'
    for case in 'nobody,1,,|matches nobody' '501,10%,,|not a number' '501,"1,000",,|not a number' '501,1,,a,b|needs quotes'; do
        trace adjust.csv student,points,grade,comment "${case%|*}"
        grade 2 "$@"
        has err "adjust.csv:2: "
        has err "${case#*|}"
    done
}

test_a_later_run_may_not_forget_the_roster_or_the_adjustments() {
    bump_with class/a/mm.c
    trace list id a
    trace adjust.csv student,points 'a,5'
    grade 0 --roster list --adjustments adjust.csv
    grade 2 --roster list --only a
    has err 'give --adjustments again'
    grade 2 --adjustments adjust.csv
    has err 'give --roster again'
    has results/upload.csv 85.00
    grade 0 --force
    same "$(cell a grade)" 80.00
    [ ! -e results/upload.csv ] || die 'the old upload is still there'
}

test_feedback_names_the_course_file_as_a_handout_has_it() {
    bump_with class/a/mm.c 'ON_MALLOC=p = first'
    echo 'align = 16' >checkpoint.conf
    grade 0 --course checkpoint.conf
    has results/a/feedback.txt 'Next: ./mdriver'
    lacks results/a/feedback.txt checkpoint.conf
}

test_only_one_student_is_graded_again() {
    bump_with class/a.c
    bump_with class/b.c
    grade 0
    for name in a b; do bump_with class/$name.c 'ON_INIT=mem_sbrk(32)'; done
    bump_with class/c.c
    grade 0 --only a
    same "$(cell '*' grade | xargs) $(cell c status)" '70.00 80.00 ungraded'
    same "$(cell b note)" 'out of date: grade without --only'
    has out 'until you grade without --only: b'
}

test_archives_are_unpacked_within_limits() {
    needs unzip
    needs python3
    bump_with lab/mm.c '#include "pad.h"' 'ON_INIT=mem_sbrk(PAD)'
    echo '#define PAD 32' >lab/pad.h
    mkdir -p class/Zip_41_assignsubmission_file link big
    tar -czf class/tar_1_2_lab.tar.gz lab
    python3 -m zipfile -c 'class/Zip_41_assignsubmission_file/[x].zip' lab
    tar -cPf class/climbs.tar --transform 's|^|../../../../escaped/|' lab
    ln -s "$PWD/lab/mm.c" link && tar -cf class/link.tar link
    mkdir -p many/.git && cp lab/* many && ln -s nowhere 'many/.#mm.c' && ln -s /etc many/outside
    seq 600 | sed 's|.*|many/&.c many/.git/&.c|' | xargs touch
    tar -cjf many.tar.bz2 many && python3 -m zipfile -c class/nested.zip many.tar.bz2
    truncate -s 5M big/mm.c && tar -czf class/big.tgz big
    head -c 200 class/tar_1_2_lab.tar.gz >class/cut.tgz
    grade 0
    same "$(cell tar_1 score) $(cell tar_1 file) $(cell Zip_41 score)" '70.00 tar_1_2_lab.tar.gz/lab/mm.c 70.00'
    same "$(cell nested score) $(cell link status)" '70.00 missing'
    for case in 'climbs:was not opened' 'big:larger than the limit' cut:damaged; do
        same "$(cell "${case%:*}" status)|$(cell "${case%:*}" grade)" 'unreadable|'
        has "results/${case%:*}/feedback.txt" "${case#*:}"
    done
    [ -z "$(find .. -name escaped)" ] || die 'a file got out'
}

slow_an_archive_that_expands_without_end_is_refused() {
    mkdir class
    head -c 600M /dev/zero | gzip -1 >class/bomb.tgz
    grade 0
    noted bomb 'bomb.tgz was not opened: it holds too much; the limit is 512 MiB'
}

test_any_tar_will_do() {
    needs bsdtar
    needs busybox
    bump_with lab/mm.c
    mkdir class bin
    tar -czf class/a.tar.gz lab
    for tool in bsdtar busybox; do
        ln -sf "$(command -v $tool)" bin/tar
        PATH=$PWD/bin:$PATH grade 0
        same "$(cell a grade)" 80.00
    done
}

test_grade_and_a_handout_have_the_same_default_budget() {
    bump_with class/a.c
    grade 0
    same "$(json settings.time-budget results/a/result.json)" 120
    mdriver 0 handout -o kit -f t.rep
    has kit/course.conf 'time-budget = 120'
}

# By hand: the checks may use 500 million units, and an init costs 3,750 * 3,200,000 / 32, which is
# 375 million. It runs quickly, as each memcmp ends at its first byte.
test_a_budget_cuts_off_the_later_traces() {
    for name in a b c; do trace $name.rep 'a 0 16' 'a 1 16'; done
    init='char *volatile all = mem_sbrk(3200016); *all = 1'
    init="$init; for (int i = 0; i < 3750; i++) calls += !!memcmp(all, all + 1, 3200000)"
    mdriver 1 --mm "$BUMP" --define "ON_INIT=$init" \
        --meter work --bits 64 --time-budget 1 --json --correctness-points 30 a.rep b.rep c.rep
    same "$(json 'traces.*.verdict' | xargs) $(json grade)" 'valid timeout timeout 10'
    has out '--time-budget'
}

slow_leads_and_the_chart_set_the_class_beside_the_built_ins() {
    needs gnuplot
    mdriver 0 trace gen mix --ops 300 -o t.rep
    bump_with class/a.c
    bump_with class/b.c 'ON_INIT=mem_sbrk(64)'
    bump_with class/c.c 'ON_MALLOC=mem_sbrk(16)'
    cp "$ROOT/allocators/naive.c" class/d.c
    cp "$ROOT/mm.c" class/e.c
    grade 0 --plot class.svg
    same "$(sed 1d results/similar.csv | cut -d , -f 2,5 | sort | tr '\n' ' ')" "a, b, d,the starter e,the lab's own mm.c "
    has out '--utilization-range'
    has class.svg segregated
    cmp class/c.c results/c/source/mm.c
}

# The utilizations are 64 over 96, 128, 160 and 192, and one file crashes.
slow_the_summary_has_each_traces_pass_rate_and_quartiles() {
    for pad in 0 32 64 96; do bump_with class/$pad.c "ON_INIT=mem_sbrk($pad)"; done
    bump_with class/crash.c "$CRASH"
    grade 0
    same "$(awk '$1 == "t.rep" { print $2, $3, $4, $5 }' out)" '80% 38% 45% 54%'
}
