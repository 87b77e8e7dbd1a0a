# shellcheck shell=sh
# The commands that the manual shows are run, and print what it shows.
#
# In a ```console block a command starts with "$ ", and "..." stands for any lines. A block marked
# "console timed" has figures from a clock, so its numbers and spacing may differ.

like_the_project() {
    for name in traces examples allocators collectors; do
        cp -R "$ROOT/$name" .
    done
    cp "$ROOT/${worked_example:-mm.c}" mm.c
    ln -s "$MDRIVER" mdriver
}

# matches SHOWN PRINTED
matches() {
    awk -v progress="$PROGRESS" 'function from(i, j) {
            for (; i <= shown_count && shown[i] != "..."; i++)
                if (j > count || shown[i] != printed[j++]) return 0
            if (i > shown_count) return j > count
            for (; j <= count + 1; j++) if (from(i + 1, j)) return 1
            return 0
        }
        $0 ~ progress { next }
        FILENAME == ARGV[1] { timed = timed || FNR == 1 && /timed/ }
        timed { gsub(/[0-9][0-9.,]*/, "N"); gsub(/ +/, " ") }
        FILENAME == ARGV[1] { if (FNR > 1) shown[++shown_count] = $0 ""; next }
        { printed[++count] = $0 "" }
        END { exit !from(1, 1) }' "$1" "$2"
}

# follows PAGE
follows() {
    like_the_project
    mkdir steps
    awk '/^```/ { kind = /^```console/ ? $0 : ""; next }
        kind && /^\$ / { step = sprintf("steps/%02d", ++count); print substr($0, 3) >(step ".sh")
                         print kind >(step ".shown"); next }
        kind { print >(step ".shown") }' "$ROOT/$1"
    for step in steps/*.sh; do
        sh "$step" >out 2>&1 && status=0 || status=$?
        [ "$status" -le 1 ] || die "trouble in: $(cat "$step")"
        [ "$status" -eq 0 ] || sed 1d "${step%.sh}.shown" | grep -qvxF ... ||
            die "$1 does not show that this fails: $(cat "$step")"
        matches "${step%.sh}.shown" out || die "$1 shows other output for: $(cat "$step")"
    done
}

slow_readme() {
    needs_sandbox
    follows README.md
}

slow_grading() {
    needs parallel
    needs_32_bits
    needs_sandbox
    follows docs/reference/grading.md
}

slow_adapters() {
    follows docs/reference/adapters.md
}

slow_students() {
    worked_example=allocators/naive.c # as in a kit
    follows docs/students.md
}

slow_threads() {
    follows docs/labs/threads.md
}

test_submissions() {
    follows docs/reference/submissions.md
}

slow_instructors() {
    needs_32_bits
    needs_sandbox
    follows docs/instructors.md
}

test_policies() {
    follows docs/labs/policies.md
}

test_traces() {
    needs_native_programs
    follows docs/reference/traces.md
}

slow_ptmalloc() {
    follows docs/labs/ptmalloc.md
}

test_pool() {
    follows docs/labs/pool.md
}

slow_collectors() {
    follows docs/labs/collectors.md
}

slow_the_commands_behind_the_measured_claims_run_on_a_small_input() {
    like_the_project
    sed -n 's|^    \./mdriver ||p' "$ROOT"/docs/*/*.md >commands
    has commands compare
    while read -r command; do
        case $command in
        gc*) small='--gc mark-sweep --workload cycles' ;;
        *) small='-f traces/tiny-merge.rep' ;;
        esac
        # shellcheck disable=SC2086
        mdriver 0 $command $small </dev/null
    done <commands
}

# anchors PAGE: those that its headings get.
anchors() {
    sed -n 's/^#* //p' "$1" | tr '[:upper:]' '[:lower:]' | sed 's/[^a-z0-9 _-]//g; s/ /-/g'
}

test_every_page_is_listed_and_followed_and_its_links_lead_somewhere() {
    for page in "$ROOT"/docs/*.md "$ROOT"/docs/*/*.md; do
        has "$ROOT/README.md" "(${page#"$ROOT"/})"
        ! grep -q '^```console' "$page" || has "$ROOT/tests/docs_test.sh" "follows ${page#"$ROOT"/}"
    done
    for page in "$ROOT"/*.md "$ROOT"/docs/*.md "$ROOT"/docs/*/*.md "$ROOT"/traces/README.md; do
        grep -o ']([^)]*' "$page" | cut -c 3- >links
        while IFS='#' read -r link anchor; do
            target=${page%/*}/${link:-${page##*/}}
            [ -e "$target" ] || die "$page links to $link"
            [ -z "$anchor" ] || anchors "$target" | grep -qxF -e "$anchor" || die "$page links to $link#$anchor"
        done <links
    done
}

# The starter and the guide's example of a bug are the only allocators that a student is given.
test_the_kit_holds_no_solution_and_its_guides_need_none() {
    trace t.rep 'a 0 16'
    mdriver 0 handout -f t.rep -o kit
    same "$(cd kit && find . -name '*.c' ! -path './src/*' | LC_ALL=C sort | xargs)" \
        './examples/buggy.c ./memlib.c ./mm.c'
    same "$(cat kit/README.md kit/docs/*.md kit/docs/*/*.md | grep -o 'examples/[a-z_.]*c' | sort -u)" examples/buggy.c
}

test_the_kit_is_small_and_its_readme_names_all_that_is_at_its_top() {
    mdriver 0 handout -o kit
    holds "$(find kit -type f | wc -l) <= 150"
    for path in kit/*; do
        case ${path##*/} in Makefile | README.md) ;; *) has kit/README.md "\`${path##*/}" ;; esac
    done
    has kit/docs/reference/submissions.md '(../../src/compile/prices.c)'
}
