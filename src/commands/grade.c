/* mdriver grade: a whole class. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/progress.h"
#include "commands/commands.h"
#include "course/gradebook.h"
#include "course/hidden.h"
#include "course/marking.h"
#include "course/results.h"
#include "process/parallel.h"
#include "request/inputs.h"

typedef struct {
    grading_t grading;
    roster_t roster;
    mark_t *marks;
    uint64_t shard, shards; /* from 1 */
} class_t;

static bool read_shard(const char *text, class_t *class)
{
    SCOPED_STRINGS strings_t parts = {0};

    class->shard = class->shards = 1;
    if (!text)
        return true;
    strings_split(&parts, text, "/");

    bool is_fraction = parts.count == 2 && text_to_number(parts.items[0], &class->shard) &&
                       text_to_number(parts.items[1], &class->shards);

    if (!is_fraction || class->shard < 1 || class->shard > class->shards)
        return fail("--shard: '%s' is not K/N, with K from 1 to N", text);
    return true;
}

static bool is_in_shard(const class_t *class, size_t index)
{
    return index % class->shards == class->shard - 1;
}

static bool grade_student(void *context, size_t index)
{
    class_t *class = context;

    if (!is_in_shard(class, index))
        return true;

    bool marked =
        mark_student(&class->grading, &class->roster.students[index], &class->marks[index]);

    progress_step("grading");
    return marked;
}

/* Fails, with the first cause, if a fault of the machine left anyone without a grade. */
static bool is_complete(const class_t *class)
{
    for (size_t i = 0; i < class->roster.count; i++) {
        const mark_t *mark = &class->marks[i];

        if (!text_equal(mark->status, STATUS_ERROR))
            continue;
        fail("%s has no grade, for a fault of the machine: %s", class->roster.students[i].folder,
             mark->note);
        if (!class->grading.settings->course.platform)
            fail("%s\nRun the same command again to finish", fail_message());
        return false;
    }
    return true;
}

static bool write_gradebook(const class_t *class)
{
    SCOPED char *path = path_join(class->grading.settings->output, GRADEBOOK);

    if (!gradebook_write(&class->grading, &class->roster, class->marks))
        return false;
    gradebook_summarize(&class->grading, &class->roster, class->marks, stdout);
    printf("\nWrote %s\n", text_defuse(path));
    return true;
}

static bool grade_class(class_t *class)
{
    const settings_t *settings = class->grading.settings;
    size_t count = class->roster.count;
    size_t share = 0;

    for (size_t i = 0; i < count; i++)
        if (is_in_shard(class, i))
            share++;
    class->marks = allocate(count, sizeof *class->marks);
    progress_begin("grading", share);

    bool graded = parallel_for(count, (size_t)settings->threads, grade_student, class);

    progress_end();
    if (!graded)
        return false;
    if (settings->course.shard)
        printf("Part %s: %zu of %zu students. Run without --shard to merge the parts.\n",
               settings->course.shard, share, count);
    else if (!settings->course.platform && !write_gradebook(class))
        return false;
    return is_complete(class);
}

static bool find_students(class_t *class, const char *input, const settings_t *settings)
{
    SCOPED char *in = realpath(input, NULL);

    if (!in)
        return fail_errno("cannot read the folder %s", input);
    if (!settings->course.platform)
        return roster_read(&class->roster, input, settings->output);

    SCOPED char *out = realpath(settings->output, NULL);

    if (out && text_equal(in, out))
        return fail("-o must be another folder than %s", input);
    roster_of_one(&class->roster, input);
    return true;
}

/* A shard locks only its own students, so that the other shards can run beside it. */
static bool lock_results(const class_t *class, const settings_t *settings)
{
    SCOPED_STRINGS strings_t part = {0};

    if (!settings->course.shard)
        return results_lock(settings->output, NULL);
    for (size_t i = 0; i < class->roster.count; i++)
        if (is_in_shard(class, i))
            strings_add(&part, class->roster.students[i].folder);
    return results_lock(settings->output, &part);
}

/* Finds the students, and claims the folder of results. No submission may read either. */
static bool prepare_folders(class_t *class, const char *input, const settings_t *settings)
{
    if (!find_students(class, input, settings) || !lock_results(class, settings))
        return false;
    sandbox_conceal(input);
    sandbox_conceal(settings->output);
    if (settings->course.secret)
        sandbox_conceal(settings->course.secret);
    return true;
}

/* Feedback should name each trace as it is in the student's own kit. */
static void name_as_in_handout(suite_t *suite)
{
    for (trace_t *trace = suite->traces; trace < suite->traces + suite->count; trace++) {
        SCOPED char *path = path_join("traces", trace->name);

        trace_rename(trace, path);
    }
}

static bool grade_folder(class_t *class, suite_t *suite, const char *input,
                         const settings_t *settings)
{
    if (!read_shard(settings->course.shard, class))
        return false;
    if (!load_suite(suite, settings, &(strings_t){0}))
        return false;
    if (!hidden_add_traces(suite, &settings->course, settings->machine.heap))
        return false;
    if (!prepare_folders(class, input, settings))
        return false;
    name_as_in_handout(suite);
    if (!grading_open(&class->grading, settings, suite))
        return false;
    return grade_class(class);
}

int command_grade(const request_t *request)
{
    const settings_t *settings = &request->settings;
    class_t class = {0};
    suite_t suite = {0};

    if (request->arguments.count != 1 || !settings->output) {
        fail("grade takes one folder of submissions, and -o for the results");
        return EXIT_TROUBLE;
    }

    bool done = grade_folder(&class, &suite, request->arguments.items[0], settings);

    for (size_t i = 0; class.marks && i < class.roster.count; i++)
        mark_free(&class.marks[i]);
    free(class.marks);
    roster_free(&class.roster);
    suite_free(&suite);
    return done ? EXIT_VALID : EXIT_TROUBLE;
}
