# shellcheck shell=sh
# What `view` writes. The tests in tests/browser/ work the page itself.

test_view_is_one_file_and_refuses_what_it_cannot_draw() {
    mdriver 0 view --mm tlsf -f "$ROOT/traces/tiny-merge.rep" -o page.html
    has page.html '</html>'
    ! grep -E 'https?:|src=|href=|\{\{' page.html || die 'the page needs other files'
    mdriver 0 trace gen nodes --ops 200002 -o long.rep
    mdriver 2 view --mm tlsf -f long.rep -o long.html
    has err '--ops FROM:TO'
    mdriver 2 view --mm libc -f long.rep -o long.html --ops 5:9
    [ ! -e long.html ] || die 'it left a file'
}

# page_data PAGE: leaves its JSON in `out`.
page_data() {
    sed -n '/^<script id="data"/,/<\/script>/p' "$1" | sed '1d; s/<\/script>//' >out
}

# By hand: three neighbours of 112 bytes are free, and 200 bytes take 208.
test_view_explains_a_growth_in_the_words_of_profile() {
    trace t.rep 'a 0 100' 'a 1 100' 'a 2 100' 'a 3 100' 'f 0' 'f 1' 'f 2' 'a 4 200'
    mdriver 0 view --mm implicit --coalesce never --grow 0 -f t.rep -o page.html
    page_data page.html
    same "$(json allocators.0.reasons.4.op)" 8
    has out 'the heap grew for 208 bytes, though 3 free neighbours from heap+0x4 had 336 bytes'
}

test_view_ends_at_the_failure_unless_another_allocator_goes_on() {
    trace t.rep 'a 0 16' 'a 1 16' 'a 2 16' 'a 3 16'
    mdriver 1 view --mm "$BUMP" --define 'ON_MALLOC=if (calls == 2) abort()' -f t.rep -o page.html
    page_data page.html
    same "$(json end)" 2
    mdriver 1 view --mm "$BUMP,naive" --define 'ON_MALLOC=if (calls == 2) abort()' -f t.rep -o page.html
    page_data page.html
    same "$(json end)" 4
}

# Were the unmapped page between blocks 0 and 1 counted, there would be over 4 KiB free.
test_view_takes_no_gap_between_pages_for_free_space() {
    [ "$(getconf PAGESIZE)" = 4096 ] || skip 'the figures are for pages of 4 KiB'
    trace t.rep 'a 0 4000' 'a 1 4000' 'a 2 4000' 'f 2' 'a 3 9000'
    mdriver 0 view --mm "$ROOT/tests/submissions/heaps/pages.c" -f t.rep -o page.html
    page_data page.html
    same "$(json allocators.0.reasons.3.words)" 'the heap grew for 8.8 KiB, with only 64 bytes free'
}
