/* Tests of the comparison with a file's last run, on times that are made up. */
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "judge/judge.h"
#include "settings/settings_private.h"
#include "tools/tools.h"
#include "unit.h"

/* Scores a version of mm.c that runs one trace at this share of the reference's speed. */
static char *run_version(const char *version, double speed_ratio)
{
    char *state = path_absolute("state");
    op_t op = {8, NO_BLOCK, .kind = OP_MALLOC};
    trace_t trace = {.name = "t.rep", .weight = WEIGHT_BOTH, .ops = &op, .op_count = 1};
    settings_t settings = default_settings();
    allocator_t allocator;
    result_t result = result_start(&allocator, &settings.machine, &settings.scoring);

    CHECK(setenv("XDG_STATE_HOME", state, 1) == 0);
    CHECK(file_write_text("mm.c", version) && allocator_open(&allocator, "mm.c"));
    result.build.compiler = text_copy("cc");
    result_add_job(&result, job_of_trace(&trace, settings.machine.heap));
    result.jobs[0].utilization = 0.5;
    result.jobs[0].seconds = 1;
    result.jobs[0].reference_seconds = speed_ratio;
    result.score = score_of(scorecard_of(&result));

    return compare_with_last_run(&result, &settings);
}

/* Ten times the speed is worth half of the 40 points. */
TEST(last_run_calls_no_timing_noise_a_change)
{
    char *first = run_version("/* 1 */", 0.04), *same = run_version("/* 2 */", 0.05);
    char *faster = run_version("/* 3 */", 0.5);

    CHECK(!first);
    CHECK_TEXT(same, "Since the last version of mm.c: no change beyond timing noise.\n");
    CHECK(faster && strstr(faster, "+20.0 points"));
}
