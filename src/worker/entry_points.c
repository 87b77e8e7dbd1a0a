/*
 * Courses give mm_init and the checker different types. The driver names each after its type
 * (src/compile/dialect.c), so at most one of each group below exists.
 */
#include "worker.h"

int mm_init_int(void) __attribute__((weak));
bool mm_init_bool(void) __attribute__((weak));

bool mm_checkheap_bool(int line) __attribute__((weak));
int mm_checkheap_int(int level) __attribute__((weak));
void mm_checkheap_void(int level) __attribute__((weak));
bool mm_check_bool(int level) __attribute__((weak));
bool validate_heap_bool(int unused) __attribute__((weak));
void mm_check_void(int level) __attribute__((weak));

/* The 2002 driver has this variable, and some files of that lab declare it and read it. */
int verbose __attribute__((weak));

/* A file with no init function of ours has its constructors moved here, as they need the heap. */
extern void (*const __start_mm_constructors[])(void) __attribute__((weak));
extern void (*const __stop_mm_constructors[])(void) __attribute__((weak));

char *realloc_by_copy(char *old, size_t size, size_t kept)
{
    char *moved = size ? mm_malloc(size) : NULL;

    if (moved && kept)
        mem_memcpy(moved, old, kept);
    if (old && (moved || !size))
        mm_free(old);
    return moved;
}

char *call_memalign(size_t alignment, size_t size)
{
    void *payload = NULL;

    if (mm_memalign)
        return mm_memalign(alignment, size);
    if (alignment < sizeof payload) /* the least that it takes */
        alignment = sizeof payload;
    return mm_posix_memalign(&payload, alignment, size) == 0 ? payload : NULL;
}

/* The size is split, so that an allocator which forgets either factor is caught. */
char *call_calloc(size_t size)
{
    if (mm_calloc)
        return size % 4 == 0 ? mm_calloc(size / 4, 4) : mm_calloc(1, size);

    char *payload = mm_malloc(size);

    return mem_holds(payload, size) ? mem_memset(payload, 0, size) : payload;
}

bool allocator_init(void)
{
    for (void (*const *it)(void) = __start_mm_constructors; it != __stop_mm_constructors; it++)
        (*it)();
    if (mm_init_region)
        return mm_init_region(mem_heap_lo(), mem_heapsize());
    if (mm_init_bool)
        return mm_init_bool();
    if (mm_init_int)
        return mm_init_int() >= 0;
    return true;
}

bool allocator_check(uint64_t op)
{
    /* Some int checkers return 0 for a sound heap and some 1. The first answer shows which. */
    static bool sound_is_zero;

    if (mm_checkheap_bool)
        return mm_checkheap_bool((int)op);
    if (mm_check_bool)
        return mm_check_bool(0);
    if (validate_heap_bool)
        return validate_heap_bool(0);
    if (mm_check_void)
        mm_check_void(0);
    if (mm_checkheap_void)
        mm_checkheap_void(0);
    if (!mm_checkheap_int)
        return true;

    int answer = mm_checkheap_int(0);

    if (op == 0)
        sound_is_zero = answer == 0;
    return sound_is_zero ? answer == 0 : answer > 0;
}
