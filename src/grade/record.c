/*
 *     the seal
 *     bits, both_sizes, the checker's share, global_bytes, the report's length, the habits
 *     for each trace: verdict, utilization, seconds, reference_seconds
 *         and, unless its twins agree, a word for what they say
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

static const char *const TWINS_WORDS[] = {
    [TWINS_AGREE] = "", [TWINS_COUNT] = "twins-count", [TWINS_FAIL] = "twins-fail"};

record_t *record_of(const grading_t *grading, const result_t *result)
{
    record_t *record = allocate(1, sizeof *record);
    settings_t settings = *grading->settings;
    FILE *report = text_stream(&record->report);

    settings.course.in_handout = true;
    report_findings(result, &settings, "./mdriver", report);
    fclose(report);

    json_t json = {text_stream(&record->json), .depth = 1, .after_value = true};

    report_json_findings(result, &json);
    fclose(json.stream);
    record->card = scorecard_of(result);
    record->bits = result->build.bits;
    record->both_sizes = result->both_sizes;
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
static bool make_seal(fingerprint_t *seal, const grading_t *grading, const record_t *record,
                      const allocator_t *allocator, const char *text)
{
    digest_t key = grading->identity;

    for (unsigned bits = 32; bits <= 64; bits += 32)
        if ((record->both_sizes || record->bits == bits) &&
            !add_build(&key, allocator, &grading->settings->machine, bits))
            return false;
    digest_add_text(&key, text);
    *seal = digest_finish(key);
    return true;
}

static char *text_of(const record_t *record)
{
    const scorecard_t *card = &record->card;
    char *text;
    FILE *stream = text_stream(&text);

    fprintf(stream, "%u %d %a %" PRIu64 " %zu %s\n", record->bits, record->both_sizes,
            card->checker_share, card->global_bytes, strlen(record->report),
            habits_text(&record->habits));
    for (const figures_t *it = card->rows; it < card->rows + card->count; it++)
        fprintf(stream, "%d %a %a %a %s\n", it->verdict, it->utilization, it->seconds,
                it->reference_seconds, TWINS_WORDS[it->twins_say]);
    fprintf(stream, "%s%s", record->report, record->json);
    fclose(stream);
    return text;
}

bool record_write(const char *folder, const grading_t *grading, const record_t *record,
                  const allocator_t *allocator)
{
    char *path = path_join(folder, RECORD), *text = text_of(record);
    fingerprint_t seal;

    if (!make_seal(&seal, grading, record, allocator, text))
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

static bool parse_trace(figures_t *trace, const char **text)
{
    strings_t words = next_words(text);
    uint64_t verdict;

    for (twins_say_t say = TWINS_COUNT; say <= TWINS_FAIL; say++)
        if (strings_contain(&words, TWINS_WORDS[say]))
            trace->twins_say = say;
    if (words.count < 4 || !text_to_number(words.items[0], &verdict) || verdict >= VERDICT_COUNT)
        return false;
    trace->verdict = (verdict_t)verdict;
    trace->utilization = strtod(words.items[1], NULL);
    trace->seconds = strtod(words.items[2], NULL);
    trace->reference_seconds = strtod(words.items[3], NULL);
    return true;
}

static bool parse(record_t *record, const char *text)
{
    strings_t words = next_words(&text);
    scorecard_t *card = &record->card;
    uint64_t length;

    if (words.count < 5 || !text_to_number(words.items[3], &card->global_bytes) ||
        !text_to_number(words.items[4], &length))
        return false;
    record->bits = text_equal(words.items[0], "32") ? 32 : 64;
    record->both_sizes = text_equal(words.items[1], "1");
    if (text_starts(words.items[2], "0x")) /* any other word is none */
        card->checker_share = strtod(words.items[2], NULL);
    if (words.count > 5)
        habits_read(&record->habits, words.items[5]);
    for (size_t i = 0; i < card->count; i++)
        if (!parse_trace(&card->rows[i], &text))
            return false;
    if (length > strlen(text) || text[length] != ',') /* where the JSON starts */
        return false;
    record->report = text_part(text, (size_t)length);
    record->json = text_copy(text + length);
    return true;
}

/* A record with a row for each of the course's traces, and no figures yet. */
static record_t *record_start(const grading_t *grading)
{
    record_t *record = allocate(1, sizeof *record);
    result_t blank = result_start(NULL, &grading->settings->machine, &grading->settings->scoring);

    result_add_jobs(&blank, &grading->jobs);
    record->card = scorecard_of(&blank);
    return record;
}

record_t *record_copy(const record_t *record)
{
    record_t *copy = allocate(1, sizeof *copy);

    *copy = *record;
    copy->card = scorecard_copy(&record->card);
    copy->score.card = copy->card;
    copy->report = text_copy(record->report);
    copy->json = text_copy(record->json);
    return copy;
}

/* A file that scored 0 was not timed. Under `on-failure = partial`, it has to be. */
static bool lacks_speed(const scorecard_t *card)
{
    if (card->scoring->on_failure == ON_FAILURE_ZERO)
        return false;
    for (const figures_t *it = card->rows; it < card->rows + card->count; it++)
        if (it->verdict == VERDICT_VALID && it->counts[MEASURE_SPEED] && isnan(it->seconds) &&
            !job_is_giant(&it->job))
            return true;
    return false;
}

record_t *record_read(const char *folder, const grading_t *grading, const allocator_t *allocator,
                      bool *current)
{
    char *path = path_join(folder, RECORD), *whole = file_read(path, MAX_RECORD_BYTES, NULL);
    const char *text = whole ? whole : "";
    char *old_seal = text_next_line(&text);
    record_t *record = record_start(grading);
    fingerprint_t seal;

    *current = false;
    if (!parse(record, text))
        return NULL;

    *current = make_seal(&seal, grading, record, allocator, text) &&
               text_equal(seal.hex, old_seal) && !lacks_speed(&record->card);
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
