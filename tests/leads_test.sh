# shellcheck shell=sh
# Leads on copying.

LAYOUTS=$ROOT/tests/submissions/layouts

# leads: a line for each lead, in order, with its folders and what else they are like.
leads() {
    sed 1d results/similar.csv | awk -F , '
        { line[$1] = line[$1] $2 " "; known[$1] = $5; last = $1 }
        END { for (i = 1; i <= last; i++) print line[i] known[i] }' | sed 's/ $//'
}

# altered FROM TO SCRIPT: a copy in ./class, which the sed script must change.
altered() {
    sed -E "$3" "class/$1.c" >"class/$2.c"
    ! cmp -s "class/$1.c" "class/$2.c" || die "$3 changes nothing"
}

slow_copies_rank_above_every_pair_of_different_designs() {
    mdriver 0 trace gen mix --ops 300 -o t.rep
    mkdir class
    for name in bitmaps by-address heads-in-heap offsets tree two-level; do cp "$LAYOUTS/$name/mm.c" class/$name.c; done
    altered two-level renamed 's/insert/put_in/g; s/block/piece/g'
    altered heads-in-heap constant 's/CLASSES = 10/CLASSES = 12/'
    altered offsets step 's/define CHUNK 2048/define CHUNK 8192/'
    mdriver 0 export hybrid
    sed -E 's/^(#define SEARCH_LIMIT) [0-9]+/\1 3/; s/^(#define SMALL_LIMIT) [0-9]+/\1 256/' out >class/tuned.c
    grade 0
    same "$(leads | head -n 4 | sort | tr '\n' ,)" \
        'constant heads-in-heap,offsets step,renamed two-level,tuned the built-in sweep or the built-in hybrid,'
    same "$(grep ,step, results/similar.csv | head -n 1 | cut -d , -f 6)" 1.000
    holds "$(grep ,tuned, results/similar.csv | cut -d , -f 6) < 1"
    cp results/similar.csv first.csv
    grade 0
    has out '10 unchanged'
    cmp first.csv results/similar.csv
}

# Among 8 students and the public allocators, 6 who agree say less than 2 who do.
slow_what_many_share_is_played_down_and_the_starter_is_nothing() {
    mdriver 0 trace gen mix --ops 300 -o t.rep
    mkdir class
    for name in a b c d e f; do cp "$LAYOUTS/by-address/mm.c" class/$name.c; done
    for name in x y; do cp "$LAYOUTS/two-level/mm.c" class/$name.c; done
    grade 0
    same "$(leads | tr '\n' ,)" 'x y,a b c d e f,'
    grade 0 --starter class/x.c
    has out '8 unchanged'
    same "$(leads | tr '\n' ,)" 'a b c d e f,x y the starter,'
    same "$(grep ,x, results/similar.csv | cut -d , -f 7)" 0.000
}
