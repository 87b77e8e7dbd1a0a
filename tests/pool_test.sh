# shellcheck shell=sh
# The firmware pool, as the pair of files that a person copies out.

build_checks() {
    "${CC:-cc}" -O1 -g -pthread -I"$ROOT" -o checks "$ROOT/tests/allocator/pool.c" "$ROOT/allocators/pool/pool.c" "$@"
}

test_it_is_freestanding_with_no_globals() {
    cp "$ROOT"/allocators/pool/pool.[ch] .
    headers=$("${CC:-cc}" -print-file-name=include)
    "${CC:-cc}" -std=c11 -O2 -ffreestanding -fno-stack-protector -nostdinc -isystem "$headers" -c pool.c
    nm pool.o >symbols
    has symbols ' T pool_'
    exits 1 grep -Ev ' [TtRr] | U mem(set|cpy)$' symbols
}

test_best_fit_regions_merging_and_reports() {
    build_checks
    exits 0 ./checks placement
}

test_each_fault_reaches_the_hook_and_changes_nothing() {
    build_checks
    exits 0 ./checks faults
}

test_threads_share_it_through_the_hooks() {
    echo 'int main(void) { return 0; }' >probe.c
    { "${CC:-cc}" -fsanitize=thread probe.c -o probe && setarch "$(uname -m)" -R ./probe; } 2>/dev/null ||
        skip 'needs ThreadSanitizer'
    build_checks -fsanitize=thread
    exits 0 setarch "$(uname -m)" -R ./checks threads
}
