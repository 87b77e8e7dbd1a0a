/* Real programs: running one on a lab allocator, and recording one as a trace. */
#include "tools/tools.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/base.h"
#include "compile/compile.h"
#include "diagnose/diagnose.h"
#include "evaluate/evaluate.h"
#include "judge/judge.h"
#include "report/report.h"
#include "run/run.h"
#include "settings/settings.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- exec ---- */

/* mdriver exec, from outside: run the program, and then read what each of its processes left. */

enum { HANG_SECONDS = 1, NAP_MICROSECONDS = 2000, NAPS_TO_A_LOOK = 25 };

typedef struct {
    const strings_t *program;
    const char *library;
    shared_file_t shared;
    int ending;
    atomic_bool ended;
    struct sighting {
        uint64_t calls;
        double since; /* when the process was first seen to have made so many */
    } * sightings;
} execution_t;

static const char *function_in(const usage_t *usage)
{
    static const char *const names[] = {"the allocator", "mm_init", "mm_malloc", "mm_free",
                                        "mm_realloc"};

    return names[usage->function % COUNT(names)];
}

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
    call_stack_t stack = {0};
    char *end = describe_end(usage);

    print_line(stderr, "mdriver: %s: in call %s of %s, %s %s", allocator->name,
               text_count(usage->calls).text, usage->name, function_in(usage), end);
    if (usage->status.frame_count > MAX_FRAMES)
        usage->status.frame_count = 0;
    for (size_t i = 0; i < usage->status.frame_count; i++)
        usage->status.frames[i] -= usage->library;

    bool located = locate_stack(&stack, build, &usage->status);

    report_stack(&stack, stderr);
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
static void mention_unfinished_call(const usage_t *usage, const allocator_t *allocator, int ending,
                                    struct sighting seen)
{
    if (ending <= 128 || usage->function == CALLED_NOTHING || usage->exited)
        return;

    double seconds =
        seen.since > 0 && seen.calls == usage->calls ? coarse_seconds() - seen.since : 0;
    char *call = text_format("mdriver: %s: in call %s of %s, %s", allocator->name,
                             text_count(usage->calls).text, usage->name, function_in(usage));

    if (is_fault_signal(ending - 128) && !usage->saw_fault)
        print_line(
            stderr,
            "%s may have crashed: a thread faulted with no stack left, or with signals blocked",
            call);
    else if (seconds >= HANG_SECONDS)
        print_line(stderr, "%s began %.0f s before the end and did not return", call, seconds);
}

/* Reports a crash of the allocator if there was one, and otherwise the largest heap. */
static bool report(const execution_t *run, const allocator_t *allocator, const build_t *build)
{
    usage_table_t *table = (void *)run->shared.bytes;
    size_t count = table->count < MOST_ROWS ? table->count : MOST_ROWS;
    usage_t *largest = table->rows, *crashed = NULL;
    uint64_t failures = 0;

    for (usage_t *it = table->rows; it < table->rows + count; it++) {
        it->name[NAME_BYTES - 1] = '\0'; /* the program could have written anything here */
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
        mention_unfinished_call(&table->rows[i], allocator, run->ending, run->sightings[i]);
    if (count)
        report_peak(largest, table->count, allocator);
    return true;
}

/* One thread runs the program. Another watches for a long call, so that no call reads a clock. */
static bool run_or_watch(void *context, size_t task)
{
    execution_t *run = context;
    const usage_table_t *table = (void *)run->shared.bytes;

    if (task == 0) {
        bool ran = launch_program(run->program, run->library, &run->shared, &run->ending);

        run->ended = true;
        return ran;
    }
    for (size_t naps = 0; !run->ended; naps++) {
        for (size_t i = 0; naps % NAPS_TO_A_LOOK == 0 && i < table->count && i < MOST_ROWS; i++)
            if (table->rows[i].calls != run->sightings[i].calls || run->sightings[i].since == 0)
                run->sightings[i] = (struct sighting){table->rows[i].calls, coarse_seconds()};
        usleep(NAP_MICROSECONDS);
    }
    return true;
}

static bool synchronizes(const allocator_t *allocator)
{
    static const char *const signs[] = {"pthread_", "tomic", "__sync_", "__thread", "hread_local"};

    for (size_t i = 0; i < allocator->core_files; i++) {
        char *code = source_code(allocator->sources.files[i].text);

        for (size_t k = 0; k < COUNT(signs); k++)
            if (strstr(code, signs[k]))
                return true;
    }
    return false;
}

/* It is if it synchronizes, and threads on four simulated cores then do its heap no harm. */
static bool find_if_thread_safe(const allocator_t *allocator, const settings_t *asked,
                                bool *is_safe)
{
    settings_t settings = *asked;
    jobs_t jobs;

    *is_safe = synchronizes(allocator);
    if (!*is_safe)
        return true;
    settings.machine.lab = LAB_THREADS;
    settings.machine.heap = DEFAULT_MACHINE.heap;
    settings.machine.max_globals = UINT32_MAX;
    settings.machine.memory = (1 << MEMORY_KINDS) - 1;
    settings.machine.bits = NATIVE_BITS == 64 ? BITS_64 : BITS_32;
    strings_add(&settings.cores, "4");

    result_t result = result_start(allocator, &settings.machine, &settings.scoring);

    if (!jobs_of_lab(&jobs, &settings, &(suite_t){0}))
        return false;
    result_add_jobs(&result, &jobs);
    if (!evaluate_one(&result, &(steps_t){0}))
        return false;
    for (const job_result_t *it = result.jobs; it < result.jobs + result.count; it++)
        if (job_failed(it) && it->failure.passes && it->verdict != VERDICT_TIMEOUT &&
            it->verdict != VERDICT_RULE_VIOLATION)
            *is_safe = false;
    if (!*is_safe)
        warning("%s fails `mdriver threads`, so it gets one call at a time", allocator->name);
    return true;
}

bool exec_program(const strings_t *program, const allocator_t *allocator, const build_t *build,
                  const settings_t *settings, int *ending)
{
    execution_t run = {program, build->worker,
                       .sightings = allocate(MOST_ROWS, sizeof(struct sighting))};
    bool is_thread_safe;

    if (!find_if_thread_safe(allocator, settings, &is_thread_safe) ||
        !shared_file_open(&run.shared, sizeof(usage_table_t)))
        return false;

    usage_table_t *table = (void *)run.shared.bytes;

    table->heap_limit = settings->machine.heap;
    table->poison = settings->machine.poison;
    table->is_thread_safe = is_thread_safe;

    bool done = parallel_for(2, 2, run_or_watch, &run) && report(&run, allocator, build);

    *ending = run.ending;
    shared_file_close(&run.shared);
    return done;
}

/* ---- trace record ---- */

/* Follows the log that src/preload/recorder.c keeps, while the program runs. */

enum { NAMES_SHOWN = 12 };

typedef struct {
    const strings_t *program;
    const char *library;
    shared_file_t shared;
    uint64_t capacity;
    converter_t *converter;
    int ending;
    atomic_bool ended;
} session_t;

/* A realloc's first event keeps the id of its block, where it has no size. */
static void convert_event(event_t *events, uint64_t number, converter_t *converter)
{
    event_t *event = &events[number];
    uint32_t kind = event->kind;
    const event_t *begin = &events[event->begin < number ? event->begin : 0];

    if (kind == EVENT_MALLOC)
        converter_align(converter, event->address, event->size, event->begin);
    else if (kind == EVENT_CALLOC)
        converter_allocate(converter, OP_CALLOC, event->address, event->size);
    else if (kind == EVENT_FREE)
        converter_free(converter, event->address);
    else if (kind == EVENT_REALLOC_BEGIN)
        event->size = converter_take(converter, event->address);
    else if (kind == EVENT_REALLOC_END && begin->kind == EVENT_REALLOC_BEGIN)
        converter_finish_realloc(converter, (uint32_t)begin->size, begin->address, event->address,
                                 event->size);
    else if (kind == EVENT_EXEC)
        converter_free_all(converter);
}

/* Converts each event as it appears, until the program has ended or the trace is full. */
static void follow(session_t *session)
{
    recording_t *recording = (void *)session->shared.bytes;

    for (uint64_t i = 0; i < session->capacity && !session->converter->full; i++) {
        while (!recording->events[i].kind && !session->ended)
            usleep(NAP_MICROSECONDS);
        if (!recording->events[i].kind && i >= recording->count)
            return;
        convert_event(recording->events, i, session->converter);
    }
}

/* One thread runs the program, and another makes the trace meanwhile. */
static bool run_or_follow(void *context, size_t task)
{
    session_t *session = context;

    if (task == 1) {
        follow(session);
        return true;
    }

    bool ran =
        launch_program(session->program, session->library, &session->shared, &session->ending);

    session->ended = true;
    return ran;
}

/* The names of the processes that were not recorded, or NULL. */
static char *others_in(const recording_t *recording)
{
    strings_t names = {0};

    for (size_t i = 0;
         i < recording->passed_over && i < MOST_PROCESSES && names.count < NAMES_SHOWN; i++) {
        char *name = text_format("%.*s", NAME_BYTES - 1, recording->others[i]);

        strings_add_once(&names, text_defuse(name));
    }
    return strings_join(&names, ", ");
}

/* Fails, with the likely reason, if the trace is empty. */
static bool check_recorded(const recording_t *recording, const char *program, const char *wanted,
                           size_t ops)
{
    char *others = others_in(recording);

    if (ops && others && !wanted)
        warning("it also ran %s; to record one of those instead, use --process", others);
    if (ops)
        return true;
    if (wanted && !recording->owner)
        fail("nothing was recorded: no dynamically linked process was called %s", wanted);
    else if (recording->owner)
        fail("nothing was recorded from %s: it allocates nothing, or has its own malloc",
             wanted ? wanted : program);
    else
        fail("nothing was recorded from %s: " WHY_NOT_PRELOADED, program);
    if (others)
        fail("%s. With --process, you can record: %s", fail_message(), others);
    return false;
}

bool record_program(const strings_t *program, const char *process, const machine_t *machine,
                    converter_t *converter, int *ending)
{
    /* A realloc is two events, and a few calls leave no op. Unused pages cost nothing. */
    uint64_t capacity = 2 * converter->limit + MOST_PROCESSES;
    char *library = build_recorder(machine);
    shared_file_t shared;

    if (process && strlen(process) >= NAME_BYTES)
        return fail("--process takes a name of at most %d bytes", NAME_BYTES - 1);
    if (!library ||
        !shared_file_open(&shared, sizeof(recording_t) + (size_t)capacity * sizeof(event_t)))
        return false;

    recording_t *recording = (void *)shared.bytes;

    recording->driver = getpid();
    recording->capacity = capacity;
    snprintf(recording->wanted, NAME_BYTES, "%s", process ? process : "");

    session_t session = {program, library, shared, capacity, converter, 0, false};
    bool done = parallel_for(2, 2, run_or_follow, &session);

    if (done)
        done = check_recorded(recording, program->items[0], process,
                              converter->builder.trace->op_count);
    *ending = session.ending;
    shared_file_close(&shared);
    return done;
}
