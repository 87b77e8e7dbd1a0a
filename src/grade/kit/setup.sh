#!/bin/sh
# Gradescope runs this once, to build its image: Ubuntu, Fedora, Rocky or CentOS.
set -eu
cd "$(dirname "$0")/lab"

has() {
    command -v "$1" >/dev/null
}

# compiles FLAG...: whether there is a compiler, with the C library's headers.
compiles() {
    echo '#include <errno.h>' | cc "$@" -E -xc - >/dev/null 2>&1
}

# install_packages DEBIAN_PACKAGES RED_HAT_PACKAGES
# shellcheck disable=SC2086 # each is a list of words
install_packages() {
    if has apt-get; then
        apt-get update
        apt-get install -y $1
    elif has dnf; then
        dnf install -y $2
    elif has yum; then
        yum install -y $2
    else
        echo "This image has no apt-get, dnf or yum, with which to install: $1" >&2
        return 1
    fi
}

if ! has make || ! compiles; then
    install_packages 'gcc make binutils libc6-dev' 'gcc make binutils glibc-devel'
fi
if ! compiles -m32 && ! install_packages gcc-multilib 'glibc-devel.i686 libgcc.i686'; then
    echo 'There is no 32-bit toolchain here. Set bits = 64 in the course file, or use another image.'
fi
make
