/* Takes a whole class from its download to its gradebook. */
#include "grade/grade_private.h"

#include "report/report.h"

typedef struct {
    class_t class;
    uint64_t shard, shards; /* from 1 */
} run_t;

static bool read_shard(const char *text, run_t *run)
{
    strings_t parts = {0};

    run->shard = run->shards = 1;
    if (!text)
        return true;
    strings_split(&parts, text, "/");

    bool is_fraction = parts.count == 2 && text_to_number(parts.items[0], &run->shard) &&
                       text_to_number(parts.items[1], &run->shards);

    if (!is_fraction || run->shard < 1 || run->shard > run->shards)
        return fail("--shard: '%s' is not K/N, with K from 1 to N", text);
    return true;
}

static bool is_in_shard(const run_t *run, size_t index)
{
    return index % run->shards == run->shard - 1;
}

/* Whether this run opens the student's uploads. The other marks follow from those. */
static bool is_to_mark(const run_t *run, size_t index)
{
    const student_t *student = &run->class.roster.students[index];

    return student->upload_count > 0 && student->sender == NOBODY && is_in_shard(run, index);
}

static judging_t judging_for(const class_t *class, size_t index)
{
    if (class->grading.settings->course.platform)
        return JUDGE_AFRESH;
    if (class->only == NOBODY)
        return JUDGE_IF_CHANGED;
    return index == class->only ? JUDGE_AFRESH : JUDGE_NEVER;
}

static bool grade_student(void *context, size_t index)
{
    const run_t *run = context;
    const student_t *student = &run->class.roster.students[index];

    if (!is_to_mark(run, index))
        return true;
    progress_running(student->folder, true);

    bool marked = mark_student(&run->class.grading, student, judging_for(&run->class, index),
                               &run->class.marks[index]);

    progress_running(student->folder, false);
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
            fail("%s\nWhen that is mended, run the same command again to finish", fail_message());
        return false;
    }
    return true;
}

/* Writes and prints all that is about the class as a whole. */
static bool write_results(class_t *class)
{
    const settings_t *settings = class->grading.settings;
    const char *output = settings->output;
    size_t leads = 0;

    if (!partners_mark(class) || !gradebook_write(class))
        return false;
    if (settings->course.roster && !upload_write(class))
        return false;
    if (!hidden_write_traces(class->grading.suite, output))
        return false;
    summary_print(class, stdout);
    if (settings->machine.lab == LAB_MALLOC && !leads_write(class, &leads))
        return false;
    if (leads)
        print_line(stdout, "\nLeads on copying, which are no proof: %zu, in %s/" SIMILAR, leads,
                   output);
    if (settings->report.plot && !class_plot(class, settings->report.plot))
        return false;
    if (settings->course.roster)
        upload_describe(class, stdout);
    summary_print_held(class, stdout);
    print_line(stdout, "\nWrote %s%s%s", path_join(output, GRADEBOOK),
               settings->course.roster ? ", and for the platform " UPLOAD : "",
               class->sheet.platform == LAYOUT_MOODLE ? " and " MOODLE_FEEDBACK : "");
    return true;
}

static bool mark_everyone(run_t *run)
{
    class_t *class = &run->class;
    const settings_t *settings = class->grading.settings;
    size_t count = class->roster.count;
    size_t share = 0;

    for (size_t i = 0; i < count; i++)
        if (is_to_mark(run, i))
            share++;
    progress_begin("grading", share);

    bool graded = parallel_for(count, (size_t)settings->threads, grade_student, run);

    progress_end();
    if (!graded)
        return false;
    if (settings->course.shard)
        printf("Part %s: %zu of %zu students. Run without --shard to merge the parts.\n",
               settings->course.shard, share, count);
    else if (!settings->course.platform && !write_results(class))
        return false;
    return is_complete(class);
}

static bool is_same_path(const char *a, const char *b)
{
    char *real = path_real(a), *other = path_real(b);

    return real && other && text_equal(real, other);
}

static bool find_students(class_t *class, const char *input, const settings_t *settings)
{
    if (!path_real(input))
        return fail_errno("cannot read the folder %s", input);
    if (settings->course.platform) {
        if (is_same_path(input, settings->output))
            return fail("-o must be another folder than %s", input);
        class->roster = roster_of_one(input);
        return true;
    }
    if (path_is_file(input))
        return fail("%s is a file; unpack the download, and give its folder", input);
    if (!download_read(&class->download, input, settings->output, settings->course.prefix))
        return false;
    class->roster = roster_of(&class->download);
    return true;
}

/* The instructor's files are only ever read, so none may be one that we write. */
static bool files_are_safe(const settings_t *settings)
{
    const char *const outputs[] = {GRADEBOOK, UPLOAD, SIMILAR};
    const char *const inputs[] = {settings->course.roster, settings->course.adjustments};

    for (size_t i = 0; i < COUNT(inputs); i++) {
        for (size_t k = 0; inputs[i] && k < COUNT(outputs); k++) {
            char *output = path_join(settings->output, outputs[k]);

            if (is_same_path(inputs[i], output))
                return fail("grade writes %s, so it cannot be an input; copy it under another name",
                            output);
        }
    }
    return !settings->report.plot || plot_path_is_valid(settings->report.plot);
}

/* A run without the files that the last one had would drop grades, or leave an old upload. */
static bool nothing_is_forgotten(const settings_t *settings)
{
    char *upload = path_join(settings->output, UPLOAD);

    if (settings->course.shard || settings->course.platform)
        return true;
    if (!settings->course.adjustments && !settings->force &&
        gradebook_is_adjusted(settings->output))
        return fail("the gradebook in %s has adjustments; give --adjustments again, or --force to "
                    "drop them",
                    settings->output);
    if (settings->course.roster || !path_is_file(upload))
        return true;
    if (!settings->force)
        return fail("%s would be left out of date; give --roster again, or --force to remove it",
                    upload);
    return results_withdraw(settings->output, UPLOAD) &&
           results_set_aside(settings->output, UPLOAD, MAY_BE_EDITED);
}

/* All that the instructor has said about the students, so that a slip in it shows at once. */
static bool read_instructors_files(class_t *class, const settings_t *settings)
{
    const course_options_t *course = &settings->course;

    if (course->teams && !course->roster)
        return fail("--teams needs --roster, which says whose each id is");
    if (course->counting == COUNTING_ON_TIME)
        roster_keep_on_time(&class->roster);
    if (course->roster && !sheet_read(&class->sheet, course->roster, course->roster_column))
        return false;
    if (!roster_suits_sheet(&class->roster, &class->sheet))
        return false;
    if (!adjustments_read(&class->adjustments, course->adjustments) ||
        !adjustments_apply(&class->adjustments, &class->roster, &class->sheet, settings->output))
        return false;
    class->marks = allocate(class->roster.count, sizeof *class->marks);
    class->graded_before = upload_history(settings->output);
    class->only = NOBODY;
    if (!course->only)
        return true;
    if (!match_student(&class->roster, course->only, &class->only))
        return fail("--only: %s", fail_message());
    class->only = sender_of(&class->roster, class->only); /* a group has one result */
    return true;
}

/* Fails if the folder of results has another assignment's. */
static bool claim_results(const char *input, const settings_t *settings, const suite_t *suite)
{
    char *download = path_real(input);
    const char *column = settings->course.roster_column;
    digest_t digest = digest_start();

    for (const setting_t *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        char *value = setting->graded ? setting_show(setting, settings) : NULL;

        if (value)
            digest_add_text(&digest, value);
    }
    for (const trace_t *it = suite->traces; it < suite->traces + suite->count; it++)
        digest_add_text(&digest, it->name);
    digest_add_text(&digest, column ? column : "");

    fingerprint_t print = digest_finish(digest);
    const char *course = settings->course.file ? path_name(settings->course.file) : "";

    return results_claim(settings->output, &(assignment_id_t){course, download, print.hex},
                         settings->force || settings->course.platform);
}

/* A shard locks only its own students, so that the other shards can run beside it. */
static bool lock_results(const run_t *run, const settings_t *settings)
{
    const class_t *class = &run->class;
    strings_t part = {0};

    if (!settings->course.shard)
        return results_lock(settings->output, NULL);
    for (size_t i = 0; i < class->roster.count; i++)
        if (is_in_shard(run, i))
            strings_add(&part, class->roster.students[i].folder);
    return results_lock(settings->output, &part);
}

/* Finds the students, and claims the folder of results. No submission may read either. */
static bool prepare_folders(run_t *run, const char *input, const settings_t *settings,
                            const suite_t *suite)
{
    if (!files_are_safe(settings) || !find_students(&run->class, input, settings))
        return false;
    if (!read_instructors_files(&run->class, settings) || !lock_results(run, settings))
        return false;
    if (!claim_results(input, settings, suite) || !nothing_is_forgotten(settings))
        return false;
    sandbox_conceal(input);
    sandbox_conceal(settings->output);
    if (settings->course.hidden_traces)
        sandbox_conceal(settings->course.hidden_traces);
    if (settings->course.secret)
        sandbox_conceal(settings->course.secret);
    return true;
}

/* Feedback should name each trace as it is in the student's own kit. */
static void name_as_in_handout(suite_t *suite)
{
    for (trace_t *trace = suite->traces; trace < suite->traces + suite->count; trace++)
        trace_rename(trace, path_join("traces", trace->name));
}

bool grade_class(const char *download, const settings_t *settings, suite_t *suite)
{
    run_t run = {0};
    const char *secret;

    if (!read_shard(settings->course.shard, &run) || !secret_read(&settings->course, &secret))
        return false;
    if (!hidden_add_traces(suite, &settings->course, secret, settings->machine.heap))
        return false;
    if (settings->course.starter && !allocator_open(&(allocator_t){0}, settings->course.starter))
        return fail("--starter: %s", fail_message());
    if (!prepare_folders(&run, download, settings, suite))
        return false;
    name_as_in_handout(suite);
    if (!grading_open(&run.class.grading, settings, suite, secret))
        return false;
    return mark_everyone(&run);
}
