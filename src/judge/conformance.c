#include "judge/conformance.h"

#include "base/memory.h"
#include "trace/builder.h"

static const struct {
    const char *name;
    op_kind_t function;
    verdict_t verdict;
} PROBES[] = {
    [PROBE_FREE_NULL] = {"free(NULL)", OP_FREE, VERDICT_PAYLOAD_CORRUPTED},
    [PROBE_MALLOC_ZERO] = {"malloc(0)", OP_MALLOC, VERDICT_OVERLAP},
    [PROBE_REALLOC_NULL] = {"realloc(NULL, n)", OP_REALLOC, VERDICT_OUT_OF_MEMORY},
    [PROBE_REALLOC_ZERO] = {"realloc(p, 0)", OP_REALLOC, VERDICT_OUT_OF_MEMORY},
    [PROBE_FAILED_REALLOC] = {"a failed realloc keeps its block", OP_REALLOC,
                              VERDICT_REALLOC_LOST_DATA},
    [PROBE_HUGE_SIZES] = {"sizes near SIZE_MAX", OP_MALLOC, VERDICT_OUTSIDE_HEAP},
    [PROBE_CALLOC_ZEROES] = {"calloc zeroes", OP_CALLOC, VERDICT_CALLOC_NOT_ZEROED},
    [PROBE_CALLOC_OVERFLOW] = {"calloc overflow", OP_CALLOC, VERDICT_OUTSIDE_HEAP},
    [PROBE_RECOVERY] = {"recovery after the heap runs out", OP_MALLOC, VERDICT_OUT_OF_MEMORY},
};

void conformance_suite(suite_t *suite)
{
    suite->count = COUNT(PROBES) - 1;
    suite->traces = allocate(suite->count, sizeof *suite->traces);
    for (size_t i = 0; i < suite->count; i++) {
        builder_t builder = builder_start(&suite->traces[i], PROBES[i + 1].name);

        builder_add(&builder, PROBES[i + 1].function, (origin_t){0}, 0);
        builder_finish(&builder);
    }
}

verdict_t conformance_verdict(probe_t probe)
{
    return PROBES[probe].verdict;
}
