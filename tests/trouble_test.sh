# shellcheck shell=sh
# When the machine or the user cuts a run short: a clear message, no stray process, no half a file.

start() {
    mkdir temporary output
    export TMPDIR="$PWD/temporary"
    mdriver 0 trace gen mix --ops 2000 -o t.rep
    bump_with broken.c 'ON_FREE=abort()'
}

# Every way to write one file, for which the name comes next.
writers() {
    cat <<END
trace gen mix -o
export explicit -o
view --mm naive -f t.rep -o
shrink --mm broken.c -f t.rep -o
--mm naive -c t.rep --placements
package gradescope -o
END
}

test_ctrl_c_leaves_no_process_and_no_file() {
    needs pgrep
    start
    bump_with stuck.c 'ON_MALLOC=for (;;) {}'
    echo kept >output/page.html
    for signal in INT TERM; do
        # A shell's background job would ignore SIGINT.
        env --default-signal=INT "$MDRIVER" view --mm stuck.c --call-limit 60000 -f t.rep \
            -o output/page.html >out 2>err &
        driver=$!
        until worker=$(pgrep -P $driver -f '/worker$'); do
            kill -0 $driver || die 'it ended by itself'
            sleep 0.1
        done
        kill -s $signal $driver
        ! wait $driver || die 'it claims success'
        has err interrupted
        sleep 0.2
        ! grep -qs 'State:.[RSD]' "/proc/$worker/status" || die 'the worker lives on'
        same "$(ls -A temporary)$(ls -A output) $(cat output/page.html)" 'page.html kept'
    done
}

test_a_closed_pipe_is_reported() {
    start
    { "$MDRIVER" trace gen mix --ops 200000 2>err || echo $? >status; } | head -n 1 >out
    same "$(cat status)" 2
    has err 'Broken pipe'
}

test_a_full_disk_under_stdout_is_reported() {
    start
    for command in --list 'trace stats t.rep' '--mm naive -c t.rep' 'compare --mm naive --csv t.rep'; do
        exits 2 sh -c "\"\$MDRIVER\" $command >/dev/full"
        has err 'No space left'
    done
}

test_a_full_disk_keeps_the_old_file() {
    unshare -Urm true 2>/dev/null || skip 'needs user namespaces'
    start
    writers >commands
    # shellcheck disable=SC2016
    exits 0 unshare -Urm sh -euc '. "$ROOT/tests/lib.sh"
        mount -t tmpfs -o size=4k none output
        echo kept >output/file
        while read -r command; do
            "$MDRIVER" $command output/file >said 2>&1 </dev/null && die "$command succeeded"
            has said "No space left"
            same "$(ls -A temporary)$(ls -A output) $(cat output/file)" "file kept"
        done <commands'
}

test_a_read_only_folder_is_named() {
    start
    chmod a-w output
    [ "$(id -u)" -ne 0 ] || { needs setpriv && powerless='setpriv --bounding-set -dac_override'; }
    mkdir class
    cp "$BUMP" class
    { writers && echo 'handout -o' && echo 'grade class -f t.rep --confine available -o'; } >commands
    while read -r command; do
        # shellcheck disable=SC2086
        exits 2 ${powerless:-} "$MDRIVER" $command output/file </dev/null
        has err output
        has err 'Permission denied'
        same "$(ls -A temporary)$(ls -A output)" ''
    done <commands
}

test_a_missing_compiler_is_not_the_students_fault() {
    start
    mkdir class
    cp "$BUMP" class
    for command in '--mm naive t.rep' 'compare t.rep' gc 'grade class -o results --confine available'; do
        # shellcheck disable=SC2086
        mdriver 2 $command --cc no-such-compiler
        has err 'needs a C compiler'
        same "$(ls -A temporary)" ''
    done
    [ ! -e results/gradebook.csv ] || die 'it wrote a gradebook'
}
