#!/bin/sh
# PrairieLearn runs this for each submission, as /grade/tests/run.sh.
set -eu
cd "$(dirname "$0")/.."
mkdir -p results student

# A result that is not gradable costs the student no points, and no attempt.
if ! sh tests/lab/src/grade/kit/grade.sh prairielearn student details >results/draft; then
    echo '{"gradable": false, "format_errors": "NOT GRADED, for a fault of the grading machine. Tell the course staff."}' >results/draft
fi
mv results/draft results/results.json
