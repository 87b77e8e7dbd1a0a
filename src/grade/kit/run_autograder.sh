#!/bin/sh
# Gradescope runs this for each submission, in a container of its own.
set -eu
[ -d source/lab ] || cd /autograder
mkdir -p results submission

# Gradescope wants a score even when there is none, so the words must say that it is no grade.
not_graded() {
    cause=$(tail -n 40 results/log | LC_ALL=C tr -c '\n -~' '?' | sed 's/[\\"]/\\&/g; s/$/\\n/' |
        tr -d '\n')
    cat <<END
{
  "score": 0,
  "output": "NOT GRADED, for a fault of the grading machine. The 0 is not a grade. Tell the course staff.\\n\\n$cause",
  "output_format": "text",
  "tests": [{"name": "Not graded: tell the course staff", "status": "failed", "visibility": "visible"}]
}
END
}

if ! sh source/lab/src/grade/kit/grade.sh gradescope submission results/details \
    >results/draft 2>results/log; then
    not_graded >results/draft
fi
cat results/log >&2
mv results/draft results/results.json
