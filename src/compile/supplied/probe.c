/*
 * Compiled after one of a course's headers, to learn its settings. The numbers become the sizes of
 * arrays, and the strings are read from the preprocessor's output.
 */
#ifdef ALIGNMENT
char lab_alignment[ALIGNMENT];
#endif

#if defined(MAX_DENSE_HEAP)
#define LAB_HEAP MAX_DENSE_HEAP
#elif defined(MAX_HEAP)
#define LAB_HEAP MAX_HEAP
#elif defined(MAX_HEAP_SIZE)
#define LAB_HEAP MAX_HEAP_SIZE
#endif

#ifdef LAB_HEAP
char lab_heap_kib[(LAB_HEAP) / 1024];
char lab_heap_rest[(LAB_HEAP) % 1024 + 1];
#endif

#ifdef TRACEDIR
const char *lab_place[] = {TRACEDIR};
#endif

#ifdef DEFAULT_TRACEFILES
const char *lab_traces[] = {DEFAULT_TRACEFILES};
#endif

int lab_end;
