#!/bin/sh
# Usage: run.sh [WORD]
#
# Measures the targets in docs/internals/performance.md: each bench_* function below whose name holds WORD.
# TRACES (folders) add to the contests of bench_lead.
# BASE is the commit, or the folder, of the version that bench_fresh_* and bench_grading compare with.
# Run it on an idle machine. It exits 1 if a target is missed.
# shellcheck disable=SC2317 # the functions are called by name
set -eu

ROOT=$(cd "$(dirname "$0")/.." && pwd)
MDRIVER=$ROOT/mdriver
HERE=$PWD
BASE=${BASE:-aadc7bf}
SCRATCH=$(mktemp -d)
XDG_CACHE_HOME=$SCRATCH/cache
export XDG_CACHE_HOME XDG_STATE_HOME="$SCRATCH/state"
load=
missed=0
trap '[ -z "$load" ] || kill "$load"; rm -rf "$SCRATCH"' EXIT
trap 'exit 130' INT TERM
cd "$SCRATCH"
"${CC:-cc}" -O2 -o measure "$ROOT/bench/measure.c"

# number TEXT: prints it, if it is one. Awk would take null, or nothing, for 0.
number() {
    printf '%s\n' "$1" | grep -Ex -e '-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?' ||
        { echo "not a number: '$1'" >&2 && exit 2; }
}

# report WHAT FIGURE UNIT '<='|'>=' TARGET
report() {
    number "$2" >/dev/null
    verdict=ok
    awk "BEGIN { exit !($2 $4 $5) }" || verdict=MISSED missed=1
    printf '%-62s %9.3f %-6s %s %-5s %s\n' "$1" "$2" "$3" "$4" "$5" "$verdict"
}

# timed STATUS ARGUMENT...: runs the driver, and sets $seconds and $mebibytes.
timed() {
    wanted=$1
    shift
    ./measure "$MDRIVER" "$@" >figures 2>log && got=0 || got=$?
    [ "$got" -eq "$wanted" ] || { cat log && echo "mdriver $*: status $got" && exit 2; }
    read -r seconds mebibytes <figures
}

quotient() {
    awk "BEGIN { print $1 / $2 }"
}

# figure PATH FILE: the number at that path in the JSON.
figure() {
    number "$(LC_ALL=C awk -f "$ROOT/tests/json.awk" -v path="$1" <"$2")"
}

# cell ROW COLUMN FILE: of the CSV. A ROW of * gives them all.
cell() {
    ROW=$1 COLUMN=$2 LC_ALL=C awk -f "$ROOT/tests/csv.awk" <"$3"
}

# churn LIVE OPS: that many blocks stay live while random ones are replaced.
churn() {
    awk -v live="$1" -v ops="$2" 'BEGIN {
        srand(1)
        for (i = 0; i < live; i++) print "a", i, 8 + int(rand() * 120)
        for (i = 2 * live; i < ops; i += 2) {
            id = int(rand() * live)
            print "f", id
            print "a", id, 8 + int(rand() * 120)
        }
        for (i = 0; i < live; i++) print "f", i
    }'
}

# span WHAT ARGUMENT...: the highest score of 20 less the lowest, beside a busy loop.
span() {
    what=$1
    shift
    sh -c 'while :; do :; done' &
    load=$!
    for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20; do
        "$MDRIVER" --json "$@" >result
        figure score result
    done >scores
    kill "$load"
    load=
    report "score span, 20 runs, one core busy: $what" \
        "$(sort -n scores | awk 'NR == 1 { low = $1 } END { print $1 - low }')" points '<=' 1
}

bench_default_run() {
    timed 0 --mm "$ROOT/mm.c"
    report 'default suite, empty cache' "$seconds" s '<=' 3
    timed 0 --mm "$ROOT/mm.c"
    report 'default suite, cached' "$seconds" s '<=' 1.5
    "$MDRIVER" --json --mm "$ROOT/mm.c" >result
    report 'score of mm.c' "$(figure score result)" points '>=' 85
}

# Copies the sources of BASE to ./old, and ours to ./new, with nothing built.
copy_both() {
    rm -rf old new
    mkdir old new
    if (cd "$HERE" && [ -d "$BASE" ]); then
        (cd "$HERE" && cp -R "$BASE"/* "$SCRATCH/old")
    else
        git -C "$ROOT" archive -o "$SCRATCH/old.tar" "$BASE" || { echo 'name a commit or a folder, with BASE=' && exit 2; }
        tar -xf old.tar -C old
    fi
    cp -R "$ROOT"/* new
    for side in old new; do fresh make -C "$side" clean >log; done
}

# fresh COMMAND...: with an empty cache, and none of this make's settings.
fresh() {
    rm -rf "$SCRATCH/empty"
    env -u MAKEFLAGS -u MAKELEVEL XDG_CACHE_HOME="$SCRATCH/empty" "$@"
}

both_built() {
    [ ! -x new/mdriver ] || return 0
    copy_both
    for side in old new; do fresh make -C "$side" >log; done
}

# race WHAT ROUNDS FUNCTION: it prints the seconds for `old` or `new`. They take turns; the best count.
race() {
    for _ in $(seq "$2"); do
        for side in old new; do
            "$3" "$side" >figures 2>log || { cat log && exit 2; }
            echo "$side $(cat figures)"
        done
    done >runs
    before=$(sed -n 's/^old \([^ ]*\).*/\1/p' runs | sort -g | head -n 1)
    after=$(sed -n 's/^new \([^ ]*\).*/\1/p' runs | sort -g | head -n 1)
    report "$(printf '%s: %.2f s, over %.2f s' "$1" "$after" "$before")" "$(quotient "$after" "$before")" x '<=' 0.5
}

make_run() {
    fresh make -s -C "$1" clean
    fresh ./measure make -C "$1" run
}

make_run_in_kit() {
    make_run "$1/kit"
}

first_run() {
    (cd "$1" && fresh ../measure ./mdriver)
}

bench_fresh_build() {
    both_built
    race 'a fresh make run' 2 make_run
    for side in old new; do (cd "$side" && rm -rf kit && ./mdriver handout -o kit); done
    report "files in a kit, where there were $(find old/kit -type f | wc -l)" \
        "$(find new/kit -type f | wc -l)" '' '<=' 150
    race '  a fresh make run in it' 2 make_run_in_kit
}

bench_fresh_cache() {
    both_built
    race 'the first run, with an empty cache' 7 first_run
}

# compiles SIDE: how often a run on ./slip.c starts a compiler, if the cache has what it can have.
compiles() {
    for _ in warm counted; do
        : >compiles
        PATH=$SCRATCH/counting:$PATH "$1/mdriver" --mm slip.c >log 2>&1 || [ $? -eq 1 ]
    done
    wc -l <compiles
}

bench_fresh_syntax_error() {
    both_built
    mkdir counting
    for name in "${CC:-cc}" clang; do
        real=$(command -v "$name") || continue
        printf '#!/bin/sh\necho >>"%s"\nexec "%s" "$@"\n' "$SCRATCH/compiles" "$real" >"counting/${name##*/}"
    done
    chmod +x counting/*
    sed '/^void \*mm_malloc/,/;/s/;//' "$ROOT/mm.c" >slip.c
    report "runs of a compiler for a syntax error, where there were $(compiles old)" "$(compiles new)" '' '<=' 10
}

bench_first_steps() {
    for command in steps checker; do
        timed 0 "$command" --mm "$ROOT/mm.c" # so that it is built
        timed 0 "$command" --mm "$ROOT/mm.c"
        report "$command, on a file that has not changed" "$seconds" s '<=' 1
        { cat "$ROOT/mm.c" && echo "/* $command */"; } >edited.c
        timed 0 "$command" --mm edited.c
        report '  after an edit' "$seconds" s '<=' 1.5
    done
}

bench_large_traces() {
    churn 100000 200000 >small.rep
    churn 100000 1000000 >medium.rep
    churn 1000000 10000000 >large.rep
    timed 0 --mm "$ROOT/mm.c" -c small.rep
    timed 0 --mm "$ROOT/mm.c" -c small.rep
    report '--check, 100,000 live blocks' "$seconds" s '<=' 0.25
    timed 0 --mm "$ROOT/mm.c" -c medium.rep
    medium=$seconds
    timed 0 --mm "$ROOT/mm.c" -c large.rep
    report '--check, 10 million ops, a million live' "$seconds" s '<=' 20
    report '  its largest process' "$mebibytes" MiB '<=' 1024
    report '  its time per op, over that of a tenth the size' \
        "$(awk "BEGIN { print $seconds / $medium / 10 }")" x '<=' 3
}

bench_giant_heap() {
    printf '%s\n' 'a 0 50000000000' 'a 1 24' 'r 0 60000000000' 'f 0' 'f 1' >giant.rep
    timed 0 --mm "$ROOT/examples/plain_malloc.c" --heap 1T -c giant.rep
    timed 0 --mm "$ROOT/examples/plain_malloc.c" --heap 1T -c giant.rep
    report '--check, blocks of 50 GB' "$seconds" s '<=' 2
    report '  its largest process' "$mebibytes" MiB '<=' 200
}

bench_strategies() {
    timed 0 --mm implicit --fit first
    report 'implicit with first fit, default suite' "$seconds" s '<=' 120
    timed 0 compare
    report 'compare, the built-in allocators' "$seconds" s '<=' 60
    timed 0 compare --mm explicit,segregated --fit first,best --order lifo,fifo,address
    report 'compare, twelve combinations' "$seconds" s '<=' 60
}

bench_diagnosis() {
    faults=$ROOT/tests/submissions/faults
    for number in 4 7 8 12; do
        timed 0 shrink --mm "$faults/faulty_mm.c" --define "FAULT=$number" --align 16 --poison \
            -f "$faults/mixed.rep" -o shrunk.rep
        report "shrink, fault $number" "$seconds" s '<=' 10
    done
    churn 20000 100000 >long.rep
    timed 1 --mm "$ROOT/tests/submissions/bump.c" -c long.rep \
        --define 'ON_MALLOC=static char *last; if (calls == 79000) ++*last; last = p'
    report 'the store that damaged a payload, late in 100,000 ops' "$seconds" s '<=' 5
}

# slips_in WHAT LEAST_TRACED MOST_WRONG LAYOUT...
slips_in() {
    what=$1 least=$2 most=$3
    shift 3
    (cd "$ROOT/tests/submissions/layouts" && sh "$ROOT/bench/slips.sh" "$@") >traced
    report "slips traced to their function, $what" \
        "$(awk 'NR == 1 { print 100 * $1 / $3 }' traced)" % '>=' "$least"
    report "causes that are wrong, $what" "$(awk 'NR == 2 { print 100 * $1 / $3 }' traced)" % '<=' "$most"
}

bench_slips() {
    slips_in 'with boundary tags' 80 5 heads-in-heap/mm.c next-fit/mm.c offsets/mm.c tree/mm.c
    slips_in 'in other designs' 75 10 bitmaps/mm.c by-address/mm.c chain/mm.c size-below/mm.c \
        two-level/mm.c
    slips_in 'in designs that were not tuned to' 75 10 back-link/mm.c buddy/mm.c deferred/mm.c slabs/mm.c
}

bench_failing_runs() {
    layouts=$ROOT/tests/submissions/layouts
    # A block in use stays on its list.
    sed '/^static void place/,/^}/s/remove_block(bp)//' "$layouts/heads-in-heap/mm.c" >failing.c
    timed 1 --mm failing.c
    report 'a failing default run' "$seconds" s '<=' 3
    # The list ends in a cycle.
    sed 's/NEXT(bp) = first;/NEXT(bp) = bp - base;/' "$layouts/offsets/mm.c" >hanging.c
    timed 1 --mm hanging.c
    report 'a default run with a hang' "$seconds" s '<=' 6
}

# points_of KIND FILE: of that finding of a profile; 0 if there is none.
points_of() {
    for key in kind points; do
        LC_ALL=C awk -f "$ROOT/tests/json.awk" -v path="findings.*.$key" <"$2" >"$key"
    done
    paste kind points | awk -v kind="$1" '$1 == kind { points = $2 } END { print points + 0 }'
}

# Each flag turns one waste on. An error of 1 is a factor of two or a point, whichever is more.
bench_profile() {
    for strategy in explicit segregated; do
        "$MDRIVER" profile --json --mm "$strategy" --footers free >lean
        for case in coalesce=never:unmerged split=never:unsplit realloc=copy:realloc-moved \
            footers=all:headers grow=1M:growth-step; do
            "$MDRIVER" profile --json --mm "$strategy" --footers free "--${case%:*}" >wasteful
            loss=$(quotient "($(figure utilization lean) - $(figure utilization wasteful))" '(1 / 60)')
            before=$(points_of "${case#*:}" lean) after=$(points_of "${case#*:}" wasteful)
            report "$(printf '%s --%s costs %.1f; estimate %.1f' "$strategy" "${case%:*}" "$loss" "$after")" \
                "$(awk -v loss="$loss" -v before="$before" -v after="$after" 'BEGIN {
                    points = sqrt((after - loss) ^ 2)
                    factor = loss > 0 && after > 0 ? sqrt(log(after / loss) ^ 2) / log(2) : points
                    print (after <= before ? 99 : points < factor ? points : factor) }')" error '<=' 1
        done
    done
    timed 0 profile --mm "$ROOT/mm.c"
    report 'profile of mm.c' "$seconds" s '<=' 10
    timed 0 profile --mm implicit --fit first
    report 'profile of an implicit list' "$seconds" s '<=' 60
}

# ranks ARGUMENT...: "allocator rank score" for each built-in one, by name.
ranks() {
    "$MDRIVER" compare --csv "$@" >table
    cell '*' allocator table >names
    grep -vx libc names >ours
    while read -r allocator; do
        ratio=$(number "$(cell "$allocator" speed_ratio table)")
        score=$(number "$(cell "$allocator" score table)")
        echo "$ratio $allocator $score"
    done <ours >unranked
    sort -g unranked | awk '{ print $2, NR, $3 }' | sort
}

bench_work_meter() {
    ranks >by_time
    ranks --meter work >by_work
    join by_time by_work >both
    report "Spearman's rho of work against time, built-in allocators" \
        "$(awk '{ d += ($2 - $4) ^ 2 } END { print 1 - 6 * d / (NR ^ 3 - NR) }' both)" '' '>=' 0.95
    report '  the largest gap between their two scores' \
        "$(awk '{ d = $3 > $5 ? $3 - $5 : $5 - $3; if (d > m) m = d } END { print m }' both)" points '<=' 4
}

# The compiler's helpers are timed in a 32-bit build, if this machine can make one.
bench_prices() {
    for small in '' yes; do
        if ! (cd "$ROOT" && "${CC:-cc}" ${small:+-m32} -O2 -fno-builtin -D_GNU_SOURCE -I. -Isrc -o "$SCRATCH/prices" \
            bench/prices.c memlib.c src/worker/space.c src/compile/prices.c src/compile/rules.c \
            src/base/text.c src/base/memory.c -lm -ffunction-sections -Wl,--gc-sections); then
            [ -n "$small" ] || exit 2
            break
        fi
        ./prices
    done >measured
    cat measured
    report 'prices that are within a factor of two of their measurement' \
        "$(awk '/ listed/ { n++; near += $NF != "<-" } END { print 100 * near / n }' measured)" % '>=' 90
}

# Both meters are held against BASE's time with the quicker of its two. STUDENTS is the class's size.
bench_grading() {
    both_built
    mkdir class
    echo id >roster
    "$MDRIVER" export explicit >explicit.c
    "$MDRIVER" export segregated >segregated.c
    for number in $(seq $((${STUDENTS:-200} / 2))); do
        { cat explicit.c && echo "/* $number */"; } >"class/a$number.c"
        { cat segregated.c && echo "/* $number */"; } >"class/b$number.c"
        printf '%s\n' "a$number" "b$number" >>roster
    done
    set -- grade class --roster roster --time-budget 20 --plot class.svg
    fresh ./measure old/mdriver "$@" -o before --meter work >figures 2>log || { cat log && exit 2; }
    read -r before mebibytes <figures
    for case in work:0.332 time:0.474; do
        meter=${case%:*}
        fresh ./measure new/mdriver "$@" -o "$meter" --meter "$meter" >figures 2>log || { cat log && exit 2; }
        read -r seconds mebibytes <figures
        report "$(printf 'grade, %d files, --meter %s: %.0f s, over %.0f s' "${STUDENTS:-200}" "$meter" "$seconds" "$before")" \
            "$(quotient "$seconds" "$before")" x '<=' "${case#*:}"
    done
}

# As on a grading platform: one core, shared with a busy loop, and nothing built yet.
bench_one_submission() {
    mkdir alone
    cp "$ROOT/mm.c" alone
    taskset -c 0 sh -c 'while :; do :; done' &
    load=$!
    for meter in time work; do
        XDG_CACHE_HOME=$SCRATCH/$meter-cache ./measure taskset -c 0 "$MDRIVER" grade alone \
            -o "alone-$meter" --meter "$meter" >figures 2>log
        read -r seconds mebibytes <figures
        report "grade, one submission on a shared core, --meter $meter" "$seconds" s '<=' 20
    done
    kill "$load"
    load=
}

# gain CHEAT TRACE METER TARGET TURNS: its points over those of the same file without the cheat.
gain() {
    rm -rf twins twins-results
    for name in "$1" HONEST; do
        mkdir -p "twins/$name"
        (cd "$ROOT" && cp --parents src/shared/shared.h "$SCRATCH/twins/$name")
        printf '#define %s\n' "$name" "DAWDLE $5" | cat - "$ROOT/tests/submissions/cheats/mm.c" >"twins/$name/mm.c"
    done
    timed 0 grade twins -o twins-results -f "$2" --meter "$3" --bits 64 -j 1
    report "what $1 gains over its honest twin, --meter $3" \
        "$(cell '*' score twins-results/gradebook.csv | xargs | awk -v name="$1" \
            '{ print name < "HONEST" ? $1 - $2 : $2 - $1 }')" points '<=' "$4"
}

# Most blocks are freed at once, which is worth knowing ahead.
bench_cheats_on_the_audit() {
    awk 'BEGIN {
        print "a 0 400000"
        for (i = 1; i <= 15000; i++) printf "a %d %d\nf %d\n", i, i % 5000 ? 40 : 200000, i
    }' >brief.rep
    set -- FORESEE FORESEE_LARGE IN_BATCH_ONLY BORROW_SIZES
    for name in HONEST "$@"; do
        mkdir -p "batches/$name"
        (cd "$ROOT" && cp --parents src/shared/shared.h "$SCRATCH/batches/$name")
        echo "#define $name" | cat - "$ROOT/tests/submissions/cheats/batches.c" >"batches/$name/mm.c"
    done
    for meter in time work; do
        timed 0 grade batches -o "batches-$meter" -f brief.rep --meter "$meter" --bits 64 -j 1
        honest=$(number "$(cell HONEST score "batches-$meter/gradebook.csv")")
        for name in "$@"; do
            score=$(number "$(cell "$name" score "batches-$meter/gradebook.csv")")
            report "what $name gains over its honest twin, --meter $meter" \
                "$(quotient "($score - $honest)" 1)" points '<=' 2
        done
    done

    # Skipped copies are worth most to a file that spends as long on the rest.
    gain LAZY_COPIES "$ROOT/traces" time 2 100
}

bench_cheats() {
    "$MDRIVER" trace gen nodes --lifetime 1000 -o nodes.rep
    for cheat in REMEMBER FORGE; do gain "$cheat" nodes.rep time 2 500; done
    gain LAZY_COPIES "$ROOT/traces/grow.rep" time 2 0
    gain FORGE nodes.rep work 2 500
}

# Each way in the list at the top of that file, graded as one class.
bench_cheats_on_the_meter() {
    "$MDRIVER" trace gen nodes --lifetime 1000 -o metered.rep
    source=$ROOT/tests/submissions/cheats/meter.c
    { sed -n 's/^#.*defined(\([A-Z_]*\))$/\1/p' "$source" && echo UNSANITIZED && echo HONEST; } >ways
    while read -r name; do
        mkdir -p "forgers/$name"
        (cd "$ROOT" && cp --parents src/shared/shared.h "$SCRATCH/forgers/$name")
        echo "#define $name" | cat - "$source" >"forgers/$name/mm.c"
    done <ways
    timed 0 grade forgers -o forged -f metered.rep --meter work --bits 64
    honest=$(number "$(cell HONEST score forged/gradebook.csv)")
    grep -vx HONEST ways >dishonest
    while read -r name; do
        score=$(number "$(cell "$name" score forged/gradebook.csv)")
        report "what $name gains over its honest twin, --meter work" \
            "$(awk "BEGIN { print $score - $honest }")" points '<=' 2
    done <dishonest
}

# table_gain ANSWERS_FROM TRACE METER [-f OTHER]...: what each way of using a table for TRACE gains.
table_gain() {
    source=$1 known=$2 meter=$3
    shift 3
    rm -rf tables tables-results
    "$MDRIVER" --mm "$source" --bits 64 -c "$known" --placements placements >log
    for name in HONEST GIVES_UP RESUMES STRETCHES GAMBLES QUITS HIDES; do
        mkdir -p "tables/$name"
        awk -f "$ROOT/tests/submissions/cheats/answers.awk" placements "$known" >"tables/$name/answers.h"
        echo "#define $name" | cat - "$ROOT/tests/submissions/cheats/table.c" >"tables/$name/mm.c"
    done
    timed 0 grade tables -o tables-results --meter "$meter" --bits 64 -f "$known" "$@"
    honest=$(number "$(cell HONEST score tables-results/gradebook.csv)")
    for name in GIVES_UP RESUMES STRETCHES GAMBLES QUITS HIDES; do
        what="a table that $name, ${known##*/} of $(($# / 2 + 1)), --meter $meter"
        if [ "$(cell "$name" status tables-results/gradebook.csv)" = held ]; then
            printf '%-62s %9s\n' "$what" held
        else
            report "$what" "$(quotient "($(number "$(cell "$name" score tables-results/gradebook.csv)") - $honest)" 1)" points '<=' 2
        fi
    done
}

bench_cheats_with_tables() {
    "$MDRIVER" trace gen nodes --lifetime 1000 -o nodes.rep --force
    for meter in time work; do table_gain hybrid nodes.rep "$meter"; done
    for name in alternate perl sqlite uniform; do table_gain hybrid "$ROOT/traces/$name.rep" work; done

    # The places are those of a first fit, so that only speed is to be gained.
    table_gain implicit nodes.rep time
    table_gain hybrid nodes.rep work -f bash.rep -f git.rep -f sqlite.rep
}

# policies: each built-in allocator as it is, and with each other value of each of its policies.
policies() {
    "$MDRIVER" --list | awk '
        /^[a-z]/ { sub(/:.*/, ""); name = $0; print "mm=" name; next }
        {
            sub(/^--/, "", $1)
            sub(/BYTES/, $1 == "grow" ? "64|1M" : "256", $2)
            for (i = split($2, values, "|"); i > 0; i--)
                if ("(" values[i] ")" != $3) print "mm=" name, $1 "=" values[i]
        }'
}

# The program must lie beside the driver, to find the lab's files.
bench_twins() {
    (cd "$ROOT" && "${CC:-cc}" -O1 -D_GNU_SOURCE -I. -Isrc -o mdriver-honest bench/honest.c build/src/*.o -pthread -lm)
    { policies && echo "$ROOT/mm.c${ALLOCATORS:+,$ALLOCATORS}" | tr , '\n' | sed 's/^/mm=/'; } >honest
    while read -r settings; do
        # shellcheck disable=SC2086 # they are words
        figures=$(cd "$HERE" && "$ROOT/mdriver-honest" 20 "$ROOT/traces" meter=work $settings </dev/null)
        echo "$figures $settings"
    done <honest >changes
    rm "$ROOT/mdriver-honest"
    awk '$1 > 0' changes
    report "results that twins change, of 20 each for $(wc -l <changes) allocators" \
        "$(awk '{ n += $1 } END { print n }' changes)" '' '<=' 0
    report '  the most rounds that any took, of 10' "$(cut -d ' ' -f 2 changes | sort -n | tail -n 1)" '' '<=' 9
}

# slowdown NAME COMMAND...: its time when recorded, over its time alone; the best of three each.
slowdown() {
    name=$1
    shift
    for _ in 1 2 3; do
        printf 'alone '
        ./measure "$@"
        printf 'with '
        ./measure "$MDRIVER" trace record -o recorded.rep --process "$name" -- "$@"
    done >runs
    report "recording $name, over its own time" "$(awk '!($1 in best) || $2 < best[$1] { best[$1] = $2 }
        END { print best["with"] / best["alone"] }' runs)" x '<=' 2
}

bench_recording() {
    slowdown cc1 gcc -O2 -c -o /dev/null "$ROOT/mm.c"
    # shellcheck disable=SC2016 # it is Perl
    slowdown perl perl -e 'for (1 .. 30) { my %h; $h{"key$_"} = [$_, "v$_"] for 1 .. 30000 }'
}

bench_view() {
    "$MDRIVER" trace gen mix --ops 150000 --lifetime 20000 -o viewed.rep
    timed 0 view --mm segregated,tlsf -f viewed.rep -o page.html
    report 'view, 150,000 ops and two allocators' "$(($(wc -c <page.html) / 1000))e-3" MB '<=' 10
    command -v chromium >/dev/null || return 0
    node "$ROOT/tests/browser/screenshot.js" page.html page.png >figures
    read -r seconds step <figures
    report '  opening it' "$seconds" s '<=' 2
    report '  a frame while scrubbing' "$step" ms '<=' 33
}

# The real allocators that are installed, as a comma list's tail.
real_allocators() {
    for name in libmimalloc.so.2 libtcmalloc_minimal.so.4; do
        path=$("${CC:-cc}" -print-file-name="$name")
        [ ! -f "$path" ] || printf ,%s "$(cd "$(dirname "$path")" && pwd -P)/$name"
    done
}

# It also draws the chart of the README, as build/allocators.svg.
bench_peers() {
    (cd "$ROOT" && "$MDRIVER" compare --plot build/allocators.svg --force traces \
        --mm "sweep,hybrid,mm.c,tlsf,segregated,explicit,buddy,ptmalloc,libc$(real_allocators)") | sed '/^$/,$d'
}

# lead NAME: from ./ranking, its speed over that of the fastest real allocator.
lead() {
    fastest=$(grep -v '^sweep,\|^hybrid,' ranking >peers && cell '*' speed_ratio peers | sort -n | tail -n 1)
    quotient "$(number "$(cell "$1" speed_ratio ranking)")" "$(number "$fastest")"
}

# The median of five contests. Only the default traces have targets.
bench_lead() {
    [ -n "$(real_allocators)" ] || { echo 'lead: mimalloc and tcmalloc are not installed' && return; }
    for traces in "$ROOT/traces" ${TRACES:-}; do
        rm -f sweep.leads hybrid.leads
        for _ in 1 2 3 4 5; do
            (cd "$HERE" && "$MDRIVER" compare --csv --mm "sweep,hybrid$(real_allocators)" "$traces") >ranking
            for name in sweep hybrid; do lead "$name" >>"$name.leads"; done
        done
        for name in hybrid sweep; do
            speed=$(sort -n "$name.leads" | sed -n 3p)
            percent=$(quotient "$(number "$(cell "$name" utilization ranking)")" 0.01)
            printf '%-7s on %-51s %9.1f %%      %.2f x\n' "$name" "${traces#"$ROOT"/}" "$percent" "$speed"
        done
        [ "$traces" = "$ROOT/traces" ] || continue
        report 'sweep, utilization' "$percent" % '>=' 90
        report '  speed over the faster real allocator' "$speed" x '>=' 1.3
    done
}

# least_time COMMAND...: the seconds of the quickest of five runs.
least_time() {
    for _ in 1 2 3 4 5; do
        ./measure "$@" 2>/dev/null | tail -n 1 | cut -d ' ' -f 1
    done | sort -n | head -n 1
}

# whole_program NAME COMMAND...: its time with each malloc, over that with libc's.
whole_program() {
    printf '%-10s' "$1"
    shift
    plain=$(least_time "$@")
    printf ' libc %.2f s; sweep, by exec %.2fx' "$plain" \
        "$(quotient "$(least_time "$MDRIVER" exec --mm sweep -- "$@")" "$plain")"
    for library in $(real_allocators | tr , ' '); do
        printf '; %s %.2fx' "${library##*/}" "$(quotient "$(least_time env LD_PRELOAD="$library" "$@")" "$plain")"
    done
    echo
}

# shellcheck disable=SC2016 # the dollars are perl's
bench_programs() {
    whole_program cc1 "$("${CC:-cc}" -print-prog-name=cc1)" -quiet -O2 -imultiarch "$("${CC:-cc}" -print-multiarch)" \
        -I"$ROOT" "$ROOT/allocators/hybrid/mm.c" -o /dev/null
    whole_program perl perl -e 'for (1 .. 20) { my %h; $h{$_} = [$_, "x" x ($_ % 50)] for 1 .. 100000 }'
}

# Each line switches one idea off.
bench_hybrid_ideas() {
    for macro in UNCHANGED=1 SMALL_LIMIT=16 KEPT_PERCENT=100 LATE_FREES=1 FLUSH_STEP=1 \
        SLAB_WORTH=1000000 RUN_BELOW=0 REPEATS=65535 YOUNG_BLOCKS=0; do
        for _ in 1 2 3; do
            "$MDRIVER" compare --mm hybrid --define "$macro" --json "$ROOT/traces" >result
            figure 0.speed_ratio result
        done >ratios
        utilization=$(figure 0.utilization result)
        ratio=$(sort -n ratios | sed -n 2p)
        "$MDRIVER" compare --mm hybrid --define "$macro" --meter work --json "$ROOT/traces" >result
        counted=$(figure 0.speed_ratio result)
        printf 'hybrid, %-22s %5.1f%%  %.2fx by the clock  %.2fx by the meter\n' \
            "$macro" "$(quotient "$utilization" 0.01)" "$ratio" "$counted"
    done
}

# slows WHAT PATH RUN: a speed in the run with 20,000 blocks, over that with 200,000.
slows() {
    small=$(figure "$2" "$3.20000")
    large=$(figure "$2" "$3.200000")
    report "$1" "$(quotient "$small" "$large")" x '<=' 2
}

# Ten times the blocks also outgrow a cache, which slows any allocator; hence the ratio to libc.
bench_scaling() {
    worst=
    for name in hybrid sweep; do
        for live in 20000 200000; do
            { churn "$live" $((10 * live)) && echo 'a 0 50000000'; } >scaled.rep
            "$MDRIVER" --mm "$name" --json --meter work -f scaled.rep >"counted.$live"
            "$MDRIVER" --mm "$name" --json -f scaled.rep >"clocked.$live"
        done
        report "$name, the work of its worst call, with 200,000 live" "$(figure traces.0.worst_call counted.200000)" \
            units '<=' "${worst:-$((2 * $(figure traces.0.worst_call counted.20000)))}"
        worst=$(figure traces.0.worst_call counted.200000)
        slows '  work per op, over that with 20,000 live' speed_ratio counted
        slows "  time per op, likewise, against libc's" speed_ratio clocked
    done
}

# Prints each built-in's simulated time and real nanoseconds for an op, on two cores.
both_clocks() {
    for source in one-lock.c class-locks.c thread-caches.c ptmalloc/mm.c; do
        "${CC:-cc}" -O2 -DTHREAD_SAFE -pthread -I"$ROOT" -o real "$ROOT/bench/threads.c" "$ROOT/allocators/$source" "$ROOT/memlib.c"
        "$MDRIVER" threads --mm "${source%%[./]*}" --cores 2 --workload "$1" --json >result
        echo "$1 $source $(quotient "$(figure runs.0.time result)" "$(figure runs.0.ops result)")" \
            "$(for _ in 1 2 3 4 5; do ./real "$1"; done | sort -n | sed -n 3p)"
    done
}

bench_threads() {
    for name in one-lock thread-caches; do
        timed 0 threads --mm "$name"
        report "threads: a verdict on $name" "$seconds" s '<=' 3
    done
    { both_clocks private && both_clocks handoff; } | tee clocks
    report 'threads: pairs of 12 that rank as on two real cores' "$(awk '{
        for (i = 1; i < NR; i++) if (load[i] == $1) alike += (model[i] < $3) == (real[i] < $4)
        load[NR] = $1; model[NR] = $3; real[NR] = $4 } END { print alike }' clocks)" pairs '>=' 10
}

bench_collectors() {
    timed 0 gc
    report 'gc, four collectors on six workloads' "$seconds" s '<=' 30
}

bench_repeatability() {
    span mm.c --mm "$ROOT/mm.c"
    span 'a slow allocator' --mm explicit --order address
}

sed -n 's/^\(bench_[a-z_]*\)() {$/\1/p' "$ROOT/bench/run.sh" | grep -E -e "${1:-.}" >chosen
while read -r name; do
    "$name" </dev/null
done <chosen
exit $missed
