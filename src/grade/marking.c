/* One student, from the uploads to a row of the gradebook and a folder of results. */
#include "grade/grade_private.h"

#include <assert.h>
#include <string.h>

#include "diagnose/diagnose.h"
#include "evaluate/evaluate.h"

/* ---- The row ---- */

void mark_set_status(mark_t *mark, const char *status, double grade)
{
    assert(strlen(status) < sizeof mark->status);
    snprintf(mark->status, sizeof mark->status, "%s", status);
    mark->passes = mark->score = mark->grade = grade;
    mark->parts = (grade_parts_t){grade, grade, grade};
    mark->bits = mark->utilization = mark->speed_ratio = NAN;
}

void mark_add_note(mark_t *mark, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    text_append(&mark->note, "%s%s", mark->note ? "; " : "", text_format_list(pattern, arguments));
    va_end(arguments);
}

/* A bug that its author had no way to see, or a table that must not be left: a person can tell. */
static void hold_for_twins(mark_t *mark, const figures_t *row)
{
    mark_add_note(mark,
                  "it passes %s, but fails on every twin of it, which is that trace with small "
                  "changes. One is " TWINS "/%s. Apart from that, it earns %.2f",
                  row->job.name, row->job.trace->name, mark->grade);
    mark_set_status(mark, STATUS_HELD, NAN);
    mark->record = NULL;
    mark->options.count = 0;
    mark->needs_person = mark->fails_twins = true;
}

/* The rest of its result stands, for the feedback and the gradebook to show. */
static void hold_for_checker(mark_t *mark)
{
    mark_add_note(mark,
                  "`mdriver checker` gives no share for its checker. Apart from that, it is %s and "
                  "earns %.2f",
                  mark->status, mark->grade);
    snprintf(mark->status, sizeof mark->status, STATUS_HELD);
    mark->grade = NAN;
    mark->parts.checker = NAN;
    mark->options.count = 0;
    mark->needs_person = true;
}

/* Scores the record, which the mark then holds, and takes its figures. */
static void mark_take_record(mark_t *mark, record_t *record)
{
    const score_t *score = &record->score;
    verdict_t verdict = VERDICT_VALID;

    for (size_t i = 0; i < record->card.count && verdict == VERDICT_VALID; i++)
        if (verdict_is_failure(record->card.rows[i].verdict))
            verdict = record->card.rows[i].verdict;
    record->score = score_of(record->card);
    mark_set_status(mark, verdict_name(verdict), score->grade);
    mark->record = record;
    mark->passes = (double)score->passes;
    mark->bits = record->bits;
    mark->utilization = score->utilization;
    mark->speed_ratio = score->speed_ratio;
    mark->score = score->index;
    mark->parts = score->parts;
    if (row_in_doubt(score))
        hold_for_twins(mark, row_in_doubt(score));
    else if (row_where_twins(&score->card, TWINS_COUNT))
        mark_add_note(mark, "it does much worse on twins of the public traces, so theirs are the "
                            "figures that count");
    if (!mark->needs_person && score->passes > 0 && lacks_checker_share(&record->card))
        hold_for_checker(mark);
}

/* ---- The submission ---- */

/* One that cannot be read is left out, with a note. Fails only if the copy cannot be written. */
static bool copy_upload(const upload_t *upload, const char *folder, const char *name, mark_t *mark)
{
    size_t size;
    char *bytes = upload_read(upload->path, &size);

    if (bytes)
        return file_write(path_join(folder, name), bytes, size);
    mark_add_note(mark, "%s", fail_message());
    return true;
}

/* Copies a student's loose files into `folder`, under their own names, the chosen one as mm.c. */
static bool gather_files(const student_t *student, const choice_t *choice, const char *folder,
                         mark_t *mark)
{
    if (!folder_make(folder) || !copy_upload(choice->upload, folder, "mm.c", mark))
        return false;
    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count; it++)
        if (is_helper(student, choice, it) &&
            !copy_upload(it, folder, copy_of(it->name.file).original, mark))
            return false;
    return true;
}

/* Takes a snapshot of the file, and of what it needs from the folder `fence`. */
static void open_file(allocator_t *allocator, const char *path, const char *fence, mark_t *mark)
{
    if (!allocator_open_submission(allocator, path, fence)) {
        mark_add_note(mark, "%s", fail_message());
        *allocator = (allocator_t){0};
        return;
    }

    source_t *file = &allocator->sources.files[0];

    if (!text_ends(file->name, ".c")) /* a compiler goes by the name */
        text_append(&file->name, ".c");
    if (file->text[strspn(file->text, " \t\r\n")] == '\0') {
        mark_set_status(mark, STATUS_EMPTY, 0);
        *allocator = (allocator_t){0};
    }
}

/* Whether a loose file that came late is among those that the compiler gets. */
static bool has_late_helper(const student_t *student, const choice_t *choice,
                            const sources_t *sources)
{
    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count;
         it++) {
        const char *name = copy_of(it->name.file).original;

        if (it->name.lateness != LATE || !is_helper(student, choice, it))
            continue;
        for (size_t i = 0; i < sources->count; i++)
            if (text_equal(sources->files[i].name, name))
                return true;
    }
    return false;
}

/* A file in a folder is opened where it is, and loose ones are first gathered in `scratch`. */
static bool open_choice(const student_t *student, const choice_t *choice, const char *scratch,
                        allocator_t *allocator, mark_t *mark)
{
    char *copy = path_join(scratch, "mm.c");

    mark->file = text_copy(choice->shown);
    mark->lateness = choice->upload->name.lateness;
    if (choice->fence) {
        open_file(allocator, choice->path, choice->fence, mark);
        return true;
    }
    if (!gather_files(student, choice, scratch, mark))
        return false;
    if (path_is_file(copy))
        open_file(allocator, copy, scratch, mark);
    if (has_late_helper(student, choice, &allocator->sources))
        mark->lateness = LATE;
    return true;
}

/*
 * Leaves the allocator unopened, and says why in the mark, if there is nothing to judge. `folder`
 * is the student's own among the results. Fails only if that cannot be written.
 */
static bool submission_open(const student_t *student, const char *folder, const machine_t *machine,
                            allocator_t *allocator, mark_t *mark)
{
    /* What a row says if no allocator comes of its choice. */
    static const char *const statuses[] = {[CHOICE_MADE] = STATUS_UNREADABLE,
                                           [CHOICE_MISSING] = STATUS_MISSING,
                                           [CHOICE_UNREADABLE] = STATUS_UNREADABLE,
                                           [CHOICE_HELD] = STATUS_HELD,
                                           [CHOICE_TROUBLE] = STATUS_ERROR};
    char *scratch = path_join(folder, ".submission");

    folder_remove(scratch);

    choice_t choice = choose_file(student, scratch, machine);

    mark->note = strings_join(&choice.notes, "; ");
    mark_set_status(mark, statuses[choice.kind], NAN);
    for (size_t i = 0; i < student->upload_count; i++)
        if (mark->lateness != LATE)
            mark->lateness = student->uploads[i].name.lateness;
    mark->options = choice.options;
    mark->is_only_c_file = choice.is_only_c_file;

    bool written =
        choice.kind != CHOICE_MADE || open_choice(student, &choice, scratch, allocator, mark);

    folder_remove(scratch); /* the allocator holds a snapshot */
    return written;
}

/* ---- Sources and twins ---- */

/* Makes source/, in a student's results, hold the allocator's own files. It may be unopened. */
static bool lay_out_sources(const char *results, const allocator_t *allocator)
{
    strings_t names = {0}, present = {0};

    for (size_t i = 0; i < allocator->core_files; i++) {
        const source_t *file = &allocator->sources.files[i];
        char *name = path_join("source", i == 0 ? "mm.c" : path_name(file->name));

        if (!file->own || strings_contain(&names, name))
            continue;
        strings_add(&names, name);
        if (!results_update(results, name, file->text, file->size))
            return false;
    }
    folder_list(path_join(results, "source"), &present);
    for (size_t i = 0; i < present.count; i++) {
        char *name = path_join("source", present.items[i]);

        if (!strings_contain(&names, name) && !results_withdraw(results, name))
            return false;
    }
    return true;
}

/* Makes twins/, in a student's results, hold each twin that has had a say, and no other. */
static bool lay_out_twins(const char *results, const result_t *result)
{
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        char *name = path_join(TWINS, path_name(it->job.name));

        if (it->twin && !results_write_trace(results, name, it->twin))
            return false;
        if (!it->twin && !results_withdraw(results, name))
            return false;
    }
    return true;
}

/* ---- Marking ---- */

/* A file that passes next to nothing is not worth comparing, and a platform sees only one. */
static bool wants_habits(const result_t *result, const settings_t *settings)
{
    enum { FEWEST_OPS = 100 };
    size_t ops = 0;

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (it->verdict == VERDICT_VALID && it->job.kind == JOB_TRACE)
            ops += it->job.length;
    return ops >= FEWEST_OPS && !settings->course.platform;
}

/* A fault of the machine leaves no grade. Fails only if the results cannot be written. */
static bool judge(const grading_t *grading, const char *folder, const allocator_t *allocator,
                  mark_t *mark)
{
    const settings_t *settings = grading->settings;
    steps_t steps = {.measure = measure_speed,
                     .twins = true,
                     .secret = grading->secret,
                     .diagnose = true,
                     .threads = 1};
    result_t result = result_start(allocator, &settings->machine, &settings->scoring);
    habits_t habits = {0};

    result_add_jobs(&result, &grading->jobs);

    bool judged = evaluate_one(&result, &steps) && had_every_chance(&result);

    if (judged && wants_habits(&result, settings))
        judged = habits_find(&habits, &result.build, result.machine);
    if (!judged) {
        mark_set_status(mark, STATUS_ERROR, NAN);
        mark_add_note(mark, "%s", fail_message());
        return true;
    }
    hidden_conceal(&result);

    record_t *record = record_of(grading, &result);

    record->habits = habits;
    mark_take_record(mark, record);
    return lay_out_twins(folder, &result) && record_write(folder, grading, record, allocator);
}

/* Returns whether an earlier result, or the lack of one, is to stand. */
static bool recall(const grading_t *grading, const char *folder, const allocator_t *allocator,
                   judging_t judging, mark_t *mark)
{
    bool current;
    record_t *record = record_read(folder, grading, allocator, &current);

    if (!current && judging == JUDGE_IF_CHANGED)
        return false;
    if (record)
        mark_take_record(mark, record);
    else
        mark_set_status(mark, STATUS_UNGRADED, NAN);
    if (!current)
        mark_add_note(mark, record ? "out of date: grade without --only" : "grade without --only");
    mark->reused = current;
    mark->is_stale = record && !current;
    return true;
}

/* Judges the allocator, if it was opened, unless its result stands already. */
static bool mark_allocator(const grading_t *grading, const char *folder, allocator_t *allocator,
                           judging_t judging, mark_t *mark)
{
    if (!allocator->name)
        return record_remove(folder);
    allocator->family = family_of(&grading->settings->machine);
    mark->team = team_ids(allocator->sources.files[0].text);
    if (!allocator_tune(allocator, grading->settings))
        return false;
    if (judging != JUDGE_AFRESH && recall(grading, folder, allocator, judging, mark))
        return true;
    return record_remove(folder) && judge(grading, folder, allocator, mark);
}

bool mark_publish(const grading_t *grading, const student_t *student, mark_t *mark)
{
    const settings_t *settings = grading->settings;

    mark->earned = mark->grade;
    mark->grade = adjusted_grade(&student->adjustment, mark->earned);
    if (mark->lateness == LATENESS_UNKNOWN && student->person && mark->file)
        mark->lateness = student->person->lateness;
    if (student->doubt)
        mark_add_note(mark, "%s", student->doubt);

    OWN_ARENA; /* the mark is now whole */
    char *folder = path_join(settings->output, student->folder);

    if (text_equal(mark->status, STATUS_UNGRADED) || mark->is_stale) /* its old feedback stands */
        return true;
    if (student->upload_count == 0 && isnan(mark->grade) && record_exists(folder))
        return true; /* as does that of one whom an earlier run graded */
    if (!folder_make(folder) || !feedback_write(folder, student, mark, settings))
        return false;
    if (settings->course.platform && !text_equal(mark->status, STATUS_ERROR))
        feedback_for_platform(student, mark, grading, stdout);
    return true;
}

/*
 * A 0 is for a file that is known to be the student's allocator. One that cannot even start is not,
 * if it merely outranked another mm.c, or is their only C file and looks like a program.
 */
static void withhold_if_doubtful(const allocator_t *allocator, mark_t *mark)
{
    bool is_broken = text_equal(mark->status, verdict_name(VERDICT_COMPILE_ERROR));
    bool is_hollow =
        text_equal(mark->status, STATUS_EMPTY) ||
        (text_equal(mark->status, verdict_name(VERDICT_MISSING_FUNCTION)) && mark->passes == 0);
    strings_t tokens = {0};

    if (mark->is_only_c_file && allocator->name)
        tokens = tokens_of_source(allocator->sources.files[0].text);
    if (mark->options.count > 1 && (is_broken || is_hollow)) {
        mark_add_note(mark, "%s gets %s, and another may have been meant", mark->file,
                      mark->status);
        mark_set_status(mark, STATUS_HELD, NAN);
        mark->record = NULL;
    } else if (mark->is_only_c_file && allocator->name && (is_hollow || is_broken) &&
               strings_contain(&tokens, "main") &&
               !source_is_allocator(allocator->sources.files[0].text)) {
        mark_add_note(mark, "%s is a program, and no allocator", mark->file);
        mark_set_status(mark, STATUS_MISSING, NAN);
        mark->record = NULL;
        mark->options.count = 0;
    }
}

static bool open_and_mark(const grading_t *grading, const student_t *student, judging_t judging,
                          mark_t *mark)
{
    const settings_t *settings = grading->settings;
    char *folder = path_join(settings->output, student->folder);
    allocator_t allocator = {0};

    if (!folder_make(folder))
        return false;
    if (!submission_open(student, folder, &settings->machine, &allocator, mark))
        return false;
    if (!mark_allocator(grading, folder, &allocator, judging, mark))
        return false;
    withhold_if_doubtful(&allocator, mark);
    if (!settings->course.platform && !mark->is_stale && !lay_out_sources(folder, &allocator))
        return false;
    return mark_publish(grading, student, mark);
}

/* Copies all that the mark points to into the arena that is in use. */
static void keep_mark(mark_t *mark)
{
    mark_t old = *mark;

    mark->file = old.file ? text_copy(old.file) : NULL;
    mark->note = old.note ? text_copy(old.note) : NULL;
    mark->record = old.record ? record_copy(old.record) : NULL;
    mark->team = mark->options = (strings_t){0};
    strings_add_all(&mark->team, &old.team);
    strings_add_all(&mark->options, &old.options);
}

bool mark_student(const grading_t *grading, const student_t *student, judging_t judging,
                  mark_t *mark)
{
    arena_t *callers = arena_in_use();
    OWN_ARENA;
    bool marked = open_and_mark(grading, student, judging, mark);

    arena_use(callers);
    keep_mark(mark);
    return marked;
}
