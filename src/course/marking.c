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

static void judge(result_t *result, mark_t *mark)
{
    steps_t steps = {.measure = measure_speed, .diagnose = true, .threads = 1};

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
    result_t result =
        result_start(allocator->name ? allocator : NULL, &settings->machine, &settings->scoring);

    result_add_traces(&result, grading->suite);
    if (allocator->name)
        judge(&result, mark);

    bool erred = text_equal(mark->status, STATUS_ERROR);
    bool written = feedback_write(folder, student, mark, &result, settings) &&
                   (!result.allocator || stamp_write(folder, key, &result, mark));

    if (written && !erred && settings->course.platform)
        feedback_for_platform(mark, &result, settings, stdout);
    result_free(&result);
    return written;
}

bool mark_student(const grading_t *grading, const student_t *student, mark_t *mark)
{
    SCOPED char *folder = path_join(grading->settings->output, student->folder);
    allocator_t allocator = {0};

    *mark = (mark_t){0};

    bool done = folder_make(folder) && submission_open(student, folder, &allocator, mark);

    if (done && allocator.name)
        done = allocator_tune(&allocator, grading->settings);
    if (done &&
        (grading->settings->course.platform || !allocator.name ||
         !stamp_recall(folder, stamp_key(grading, student, mark), grading, &allocator, mark)))
        done = stamp_remove(folder) && mark_afresh(grading, student, folder, &allocator, mark);
    allocator_free(&allocator);
    return done;
}
