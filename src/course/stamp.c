/* Writes and checks the stamp by which an unchanged submission is not graded again. */
#include "course/stamp.h"

#include <assert.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/memory.h"
#include "judge/word_size.h"

#define STAMP ".graded"

/* A stamp's lines. The seal covers the others, and the files of results. */
enum {
    SEAL,
    SIZES,
    STATUS,
    PASSES,
    BITS,
    UTILIZATION,
    SPEED_RATIO,
    SCORE,
    GRADE,
    BOUNDED,
    LINE_COUNT
};

digest_t stamp_key(const grading_t *grading, const student_t *student, const mark_t *mark)
{
    const char *const facts[] = {student->name, student->id, mark->late ? "late" : "", mark->file,
                                 mark->note};
    digest_t digest = grading->identity;

    for (size_t i = 0; i < COUNT(facts); i++)
        digest_add_text(&digest, facts[i] ? facts[i] : "");
    return digest;
}

/*
 * Only the compiler knows which headers it reads, so the allocator is built, which the cache makes
 * quick. A file that did not compile is thereby tried again.
 */
static bool add_build(digest_t *key, const allocator_t *allocator, const machine_t *machine,
                      unsigned bits)
{
    build_t build;
    bool built = build_for_checking(&build, allocator, machine, bits);
    bool is_known = built || build.unsupported;

    digest_add_text(key, built ? build.fingerprint.hex : "unsupported");
    build_free(&build);
    return is_known;
}

/* Fingerprints the key, the builds, the row and the results. Fails for a fault of the machine. */
static bool make_seal(fingerprint_t *seal, const char *folder, digest_t key, const strings_t *lines,
                      const allocator_t *allocator, const machine_t *machine)
{
    SCOPED char *json = path_join(folder, "result.json");
    SCOPED char *feedback = path_join(folder, "feedback.txt");
    SCOPED_STRINGS strings_t sizes = {0};

    assert(lines->count == LINE_COUNT);
    strings_split(&sizes, lines->items[SIZES], " ");
    for (size_t i = 0; i < sizes.count; i++)
        if (!add_build(&key, allocator, machine, text_equal(sizes.items[i], "32") ? 32 : 64))
            return false;
    for (size_t i = SIZES; i < LINE_COUNT; i++)
        digest_add_text(&key, lines->items[i]);
    digest_add_file(&key, json);
    digest_add_text(&key, path_is_file(feedback) ? "feedback" : ""); /* staff may add to it */
    *seal = digest_finish(key);
    return true;
}

bool stamp_recall(const char *folder, digest_t key, const machine_t *machine,
                  const allocator_t *allocator, mark_t *mark)
{
    SCOPED char *path = path_join(folder, STAMP), *text = file_read(path, BUFSIZ, NULL);
    SCOPED_STRINGS strings_t lines = {0};
    fingerprint_t seal;

    if (!text)
        return false;
    strings_split(&lines, text, "\n");
    if (lines.count != LINE_COUNT)
        return false;
    if (!make_seal(&seal, folder, key, &lines, allocator, machine))
        return false;
    if (!text_equal(seal.hex, lines.items[SEAL]))
        return false;
    snprintf(mark->status, sizeof mark->status, "%s", lines.items[STATUS]);
    mark->passes = strtod(lines.items[PASSES], NULL);
    mark->bits = strtod(lines.items[BITS], NULL);
    mark->utilization = strtod(lines.items[UTILIZATION], NULL);
    mark->speed_ratio = strtod(lines.items[SPEED_RATIO], NULL);
    mark->score = strtod(lines.items[SCORE], NULL);
    mark->grade = strtod(lines.items[GRADE], NULL);
    if (text_equal(lines.items[BOUNDED], "bounded"))
        mark_set_bounded(mark);
    mark->reused = true;
    return true;
}

bool stamp_write(const char *folder, digest_t key, const result_t *result, const mark_t *mark)
{
    const double figures[] = {mark->passes,      mark->bits,  mark->utilization,
                              mark->speed_ratio, mark->score, mark->grade};
    SCOPED char *path = path_join(folder, STAMP);
    SCOPED_STRINGS strings_t lines = {0};
    fingerprint_t seal;

    strings_add(&lines, "");
    if (result->both_sizes)
        strings_add(&lines, "32 64");
    else
        strings_addf(&lines, "%u", result->build.bits);
    strings_add(&lines, mark->status);
    for (size_t i = 0; i < COUNT(figures); i++)
        strings_addf(&lines, "%a", figures[i]);
    strings_add(&lines, mark->bounded ? "bounded" : "unbounded");
    if (!make_seal(&seal, folder, key, &lines, result->allocator, result->machine))
        return true; /* the results are sound, and will only be made again */

    SCOPED char *rest = strings_join(&lines, "\n");
    SCOPED char *text = text_format("%s%s\n", seal.hex, rest);

    return file_write_text(path, text);
}

bool stamp_remove(const char *folder)
{
    SCOPED_STRINGS strings_t names = {0};

    if (!folder_list(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        SCOPED char *path = path_join(folder, names.items[i]);

        if (!text_equal(names.items[i], STAMP) && !output_is_draft(names.items[i]))
            continue;
        if (remove(path) != 0)
            return fail_errno("cannot remove %s", path);
    }
    return true;
}
