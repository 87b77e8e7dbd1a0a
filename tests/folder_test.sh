# shellcheck shell=sh
# shellcheck disable=SC2016 # Makefiles have dollars
# Inside another course's handout folder.

# lines FILE LINE...
lines() {
    mkdir -p "$(dirname "$1")"
    trace "$@"
}

handout() {
    bump_with mm.c
    for name in a b unscored; do lines traces/$name.rep 'a 0 16'; done
}

ran() {
    mdriver 0 --check --json "$@"
    json 'traces.*.name' | xargs
}

test_config_h_gives_the_traces_the_alignment_and_the_heap() {
    handout
    lines config.h '#define TRACEDIR "/no/such/" "place/"' '#ifdef NEVER' '#define ALIGNMENT 8' '#else' \
        '#define ALIGNMENT (2 * sizeof(long long))' '#endif' '#define MAX_HEAP (20*(1<<20)) /* 20 MB */' \
        "#define DEFAULT_TRACEFILES \\" "  \"b.rep\", /* \"unscored.rep\", */ \\" '  "a" ".rep",'
    sed -i 's/$/\r/' config.h
    same "$(ran)" 'b.rep a.rep'
    same "$(json settings.align) $(json settings.heap)" '16 20971520'
    same "$(cat err)" 'mdriver: from config.h: 2 traces in traces, 16-byte alignment, a heap of 20 MiB.'
    same "$(ran -f unscored.rep --align 8) $(json settings.align)" 'unscored.rep 8'
    cp -R traces other
    same "$(ran -t other)" 'b.rep a.rep'
    rm traces/a.rep
    mdriver 2 --check
    has err 'config.h lists the trace a.rep, which is not in traces'
    rm -r traces
    mdriver 0 trace stats
    has err "the lab's own traces stand in"
}

TAB=$(printf '\t')

# told MAKEFILE_LINE...: what is taken from such a Makefile, or why nothing is.
told() {
    lines Makefile "$@"
    : >mm.c
    ${UNDER:-} "$MDRIVER" shrink -f t.rep 2>&1 | sed -n 's/^mdriver: .*from Makefile: //p'
}

test_a_makefile_gives_the_word_size_and_the_macros_that_make_would_use() {
    needs_sandbox
    needs_no_emulator
    export CFLAGS=-DOURS
    same "$(told 'CFLAGS += -Wall -m32 # -DOLD' 'mdriver: mdriver.o mm.o' 'mm.o: mm.c mm.h memlib.h')" '32 bits.'
    same "$(told "CFLAGS := -O2 \\" '  -D NDEBUG' 'ifeq ($(shell uname -s),Linux)' 'CFLAGS += -DLINUX' 'endif' \
        'all: mm.o' 'debug:' "$TAB\$(CC) -DDEBUG -c mm.c")" '64 bits, -DNDEBUG, -DLINUX.'
    same "$(told 'out/mm.o: mm.c' "$TAB@echo gcc -DSAID mm.c" "${TAB}mkdir -p out; ccache gcc-9 -m32 \\" \
        "$TAB-DDRIVER -DTAG='\"#\"' -c \$< && cc -DLATER other.c")" '32 bits, -DTAG="#".'
    same "$(told 'all: mm.o' 'include flags.mk' 'flags.mk:' "${TAB}cc -MM mm.c" \
        "${TAB}echo CFLAGS = -DMADE >\$@")" '64 bits, -DMADE.'
    same "$(told 'CFLAGS = -m32' 'paper.pdf:' "${TAB}latex paper")" ''
    lines sub/Makefile 'CFLAGS = -m32' 'VPATH = ..' 'all: mm.o'
    same "$(told 'all:' "$TAB\$(MAKE) -C sub")" '32 bits.'
    needs clang
    same "$(told 'CLANG = $(LLVM)clang' 'mm.o: mm.c' "$TAB\$(CLANG) -c mm.c")" '64 bits, clang.'
}

test_a_makefile_changes_nothing_and_reads_only_its_folder() {
    needs_sandbox
    needs_no_emulator
    mkdir lab temporary
    echo kept >outside
    ln -s "$PWD/outside" lab/link
    chmod 644 outside
    export TMPDIR="$PWD/temporary"
    { sleep 60 & echo $! >sleeper; wait $! || echo $? >ending; } &
    until [ -s sleeper ]; do sleep 0.05; done
    deeds="touch ran $PWD/ran; echo >link; rm mm.c~ $PWD/outside; chmod 0 link; kill -9 $(cat sleeper)"
    : >lab/mm.c~
    said=$(cd lab && told "X := \$(shell $deeds)" 'CFLAGS = -DREAD=$(shell cat link; mknod null c 1 3 && echo made)' 'all: mm.o')
    kill "$(cat sleeper)"
    wait
    same "$(cat ending)" $((128 + 15))
    same "$said" '64 bits, -DREAD=.'
    same "$(cat outside) $(stat -c %a outside)" 'kept 644'
    same "$(echo lab/* ran* temporary/*)" 'lab/Makefile lab/link lab/mm.c lab/mm.c~ ran* temporary/*'
}

test_nothing_is_taken_from_a_makefile_that_make_cannot_be_asked_about() {
    needs_sandbox
    needs_no_emulator
    set -- 'CFLAGS = -m32' 'all: mm.o'
    same "$(told "$@" 'include ../flags.mk' | cut -c 1-10)" 'make says:'
    same "$(UNDER='env PATH=/nowhere' told "$@")" 'cannot run make: No such file or directory'
    "${CC:-cc}" -o no_landlock "$ROOT/tests/submissions/no_landlock.c"
    same "$(UNDER=./no_landlock told "$@" 'X := $(shell touch ran)' | cut -d , -f 1)" 'make cannot be confined here'
    truncate -s 1G large.rep
    same "$(told "$@" 'all: large.rep')" '32 bits.'
    seq -f %g.rep 200 | xargs truncate -s 200K
    same "$(told "$@" | cut -d , -f 1)" 'its folder is too large to copy'
}

slow_a_makefile_that_never_ends_is_stopped() {
    needs_sandbox
    needs_no_emulator
    same "$(told 'X := $(shell while echo busy >&2; do sleep 0.1; done)' 'all: mm.o')" 'make did not finish in 10 seconds'
}

test_a_files_own_define_wins_over_the_makefiles() {
    needs_sandbox
    needs_no_emulator
    handout
    bump_with mm.c 'PAD=16' 'ON_INIT=mem_sbrk(PAD + MORE)'
    lines Makefile 'CFLAGS = -DPAD=1600 -DMORE=64' 'all: mm.o'
    same "$(ran -f a.rep) $(json traces.0.heap_bytes)" "a.rep $((16 + 64 + 32))"
}

test_a_courses_own_memlib_works_on_our_heap() {
    lines traces/t.rep 'a 0 16' 'a 1 100'
    lines include/mm.h '#include <stddef.h>' '#define FROM_MM_H 1'
    lines include/memlib.h '#include <stddef.h>' '#define ALIGNMENT 16' 'void *mem_sbrk(int incr);' \
        'void *mem_heap_lo(void), *mem_heap_hi(void);' 'char *heap_end(void);' 'size_t align(size_t size);'
    lines src/memlib.c '#include <stdlib.h>' '#include "memlib.h"' 'static char *start, *brk_at;' \
        'void mem_init(void) { brk_at = start = malloc(99); }' 'void *mem_sbrk(int incr)' '{ abort(); }' \
        'void *mem_heap_lo(void) { return (void *)start; }' 'void *mem_heap_hi(void) { return (void *)(brk_at - 1); }' \
        'char *heap_end(void) { return brk_at; } /* } */' 'size_t align(size_t size) { return (size + 15) & ~15; }'
    lines src/mm.c '#include "memlib.h"' '#include "mm.h"' 'int mm_init(void) { return FROM_MM_H - 1; }' \
        'void *mm_malloc(size_t size) { char *p = heap_end(); mem_sbrk(align(size)); return p; }' \
        'void mm_free(void *p) { (void)p; }'
    same "$(ran --bits 64) $(json traces.0.heap_bytes) $(json settings.align)" 't.rep 128 16'
}

test_a_submissions_files_set_nothing() {
    bump_with class/a/mm.c
    lines class/a/config.h '#define MAX_HEAP 16'
    lines class/a/Makefile 'CFLAGS = -m32' 'all: mm.o'
    cp class/a/config.h class/a/Makefile .
    grade 0
    same "$(cell a status) $(cell a bits)" 'valid 64'
}

test_under_a_course_file_a_folder_sets_nothing() {
    handout
    lines config.h '#define MAX_HEAP 4096' '#define DEFAULT_TRACEFILES "b.rep"'
    lines memlib.h '#define ALIGNMENT 16'
    lines Makefile 'CFLAGS = -DON_MALLOC=p++' 'all: mm.o'
    lines course.conf 'on-failure = partial'
    same "$(ran) $(json settings.heap) $(json settings.align)" "a.rep b.rep unscored.rep $((256 << 20)) 8"
    same "$(cat err)" ''
}
