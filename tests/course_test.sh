# shellcheck shell=sh
# Course files, hidden traces, handouts and platform packages.

# By hand: bump.c's heap is 32 + 64 bytes for a payload of 64, and its speed is above the cap. So
# its index is 60 x 2/3 + 40 = 80, and its grade 30 + 70 x 0.8 = 86.
small_course() {
    mkdir -p course/traces
    trace course/traces/one.rep 'a 0 16' 'a 1 48'
    trace course/traces/two.rep 'a 0 16' 'a 1 48' 'f 0'
    printf '%s\n' 'traces = traces' 'meter = work' 'bits = 64' 'correctness-points = 30' \
        'performance-points = 70' "$@" >course/course.conf
}

CRASH='ON_FREE=*(volatile int *)0 = 1'

test_student_and_instructor_see_the_same_partial_credit() {
    small_course
    bump_with class/good.c
    bump_with class/half.c "$CRASH"
    mdriver 0 grade class -o results --course course/course.conf --confine available
    same "$(cell good grade) $(cell half grade) $(cell half traces_passed)" '86.00 15.00 1'
    cd course || exit
    mdriver 0 --mm ../class/good.c
    has out '= 86.00/100'
    same "$(tail -n 1 out)" 'Perf index = 40 (util) + 40 (thru) = 80/100'
    mdriver 1 --mm ../class/half.c --json
    same "$(json grade)" 15
    mdriver 0 --mm ../class/good.c --json --utilization-points 30 --correctness-points 0
    same "$(json score) $(json grade)" '90 63'
}

test_a_course_file_as_people_save_it() {
    trace t.rep 'a 0 1'
    printf '\357\273\277# ours\r\n\r\nALIGN\t=\t16  # wide\r\nMax_Globals="1K"\r\nfile = t.rep' >c
    mdriver 0 --course c --mm "$BUMP" --check --json
    same "$(json settings.align) $(json settings.max-globals) $(json traces.0.name)" '16 1024 t.rep'
}

test_a_bad_course_file_is_blamed_by_line() {
    for case in 'allign = 16|unknown key' 'align = 12|align: ' 'align 16|' 'heap = 2M|heap is already' \
        'json = yes|' 'bits =|bits: the value is empty'; do
        printf 'heap = 1M\n\n%s\n' "${case%|*}" >c.conf
        mdriver 2 --course c.conf
        has err "c.conf:3: ${case#*|}"
    done
}

slow_hidden_traces_follow_the_secret_and_stay_hidden() {
    small_course 'hidden = uniform' 'secret = secret'
    bump_with class/good.c
    bump_with class/spy.c 'ON_MALLOC=if (calls > 2) { printf("saw %zu", size); p++; }'
    set -- grade class -o results --course course/course.conf --confine available
    mdriver 2 "$@"
    has err 'cannot read course/secret'
    echo first-secret >course/secret
    mdriver 0 "$@"
    same "$(cell spy status) $(cell spy traces_passed) $(cell spy traces)" 'misaligned 2 3'
    cat out err results/gradebook.csv results/*/*.txt results/*/*.json >everything
    for leak in saw first-secret uniform 30000 30,000 heap+0x; do
        lacks everything "$leak"
    done
    grep hidden-1: results/spy/feedback.txt >told
    same "$(cat told)" 'hidden-1: misaligned, on a hidden trace'
    same "$(json traces.2.error.message results/spy/result.json)" 'misaligned, on a hidden trace'
    absent traces.0.error results/spy/result.json
    absent traces.1.error results/spy/result.json
    has out ' --mm results/spy/source -c results/hidden-1.rep'
    mdriver 1 --mm results/spy/source -c results/hidden-1.rep --json --bits 64
    same "$(json traces.0.verdict) $(json traces.0.error.op)" 'misaligned 3'
    set -- grade class -o results --course course/course.conf --confine available
    before=$(cell good utilization)
    printf '\357\273\277first-secret\r\n' >course/secret
    mdriver 0 "$@"
    has out '2 unchanged'
    echo second-secret >course/secret
    mdriver 0 "$@"
    holds "$(cell good utilization) != $before"
}

# A package is built as a handout is, so its make is lent the objects that are built already.
on_the_platform() {
    ln -sfn "${UNIT%/*}" built
    env -u MAKELEVEL -u BUILD -u DRIVER LDFLAGS="${SANITIZE:+-fsanitize=address,undefined}" \
        MAKEFLAGS="OBJECTS=\$\$(FOLDERS:%/=$PWD/built/%.o)" "$@"
}

# has_the_driver LAB: its src/ is that of a handout, and has the platforms' scripts too.
has_the_driver() {
    "$MDRIVER" handout -o "$1.handout" -f "$ROOT/traces/tiny-merge.rep"
    same "$(diff -r "$1.handout/src" "$1/src")" "Only in $1/src/grade: kit"
}

# The long statements of our allocators, but for those that the starter or the driver has too.
lines_of_solutions() {
    cat "$ROOT/allocators/naive.c" "$ROOT"/src/*/*.[ch] "$ROOT"/memlib.c >given
    find "$ROOT/mm.c" "$ROOT/allocators" -name '*.[ch]' -exec cat {} + | grep -E '^.{70,};$' |
        grep -vxFf given
}

slow_a_handout_builds_and_holds_no_secret_or_solution() {
    small_course 'hidden = uniform' 'secret = secret'
    echo "not-for-students" >course/secret
    mdriver 0 handout -o 'the kit' --course course/course.conf
    mdriver 2 handout -o 'the kit' --course course/course.conf
    has err 'is not empty'
    mdriver 2 handout -o other --reference tlsf
    has err 'is a solution'
    lines_of_solutions >solutions
    cd 'the kit' || exit
    exits 1 grep -rlF not-for-students .
    exits 1 grep -rlxFf ../solutions .
    lacks course.conf hidden
    cmp mm.c "$ROOT/allocators/naive.c"
    exits 0 alone make
    has out 'Compiling src/judge'
    exits 0 alone make -s -W src/mdriver.c mdriver
    same "$(cat out err)" ''
    exits 0 ./mdriver view -o page.html -f "$ROOT/traces/tiny-merge.rep"
    mdriver 0 view -o labs.html -f "$ROOT/traces/tiny-merge.rep"
    cmp page.html labs.html
    exits 0 ./mdriver --mm "$BUMP"
    has out '= 86.00/100'
    exits 0 ./mdriver compare --check
    has out mm.c
    exits 0 ./mdriver --help=all
    lacks out collector
    lacks out --coalesce
    lacks docs/reference/scoring.md 'performance.md'
    has docs/reference/scoring.md '](../debugging.md'
    has .gitignore mdriver
    echo 'not C' >>mm.c
    exits 2 alone make
    has out 'mm.c does not compile'
    exits 2 ./mdriver --mm segregated
    has err 'cannot read segregated'
    exits 2 ./mdriver export segregated
    has err segregated
}

slow_the_gradescope_package_runs_as_the_platform_runs_it() {
    needs unzip
    small_course 'hidden = nodes' 'secret = secret'
    echo a-secret >course/secret
    mdriver 0 package gradescope -o autograder.zip --course course/course.conf
    mkdir -p autograder/submission
    unzip -q autograder.zip -d autograder/source
    cd autograder || exit
    has_the_driver source/lab
    cp -p source/run_autograder .
    exits 0 on_the_platform ./run_autograder
    same "$(json score results/results.json)" 0
    has results/results.json 'NOT GRADED. Hand in your allocator as mm.c'
    bump_with submission/mm.c
    exits 0 on_the_platform ./run_autograder
    same "$(json tests.0.score results/results.json)" 30
    has results/results.json '3 of 3 traces passed'
    bump_with submission/mm.c "$CRASH"
    exits 0 on_the_platform ./run_autograder
    same "$(json score results/results.json) $(json tests.0.status results/results.json)" '10 failed'
    same "$(json output_format results/results.json)" text
    same "$(json 'tests.*.output_format' results/results.json | xargs)" 'text text'
    printf '%s\n' 'cc = no\such"cc' >>source/lab/course.conf
    exits 0 on_the_platform ./run_autograder
    json output results/results.json >told
    same "$(head -c 10 told)" 'NOT GRADED'
    has told 'no\such"cc'
    has err 'no\such"cc'
}

# An image is a PATH with one package manager, no compiler, and a make that does nothing.
test_gradescopes_setup_uses_the_images_package_manager() {
    mkdir lab
    cp "$ROOT/src/grade/kit/setup.sh" .
    for case in apt-get:gcc-multilib dnf:glibc-devel.i686 yum:glibc-devel.i686; do
        manager=${case%:*}
        mkdir "$manager"
        ln -s "$(command -v dirname)" "$manager"
        # shellcheck disable=SC2016
        printf '#!/bin/sh\necho "${0##*/} $*"\ncase $* in *multilib* | *i686*) exit 1 ;; esac\n' \
            >"$manager/$manager"
        chmod +x "$manager/$manager"
        cp -p "$manager/$manager" "$manager/make"
        exits 0 env PATH="$PWD/$manager" /bin/sh setup.sh
        has out "$manager install -y gcc make binutils"
        has out "$manager install -y ${case#*:}"
        has out 'Set bits = 64'
        same "$(tail -n 1 out)" 'make '
    done
}

test_package_says_what_32_bits_need() {
    small_course
    mdriver 0 package autolab -o one --course course/course.conf
    same "$(cat err)" ''
    mdriver 0 package autolab -o two --course course/course.conf --bits auto
    has err 'Set bits = 64 in the course file, or use an image with gcc-multilib'
}

slow_the_autolab_package_runs_as_the_platform_runs_it() {
    needs tar
    small_course 'problem = Malloc "lab"'
    mdriver 0 package autolab -o autolab --course course/course.conf
    cd autolab || exit
    same "$(tar -xOf autograde.tar lab/course.conf | grep budget)" 'time-budget = 20'
    mv autograde-Makefile Makefile
    exits 0 on_the_platform make
    same "$(tail -n 1 out)" '{"scores": {"Malloc \"lab\"": null}}'
    has_the_driver lab
    [ ! -e autograde.tar ] || die 'the archive, which holds any secret, is still on the disk'
    bump_with lab5/mm.c
    tar -cf handin.tar lab5
    for name in handin.tar handin.c 'my lab.txt'; do
        [ -f "$name" ] || bump_with "$name"
        exits 0 on_the_platform make
        tail -n 1 out >last
        same "$(json 'scores.Malloc "lab"' last) $(json scoreboard.0 last) $(json scoreboard.1 last)" '86.0 86.0 0'
        rm "$name"
    done
    bump_with mm.c "$CRASH"
    exits 0 on_the_platform make
    tail -n 1 out >last
    same "$(json 'scores.Malloc "lab"' last)" 15.0
    echo 'cc = no-such-cc' >>lab/course.conf
    exits 0 on_the_platform make
    has out no-such-cc
    same "$(tail -n 1 out)" '{"scores": {"Malloc \"lab\"": null}}'
}
