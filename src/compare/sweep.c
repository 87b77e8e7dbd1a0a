/* Splits comma lists into axes, and numbers their combinations. */
#include "compare/sweep.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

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

bool sweep_make(sweep_t *sweep, const assignments_t *typed)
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

const char *sweep_value(const sweep_t *sweep, size_t combination, size_t axis)
{
    assert(axis < sweep->count && combination < sweep->combinations);
    for (size_t i = sweep->count - 1; i > axis; i--)
        combination /= sweep->axes[i].values.count;
    return sweep->axes[axis].values.items[combination % sweep->axes[axis].values.count];
}
