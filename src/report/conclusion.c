/* Where the points went, the grade, and the lines that scripts read. */
#include "report/conclusion.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/table.h"
#include "measure/score.h"

/* Says whether space or speed cost more points, and on which trace. */
static void print_greatest_loss(const result_t *result, FILE *stream)
{
    double space = points_missed(result, MEASURE_UTILIZATION);
    double speed = points_missed(result, MEASURE_SPEED);

    if (speed_is_forfeit(result)) {
        space += speed;
        speed = 0;
    }

    measure_t measure = space >= speed ? MEASURE_UTILIZATION : MEASURE_SPEED;
    const job_result_t *worst = costliest_trace(result, measure);

    if (fmax(space, speed) < 0.05)
        return;
    fprintf(stream, "%s cost the most: %.1f points", space >= speed ? "Utilization" : "Speed",
            fmax(space, speed));
    if (worst && result->count > 1) {
        char *name = text_defuse(text_copy(worst->job.name));

        fprintf(stream, ", %.1f of them on %s",
                points_lost(result, (size_t)(worst - result->jobs), measure), name);
    }
    fprintf(stream, ". %s cost %.1f.%s\n", space >= speed ? "Speed" : "Utilization",
            fmin(space, speed), result->build.foreign ? "" : " `mdriver profile` says why.");
}

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

/* Autolab puts quotes around any word before a colon, even in a string. So colons are escaped. */
static void open_autolab_line(const char *problem, FILE *stream)
{
    char *name = NULL;
    FILE *quoted = text_stream(&name);

    json_string(quoted, problem);
    fclose(quoted);
    fputs("{\"scores\": {", stream);
    for (const char *at = name; *at; at++) {
        if (*at == ':')
            fputs("\\u003a", stream);
        else
            fputc(*at, stream);
    }
}

void report_autolab_no_score(const char *problem, FILE *stream)
{
    open_autolab_line(problem, stream);
    fputs(": null}}\n", stream);
}

void report_autolab(const result_t *result, const char *problem, FILE *stream)
{
    double grade = or_zero(result->grade);

    open_autolab_line(problem, stream);
    fprintf(stream, ": %.1f}, \"scoreboard\": [%.1f, %.0f, %.0f, %.1f]}\n", grade, grade,
            or_zero(result->deduction), or_zero(result->scoreboard_speed / 1000),
            or_zero(100 * result->utilization));
}

static void print_grade(const result_t *result, bool has_course, FILE *stream)
{
    uint64_t correctness = result->scoring->correctness_points;
    uint64_t performance = result->scoring->performance_points;
    double earned = (double)performance * result->score / 100;

    if (!isnan(result->grade) && (has_course || correctness || performance != 100))
        fprintf(stream, "Grade = %.2f (%zu of %zu traces) + %.2f (performance) = %.2f/%.0f\n",
                fabs(result->grade - earned), result->passes, result->passes + result->failures,
                earned, result->grade, (double)(correctness + performance));
}

static void print_cmus_terms(const result_t *result, FILE *stream)
{
    if (result->scoring->preset != PRESET_CMU)
        return;
    if (text_equal(result->scoring->reference, CMU_REFERENCE))
        fputs("The built-in " CMU_REFERENCE " stands in for CMU's reference allocator.\n", stream);
    if (result->deduction > 0)
        fprintf(stream, "%s bytes of globals, where %d are free, take %.0f off the index.\n",
                text_count(result->global_bytes).text, CMU_FREE_GLOBALS, result->deduction);
}

static void print_limits_on_speed(const result_t *result, FILE *stream)
{
    if (speed_is_forfeit(result))
        fprintf(
            stream,
            "Speed earns nothing until utilization reaches the floor of the course's range, %s.\n",
            result->scoring->utilization_range);
    if (result->is_bounded)
        fprintf(stream,
                "The work meter gives %.1f points for speed and the clock %.1f. The meter may lead "
                "by at most %d, so speed earns %.1f.\n",
                speed_points(result), clock_points(result), BOUND_POINTS, result->speed_points);
}

void report_conclusion(const result_t *result, const settings_t *settings, FILE *stream)
{
    double score = or_zero(result->score);
    char *line = NULL;
    bool is_partial = result->failures && score > 0;

    if (is_partial)
        fprintf(stream, "Terminated with %zu errors, each of which costs its trace's share\n",
                result->failures);
    if (result->failures && !is_partial) {
        line = text_format("Terminated with %zu errors", result->failures);
    } else if (isnan(result->score)) {
        line = text_format("Valid on %zu of %zu traces", result->passes, result->count);
    } else {
        if (result->progress)
            fputs(result->progress, stream);
        print_limits_on_speed(result, stream);
        if (!is_partial)
            print_greatest_loss(result, stream);
        print_cmus_terms(result, stream);
        line = text_format("Perf index = %.0f (util) + %.0f (thru) = %.0f/100",
                           result->utilization_points, result->speed_points, score);
    }
    print_grade(result, settings->course.file != NULL, stream);
    print_styled(stream, result->failures ? BAD : BOLD, line);
    fputc('\n', stream);
    if (settings->report.summary)
        fprintf(stream, "correct:%zu\nperfidx:%.0f\n", result->passes, score);
    if (settings->report.autolab)
        report_autolab(result, settings->course.problem, stream);
}
