/* The values of settings, from text and back to it. */
#include "settings/settings_private.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

/* ---- Values with a form of their own ---- */

const char *const MEMORY_NAMES[MEMORY_KINDS] = {"mem_sbrk", "mem_map", "sbrk", "mmap", "region"};

bool memory_read(const char *text, unsigned *sources)
{
    strings_t words = {0};

    strings_split(&words, text, " \t,+");
    for (size_t i = 0; i < words.count; i++) {
        unsigned kind = 0;

        while (kind < MEMORY_KINDS && !text_equal(words.items[i], MEMORY_NAMES[kind]))
            kind++;
        if (kind == MEMORY_KINDS)
            return fail("'%s' is not one of mem_sbrk, mem_map, sbrk, mmap and region",
                        words.items[i]);
        *sources |= 1U << kind;
    }
    return true;
}

/* Reads one end of a range, and moves *text past it. NAN if there is none. */
static double read_end(const char **text)
{
    char *end;
    double value = strtod(*text, &end);

    if (end == *text)
        return NAN;
    if (*end == '%') {
        value /= 100;
        end++;
    }
    *text = end;
    return value;
}

bool scale_read(const char *text, scale_t *range)
{
    const char *rest = text;

    *range = (scale_t){read_end(&rest), NAN};
    if (*rest == ':') {
        rest++;
        range->high = read_end(&rest);
    }
    if (*rest || !isfinite(range->low) || !isfinite(range->high))
        return fail("'%s' is not LO:HI, such as 0.6:0.9", text);
    if (range->low < 0 || range->low >= range->high)
        return fail("in '%s', LO must be at least 0, and below HI", text);
    return true;
}

double heap_factor_of(const char *text)
{
    char *end;
    double factor = strtod(text, &end);

    if (strcasecmp(end, "x") == 0 && factor >= 1 && factor <= 64)
        return factor;
    return 0;
}

/* ---- Any setting, as its row directs ---- */

void assignments_add(assignments_t *list, const setting_t *setting, const char *value)
{
    assert(setting);
    list->items = grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = (assignment_t){setting, text_copy(value)};
}

const assignment_t *assignments_find(const assignments_t *list, const setting_t *setting)
{
    for (size_t i = list->count; i-- > 0;)
        if (list->items[i].setting == setting)
            return &list->items[i];
    return NULL;
}

/* Finds the value among choices such as "auto|32|64". */
static bool read_choice(const char *choices, const char *value, unsigned *position)
{
    strings_t words = {0};

    strings_split(&words, choices, "|");
    for (*position = 0; *position < words.count; ++*position)
        if (strcasecmp(words.items[*position], value) == 0)
            return true;
    return fail("'%s' is not one of %s", value, choices);
}

static bool read_number(const setting_t *setting, const char *value, uint64_t *number)
{
    bool is_size = setting->type != TYPE_NUMBER && !text_equal(setting->argument, "N");
    short_text_t (*show)(uint64_t) = is_size ? text_size : text_count;

    if (is_size && !text_to_size(value, number))
        return fail("'%s' is not a size, such as 4096, 64K or 20M", value);
    if (!is_size && !text_to_number(value, number))
        return fail("'%s' is not a whole number", value);
    if (*number < setting->least || *number > setting->most)
        return fail("%s is not between %s and %s", value, show(setting->least).text,
                    show(setting->most).text);
    return true;
}

/* Only checks the value: a policy reaches the allocator as text. */
static bool read_policy(const setting_t *setting, const char *value)
{
    unsigned position;
    uint64_t bytes;

    if (text_equal(setting->argument, "N"))
        return read_number(setting, value, &bytes);
    if (text_starts(setting->argument, "BYTES") && text_to_size(value, &bytes))
        return read_number(setting, value, &bytes);
    if (strcasecmp(value, "BYTES") == 0) /* it stands for a number, and is no word to type */
        return fail("'%s' is not one of %s", value, setting->argument);
    return read_choice(setting->argument, value, &position);
}

/* Reads the value into the setting's field. A text field points at `value` itself. */
static bool assign(settings_t *settings, const setting_t *setting, const char *value)
{
    void *field = (char *)settings + setting->offset;
    unsigned position;

    if (!*value)
        return fail("the value is empty");
    if (setting->accepts && !setting->accepts(value))
        return false;
    switch (setting->type) {
    case TYPE_FLAG:
        if (!read_choice("no|yes|false|true|off|on|0|1", value, &position))
            return fail("'%s' is not yes or no", value);
        *(bool *)field = position % 2;
        return true;
    case TYPE_NUMBER:
    case TYPE_SIZE:
        return read_number(setting, value, field);
    case TYPE_CHOICE:
        return read_choice(setting->argument, value, field);
    case TYPE_TEXT:
        *(const char **)field = value;
        return true;
    case TYPE_POLICY:
        *(const char **)field = value;
        return read_policy(setting, value);
    case TYPE_LIST:
        strings_add(field, value);
        return true;
    }
    return false;
}

bool setting_accepts(const setting_t *setting, const char *value)
{
    settings_t settings = default_settings();

    return assign(&settings, setting, value);
}

static bool assign_all(settings_t *settings, const assignments_t *assignments)
{
    for (size_t i = 0; i < assignments->count; i++) {
        const assignment_t *item = &assignments->items[i];

        if (!assign(settings, item->setting, item->value))
            return fail("--%s: %s", item->setting->name, fail_message());
    }
    return true;
}

/* A lock fills most of a cache line. The figures for work are about those of the built-ins. */
static void take_defaults_of_lab(settings_t *settings, lab_t lab)
{
    if (lab == LAB_THREADS) {
        settings->machine.max_globals = 64 << 10;
        settings->scoring.work_per_op = 40;
        settings->scoring.utilization_points = 40;
    } else if (lab == LAB_GC) {
        settings->scoring.work_per_op = 50;
        settings->scoring.utilization_points = 40;
    }
}

static settings_t defaults_of(preset_t preset)
{
    settings_t settings = default_settings();

    if (preset != PRESET_LAB) {
        settings.machine.bounds = BOUNDS_LENIENT;
        settings.machine.only_grows = true;
    }
    if (preset == PRESET_CSAPP) {
        settings.machine.align = 8;
        settings.machine.heap = 20 << 20;
        settings.scoring.reference = "600";
    } else if (preset == PRESET_CMU) {
        settings.machine.align = 16;
        settings.machine.heap = 100 << 20;
        settings.machine.max_globals = 64 << 10; /* long before that, they cost points */
        settings.scoring.reference = CMU_REFERENCE;
    }
    return settings;
}

/* By default, wherever the files may be a stranger's: under a course, or an audit. */
static bool asks_for_confinement(const course_options_t *course, bool audited)
{
    if (course->confine == CONFINE_AUTO)
        return course->file != NULL || audited;
    return course->confine != CONFINE_OFF;
}

/* Fills in what follows from the settings that were given. */
static void derive(settings_t *settings)
{
    machine_t *machine = &settings->machine;

    strings_add_all(&settings->traces.files, &settings->traces.checked_files);
    if (settings->traces.checked_files.count || settings->conformance || settings->explain)
        settings->scoring.check = true;
    for (size_t i = 0; i < settings->memory.count; i++)
        memory_read(settings->memory.items[i], &machine->memory);
    if (!machine->memory && machine->lab == LAB_THREADS)
        machine->memory = (1 << MEMORY_KINDS) - 1;
    if (!machine->memory && settings->course.file)
        machine->memory = MEMORY_MEM_SBRK;
    if (settings->debug_level == 2)
        machine->deep = true;
    if (settings->report.summary || settings->report.autolab)
        machine->audited = true;
    if (machine->audited || settings->course.file) /* the meter favours one compiler's code */
        machine->only_this_cc = true;
    machine->is_for_grade =
        settings->report.summary || settings->report.autolab || settings->course.file;
    if (machine->sanitize) /* sanitizers keep memory of their own */
        machine->audited = false;
    machine->confined =
        asks_for_confinement(&settings->course, machine->audited) && !machine->sanitize;
    machine->prefers_32_bits = settings->scoring.preset == PRESET_CSAPP;
}

/* The other two labs are counted, never timed, and have no audit. Fails for what they lack. */
static bool derive_for_lab(settings_t *settings, const assignments_t *assignments)
{
    static const char *const only_for_malloc[] = {
        "reference",  "preset", "hidden",     "hidden-traces", "checker-points",
        "sanitize",   "check",  "check-file", "explain",       "conformance",
        "placements", "tabs",   "optimized"};
    machine_t *machine = &settings->machine;

    settings->scoring.lab = machine->lab;
    if (machine->lab == LAB_MALLOC && (settings->cores.count || machine->races))
        return fail("--cores and --races are for `mdriver threads`, or --lab threads");
    if (machine->lab == LAB_MALLOC)
        return true;
    if (machine->lab == LAB_GC && (settings->cores.count || machine->races))
        return fail("--cores and --races are for --lab threads");
    for (size_t i = 0; i < COUNT(only_for_malloc); i++)
        if (assignments_find(assignments, setting_named(only_for_malloc[i])))
            return fail("--%s is only for --lab malloc", only_for_malloc[i]);
    machine->meter = METER_WORK;
    machine->audited = false;
    if (machine->bits == BITS_AUTO)
        machine->bits = BITS_64;
    return true;
}

bool settings_make(settings_t *settings, const assignments_t *assignments)
{
    /* A first reading finds the preset, which may come after a flag that overrides it. */
    *settings = default_settings();
    if (!assign_all(settings, assignments))
        return false;
    lab_t lab = settings->machine.lab;

    *settings = defaults_of(settings->scoring.preset);
    take_defaults_of_lab(settings, lab);
    if (!assign_all(settings, assignments))
        return false;
    settings->machine.only_this_cc = assignments_find(assignments, setting_named("cc")) != NULL;
    derive(settings);
    return derive_for_lab(settings, assignments);
}

char *setting_show(const setting_t *setting, const settings_t *settings)
{
    const void *field = (const char *)settings + setting->offset;
    strings_t choices = {0};

    switch (setting->type) {
    case TYPE_FLAG:
        return text_copy(*(const bool *)field ? "true" : "false");
    case TYPE_NUMBER:
    case TYPE_SIZE:
        return text_format("%" PRIu64, *(const uint64_t *)field);
    case TYPE_CHOICE:
        strings_split(&choices, setting->argument, "|");
        assert(*(const unsigned *)field < choices.count);
        return choices.items[*(const unsigned *)field];
    case TYPE_TEXT:
    case TYPE_POLICY:
        return *(char *const *)field ? text_copy(*(char *const *)field) : NULL;
    case TYPE_LIST:
        return strings_join(field, " ");
    }
    return NULL;
}
