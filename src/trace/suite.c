/* Collects the traces of a run from files and folders. */
#include "trace/suite.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "trace/packed.h"
#include "trace/read.h"

#define HIDDEN_OR_BACKUP ".* *~ *# *.bak *.orig *.old *.save *.swp"

static bool add_file(suite_t *suite, const char *path)
{
    trace_t trace;

    if (!trace_read(path, &trace))
        return false;
    suite->traces = grow(suite->traces, suite->count, sizeof trace);
    suite->traces[suite->count++] = trace;
    return true;
}

static bool is_named_as_trace(const char *path)
{
    return path_has_extension(path, ".rep .script");
}

/* a.rep.gz is an error unless a.rep is there to run. Another archive may hold traces, or not. */
static bool pass_over_packed(const char *path, const char *unpacker)
{
    char *unpacked = text_copy(path);
    char *dot = strrchr(unpacked, '.');

    if (dot)
        *dot = '\0';
    if (is_named_as_trace(unpacked) && !path_is_file(unpacked))
        return fail("%s: the trace is compressed; unpack it with %s, or move it out of the folder",
                    path, unpacker);
    warning("%s is passed over: it is compressed", path);
    return true;
}

/* What may be a trace is added, refused or warned of, lest it silently go unscored. */
static bool add_entry(suite_t *suite, const char *path)
{
    bool is_special = access(path, F_OK) == 0 && !path_is_file(path); /* a folder or a pipe */

    if (is_special || text_matches(path_name(path), HIDDEN_OR_BACKUP))
        return true;
    if (is_named_as_trace(path) || trace_is_plausible(path))
        return add_file(suite, path);
    if (strncasecmp(path_name(path), "README", strlen("README")) == 0)
        return true;

    const char *unpacker = unpacker_of_file(path);

    if (unpacker)
        return pass_over_packed(path, unpacker);
    if (access(path, R_OK) != 0)
        warning("%s is passed over: %s", path, strerror(errno));
    return true;
}

static bool add_folder(suite_t *suite, const char *folder)
{
    strings_t names = {0};
    size_t count_before = suite->count;

    if (!folder_list(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);

        if (!add_entry(suite, path))
            return false;
    }
    if (suite->count == count_before)
        return fail("there are no traces in %s", folder);
    return true;
}

bool suite_add(suite_t *suite, const char *path)
{
    if (path_is_folder(path))
        return add_folder(suite, path);
    return add_file(suite, path);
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
