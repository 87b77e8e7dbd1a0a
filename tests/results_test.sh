# shellcheck shell=sh
# mdriver grade: the folder of results, and what a second run does with it.

# shellcheck source=/dev/null
. "$ROOT/tests/class.sh"

test_results_may_not_go_among_a_students_files() {
    all=class/all-submissions
    blank all-submissions/all-a/mm.c all-submissions/all-c/notes.txt
    ln -s $all/all-a link
    find class >before
    for output in $all/all-a $all/all-a/x/y $all/all-c/ link/x class/new/../all-submissions/all-a; do
        grade 2 -o "$output"
        has err "among the files of the submission $all/"
    done
    for output in class $all; do
        grade 2 -o "$output"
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
    has err 'kept as results/gradebook-1.csv, since it may have been edited by hand'
    cp results/gradebook.csv whole
    mv class/b.c class/d.c
    grade 0
    has err 'kept as results/gradebook-2.csv, since this run changes or lacks some of its grades'
    cp results/gradebook.csv unrecorded
    rm results/.written # as earlier versions left it
    blank e.c
    grade 0
    cmp edited results/gradebook-1.csv
    cmp whole results/gradebook-2.csv
    cmp unrecorded results/gradebook-3.csv
}

test_what_staff_wrote_among_the_results_is_never_lost() {
    bump_with class/a/mm.c '#include "old.h"'
    : >class/a/old.h
    trace list id a
    grade 0 --roster list
    echo 'style: 8' >results/a/source/notes.txt
    for file in a/source/mm.c a/result.json upload.csv similar.csv; do echo remark >>results/$file; done
    grade 0 --roster list
    has results/a/source/mm.c remark # nothing new was handed in, so it stays in place
    bump_with class/a/mm.c
    echo 'by hand' >results/a/feedback.txt
    rm results/a/.feedback
    grade 0 --roster list
    for file in a/source-1/mm.c a/result-1.json upload-1.csv similar-1.csv; do has results/$file remark; done
    has results/a/feedback-1.txt 'by hand'
    same "$(cd results/a/source && echo *)" 'mm.c notes.txt'
    cmp class/a/mm.c results/a/source/mm.c
}

test_another_assignments_results_are_not_replaced() {
    blank a.c
    : >checkpoint.conf
    : >final.conf
    grade 0 --course checkpoint.conf
    grade 2 --course final.conf
    has err 'has the results of another course file'
    cp -R class late
    set -- grade late -o results -f t.rep --meter work --bits 64 --confine available --course checkpoint.conf
    mdriver 2 "$@" --align 16
    has err 'another download, under other settings'
    mdriver 0 "$@"
    grade 0 --course final.conf --force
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

slow_a_killed_run_is_finished_by_the_next() {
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

test_a_file_that_was_not_timed_is_timed_once_its_passes_count() {
    mkdir class
    bump_with class/a.c 'ON_MALLOC=if (size == 999) abort()'
    trace t.rep 'a 0 16' 'f 0'
    trace u.rep 'a 0 999'
    set -- grade class -o results -f t.rep -f u.rep --bits 64 --confine available
    mdriver 0 "$@"
    mdriver 0 "$@" --on-failure partial
    holds "$(cell a grade) > 0"
}
