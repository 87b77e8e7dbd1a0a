/* What the judge found. A number that was not measured is NAN. */
#ifndef JUDGE_RESULT_H
#define JUDGE_RESULT_H

#include "compile/build.h"
#include "judge/watchdog.h"
#include "trace/suite.h"

typedef enum {
    VERDICT_VALID,
    VERDICT_MISALIGNED,
    VERDICT_OUTSIDE_HEAP,
    VERDICT_OVERLAP,
    VERDICT_PAYLOAD_CORRUPTED,
    VERDICT_REALLOC_LOST_DATA,
    VERDICT_CALLOC_NOT_ZEROED,
    VERDICT_CHECKER_FAILED,
    VERDICT_OBJECT_LOST,
    VERDICT_WRONG_EDGE,
    VERDICT_OUT_OF_MEMORY,
    VERDICT_CRASH,
    VERDICT_TIMEOUT,
    VERDICT_EXITED,
    VERDICT_RULE_VIOLATION,
    VERDICT_COMPILE_ERROR,
    VERDICT_MISSING_FUNCTION,
    VERDICT_SKIPPED
} verdict_t;

const char *verdict_name(verdict_t verdict);

/* For a failure that is in no op. */
#define BEFORE_TRACE SIZE_MAX
#define IN_INIT (SIZE_MAX - 1)

typedef struct {
    size_t op;       /* from 0, or one of the above */
    char *message;   /* one line */
    char *detail;    /* more lines, each with its newline; may be NULL */
    char *source;    /* "mm.c:57", if one line is to blame */
    strings_t stack; /* "mm.c:57 in place()", innermost first */
    char *hint;
    bool has_victim;
    uint32_t victim; /* the block that was overlapped or damaged */

    /* Evidence, if it happened in a worker. */
    unsigned passes; /* which pass of that process, from 1 */
    pass_t pass;
    stop_t stopped;
    status_t status;
} failure_t;

/* What a heap's bytes are at the moment of peak payload. They add up to its peak size. */
typedef enum {
    PART_PAYLOAD,
    PART_PADDING,
    PART_METADATA,
    PART_FREE,
    PART_UNKNOWN, /* what the last two, and some padding, are when there is no mm_walk */
    PART_LATER,   /* not yet in the heap */
    PART_COUNT
} part_t;

typedef struct {
    const trace_t *trace;
    probe_t probe; /* what stands in for the trace, under --conformance */
    bool checked;
    verdict_t verdict;
    failure_t failure; /* unless valid */
    uint64_t heap_bytes;
    uint64_t work, worst_call; /* of one pass and its dearest op, under --meter work */
    double utilization;
    bool surveyed, walked; /* `parts` is known; and exactly, from mm_walk */
    uint64_t parts[PART_COUNT];
    double seconds, reference_seconds, libc_seconds; /* for one pass */
    double seconds_spent;                            /* on all its timed passes */
    uint64_t collections, leaked_bytes;              /* of a collector */
    double longest_pause, pause_99;                  /* seconds */
    char *output;                                    /* the end of what the allocator printed */
    uint64_t output_bytes;                           /* how much it printed in all */
    uint64_t *placements;                            /* if asked for: an offset for each op */
    size_t placement_count;
} trace_result_t;

#define NO_PLACEMENT UINT64_MAX

typedef struct {
    const allocator_t *allocator;
    const settings_t *settings;
    const suite_t *suite;
    build_t build;
    trace_result_t *traces;
    size_t count;
    char *note;           /* something that the report must say, or NULL */
    bool both_sizes;      /* the result rests on what both word sizes did, or could not do */
    bool untried_32_bits; /* this machine could not, and it might have mattered */

    /* From score(). */
    size_t failures, passes;
    double utilization, speed_ratio, ops_per_second;
    double utilization_points, speed_points, score, grade;
} result_t;

/* Records the trace's failure, in place of any earlier one. Returns false. */
bool trace_fail(trace_result_t *result, verdict_t verdict, size_t op, const char *pattern, ...)
    PRINTF_LIKE(4);

bool trace_failed(const trace_result_t *result);             /* neither valid nor skipped */
const trace_result_t *first_failure(const result_t *result); /* or NULL */
double trace_speed_ratio(const trace_result_t *result);
double trace_ops_per_second(const trace_result_t *result);

uint64_t heap_limit_for(const settings_t *settings, const trace_t *trace);

void result_start(result_t *result, const allocator_t *allocator, const settings_t *settings,
                  const suite_t *suite);
void trace_result_free(trace_result_t *result);
void result_free(result_t *result);

#endif
