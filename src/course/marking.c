/* Opens a submission, evaluates it unless its results stand already, and writes them. */
#include "course/marking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "course/feedback.h"
#include "course/hidden.h"
#include "course/stamp.h"
#include "course/submission.h"
#include "measure/speed.h"
#include "pipeline/evaluate.h"
#include "source/policies.h"

/* Where 32-bit programs could run, a file that might need them must not fail for want of them. */
static bool had_every_chance(const result_t *result)
{
#if defined(__x86_64__)
    if (result->untried_32_bits && first_failure(result))
        return fail("it fails at 64 bits, and this machine cannot build 32-bit programs. Install "
                    "gcc-multilib, or set bits = 64");
#endif
    (void)result;
    return true;
}

/* Evaluates the allocator and fills in the mark. A fault of the machine leaves no grade. */
static void judge(result_t *result, mark_t *mark)
{
    steps_t steps = {.measure = measure_speed, .diagnose = true, .story = true, .threads = 1};

    if (!evaluate_one(result, &steps) || !had_every_chance(result)) {
        mark_set_status(mark, STATUS_ERROR, NAN);
        mark_add_note(mark, fail_message());
        result->allocator = NULL;
        return;
    }
    hidden_conceal(result);

    const job_result_t *failure = first_failure(result);

    mark_set_status(mark, verdict_name(failure ? failure->verdict : VERDICT_VALID), result->grade);
    mark->passes = (double)result->passes;
    mark->bits = result->build.bits;
    mark->utilization = result->utilization;
    mark->speed_ratio = result->speed_ratio;
    mark->score = result->score;
    if (result->is_bounded)
        mark_set_bounded(mark);
}

static bool mark_afresh(const grading_t *grading, const student_t *student, const char *folder,
                        const allocator_t *allocator, mark_t *mark)
{
    digest_t key = stamp_key(grading, student, mark);
    const settings_t *settings = grading->settings;
    result_t result = result_start(NULL, &settings->machine, &settings->scoring);

    result_add_traces(&result, grading->suite);
    if (allocator->name) {
        result.allocator = allocator;
        judge(&result, mark);
    }

    bool erred = text_equal(mark->status, STATUS_ERROR);
    bool written = feedback_write(folder, student, mark, &result, settings);

    if (written && result.allocator)
        written = stamp_write(folder, key, &result, mark);
    if (written && !erred && settings->course.platform)
        feedback_for_platform(mark, &result, settings, stdout);
    result_free(&result);
    return written;
}

/* `allocator` stays unopened if the student has nothing to judge. */
static bool mark_submission(const grading_t *grading, const student_t *student,
                            allocator_t *allocator, mark_t *mark)
{
    const settings_t *settings = grading->settings;
    SCOPED char *folder = path_join(settings->output, student->folder);

    if (!folder_make(folder) || !submission_open(student, folder, allocator, mark))
        return false;
    if (allocator->name && !allocator_tune(allocator, settings))
        return false;
    if (allocator->name && !settings->course.platform) {
        digest_t key = stamp_key(grading, student, mark);

        if (stamp_recall(folder, key, &settings->machine, allocator, mark))
            return true;
    }
    if (!stamp_remove(folder))
        return false;
    return mark_afresh(grading, student, folder, allocator, mark);
}

bool mark_student(const grading_t *grading, const student_t *student, mark_t *mark)
{
    allocator_t allocator = {0};

    *mark = (mark_t){0};

    bool done = mark_submission(grading, student, &allocator, mark);

    allocator_free(&allocator);
    return done;
}
