/* Prints each op beside what the allocator said about it. */
#include "report/explanation.h"

#include "judge/describe.h"

void report_explanation(const explanation_t *explanation, const trace_t *trace, size_t only_op,
                        FILE *stream)
{
    fprintf(stream, "%5s  %-14s %-13s %s\n", "op", "call", "returned", "path");
    for (size_t op = 0; op < explanation->paths.count; op++)
        if (only_op == 0 || op + 1 == only_op)
            fprintf(stream, "%5zu  %-14s %-13s %s\n", op + 1, describe_op(trace, op).text,
                    explanation->returned.items[op], explanation->paths.items[op]);
    if (only_op == 0 || explanation->heap.count == 0)
        return;
    fputc('\n', stream);
    for (size_t i = 0; i < explanation->heap.count; i++)
        fprintf(stream, "%s\n", explanation->heap.items[i]);
}
