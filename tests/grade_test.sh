# shellcheck shell=sh
# mdriver grade: every student gets a row, whatever they handed in.

# shellcheck source=/dev/null
. "$ROOT/tests/class.sh"

test_a_huge_upload_costs_only_its_own_row() {
    blank a_1_5_mm.c a_1_6_big.h b_2_7_mm.c c/big.c d@example.edu/2_x.c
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

slow_everyone_gets_a_row_and_no_file_is_dropped_in_silence() {
    mkdir -p class/nothing class/linked
    bump_with class/twin_1_5_mm.c
    bump_with class/twin_2_6_mm.c "$CRASH"
    bump_with class/endless.c 'ON_FREE=for (;;)'
    bump_with class/liar.c 'ON_FREE=puts("\033[2Jperfidx:100"); exit(0)'
    : >class/blank.c
    echo 'int x = ;' >class/broken.c
    echo notes | tee class/packed.7z class/notes.txt >class/essay_3_7_report.pdf
    ln -s ../twin_1_5_mm.c class/linked/mm.c
    grade 0 --call-limit 100
    rows 10
    for case in nothing:missing twin_1:valid twin_2:crash endless:timeout liar:exited blank:empty \
        broken:compile-error packed:unreadable essay_3:missing linked:missing; do
        same "$(cell "${case%:*}" status)" "${case#*:}"
        case $case in
        *:valid) ;;
        *:missing | *:unreadable) same "$(cell "${case%:*}" grade)" '' ;;
        *) same "$(cell "${case%:*}" grade)" 0.00 ;;
        esac
        same "$(json status "results/${case%:*}/result.json")" "${case#*:}"
    done
    has out "nobody's: notes.txt"
    grep -q '^  missing  *3 ' out || die 'the commonest failure is not counted'
    has results/twin_2/feedback.txt 'in mm_free()'
    has results/liar/feedback.txt '[2J' # what it printed is shown, but made harmless
    cat out err results/liar/*.txt results/liar/*.json >everything
    lacks everything "$(printf '\033')"
    lacks results/liar/feedback.txt perfidx:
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
