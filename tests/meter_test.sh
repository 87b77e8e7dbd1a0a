# shellcheck shell=sh
# --meter work: it repeats, it charges for library calls, and nothing escapes it.

# work HOOK...: the count for bump.c on two mallocs.
work() {
    trace t.rep 'a 0 32000' 'a 1 32000'
    bump_with mm.c "$@"
    mdriver 0 --meter work --json -f t.rep
    json traces.0.work
}

test_the_result_repeats_exactly() {
    bump_with mm.c 'GLOBALS=long time(void *), clock(void);' \
        'ON_INIT=srand(time(0) + clock() + getpid())' 'ON_MALLOC=for (int n = rand() % 99; n--;) rand()'
    mdriver 0 --meter work --json -f "$ROOT/traces/jq.rep"
    mv out first
    mdriver 0 --meter work --json -f "$ROOT/traces/jq.rep"
    cmp first out
    same "$(json ops_per_sec)" null
}

test_the_ratio_is_the_reference_over_the_count() {
    counted=$(work)
    mdriver 0 --meter work --work-per-op 50 --json -f t.rep
    near "$(json speed_ratio)" "2 * 50 / $counted" 0.0001
    mdriver 0 --meter work --reference mm.c --json -f t.rep
    same "$(json speed_ratio)" 1
}

test_loops_and_library_calls_are_charged_but_the_checker_is_free() {
    plain=$(work)
    holds "$(work 'ON_MALLOC=for (volatile int i = 0; i < 500; i++)') >= $plain + 1000 * 4 * 9 / 64"
    for call in 'memset(p, 1, size)' 'mem_memcpy(p, p, size)' \
        'assert(!memchr(p, 1, size))' 'snprintf(p, size, "%*d", (int)size, 1)'; do
        holds "$(work "ON_MALLOC=$call") >= $plain + 2 * 32000 / 32"
    done
    work 'SOUND=!memchr(mem_heap_lo(), 0, mem_heapsize()) || 1' >counted
    mdriver 0 --meter work --json -f t.rep -D
    holds "$(json traces.0.work) == $(cat counted)"
}

# Each call is made once in each of two mallocs. The least costs are far below what the calls take.
test_no_call_is_free() {
    set -- 'GLOBALS=volatile double real = 1; volatile long whole; double log(double), (*volatile by_address)(double);'
    plain=$(work "$@")
    while read -r least call; do
        holds "$(work "$@" "ON_MALLOC=$call") >= $plain + 2 * $least"
    done <<'END'
1 whole = mem_heapsize()
1 whole = (long)mem_heap_lo()
2 whole = mem_read(p, 8)
8 real = log(size)
8 by_address = log; real = by_address(size)
8 whole = rand()
50 fputc(0, stderr)
2000 memset(p, '0', size - 1); whole = atoi(p) + strtoul(p, NULL, 8)
END
}

test_the_compilers_own_calls_are_charged() {
    needs_32_bits
    trace t.rep 'a 0 8'
    for case in sum:+ quotient:/; do
        name=${case%:*} operator=${case#*:}
        mdriver 0 --mm "$BUMP" --json -f t.rep --meter work --bits 32 \
            --define "ON_MALLOC=volatile uint64_t n = size; n = n $operator n"
        mv out "$name.json"
    done
    holds "$(json traces.0.work quotient.json) >= $(json traces.0.work sum.json) + 2"
}

test_every_name_that_needs_a_function_in_the_meter_has_one() {
    tr -d '\n' <"$ROOT/src/compile/prices.c" | grep -oE '(SIZED|REPLACED)\(("[^"]*" *)+' |
        sed 's/^[A-Z]*(//' | tr -s '" ' '\n' | grep . >names
    has names strtok
    {
        echo '#include <limits.h>'
        sed 's/.*/void a_&(void) __asm__("&"); void *const b_& = a_&;/
            /_chk/s/.*/#ifdef __GLIBC__\n&\n#endif/' names
    } >names.h
    trace t.rep 'a 0 8'
    { echo '#include "names.h"' && grep -v string.h "$BUMP"; } >mm.c
    mdriver 0 --meter work --bits 64 --memory mem_sbrk,mem_map,sbrk,mmap -c t.rep
}

# The text lies at the very end of the heap's last page, and does not end.
test_the_meter_reads_no_more_than_the_call_does() {
    trace t.rep 'a 0 8'
    planted valid "ON_INIT=size_t n = mem_pagesize(); char *volatile end = (char *)mem_sbrk(n) + n - 2; \
        memcpy(end, \"1x\", 2); assert(strchr(end, 'x') && strcmp(end, \"abcdefgh\") && atoi(end) == 1)" \
        --meter work --bits 64
}

test_time_passes_under_the_meter() {
    trace t.rep 'a 0 8'
    planted valid 'ON_INIT=long clock(void); for (long start = clock(); clock() < start + 50;)' \
        --meter work --bits 64
}

test_code_that_escapes_the_count_breaks_the_rules() {
    trace t.rep 'a 0 8'
    set -- --meter work --bits 64
    planted rule-violation 'ON_MALLOC=__asm__ volatile("nop")' "$@"
    has out 'inline assembly in mm_malloc'
    planted rule-violation 'GLOBALS=__asm__(".text");' "$@"
    planted rule-violation 'GLOBALS=void labmeter_stub_store(void) {}' "$@"
    planted rule-violation 'GLOBALS=extern int labmeter_ticks; int *address = &labmeter_ticks;' "$@"
    planted rule-violation 'GLOBALS=__attribute__((section(".text.a"))) const char code[] = "ab";' "$@"
    planted rule-violation 'GLOBALS=__attribute__((section(".init_array"))) char *early = (char *)mm_init + 7;' "$@"
    has out 'runs code at'
    planted valid 'ON_MALLOC=__asm__ volatile("nop")'
}

# cheat NAME: a file that tries that way of tests/submissions/cheats/meter.c.
cheat() {
    mkdir -p "class/$1/src/shared"
    cp "$ROOT/src/shared/shared.h" "class/$1/src/shared"
    echo "#define $1" | cat - "$ROOT/tests/submissions/cheats/meter.c" >"class/$1/mm.c"
}

# refused NAME:WORDS...: each breaks the rules, with those words, and the same file without it passes.
refused() {
    for case in HONEST "$@"; do cheat "${case%%:*}"; done
    grade 0
    same "$(cell HONEST status)" valid
    for case in "$@"; do
        same "${case%%:*} $(cell "${case%%:*}" status)" "${case%%:*} rule-violation"
        has "results/${case%%:*}/feedback.txt" "${case#*:}"
    done
}

test_the_count_and_the_trace_are_out_of_reach() {
    refused 'BY_STORE:wrote outside' 'BY_MEMCPY:wrote outside' 'READS_AHEAD:copy of the trace'
}

slow_no_library_function_reaches_the_count() {
    set -- 'BY_PERCENT_N:printed with %n' 'COPIES_AHEAD:copy of the trace'
    for name in STRUCT MEMSET STRNCPY SNPRINTF SSCANF STRTOL FREXP TIME MEM_WRITE QSORT; do
        set -- "$@" "BY_$name:wrote outside"
    done
    cheat PRINTS_AHEAD
    refused "$@"
    same "$(cell PRINTS_AHEAD status)" crash
}

slow_control_stays_in_the_counted_code() {
    if ! getconf GNU_LIBC_VERSION >/dev/null 2>&1 || [ "${CC:-cc}" = musl-gcc ]; then
        skip 'needs glibc'
    fi
    refused 'INTO_LIBC:jumped to' 'BAD_RETURN:jumped to' 'BAD_CALLBACK:jumped to' \
        'OVER_CALLER:wrote outside' 'BY_STACK:moved the stack pointer' 'BY_FILE:made up a FILE'
}

slow_no_work_is_saved_by_an_attribute_or_an_old_frame() {
    awk 'BEGIN { for (i = 0; i < 500; i++) print "a", i, 16 }' >t.rep
    for name in HONEST UNSANITIZED OLD_FRAME; do cheat $name; done
    grade 0
    for name in UNSANITIZED OLD_FRAME; do
        holds "$(json traces.0.work results/$name/result.json) >= 0.98 * $(json traces.0.work results/HONEST/result.json)"
    done
}

test_a_wild_pointer_is_a_crash_as_under_the_clock() {
    trace t.rep 'a 0 8'
    for slip in '*(volatile int *)(size * 2) = 1' 'memset(p, 1, -size)' '((void (*)(void))size)()'; do
        mdriver 1 --mm "$BUMP" --define "ON_MALLOC=$slip" -c t.rep --bits 64 --json
        planted "$(json traces.0.verdict)" "ON_MALLOC=$slip" --meter work --bits 64
    done
}

test_ordinary_c_is_neither_refused_nor_changed() {
    trace t.rep 'a 0 8' 'a 1 200'
    cp "$ROOT/tests/submissions/everyday.h" .
    bump_with mm.c '#include "everyday.h"' 'ON_MALLOC=do_everyday_things((int)size, p)'
    mdriver 0 -c t.rep --bits 64
    mdriver 0 -c t.rep --bits 64 --meter work --audit
    needs_32_bits
    mdriver 0 -c t.rep --bits 32 --meter work
    command -v clang >/dev/null || return 0
    mdriver 0 -c t.rep --bits 32 --meter work --cc clang
    mdriver 0 -c t.rep --bits 64 --meter work --cc clang
}

# 400 more instructions in each of two mallocs, and no more branches.
test_a_block_costs_by_its_length() {
    set -- 'GLOBALS=volatile int sink;' '#define TEN(step) step step step step step step step step step step'
    near "$(work "$@" 'ON_MALLOC=TEN(TEN(sink = 1; sink = 1; sink = 1; sink = 1;))')" \
        "$(work "$@" 'ON_MALLOC=sink = 1') + 2 * 400 * 9 / 64" 4
}

# The same 4,000 loads, over 8 KiB and over 256 KiB. In the second each misses the small cache,
# for 1.25 units more, and being the first of its line, the large one too, for 8 more.
test_a_load_costs_more_when_it_misses_the_cache() {
    set -- 'GLOBALS=volatile unsigned lines; unsigned next; volatile char *heap;' \
        'ON_MALLOC=for (unsigned i = 0; i < 2000; i++) heap[next++ * 17 * 64 & (lines * 64 - 1)]'
    near "$(work "$@" 'ON_INIT=heap = mem_sbrk(1 << 18); lines = 4096')" \
        "$(work "$@" 'ON_INIT=heap = mem_sbrk(1 << 18); lines = 128') + (4000 - 128) * 9.25" 200
}

# 2,000 steps in each of two mallocs, all in the cache. Those of 8 bytes are no hops, and each takes
# under a dozen instructions.
test_a_walk_costs_by_its_hops() {
    set -- 'GLOBALS=volatile unsigned stride; volatile char *heap;' \
        'ON_MALLOC=_Pragma("GCC unroll 1") for (unsigned i = 0; i < 2000; i++) heap[i * stride & 8191]'
    holds "$(work "$@" 'ON_INIT=heap = mem_sbrk(8192); stride = 24') >= 2 * (2000 - 8) * 4.25"
    holds "$(work "$@" 'ON_INIT=heap = mem_sbrk(8192); stride = 8') <= 2 * 2000 * 12 * 9 / 64 + 300"
}

# Half of 4,000 branches go each way. By turns they are foreseen, and by lot half of them are not.
test_a_branch_costs_more_when_it_cannot_be_foreseen() {
    set -- 'GLOBALS=volatile unsigned shift, sink; unsigned lot;' \
        'ON_MALLOC=for (int i = 0; i < 2000; i++) if ((lot = lot * 1664525 + 1013904223) >> shift & 1) sink++'
    holds "$(work "$@" 'ON_INIT=shift = 30') >= $(work "$@" 'ON_INIT=shift = 0') + 2000 * 1.5"
}

test_a_grade_is_what_its_author_was_shown() {
    mdriver 0 trace gen mix --ops 3000 -o t.rep
    bump_with class/lots/mm.c '#include <time.h>' 'ON_INIT=srand(clock())' 'ON_MALLOC=mem_sbrk(rand() % 9 * 16)'
    bump_with class/slow/mm.c 'GLOBALS=volatile double real = 3;' 'ON_MALLOC=for (int i = 0; i < 99; i++) real = 7 / real'
    grade 0
    for name in lots slow; do
        mdriver 0 --mm class/$name -f t.rep --meter work --bits 64 --json
        same "$(json score results/$name/result.json)" "$(json score)"
    done
}

test_the_time_limit_is_a_limit_on_work() {
    trace t.rep 'a 0 32000000' 'a 1 1' 'a 2 1'
    planted timeout 'ON_MALLOC=*first |= 1; for (int i = 0; i < 600; i++) calls += !!memcmp(first, first + 1 + i, 32000000 - 700)' \
        --meter work --bits 64 -s 1
    same "$(json traces.0.error.op)" 2
}

test_libc_itself_runs_under_the_meter() {
    trace t.rep 'a 0 16' 'a 1 16' 'f 0'
    mdriver 0 --mm libc --meter work -f t.rep
}
