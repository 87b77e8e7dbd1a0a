/* A contest among allocators, or among the settings of one. */
#include "tools/tools.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/base.h"
#include "compile/compile.h"
#include "evaluate/evaluate.h"
#include "judge/judge.h"
#include "settings/settings.h"
#include "trace/trace.h"

/* ---- Comma lists ---- */

/* Options with comma lists, as `mdriver compare` takes them, and all their combinations. Splits
 * comma lists into axes, and numbers their combinations. */

enum { SWEEP_LIMIT = 2000 };

/* One option, or one macro of --define, with the values that it was given. */
typedef struct {
    const setting_t *setting;
    char *macro; /* NULL unless it is a --define */
    strings_t values;
} axis_t;

typedef struct {
    axis_t *axes;
    size_t count;
    size_t combinations;
} sweep_t;

static axis_t *new_axis(sweep_t *sweep, const setting_t *setting, const char *macro)
{
    sweep->axes = grow(sweep->axes, sweep->count, sizeof *sweep->axes);
    sweep->axes[sweep->count] = (axis_t){setting, macro ? text_copy(macro) : NULL, {0}};
    return &sweep->axes[sweep->count++];
}

/* Naming an option again lengthens its list. */
static axis_t *axis_for(sweep_t *sweep, const setting_t *setting, const char *macro)
{
    for (axis_t *axis = sweep->axes; axis < sweep->axes + sweep->count; axis++)
        if (axis->setting == setting && (!macro || text_equal(axis->macro, macro)))
            return axis;
    return new_axis(sweep, setting, macro);
}

/* A comma does not separate in the name of a file that exists, or between parentheses. */
static strings_t split_list(const char *list)
{
    bool is_file = access(list, F_OK) == 0;
    strings_t values = {0};
    const char *start = list;
    int depth = 0;

    for (const char *at = list;; at++) {
        if (*at == '(')
            depth++;
        if (*at == ')')
            depth--;
        if (*at && (*at != ',' || depth > 0 || is_file))
            continue;
        start += strspn(start, " ");
        strings_addf(&values, "%.*s", (int)(at - start), start);
        start = at + 1;
        if (!*at)
            return values;
    }
}

static void add_assignment(sweep_t *sweep, const assignment_t *typed)
{
    const setting_t *setting = typed->setting;
    size_t prefix = 0; /* the length of a macro's "NAME=", which each of its values repeats */
    char *macro = NULL;

    if (text_equal(setting->name, "define"))
        prefix = strcspn(typed->value, "=");
    if (prefix) {
        macro = text_part(typed->value, prefix);
        if (typed->value[prefix] == '=')
            prefix++;
    }

    strings_t values = split_list(typed->value + prefix);

    for (size_t i = 0; i < values.count; i++) {
        char *value = text_format("%.*s%s", (int)prefix, typed->value, values.items[i]);
        axis_t *axis;

        /* Several traces make one suite, not several combinations. */
        if (setting->type == TYPE_LIST && !macro)
            axis = new_axis(sweep, setting, NULL);
        else
            axis = axis_for(sweep, setting, macro);
        strings_add_once(&axis->values, value);
    }
}

/* */
static bool sweep_make(sweep_t *sweep, const assignments_t *typed)
{
    *sweep = (sweep_t){.combinations = 1};
    for (size_t i = 0; i < typed->count; i++)
        add_assignment(sweep, &typed->items[i]);
    for (size_t i = 0; i < sweep->count; i++) {
        sweep->combinations *= sweep->axes[i].values.count;
        if (sweep->combinations > SWEEP_LIMIT)
            return fail("these lists make more than the limit of %d combinations", SWEEP_LIMIT);
    }
    return true;
}

/* The value that an axis has in a combination. The last axis changes fastest. */
static const char *sweep_value(const sweep_t *sweep, size_t combination, size_t axis)
{
    assert(axis < sweep->count && combination < sweep->combinations);
    for (size_t i = sweep->count - 1; i > axis; i--)
        combination /= sweep->axes[i].values.count;
    return sweep->axes[axis].values.items[combination % sweep->axes[axis].values.count];
}

/* ---- The contest ---- */

/* Evaluates contestants together, and ranks them. */

/* Those with a score; those with only a speed; those that failed. */
static int division_of(const result_t *result)
{
    if (result->score.failures)
        return 2;
    if (isnan(result->score.utilization))
        return 1;
    return 0;
}

static int best_first(const void *a, const void *b)
{
    const contestant_t *first = *(contestant_t *const *)a, *second = *(contestant_t *const *)b;
    const result_t *x = &first->result, *y = &second->result;
    const double leads[] = {
        division_of(y) - division_of(x), (double)x->score.passes - (double)y->score.passes,
        x->score.index - y->score.index, x->score.utilization - y->score.utilization,
        x->score.speed_ratio - y->score.speed_ratio};

    for (size_t i = 0; i < COUNT(leads); i++) { /* a lead that is NAN decides nothing */
        if (leads[i] > 0)
            return -1;
        if (leads[i] < 0)
            return 1;
    }
    return strcmp(first->label, second->label);
}

static bool beats(const result_t *x, const result_t *y)
{
    bool no_worse = x->score.utilization >= y->score.utilization &&
                    x->score.speed_ratio >= y->score.speed_ratio;
    bool better =
        x->score.utilization > y->score.utilization || x->score.speed_ratio > y->score.speed_ratio;

    return !x->score.failures && no_worse && better;
}

void contest_rank(contest_t *contest)
{
    qsort(contest->contestants, contest->count, sizeof(contestant_t *), best_first);
    for (size_t i = 0; i < contest->count; i++) {
        contestant_t *contestant = contest->contestants[i];

        contestant->unbeaten =
            !contestant->result.score.failures && !isnan(contestant->result.score.index);
        for (size_t k = 0; k < contest->count; k++)
            if (beats(&contest->contestants[k]->result, &contestant->result))
                contestant->unbeaten = false;
    }
}

bool contest_add_traces(contest_t *contest, const suite_t *suite)
{
    for (size_t i = 0; i < contest->count; i++) {
        result_t *result = &contest->contestants[i]->result;

        jobs_t jobs;

        if (result->machine->lab != contest->contestants[0]->settings.machine.lab)
            return fail("--lab takes one value, not a list");
        if (!suite_fits(suite, result->machine->heap) ||
            !jobs_of_lab(&jobs, &contest->contestants[i]->settings, suite))
            return false;
        result_add_jobs(result, &jobs);
    }
    return true;
}

bool contest_evaluate(contest_t *contest, const steps_t *steps)
{
    result_t **results = allocate(contest->count, sizeof(result_t *));

    for (size_t i = 0; i < contest->count; i++)
        results[i] = &contest->contestants[i]->result;

    return evaluate(results, contest->count, steps);
}

bool contest_has_failures(const contest_t *contest)
{
    for (size_t i = 0; i < contest->count; i++)
        if (contest->contestants[i]->result.score.failures)
            return true;
    return false;
}

/* ---- The contestants ---- */

/* From comma lists to contestants. An allocator runs once for an option that it lacks. */

typedef struct {
    contest_t *contest;
    family_t family;
    sweep_t sweep;
    strings_t used;       /* "name value" for each that some allocator has taken */
    strings_t refused;    /* the same for each that one lacked, each followed by the reason */
    strings_t identities; /* of the contestants so far, to spot a repeat */
} entries_t;

/* A C file beside an allocator is no helper of it if it is another allocator, or a program. */
static bool stands_alone(const source_t *file)
{
    strings_t tokens = tokens_of_source(file->text);

    return source_is_allocator(file->text) || tokens_define(&tokens, "gc_init", NULL) ||
           tokens_define(&tokens, "main", NULL);
}

static bool uses_macro(const allocator_t *allocator, const char *macro)
{
    bool is_stranger = false; /* the headers of each C file follow it */

    for (size_t i = 0; i < allocator->sources.count; i++) {
        const source_t *file = &allocator->sources.files[i];

        if (i >= allocator->core_files && text_ends(file->name, ".c"))
            is_stranger = stands_alone(file);
        if (!is_stranger && source_uses(file->text, macro))
            return true;
    }
    return false;
}

/* Fails, with the reason, if the option would do nothing to this allocator. */
static bool applies(const allocator_t *allocator, const axis_t *axis, const char *value)
{
    if (axis->setting->type == TYPE_POLICY)
        return policy_applies(allocator, axis->setting, value);
    if (axis->macro && axis->values.count > 1 && !uses_macro(allocator, axis->macro))
        return fail("%s does not use the macro %s", allocator->name, axis->macro);
    return true;
}

/* Gives the contestant one option, or notes that it lacks it. `identity` lists what it runs with.
 */
static void add_option(entries_t *entries, contestant_t *contestant, const axis_t *axis,
                       const char *value, char **identity)
{
    const setting_t *setting = axis->setting;
    const allocator_t *allocator = &contestant->allocator;
    char *option = text_format("%s %s", setting->name, value);

    if (!applies(allocator, axis, value)) {
        strings_add_once(&entries->contest->notes, fail_message());
        strings_add(&entries->refused, option);
        strings_add(&entries->refused, fail_message());
        if (setting->type == TYPE_POLICY && policy_applies(allocator, setting, NULL)) {
            char *usual = policy_default(allocator, setting);

            text_append(identity, "%s %s\n", setting->name, usual);
        }
        return;
    }
    strings_add_once(&entries->used, option);
    assignments_add(&contestant->assignments, setting, value);
    text_append(identity, "%s\n", option);
    if (axis->macro && axis->values.count > 1)
        text_append(&contestant->label, " %s", value);
    else if (axis->values.count > 1 && axis != entries->sweep.axes)
        text_append(&contestant->label, " %s=%s", setting->name, value);
}

/* Opens the allocator of one combination, and gives it that combination's options. */
static bool prepare(entries_t *entries, contestant_t *contestant, size_t combination,
                    char **identity)
{
    const sweep_t *sweep = &entries->sweep;
    const char *name = sweep_value(sweep, combination, 0);
    bool opened;

    contestant->label = text_copy(name);
    if (entries->family == FAMILY_COLLECTORS)
        opened = collector_open(&contestant->allocator, name);
    else
        opened = allocator_open(&contestant->allocator, name);
    if (!opened)
        return false;
    for (size_t i = 0; i < sweep->count; i++)
        add_option(entries, contestant, &sweep->axes[i], sweep_value(sweep, combination, i),
                   identity);
    if (!settings_make(&contestant->settings, &contestant->assignments))
        return false;
    return allocator_tune(&contestant->allocator, &contestant->settings);
}

/* Adds the combination to the contest, unless it amounts to one that is there already. */
static bool enter(entries_t *entries, size_t combination)
{
    contest_t *contest = entries->contest;
    contestant_t *contestant = allocate(1, sizeof *contestant);
    char *identity = text_copy("");
    bool valid = prepare(entries, contestant, combination, &identity);

    if (!valid || strings_contain(&entries->identities, identity))
        return valid;
    strings_add(&entries->identities, identity);
    contestant->result = result_start(&contestant->allocator, &contestant->settings.machine,
                                      &contestant->settings.scoring);
    contest->contestants = grow(contest->contestants, contest->count, sizeof(contestant_t *));
    contest->contestants[contest->count++] = contestant;
    return true;
}

static bool has_lab(const assignments_t *typed, const char *name)
{
    const assignment_t *lab = assignments_find(typed, setting_named("lab"));

    return lab && strcasecmp(lab->value, name) == 0;
}

/* --mm or --gc goes first, so that it is axis 0. By default it lists the built-in ones. */
static assignments_t with_allocators_first(const assignments_t *typed, family_t family)
{
    bool is_gc_command = family == FAMILY_COLLECTORS && !has_lab(typed, "gc");
    const setting_t *mm = setting_named(is_gc_command ? "gc" : "mm");
    assignments_t all = {0};

    for (size_t i = 0; i < typed->count; i++)
        if (typed->items[i].setting == mm)
            assignments_add(&all, mm, typed->items[i].value);
    if (!all.count) {
        lab_t lab = has_lab(typed, "threads") ? LAB_THREADS : LAB_MALLOC;
        strings_t names = built_ins_of_lab(family == FAMILY_COLLECTORS ? LAB_GC : lab);

        if (!names.count) /* a handout has none */
            strings_add(&names, text_equal(mm->name, "mm") ? "mm.c" : "gc.c");
        if (family == FAMILY_ALLOCATORS && lab == LAB_MALLOC)
            strings_add(&names, "libc");
        for (size_t i = 0; i < names.count; i++)
            assignments_add(&all, mm, names.items[i]);
    }
    for (size_t i = 0; i < typed->count; i++)
        if (typed->items[i].setting != mm)
            assignments_add(&all, typed->items[i].setting, typed->items[i].value);
    return all;
}

/* Every value must be well formed, whether or not an allocator takes it. */
static bool values_are_valid(const sweep_t *sweep)
{
    for (const axis_t *axis = sweep->axes; axis < sweep->axes + sweep->count; axis++) {
        bool takes_list = axis == sweep->axes || axis->setting->graded || axis->setting->swept;

        if (axis->values.count > 1 && !takes_list)
            return fail("--%s takes one value, not a list", axis->setting->name);
        for (size_t i = 0; i < axis->values.count; i++)
            if (!setting_accepts(axis->setting, axis->values.items[i]))
                return fail("--%s: %s", axis->setting->name, fail_message());
    }
    return true;
}

bool contest_enter(contest_t *contest, const assignments_t *typed, family_t family)
{
    if (has_lab(typed, "gc"))
        family = FAMILY_COLLECTORS;

    entries_t entries = {.contest = contest, .family = family};
    assignments_t all = with_allocators_first(typed, family);
    bool valid = sweep_make(&entries.sweep, &all) && values_are_valid(&entries.sweep);

    *contest = (contest_t){0};
    for (size_t i = 0; valid && i < entries.sweep.combinations; i++)
        valid = enter(&entries, i);

    /* What no allocator takes is refused, as it is outside a comparison. */
    for (size_t i = 0; valid && i < entries.refused.count; i += 2)
        if (!strings_contain(&entries.used, entries.refused.items[i]))
            valid = fail("%s", entries.refused.items[i + 1]);
    return valid;
}
