# shellcheck shell=bash
# Completion for mdriver. Every word comes from its --help=all or --list, and so cannot drift.

_mdriver() {
    local driver=$1 word=$2 previous=$3 command=() name words=''
    local typed=" ${COMP_WORDS[*]:1:COMP_CWORD-1} "

    while read -r name; do
        [[ $typed != " $name "* ]] || read -ra command <<<"$name"
        ((COMP_CWORD != 1)) || words+=" ${name%% *}"
        [[ $COMP_CWORD != 2 || $name != "$previous "* ]] || words+=" ${name#* }"
    done < <("$driver" --help=all | sed -n '/^Other commands/,/^$/s/^  \([a-z]* \{0,1\}[a-z]*\)  .*/\1/p')

    if [[ $word == -* ]]; then
        words=$("$driver" "${command[@]}" --help=all | sed -n 's/^  .\{4\}\(--[a-z-]*\).*/\1/p')
    elif [[ $previous == --mm ]]; then
        words=$("$driver" --list | sed -n 's/^\([a-z]*\):.*/\1/p')
    elif [[ $previous == --* ]]; then
        words=$("$driver" "${command[@]}" --help=all | sed -n "s/^  ....$previous \([^ ]*|[^ ]*\).*/\1/p" |
            tr '|' '\n' | grep -v '[A-Z]')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _mdriver mdriver
