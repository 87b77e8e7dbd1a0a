# shellcheck shell=sh
# The tests' own checks: each must be able to fail.

# refuses COMMAND...: it would have failed a test.
refuses() {
    rm -f mark
    if (export FAILED="$PWD/mark" && "$@") >said 2>&1; then
        die "it accepts: $*"
    fi
    [ -e mark ] || die "it leaves no mark: $*"
}

test_json_is_read_by_path_whatever_its_layout() {
    printf '%s\n' '{"a": [{"b": 1, "c": null}, {"c": {"b": 3},' '"b": -2.5e-3}], "b" :true, "e": [],' \
        '"s": "\"b\": \\n\n\u00e9\u674E\/"}' >out
    same "$(json b) $(json a.0.b) $(json a.0.c) $(json a.1.c.b)" 'true 1 null 3'
    same "$(json 'a.*.b' | xargs)" '1 -2.5e-3'
    same "$(json s)" '"b": \n
é李/'
    absent a.0.d
    absent a.2
    for path in c a.2.b 'a.*.c.b' 'e.*' 'b.*' a a.0; do refuses json "$path"; done
    for path in a.0.c 'a.*.b' x.y b.y; do refuses absent "$path"; done
    refuses json b nowhere
}

test_progress_is_kept_out_of_what_tests_compare() {
    exits 0 sh -c 'printf "%s\n" "checking: 3 of 17" "mdriver: 1 of 2 is bad" "grading: 0 of 9, now a, b" >&2'
    same "$(cat err)" 'mdriver: 1 of 2 is bad'
}

test_malformed_json_is_refused() {
    for text in '' '{"a": 1' '{"a": 1,}' '{"a": 1} 2' '{"a": 1 "b": 2}' '{"a": 1, "a": 1}' '{"a": 01}' \
        '{"a": nan}' '{"a": 1.}' '{"a": "\x"}' '{"a": "\u12"}' '{"a": "	"}' '{"a": "x}' '{"a": 1, 2: 3}' \
        '{"a": 1, "b": [1,]}' '{"a": 1, "b": [1}}'; do
        printf '%s\n' "$text" >out
        refuses json a
        has said JSON
        refuses absent z
    done
}

test_a_cell_is_found_by_its_row_and_column() {
    printf '\357\273\277name,x,y\r\n"a, ""b""","1\n2",\n007,3,4\ntwin,5,6\ntwin,7,8\n' >t.csv
    same "$(cell 'a, "b"' x t.csv | xargs)/$(cell 'a, "b"' y t.csv)/$(cell 007 name t.csv)" '1 2//007'
    same "$(cell '*' y t.csv | xargs)" '4 6 8'
    refuses cell 007 z t.csv
    for row in 7 name twin; do refuses cell $row x t.csv; done
    for line in b 'b,1,2' 'b,"1' 'b,1"2"'; do
        printf '%s\n' name,x a,1 "$line" >t.csv
        refuses cell a x t.csv
    done
}

test_only_numbers_are_compared() {
    holds '1e-3 < 2 * (1.5 - -1)'
    near 'sqrt(16)' 4.1 0.2
    for claim in '2 < 1' 'null < 1' ' < 1' '5 >=  + 1' ' - 1 < 1' '1 2 > 3' 'x == 0' '1 + 1' 'inf > 1' '1 > 0
1'; do
        refuses holds "$claim"
    done
    for value in '' null -nan 0.3 -0.3; do refuses near "$value" 0 0.2; done
}

test_a_search_needs_a_file_and_one_line_of_text() {
    echo a >file
    refuses has file ''
    refuses has file 'a
b'
    refuses lacks nowhere a
}

test_a_failure_in_a_subshell_fails_the_test() {
    mkdir tests
    cp "$ROOT"/tests/lib.sh "$ROOT"/tests/run.sh "$ROOT"/tests/json.awk tests
    # shellcheck disable=SC2016
    printf '%s\n' 'test_sound() { echo {} >out; }' 'test_hidden() { echo {} >out; same "$(json a)" ""; }' \
        'test_piped() { die | cat; skip; }' >tests/own_test.sh
    exits 1 sh tests/run.sh "$MDRIVER" "$UNIT" '^own '
    has out '1 passed, 2 failed'
}
