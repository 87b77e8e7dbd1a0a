/*
 * Usage: replay TRACE [PARAMETER VALUE]...
 *
 * Prints each block's offset from the first, or that it is mapped, and now and then mallinfo. It
 * runs on the real glibc, or with -DMODEL on ptmalloc, and allocates nothing else: so no stdio
 * streams.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef MODEL
#include "src/worker/space.h"

#define GIB ((size_t)1 << 30)
#include "allocators/ptmalloc/ptmalloc.h"
#include "memlib.h"
#include "mm.h"
#define CALL(name) mm_##name
#define START()                                                                                    \
    (mem_start(&(mem_setup_t){.limit = GIB, .map_start = 2 * GIB, .map_end = 4 * GIB}), mm_init())
#define INFO mm_mallinfo
#else
#include <malloc.h>
#define CALL(name) name
#define START()
#define INFO mallinfo2
#endif

enum { IS_MAPPED = 2 }; /* in the size that comes before a payload */

static char text[16 << 20], output[32 << 20];
static char *blocks[1 << 20], *first, *end = output;

static void print_info(void)
{
    __typeof__(INFO()) info = INFO();

    end += sprintf(end, "info %zu %zu %zu %zu %zu %zu %zu %zu %zu %zu\n", info.arena, info.ordblks,
                   info.smblks, info.hblks, info.hblkhd, info.usmblks, info.fsmblks, info.uordblks,
                   info.fordblks, info.keepcost);
}

static void perform(char *line)
{
    char kind = *line;
    long id = strtol(line + 1, &line, 10);
    size_t size = kind == 'f' ? 0 : strtoul(line, NULL, 10);
    char *nothing = NULL, **block = id < 0 ? &nothing : &blocks[id];

    if (kind == 'f')
        CALL(free)(*block);
    *block = kind == 'a'   ? CALL(malloc)(size)
             : kind == 'c' ? CALL(calloc)(1, size)
             : kind == 'r' ? CALL(realloc)(*block, size)
                           : NULL;

    size_t tag = 0;

    if (*block)
        memcpy(&tag, *block - sizeof tag, sizeof tag);
    if (tag & IS_MAPPED) {
        end += sprintf(end, "mapped %zu\n", tag - IS_MAPPED);
        return;
    }
    first = first ? first : *block;
    end += *block ? sprintf(end, "%td\n", *block - first) : sprintf(end, "-\n");
}

int main(int argc, char **argv)
{
    size_t ops = 0;

    if (read(open(argv[1], O_RDONLY), text, sizeof text - 1) <= 0)
        return 1;
    START();
    for (int i = 2; i + 1 < argc; i += 2)
        if (!CALL(mallopt)((int)strtol(argv[i], NULL, 10), (int)strtol(argv[i + 1], NULL, 10)))
            return 1;
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
        if (!strchr("acrf", *line))
            continue;
        perform(line);
        if (++ops % 97 == 0)
            print_info();
    }
    print_info();
    return write(1, output, (size_t)(end - output)) != end - output;
}
