#!/bin/sh
# Usage: aarch64.sh CROSS_GCC [WORD]
#
# Cross-compiles the lab for aarch64, and runs the tests under qemu-user. The kernel hands aarch64
# programs to qemu only inside a namespace of this script's own, which needs Linux 6.7.
set -eu
cd "$(dirname "$0")/.."
[ -n "${EMULATED:-}" ] || EMULATED=yes exec unshare --user --map-root-user --mount sh tests/aarch64.sh "$@"

compiler=$(command -v "$1")
scratch=$(mktemp -d)
mount -t tmpfs none "$scratch"
trap 'umount -l "$scratch"; rmdir "$scratch"' EXIT
mkdir "$scratch/formats" "$scratch/bin"
mount -t binfmt_misc none "$scratch/formats"

for tool in addr2line nm objcopy size; do
    ln -s "${compiler%gcc}$tool" "$scratch/bin/$tool"
done

# Workers have an empty environment, so qemu learns where the libraries are from a flag.
loader=$(realpath "$("$compiler" -print-file-name=ld-linux-aarch64.so.1)")
printf '#!/bin/sh\nexec "%s" -L "%s" "$@"\n' "$(command -v qemu-aarch64)" "${loader%/*/*}" >"$scratch/qemu"
chmod +x "$scratch/qemu"

# At byte 18, an ELF file names its machine.
printf ':aarch64:M:18:\\xb7\\x00::%s:' "$scratch/qemu" >"$scratch/formats/register"

PATH=$scratch/bin:$PATH
set -- ALL=1 CC="$compiler" BUILD=build/aarch64 DRIVER=mdriver-aarch64 T="${2:-}"
make -j"$(nproc)" "$@" mdriver-aarch64 build/aarch64/unit

# On one core the driver runs one job at a time. With more, a child of qemu 7.2 can inherit one of
# qemu's own locks from another thread, and wait for ever.
taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" make test "$@"
