#include <string.h>
#include <unistd.h>

#include "base/parallel.h"
#include "compile/recorder.h"
#include "judge/host.h"
#include "preload/shared.h"

enum { NAMES_SHOWN = 12, NAP_MICROSECONDS = 2000 };

typedef struct {
    const strings_t *program;
    const char *library;
    common_t common;
    uint64_t capacity;
    scribe_t *scribe;
    int ending;
    atomic_bool ended;
} session_t;

/* A realloc's first event keeps the id of its block, where it has no size. */
static void transcribe(event_t *events, uint64_t number, scribe_t *scribe)
{
    event_t *event = &events[number];
    uint32_t kind = event->kind;
    const event_t *begin = &events[event->begin < number ? event->begin : 0];

    if (kind == EVENT_MALLOC || kind == EVENT_CALLOC)
        scribe_allocate(scribe, kind == EVENT_MALLOC ? OP_MALLOC : OP_CALLOC, event->address,
                        event->size);
    else if (kind == EVENT_FREE)
        scribe_free(scribe, event->address);
    else if (kind == EVENT_REALLOC_BEGIN)
        event->size = scribe_lift(scribe, event->address);
    else if (kind == EVENT_REALLOC_END && begin->kind == EVENT_REALLOC_BEGIN)
        scribe_settle(scribe, (uint32_t)begin->size, begin->address, event->address, event->size);
    else if (kind == EVENT_EXEC)
        scribe_free_all(scribe);
}

static void follow(session_t *session)
{
    recording_t *recording = session->common.bytes;

    for (uint64_t i = 0; i < session->capacity && !session->scribe->full; i++) {
        while (!recording->events[i].kind && !session->ended)
            usleep(NAP_MICROSECONDS);
        if (!recording->events[i].kind && i >= recording->count)
            return;
        transcribe(recording->events, i, session->scribe);
    }
}

/* One thread runs the program, and another makes the trace meanwhile. */
static bool run_or_follow(void *context, size_t task)
{
    session_t *session = context;
    bool ran =
        task || host_run(session->program, session->library, &session->common, &session->ending);

    if (task)
        follow(session);
    else
        session->ended = true;
    return ran;
}

static char *others_in(const recording_t *recording)
{
    SCOPED_STRINGS strings_t names = {0};

    for (size_t i = 0;
         i < recording->passed_over && i < MOST_PROCESSES && names.count < NAMES_SHOWN; i++) {
        SCOPED char *name = text_format("%.*s", NAME_BYTES - 1, recording->others[i]);

        if (!strings_contain(&names, text_defuse(name)))
            strings_add(&names, name);
    }
    return strings_join(&names, ", ");
}

static bool account_for(const recording_t *recording, const char *program, const char *wanted,
                        size_t ops)
{
    SCOPED char *others = others_in(recording);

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
    return others && fail("%s. With --process, you can record: %s", fail_message(), others);
}

bool host_record(const strings_t *program, const settings_t *settings, scribe_t *scribe,
                 int *ending)
{
    /* A realloc is two events, and a few calls leave no op. Pages that are not used cost nothing.
     */
    uint64_t capacity = 2 * scribe->limit + MOST_PROCESSES;
    SCOPED char *library = recorder_build(settings);
    common_t common;

    if (settings->process && strlen(settings->process) >= NAME_BYTES)
        return fail("--process takes a name of at most %d bytes", NAME_BYTES - 1);
    if (!library || !common_open(&common, sizeof(recording_t) + (size_t)capacity * sizeof(event_t)))
        return false;

    recording_t *recording = common.bytes;

    recording->driver = getpid();
    recording->capacity = capacity;
    snprintf(recording->wanted, NAME_BYTES, "%s", settings->process ? settings->process : "");

    session_t session = {program, library, common, capacity, scribe, 0, false};
    bool done = parallel_for(2, 2, run_or_follow, &session) &&
                account_for(recording, program->items[0], settings->process,
                            scribe->builder.trace->op_count);

    *ending = session.ending;
    common_close(&common);
    return done;
}
