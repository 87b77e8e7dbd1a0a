/* Looks the log's addresses up in the watched build. */
#include "diagnose/places.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/memory.h"
#include "diagnose/stack.h"
#include "judge/describe.h"
#include "layout/frames.h"

bool locate_site(cause_t *cause, const log_t *log, size_t site, const allocator_t *allocator)
{
    const shared_t *shared = &log->worker.shared;
    status_t status = {0};
    failure_t place = {0};

    for (; site && site < SITE_COUNT && status.frame_count < MAX_FRAMES;
         site = frame_of(shared, site))
        status.frames[status.frame_count++] = shared->sites[site].code;
    if (!locate_failure(&place, &status, log->worker.plan.build, allocator))
        return false;
    cause->source = place.source;
    cause->stack = place.stack;
    return true;
}

bool locate_access(cause_t *cause, const log_t *log, size_t access, const allocator_t *allocator)
{
    return locate_site(cause, log, log->worker.shared.accesses[access].site, allocator);
}

char *line_of(const log_t *log, size_t access, const allocator_t *allocator)
{
    cause_t cause = {0};
    bool found = locate_access(&cause, log, access, allocator) && cause.stack.count;
    return text_copy(found ? cause.stack.items[0] : "the allocator");
}

/* The variable that holds an address, as "lists" or "lists+8", in a new string. */
static char *name_of_global(const log_t *log, uint64_t address)
{
    strings_t command = {0};
    strings_t lines = {0};
    char *folder = path_folder(log->worker.plan.build->worker);
    outcome_t outcome;

    strings_split(&command, "nm -P", " ");
    strings_add(&command, log->worker.plan.build->worker);
    if (tool_run(&command, folder, NULL, &outcome))
        strings_split(&lines, outcome.output, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        strings_t fields = {0}; /* name, type, address and size */

        strings_split(&fields, lines.items[i], " ");
        if (fields.count != 4)
            continue;

        uint64_t offset = address - strtoull(fields.items[2], NULL, 16);

        if (offset == 0)
            return text_copy(fields.items[0]);
        if (offset < strtoull(fields.items[3], NULL, 16))
            return text_format("%s+%" PRIu64, fields.items[0], offset);
    }
    return text_copy("a global");
}

char *name_of(const log_t *log, uint64_t address)
{
    if (address - log->globals_start < log->globals_bytes)
        return name_of_global(log, address);
    return text_copy(describe_address(&log->worker, address).text);
}
