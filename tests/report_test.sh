# shellcheck shell=sh
# What a failure's report says is true, and leads somewhere.

# reported HOOK ARGUMENT...: the text report on bump.c with a fault planted in it.
reported() {
    bump_with mm.c "$1"
    shift
    trace t.rep 'a 0 16' 'a 1 48' 'f 0'
    mdriver 1 --mm mm.c -c t.rep "$@"
}

needs_x86_64() {
    case $("${CC:-cc}" -dumpmachine) in x86_64*) ;; *) skip 'needs x86-64' ;; esac
}

test_a_garbage_pointer_is_not_null() {
    needs_x86_64
    reported 'ON_FREE=*(volatile long *)0x6b6b6b6b6b6b6b60 = 1' --bits 64
    has out 'through a garbage pointer'
    lacks out 'address 0x0'
}

test_a_crash_is_a_read_or_a_write() {
    needs_x86_64
    reported 'ON_FREE=calls = *(volatile int *)(uintptr_t)(passes * 8)' --bits 64
    has out 'on a read at address 0x8'
    reported 'ON_FREE=*(volatile int *)(first + 8176) = 1' --bits 64
    has out 'mm_free wrote to heap+0x2000'
}

test_the_end_of_the_heap_is_as_it_was_at_the_store() {
    reported 'ON_INIT=((char *)mem_sbrk(32))[32] = 1, mem_sbrk(64)' --bits 64
    has out 'wrote to heap+0x20, past the end of the heap, which ends at heap+0x20'
}

test_an_error_comes_before_warnings() {
    warnings=$(seq 30 | sed 's/.*/void f&(void) { int idle; }/' | tr '\n' ' ')
    reported "GLOBALS=$warnings int g(void) { return unheard_of; }" --bits 64
    grep -q 'error: .*unheard_of' out || die 'the error is not shown'
}

test_a_missing_return_is_shown_on_a_valid_run() {
    bump_with mm.c 'GLOBALS=int f(void) { } void g(void) { int idle; }'
    trace t.rep 'a 0 16'
    mdriver 0 --mm mm.c -c t.rep
    has out '-Wreturn-type'
    lacks out '-Wunused-variable'
}

test_a_crash_after_a_refusal_says_so() {
    reported 'ON_FREE=*(volatile char *)mem_sbrk(1 << 21) = 1' --bits 64 --heap 1M
    has out 'mem_sbrk refused'
    reported 'ON_FREE=*(volatile char *)-1 = 1' --bits 64
    lacks out 'mem_sbrk refused'
}

test_null_is_not_a_cut_pointer() {
    reported 'ON_FREE=unsigned long whole = p; ((volatile char *)(whole * 0))[8] = 1' --bits 64
    has out 'at address 0x8'
    lacks out 'cut to 32'
}

test_next_keeps_the_word_size() {
    needs_32_bits
    reported 'ON_MALLOC=if (sizeof p == 8 || calls == 2) abort()'
    has out 'debug --bits 64 -f t.rep'
    has out 'At 32 bits it gets further, and still fails.'
    reported 'ON_MALLOC=if (*(char *)(uintptr_t)(unsigned)p || calls == 2) abort()'
    has out 'debug --bits 32 -f t.rep'
}

test_next_does_not_repeat_the_course() {
    printf 'heap = 1M\nalign = 8\ndefine = A=1\nbits = 64\n' >course.conf
    reported 'ON_FREE=abort()' --define B=2 --align 16
    has out 'debug --define B=2 --align 16 -f t.rep'
    mv course.conf other.conf
    reported 'ON_FREE=abort()' --course other.conf
    has out 'debug --course other.conf -f t.rep'
}

slow_only_the_first_hang_gets_the_full_limit() {
    bump_with mm.c 'ON_FREE=for (;;)'
    trace t.rep 'a 0 16' 'f 0'
    cp t.rep u.rep
    set -- --mm mm.c -c t.rep -c u.rep --bits 64 --call-limit 300 -j 1 --json
    mdriver 1 "$@"
    same "$(json traces.0.error.message)" 'mm_free did not return after running for 0.3 s'
    same "$(json traces.1.error.message)" 'mm_free did not return after running for 0.1 s'
    mdriver 1 "$@" --audit
    same "$(json traces.1.error.message)" 'mm_free did not return after running for 0.3 s'
}

# The allocator hangs on the first cut that shrink tries, which leaves time to interrupt.
test_an_interrupted_shrink_keeps_its_best() {
    bump_with mm.c 'ON_MALLOC=if (size == 99) { while (calls != 201) {} abort(); }'
    { seq 200 | sed 's/.*/a & 8/' && printf 'a 201 99\nf 1\n'; } >t.rep
    "$MDRIVER" shrink --mm mm.c --bits 64 -f t.rep -o small.rep >out 2>err &
    while [ ! -s small.rep ] && kill -0 $!; do sleep 0.1; done
    kill $!
    wait $! || has err interrupted
    same "$(grep -c '^a' small.rep) $(grep -c '^f' small.rep)" '201 0'
}

slow_a_failure_is_reported_though_clang_has_no_watched_build_at_32_bits() {
    needs clang
    needs_32_bits
    trace t.rep 'a 0 16' 'a 1 16'
    planted overlap 'ON_MALLOC=p = first' --cc clang --bits 32
}

test_valgrind_is_told_what_works() {
    needs valgrind
    needs_native_programs
    needs_sandbox
    needs_no_emulator
    trace t.rep 'a 0 16'
    set -- valgrind -q
    # valgrind cannot run a driver that has ASan. It is known by the library that it preloads.
    [ -z "$SANITIZE" ] || set -- env LD_PRELOAD=/absent/vgpreload_core-amd64-linux.so
    "$@" "$MDRIVER" --version >out 2>err || skip "this valgrind cannot read the compiler's debug information"
    exits 2 "$@" "$MDRIVER" --mm naive --confine all -c t.rep
    has err 'mdriver debug --with valgrind'
}
