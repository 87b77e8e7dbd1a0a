/* What ptmalloc has beyond mm.h. Both are as in glibc: see mallinfo2(3) and mallopt(3). */
#pragma once

#include <stddef.h>

typedef struct {
    size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
} mm_mallinfo_t;

mm_mallinfo_t mm_mallinfo(void);

#ifndef M_MXFAST
#define M_MXFAST 1
#endif
#ifndef M_TRIM_THRESHOLD
#define M_TRIM_THRESHOLD (-1)
#define M_TOP_PAD (-2)
#define M_MMAP_THRESHOLD (-3)
#define M_MMAP_MAX (-4)
#endif

/* Returns 1, or 0 for another parameter or a value out of range. mm_init undoes it. */
int mm_mallopt(int parameter, int value);
