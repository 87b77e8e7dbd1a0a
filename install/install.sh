#!/bin/sh
# Usage: install.sh install|uninstall|dist DRIVER PREFIX
#
# mdriver compiles a part of itself with each allocator, and looks for that beside its own binary.
# So the lab goes whole into lib/mdriver, and bin holds a link.
# shellcheck disable=SC2086 # the lists are words
set -eu
umask 022

driver=$2 prefix=$3
home=$prefix/lib/mdriver
prebuilt=$(dirname "$driver")/.prebuilt
page=$prefix/share/man/man1/mdriver.1
completion=$prefix/share/bash-completion/completions/mdriver

lab='LICENSE README.md config.h mdriver.c memlib.c memlib.h mm.c mm.h allocators collectors docs
    examples src traces'
rest='Makefile bench install tests .ci .clang-format .clang-tidy .devcontainer .eslintrc.json'

uninstall() {
    rm -rf "$home"
    rm -f "$prefix/bin/mdriver" "$page" "$completion"
}

case $1 in
install)
    [ "$(cd "$home" 2>/dev/null && pwd -P)" != "$(pwd -P)" ] ||
        { echo "this source is in $home itself; move it, or choose another PREFIX" >&2 && exit 1; }
    uninstall
    mkdir -p "$home" "$prefix/bin" "${page%/*}" "${completion%/*}"
    cp -R $lab "$home"
    cp "$driver" "$home/mdriver"
    [ ! -d "$prebuilt" ] || cp -R "$prebuilt" "$home"
    cp install/completion.bash "$completion"
    sh install/man.sh "$home/mdriver" >"$page"
    chmod -R a+rX "$home" "$completion"
    ln -s ../lib/mdriver/mdriver "$prefix/bin/mdriver"
    ;;
uninstall)
    uninstall
    ;;
dist)
    name=mdriver-$(sed -n 's/^#define VERSION "\(.*\)"$/\1/p' src/settings/settings.h)
    draft=$(mktemp -d)
    trap 'rm -rf "$draft"' EXIT
    mkdir "$draft/$name"
    cp -R $lab $rest "$draft/$name"
    (cd "$draft" && tar -czf archive "$name")
    mv "$draft/archive" "$name.tar.gz"
    echo "$name.tar.gz"
    ;;
esac
