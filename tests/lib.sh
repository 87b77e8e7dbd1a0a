# shellcheck shell=sh
# What end-to-end tests share. A test runs under `set -eu` in an empty folder. $ROOT is the
# project and $MDRIVER the driver.

SANITIZE=${SANITIZE:-} # --sanitize, for runs of our own allocators
NEWLINE='
'

# The shell ignores an exit from $(...) or from a pipeline, so this leaves a mark for the runner.
die() {
    : >"$FAILED"
    echo "$*" >&2
    for stream in out err; do
        [ ! -s $stream ] || { echo "--- $stream:" && head -n 25 $stream; } >&2
    done
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# needs PROGRAM: skips the test without it.
needs() {
    command -v "$1" >/dev/null || skip "needs $1"
}

needs_gcc() {
    "${CC:-cc}" -v 2>&1 | grep -q 'gcc version' || skip 'needs gcc'
}

needs_32_bits() {
    printf '#include <errno.h>\nint main(void) { return errno * 0; }\n' >probe.c
    { "${CC:-cc}" -m32 probe.c -o probe && ./probe; } 2>/dev/null || skip "needs a 32-bit toolchain"
    rm probe.c probe
}

# It asks the kernel. Were it to ask the driver, a driver that confined nothing would skip the tests.
needs_sandbox() {
    "${CC:-cc}" "$ROOT/tests/submissions/has_sandbox.c" -o probe
    ./probe || skip 'needs Landlock and seccomp'
    rm probe
}

# An emulator has no ptrace, and its own loader complains of what is preloaded.
needs_no_emulator() {
    [ -z "${EMULATED:-}" ] || skip 'cannot run under an emulator'
}

# Only a slow run prints such a line, so no test may depend on whether it is there.
PROGRESS='^[a-z ]+: [0-9,]+ of [0-9,]+(, now .*)?$'

# exits STATUS COMMAND...: runs it with its output in ./out, and but for progress in ./err.
exits() {
    wanted=$1
    shift
    "$@" >out 2>err && got=0 || got=$?
    if grep -qE "$PROGRESS" err; then sed -i -E "/$PROGRESS/d" err; fi
    [ "$got" -eq "$wanted" ] || die "exit status $got, not $wanted: $*"
}

# mdriver STATUS ARGUMENT...
mdriver() {
    wanted=$1
    shift
    exits "$wanted" "$MDRIVER" "$@"
}

# has FILE TEXT, lacks FILE TEXT: fixed strings.
has() {
    case $2 in '' | *"$NEWLINE"*) die "grep would find this too easily: '$2'" ;; esac
    grep -qF -e "$2" "$1" || die "$1 lacks: $2"
}

lacks() {
    [ -f "$1" ] || die "there is no $1"
    ! grep -qF -e "$2" "$1" || die "$1 has: $2"
}

# same GOT WANTED
same() {
    [ "$1" = "$2" ] || die "got '$1', not '$2'"
}

# holds 'A < B': a comparison of numbers, with a space on each side of every operator.
holds() {
    # Each number, and each sum or product of them, boils down to an N. A word or a gap does not.
    shape=$(printf '%s\n' "$1" | sed -E -e 's/[A-Z]/x/g; s/-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?/N/g' \
        -e :again -e 's/(sqrt|log)?\(N\)/N/; s|N [-+*/] N|N|; t again' -e 's/N ([<>]=?|[=!]=) N/TRUTH/g')
    case $shape in TRUTH | 'TRUTH && TRUTH') ;; *) die "not a comparison of numbers: $1" ;; esac
    awk "BEGIN { exit !($1) }" || die "not so: $1"
}

# near A B TOLERANCE
near() {
    holds "($1) - ($2) <= $3 && ($2) - ($1) <= $3"
}

# json PATH [FILE]: the value at a path such as traces.0.verdict in ./out. With a * in place of an
# index, a line for each element.
json() {
    LC_ALL=C awk -f "$ROOT/tests/json.awk" -v path="$1" <"${2:-out}" || die "no $1 in ${2:-out}"
}

# absent PATH [FILE]: the JSON has all of the path but its last key.
absent() {
    LC_ALL=C awk -f "$ROOT/tests/json.awk" -v path="$1" -v absent=1 <"${2:-out}" || die "in ${2:-out}"
}

# cell ROW COLUMN [FILE]: from results/gradebook.csv. A row is named by its first cell, or all by *.
cell() {
    ROW=$1 COLUMN=$2 LC_ALL=C awk -f "$ROOT/tests/csv.awk" <"${3:-results/gradebook.csv}" ||
        die "no $2 for $1"
}

# trace FILE OP...: writes a trace with no header, so op N is on line N.
trace() {
    file=$1
    shift
    printf '%s\n' "$@" >"$file"
}

BUMP=$ROOT/tests/submissions/bump.c

# planted VERDICT HOOK ARGUMENT...: checks bump.c, with a fault planted in it, on ./t.rep.
planted() {
    verdict=$1 hook=$2
    shift 2
    [ "$verdict" = valid ] && status=0 || status=1
    mdriver "$status" --mm "$BUMP" --define "$hook" --check --json -f t.rep "$@"
    same "$(json traces.0.verdict)" "$verdict"
}

# hooked SOURCE FILE NAME=VALUE...: writes a copy of the source with those hooks defined in it.
hooked() {
    source=$1 file=$2
    shift 2
    mkdir -p "$(dirname "$file")"
    { printf '%s\n' "$@" | sed 's/^\([A-Z_]*\)=/#define \1 /' && cat "$source"; } >"$file"
}

# bump_with FILE NAME=VALUE...
bump_with() {
    hooked "$BUMP" "$@"
}

# line_of HOOK FILE: the number of the line on which that hook runs.
line_of() {
    grep -n "^ *$1;" "$2" | cut -d : -f 1
}

# compiler LINE: makes ./cc, which runs the line and then the real compiler. Each new compiler, or
# new cache, has the worker's runtime built afresh, so this one does not spend time optimizing.
compiler() {
    printf '#!/bin/sh\n%s\nexec %s "$@" -O0\n' "$1" "${CC:-cc}" >cc
    chmod +x cc
}

# A handout is built unoptimized, to be quick, and with none of this make's settings.
alone() {
    env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u DRIVER CFLAGS=-O0 "$@"
}

# grade STATUS ARGUMENT...: grades ./class on ./t.rep into ./results, with no clock.
grade() {
    status=$1
    shift
    [ -f t.rep ] || trace t.rep 'a 0 16' 'a 1 48' 'f 0'
    mdriver "$status" grade class -o results -f t.rep --meter work --bits 64 --confine available "$@"
}

# A library that this compiler builds can be preloaded only into programs of its own kind.
needs_native_programs() {
    echo 'int main(void) { return 0; }' >probe.c
    "${CC:-cc}" probe.c -o probe
    [ "$(loader_of probe)" = "$(loader_of /bin/sh)" ] || skip "needs a system built for $CC"
    rm probe.c probe
}

loader_of() {
    readelf -l "$1" | sed -n 's|.*interpreter: .*/||p'
}
