#!/bin/sh
# Grades the upload that Autolab put in this folder, under whatever name the course chose.
set -eu
rm -rf submission
mkdir submission
for file in *; do
    [ -f "$file" ] || continue
    case $file in
    Makefile | autograde-Makefile) ;;
    *.[ch] | *.zip | *.tar | *.tgz | *.tar.*) cp "./$file" submission ;;
    *) if grep -qs mm_malloc "./$file"; then cp "./$file" "submission/$file.c"; fi ;;
    esac
done

# Autolab reads the last line, so this must not fail: make would add a line of its own.
if ! sh lab/src/grade/kit/grade.sh autolab submission details 2>&1; then
    echo 'NOT GRADED, for the fault of the grading machine above. Tell the course staff.'
    cat lab/no-score.json
fi
