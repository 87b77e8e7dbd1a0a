#!/bin/sh
# Usage: record.sh FOLDER [OPS]
#
# Records the real programs of the default suite into FOLDER. With the versions that README.md
# lists, the traces come out the same byte for byte.
# shellcheck disable=SC2016 # the quoted texts are programs in other languages
set -eu

MDRIVER=${MDRIVER:-$(cd "$(dirname "$0")/.." && pwd)/mdriver}
mkdir -p "$1"
OUT=$(cd "$1" && pwd)
OPS=${2:-30000}
SCRATCH=$(mktemp -d /tmp/record.XXXXXX) # programs copy the path, so its length must not vary
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"

# record NAME PROCESS COMMAND...: with no environment and no random addresses, so that it repeats.
record() {
    name=$1 process=$2
    shift 2
    "$MDRIVER" trace record -o "$OUT/$name.rep" --plain --ops "$OPS" --process "$process" -- \
        sh -c 'exec env -i LD_PRELOAD=/proc/self/fd/9 MDRIVER_SHARED="$(printf %32s "$MDRIVER_SHARED" |
            tr " " /)" PATH=/usr/bin PERL_HASH_SEED=0 PYTHONHASHSEED=0 PYTHONMALLOC=malloc \
            setarch -R "$@" 9<"${LD_PRELOAD%%:*}"' sh "$@" >/dev/null
}

# text COUNT: one on a line, of 1 to 12 letters; a few are common and most are rare.
text() {
    awk -v count="$1" 'function draw(n) { seed = seed * 16807 % 2147483647; return seed % n }
        BEGIN { seed = 1
            while (count--) {
                rank = draw(1 + draw(4000))
                print substr("etaoinshrdlucmfwypvbgkqjxz", 1 + rank % 15, rank % 9) rank } }'
}

text 20000 >words

record bash bash bash -c 'declare -A seen
    while read -r word; do seen[${word:0:3}]+="${word^^} "; done <words'

awk '{ printf "struct s%d { int %s; long b[%d]; };\n", NR, "a" $0, length($0)
       printf "long f%d(struct s%d *p, int n) { long t = 0; for (int i = 0; i < n; i++)", NR, NR
       printf " t += p[i].b[0] > %d ? p[i].%s : t / 3; return t; }\n", NR, "a" $0 }
     NR == 200 { exit }' words >unit.c
record cc1 cc1 gcc -O2 -S -frandom-seed=1 -o unit.s unit.c

mkdir repository
(
    cd repository
    export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_DATE='@0 +0000' GIT_COMMITTER_DATE='@0 +0000'
    git init -q -b main
    for number in $(seq 150); do
        awk -v n="$number" 'NR % (40 + n % 7) == n % 5 || NR % 997 == n' ../words >"file$((number % 9))"
        git add .
        git -c user.name=lab -c user.email=lab@example.com commit -q -m "Change $number"
    done
    record git git git log -p --stat
)

record jq jq jq -Rnc 'inputs | {word: ., letters: split("") | unique, size: length} |
    [., (.letters | group_by(. < "m"))] | tojson | fromjson' words

record perl perl perl -ne 'chomp; $count{$_}++; $lines{substr $_, 0, 3} .= "$. ";
    push @recent, [split //]; shift @recent if @recent > 300' words

record python python3 python3 -S -c 'import sys
index = {}
for number, word in enumerate(sys.stdin):
    index.setdefault(word.strip(), []).append(number)' <words

{
    echo 'create table t(word text primary key, lines text); begin;'
    awk '{ printf "insert into t values (\047%s\047, %d)", $0, NR
           print " on conflict do update set lines = lines || \047 \047 || excluded.lines;" }' words
} >script.sql
record sqlite sqlite3 sqlite3 -init /dev/null :memory: <script.sql
