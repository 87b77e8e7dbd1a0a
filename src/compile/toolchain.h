/* The compiler and binutils, and the half of a worker that is the same for every allocator. */
#ifndef COMPILE_TOOLCHAIN_H
#define COMPILE_TOOLCHAIN_H

#include "base/digest.h"
#include "compile/tool.h"
#include "settings/machine.h"

enum { NATIVE_BITS = sizeof(void *) * 8 };

typedef struct {
    strings_t cc;        /* the compiler, with the flags that choose the machine */
    strings_t lenient;   /* flags that let old code build */
    strings_t partial;   /* flags that link objects into one object */
    strings_t metered;   /* flags that leave no code uncounted */
    strings_t screened;  /* flags that quote no source line, and assemble nothing yet */
    char *version;       /* such as "gcc version 12.2.0" */
    strings_t programs;  /* the compiler and binutils, each of which may have a prefix of its own */
    strings_t libraries; /* the loader and the shared libraries of a program that it builds */
    char *folder; /* in the cache: runtime.o, which is memlib and src/worker, and our string.h */
    digest_t identity; /* of all that, and of the driver */
    bool has_c23;      /* its keywords, such as nullptr */
    bool unsupported;  /* after a failure: this machine has no such word size */
} toolchain_t;

/* Fails if this machine cannot build and run workers with that many bits. */
bool toolchain_open(toolchain_t *toolchain, const machine_t *machine, unsigned bits);

/* The compiler's command line: its own words, then `words` split at spaces. */
strings_t toolchain_command(const toolchain_t *toolchain, const char *words);

/* The command that makes a library to preload from `sources`, which are files of the lab. */
strings_t toolchain_library_command(const toolchain_t *toolchain, const char *sources);

/* binutils' own, whatever `ld` is. lld leaves common symbols where the audit does not find them. */
#define LINKER_FLAG "-fuse-ld=bfd"

#define WORKER_LINK_FLAGS                                                                          \
    LINKER_FLAG " -no-pie -fno-lto -static-libgcc -Wl,--eh-frame-hdr -lm "                         \
                "-Wl,-z,now,--wrap=rand,--wrap=random,--wrap=srand,--wrap=srandom,--wrap=getpid,-" \
                "-wrap=time "                                                                      \
                "-Wl,--wrap=clock,--wrap=gettimeofday,--wrap=clock_gettime"

#endif
