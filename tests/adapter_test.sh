# shellcheck shell=sh
# Allocators with other interfaces: adapters, their drafts, static arrays, and the rest of C's calls.

# family FILE LINE...: the lines, after take() and give(). Each block is a header of 16 bytes and
# its request rounded up to 16, cut from the range between `next` and `end`.
family() {
    file=$1
    shift
    cat >"$file" <<'END'
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>
static char *next, *end;
static void *take(size_t size)
{
    size_t bytes = 16 + (size + 15) / 16 * 16;
    if (bytes > (size_t)(end - next))
        return NULL;
    *(size_t *)next = bytes;
    next += bytes;
    return next - bytes + 16;
}
static void give(void *payload) { ((size_t *)payload)[-1] = 0; }
static void *more(size_t size) { next = sbrk(size + 32 - size % 16), end = sbrk(0); return take(size); }
END
    printf '%s\n' "$@" >>"$file"
    trace t.rep 'a 0 24' 'a 1 100' 'f 0' 'r 1 200' 'f 1'
}

# drafted FILE: its draft runs as printed. The three blocks have 48, 128 and 224 bytes.
drafted() {
    mdriver 1 --mm "$1" --bits 64 -c t.rep
    has out 'adapter'
    mdriver 0 adapter "$1" -o adapter.c
    mdriver 0 --mm "$1" --adapter adapter.c --bits 64 --json -c t.rep
}

test_a_draft_keeps_the_handle_that_an_init_returns() {
    family tlsf.c 'typedef void *pool_t;' 'pool_t pool_create(void *mem) { return mem; }' \
        'pool_t pool_create_with_room(void *mem, size_t bytes) { next = mem, end = next + bytes; return pool_create(mem); }' \
        'void *pool_malloc(pool_t pool, size_t size) { return pool ? take(size) : NULL; }' \
        'void *pool_memalign(pool_t pool, size_t align, size_t size) { next += -((size_t)next + 16) % align; return take(size); }' \
        'void pool_free(pool_t pool, void *ptr) { give(ptr); }'
    drafted tlsf.c
    has adapter.c 'Chosen over pool_create.'
    same "$(json traces.0.heap_bytes)" $((48 + 128 + 16 + 200))
    trace m.rep 'm 0 8 256'
    mdriver 0 --mm tlsf.c --adapter adapter.c -c m.rep
}

test_a_draft_fills_in_the_numbers_of_an_init() {
    family tiny.c 'bool ta_init(const void *base, const void *limit, const size_t heap_blocks, const size_t split_thresh, const size_t alignment)' \
        '{ next = (char *)base, end = (char *)limit; return heap_blocks > 2 && alignment == 8; }' \
        'void *ta_alloc(size_t num) { return take(num); }' 'bool ta_free(void *ptr) { give(ptr); return true; }'
    drafted tiny.c
    has adapter.c "\`limit\` is taken for the end of the region."
}

test_a_heap_may_be_mapped_once_from_dev_zero() {
    family mem.c '#include <fcntl.h>' '#include <sys/mman.h>' 'void *malloc(size_t size) { return NULL; }' \
        'int Mem_Init(int size) { if (next) return -1; int fd = open("/dev/zero", O_RDWR);' \
        '    next = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0), end = next + size; return close(fd); }' \
        'void *Mem_Alloc(int size) { return take(size); }' 'int Mem_Free(void *p) { give(p); return 0; }'
    drafted mem.c
    mdriver 0 --mm mem.c --adapter adapter.c --heap 64K --audit --json -f t.rep
    same "$(json traces.0.heap_bytes)" 65536
    holds "$(json traces.0.ops_per_sec) > 0"
}

test_a_draft_supplies_what_the_course_did() {
    family sfmm.c '#define PAGE_SZ ((size_t)8192) /* bytes */' 'void *sf_mem_grow(void), *sf_mem_start(void), *sf_mem_end(void);' \
        'void *sf_malloc(size_t size) { if (!next) sf_mem_grow(), next = sf_mem_start(), end = sf_mem_end(); return take(size); }' \
        'void sf_free(void *p) { give(p); }' \
        'void *sf_memalign(size_t size, size_t align) { next += -((size_t)next + 16) % align; return take(size); }'
    drafted sfmm.c
    same "$(json traces.0.heap_bytes)" 8192
    has adapter.c 'sf_memalign(size, alignment)'
}

test_of_two_pairs_none_is_chosen_but_in_a_draft() {
    family two.c 'void *ff_malloc(size_t n) { return more(n); }' 'void *bf_malloc(size_t n) { return NULL; }' \
        'void bf_free(void *p) {}' 'void ff_free(void *p) { give(p); }'
    drafted two.c
    has adapter.c 'Chosen over bf_malloc.'
    has adapter.c 'ff_free(payload)'
    mdriver 1 --mm two.c -c t.rep
    has out 'it has both ff_malloc and bf_malloc'
}

test_an_init_that_nothing_calls_is_not_skipped() {
    family heap.c 'void heap_init(void) { next = sbrk(4096), end = next + 4096; }' \
        'void *my_malloc(size_t n) { return take(n); }' 'void my_free(void *p) { give(p); }'
    drafted heap.c
    mdriver 1 --mm heap.c -c t.rep
    has out 'nothing calls heap_init'
    sed -i 's/return take(n)/if (!next) heap_init(); &/' heap.c
    mdriver 0 --mm heap.c -c t.rep
}

# array_file BYTES: a file whose calls name their caller, and whose heap is an array of 2 KiB.
array_file() {
    family array.c 'static _Alignas(16) char memory[2048];' 'static char *const start = memory;' \
        "void *mymalloc(size_t n, char *file, int line) { if (!next) next = start, end = next + $1; return take(n); }" \
        'void myfree(void *p, char *file, int line) { give(p); }'
}

test_a_static_array_is_a_heap() {
    array_file 2048
    drafted array.c
    same "$(json traces.0.heap_bytes)" $((48 + 128 + 16 + 200))
    set -- --mm array.c --adapter adapter.c
    mdriver 0 "$@" --audit --meter work -f t.rep
    trace big.rep 'a 0 1500' 'a 1 1500'
    mdriver 0 "$@" -c t.rep -c big.rep
    has out 'it needs 2.9 KiB, and the heap is the array memory, of 2 KiB'
    # shellcheck disable=SC2046 # the words of the command that it offers
    mdriver 0 $(sed -n 's/^This makes a trace that fits: [^ ]* //p' out) --ops 20
    mdriver 0 "$@" -c fits.rep
    mdriver 0 profile "$@" -f big.rep
    lacks out nan
    mdriver 1 "$@" -g --without-realloc -f big.rep
    array_file 4096
    mdriver 1 "$@" --json -c big.rep
    same "$(json traces.0.verdict)" outside-heap
}

test_of_two_arrays_the_adapter_names_one() {
    array_file 2048
    echo 'char table[4096];' >>array.c
    mdriver 0 adapter array.c -o adapter.c
    mdriver 2 --mm array.c --adapter adapter.c -c t.rep
    has err 'could be any of its arrays memory, table'
    echo '#define HEAP_ARRAY memory' >>adapter.c
    mdriver 0 --mm array.c --adapter adapter.c -c t.rep
}

test_an_mm_c_gets_no_array() {
    family mm.c 'static char memory[65536];' 'int mm_init(void) { next = memory, end = next + 65536; return 0; }' \
        'void *mm_malloc(size_t n) { return take(n); }' 'void mm_free(void *p) {}'
    mdriver 1 --mm mm.c --bits 64 --json -c t.rep
    same "$(json traces.0.verdict)" rule-violation
}

pair() {
    family "$1" 'void *pool_get(int *pool, size_t n) { return more(n); }' "void pool_put(int *pool, void *p) { $2; }"
}

test_a_report_has_the_files_own_names_and_lines() {
    pair pool.c '*(volatile int *)8 = 0'
    mdriver 0 adapter pool.c -o adapter.c
    mdriver 1 --mm pool.c --adapter adapter.c --bits 64 -c t.rep
    has out 'pool_put crashed'
    has out 'at pool.c:19 in pool_put()'
    lacks out 'mm_free'
    has out '--adapter adapter.c'
}

test_debug_stops_in_a_file_that_has_no_init() {
    needs gdb
    needs_no_emulator
    pair pool.c 'give(p)'
    mdriver 0 adapter pool.c -o adapter.c
    "$MDRIVER" debug --mm pool.c --adapter adapter.c --bits 64 -f t.rep >out 2>&1 || true
    has out ', n=24) at pool.c:18'
}

test_a_bad_adapter_is_no_verdict() {
    pair pool.c 'give(p)'
    mdriver 0 adapter pool.c -o sound.c
    for slip in 's/pool_put(state, payload);/pool_put(state, payload)/' 's/pool_put/pool_drop/' 's/mm_free/my_free/'; do
        sed "$slip" sound.c >adapter.c
        mdriver 2 --mm pool.c --adapter adapter.c -c t.rep
        has err 'the adapter adapter.c'
    done
}

test_an_adapter_picks_each_students_file() {
    mkdir -p class/a class/b class/c course
    pair class/a/pool.c 'give(p)'
    echo 'int main(void) { return 0; }' | tee class/a/mm.c >class/c/other.c
    pair class/b/any.c 'oops'
    mdriver 0 adapter class/a/pool.c -o course/adapter.c
    printf '%s\n' 'adapter = adapter.c' 'memory = sbrk' 'without-realloc = yes' 'bits = 64' >course/lab.conf
    grade 0 --course course/lab.conf
    same "$(cell a status) $(cell b status) $(cell c status)" 'valid compile-error held'
    same "$(cell c grade)" ''
}

test_a_kit_has_the_adapter_and_its_headers() {
    mkdir course
    pair pool.c 'give(p)'
    mdriver 0 adapter pool.c -o course/own.c
    echo '#include "shared.h"' >>course/own.c
    echo '/* for all */' | tee course/shared.h >course/solution.h
    mdriver 0 handout -o kit --adapter course/own.c --memory sbrk --without-realloc -f t.rep
    same "$(cd kit/adapter && echo *)" 'adapter.c shared.h'
    mdriver 0 --course kit/course.conf --mm pool.c --check
}

test_a_folder_needs_no_mm_c() {
    mkdir lab
    family lab/alloc.c 'void *malloc(size_t n) { return more(n); }' 'void free(void *p) { give(p); }'
    echo 'int main(void) { free(malloc(1)); }' >lab/tester.c
    mdriver 0 --mm lab -c t.rep
    has out 'lab/alloc.c: 64-bit'
    has out 'It has no realloc, so the driver did each one as a malloc, a copy and a free.'
    mdriver 1 --mm lab/alloc.c -g -f t.rep
    has out 'missing-function'
    cp lab/alloc.c lab/old.c
    mdriver 2 --mm lab -c t.rep
    has err 'could be any of lab/alloc.c, lab/old.c'
}

# With no rounding, the blocks of 3 bytes are side by side; and one byte closer, they overlap.
test_payloads_need_no_alignment_if_the_lab_asks_for_none() {
    printf '%s\n' '#include "memlib.h"' 'int mm_init(void) { return mem_sbrk(8) ? 0 : -1; }' 'void mm_free(void *p) {}' \
        'void *mm_malloc(size_t n) { return (char *)mem_sbrk(n - BACK) - 2 * BACK; }' >mm.c
    trace t.rep 'a 0 3' 'a 1 3' 'a 2 3'
    mdriver 0 --mm mm.c --define BACK=0 --align 1 -c t.rep
    mdriver 1 --mm mm.c --define BACK=1 --align 1 --bits 64 --json -c t.rep
    same "$(json traces.0.verdict)" overlap
    mdriver 1 --mm mm.c --define BACK=0 --bits 64 -c t.rep
    has out 'say so with --align'
}

aligned_trace() {
    awk 'BEGIN { for (i = 0; i < 120; i++) {
        print "m", i, 1 + i * i * 37 % (i % 9 ? 300 : 9000), 2 ^ (i * 5 % 13)
        if (i % 4 == 1) print "r", i, 1 + i * 91 % 700
        if (i % 3 == 2) print "f", i - 2 } }' >m.rep
}

test_an_aligned_block_must_have_its_alignment() {
    aligned_trace
    mdriver 0 --mm "$ROOT/mm.c" -D --audit -c m.rep
    trace t.rep 'm 0 8 64'
    mdriver 1 --mm "$BUMP" --bits 64 -c t.rep
    has out 'this needs mm_memalign'
    bump_with mm.c 'GLOBALS=void *mm_memalign(size_t alignment, size_t size) { return mm_malloc(size); }'
    mdriver 1 --mm mm.c --bits 64 -c t.rep
    has out 'm 0 8 64 (op 1): mm_memalign returned heap+0x10, which is 16 past a multiple of 64'
    trace t.rep 'm 0 8 48'
    mdriver 2 -c t.rep
    has err 't.rep:1: an alignment is a power of two'
}

slow_the_built_ins_align_as_asked() {
    aligned_trace
    for name in naive implicit explicit segregated tlsf buddy simple hybrid ptmalloc libc; do
        mdriver 0 --mm "$name" --bits 64 -D -c m.rep
    done
    for name in naive implicit explicit segregated tlsf buddy simple "$ROOT/mm.c"; do
        mdriver 0 --mm "$name" --bits 64 --align 64 -D -c m.rep
    done
}

test_the_default_traces_try_calloc_if_there_is_one() {
    family alloc.c 'static void *spare;' 'void free(void *p) { spare = ((size_t *)p)[-2] > 600 ? p : spare; }' \
        'void *malloc(size_t n) { void *p = n <= 600 ? spare : NULL; return p ? (spare = NULL, p) : more(n); }'
    mdriver 0 --mm alloc.c -c "$ROOT/traces/tiny-calloc.rep"
    echo 'void *calloc(size_t count, size_t size) { return malloc(count * size); }' >>alloc.c
    mdriver 1 --mm alloc.c --bits 64 --json -c "$ROOT/traces/tiny-calloc.rep"
    same "$(json traces.0.verdict)" calloc-not-zeroed
}

test_conformance_asks_for_errno() {
    mdriver 1 --mm "$BUMP" --bits 64 --conformance
    has out 'it returned NULL, and did not set errno to ENOMEM'
}
