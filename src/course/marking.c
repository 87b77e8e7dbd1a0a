/*
 * A student's folder ends with a stamp: the fingerprint of all that the results came from, and the
 * row. It is removed first and written last, so results without one are made again.
 */
#include "course/marking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "course/hidden.h"
#include "course/submission.h"
#include "judge/judge.h"
#include "judge/score.h"

#define STAMP ".graded"

static bool recall(const char *folder, fingerprint_t key, mark_t *mark)
{
    SCOPED char *path = path_join(folder, STAMP), *text = file_read(path, BUFSIZ, NULL);
    SCOPED char *json = path_join(folder, "result.json"),
                *words = path_join(folder, "feedback.txt");
    SCOPED_STRINGS strings_t fields = {0};
    double *const figures[] = {&mark->passes,      &mark->bits,  &mark->utilization,
                               &mark->speed_ratio, &mark->score, &mark->grade};

    strings_split(&fields, text ? text : "", "\n");
    if (fields.count != 2 + COUNT(figures) || !text_equal(fields.items[0], key.hex) ||
        !path_is_file(json) || !path_is_file(words))
        return false;
    snprintf(mark->status, sizeof mark->status, "%s", fields.items[1]);
    for (size_t i = 0; i < COUNT(figures); i++)
        *figures[i] = strtod(fields.items[2 + i], NULL);
    return mark->reused = true;
}

static bool stamp(const char *folder, fingerprint_t key, const mark_t *mark)
{
    SCOPED char *path = path_join(folder, STAMP);
    SCOPED char *text =
        text_format("%s\n%s\n%a\n%a\n%a\n%a\n%a\n%a\n", key.hex, mark->status, mark->passes,
                    mark->bits, mark->utilization, mark->speed_ratio, mark->score, mark->grade);

    return file_write_text(path, text);
}

/* Removes the stamp, and the drafts that a killed run may have left. */
static bool unstamp(const char *folder)
{
    SCOPED_STRINGS strings_t names = {0};

    if (!folder_list(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        SCOPED char *path = path_join(folder, names.items[i]);

        if ((text_equal(names.items[i], STAMP) || output_is_draft(names.items[i])) &&
            remove(path) != 0)
            return fail_errno("cannot remove %s", path);
    }
    return true;
}

static fingerprint_t key_for(const exam_t *exam, const student_t *student, const mark_t *mark,
                             const allocator_t *allocator)
{
    const char *const facts[] = {student->name, student->id, mark->late ? "late" : "", mark->file,
                                 mark->note};
    digest_t digest = exam->identity;

    for (size_t i = 0; i < COUNT(facts); i++)
        digest_add_text(&digest, facts[i] ? facts[i] : "");
    sources_digest(&allocator->sources, &digest);
    return digest_finish(digest);
}

static void judge(result_t *result, mark_t *mark)
{
    if (!judge_check(result, 1) || !judge_speed(result) || !judge_diagnose(result, 1)) {
        mark_set_status(mark, STATUS_ERROR, NAN);
        mark_add_note(mark, fail_message());
        result->allocator = NULL;
        return;
    }
    hidden_conceal(result);
    score(result);

    const trace_result_t *failure = first_failure(result);

    mark_set_status(mark, verdict_name(failure ? failure->verdict : VERDICT_VALID), result->grade);
    mark->passes = (double)result->passes;
    mark->bits = result->build.bits;
    mark->utilization = result->utilization;
    mark->speed_ratio = result->speed_ratio;
    mark->score = result->score;
    mark->untried_32_bits = result->untried_32_bits && failure;
    if (mark->untried_32_bits)
        mark_add_note(mark, "not tried at 32 bits");
}

static bool mark_afresh(const exam_t *exam, const student_t *student, const char *folder,
                        const allocator_t *allocator, mark_t *mark)
{
    fingerprint_t key = key_for(exam, student, mark, allocator);
    result_t result;

    result_start(&result, allocator->name ? allocator : NULL, exam->settings, exam->suite);
    if (allocator->name)
        judge(&result, mark);

    bool erred = text_equal(mark->status, STATUS_ERROR);
    bool written = feedback_write(folder, student, mark, &result) &&
                   (erred || mark->untried_32_bits || stamp(folder, key, mark));

    if (written && !erred && exam->settings->platform)
        feedback_for_platform(mark, &result, stdout);
    result_free(&result);
    return written;
}

bool mark_student(const exam_t *exam, const student_t *student, mark_t *mark)
{
    SCOPED char *folder = path_join(exam->settings->output, student->folder);
    allocator_t allocator = {0};

    *mark = (mark_t){0};

    bool done = folder_make(folder) && submission_open(student, folder, &allocator, mark);

    if (done && (exam->settings->platform || !allocator.name ||
                 !recall(folder, key_for(exam, student, mark, &allocator), mark)))
        done = unstamp(folder) && mark_afresh(exam, student, folder, &allocator, mark);
    allocator_free(&allocator);
    return done;
}
