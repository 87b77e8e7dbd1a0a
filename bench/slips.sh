#!/bin/sh
# Usage: slips.sh [-v] FILE.c...
#
# Leaves each assignment or call out of a sound allocator in turn, and counts how many of the
# copies that fail are traced to the function with the slip: it must hold one of the two innermost
# frames of the cause, or of the failure if no cause was confirmed. A cause that is elsewhere is
# wrong. -v lists the misses.
# A file has one statement to a line, and its functions start in the first column.
set -eu

ROOT=$(cd "$(dirname "$0")/.." && pwd)
verbose=
if [ "${1:-}" = -v ]; then
    verbose=yes
    shift
fi
if [ $# -eq 0 ]; then
    echo 'usage: slips.sh [-v] FILE.c...' >&2
    exit 2
fi
SCRATCH=$(mktemp -d)
XDG_CACHE_HOME=$SCRATCH/cache
export XDG_CACHE_HOME
trap 'wait; rm -rf "$SCRATCH"' EXIT
trap 'exit 130' INT TERM

# statements FILE: the numbers of the lines that are an assignment or a call. A declaration, a
# return and the like start with a word and a space, which no operator follows.
statements() {
    awk '/^[ \t]+[A-Za-z_*(].*;$/ && !/^[ \t]+(break|continue|return);/ &&
        (!/^[ \t]+[A-Za-z_0-9]+ / || $2 ~ /=$/) { print NR }' "$1"
}

# function_at LINE FILE: the name of the function that holds the line.
function_at() {
    awk -v line="$1" '/^[a-z]/ && match($0, /[A-Za-z_0-9]+\(/) { name = substr($0, RSTART, RLENGTH - 1) }
        NR == line { print name }' "$2"
}

# field PATH FOLDER: that part of the trace's result. It fails if there is none.
field() {
    LC_ALL=C awk -f "$ROOT/tests/json.awk" -v path="traces.0.$1" <"$2/result" 2>/dev/null
}

# check FOLDER: runs the mm.c there, and sets $verdict.
check() {
    "$ROOT/mdriver" --mm "$1/mm.c" --bits 64 --call-limit 200 --json -c "$SCRATCH/short.rep" \
        </dev/null >"$1/result" 2>"$1/log" || true
    if ! verdict=$(field verdict "$1"); then
        cat "$1/log" >&2
        echo 'slips.sh: the driver gave no verdict' >&2
        exit 2
    fi
}

# try FILE LINE FOLDER: if the file fails without the line, prints "hit" or "miss", then "cause" or
# "symptom", and the details of a miss.
try() {
    sed "$2s/.*/;/" "$1" >"$3/mm.c"
    check "$3"
    case $verdict in
    valid | compile-error) return ;;
    esac
    told=cause
    if ! stack=$(field 'error.cause.stack.*' "$3"); then
        told=symptom
        stack=$(field 'error.stack.*' "$3" || true)
    fi
    named=$(printf '%s\n' "$stack" | sed -n '1,2s/.* in \([A-Za-z_0-9]*\)().*/\1/p' | xargs)
    owner=$(function_at "$2" "$1")
    case " $named " in
    *" $owner "*) echo "hit $told" ;;
    *)
        message=$(field error.cause.message "$3" || field error.message "$3")
        printf 'miss %s %s:%s in %s() without "%s" is traced to [%s]: %s\n' "$told" "$1" "$2" "$owner" \
            "$(sed -n "$2s/^[[:space:]]*//p" "$1")" "$named" "$(printf %s "$message" | tr '\n' ' ')"
        ;;
    esac
}

# try_half FILE PARITY: tries every second statement.
try_half() {
    for line in $(statements "$1" | awk -v parity="$2" 'NR % 2 == parity'); do
        try "$1" "$line" "$SCRATCH/$2"
    done >>"$SCRATCH/$2/outcomes"
}

mkdir "$SCRATCH/0" "$SCRATCH/1"
"$ROOT/mdriver" trace gen mix --ops 3000 -o "$SCRATCH/short.rep" >/dev/null
for file in "$@"; do
    cat "$file" >"$SCRATCH/0/mm.c"
    check "$SCRATCH/0"
    if [ "$verdict" != valid ]; then
        echo "slips.sh: $file fails without any slip: $verdict" >&2
        exit 2
    fi
    try_half "$file" 1 &
    other=$!
    try_half "$file" 0
    wait "$other"
done

sort -t : -k 1,1 -k 2,2n "$SCRATCH"/[01]/outcomes | awk -v verbose="$verbose" '
    $1 == "hit" { hits++ }
    $2 == "cause" { causes++; wrong += $1 == "miss" }
    $1 == "miss" && verbose { print substr($0, 6) }
    END {
        if (NR == 0) {
            print "slips.sh: no slip made a file fail" >"/dev/stderr"
            exit 2
        }
        printf "%d of %d slips are traced to their function: %.1f %%\n", hits, NR, 100 * hits / NR
        printf "%d of %d causes are wrong\n", wrong, causes
    }'
