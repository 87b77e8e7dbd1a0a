/* Adds up the traces' tallies, and asks addr2line whose line each place in the code is. */
#include "profile/hotspots.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/paths.h"
#include "judge/describe.h"
#include "measure/score.h"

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
        place_t *place = &places[tally_slot(tallies->tallies[i].code)];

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

/* The text at "folder/mm.c:57", with no spaces around it; or NULL. */
static char *text_at(const sources_t *sources, const char *source)
{
    char *file = text_copy(source);
    char *colon = strrchr(file, ':');
    uint64_t number;

    if (!colon || !text_to_number(colon + 1, &number))
        return NULL;
    *colon = '\0';
    for (const source_t *it = sources->files; it < sources->files + sources->count; it++) {
        const char *rest = it->text;

        if (!text_equal(path_name(it->name), path_name(file)))
            continue;
        for (uint64_t i = 1; i < number && *rest; i++)
            text_next_line(&rest);

        char *line = text_next_line(&rest);

        return text_copy(text_trim(line));
    }
    return NULL;
}

/* Finds the hotspot of a line, or with no source of a function. A new one has no share. */
static hotspot_t *hotspot_at(hotspots_t *list, const char *source, const char *function)
{
    for (hotspot_t *it = list->items; it && it < list->items + list->count; it++)
        if (source ? text_equal(it->source, source) : text_equal(it->function, function))
            return it;
    list->items = grow(list->items, list->count, sizeof *list->items);
    list->items[list->count] =
        (hotspot_t){.source = source ? text_copy(source) : NULL, .function = text_copy(function)};
    return &list->items[list->count++];
}

static size_t lines_in(const hotspots_t *lines, const char *function)
{
    size_t count = 0;

    for (size_t i = 0; i < lines->count; i++)
        if (text_equal(lines->items[i].function, function))
            count++;
    return count;
}

/*
 * Each address is followed by its frames, innermost first: a function, and then a place. Its share
 * goes to the innermost of the allocator's. But given the lines that this finds, as `inner`, it
 * passes over inlined functions of one line: an accessor only happens to start its caller's work.
 */
static hotspots_t read_frames(const strings_t *output, const place_t *places,
                              const allocator_t *allocator, const hotspots_t *inner)
{
    hotspots_t lines = {0};
    double share = 0;

    for (size_t i = 0; i + 1 < output->count; i++) {
        if (text_starts(output->items[i], "0x")) {
            share = places[tally_slot(strtoull(output->items[i], NULL, 16))].share;
            continue;
        }

        const char *function = output->items[i++];
        char *source = describe_place(allocator, output->items[i]);
        bool is_inlined = i + 1 < output->count && !text_starts(output->items[i + 1], "0x");

        if (!source || share == 0 || (inner && is_inlined && lines_in(inner, function) <= 1))
            continue;
        hotspot_at(&lines, source, function)->share += share;
        share = 0;
    }
    return lines;
}

static int largest_first(const void *a, const void *b)
{
    const hotspot_t *first = a, *second = b;

    if (first->share != second->share)
        return first->share < second->share ? 1 : -1;
    return first->source ? strcmp(first->source, second->source)
                         : strcmp(first->function, second->function);
}

static void sort(hotspots_t *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, largest_first);
}

bool hotspots_find(hotspots_t *lines, const result_t *result, const build_t *metered,
                   const tallies_t *tallies)
{
    place_t *places = add_up(result, tallies);
    strings_t command = {0};
    strings_t frames = {0};
    char *entry = path_folder(metered->worker);
    outcome_t outcome;

    strings_split(&command, "addr2line --addresses --functions --inlines -e", " ");
    strings_add(&command, metered->worker);
    strings_add(&command, "0x0"); /* with no address, it would read them from its input */
    for (size_t i = 0; i < TALLY_COUNT; i++)
        if (places[i].share > 0)
            strings_addf(&command, "0x%" PRIx64, places[i].code);

    bool ran = tool_run(&command, entry, NULL, &outcome);
    char *output = outcome.output;

    if (ran) {
        strings_split(&frames, output, "\n");

        hotspots_t inner = read_frames(&frames, places, result->allocator, NULL);

        *lines = read_frames(&frames, places, result->allocator, &inner);
    }
    for (size_t i = 0; i < lines->count; i++)
        lines->items[i].text = text_at(&result->allocator->sources, lines->items[i].source);
    sort(lines);
    return ran;
}

hotspots_t hotspots_by_function(const hotspots_t *lines)
{
    hotspots_t functions = {0};

    for (size_t i = 0; i < lines->count; i++)
        hotspot_at(&functions, NULL, lines->items[i].function)->share += lines->items[i].share;
    sort(&functions);
    return functions;
}
