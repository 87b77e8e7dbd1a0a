#!/bin/sh
# Usage: man.sh DRIVER
#
# Prints the man page, which is made of the driver's own --help=all and so cannot drift from it.
set -eu
driver=$1

# section COMMAND...
section() {
    "$driver" "$@" --help=all | sed 's/\\/\\e/g; s/-/\\-/g' | awk '
        NR == 1 { sub(/^Usage: /, ""); print ".SS " $0; next }
        /^Other commands/ { exit }
        /^Options/ || !NF { next }
        /^ +\\-/ && index($0, "\\-") < 8 {
            sub(/^ +/, "")
            cut = match($0, /  +/)
            print ".TP\n.B " (cut ? substr($0, 1, cut - 1) : $0)
            if (cut) print "\\&" substr($0, cut + RLENGTH)
            next
        }
        { sub(/^ +/, ""); print "\\&" $0 }'
}

echo ".TH MDRIVER 1 \"\" \"$("$driver" --version)\""
printf '%s\n' '.SH NAME' 'mdriver \- check, score, compare and grade memory allocators' '.SH COMMANDS'
section
"$driver" --help=all | sed -n '/^Other commands/,/^$/s/^  \([a-z]* \{0,1\}[a-z]*\)  .*/\1/p' |
    while read -r command; do
        # shellcheck disable=SC2086 # it may be two words
        section $command
    done
echo '.SH EXIT STATUS'
"$driver" --help=all | sed -n '/^Exit status/,$p' | sed 's/^Exit status: //'
cat <<'END'
.SH FILES
.TP
.I ./course.conf
A course's settings, under the names of the flags.
.TP
.I $XDG_CACHE_HOME/mdriver\fR, or \fI~/.cache/mdriver
Compiled allocators. It is pruned, and safe to remove.
.SH SEE ALSO
The manual is README.md and docs/, in lib/mdriver under the same prefix as this page.
END
