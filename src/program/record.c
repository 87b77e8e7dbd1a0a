/* Follows the log that src/preload/record.c keeps, while the program runs. */
#include "program/record.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "compile/cache.h"
#include "preload/shared.h"
#include "process/parallel.h"
#include "run/launch.h"

enum { NAMES_SHOWN = 12, NAP_MICROSECONDS = 2000 };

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
        converter_allocate(converter, OP_MALLOC, event->address, event->size);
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

static bool compile_recorder(const char *folder, strings_t *headers, void *toolchain)
{
    strings_t command =
        toolchain_library_command(toolchain, "src/preload/record.c src/preload/attach.c");

    (void)headers; /* the toolchain's identity covers the lab's sources and libc's headers */
    strings_split(&command, "-o record.so -ldl", " ");
    return tool_must_succeed(&command, folder);
}

/* The path of src/preload/record.c as a shared library, through the cache. NULL after fail(). */
static char *build_recorder(const machine_t *machine)
{
    toolchain_t toolchain;
    char *entry = NULL;

    if (toolchain_open(&toolchain, machine, NATIVE_BITS)) {
        digest_add_text(&toolchain.identity, "the recorder");
        entry = cache_entry(digest_finish(toolchain.identity), compile_recorder, &toolchain,
                            &(fingerprint_t){0});
    }
    return entry ? path_join(entry, "record.so") : NULL;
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
