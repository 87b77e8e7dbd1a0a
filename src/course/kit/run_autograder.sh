#!/bin/sh
# Gradescope runs this for each submission, in a container of its own.
set -eu
[ -d source/lab ] || cd /autograder
mkdir -p results submission
sh source/lab/src/course/kit/grade.sh gradescope submission results/details >results/draft
mv results/draft results/results.json
