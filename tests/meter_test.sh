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
    has out '-fsanitize-coverage=trace-pc'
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
    holds "$(work 'ON_MALLOC=for (volatile int i = 0; i < 500; i++)') >= $plain + 1000"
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
    hidden='__attribute__((noinline, no_sanitize_coverage, no_sanitize("coverage")))'
    set -- --meter work --bits 64
    planted rule-violation 'ON_MALLOC=__asm__ volatile("nop")' "$@"
    has out 'inline assembly in mm_malloc'
    planted rule-violation 'GLOBALS=__asm__(".text");' "$@"
    planted rule-violation "GLOBALS=$hidden void spin(void) { while (rand()) calls++; }" "$@"
    has out 'spin() is hidden'
    planted rule-violation 'GLOBALS=void __sanitizer_cov_trace_pc(void) {}' "$@"
    planted rule-violation 'GLOBALS=__attribute__((section(".text.a"))) const char code[] = "ab";' "$@"
    planted valid 'ON_MALLOC=__asm__ volatile("nop")'
}

test_the_time_limit_is_a_limit_on_work() {
    trace t.rep 'a 0 32000000' 'a 1 1' 'a 2 1'
    planted timeout 'ON_MALLOC=*first |= 1; for (int i = 0; i < 600; i++) calls += !!memcmp(first, first + 1 + i, 32000000 - 700)' \
        --meter work --bits 64 -s 1
    same "$(json traces.0.error.op)" 2
}
