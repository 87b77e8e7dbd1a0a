/* mdriver exec, from outside: run the program, and then read what each of its processes left. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "judge/host.h"
#include "judge/stack.h"
#include "preload/shared.h"

static void say(const char *pattern, ...) PRINTF_LIKE(1);

static void say(const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    SCOPED char *line = text_defuse(text_format_list(pattern, arguments));
    va_end(arguments);
    fprintf(stderr, "%s\n", line);
}

static char *describe_end(const tenant_t *tenant)
{
    const status_t *status = &tenant->status;

    if (status->end == END_SIGNAL)
        return text_format("crashed: %s", strsignal((int)status->code));
    if (status->end == END_BAD_POINTER)
        return text_format("returned 0x%" PRIx64 ", which is not inside the heap", status->address);
    return text_copy("was running when the process ended");
}

static bool report_crash(tenant_t *tenant, const allocator_t *allocator, const build_t *build)
{
    trace_result_t holder = {0};
    failure_t *failure = &holder.failure;
    SCOPED char *end = describe_end(tenant);

    say("mdriver: %s: in call %s of %s, %s %s", allocator->name, text_count(tenant->calls).text,
        tenant->name, tenant->function, end);
    if (tenant->status.frame_count > MAX_FRAMES)
        tenant->status.frame_count = 0;
    for (size_t i = 0; i < tenant->status.frame_count; i++)
        tenant->status.frames[i] -= tenant->library;

    bool located = locate_failure(failure, &tenant->status, build, allocator);

    for (size_t i = 0; i < failure->stack.count; i++)
        say("    %s %s", i ? "from" : "  at", failure->stack.items[i]);
    say("  Next: record the program with `mdriver trace record`, and score the allocator on that "
        "trace.");
    trace_result_free(&holder);
    return located;
}

static void report_peak(const tenant_t *tenant, size_t processes, const allocator_t *allocator)
{
    uint64_t heap = tenant->status.heap_peak;
    SCOPED char *among =
        processes > 1 ? text_format(" (the largest of %zu processes)", processes) : text_copy("");

    say("mdriver: %s on %s%s: %s calls, peak payload %s, peak heap %s, utilization %.1f%%",
        tenant->name, allocator->name, among, text_count(tenant->calls).text,
        text_size(tenant->peak_payload).text, text_size(heap).text,
        heap ? 100 * (double)tenant->peak_payload / (double)heap : 0);
}

static bool report(tenancy_t *tenancy, const allocator_t *allocator, const build_t *build,
                   int ending)
{
    size_t count = tenancy->count < MOST_PROCESSES ? tenancy->count : MOST_PROCESSES;
    tenant_t *largest = tenancy->tenants, *crashed = NULL;
    uint64_t failures = 0;

    for (tenant_t *it = tenancy->tenants; it < tenancy->tenants + count; it++) {
        it->name[NAME_BYTES - 1] = it->function[sizeof it->function - 1] = '\0';
        if (it->status.end == END_SYSTEM)
            return fail("the system would not give %s its heap", it->name);
        if (it->status.end == END_INIT_FAILED)
            say("mdriver: %s: mm_init reported that it failed", allocator->name);

        /* A program with a crash handler of its own leaves only the function's name. */
        if (!crashed && *it->function && (it->status.end || ending))
            crashed = it;
        largest = it->status.heap_peak > largest->status.heap_peak ? it : largest;
        failures += it->failures;
    }
    if (!count)
        say("mdriver: the program never called %s: it allocates nothing, or " WHY_NOT_PRELOADED,
            allocator->name);
    if (failures)
        say("mdriver: %s requests returned NULL; the heap's limit (--heap) is %s",
            text_count(failures).text, text_size(tenancy->heap_limit).text);
    if (count && !crashed)
        report_peak(largest, count, allocator);
    return !crashed || report_crash(crashed, allocator, build);
}

bool host_lodge(const strings_t *program, const allocator_t *allocator, const build_t *build,
                const settings_t *settings, int *ending)
{
    common_t common;

    if (!common_open(&common, sizeof(tenancy_t)))
        return false;

    tenancy_t *tenancy = common.bytes;

    tenancy->heap_limit = settings->heap;
    tenancy->poison = settings->poison;

    bool done = host_run(program, build->worker, &common, ending) &&
                report(tenancy, allocator, build, *ending);

    common_close(&common);
    return done;
}
