#!/bin/sh
# Usage: grade.sh PLATFORM SUBMISSION OUT
#
# Grades one student's folder, in a platform's container.
set -eu
lab=$(cd "$(dirname "$0")/../../.." && pwd)
# An old compiler's warnings would be in every student's feedback. Autolab builds for each of them,
# in a container that may see many cores and have little memory.
make -s -C "$lab" WARNINGS=-w JOBS=1 mdriver >&2
set -- grade --platform "$1" "$2" -o "$3" --course "$lab/course.conf" --confine available
[ -f "$lab/course.secret" ] || exec "$lab/mdriver" "$@"

# The container may lack Landlock, so the secret is off the disk while the student's code runs.
secret=$(cat "$lab/course.secret")
trap 'printf "%s\n" "$secret" >"$lab/course.secret"' EXIT
rm "$lab/course.secret"
printf '%s\n' "$secret" | "$lab/mdriver" "$@" --secret /dev/stdin
