# shellcheck shell=sh
# Allocators on other memory than mem_sbrk's: the system's calls, mapped pages, a region; giant heaps.

HEAPS=$ROOT/tests/submissions/heaps

needs_small_pages() {
    [ "$(getconf PAGESIZE)" = 4096 ] || skip 'the figures are for pages of 4 KiB'
}

# place_of TEXT FILE: as a report gives it.
place_of() {
    echo "$2:$(grep -nF -e "$1" "$2" | tail -n 1 | cut -d: -f1)"
}

# By hand: 128 bytes below the break, and 3 pages, then 5. The payload after the ops sums to 50,500.
test_plain_malloc_runs_on_sbrk_and_mmap_beside_its_main_and_its_lock() {
    needs_small_pages
    trace t.rep 'a 0 100' 'a 1 10000' 'r 1 20000' 'c 2 0' 'f 1'
    for name in function ft_##function; do
        hooked "$HEAPS/system.c" alloc.c
        mdriver 0 --mm alloc.c --predefine "NAME(function)=$name" --audit --json -c t.rep
        same "$(json traces.0.heap_bytes)" $((128 + 5 * 4096))
    done
    near "$(json utilization_over_time)" "50500 / $((5 * 128 + 13 * 4096))" 0.0001
    mdriver 0 --mm alloc.c -V -c t.rep
    grep -Eq '^t.rep .* 97\.5% +93\.7%$' out || die 'no utilization over time'
    mdriver 0 compare --mm alloc.c,naive --check --csv t.rep
    near "$(cell alloc.c utilization_over_time out)" 0.9371 0.0001
}

test_each_interface_is_sound_on_a_long_trace_when_audited_and_metered() {
    for file in system pages region; do
        mdriver 0 --mm "$HEAPS/$file.c" --without-realloc --audit --meter work --json -f "$ROOT/traces/grow.rep"
        holds "$(json score) > 20"
    done
}

slow_each_interface_is_timed_at_32_bits() {
    needs_32_bits
    for file in system pages region; do
        mdriver 0 --mm "$HEAPS/$file.c" --without-realloc --audit --bits 32 --json -f "$ROOT/traces/grow.rep"
        holds "$(json speed_ratio) > 0"
    done
}

# mremap(2): it fails only "if there is not sufficient space to expand a mapping at its current
# location", and MREMAP_MAYMOVE lets it move "if necessary".
test_mremap_grows_in_place_if_the_next_pages_are_free() {
    cat >alloc.c <<'END'
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#define MAP(size) mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
enum { P = 1 << 16 };
static void try_mremap(void)
{
    char *p = MAP(4 * P);

    p[0] = p[P] = p[2 * P] = 1;
    munmap(p + P, 2 * P);
    assert(mremap(p, P, 4 * P, 0) == MAP_FAILED && errno == ENOMEM);
    assert(mremap(p, P, 2 * P, 0) == p && p[P] == 0);
    assert(mremap(p, 2 * P, 3 * P, MREMAP_MAYMOVE) == p && p[2 * P] == 0);
    assert(mremap(p, 3 * P, (size_t)-1, 0) == MAP_FAILED);
    assert(mremap(p, 0, P, MREMAP_MAYMOVE) == MAP_FAILED && errno == EINVAL);

    char *moved = mremap(p, 3 * P, 4 * P, MREMAP_MAYMOVE);

    assert(moved != p && moved[0] == 1);
    munmap(moved, 4 * P);
    munmap(p + 3 * P, P);
}
void *malloc(size_t size) { try_mremap(); return MAP(size + 1); }
void free(void *payload) {}
END
    trace t.rep 'a 0 8' 'a 1 8' 'a 2 8' 'a 3 8'
    mdriver 0 --mm alloc.c --bits 64 --meter work --audit -f t.rep
    needs_no_emulator
    needs_native_programs
    mdriver 0 exec --mm alloc.c -- sh -c 'echo ran'
    same "$(cat out)" ran
}

test_pages_repeat_from_run_to_run_and_are_not_all_adjacent() {
    needs_small_pages
    seq 0 19 | sed 's/.*/a & 4000/' >t.rep
    for run in first second; do
        mdriver 0 --mm "$HEAPS/pages.c" --json -c t.rep --placements $run
    done
    cmp first second
    same "$(json traces.0.heap_bytes)" $((20 * 4096))
    holds "$(sort -n first | tail -n 1) > 20 * 4096"
}

test_touching_an_unmapped_page_is_located_in_the_files_own_words() {
    hooked "$HEAPS/system.c" alloc.c 'AFTER_UNMAP=block->size = 0'
    trace t.rep 'a 0 8' 'a 1 10000' 'f 1'
    mdriver 1 --mm alloc.c --bits 64 --json -c t.rep
    same "$(json traces.0.verdict) $(json traces.0.error.op)" 'outside-heap 3'
    same "$(json traces.0.error.source)" "$(place_of 'AFTER_UNMAP;' alloc.c)"
    json traces.0.error.message | grep -q '^free .*, which is not mapped$' || die 'not so worded'
}

test_unmapping_a_live_payload_is_located() {
    hooked "$HEAPS/pages.c" mm.c 'IS_EMPTY=(run->live <= 1)'
    trace t.rep 'a 0 8' 'a 1 8' 'f 0' 'a 2 8'
    trace moved.rep 'a 0 8' 'a 1 8' 'r 1 9' 'f 0'
    trace own.rep 'a 0 8' 'r 0 9'
    for case in t.rep:3 moved.rep:4 own.rep:2; do
        mdriver 1 --mm mm.c --bits 64 --without-realloc --json -c "${case%:*}"
        same "$(json traces.0.verdict) $(json traces.0.error.op)" "outside-heap ${case#*:}"
        same "$(json traces.0.error.source)" "$(place_of mem_unmap mm.c)"
        has out 'mm_free unmapped'
    done
}

test_a_payload_may_not_run_into_a_gap() {
    needs_small_pages
    hooked "$HEAPS/pages.c" mm.c SPILL=64
    trace t.rep 'a 0 4000' 'a 1 32'
    mdriver 1 --mm mm.c --bits 64 -c t.rep
    has out '(op 2): mm_malloc returned a payload that is not all mapped'
}

# By hand: headers of 8 bytes, so the second payload starts at 8 + 104 + 8.
test_a_region_is_as_large_as_its_payloads_reach_and_has_its_checker() {
    trace t.rep 'a 0 100' 'a 1 50' 'f 1'
    mdriver 0 --mm "$HEAPS/region.c" --audit -D --json -c t.rep
    same "$(json traces.0.heap_bytes)" 170
    sed 's/- size - ALIGNMENT;/- size;/' "$HEAPS/region.c" >implicit.c
    mdriver 1 --mm implicit.c --bits 64 -D --json -c t.rep
    same "$(json traces.0.error.message)" 'validate_heap found a fault'
    same "$(json traces.0.error.leads.0.source)" "$(place_of 'room_of(payload) - size;' implicit.c)"
    sed 's/heap_size - ALIGNMENT;/heap_size;/' "$HEAPS/region.c" >implicit.c
    mdriver 1 --mm implicit.c --bits 64 -D -c t.rep
    lacks out 'in place()'
}

test_constructors_stand_for_an_init_function() {
    cat >alloc.c <<'END'
#include <unistd.h>
static char **next;
static long table[1200];
__attribute__((constructor(200))) static void first(void) { next = sbrk(16); }
__attribute__((constructor)) static void second(void) { *next = sbrk(1 << 20); }
void *malloc(size_t size) { size = (size + 15) / 16 * 16; table[size % 1200]++; return (*next += size) - size; }
void free(void *payload) { table[1] = table[(size_t)payload % 1200]; }
END
    trace t.rep 'a 0 8' 'a 1 8' 'f 0'
    mdriver 0 --mm alloc.c -D --audit --json -c t.rep
    same "$(json traces.0.heap_bytes)" $((16 + 1048576))
    absent traces.0.warnings
    needs_no_emulator
    needs_native_programs
    mdriver 0 exec --mm alloc.c -- sort -S 64K t.rep
    has err 'peak heap 1.0 MiB'
}

test_a_plain_malloc_may_be_spread_over_files_and_folders() {
    mkdir src inc utils
    printf '%s\n' '#include <unistd.h>' '#include <sys/resource.h>' 'void *take(size_t size);' >inc/own.h
    printf '%s\n' '#include "own.h"' 'void *malloc(size_t size) { return take(size); }' >src/malloc.c
    echo 'void free(void *payload) {}' >src/free.c
    printf '%s\n' '#include "own.h"' 'void *take(size_t size) { struct rlimit limit;' \
        'return getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur < size ? NULL : sbrk(size); }' >utils/take.c
    trace t.rep 'a 0 32' 'a 1 48' 'f 0'
    mdriver 0 --mm src/malloc.c --audit --json -c t.rep
    same "$(json traces.0.heap_bytes)" 80
}

test_a_refusal_is_named_after_the_files_own_source() {
    sed '/if (!run)/,+1d' "$HEAPS/pages.c" >mm.c
    trace t.rep 'a 0 3000' 'a 1 3000' 'a 2 3000'
    mdriver 1 --mm mm.c --bits 64 --heap 10K -c t.rep
    has out 'asked mem_map for'
    has out 'went on with NULL'
}

test_a_course_allows_only_mem_sbrk_unless_it_says_more() {
    mkdir -p class/a class/b class/c
    sed 's/NAME(\([a-z]*\))(/os_\1(/g' "$HEAPS/system.c" >class/a/mm.c
    echo 'int main(void) { return !malloc(1) || !sbrk(0); }' >class/a/try.c
    cp "$HEAPS/pages.c" class/b/mm.c
    cp "$HEAPS/region.c" class/c/implicit.c
    grade 0
    same "$(cell '*' status | xargs)" 'rule-violation rule-violation rule-violation'
    has results/b/feedback.txt 'memory from mem_map is not allowed here'
    echo 'memory = sbrk mmap region' >course.conf
    grade 0
    same "$(cell '*' status | xargs)" 'valid rule-violation valid'
    mdriver 2 --memory heap
    has err "'heap' is not one of"
}

test_a_file_on_mem_sbrk_may_use_nothing_else() {
    trace t.rep 'a 0 8'
    planted rule-violation 'ON_INIT=mem_map(4096)'
    planted rule-violation 'ON_INIT=sbrk(4096)'
    planted valid 'ON_INIT=mem_map(4096)' --memory mem_sbrk,mem_map
}

# With lenient bounds, no page traps.
test_the_audit_loses_pages_that_were_given_back() {
    cat >mm.c <<'END'
#include <stddef.h>
#include "memlib.h"
static size_t *counter;
int mm_init(void) { char *p = mem_map(1 << 20); counter = (size_t *)(p + 900000); *counter = 1; mem_unmap(p, 1 << 20); return 0; }
void *mm_malloc(size_t size) { return *counter ? mem_map(size) : NULL; }
void mm_free(void *payload) { mem_unmap(payload, 1); }
END
    awk 'BEGIN { for (i = 0; i < 500; i++) print "a 0 8\nf 0" }' >t.rep
    mdriver 0 --mm mm.c --bits 64 --bounds lenient -c t.rep
    mdriver 1 --mm mm.c --bits 64 --bounds lenient --audit -c t.rep
}

test_profile_does_not_take_a_gap_for_free_space() {
    needs_small_pages
    seq 0 199 | sed 's/.*/a & 4000/' >t.rep
    mdriver 0 profile --mm "$HEAPS/pages.c" -f t.rep --json
    lacks out fit-missed
    awk 'BEGIN { for (i = 0; i < 400; i++) print "a", i, 8 "\na", 999, 2000 "\nf", 999 }' >t.rep
    mdriver 0 profile --mm "$HEAPS/pages.c" -f t.rep --json
    same "$(json findings.0.kind)" fit-missed
}

slow_a_real_program_runs_on_each_interface() {
    needs_no_emulator
    needs_native_programs
    seq 3000 >numbers
    for file in system pages region; do
        mdriver 0 exec --mm "$HEAPS/$file.c" -- sort -rn -S 1M numbers
        same "$(head -n 1 out)" 3000
        grep -Eq 'utilization [1-9][0-9]\.' err || die "no figures for $file"
    done
}

# giant_bump TYPE: a bump allocator that keeps sizes in that type.
giant_bump() {
    sed -e 's/size > 1 << 30/size > (size_t)1 << 50/' -e "s/16 + (size + 15)/16 + (($1)size + 15)/" "$BUMP" >mm.c
}

test_giant_blocks_cost_no_memory_and_are_still_checked() {
    needs_no_emulator
    trace t.rep 'a 0 50000000000' 'a 1 24' 'r 0 60000000000' 'c 2 50000000000' 'f 0'
    giant_bump size_t
    mdriver 0 --mm mm.c --heap 1T --audit --call-limit 20000 --json -f t.rep
    same "$(json traces.0.heap_bytes)" $((160000000000 + 4 * 16 + 32))
    mdriver 1 --mm mm.c --heap 1T --bits 64 --define 'COPIED=(unsigned)kept' --call-limit 20000 --json -c t.rep
    same "$(json traces.0.verdict)" realloc-lost-data
    json traces.0.error.hint | grep -q 'kept in an int' || die 'no hint'
    mdriver 1 --mm mm.c --heap 1T --bits 64 --define 'ON_MALLOC=if (calls == 2) p[-17] ^= 1' --json -c t.rep
    same "$(json traces.0.verdict)" payload-corrupted
    mdriver 2 --heap 2T
}

test_a_giant_trace_is_not_timed_and_the_others_are() {
    trace giant.rep 'a 0 5000000000'
    trace t.rep 'a 0 8'
    giant_bump size_t
    mdriver 0 --mm mm.c --heap 8G --meter work -f giant.rep -f t.rep
    grep -q '^giant.rep .* util only$' out || die 'it counts for speed'
    has out 'Perf index'
    mdriver 0 --mm mm.c --heap 8G -f giant.rep
    has out 'too large to time'
}

test_conformance_catches_a_size_kept_in_32_bits() {
    for case in size_t:ok unsigned:FAILS; do
        giant_bump "${case%:*}"
        "$MDRIVER" --mm mm.c --bits 64 --conformance >out || true
        grep -Eq "^a size beyond 32 bits +${case#*:}" out || die "not $case"
    done
}
