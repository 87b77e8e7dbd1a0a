# shellcheck shell=sh
# Our own allocators, on random traces and against C's rules.

ALLOCATORS="$ROOT/mm.c
$(ls "$ROOT"/allocators/*.c "$ROOT"/allocators/*/mm.c)"

# for_each FUNCTION: calls it with the path of each allocator.
for_each() {
    printf '%s\n' "$ALLOCATORS" >allocators
    while read -r path; do
        "$1" "$path"
    done <allocators
}

# random_trace SEED: every kind of op, with sizes from 0 to about 60,000.
random_trace() {
    awk -v seed="$1" 'function size() { return int(exp(rand() * rand() * 11)) - 1 }
        BEGIN {
            srand(seed)
            for (op = 0; op < 1500; op++) {
                id = int(rand() * 120)
                if (rand() < 0.01) print "f -1"
                if (!live[id]) print (used[id] || rand() < 0.7 ? rand() < 0.8 ? "a" : "c" : "r"), id, size()
                else if (rand() < 0.4) print "r", id, size()
                else { print "f", id; live[id] = 0; continue }
                live[id] = used[id] = 1
            }
        }' >t.rep
}

survives() {
    # shellcheck disable=SC2086
    mdriver 0 --mm "$1" --check -D --poison $machine t.rep
    lacks out Warning:
}

# survive_on SEED FLAG...
survive_on() {
    random_trace "$1"
    shift
    machine=$*
    for_each survives
}

slow_random_traces_at_8_byte_alignment() {
    survive_on 1 --align 8 --bits 64 "$SANITIZE"
}

slow_random_traces_at_16_byte_alignment() {
    survive_on 2 --align 16 --bits 64 "$SANITIZE"
}

slow_random_traces_at_32_bits() {
    needs_32_bits
    survive_on 3 --align 8 --bits 32
    survive_on 4 --align 16 --bits 32
}

keeps_the_contract() {
    exits 0 "${CC:-cc}" -I"$ROOT" -o contract "$ROOT/tests/allocator/contract.c" "$1" "$ROOT/memlib.c"
    exits 0 ./contract
    for damage in 0 1 2 3 4; do
        case $1:$damage in */naive.c:[124] | */implicit.c:[124]) continue ;; esac # no links to damage
        case $1:$damage in */pool/mm.c:[124] | */ptmalloc/mm.c:4) continue ;; esac # or it aborts
        exits 0 ./contract $damage
        has err mm_checkheap
    done
}

test_each_follows_the_rules_of_c_and_its_checker_notices_damage() {
    for_each keeps_the_contract
}

test_naive_fits_the_default_suite() {
    # shellcheck disable=SC2086
    mdriver 0 --mm naive --check $SANITIZE
}
