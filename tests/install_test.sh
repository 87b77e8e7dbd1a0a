# shellcheck shell=sh
# make install, uninstall and dist; the man page and completion; the cache.

# installing TARGET VARIABLE...: make, with the driver under test taken as up to date.
installing() {
    exits 0 env MAKEFLAGS= make -s -o "$MDRIVER" DRIVER="$MDRIVER" "$@"
}

# as_a_user STATUS ARGUMENT...: the installed driver, found on the path, and never as root.
as_a_user() {
    status=$1
    shift
    set -- env HOME="$PWD" XDG_CACHE_HOME= PATH="$prefix/bin:$PATH" mdriver "$@"
    [ "$(id -u)" -ne 0 ] || set -- setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
    exits "$status" "$@"
}

slow_installed_from_the_tarball_it_does_every_job_without_its_source() {
    [ "$(id -u)" -ne 0 ] || setpriv --reuid 65534 true || skip 'cannot become an ordinary user'
    mkdir copy
    for name in "$ROOT"/* "$ROOT"/.[cde]*; do
        case ${name##*/} in build | *.tar.gz) ;; *) cp -R "$name" copy ;; esac
    done
    installing -C copy dist
    tar -xzf copy/mdriver-*.tar.gz
    same "$(tar -tzf copy/mdriver-*.tar.gz | cut -d / -f 1 | sort -u)" "$(echo mdriver-*)"
    mv mdriver-* 'the source'
    prefix="$PWD/the prefix"
    exits 0 env MAKEFLAGS= make -s -C 'the source' install PREFIX="$prefix" CFLAGS= CC="${CC:-cc}"
    rm -r copy 'the source'

    chmod a+x "$SCRATCH" .
    mkdir -m 777 'my work'
    cd 'my work' || exit
    mkdir class
    cp "$BUMP" class/one.c
    bump_with broken.c 'ON_FREE=abort()'
    as_a_user 0 export explicit -o mm.c
    as_a_user 0 --check
    has out sqlite.rep
    as_a_user 0 trace gen mix --ops 200 -o t.rep
    as_a_user 0 compare --mm mm.c,hybrid -f t.rep
    as_a_user 0 view -f t.rep -o heap.html
    as_a_user 0 shrink --mm broken.c -f t.rep -o small.rep
    has out 'broken.c:'
    as_a_user 0 debug -f t.rep --with env
    as_a_user 0 gc --gc copying --workload cycles
    as_a_user 0 grade class -o results -f t.rep --meter work --confine available
    same "$(cell one status)" valid
    as_a_user 0 handout -o kit
    as_a_user 0 package gradescope -o autograder.zip
    [ -d .cache/mdriver ] || die 'no cache in the usual place'
    needs_native_programs
    as_a_user 0 trace record -o ls.rep -- ls
    as_a_user 0 exec -- ls
    has err utilization
}

test_uninstall_undoes_an_install_below_destdir() {
    installing -C "$ROOT" install DESTDIR="$PWD/a stage" PREFIX=/opt/lab
    exits 0 'a stage/opt/lab/bin/mdriver' --list
    has out segregated
    touch 'a stage/opt/lab/bin/other'
    installing -C "$ROOT" uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/lab
    same "$(find 'a stage' ! -type d)" 'a stage/opt/lab/bin/other'
}

test_the_man_page_has_every_option_of_every_command() {
    sh "$ROOT/install/man.sh" "$MDRIVER" | sed 's/\\-/-/g' >page
    for command in '' compare gc 'trace gen' grade 'package autolab'; do
        sed -n "/^.SS mdriver ${command:-\\[OPTIONS}/,/^.S[SH]/p" page >section
        # shellcheck disable=SC2086
        mdriver 0 $command --help=all
        has section '.B -'
        same "$(sed -n 's/^\.B \(-., \)*\(--[a-z-]*\).*/\2/p' section)" \
            "$(grep -E '^  (-.,|   ) --' out | grep -o -E '^.{6}[a-z-]+' | cut -c 7-)"
    done
}

# offers WORD...: what completion offers for the last one.
offers() {
    # shellcheck disable=SC2016
    bash -c '. "$ROOT/install/completion.bash"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _mdriver "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"' - "$MDRIVER" "$@"
}

test_completion_knows_commands_options_and_values() {
    needs bash
    same "$(offers com)" compare
    same "$(offers trace re)" record
    same "$(offers trace gen --li)" --lifetime
    same "$(offers grade --sh)" --shard
    same "$(offers --sh)" ''
    same "$(offers compare --fit '')" 'first next best worst'
    same "$(offers --mm tl)" tlsf
}

test_runs_that_start_together_share_an_empty_cache() {
    trace t.rep 'a 0 48' 'f 0'
    compiler :
    for run in 1 2 3; do
        XDG_CACHE_HOME=$PWD/cache "$MDRIVER" --cc ./cc --mm "$BUMP" -c t.rep >$run.out 2>&1 &
    done
    wait
    for run in 1 2 3; do
        has $run.out 'Valid on 1 of 1'
    done
    same "$(find cache/mdriver -mindepth 1 -maxdepth 1 | grep -c .)" 2 # the runtime, and the worker
}

test_the_cache_keeps_its_300_newest_entries() {
    trace t.rep 'a 0 48' 'f 0'
    mkdir -p cache/mdriver
    (cd cache/mdriver && seq 350 | xargs mkdir && touch -t 202001010000 ./* && touch -t 201901010000 7)
    compiler :
    exits 0 env XDG_CACHE_HOME="$PWD/cache" "$MDRIVER" --cc ./cc --mm "$BUMP" -c t.rep
    same "$(find cache/mdriver -mindepth 1 -maxdepth 1 | grep -c .)" 300
    [ ! -e cache/mdriver/7 ] || die 'the oldest entry is still there'
}

# A link to nowhere stands for an entry that another run has moved away, and is about to replace.
test_the_cache_spares_an_entry_whose_age_it_cannot_see() {
    trace t.rep 'a 0 8'
    mkdir -p cache/mdriver
    (cd cache/mdriver && seq 350 | xargs mkdir && ln -s nowhere moving)
    exits 0 env XDG_CACHE_HOME="$PWD/cache" "$MDRIVER" --mm "$BUMP" -c t.rep
    [ -L cache/mdriver/moving ] || die 'it was evicted'
}
