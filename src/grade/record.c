/*
 *     the seal
 *     bits, both_sizes, timed_with_care, global_bytes, the report's length, the placements
 *     for each trace: verdict, utilization, seconds, reference_seconds, clock_seconds
 *     the report, and then the JSON
 */
#include "grade/grade_private.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "judge/judge.h"
#include "report/report.h"
#include "settings/settings.h"

#define RECORD ".graded"

enum { MAX_RECORD_BYTES = 64 << 20 };

static record_t *record_start(const grading_t *grading)
{
    record_t *record = allocate(1, sizeof *record);

    record->figures = result_start(NULL, &grading->settings->machine, &grading->settings->scoring);
    result_add_traces(&record->figures, grading->suite);
    return record;
}

record_t *record_of(const grading_t *grading, const result_t *result)
{
    record_t *record = record_start(grading);
    settings_t settings = *grading->settings;
    FILE *report = text_stream(&record->report);

    settings.course.in_handout = true;
    report_findings(result, &settings, "./mdriver", report);
    fclose(report);

    json_t json = {text_stream(&record->json), .depth = 1, .after_value = true};

    report_json_findings(result, &json);
    fclose(json.stream);
    record->placements = placements_of(result);
    record->figures.build.bits = result->build.bits;
    record->figures.both_sizes = result->both_sizes;
    record->figures.timed_with_care = result->timed_with_care;
    record->figures.global_bytes = result->global_bytes;
    for (size_t i = 0; i < result->count; i++) {
        const job_result_t *from = &result->jobs[i];
        job_result_t *to = &record->figures.jobs[i];

        to->verdict = from->verdict;
        to->utilization = from->utilization;
        to->seconds = from->seconds;
        to->reference_seconds = from->reference_seconds;
        to->clock_seconds = from->clock_seconds;
    }
    return record;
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
    return is_known;
}

/* Over the settings, the traces, the builds and the record's text. Fails for a machine's fault. */
static bool make_seal(fingerprint_t *seal, const grading_t *grading, const result_t *figures,
                      const allocator_t *allocator, const char *text)
{
    digest_t key = grading->identity;

    for (unsigned bits = 32; bits <= 64; bits += 32)
        if ((figures->both_sizes || figures->build.bits == bits) &&
            !add_build(&key, allocator, figures->machine, bits))
            return false;
    digest_add_text(&key, text);
    *seal = digest_finish(key);
    return true;
}

static char *text_of(const record_t *record)
{
    const result_t *figures = &record->figures;
    char *text;
    FILE *stream = text_stream(&text);

    fprintf(stream, "%u %d %d %" PRIu64 " %zu %s\n", figures->build.bits, figures->both_sizes,
            figures->timed_with_care, figures->global_bytes, strlen(record->report),
            record->placements.hex);
    for (const job_result_t *it = figures->jobs; it < figures->jobs + figures->count; it++)
        fprintf(stream, "%d %a %a %a %a\n", it->verdict, it->utilization, it->seconds,
                it->reference_seconds, it->clock_seconds);
    fprintf(stream, "%s%s", record->report, record->json);
    fclose(stream);
    return text;
}

bool record_write(const char *folder, const grading_t *grading, const record_t *record,
                  const allocator_t *allocator)
{
    char *path = path_join(folder, RECORD), *text = text_of(record);
    fingerprint_t seal;

    if (!make_seal(&seal, grading, &record->figures, allocator, text))
        return true; /* the results are sound, and will only be made again */

    char *sealed = text_format("%s\n%s", seal.hex, text);

    return file_write_text(path, sealed);
}

/* Moves *text past a line, and returns its words. */
static strings_t next_words(const char **text)
{
    char *line = text_next_line(text);
    strings_t words = {0};

    strings_split(&words, line, " ");
    return words;
}

static bool parse_trace(job_result_t *trace, const char **text)
{
    strings_t words = next_words(text);
    uint64_t verdict;

    if (words.count != 5 || !text_to_number(words.items[0], &verdict) || verdict > VERDICT_SKIPPED)
        return false;
    trace->verdict = (verdict_t)verdict;
    trace->utilization = strtod(words.items[1], NULL);
    trace->seconds = strtod(words.items[2], NULL);
    trace->reference_seconds = strtod(words.items[3], NULL);
    trace->clock_seconds = strtod(words.items[4], NULL);
    return true;
}

static bool parse(record_t *record, const char *text)
{
    strings_t words = next_words(&text);
    result_t *figures = &record->figures;
    uint64_t length;

    if (words.count < 5 || !text_to_number(words.items[3], &figures->global_bytes) ||
        !text_to_number(words.items[4], &length))
        return false;
    figures->build.bits = text_equal(words.items[0], "32") ? 32 : 64;
    figures->both_sizes = text_equal(words.items[1], "1");
    figures->timed_with_care = text_equal(words.items[2], "1");
    if (words.count > 5)
        snprintf(record->placements.hex, sizeof record->placements.hex, "%s", words.items[5]);
    for (size_t i = 0; i < figures->count; i++)
        if (!parse_trace(&figures->jobs[i], &text))
            return false;
    if (length > strlen(text) || text[length] != ',') /* where the JSON starts */
        return false;
    record->report = text_part(text, (size_t)length);
    record->json = text_copy(text + length);
    return true;
}

record_t *record_copy(const grading_t *grading, const record_t *record)
{
    record_t *copy = record_start(grading);
    char *text = text_of(record);

    parse(copy, text);
    score(&copy->figures);
    release(text);
    return copy;
}

record_t *record_read(const char *folder, const grading_t *grading, const allocator_t *allocator,
                      bool *current)
{
    char *path = path_join(folder, RECORD), *whole = file_read(path, MAX_RECORD_BYTES, NULL);
    const char *text = whole ? whole : "";
    char *old_seal = text_next_line(&text);
    record_t *record = record_start(grading);
    const result_t *figures = &record->figures;
    fingerprint_t seal;

    *current = false;
    if (!parse(record, text))
        return NULL;

    /* Other ranges may bring the clock's bound near, where a quick timing was once enough. */
    if (make_seal(&seal, grading, figures, allocator, text) && text_equal(seal.hex, old_seal))
        *current = figures->timed_with_care || !bound_is_near(figures);
    return record;
}

bool record_exists(const char *folder)
{
    char *path = path_join(folder, RECORD);

    return path_is_file(path);
}

bool record_remove(const char *folder)
{
    strings_t names = {0};

    if (!folder_list(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        char *path = path_join(folder, names.items[i]);

        if (!text_equal(names.items[i], RECORD) && !output_is_draft(names.items[i]))
            continue;
        if (remove(path) != 0)
            return fail_errno("cannot remove %s", path);
    }
    return true;
}
