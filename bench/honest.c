/*
 * Usage: honest SEEDS TRACES SETTING=VALUE...
 *
 * Measures an allocator once, and then tries it on twins with that many secrets. Prints how often
 * they changed its result, and the most rounds that they took. Nothing is audited, which is what
 * makes this quicker than grading it as often.
 */
#include <string.h>

#include "evaluate/evaluate.h"

static bool read_settings(settings_t *settings, char **words)
{
    assignments_t assignments = {0};

    for (; *words; words++) {
        char *value = *words;
        const setting_t *setting = setting_named(strsep(&value, "="));

        if (!setting || !value)
            return fail("%s is not SETTING=VALUE", *words);
        assignments_add(&assignments, setting, value);
    }
    return settings_make(settings, &assignments);
}

static bool try_secrets(const result_t *measured, uint64_t seeds)
{
    unsigned changed = 0, most_rounds = 0;

    for (uint64_t seed = 0; seed < seeds; seed++) {
        OWN_ARENA;
        result_t result = *measured;

        result.jobs = allocate(result.count, sizeof *result.jobs);
        memcpy(result.jobs, measured->jobs, result.count * sizeof *result.jobs);
        if (!try_twins(&result, text_count(seed).text))
            return false;

        scorecard_t card = scorecard_of(&result);

        if (row_where_twins(&card, TWINS_COUNT) || row_where_twins(&card, TWINS_FAIL))
            changed++;
        if (result.twin_rounds > most_rounds)
            most_rounds = result.twin_rounds;
    }
    printf("%u %u\n", changed, most_rounds);
    return true;
}

static bool run(int argc, char **argv)
{
    uint64_t seeds;
    settings_t settings = {0};
    suite_t suite = {0};
    allocator_t allocator;

    if (argc < 3 || !text_to_number(argv[1], &seeds))
        return fail("usage: honest SEEDS TRACES SETTING=VALUE...");
    if (!suite_add(&suite, argv[2]) || !read_settings(&settings, argv + 3))
        return false;
    if (!allocator_open(&allocator, settings.mm) || !allocator_tune(&allocator, &settings))
        return false;

    result_t result = result_start(&allocator, &settings.machine, &settings.scoring);

    result_add_traces(&result, &suite);
    if (!evaluate_one(&result, &(steps_t){.measure = measure_speed, .threads = 1}))
        return false;
    if (result.score.passes == 0)
        return fail("%s passes no trace", allocator.name);
    return try_secrets(&result, seeds);
}

int main(int argc, char **argv)
{
    if (run(argc, argv))
        return 0;
    print_line(stderr, "honest: %s", fail_message());
    return 2;
}
