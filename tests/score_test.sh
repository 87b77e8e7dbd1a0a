# shellcheck shell=sh
# The formulas. In bump.c, a lone block of 16 bytes has utilization 1/2, and one of 48 has 3/4.

# weighted FILE WEIGHT SIZE
weighted() {
    trace "$1" "$2" 1 2 0 "a 0 $3" 'f 0'
}

test_the_perf_index_follows_from_utilization_and_ratio() {
    weighted half.rep 1 16
    weighted most.rep 1 48
    mdriver 0 --mm "$BUMP" --json --define 'ON_MALLOC=for (volatile int i = 0; i < 3000; i++)' .
    near "$(json utilization)" 0.625 1e-6
    ratio=$(json speed_ratio)
    near "$ratio" "sqrt($(json traces.0.speed_ratio) * $(json traces.1.speed_ratio))" 1e-6
    speed=$(awk -v r="$ratio" 'BEGIN { printf "%.9f", (r > 1 ? 1 : r < 0.01 ? 0 : 1 + log(r) / log(100)) }')
    near "$(json score)" "37.5 + 40 * $speed" 1e-4
}

test_speed_points_stop_at_the_reference_and_at_a_hundredth_of_it() {
    weighted t.rep 1 16
    mdriver 0 --mm "$BUMP" --json --reference 0.001 t.rep
    same "$(json score)" 70
    mdriver 0 --mm "$BUMP" --json --reference 1e12 t.rep
    same "$(json score)" 30
}

test_weights_choose_the_traces_for_each_measure() {
    weighted a.rep 0 1
    weighted b.rep 2 48
    weighted c.rep 3 16
    mdriver 0 --mm "$BUMP" --json .
    same "$(json utilization)" 0.75
    same "$(json traces.0.speed_ratio) $(json traces.1.speed_ratio)" 'null null'
    holds "$(json speed_ratio) == $(json traces.2.speed_ratio)"
}

test_unscored_traces_count_when_there_are_no_others() {
    weighted t.rep 0 48
    mdriver 0 --mm "$BUMP" --reference 0.001 t.rep
    has out 'Perf index = 45 (util) + 40 (thru) = 85/100'
}

test_csapp_ignores_weights_and_is_linear_in_total_throughput() {
    weighted a.rep 0 16
    weighted b.rep 1 48
    mdriver 0 --mm "$BUMP" --json --preset csapp --reference 1e6 .
    same "$(json utilization) $(json settings.heap)" "0.625 20971520"
    seconds="2 / $(json traces.0.ops_per_sec) + 2 / $(json traces.1.ops_per_sec)"
    near "$(json score)" "37.5 + 40 * (4 / ($seconds)) / 1e9" 1e-4
    mdriver 0 --mm "$BUMP" --json --preset csapp --check .
    same "$(json settings.reference)" 600
}

test_cmu_ramps_both_measures() {
    weighted a.rep 1 16
    weighted b.rep 1 48
    mdriver 0 --mm "$BUMP" --json --preset cmu --reference 0.001 .
    near "$(json score)" "60 * (0.625 - 0.55) / (0.74 - 0.55) + 40" 1e-4
    same "$(json settings.align) $(json settings.heap)" "16 104857600"
    mdriver 0 --mm "$BUMP" --json --preset cmu --reference 1e9 b.rep
    same "$(json score)" 60
}

test_a_flag_overrides_the_preset_in_either_order() {
    weighted t.rep 1 16
    mdriver 0 --mm "$BUMP" --json --check --align 8 --preset cmu t.rep
    same "$(json settings.align)" 8
}

test_another_allocator_can_be_the_reference() {
    weighted t.rep 1 16
    mdriver 0 --mm "$BUMP" --reference naive -l t.rep
    has out 'vs ref'
    has out 'libc Kops/s'
    mdriver 2 --mm "$BUMP" --reference "$ROOT/tests/submissions/dialects/own-files/sizes.c" t.rep
    has err 'reference'
}

test_the_report_names_the_costliest_trace() {
    weighted half.rep 1 16
    weighted most.rep 1 48
    mdriver 0 --mm "$BUMP" --reference 0.001 .
    has out 'Utilization cost the most: 22.5 points, 15.0 of them on half.rep'
}

test_a_run_of_unscored_traces_says_so() {
    printf '%s\n' 100 1 1 0 'a 0 40' >t.rep
    mdriver 0 --mm "$BUMP" --bits 64 --meter work -f t.rep
    has out 'Every trace here has weight 0'
}
