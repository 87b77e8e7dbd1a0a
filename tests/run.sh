#!/bin/sh
# Usage: run.sh DRIVER UNIT [WORD]
#
# Runs each unit test and each test_* function of tests/*_test.sh whose file or name holds WORD.
# The long ones are named slow_*, and run only if WORD is given or ALL is set.
# Every test has a process and a scratch folder of its own. Status 77 means skipped, which
# is a failure if NO_SKIPS is set. A test that takes 3 seconds or more is shown with its time.
set -u

if [ "$1" = --one ]; then
    folder=$SCRATCH/$2.$3
    export FAILED="$folder.failed" XDG_STATE_HOME="$folder.state"
    mkdir "$folder" && cd "$folder" || exit 1
    began=$(date +%s)
    if [ "$2" = unit ]; then
        "$UNIT" "$3"
    else
        sh -euc '. "$ROOT/tests/lib.sh"; . "$ROOT/tests/$1_test.sh"; "$3_$2"' test "$2" "$3" "$4"
    fi >"$folder.log" 2>&1 </dev/null
    status=$?
    [ ! -e "$FAILED" ] || status=1
    seconds=$(($(date +%s) - began))
    [ "$seconds" -ge 3 ] || seconds=
    case $status in
    0) echo "ok    $2: $3${seconds:+ ($seconds s)}" ;;
    77) echo "skip  $2: $3 ($(tail -n 1 "$folder.log"))" ;;
    *) printf 'FAIL  %s: %s\n%s\n' "$2" "$3" "$(tail -n 60 "$folder.log" | sed 's/^/      /')" ;;
    esac
    exit 0
fi

absolute() {
    echo "$(cd "$(dirname "$1")" && pwd)/$(basename "$1")"
}

ROOT=$(cd "$(dirname "$0")/.." && pwd)
MDRIVER=$(absolute "$1")
UNIT=$(absolute "$2")
SCRATCH=$(mktemp -d) || exit 1
XDG_CACHE_HOME=$SCRATCH/cache
# By default a sanitizer exits with 1, which is what the tests expect of an invalid allocator.
ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 LSAN_OPTIONS=exitcode=99
export ROOT MDRIVER UNIT SCRATCH XDG_CACHE_HOME ASAN_OPTIONS UBSAN_OPTIONS LSAN_OPTIONS
trap 'chmod -R u+rwx "$SCRATCH"; rm -rf "$SCRATCH"' EXIT
trap 'exit 130' INT TERM

"$UNIT" >"$SCRATCH/units" || exit 1
kinds="test"
[ -z "${3:-}${ALL:-}" ] || kinds="slow test"
{
    for kind in $kinds; do
        for file in "$ROOT"/tests/*_test.sh; do
            sed -n "s/^${kind}_\([A-Za-z0-9_]*\) *().*/$(basename "$file" _test.sh) \1 $kind/p" "$file"
        done
    done
    sed 's/.*/unit & c/' "$SCRATCH/units"
} | grep -E -e "${3:-.}" >"$SCRATCH/list" || { echo "no test matches $3" && exit 1; }

xargs -n 3 -P "$(getconf _NPROCESSORS_ONLN)" sh "$ROOT/tests/run.sh" --one <"$SCRATCH/list" |
    tee "$SCRATCH/results"

total=$(grep -c . "$SCRATCH/list")
passed=$(grep -c '^ok ' "$SCRATCH/results")
skipped=$(grep -c '^skip ' "$SCRATCH/results")
[ -z "${NO_SKIPS:-}" ] || skipped=0
failed=$((total - passed - skipped))
[ "$skipped" -eq 0 ] || echo "$skipped skipped"
echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ] && [ "$total" -gt 0 ]
