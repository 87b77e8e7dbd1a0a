/* mdriver exec, from outside: run the program, and then read what each of its processes left. */
#include "program/exec.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/stack.h"
#include "preload/shared.h"
#include "run/launch.h"

enum { HANG_SECONDS = 1 };

static char *describe_end(const usage_t *usage)
{
    const status_t *status = &usage->status;

    if (status->end == END_SIGNAL)
        return text_format("crashed: %s", strsignal((int)status->code));
    if (status->end == END_BAD_POINTER)
        return text_format("returned 0x%" PRIx64 ", which is not inside the heap", status->address);
    return text_copy("called exit");
}

static bool report_crash(usage_t *usage, const allocator_t *allocator, const build_t *build)
{
    failure_t failure = {0};
    char *end = describe_end(usage);

    print_line(stderr, "mdriver: %s: in call %s of %s, %s %s", allocator->name,
               text_count(usage->calls).text, usage->name, usage->function, end);
    if (usage->status.frame_count > MAX_FRAMES)
        usage->status.frame_count = 0;
    for (size_t i = 0; i < usage->status.frame_count; i++)
        usage->status.frames[i] -= usage->library;

    bool located = locate_failure(&failure, &usage->status, build, allocator);

    for (size_t i = 0; i < failure.stack.count; i++)
        print_line(stderr, "    %s %s", i ? "from" : "  at", failure.stack.items[i]);
    print_line(
        stderr,
        "  Next: record the program with `mdriver trace record`, and score the allocator on that "
        "trace.");
    return located;
}

static void report_peak(const usage_t *usage, size_t processes, const allocator_t *allocator)
{
    uint64_t heap = usage->status.heap_peak;
    char *among = text_copy("");

    if (processes > MOST_ROWS)
        text_append(&among, " (the largest of the first %d of %zu processes)", MOST_ROWS,
                    processes);
    else if (processes > 1)
        text_append(&among, " (the largest of %zu processes)", processes);
    print_line(stderr,
               "mdriver: %s on %s%s: %s calls, peak payload %s, peak heap %s, utilization %.1f%%",
               usage->name, allocator->name, among, text_count(usage->calls).text,
               text_size(usage->peak_payload).text, text_size(heap).text,
               heap ? 100 * (double)usage->peak_payload / (double)heap : 0);
}

/*
 * A signal may find any allocator at work, which is worth a word in two cases only: the call was
 * a long one, or no handler could run to say which thread faulted, as when a stack overflows.
 */
static void mention_unfinished_call(const usage_t *usage, const allocator_t *allocator, int ending)
{
    if (ending <= 128 || !*usage->function || usage->exited)
        return;

    double seconds = coarse_seconds() - usage->since;
    char *call = text_format("mdriver: %s: in call %s of %s, %s", allocator->name,
                             text_count(usage->calls).text, usage->name, usage->function);

    if (is_fault_signal(ending - 128) && !usage->saw_fault)
        print_line(
            stderr,
            "%s may have crashed: a thread faulted with no stack left, or with signals blocked",
            call);
    else if (seconds >= HANG_SECONDS)
        print_line(stderr, "%s began %.0f s before the end and did not return", call, seconds);
}

/* Reports a crash of the allocator if there was one, and otherwise the largest heap. */
static bool report(usage_table_t *table, const allocator_t *allocator, const build_t *build,
                   int ending)
{
    size_t count = table->count < MOST_ROWS ? table->count : MOST_ROWS;
    usage_t *largest = table->rows, *crashed = NULL;
    uint64_t failures = 0;

    for (usage_t *it = table->rows; it < table->rows + count; it++) {
        it->name[NAME_BYTES - 1] = '\0'; /* the program could have written anything here */
        it->function[sizeof it->function - 1] = '\0';
        if (it->status.end == END_SYSTEM)
            return fail("the system would not give %s its heap", it->name);
        if (it->status.end == END_INIT_FAILED)
            print_line(stderr, "mdriver: %s: mm_init reported that it failed", allocator->name);
        if (!crashed && it->at_fault)
            crashed = it;
        if (it->status.heap_peak > largest->status.heap_peak)
            largest = it;
        failures += it->failures;
    }
    if (!count)
        print_line(
            stderr,
            "mdriver: the program never called %s: it allocates nothing, or " WHY_NOT_PRELOADED,
            allocator->name);
    if (failures)
        print_line(stderr, "mdriver: %s requests returned NULL; the heap's limit (--heap) is %s",
                   text_count(failures).text, text_size(table->heap_limit).text);
    if (crashed)
        return report_crash(crashed, allocator, build);
    for (size_t i = 0; i < count; i++)
        mention_unfinished_call(&table->rows[i], allocator, ending);
    if (count)
        report_peak(largest, table->count, allocator);
    return true;
}

bool exec_program(const strings_t *program, const allocator_t *allocator, const build_t *build,
                  const machine_t *machine, int *ending)
{
    shared_file_t shared;

    if (!shared_file_open(&shared, sizeof(usage_table_t)))
        return false;

    usage_table_t *table = (void *)shared.bytes;

    table->heap_limit = machine->heap;
    table->poison = machine->poison;

    bool done = launch_program(program, build->worker, &shared, ending);

    if (done)
        done = report(table, allocator, build, *ending);
    shared_file_close(&shared);
    return done;
}
