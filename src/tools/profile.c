/* mdriver profile: why a valid allocator loses points. */
#include "tools/tools_private.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "config.h"
#include "diagnose/diagnose.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "report/report.h"
#include "run/run.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- Hot spots ---- */

/* Adds up the traces' tallies, and asks addr2line whose line each place in the code is. */

/* What one trace's replay counted. */
typedef struct {
    work_tally_t *tallies; /* those that have any work */
    size_t count;
} tallies_t;

typedef struct {
    uint64_t code;
    double share;
} place_t;

static void add_trace(place_t *places, const tallies_t *tallies, double weight)
{
    double total = 0;

    for (size_t i = 0; i < tallies->count; i++)
        total += (double)tallies->tallies[i].work;
    for (size_t i = 0; i < tallies->count; i++) {
        place_t *place = &places[TALLY_SLOT(tallies->tallies[i].code)];

        place->code = tallies->tallies[i].code;
        place->share += weight * (double)tallies->tallies[i].work / total;
    }
}

/* Each trace has the same weight, as it has in the score. */
static place_t *add_up(const result_t *result, const tallies_t *tallies)
{
    place_t *places = allocate(TALLY_COUNT, sizeof *places);
    double counted = 0;

    for (size_t i = 0; i < result->count; i++)
        if (tallies[i].count && counts_for(result, &result->jobs[i], MEASURE_SPEED))
            counted++;
    for (size_t i = 0; i < result->count; i++)
        if (tallies[i].count && counts_for(result, &result->jobs[i], MEASURE_SPEED))
            add_trace(places, &tallies[i], 1 / counted);
    return places;
}

/* The text of a line, with no spaces around it; or NULL. */
static char *text_at(const sources_t *sources, const frame_t *place)
{
    for (const source_t *it = sources->files; it < sources->files + sources->count; it++) {
        const char *rest = it->text;

        if (!text_equal(path_name(it->name), path_name(place->file)))
            continue;
        for (unsigned line = 1; line < place->line && *rest; line++)
            text_next_line(&rest);
        return text_trim(text_next_line(&rest));
    }
    return NULL;
}

/* Finds the hotspot of a line, or with no file of a function. A new one has no share. */
static hotspot_t *hotspot_at(hotspots_t *list, frame_t place)
{
    for (size_t i = 0; i < list->count; i++) {
        const frame_t *known = &list->items[i].place;

        if (place.file ? same_line(known, &place) : text_equal(known->function, place.function))
            return &list->items[i];
    }
    list->items = grow(list->items, list->count, sizeof *list->items);
    list->items[list->count] = (hotspot_t){.place = place};
    return &list->items[list->count++];
}

/* An inlined function of one line, such as an accessor, only happens to start its caller's work. */
static bool is_accessor(const code_place_t *place, size_t frame, const sources_t *sources)
{
    const char *text = text_at(sources, &place->stack.frames[frame]);

    return place->is_inlined[frame] && text &&
           (text_starts(text, "return ") || (strchr(text, '{') && text_ends(text, "}")));
}

static void add_share(hotspots_t *lines, const code_place_t *place, double share,
                      const sources_t *sources)
{
    size_t frame = 0;

    while (frame + 1 < place->stack.count && is_accessor(place, frame, sources))
        frame++;
    if (frame < place->stack.count)
        hotspot_at(lines, place->stack.frames[frame])->share += share;
}

static int largest_first(const void *a, const void *b)
{
    const hotspot_t *first = a, *second = b;

    if (first->share != second->share)
        return first->share < second->share ? 1 : -1;
    if (!first->place.file)
        return strcmp(first->place.function, second->place.function);
    return strcmp(describe_line(&first->place).text, describe_line(&second->place).text);
}

static void sort(hotspots_t *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, largest_first);
}

/* `tallies` has one for each trace of the result, from the `metered` build. */
static bool hotspots_find(hotspots_t *lines, const result_t *result, const build_t *metered,
                          const tallies_t *tallies)
{
    place_t *places = add_up(result, tallies);
    uint64_t *codes = allocate(TALLY_COUNT, sizeof *codes);
    size_t count = 0;

    for (size_t i = 0; i < TALLY_COUNT; i++)
        if (places[i].share > 0)
            codes[count++] = places[i].code;

    const code_place_t *located = locate_code(metered, codes, count);

    if (!located)
        return false;
    for (size_t i = 0; i < count; i++)
        add_share(lines, &located[i], places[TALLY_SLOT(codes[i])].share,
                  &result->allocator->sources);
    for (size_t i = 0; i < lines->count; i++)
        lines->items[i].text = text_at(&result->allocator->sources, &lines->items[i].place);
    sort(lines);
    return true;
}

static hotspots_t hotspots_by_function(const hotspots_t *lines)
{
    hotspots_t functions = {0};

    for (size_t i = 0; i < lines->count; i++)
        hotspot_at(&functions, (frame_t){.function = lines->items[i].place.function})->share +=
            lines->items[i].share;
    sort(&functions);
    return functions;
}

/* ---- The study ---- */

/* Replays each trace on a metered build for the work, and on a watched one for the space. */

enum { PROFILE_WALK_BUDGET = 2000000 }; /* for each trace: some hundreds of walks */

typedef struct {
    profile_t *profile;
    result_t *result;
    build_t metered, watched;
    tallies_t *tallies;
    history_t *histories;
} study_t;

/* A replay that fails leaves the trace with no work, and the result with a note. */
static bool count_work(study_t *study, size_t index)
{
    job_result_t *trace = &study->result->jobs[index];
    tallies_t *tallies = &study->tallies[index];
    worker_t worker = {.plan = plan_for(study->result, trace)};

    worker.plan.build = &study->metered;
    worker.plan.extras.tallying = true;

    bool ran = replay(&worker, PASS_CHECKED);

    if (ran && worker.status.end == END_FINISHED) {
        trace->work = worker.status.work;
        trace->worst_call = worker.status.worst_call;
        study->profile->traces[index].worst_op = (size_t)worker.status.worst_op;
        for (size_t i = 0; i < TALLY_COUNT; i++) {
            if (!worker.shared.tallies[i].work)
                continue;
            tallies->tallies = grow(tallies->tallies, tallies->count, sizeof(work_tally_t));
            tallies->tallies[tallies->count++] = worker.shared.tallies[i];
        }
    }
    worker_close(&worker);
    return ran;
}

/* Only a watched build shows the visits, but the rest can do without it. */
static bool follow_heap(study_t *study, size_t index)
{
    enum { HOLES_FOR_AN_OP = 2, SPARE_HOLES = 1 << 16 };
    const job_result_t *trace = &study->result->jobs[index];
    history_t *history = &study->histories[index];
    size_t length = trace->job.length;
    history_plan_t recording = {
        &study->watched, {0, length}, PROFILE_WALK_BUDGET, HOLES_FOR_AN_OP * length + SPARE_HOLES};

    if (study->watched.worker && result_can_walk(study->result) &&
        !history_record(history, study->result, trace, &recording))
        return false;
    if (history->done == length)
        return true;
    recording.build = &study->result->build;
    return history_record(history, study->result, trace, &recording);
}

static bool study_trace(void *context, size_t index)
{
    study_t *study = context;

    if (study->result->jobs[index].verdict != VERDICT_VALID)
        return true;
    if (study->metered.worker && !count_work(study, index))
        return false;
    progress_step("profiling");
    return follow_heap(study, index);
}

static double mean_of(visits_t visits)
{
    return visits.blocks ? (double)visits.blocks / (double)visits.calls : NAN;
}

static void find_waste(const study_t *study)
{
    const result_t *result = study->result;
    profile_t *profile = study->profile;
    waste_t *wastes = allocate(result->count, sizeof *wastes);

    profile->shape.align = result->machine->align;
    for (size_t i = 0; i < result->count; i++)
        shape_learn(&profile->shape, &study->histories[i]);
    for (size_t i = 0; i < result->count; i++) {
        const trace_t *trace = result->jobs[i].job.trace;
        const history_t *history = &study->histories[i];

        profile->traces[i].malloc_visits = mean_of(history->malloc_visits);
        profile->traces[i].free_visits = mean_of(history->free_visits);
        profile->traces[i].ceiling =
            trace_stats(trace, profile->shape.align, profile->shape.overhead).best_utilization;
        if (history->done == trace->op_count)
            wastes[i] = waste_of(trace, history, &profile->shape);
    }
    profile->findings = findings_of(result, wastes);
}

static bool find_work(const study_t *study)
{
    result_t *result = study->result;
    profile_t *profile = study->profile;

    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->verdict == VERDICT_VALID && !it->work) {
            strings_addf(&result->notes,
                         "Its work is not shown, since it does not get through %s when "
                         "it is built to be counted. `mdriver --meter work` says why.",
                         it->job.name);
            return true;
        }
    }
    if (!measure_speed(result))
        return false;
    if (!hotspots_find(&profile->lines, result, &study->metered, study->tallies))
        return false;
    profile->functions = hotspots_by_function(&profile->lines);
    return true;
}

static bool inquire(study_t *study, size_t threads)
{
    result_t *result = study->result;
    unsigned bits = result->build.bits;

    if (!build_worker(&study->metered, result->allocator, result->machine, bits, FLAVOUR_METERED))
        return false;
    if (!build_worker(&study->watched, result->allocator, result->machine, bits, FLAVOUR_WATCHED))
        return false;
    if (!parallel_for(result->count, threads, study_trace, study))
        return false;
    if (study->watched.worker && !find_warnings(result, &study->watched, threads))
        return false;
    if (!find_work(study))
        return false;
    result->score = score_of(scorecard_of(result));
    find_waste(study);
    return true;
}

bool profile_make(profile_t *profile, result_t *result, size_t threads)
{
    study_t study = {.profile = profile,
                     .result = result,
                     .tallies = allocate(result->count, sizeof *study.tallies),
                     .histories = allocate(result->count, sizeof *study.histories)};

    *profile = (profile_t){.traces = allocate(result->count, sizeof *profile->traces)};
    progress_begin("profiling", result->count);

    bool made = inquire(&study, threads);

    progress_end();
    return made;
}

/* ---- The report ---- */

/* Prints the costlier of work and space first, and then how much is left to gain. */

enum { LINES_SHOWN = 5, FUNCTIONS_SHOWN = 4, FINDINGS_SHOWN = 4, CEILINGS_IN_A_ROW = 3 };

enum { LONG_SEARCH = 20 }; /* blocks */

#define LEAST_UTILIZATION 0.002 /* of a finding that is shown */

typedef struct {
    const profile_t *profile;
    const result_t *result;
    bool everything;
    FILE *stream;
} page_t;

static size_t shown(const page_t *page, size_t count, size_t most)
{
    return page->everything ? count : (size_t)smaller_of(count, most);
}

static bool is_scored(const result_t *result, size_t trace, measure_t measure)
{
    return result->jobs[trace].verdict == VERDICT_VALID &&
           counts_for(result, &result->jobs[trace], measure);
}

static double loss_by(const result_t *result, measure_t measure)
{
    return course_points(result->scoring, points_missed(&result->score, measure));
}

static void print_hotspots(const page_t *page)
{
    const hotspots_t *lines = &page->profile->lines, *functions = &page->profile->functions;
    table_t table = {0};
    char *list = NULL;

    table_headings(&table, ">  share|line|in|text");
    table_end_row(&table);
    for (size_t i = 0; i < shown(page, lines->count, LINES_SHOWN); i++) {
        const hotspot_t *line = &lines->items[i];

        table_number(&table, 100 * line->share, 1, "%");
        table_text(&table, PLAIN, "%s:%u", path_name(line->place.file), line->place.line);
        table_text(&table, PLAIN, "%s()", line->place.function);
        table_text(&table, PLAIN, "%.64s", line->text ? line->text : "");
    }
    table_print(&table, page->stream);
    for (size_t i = 0; i < shown(page, functions->count, FUNCTIONS_SHOWN); i++)
        text_append(&list, "%s%s() %.0f%%", i ? ", " : "", functions->items[i].place.function,
                    100 * functions->items[i].share);
    report_line(page->stream, PLAIN, "  By function: %s.", list);
}

/* Such as "; a malloc visits 12.5 blocks, and a free 2.0". What is unknown is left out. */
static void append_visits(char **line, double by_malloc, double by_free)
{
    if (!isnan(by_malloc))
        text_append(line, " A malloc visits %.1f blocks", by_malloc);
    if (!isnan(by_malloc) && !isnan(by_free))
        text_append(line, ", and a free %.1f", by_free);
    if (!isnan(by_malloc))
        text_append(line, ".");
}

static void print_mean_visits(const page_t *page)
{
    double sums[2] = {0}, counts[2] = {0};
    char *line = NULL;

    for (size_t i = 0; i < page->result->count; i++) {
        const trace_profile_t *trace = &page->profile->traces[i];
        const double visits[2] = {trace->malloc_visits, trace->free_visits};

        for (size_t call = 0; call < 2; call++) {
            if (is_scored(page->result, i, MEASURE_SPEED) && !isnan(visits[call])) {
                sums[call] += visits[call];
                counts[call]++;
            }
        }
    }
    append_visits(&line, sums[0] / counts[0], sums[1] / counts[1]);
    if (fmax(sums[0] / counts[0], sums[1] / counts[1]) > LONG_SEARCH)
        text_append(
            &line,
            " Try shorter lists: of the free blocks alone, then segregated ones, or a tree.");
    else if (loss_by(page->result, MEASURE_SPEED) >= 0.05)
        text_append(&line, " Try running the first line above less often, or making it cheaper.");
    if (line)
        report_line(page->stream, PLAIN, " %s", line);
}

static void print_worst_cases(const page_t *page)
{
    const result_t *result = page->result;
    size_t costliest = costliest_trace(&result->score.card, MEASURE_SPEED);
    const job_result_t *slowest = &result->jobs[costliest], *worst = result->jobs;

    for (size_t i = 0; i < result->count; i++)
        if (result->jobs[i].worst_call > worst->worst_call)
            worst = &result->jobs[i];
    if (costliest < result->count && result->count > 1) {
        const trace_profile_t *trace = &page->profile->traces[costliest];
        char *line = text_format("  It matters most on %s, at %.0f units an op.", slowest->job.name,
                                 (double)slowest->work / (double)slowest->job.length);

        append_visits(&line, trace->malloc_visits, trace->free_visits);
        report_line(page->stream, PLAIN, "%s", line);
    }

    size_t op = page->profile->traces[worst - result->jobs].worst_op;

    report_line(page->stream, PLAIN, "  The worst call is op %s of %s (%s), at %s units.",
                text_count(op + 1).text, worst->job.name, describe_op(worst->job.trace, op).text,
                text_count(worst->worst_call).text);
}

/* Under the meter, it is the very mean that is scored. */
static double work_for_an_op(const result_t *result)
{
    double work = 0, ops = 0;

    if (result->machine->meter == METER_WORK)
        return LAB_WORK_PER_SECOND / result->score.ops_per_second;
    for (size_t i = 0; i < result->count; i++) {
        if (is_scored(result, i, MEASURE_SPEED)) {
            work += (double)result->jobs[i].work;
            ops += (double)result->jobs[i].job.length;
        }
    }
    return work / ops;
}

static void print_work(const page_t *page)
{
    const result_t *result = page->result;

    if (!page->profile->lines.count)
        return;
    report_line(page->stream, BOLD,
                "\nWhere the work goes: %.0f units of work for each op, which costs %.1f points",
                work_for_an_op(result), loss_by(result, MEASURE_SPEED));
    print_hotspots(page);
    print_mean_visits(page);
    print_worst_cases(page);
}

static void print_space(const page_t *page)
{
    const findings_t *findings = &page->profile->findings;
    const result_t *result = page->result;

    report_line(page->stream, BOLD, "\nWhere the space goes: %.1f%% utilization costs %.1f points",
                100 * result->score.utilization, loss_by(result, MEASURE_UTILIZATION));
    for (size_t i = 0; i < shown(page, findings->count, FINDINGS_SHOWN); i++) {
        const finding_t *it = &findings->items[i];

        if (it->utilization < LEAST_UTILIZATION && !page->everything)
            break;
        report_line(page->stream, PLAIN, "  %4.1f  %s. Try %s.", it->points, it->message,
                    it->remedy);
        report_line(page->stream, FAINT, "        %s, op %s: %s.", it->trace->job.name,
                    text_count(it->op + 1).text, it->example);
    }
    if (!result_can_walk(result))
        fputs(
            "  Its blocks could not be read from the heap, so headers and padding count as gaps.\n"
            "  An mm_walk would tell them apart; see mm.h.\n",
            page->stream);
}

static void print_ceilings(const page_t *page)
{
    const result_t *result = page->result;
    const block_shape_t *shape = &page->profile->shape;
    table_t table = {0};
    double sum = 0, count = 0;

    for (size_t i = 0; i < smaller_of(result->count, CEILINGS_IN_A_ROW); i++)
        table_headings(&table, "  trace|>has|>ceiling");
    table_end_row(&table);
    for (size_t i = 0; i < result->count; i++) {
        if (!is_scored(result, i, MEASURE_UTILIZATION))
            continue;
        table_text(&table, PLAIN, "  %s", result->jobs[i].job.name);
        table_number(&table, 100 * result->jobs[i].utilization, 0, "%");
        table_number(&table, 100 * page->profile->traces[i].ceiling, 0, "%");
        sum += page->profile->traces[i].ceiling;
        count++;
    }
    if (table.count % table.columns)
        table_end_row(&table);
    report_line(page->stream, BOLD,
                "\nWhen to stop: with %u-byte alignment and %u bytes of tags a block, the ceiling "
                "is %.1f%%",
                (unsigned)shape->align, (unsigned)shape->overhead, 100 * sum / count);
    table_print(&table, page->stream);
}

void profile_text(const profile_t *profile, const result_t *result, bool everything, FILE *stream)
{
    page_t page = {profile, result, everything, stream};
    bool work_first = points_missed(&result->score, MEASURE_SPEED) >
                      points_missed(&result->score, MEASURE_UTILIZATION);

    if (isnan(result->score.index))
        report_line(stream, PLAIN, "%s:", result->allocator->name);
    else
        report_line(stream, PLAIN, "%s: %.1f points, with its speed %s", result->allocator->name,
                    result->score.grade,
                    result->machine->meter == METER_WORK ? "counted by the work meter"
                                                         : "timed by the clock");
    if (work_first)
        print_work(&page);
    print_space(&page);
    if (!work_first)
        print_work(&page);
    print_ceilings(&page);
    report_warnings(result, stream);
    for (size_t i = 0; i < result->notes.count; i++)
        report_line(stream, PLAIN, "%s", result->notes.items[i]);
}

static void write_hotspots(const char *key, const hotspots_t *hotspots, json_t *json)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < hotspots->count; i++) {
        const hotspot_t *it = &hotspots->items[i];

        json_open(json, NULL, '{');
        if (it->place.file) {
            json_text(json, "source", describe_line(&it->place).text);
            json_text(json, "text", it->text);
        }
        json_text(json, "function", it->place.function);
        json_number(json, "share", it->share);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_finding(const finding_t *finding, json_t *json)
{
    json_open(json, NULL, '{');
    json_text(json, "kind", finding->kind);
    json_text(json, "message", finding->message);
    json_number(json, "points", finding->points);
    json_text(json, "remedy", finding->remedy);
    json_text(json, "trace", finding->trace->job.name);
    json_integer(json, "op", finding->op + 1);
    json_text(json, "example", finding->example);
    json_close(json, '}');
}

void profile_json(const profile_t *profile, const result_t *result, json_t *json)
{
    write_hotspots("lines", &profile->lines, json);
    write_hotspots("functions", &profile->functions, json);
    json_open(json, "findings", '[');
    for (size_t i = 0; i < profile->findings.count; i++)
        write_finding(&profile->findings.items[i], json);
    json_close(json, ']');
    json_open(json, "profiles", '[');
    for (size_t i = 0; i < result->count; i++) {
        json_open(json, NULL, '{');
        json_text(json, "trace", result->jobs[i].job.name);
        json_number(json, "ceiling", profile->traces[i].ceiling);
        json_number(json, "malloc_visits", profile->traces[i].malloc_visits);
        json_number(json, "free_visits", profile->traces[i].free_visits);
        json_integer(json, "worst_op", profile->traces[i].worst_op + 1);
        json_close(json, '}');
    }
    json_close(json, ']');
}
