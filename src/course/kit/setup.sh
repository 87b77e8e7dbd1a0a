#!/bin/sh
# Gradescope runs this once, to build its image.
set -eu
cd "$(dirname "$0")/lab"

if ! { command -v make && echo '#include <errno.h>' | cc -m32 -E -xc -; } >/dev/null 2>&1; then
    apt-get update
    apt-get install -y gcc make binutils libc6-dev
    apt-get install -y gcc-multilib || echo 'There is no 32-bit toolchain here.'
fi
make
