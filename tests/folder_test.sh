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

# told MAKEFILE_LINE...: what is taken from such a Makefile.
told() {
    lines Makefile "$@"
    : >mm.c
    "$MDRIVER" shrink -f t.rep 2>&1 | sed -n 's/^mdriver: from Makefile: //p'
}

test_a_makefile_gives_the_word_size_and_the_macros_and_is_not_run() {
    tab=$(printf '\t')
    same "$(told 'CFLAGS = -Wall -m32 # -DOLD' 'OBJS = mdriver.o mm.o' 'mdriver: $(OBJS)' 'mm.o: mm.c mm.h' \
        'handin:' "${tab}cp mm.c /tmp/\$(shell touch ran)")" '32 bits.'
    same "$(told '#CFLAGS = -m32' "CFLAGS := -O2 \\" '  -D NDEBUG' 'ifeq ($(shell touch ran),Darwin)' 'CFLAGS += -DMAC' \
        'else ifdef CC' 'CFLAGS += ${MORE}' 'else' 'CFLAGS += -DNO' 'endif' 'MORE ?= -DN=3' 'MORE ?= -DN=4' \
        'debug: CFLAGS += -DDEBUG' 'all: mm.o')" '64 bits, -DNDEBUG, -DN=3.'
    same "$(told 'CFLAGS = -DUNUSED' 'out/mm.o: src/mm.c' "$tab./check mm.c" "$tab@gcc-9 -m32 -DDRIVER -c \$<")" '32 bits.'
    same "$(told 'A = $(A) $(A) -m32' 'all: mm.o' '%.o: %.c' "${tab}cc \$(B) -DRULE -c \$<" 'B = $(A)x')" '32 bits, -DRULE.'
    same "$(told 'CFLAGS = -m32' 'paper.pdf: paper.tex')" ''
    same "$(told 'SOURCES := $(wildcard src/*.c)' 'CFLAGS = -m32 -DNAME=\"x\"' 'all: $(SOURCES:.c=.o)')" '32 bits, -DNAME="x".'
    same "$(told 'other.o: CFLAGS += -m32' 'mm.o: CFLAGS += -DOWN' 'mm.o: mm.c' "$tab\$(COMPILE.c) \$<")" '64 bits, -DOWN.'
    [ ! -e ran ] || die 'the Makefile was run'
    needs clang
    same "$(told 'CLANG = $(LLVM)clang' 'mm.o: mm.c' "$tab\$(CLANG) -c mm.c")" '64 bits, clang.'
}

test_a_files_own_define_wins_over_the_makefiles() {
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
