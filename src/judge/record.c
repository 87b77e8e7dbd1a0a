#include <string.h>
#include <unistd.h>

#include "compile/recorder.h"
#include "judge/host.h"
#include "preload/shared.h"

enum { NAMES_SHOWN = 12 };

/* A realloc's first event keeps the id of its block, where it has no size. */
static void transcribe(recording_t *recording, uint64_t capacity, scribe_t *scribe)
{
    uint64_t count = recording->count < capacity ? recording->count : capacity;

    for (uint64_t i = 0; i < count && !scribe->full; i++) {
        event_t *event = &recording->events[i];
        const event_t *begin = &recording->events[event->begin < i ? event->begin : 0];
        uint32_t kind = event->kind;

        if (kind == EVENT_MALLOC || kind == EVENT_CALLOC)
            scribe_allocate(scribe, kind == EVENT_MALLOC ? OP_MALLOC : OP_CALLOC, event->address,
                            event->size);
        else if (kind == EVENT_FREE)
            scribe_free(scribe, event->address);
        else if (kind == EVENT_REALLOC_BEGIN)
            event->size = scribe_lift(scribe, event->address);
        else if (kind == EVENT_REALLOC_END && begin->kind == EVENT_REALLOC_BEGIN)
            scribe_settle(scribe, (uint32_t)begin->size, begin->address, event->address,
                          event->size);
        else if (kind == EVENT_EXEC)
            scribe_free_all(scribe);
    }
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

    bool done = host_run(program, library, &common, ending);

    if (done) {
        transcribe(recording, capacity, scribe);
        done = account_for(recording, program->items[0], settings->process,
                           scribe->builder.trace->op_count);
    }
    common_close(&common);
    return done;
}
