# shellcheck shell=sh
# No output replaces an input, a source file, the secret or a read-only file, unless forced to.

# spares FILE REASON ARGUMENT...: the command is refused, and the file is as it was.
spares() {
    victim=$1 reason=$2
    shift 2
    cp "$victim" before
    mdriver 2 "$@"
    has err "which is $reason"
    cmp "$victim" before
}

test_source_files_are_spared_by_every_command() {
    trace t.rep 'a 0 8' 'f 0'
    bump_with mm.c 'ON_FREE=abort()'
    echo '+ 0x10 0x20' >log
    ln -s mm.c alias
    for name in mm.c alias; do
        for command in 'view -f t.rep -o' 'shrink -f t.rep -o' 'export explicit -o' 'trace gen mix -o' \
            'trace import log -o' '-c t.rep --placements' 'package gradescope -o'; do
            # shellcheck disable=SC2086
            spares mm.c 'a source file' $command $name
        done
    done
    mdriver 0 export explicit -o alias --force
    mdriver 0 export explicit
    cmp out mm.c
    [ -L alias ] || die 'the link was replaced'
}

test_inputs_are_known_by_identity() {
    mkdir traces
    trace traces/t.rep 'a 0 8' 'f 0'
    ln traces/t.rep twin
    echo 16 >step.txt
    bump_with mm.c 'static const int step =' '#include "step.txt"' ';'
    for name in traces/t.rep ./traces/../traces/t.rep twin; do
        spares traces/t.rep 'an input' shrink -f traces/t.rep -o $name
        spares traces/t.rep 'an input' shrink -o $name
    done
    trace other.rep 'a 0 8'
    spares other.rep 'a trace' --check --placements other.rep
    spares step.txt 'an input' view -o step.txt
    echo '+ 0x10 0x20' >log
    spares log 'an input' trace import log -o ./log
    spares log 'an input' trace record -o log -- sort log
    # shellcheck disable=SC2094
    spares log 'the standard input' trace import - -o log <log
}

test_the_secret_and_the_course_file_are_spared_by_commands_that_ignore_them() {
    echo 'secret = key' >course.conf
    echo words >key
    spares key 'the secret' trace gen mix -o key
    spares course.conf 'the course file' trace gen mix -o course.conf
}

test_a_replaced_file_keeps_its_mode_and_a_read_only_one_needs_force() {
    echo old >mix
    chmod 640 mix
    mdriver 0 trace gen mix --ops 10 -o mix
    lacks mix old
    same "$(stat -c %a mix)" 640
    chmod 444 mix
    spares mix read-only trace gen mix --ops 20 -o mix
    mdriver 0 trace gen mix --ops 20 -o mix --force
    same "$(stat -c %a mix)" 444
    ! cmp -s mix before || die 'it was not replaced'
}

test_a_failed_run_leaves_the_file_behind_a_link() {
    echo old >page
    ln -s page link
    trace t.rep 'a 0 8'
    echo 'int x = ;' >mm.c
    mdriver 1 view -f t.rep -o link
    same "$(cat page)" old
}
