/* Opens a submission, evaluates it unless its results stand already, and writes them. */
#include "course/marking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "course/feedback.h"
#include "course/hidden.h"
#include "course/similar.h"
#include "course/submission.h"
#include "measure/speed.h"
#include "pipeline/evaluate.h"
#include "source/dialect.h"
#include "source/policies.h"
#include "source/team.h"
#include "source/tokens.h"

/* Returns the record; or NULL, for a fault of the machine, which leaves no grade. */
static record_t *judge(const grading_t *grading, const allocator_t *allocator, mark_t *mark)
{
    const settings_t *settings = grading->settings;
    steps_t steps = {.measure = measure_speed, .diagnose = true, .story = true, .threads = 1};
    result_t result = result_start(allocator, &settings->machine, &settings->scoring);
    record_t *record = NULL;

    result.wants_placements = true;
    result_add_traces(&result, grading->suite);
    if (evaluate_one(&result, &steps) && had_every_chance(&result)) {
        hidden_conceal(&result);
        record = record_of(grading, &result);
    } else {
        mark_set_status(mark, STATUS_ERROR, NAN);
        mark_add_note(mark, fail_message());
    }
    return record;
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

static bool mark_allocator(const grading_t *grading, const char *folder, allocator_t *allocator,
                           judging_t judging, mark_t *mark)
{
    if (!allocator_tune(allocator, grading->settings))
        return false;
    if (judging != JUDGE_AFRESH && recall(grading, folder, allocator, judging, mark))
        return true;
    if (!record_remove(folder))
        return false;

    record_t *record = judge(grading, allocator, mark);

    if (!record)
        return true;
    mark_take_record(mark, record);
    return record_write(folder, grading, record, allocator);
}

/* Applies the adjustment, and writes what the student is told. */
static bool publish(const grading_t *grading, const student_t *student, mark_t *mark)
{
    const settings_t *settings = grading->settings;
    char *folder = path_join(settings->output, student->folder);

    mark->earned = mark->grade;
    mark->grade = adjusted_grade(&student->adjustment, mark->earned);
    if (mark->lateness == LATENESS_UNKNOWN && student->person && mark->file)
        mark->lateness = student->person->lateness;
    if (student->doubt)
        mark_add_note(mark, student->doubt);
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
        tokens = tokens_of(source_code(allocator->sources.files[0].text));
    if (mark->options.count > 1 && (is_broken || is_hollow)) {
        mark_add_note(mark, text_format("%s gets %s, and another may have been meant", mark->file,
                                        mark->status));
        mark_set_status(mark, STATUS_HELD, NAN);
        mark->record = NULL;
    } else if (mark->is_only_c_file && (is_hollow || is_broken) &&
               strings_contain(&tokens, "main") && !dialect_defines_malloc(&tokens)) {
        mark_add_note(mark, text_format("%s is a program, and no allocator", mark->file));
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
    bool done = folder_make(folder) &&
                submission_open(student, folder, settings->machine.confined, &allocator, mark);

    if (done && allocator.name) {
        mark->team = team_ids(allocator.sources.files[0].text);
        done = mark_allocator(grading, folder, &allocator, judging, mark);
    } else if (done) {
        done = record_remove(folder);
    }
    withhold_if_doubtful(&allocator, mark);
    if (done && !settings->course.platform && !mark->is_stale)
        done = lay_out_sources(folder, &allocator);
    if (!done)
        return false;
    return publish(grading, student, mark);
}

/* Copies all that the mark points to into the arena that is in use. */
static void keep_mark(const grading_t *grading, mark_t *mark)
{
    mark_t old = *mark;

    mark->file = old.file ? text_copy(old.file) : NULL;
    mark->note = old.note ? text_copy(old.note) : NULL;
    mark->record = old.record ? record_copy(grading, old.record) : NULL;
    mark->team = mark->options = (strings_t){0};
    strings_add_all(&mark->team, &old.team);
    strings_add_all(&mark->options, &old.options);
}

bool mark_student(const grading_t *grading, const student_t *student, judging_t judging,
                  mark_t *mark)
{
    arena_t *classes = arena_in_use();
    OWN_ARENA;
    bool done = open_and_mark(grading, student, judging, mark);

    arena_use(classes);
    keep_mark(grading, mark);
    return done;
}

bool mark_absent(const grading_t *grading, const student_t *student, mark_t *mark)
{
    mark_set_status(mark, STATUS_MISSING, NAN);
    if (!mark->note)
        mark_add_note(mark, "no upload was matched to this student");
    return publish(grading, student, mark);
}

bool mark_partner(const grading_t *grading, const student_t *student, mark_t *mark,
                  const student_t *sender, const mark_t *senders)
{
    *mark = *senders;
    mark->note = text_format("in the team of %s", sender->folder);
    mark->grade = senders->earned;
    mark->is_partner = true;
    return publish(grading, student, mark);
}
