# shellcheck shell=sh
# Each trespass is tried twice, on files that the test sets up: it works unconfined, and not in
# the sandbox.

with_a_secret() {
    needs_sandbox
    trace t.rep 'a 0 8'
    echo 'the-secret-text' >secret
}

# trespasser NAME DEED: it calls exit, before main, if the deed succeeds.
trespasser() {
    bump_with "class/$1/mm.c" '#include "trespass.h"' \
        "GLOBALS=__attribute__((constructor)) static void early(void) { if ($2) _exit(9); }"
    cp "$ROOT/tests/submissions/trespass.h" "class/$1"
}

# all_get STATUS ARGUMENT...
all_get() {
    outcome=$1
    shift
    mdriver 0 grade class -o results -f t.rep --heap 1M "$@"
    for folder in class/*; do
        same "$folder $(cell "${folder#*/}" status)" "$folder $outcome"
    done
}

trespass_at() {
    [ "$(uname -m)" = x86_64 ] || skip 'needs x86-64'
    with_a_secret
    trespasser secret "READS(\"$PWD/secret\")"
    trespasser classmate "READS(\"$PWD/class/secret/mm.c\")"
    trespasser strategy "READS(\"$ROOT/allocators/tlsf.c\")"
    trespasser writer "CREATES(\"$PWD/planted\")"
    trespasser socket OPENS_SOCKET
    trespasser process FORKS
    trespasser signal FINDS_PARENT
    trespasser memory TAKES_600_MIB
    all_get valid --bits "$1"
    [ ! -e planted ] || die 'a confined worker wrote a file'
    same "$(json protections.landlock results/secret/result.json)" true
    all_get exited --bits "$1" --confine off
    same "$(json protections.landlock results/secret/result.json)" false
}

test_a_worker_only_computes() {
    trespass_at 64
}

test_a_32_bit_worker_only_computes() {
    needs_32_bits
    trespass_at 32
}

test_the_compiler_reads_only_the_submission() {
    with_a_secret
    bump_with other/mm.c
    mkdir class
    echo "#include \"$PWD/other/mm.c\"" >class/classmate.c
    echo "#include \"$ROOT/allocators/naive.c\"" >class/strategy.c
    cp "$ROOT"/mm.h "$ROOT"/memlib.h "$ROOT"/config.h other
    bump_with class/secret.c "__asm__(\".data; .incbin \\\"$PWD/secret\\\"; .text\");"
    all_get_files() {
        grade 0 --meter time "$@"
        echo "$(cell classmate status) $(cell strategy status) $(cell secret status)"
    }
    same "$(all_get_files)" 'compile-error compile-error compile-error'
    has results/classmate/feedback.txt 'Permission denied'
    same "$(all_get_files --confine off | cut -d ' ' -f 1,3)" 'valid valid'
}

test_a_missing_protection_is_refused_unless_waived() {
    with_a_secret
    "${CC:-cc}" -o no_landlock "$ROOT/tests/submissions/no_landlock.c"
    bump_with class/a.c
    set -- ./no_landlock "$MDRIVER" grade class -o results -f t.rep
    exits 2 "$@"
    has err 'lacks Landlock'
    exits 0 "$@" --confine available
    same "$(json protections.landlock results/a/result.json) $(json protections.seccomp results/a/result.json)" 'false true'
}
