/* Feeds bytes to each parser, and checks what it makes of them. */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "grade/grade_private.h"
#include "settings/settings_private.h"
#include "trace/trace_private.h"

static bool read_as_trace(const char *text, size_t size, trace_t *trace)
{
    int file = memfd_create("input", 0);
    char *path = text_format("/proc/self/fd/%d", file);

    REQUIRE(write(file, text, size) == (ssize_t)size);
    trace_is_plausible(path);

    bool sound = trace_read(path, trace);

    close(file);
    return sound;
}

/* Whatever is accepted can be written out, and reads back the same. */
static void require_round_trip(trace_t *trace)
{
    char *text = NULL;
    FILE *stream = text_stream(&text);
    trace_t again;

    trace_stats(trace, 16, 8);
    trace_write(trace, stream);
    fclose(stream);
    REQUIRE(read_as_trace(text, strlen(text), &again) && again.op_count == trace->op_count);
    REQUIRE(memcmp(again.ops, trace->ops, trace->op_count * sizeof(op_t)) == 0);
}

void fuzz_trace(const char *text, size_t size)
{
    OWN_ARENA;
    trace_t trace;

    if (read_as_trace(text, size, &trace))
        require_round_trip(&trace);
}

void fuzz_import(const char *text, size_t size)
{
    OWN_ARENA;
    FILE *log = must_have(fmemopen((void *)text, size + !size, "r"));
    trace_t trace;
    converter_t converter = converter_start(&trace, "log", size % 3 ? 0 : 9, size % 2);
    bool imported = import_log(&converter, log, "log");

    fclose(log);
    converter_finish(&converter);
    if (imported)
        require_round_trip(&trace);
}

void fuzz_course(const char *text, size_t size)
{
    OWN_ARENA;
    assignments_t list = {0};
    settings_t settings;

    if (course_parse("folder/course.conf", text, size, &list)) {
        REQUIRE(settings_make(&settings, &list));
        settings_as_flags(&settings, FOR_SCORE);
    }
}

void fuzz_names(const char *text, size_t size)
{
    OWN_ARENA;
    enum { LONGEST_NAME = 255 };
    char *entry = text_part(text, LONGEST_NAME);
    strings_t people = gradescope_submitters(text, "submission_1");
    upload_name_t name = upload_name_parse(entry, size % 2);

    REQUIRE(strstr(entry, name.student) && strstr(entry, name.id) && text_ends(entry, name.file));
    REQUIRE(upload_names_agree(&name, &name) == (name.layout != LAYOUT_NONE));
    REQUIRE(strlen(copy_of(name.file).original) <= strlen(name.file));
    for (size_t i = 0; i < people.count; i++)
        REQUIRE(!strchr(people.items[i], '\n'));
}
