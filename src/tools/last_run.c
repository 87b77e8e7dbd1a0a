/*
 * A record is a few lines of text: what was run, the file's fingerprint, and each trace's figures.
 * It is named by two digits of the first, so there are never more than 256.
 */
#include "tools/tools.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "judge/judge.h"
#include "settings/settings.h"
#include "trace/trace.h"

enum { KEY_LINE, VERSION_LINE, FIRST_FIGURES };
enum { MOST_RECORD_BYTES = 64 << 10, TRACES_NAMED = 3 };

#define LEAST_POINTS 0.05 /* that show in a report */

/* All that two runs must share, to be compared. */
static fingerprint_t key_of(const result_t *result, const settings_t *settings)
{
    const sources_t *sources = &result->allocator->sources;
    digest_t digest = digest_start();

    digest_add_text(&digest, sources->folder);
    digest_add_text(&digest, sources->files[0].name);
    digest_add_text(&digest, result->build.compiler);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        char *value = SETTINGS[i].graded ? setting_show(&SETTINGS[i], settings) : NULL;

        digest_add_text(&digest, value ? value : "");
    }
    for (size_t i = 0; i < result->count; i++) {
        const trace_t *trace = result->jobs[i].job.trace;

        digest_add(&digest, &trace->weight, sizeof trace->weight);
        digest_add(&digest, trace->ops, trace->op_count * sizeof *trace->ops);
    }
    return digest_finish(digest);
}

static char *last_run_of(const result_t *result, const settings_t *settings)
{
    digest_t version = digest_start();

    sources_digest(&result->allocator->sources, &version);

    char *text = text_format("%s\n%s\n", key_of(result, settings).hex, digest_finish(version).hex);

    for (size_t i = 0; i < result->count; i++)
        text_append(&text, "%a %a\n", result->jobs[i].utilization,
                    job_speed_ratio(&result->jobs[i]));
    return text;
}

/* The score that the record's figures would get now. */
static score_t recall(const score_t *now, const strings_t *lines)
{
    scorecard_t card = scorecard_copy(&now->card);

    for (size_t i = 0; i < card.count; i++) {
        figures_t *row = &card.rows[i];
        char *rest;

        row->utilization = strtod(lines->items[FIRST_FIGURES + i], &rest);
        row->seconds = row->reference_seconds / strtod(rest, NULL);
    }
    return score_of(card);
}

/* Two versions of one file. */
typedef struct {
    const score_t *before, *after;
    bool is_timed; /* by the clock, which is noisy */
} versions_t;

/*
 * Whether a factor between two mean speeds could be chance. On a busy machine, a trace's speed
 * ratio moves by a half from run to run, and the mean of many by a tenth.
 */
static bool is_noise(const versions_t *versions, double factor, double traces)
{
    return versions->is_timed && fabs(log(factor)) < 0.06 + 0.4 / sqrt(traces);
}

static double timed_traces(const scorecard_t *card)
{
    double count = 0;

    for (size_t i = 0; i < card->count; i++)
        if (!isnan(speed_ratio_of(&card->rows[i])))
            count++;
    return count;
}

static void append_trace(char **text, const figures_t *was, const figures_t *is, double points,
                         bool with_speed)
{
    bool with_space = was->utilization != is->utilization;

    text_append(text, "  %+5.1f  %s:", points, is->job.name);
    if (with_space)
        text_append(text, " utilization %.1f%% to %.1f%%", 100 * was->utilization,
                    100 * is->utilization);
    if (with_speed)
        text_append(text, "%s speed %.2fx to %.2fx", with_space ? "," : "", speed_ratio_of(was),
                    speed_ratio_of(is));
    text_append(text, "\n");
}

static bool speed_moved(const versions_t *versions, size_t trace)
{
    double factor = speed_ratio_of(&versions->after->card.rows[trace]) /
                    speed_ratio_of(&versions->before->card.rows[trace]);

    return !isnan(factor) && fabs(factor - 1) > 0.02 && !is_noise(versions, factor, 1);
}

static void append_greatest_moves(char **text, const versions_t *versions, bool with_speed)
{
    const scorecard_t *before = &versions->before->card, *after = &versions->after->card;
    double *points = allocate(after->count, sizeof *points);

    for (size_t i = 0; i < after->count; i++) {
        points[i] = points_between(before, after, i, MEASURE_UTILIZATION);
        if (with_speed && speed_moved(versions, i))
            points[i] += points_between(before, after, i, MEASURE_SPEED);
        points[i] = course_points(after->scoring, points[i]);
    }
    for (size_t named = 0; named < TRACES_NAMED; named++) {
        size_t most = 0;

        for (size_t i = 1; i < after->count; i++)
            if (fabs(points[i]) > fabs(points[most]))
                most = i;
        if (fabs(points[most]) < LEAST_POINTS)
            break;
        append_trace(text, &before->rows[most], &after->rows[most], points[most],
                     with_speed && speed_moved(versions, most));
        points[most] = 0;
    }
}

static char *describe_move(const versions_t *versions, const char *name)
{
    const score_t *before = versions->before, *after = versions->after;
    bool is_real =
        !is_noise(versions, after->speed_ratio / before->speed_ratio, timed_traces(&after->card));
    double space = after->utilization_points - before->utilization_points;
    double speed = is_real ? points_earned(&after->card, MEASURE_SPEED) - before->speed_points : 0;
    char *text = text_format("Since the last version of %s: ", name);

    space = course_points(after->card.scoring, space);
    speed = course_points(after->card.scoring, speed);
    if (fabs(space) < LEAST_POINTS && fabs(speed) < LEAST_POINTS)
        text_append(&text, "no change%s.\n", is_real ? "" : " beyond timing noise");
    else if (is_real)
        text_append(&text, "%+.1f points (utilization %+.1f, speed %+.1f).\n", space + speed, space,
                    speed);
    else
        text_append(&text, "%+.1f points, from utilization. Speed is within timing noise.\n",
                    space);
    if (after->card.count > 1)
        append_greatest_moves(&text, versions, is_real);
    return text_defuse(text);
}

static char *compare_records(const result_t *result, const char *old_record, const char *new_record)
{
    strings_t was = {0};
    strings_t is = {0};

    strings_split(&was, old_record, "\n");
    strings_split(&is, new_record, "\n");
    if (was.count != is.count || !text_equal(was.items[KEY_LINE], is.items[KEY_LINE]))
        return NULL;
    if (text_equal(was.items[VERSION_LINE], is.items[VERSION_LINE]))
        return NULL;

    score_t before = recall(&result->score, &was);
    versions_t versions = {&before, &result->score, result->machine->meter == METER_TIME};

    return isfinite(before.index) ? describe_move(&versions, result->allocator->name) : NULL;
}

char *compare_with_last_run(const result_t *result, const settings_t *settings)
{
    char *folder = path_of_user("XDG_STATE_HOME", ".local/state");

    if (!folder || result->score.failures || isnan(result->score.index) || result->build.foreign)
        return NULL;

    char *record = last_run_of(result, settings);
    char *path = text_format("%s/%.2s", folder, record);
    char *old_record = file_read(path, MOST_RECORD_BYTES, NULL);

    if (strlen(record) < MOST_RECORD_BYTES && folder_make(folder))
        file_write_text(path, record); /* a score does not depend on being remembered */
    return old_record ? compare_records(result, old_record, record) : NULL;
}
