# shellcheck shell=sh
# Reading traces, generating them, and the default suite.

# replay STATUS ARGUMENT...
replay() {
    status=$1
    shift
    mdriver "$status" --mm "$BUMP" --check --json "$@"
}

# one_of GOT 'A|B'
one_of() {
    case "|$2|" in
    *"|$1|"*) ;;
    *) die "$file: got '$1', not '$2'" ;;
    esac
}

test_every_case_has_its_listed_outcome() {
    sed 1d "$ROOT/tests/cases/cases.tsv" >cases
    [ -s cases ] || die "there are no cases"
    while read -r file outcome ops line _; do
        "$MDRIVER" --mm "$BUMP" --check --json -f "$ROOT/tests/cases/$file" >out 2>err </dev/null &&
            status=0 || status=$?
        case $status,$(grep -c . err) in
        0,0) one_of accept "$outcome" ;;
        0,1) one_of warn "$outcome" ;;
        2,1) one_of reject "$outcome" ;;
        *) die "$file: status $status" ;;
        esac
        [ "$status" -eq 2 ] || one_of "$(json traces.0.ops)" "$ops"
        [ "$status" -eq 0 ] || has err "$file"
        [ "$line" = - ] || has err "$file:$line:"
    done <cases
}

test_a_trace_too_large_for_the_heap_names_the_limit() {
    trace t.rep 'a 0 600000' 'f 0' 'a 1 600000' 'a 2 600000' 'a 3 600000'
    replay 2 --heap 1M t.rep
    has err t.rep:4:
    has err --heap
}

test_an_unscored_trace_too_large_for_the_heap_is_skipped() {
    trace huge.rep 0 1 2 84000000000000000 'a 0 84000000000000000' 'f 0'
    trace small.rep 'a 0 8'
    replay 0 huge.rep small.rep
    same "$(json traces.0.verdict)" skipped
}

test_missing_sizes_share_one_warning() {
    trace t.rep 'a 0 8' 'a 1' 'a 2' 'a 3'
    replay 0 t.rep
    same "$(grep -c . err)" 1
    same "$(json traces.0.peak_payload)" 32
}

test_a_weight_above_3_is_warned_of_and_counts_as_1() {
    for case in '5 1 1 0:1' '5 1 1 4000:1' '20000 1 1 5:4'; do
        # shellcheck disable=SC2086 # a number on each line
        trace t.rep ${case%:*} 'a 0 8'
        replay 0 t.rep
        same "$(json traces.0.weight)" 1
        same "$(cat err)" "mdriver: warning: t.rep:${case#*:}: the weight 5 is not 0, 1, 2 or 3; counting it as 1"
    done
    trace t.rep 5 5 'a 0 8' 'a 1 8' 'a 2 8' 'a 3 8' 'a 4 8'
    replay 0 t.rep
    same "$(json traces.0.weight)$(cat err)" 1
}

test_a_trace_may_come_from_a_pipe() {
    "$MDRIVER" trace gen nodes --ops 100 | replay 0 -f /dev/stdin
    same "$(json traces.0.ops)" 100
}

test_an_endless_line_is_refused() {
    yes a | tr -d '\n' | replay 2 -f /dev/stdin
    has err 'at most 4,096 bytes'
}

test_a_folder_yields_only_its_traces() {
    mkdir -p d/sub.rep
    for name in b.rep c.script .hidden.rep b.rep~ b.rep.bak '#b.rep#' sub.rep/inner.rep; do
        trace "d/$name" 'a 0 8'
    done
    trace d/a_bare 4096 1 2 1 'a 0 8' 'w 0 8'
    trace d/README 'A 64 bit lab' 'a 0 8'
    trace d/Makefile 'all:' '	./gen.pl'
    trace d/gen.pl '#!/usr/bin/perl' 'print "a 0 8";'
    trace d/numbers 1 2 3 4 5 6
    printf '\177ELF\0\0' >d/program
    : >d/empty
    mkfifo d/pipe
    replay 0 d
    same "$(json 'traces.*.name' | xargs)" 'a_bare b.rep c.script'
    same "$(cat err)" ''
}

test_a_broken_trace_in_a_folder_is_an_error() {
    mkdir d
    replay 2 d
    has err 'no traces in d'
    trace d/a.rep 'a 0 8'
    trace d/b.rep 'junk'
    replay 2 d
    has err d/b.rep:1:
    trace d/b.rep 'a 0 8'
    trace d/bare 'a 0 8' 'junk'
    replay 2 d
    has err d/bare:2:
}

# folder_with NAME: a folder of one trace, and the standard input under that name.
folder_with() {
    rm -rf d
    mkdir d
    trace d/a.rep 'a 0 8'
    cat >"d/$1"
}

test_a_compressed_file_in_a_folder_is_never_passed_over_in_silence() {
    for case in 'gz:\037\213:gunzip' 'bz2:BZh9:bunzip2' 'XZ:\0375\067zXZ:unxz' \
        'zst:\050\0265\057\0375:unzstd' 'zip:PK\003\004:unzip'; do
        ending=${case%%:*} bytes=${case#*:}
        printf '%b' "${bytes%:*}" >packed
        for name in "b.rep.$ending" b.rep; do
            folder_with "$name" <packed
            replay 2 d
            has err "d/$name:"
            has err "unpack it with ${case##*:}"
        done
        for name in "a.rep.$ending" bare; do
            folder_with "$name" <packed
            replay 0 d
            has err "d/$name is passed over"
            same "$(json 'traces.*.name')" a.rep
        done
    done
}

test_a_trace_in_utf16_or_named_in_capitals_is_not_passed_over() {
    for bytes in '\0377\0376a\0 \0\061\0 \0\070\0\r\0\n\0' '\0376\0377\0a\0 \0\061\0 \0\070' 'f\0 \0\061\0'; do
        printf '%b' "$bytes" | folder_with b.txt
        replay 2 d
        has err 'd/b.txt:1: '
        has err UTF-16
    done
    echo junk | folder_with B.REP
    replay 2 d
    has err d/B.REP:1:
    printf '\377\376h\0i\0' | folder_with notes.txt
    replay 0 d
    same "$(cat err)" ''
}

test_an_unreadable_file_in_a_folder_is_named() {
    echo 'a 0 8' | folder_with bare
    ln -s nowhere d/link
    chmod 0 d/bare
    replay 0 d
    has err 'd/link is passed over'
    [ -r d/bare ] || has err 'd/bare is passed over: Permission denied' # root reads anything
}

test_gen_lists_the_shapes() {
    mdriver 2 trace gen
    has err power-law
    mdriver 2 trace gen spiral
    has err "'spiral' is no shape"
    has err power-law
}

test_gen_refuses_what_it_cannot_honour() {
    mdriver 2 trace gen merge --lifetime 5 -o t.rep
    has err 'takes no --lifetime'
    for sizes in 8 0:0 0:8 9:8 8: :8 1:2:3 1:2G; do
        mdriver 2 trace gen mix --sizes $sizes -o t.rep
        has err --sizes
    done
    for ops in 1 20000001; do
        mdriver 2 trace gen mix --ops $ops -o t.rep
        has err --ops
    done
    [ ! -e t.rep ] || die "a refusal left a file"
}

test_another_seed_changes_the_sizes() {
    mdriver 2 trace gen
    shapes=$(awk '/^  / { print $1 }' err)
    [ -n "$shapes" ] || die "no shapes are listed"
    for shape in $shapes; do
        for seed in 1 2; do
            mdriver 0 trace gen "$shape" --seed $seed --ops 500
            awk '{ print $3 }' out | sort -u >sizes$seed
        done
        ! cmp -s sizes1 sizes2 || die "$shape has the same sizes"
    done
}

test_the_readme_reproduces_the_generated_traces() {
    mkdir traces
    ln -s "$MDRIVER" mdriver
    grep '^\./mdriver trace gen' "$ROOT/traces/README.md" | sh -e
    mdriver 2 trace gen
    same "$(find traces -name '*.rep' | grep -c .)" "$(grep -c '^  ' err)" # one for each shape
    for file in traces/*; do
        cmp "$file" "$ROOT/$file"
    done
}

test_default_traces_are_plain_balanced_and_described() {
    for file in "$ROOT"/traces/*.rep; do
        has "$ROOT/traces/README.md" "\`${file##*/}\`"
        awk 'NR <= 4 { header[NR] = $1; next }
             ($1 == "a" || $1 == "c" && header[4] == 0) && !($2 in live) && $3 > 0 { live[$2]; count++; ids++; next }
             $1 == "r" && $2 in live && $3 > 0 { next }
             $1 == "f" && $2 in live { delete live[$2]; count--; next }
             { odd++ }
             END { exit odd || count || header[1] < 100 || header[2] != ids || header[3] != NR - 4 }
            ' "$file" || die "$file is not plain and balanced, with a 2002 header"
    done
    holds "$(cat "$ROOT"/traces/* | wc -c) < 6000000"
}

test_a_header_may_have_only_ids_and_ops() {
    trace t.rep 2 3 'a 0 8' 'a 1 8' 'f 0'
    mdriver 0 trace stats t.rep --json
    same "$(json ops) $(cat err)" '3 '
    trace t.rep 2 4 'a 0 8' 'a 1 8' 'f 0'
    mdriver 0 trace stats t.rep
    has err 't.rep:2: the header says 4 ops'
    trace t.rep 20000 2 'a 0 8' 'a 1 8' 'f 0'
    mdriver 2 trace stats t.rep
    has err 'stops after 2'
}

test_a_name_is_looked_for_among_the_default_traces() {
    mdriver 0 trace stats -f tiny-merge.rep --json
    same "$(json ops)" 16
    mkdir traces
    trace traces/tiny-merge.rep 'a 0 8'
    mdriver 0 trace stats -f tiny-merge.rep --json
    same "$(json ops)" 1
}

test_ltraces_log_is_imported_with_inner_calls_left_out() {
    trace log '77 [0x51bb] malloc(100 <unfinished ...>' '77 [0x51bb] malloc@libc.so.6(100) = 0x10 <0.0003>' \
        '78 malloc(5) = 0x99' '77 [0x51bb] <... malloc resumed> )     = 0x10 <0.000376>' \
        '[pid 77] 03:36:51.041765 a.out->calloc(3, 4)       = 0x20' 'strdup("free(0x20) = x") = 0x30' \
        'reallocarray(0x10, 7, 9, 0) = 0x40' 'malloc(18446744073709551615) = 0' 'free(nil) = <void>' \
        'aligned_alloc(64, 128, 0x55, 5) = 0x50' 'free(0x20) = <void>' '+++ exited (status 0) +++'
    mdriver 0 trace import log
    same "$(sed 1,4d out | xargs)" 'a 0 100 c 1 12 r 0 63 m 2 128 64 f 1'
    has err 'only thread 77'
    has err 'for 1 of the allocations'
    : >log
    mdriver 2 trace import log
    has err LD_PRELOAD=libc_malloc_debug.so.0
}
