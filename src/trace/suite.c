#include "trace/suite.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"

static const char *const BACKUP_ENDINGS[] = {"~", "#", ".bak", ".orig", ".old", ".save", ".swp"};

static bool add_file(suite_t *suite, const char *path)
{
    trace_t trace;

    if (!trace_read(path, &trace))
        return false;
    suite->traces = grow(suite->traces, suite->count, sizeof trace);
    suite->traces[suite->count++] = trace;
    return true;
}

/* A file that is named as a trace must be one, or a damaged trace would silently go unscored. */
static bool is_meant_as_trace(const char *path)
{
    if (path_name(path)[0] == '.')
        return false;
    for (size_t i = 0; i < COUNT(BACKUP_ENDINGS); i++)
        if (text_ends(path, BACKUP_ENDINGS[i]))
            return false;
    if (text_ends(path, ".rep") || text_ends(path, ".script"))
        return path_is_file(path) || access(path, F_OK) != 0; /* a dangling link is damage too */
    return path_is_file(path) && trace_is_plausible(path);
}

static bool add_folder(suite_t *suite, const char *folder)
{
    SCOPED_STRINGS strings_t names = {0};
    size_t count_before = suite->count;

    if (!folder_list(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        SCOPED char *path = path_join(folder, names.items[i]);

        if (is_meant_as_trace(path) && !add_file(suite, path))
            return false;
    }
    return suite->count > count_before || fail("there are no traces in %s", folder);
}

bool suite_add(suite_t *suite, const char *path)
{
    return path_is_folder(path) ? add_folder(suite, path) : add_file(suite, path);
}

/* The first op that takes the live payload past `limit`, which the trace's peak exceeds. */
static size_t first_op_past(const trace_t *trace, uint64_t limit)
{
    uint64_t room = limit;

    for (size_t i = 0; i < trace->peak_op; i++) {
        const op_t *op = &trace->ops[i];

        if (op->block != NO_BLOCK)
            room += trace->ops[op->block].size;
        if (op->size > room)
            return i;
        room -= op->size;
    }
    return trace->peak_op;
}

bool suite_fits(const suite_t *suite, uint64_t heap_limit)
{
    for (size_t i = 0; i < suite->count; i++) {
        const trace_t *trace = &suite->traces[i];

        if (trace->weight != WEIGHT_NONE && trace->peak_payload > heap_limit)
            return fail("%s:%u: the trace outgrows the heap limit of %s here, and needs %s at "
                        "its peak; raise the limit with --heap",
                        trace->path, trace->origins[first_op_past(trace, heap_limit)].line,
                        text_size(heap_limit).text, text_size(trace->peak_payload).text);
    }
    return true;
}

void suite_free(suite_t *suite)
{
    for (size_t i = 0; i < suite->count; i++)
        trace_free(&suite->traces[i]);
    free(suite->traces);
    *suite = (suite_t){0};
}
