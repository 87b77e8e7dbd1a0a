#!/bin/sh
# Grades the upload that Autolab put in this folder, under whatever name the course chose.
set -eu
rm -rf submission
mkdir submission
for file in *; do
    [ -f "$file" ] || continue
    case $file in
    Makefile | autograde-Makefile) ;;
    *.tar | *.tgz | *.tar.gz) tar -xmf "./$file" -C submission || cp "./$file" submission ;;
    *.[ch] | *.zip) cp "./$file" submission ;;
    *) if grep -qs mm_malloc "./$file"; then cp "./$file" "submission/$file.c"; fi ;;
    esac
done
set -- submission/*.c
if [ $# -eq 1 ] && [ -f "$1" ] && [ -z "$(find submission -name mm.c)" ]; then
    mv "$1" submission/mm.c
fi

# Autolab reads the last line, so this must not fail: make would add a line of its own.
if ! sh lab/src/course/kit/grade.sh autolab submission details 2>&1; then
    echo 'NOT GRADED, for the fault of the grading machine above. Tell the course staff.'
    cat lab/no-score.json
fi
