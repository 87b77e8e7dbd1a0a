/*
 * config.h - the lab's defaults. Each has a flag that overrides it; see `mdriver --help=all`.
 * An allocator may include this file to learn the alignment and the heap limit in force.
 */
#ifndef CONFIG_H
#define CONFIG_H

/* The driver defines these two when it compiles an allocator, from --align and --heap. */
#ifndef LAB_ALIGNMENT
#define LAB_ALIGNMENT 8
#endif
#ifndef LAB_MAX_HEAP
#define LAB_MAX_HEAP (256 << 20)
#endif

#define ALIGNMENT LAB_ALIGNMENT /* every payload address is a multiple of this */
#define MAX_HEAP LAB_MAX_HEAP   /* bytes that mem_sbrk will hand out */

#define LAB_MAX_GLOBALS 4096 /* bytes of writable globals that an allocator may have */
#define LAB_TRACE_SECONDS 60 /* CPU seconds for one replay of one trace */
#define LAB_CALL_MS 2000     /* CPU milliseconds for one call */
#define LAB_UTIL_POINTS 60   /* of the perf index's 100; speed earns the rest */
#define LAB_WORK_PER_OP 29   /* under --meter work, what stands for libc's speed */

/* The units of work that stand for a second, in a time limit or a reference given in Kops. */
#define LAB_WORK_PER_SECOND 1000000000

#endif
