/* A finding is worth what the formula would give if every heap were smaller by its bytes. */
#include "profile/findings.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "measure/score.h"

static const struct {
    const char *kind, *message, *remedy;
} WORDS[WASTE_KINDS] = {
    [WASTE_HEADERS] = {"headers", "Blocks in use carry more than a 4-byte header",
                       "smaller tags, and footers only on free blocks"},
    [WASTE_MINIMUM_BLOCK] = {"minimum-block", "The minimum block size pads requests",
                             "offsets for links, or mini blocks"},
    [WASTE_UNSPLIT] = {"unsplit", "Blocks are larger than their requests need",
                       "splitting, or finer size classes"},
    [WASTE_UNMERGED] = {"unmerged", "Free neighbours are left unmerged", "coalescing"},
    [WASTE_FIT_MISSED] = {"fit-missed", "The heap grows though free space would fit",
                          "reusing freed blocks, with a search that reaches them all"},
    [WASTE_REALLOC_MOVED] = {"realloc-moved", "A realloc moves a block that could stay",
                             "resizing in place"},
    [WASTE_FRAGMENTATION] = {"fragmentation", "Free space lies in pieces that are too small",
                             "keeping unlike blocks apart, or a closer fit, which costs speed"},
    [WASTE_GROWTH_STEP] = {"growth-step", "The heap grows by more than is needed",
                           "growing by just the shortfall"},
};

char *describe_growth(const growth_t *growth)
{
    short_text_t needed = text_size(growth->needed), size = text_size(growth->evidence.size);
    uint64_t start = growth->evidence.start;

    switch (growth->reason) {
    case GREW_WHEN_FULL:
        if (growth->left)
            return text_format("the heap grew for a realloc to %s, which had to leave %s behind",
                               needed.text, text_size(growth->left).text);
        if (!growth->free)
            return text_format("the heap grew for %s, with nothing free", needed.text);
        return text_format("the heap grew for %s, with only %s free", needed.text,
                           text_size(growth->free).text);
    case GREW_IN_PLACE:
        return text_copy("the heap grew so that its last block could be lengthened in place");
    case GREW_PAST_SCRAPS:
        return text_format(
            "the heap grew for %s with %s free; the largest piece, from heap+0x%" PRIx64 ", had %s",
            needed.text, text_size(growth->free).text, start, size.text);
    case GREW_PAST_RUN:
        return text_format("the heap grew for %s, though %s free neighbours from heap+0x%" PRIx64
                           " had %s",
                           needed.text, text_count(growth->evidence.blocks).text, start, size.text);
    case GREW_PAST_GAP:
        return text_format("the heap grew for %s, though the %s from heap+0x%" PRIx64
                           " held no payload",
                           needed.text, size.text, start);
    case GREW_PAST_FIT:
        return text_format("the heap grew for %s, though the free block from heap+0x%" PRIx64
                           " had %s",
                           needed.text, start, size.text);
    case GREW_PAST_OWN_ROOM:
        break;
    }
    if (growth->evidence.size >= growth->needed)
        return text_format("the heap grew for %s, though the block from heap+0x%" PRIx64
                           " had room for %s",
                           needed.text, start, size.text);
    return text_format("the heap grew for %s, though the block from heap+0x%" PRIx64
                       " was the last, and lacked only %s",
                       needed.text, start, text_size(growth->needed - growth->evidence.size).text);
}

static char *describe_example(waste_kind_t kind, const example_t *example, const trace_t *trace)
{
    const outline_t *outline = &example->outline;

    if (kind == WASTE_HEADERS)
        return text_format("the payload at heap+0x%" PRIx64 " has %u bytes before it, and %u after",
                           example->offset, (unsigned)outline->header,
                           (unsigned)(outline->size - outline->capacity - outline->header));
    if (kind == WASTE_MINIMUM_BLOCK || kind == WASTE_UNSPLIT)
        return text_format("a %s %s got a block of %s, with its payload at heap+0x%" PRIx64,
                           trace->ops[example->op].kind == OP_REALLOC ? "realloc to"
                                                                      : "request for",
                           text_size(trace->ops[example->op].size).text,
                           text_size(outline->size).text, example->offset);
    if (kind == WASTE_GROWTH_STEP)
        return text_format("the heap grew by %s, of which the payload at heap+0x%" PRIx64
                           " took %s",
                           text_size(example->growth.bytes).text, example->offset,
                           text_size(example->growth.bytes - example->growth.unused).text);
    return describe_growth(&example->growth);
}

static finding_t weigh(waste_kind_t kind, const result_t *result, result_t *draft,
                       const waste_t *wastes)
{
    finding_t finding = {
        .kind = WORDS[kind].kind, .message = WORDS[kind].message, .remedy = WORDS[kind].remedy};
    const example_t *example = NULL;
    double most = 0, counted = 0;

    for (size_t i = 0; i < result->count; i++) {
        const job_result_t *trace = &result->jobs[i];
        double payload = (double)job_peak_bytes(&trace->job);

        if (trace->verdict != VERDICT_VALID || !counts_for(result, trace, MEASURE_UTILIZATION))
            continue;
        counted++;
        if (payload > 0)
            draft->jobs[i].utilization =
                payload / fmax(payload, (double)trace->heap_bytes - wastes[i].bytes[kind]);

        double gain = draft->jobs[i].utilization - trace->utilization;

        finding.utilization += gain;
        if (gain > most && wastes[i].examples[kind].weight) {
            most = gain;
            example = &wastes[i].examples[kind];
            finding.trace = trace;
        }
    }
    if (!example)
        return finding;
    finding.utilization /= counted;
    finding.points = utilization_points(draft) - utilization_points(result);
    finding.op = example->op;
    finding.example = describe_example(kind, example, finding.trace->job.trace);
    return finding;
}

/* Where a formula gives nothing for either, the larger waste still comes first. */
static int costliest_first(const void *a, const void *b)
{
    const finding_t *first = a, *second = b;

    return (first->utilization < second->utilization) - (first->utilization > second->utilization);
}

findings_t findings_of(const result_t *result, const waste_t *wastes)
{
    findings_t findings = {0};
    result_t draft = result_draft(result);

    for (waste_kind_t kind = 0; kind < WASTE_KINDS; kind++) {
        finding_t finding = weigh(kind, result, &draft, wastes);

        if (finding.example)
            findings.items[findings.count++] = finding;
    }
    qsort(findings.items, findings.count, sizeof *findings.items, costliest_first);
    return findings;
}
