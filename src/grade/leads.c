/* Leads on copying: who places blocks much as a classmate does, or as a public allocator does. */
#include "grade/grade_private.h"

#include <stdlib.h>
#include <string.h>

#include "tools/tools.h"

/* ---- The allocators that anyone could have copied ---- */

allocator_t *public_allocators(const machine_t *machine, size_t *count)
{
    char *example = path_join(path_home(), "mm.c");
    strings_t names = built_ins_of_lab(machine->lab);
    machine_t own = machine_for_our_own(machine);

    if (names.count && path_is_file(example) && machine->lab == LAB_MALLOC)
        strings_add(&names, example);

    allocator_t *allocators = allocate(names.count + 1, sizeof *allocators);

    for (*count = 0; *count < names.count; ++*count) {
        if (!allocator_open_for(&allocators[*count], names.items[*count], &own))
            return NULL;
        allocators[*count].name = text_copy(path_name(names.items[*count]));
    }
    return allocators;
}

machine_t machine_for_our_own(const machine_t *course)
{
    machine_t machine = *course;

    machine.audited = machine.confined = machine.deep = false;
    machine.budget = machine.memory = 0;
    machine.max_globals = UINT64_MAX;
    if (machine.bits == BITS_AUTO && !machine.prefers_32_bits)
        machine.bits = BITS_64;
    return machine;
}

/* One way of placing blocks, and all who have it. */
typedef struct {
    const habits_t *habits;
    const char *known_as; /* if it is a public allocator's; otherwise NULL */
    size_t *students;
    size_t count;
} camp_t;

typedef struct {
    size_t camp, other; /* the same, if the lead is only that its members are alike */
    likeness_t likeness;
} lead_t;

typedef struct {
    const class_t *class;
    camp_t *camps;
    size_t count;
    allocator_t *allocators; /* the public ones, which have the first camps */
    size_t starter;          /* its camp */
    rarities_t *rarities;
    lead_t *nearest; /* for each camp: the best lead to a classmate, and to a public allocator */
} census_t;

static bool find_public_habits(void *context, size_t index)
{
    census_t *census = context;
    machine_t machine = machine_for_our_own(&census->class->grading.settings->machine);
    habits_t *habits = allocate(1, sizeof *habits);
    build_t build;

    census->camps[index].habits = habits;
    machine.meter = METER_TIME;
    if (machine.bits != BITS_64 &&
        build_worker(&build, &census->allocators[index], &machine, 32, FLAVOUR_FAST))
        return habits_find(habits, &build, &machine);
    return build_worker(&build, &census->allocators[index], &machine, NATIVE_BITS, FLAVOUR_FAST) &&
           habits_find(habits, &build, &machine);
}

static bool add_public_camps(census_t *census)
{
    const settings_t *settings = census->class->grading.settings;
    const char *starter = settings->course.starter;

    census->allocators = public_allocators(&settings->machine, &census->count);
    if (!census->allocators)
        return false;
    census->camps = allocate(census->count + 1 + census->class->roster.count, sizeof(camp_t));
    census->starter = NOBODY;
    for (size_t i = 0; i < census->count; i++) {
        const char *name = census->allocators[i].name;

        census->camps[i].known_as = text_format("the built-in %s", name);
        if (text_equal(name, "mm.c"))
            census->camps[i].known_as = "the lab's own mm.c";
        if (text_equal(name, "naive") && !starter)
            census->starter = i;
    }
    if (starter) {
        census->starter = census->count++;
        if (!allocator_open(&census->allocators[census->starter], starter) ||
            !allocator_tune(&census->allocators[census->starter], settings))
            return fail("--starter: %s", fail_message());
    }
    if (census->starter != NOBODY)
        census->camps[census->starter].known_as = "the starter";
    return parallel_for(census->count, (size_t)settings->threads, find_public_habits, census);
}

/* ---- The class ---- */

/* NULL for a student who has none of their own. */
static const habits_t *habits_of(const mark_t *mark)
{
    if (!mark->record || mark->is_partner || !habits_are_known(&mark->record->habits))
        return NULL;
    return &mark->record->habits;
}

static bool has_habits(const camp_t *camp, const habits_t *habits)
{
    return memcmp(camp->habits, habits, sizeof *habits) == 0;
}

/* The starter may be the same as a built-in, and then it is the starter that they have. */
static void join_camp(census_t *census, size_t student, const habits_t *habits)
{
    camp_t *camp = census->camps, *end = census->camps + census->count;

    while (camp < end && !has_habits(camp, habits))
        camp++;
    if (census->starter != NOBODY && has_habits(&census->camps[census->starter], habits))
        camp = &census->camps[census->starter];
    if (camp == end)
        census->camps[census->count++].habits = habits;
    camp->students = grow(camp->students, camp->count, sizeof student);
    camp->students[camp->count++] = student;
}

static void weigh_choices(census_t *census)
{
    static const habits_t none;
    const habits_t **all = allocate(census->count + census->class->roster.count, sizeof(void *));
    size_t count = 0;

    for (const camp_t *it = census->camps; it < census->camps + census->count; it++)
        for (size_t i = 0; i < it->count + (it->known_as != NULL); i++)
            all[count++] = it->habits;
    census->rarities = rarities_among(
        all, count, census->starter == NOBODY ? &none : census->camps[census->starter].habits);
}

/* ---- Leads ---- */

#define LEAST_STRENGTH 0.15 /* unlike designs nearly always stay below it */

static bool find_nearest(void *context, size_t index)
{
    const census_t *census = context;
    const camp_t *camp = &census->camps[index];

    for (size_t i = 0; i < census->count && !camp->known_as; i++) {
        lead_t *best = &census->nearest[2 * index + (census->camps[i].known_as != NULL)];
        likeness_t it = likeness_of(camp->habits, census->camps[i].habits, census->rarities);

        if (i != index && it.strength >= LEAST_STRENGTH && it.strength > best->likeness.strength)
            *best = (lead_t){index, i, it};
    }
    return true;
}

/* Two who are each other's nearest are one lead. */
static bool is_new_lead(const census_t *census, const lead_t *lead)
{
    const lead_t *back = &census->nearest[2 * lead->other];

    if (lead->likeness.strength == 0)
        return false;
    return lead->other > lead->camp || back->likeness.strength == 0 || back->other != lead->camp;
}

static int strongest_first(const void *left, const void *right)
{
    const lead_t *a = left, *b = right;

    if (a->likeness.strength != b->likeness.strength)
        return a->likeness.strength < b->likeness.strength ? 1 : -1;
    if (a->camp != b->camp)
        return a->camp < b->camp ? -1 : 1;
    return (a->other > b->other) - (a->other < b->other);
}

static lead_t *ranked_leads(const census_t *census, size_t *count)
{
    lead_t *leads = allocate(3 * census->count, sizeof *leads);

    for (size_t i = 0; i < census->count; i++) {
        const camp_t *camp = &census->camps[i];

        if (camp->count + (camp->known_as != NULL) > 1)
            leads[(*count)++] =
                (lead_t){i, i, likeness_of(camp->habits, camp->habits, census->rarities)};
        for (size_t k = 2 * i; k < 2 * i + 2; k++)
            if (is_new_lead(census, &census->nearest[k]))
                leads[(*count)++] = census->nearest[k];
    }
    qsort(leads, *count, sizeof *leads, strongest_first);
    return leads;
}

/* The public allocator that a lead is to, and each other that is nearly as like; or "". */
static char *public_names(const census_t *census, const lead_t *lead)
{
    const camp_t *camp = &census->camps[lead->camp], *best = &census->camps[lead->other];
    char *names = text_copy(best->known_as ? best->known_as : "");

    for (const camp_t *it = census->camps;
         *names && camp != best && it < census->camps + census->count; it++)
        if (it->known_as && it != best &&
            likeness_of(camp->habits, it->habits, census->rarities).strength >=
                fmax(LEAST_STRENGTH, lead->likeness.strength / 2))
            text_append(&names, " or %s", it->known_as);
    return names;
}

static void add_lead_row(table_t *table, const census_t *census, const lead_t *lead, size_t rank,
                         size_t student)
{

    table_number(table, (double)rank, 0, "");
    table_text(table, PLAIN, "%s", census->class->roster.students[student].folder);
    table_text(table, PLAIN, "%s", census->class->roster.students[student].name);
    table_text(table, PLAIN, "%s", census->class->marks[student].file);
    table_text(table, PLAIN, "%s", public_names(census, lead));
    table_number(table, floor(1000 * lead->likeness.alike) / 1000, 3, "");
    table_number(table, lead->likeness.strength, 3, "");
}

/* A camp has a lead of its own that lists its members, so elsewhere the first stands for all. */
static void add_lead(table_t *table, const census_t *census, const lead_t *lead, size_t rank)
{
    const camp_t *camp = &census->camps[lead->camp], *other = &census->camps[lead->other];
    bool is_pair = camp != other && !other->known_as;

    for (size_t i = 0; i < (is_pair ? 1 : camp->count); i++)
        add_lead_row(table, census, lead, rank, camp->students[i]);
    if (is_pair)
        add_lead_row(table, census, lead, rank, other->students[0]);
}

static bool add_leads(table_t *table, const class_t *class, size_t *count)
{
    census_t census = {.class = class};

    if (!add_public_camps(&census))
        return false;
    for (size_t i = 0; i < class->roster.count; i++)
        if (habits_of(&class->marks[i]))
            join_camp(&census, i, habits_of(&class->marks[i]));
    weigh_choices(&census);
    census.nearest = allocate(2 * census.count, sizeof *census.nearest);
    if (!parallel_for(census.count, (size_t) class->grading.settings->threads, find_nearest,
                      &census))
        return false;

    lead_t *leads = ranked_leads(&census, count);

    for (size_t i = 0; i < *count; i++)
        add_lead(table, &census, &leads[i], i + 1);
    return true;
}

bool leads_write(const class_t *class, size_t *count)
{
    table_t table = {0};
    bool has_any = false;

    *count = 0;
    for (size_t i = 0; i < class->roster.count; i++)
        if (habits_of(&class->marks[i]))
            has_any = true;
    table_headings(&table, "group|folder|student|file|same_as|alike|strength");
    table_end_row(&table);
    if (has_any && class->roster.count > 1 && !add_leads(&table, class, count))
        return false;

    char *text = table_as_csv(&table, true);

    return results_write(class->grading.settings->output, SIMILAR, text, strlen(text));
}
