#!/bin/sh
# Usage: aarch64.sh CROSS_GCC [WORD]
#
# Cross-compiles the lab for aarch64, and runs the tests under qemu-user. The kernel hands aarch64
# programs to qemu only inside a namespace of this script's own, which needs Linux 6.7.
set -eu
cd "$(dirname "$0")/.."
[ -n "${INSIDE:-}" ] || INSIDE=yes exec unshare --user --map-root-user --mount sh tests/aarch64.sh "$@"

compiler=$(command -v "$1")
scratch=$(mktemp -d)
mount -t tmpfs none "$scratch"
trap 'umount -l "$scratch"; rmdir "$scratch"' EXIT
mkdir "$scratch/formats" "$scratch/bin"
mount -t binfmt_misc none "$scratch/formats"

# At byte 18, an ELF file names its machine.
printf ':aarch64:M:18:\\xb7\\x00::%s:' "$(command -v qemu-aarch64)" >"$scratch/formats/register"
for tool in addr2line nm objcopy size; do
    ln -s "${compiler%gcc}$tool" "$scratch/bin/$tool"
done

loader=$(realpath "$("$compiler" -print-file-name=ld-linux-aarch64.so.1)")
PATH=$scratch/bin:$PATH QEMU_LD_PREFIX=${loader%/*/*} \
    make -j"$(nproc)" test CC="$compiler" BUILD=build/aarch64 DRIVER=mdriver-aarch64 T="${2:-}"
