/* How each flavour of build is compiled, and where its library calls are sent. */
#include "compile/flags.h"

#include <inttypes.h>

#define MEMLIB_CONTROL
#include "memlib.h"

/*
 * As lenient as the compilers that the courses' files were written with. The math inlines of older
 * glibcs are assembly, which the work meter refuses.
 */
#define COMMON_FLAGS                                                                               \
    "-std=gnu11 -gdwarf-4 -fno-strict-aliasing -fgnu89-inline -fcommon -fno-pie "                  \
    "-fno-builtin-malloc -U_FORTIFY_SOURCE -D__NO_MATH_INLINES -DDRIVER -Wall "                    \
    "-Wno-unused-function -iquote . -idirafter ."

/* The mem_ versions of these let their ranges overlap. */
#define COPIES "memcpy mempcpy"

/* There is one thread, and the audit carries only ordinary globals from process to process. */
#define ONE_THREAD "-D__thread= -D_Thread_local="

static const struct {
    const char *flags;
    const char *prefix, *redirected; /* calls of these functions go to the prefixed ones */
} FLAVOURS[] = {
    [FLAVOUR_FAST] = {"-O2 " ONE_THREAD, "mem_", COPIES},
    [FLAVOUR_METERED] = {"-O2 -fsanitize-coverage=trace-pc " ONE_THREAD, "", ""}, /* see tolls.c */
    [FLAVOUR_LIBRARY] = {"-O2 -fPIC -fvisibility=hidden", "mem_", COPIES},
    [FLAVOUR_EXPLAINED] = {"-O2 -DMM_EXPLAINING", "mem_", COPIES},
    [FLAVOUR_DEBUG] = {"-O0 -g3", "mem_", COPIES},
    /* ThreadSanitizer's compiler pass calls a function before each store. We supply them. */
    [FLAVOUR_WATCHED] = {"-O1 -fsanitize=thread -fno-builtin -fno-optimize-sibling-calls "
                         "-fno-inline -DLAB_WATCHED",
                         "watched_",
                         COPIES " memset memmove bzero strcpy mem_memset mem_memcpy mem_write "
                                "mem_read mem_sbrk mem_sbrk_int mem_map mem_remap simulated_sbrk "
                                "simulated_mmap simulated_mmap64 simulated_mremap"},
};

void choose_flags(recipe_t *recipe, const machine_t *machine)
{
    flavour_t flavour = recipe->flavour;
    strings_t functions = {0};

    strings_split(&recipe->flags, COMMON_FLAGS, " ");
    strings_split(&recipe->flags, FLAVOURS[flavour].flags, " ");
    strings_add_all(&recipe->flags, &recipe->toolchain.lenient);
    if (flavour == FLAVOUR_METERED)
        strings_add_all(&recipe->flags, &recipe->toolchain.metered);
    if (machine->sanitize)
        strings_add(&recipe->flags, "-fno-builtin-memcpy"); /* only a call is checked for overlap */
    strings_addf(&recipe->flags, "-DLAB_ALIGNMENT=%" PRIu64, machine->align);
    strings_addf(&recipe->flags, "-DLAB_MAX_HEAP=%" PRIu64, machine->heap);
    for (size_t i = 0; i < recipe->allocator->predefined.count; i++)
        strings_addf(&recipe->flags, "-D%s", recipe->allocator->predefined.items[i]);
    for (size_t i = 0; i < recipe->allocator->macros.count; i++)
        strings_addf(&recipe->flags, "-D%s", recipe->allocator->macros.items[i]);
    if (machine->heap > MEM_SPARSE_LIMIT && text_equal(FLAVOURS[flavour].prefix, "mem_"))
        strings_split(&recipe->redirects,
                      "--redefine-sym=memmove=mem_memmove --redefine-sym=memset=mem_memset", " ");
    strings_split(&functions, FLAVOURS[flavour].redirected, " ");
    for (size_t i = 0; i < functions.count; i++)
        strings_addf(&recipe->redirects, "--redefine-sym=%s=%s%s", functions.items[i],
                     FLAVOURS[flavour].prefix, functions.items[i]);
}
