# shellcheck shell=sh
# What the tests of mdriver grade share: ways to fill ./class, and to read ./results.

# shellcheck disable=SC2034 # the tests use it
CRASH='ON_FREE=*(volatile int *)0 = 1'

rows() {
    same "$(cell '*' folder | grep -c '')" "$1"
}

# handed_in PATH...: files in ./class that read as allocators, but cost no time to grade.
handed_in() {
    for path; do
        mkdir -p "$(dirname "class/$path")"
        echo '#error mm_init sbrk' >"class/$path"
    done
}

# blank PATH...: the same, for where only the name matters.
blank() {
    for path; do
        mkdir -p "$(dirname "class/$path")"
        : >"class/$path"
    done
}

# students FOLDER...: the gradebook has just these rows.
students() {
    same "$(cell '*' folder | tr '\n' ' ')" "$* "
}

# noted FOLDER NOTE
noted() {
    same "$(sed -n 's/^Note: //p' "results/$1/feedback.txt")" "$2"
    cell "$1" note >remarks
    has remarks "$2"
}

afresh() {
    rm -rf class results
}
