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

slow_a_32_bit_worker_only_computes() {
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

# grade_without_landlock ARGUMENT...
grade_without_landlock() {
    "${CC:-cc}" -o no_landlock "$ROOT/tests/submissions/no_landlock.c"
    exits 0 ./no_landlock "$MDRIVER" grade class -o results -f t.rep --bits 64 --meter work \
        --confine available "$@"
}

# got STATUS NAME TEXT: the submission has that status, and its feedback has the text.
got() {
    same "$2 $(cell "$2" status)" "$2 $1"
    has "results/$2/feedback.txt" "$3"
}

reads_nothing_without_landlock() {
    needs_sandbox
    trace t.rep 'a 0 8'
    echo 'unread-words' >secret
    echo 'int unread_words;' >secret.h
    bump_with class/include.c "#include \"$PWD/secret.h\""
    bump_with class/quoted.c "#line 1 \"$PWD/secret\"" '#error see'
    bump_with class/proc.c '#include "/proc/self/root/usr/include/stdio.h"'
    bump_with class/embed.c "#/**/emb\\" "ed \"$PWD/secret\""
    bump_with class/marker/mm.c '#include "pop.h"' "#include \"$PWD/secret\""
    echo '# 1 "" 2' >class/marker/pop.h
    bump_with class/forced/mm.c '#if 0' '#include "stdbool.h"' '#endif' 'bool first_try_fails;'
    printf '#define bool _Bool\n#include "%s"\n' "$PWD/secret.h" >class/forced/stdbool.h
    bump_with class/helper/mm.c 'GLOBALS=int help(void);' 'ON_INIT=help()'
    printf '%s\n' 'int help(void) { return 0; }' \
        "int x __attribute__((section(\".data\\n.InClUdE \\\"$PWD/secret\\\" #\"))) = 1;" >class/helper/h.c
    bump_with class/incbin.c "__asm__(\".data; .incbin \\\"$PWD/secret\\\"; .text\");"
    bump_with class/pieces.c "__asm__(\".data; .inc/**/bin \\\"$PWD/secret\\\"; .text\");"
    bump_with class/macro.c "__asm__(\".irp x,bin; .inc\\\\x \\\"$PWD/secret\\\"; .endr\");"
    bump_with class/second.c '#if __has_include("part0.s")' \
        "__asm__(\".data; .incbin \\\"$PWD/secret\\\"; .text\");" '#endif'
    bump_with class/honest.c '#include <stdio.h>' '/* # embedded links */' \
        'GLOBALS=const char *volatile word = "a.incbin."; int incbin;' \
        'ON_INIT=if (word[1] != 46 || strlen(word) != 9) return -1'
    grade_without_landlock "$@"
    got compile-error include "it includes $PWD/secret.h,"
    got compile-error quoted 'see'
    got compile-error proc 'it includes /proc/self/root/'
    got compile-error embed 'has #embed'
    got compile-error helper 'has .include,'
    got compile-error incbin 'has .incbin,'
    got compile-error pieces 'has .incbin,'
    got compile-error macro 'has .irp,'
    same "$(cell marker status) $(cell honest status)" 'compile-error valid'
    ! grep -rl 'unread.words' out err results "$XDG_CACHE_HOME" || die 'the secret got out'
}

slow_without_landlock_the_compiler_reads_only_the_submission() {
    reads_nothing_without_landlock
}

slow_without_landlock_clang_reads_only_the_submission() {
    needs clang
    reads_nothing_without_landlock --cc clang
}

test_no_code_runs_before_the_workers_own() {
    hook='static void early(void) {} void (*hook)(void) __attribute__((section'
    bump_with class/preinit.c "$hook(\".preinit_array\"))) = early;"
    bump_with class/ctors.c "$hook(\".ctors.65534\"))) = early;"
    bump_with class/priority.c 'int n; __attribute__((constructor(101))) void early(void) { n++; }'
    bump_with class/interp.c 'const char loader[] __attribute__((section(".interp"))) = "none";'
    bump_with class/ifunc.c 'static void *pick(void) { return 0; }' \
        'void picked(void) __attribute__((ifunc("pick")));'
    bump_with class/unique.c '__asm__(".data; .type one, %gnu_unique_object; one: .long 0; .text");'
    bump_with class/mixed.c '__asm__(".section stash, \"awx\"; .zero 8; .text");'
    bump_with class/honest.c 'const int fixed __attribute__((section("mine"))) = 1; int own;' \
        '__attribute__((constructor(102))) void a(void) { own++; }' \
        '__attribute__((constructor)) void b(void) { own++; }' \
        '__attribute__((destructor)) void c(void) { own++; }'
    grade 0 --meter time
    got rule-violation preinit 'section .preinit_array;'
    got rule-violation ctors 'section .ctors.65534;'
    got rule-violation priority '101; an allocator'
    got rule-violation interp 'section .interp;'
    got rule-violation ifunc 'picked is an ifunc'
    got rule-violation mixed 'section stash;'
    got rule-violation unique 'one is a GNU unique'
    same "$(cell honest status)" valid
}

# in_section VERDICT NAME ARGUMENT...: an allocator with a global in that section.
in_section() {
    verdict=$1 section=$2
    shift 2
    planted "$verdict" "GLOBALS=int own __attribute__((section(\"$section\"))) = 1;" "$@"
}

test_a_writable_section_of_its_own_breaks_a_rule_in_every_mode() {
    trace t.rep 'a 0 8'
    for mode in --meter=time --meter=work --audit; do
        in_section rule-violation mine --bits 64 $mode
        has out 'the writable section mine;'
    done
    in_section rule-violation .data.mine --bits 64
    in_section valid .data --bits 64
    planted valid 'GLOBALS=_Thread_local int own = 1; __thread int other;' --bits 64 --meter work --audit
    needs_32_bits
    in_section rule-violation mine --bits 32
}

# 200 variables of one byte, 32 bytes apart, span 6,369 bytes. The limit is 4,096.
test_padding_hides_no_globals() {
    trace t.rep 'a 0 8'
    planted rule-violation "GLOBALS=$(seq -f '_Alignas(32) char v%g;' 200 | tr '\n' ' ')" --bits 64
    has out 'bytes of writable globals'
    planted valid "GLOBALS=$(seq -f 'char c%g;' 100 | tr '\n' ' ') char table[3900];" --bits 64
}
