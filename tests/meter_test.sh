# shellcheck shell=sh
# --meter work: it repeats, it charges for library calls, and nothing escapes it.

# work HOOK...: the count for bump.c on two mallocs.
work() {
    trace t.rep 'a 0 32000' 'a 1 32000'
    bump_with mm.c "$@"
    mdriver 0 --meter work --json -f t.rep
    field work
}

test_the_result_repeats_exactly() {
    bump_with mm.c 'GLOBALS=long time(void *), clock(void);' \
        'ON_INIT=srand(time(0) + clock() + getpid())' 'ON_MALLOC=for (int n = rand() % 99; n--;) rand()'
    mdriver 0 --meter work --json -f "$ROOT/traces/jq.rep"
    mv out first
    mdriver 0 --meter work --json -f "$ROOT/traces/jq.rep"
    cmp first out
    same "$(field ops_per_sec)" null
    has out '-fsanitize-coverage=trace-pc'
}

test_the_ratio_is_the_reference_over_the_count() {
    counted=$(work)
    mdriver 0 --meter work --work-per-op 50 --json -f t.rep
    near "$(field speed_ratio)" "2 * 50 / $counted" 0.0001
    mdriver 0 --meter work --reference mm.c --json -f t.rep
    same "$(field speed_ratio)" 1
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
    same "$(field work)" "$(cat counted)"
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
    planted rule-violation 'ON_MALLOC=strtok(p, "ab")' "$@"
    planted valid 'ON_MALLOC=__asm__ volatile("nop")'
}

test_the_time_limit_is_a_limit_on_work() {
    trace t.rep 'a 0 32000000' 'a 1 1' 'a 2 1'
    planted timeout 'ON_MALLOC=*first |= 1; for (int i = 0; i < 600; i++) calls += !!memcmp(first, first + 1 + i, 32000000 - 700)' \
        --meter work --bits 64 -s 1
    same "$(field op)" 2
}
