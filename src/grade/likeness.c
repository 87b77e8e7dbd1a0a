/*
 * How alike two allocators are, by where they put blocks. No renaming hides that.
 *
 * Addresses would not do, as one block that lies elsewhere moves all that follow. So a *choice* is
 * which live block a new one comes next after, and how far after. Each allocator makes its choices
 * on the same few quizzes. Those start by growing the heap, so that its step of growth plays no
 * part. Each has sizes of its own, so that a changed constant leaves some of them as they were.
 */
#include "grade/grade_private.h"

#include <string.h>

/* ---- The quizzes ---- */

/* A size is a number of units. Large units leave no remainder that is barely worth a split. */
static const struct {
    range_t units;
    uint64_t unit;
} QUIZZES[QUIZ_COUNT] = {{{1, 40}, 1},    {{1, 100}, 1},    {{40, 200}, 1}, {{1, 500}, 1},
                         {{130, 500}, 1}, {{600, 2400}, 1}, {{1, 4000}, 1}, {{1, 8}, 128},
                         {{1, 16}, 256},  {{2, 40}, 64}};

enum { OPENING_BYTES = 500000, FIRST_BLOCKS = 128, FREES_IN_TEN = 7 };

typedef struct {
    builder_t builder;
    dice_t dice;
    uint32_t live[QUIZ_CHOICES], live_count, line;
} quiz_draft_t;

static void add_to_quiz(quiz_draft_t *draft, op_kind_t kind, uint32_t id, uint64_t size)
{
    builder_add(&draft->builder, kind, (origin_t){++draft->line, id}, size);
}

static void free_any(quiz_draft_t *draft)
{
    uint32_t *id = &draft->live[draw_between(&draft->dice, 0, draft->live_count - 1)];

    add_to_quiz(draft, OP_FREE, *id, 0);
    *id = draft->live[--draft->live_count];
}

/* Takes some blocks, frees half of them, and then takes more than it frees. */
static trace_t quiz_trace(size_t number)
{
    range_t units = QUIZZES[number].units;
    trace_t trace;
    quiz_draft_t draft = {builder_start(&trace, "a quiz"), .dice = {number}};

    add_to_quiz(&draft, OP_MALLOC, 0, OPENING_BYTES);
    add_to_quiz(&draft, OP_FREE, 0, 0);
    for (uint32_t id = 1; id <= QUIZ_CHOICES; id++) {
        uint64_t size = QUIZZES[number].unit * draw_between(&draft.dice, units.least, units.most);

        add_to_quiz(&draft, OP_MALLOC, id, size);
        draft.live[draft.live_count++] = id;
        while (id == FIRST_BLOCKS && draft.live_count > FIRST_BLOCKS / 2)
            free_any(&draft);
        if (id > FIRST_BLOCKS && draw_between(&draft.dice, 1, 10) <= FREES_IN_TEN)
            free_any(&draft);
    }
    builder_finish(&draft.builder);
    return trace;
}

/* ---- An allocator's choices ---- */

/* A hash of the choice that an op made. Blocks that are not live have the address 0. */
static uint8_t choice_at(const uint64_t *addresses, size_t op)
{
    uint64_t below = 0, distance = 0;

    for (size_t i = 0; i < op; i++) {
        if (addresses[i] && addresses[i] < addresses[op] &&
            (!distance || addresses[op] - addresses[i] < distance)) {
            below = i;
            distance = addresses[op] - addresses[i];
        }
    }
    return (uint8_t)draw_between(&(dice_t){below << 32 | (uint32_t)distance}, 1, UINT8_MAX);
}

static void note_choices(uint8_t *choices, const trace_t *trace, const uint64_t *log)
{
    uint64_t *addresses = allocate(trace->op_count, sizeof *addresses);

    for (size_t op = 2; op < trace->op_count; op++) { /* after the opening */
        if (trace->ops[op].kind == OP_FREE) {
            addresses[trace->ops[op].block] = 0;
        } else {
            addresses[op] = log[op];
            *choices++ = choice_at(addresses, op);
        }
    }
}

bool habits_find(habits_t *habits, const build_t *build, const machine_t *machine)
{
    OWN_ARENA;

    *habits = (habits_t){0};
    for (size_t i = 0; i < QUIZ_COUNT && build->worker; i++) {
        trace_t trace = quiz_trace(i);
        worker_t worker = {
            .plan = {build, machine, job_of_trace(&trace, machine->heap), .cpu_allowed = 1}};
        bool ran = replay(&worker, PASS_CHECKED);

        if (ran && worker.answered)
            note_choices(habits->choices[i], &trace, worker.shared.addresses);
        worker_close(&worker);
        if (!ran || worker.stopped) /* it would take as long over each of the rest */
            return ran;
    }
    return true;
}

bool habits_are_known(const habits_t *habits)
{
    return !is_all_zero((const char *)habits, sizeof *habits);
}

char *habits_text(const habits_t *habits)
{
    const uint8_t *bytes = (const uint8_t *)habits;
    char *text = allocate(2 * sizeof *habits + 1, 1);

    for (size_t i = 0; i < sizeof *habits; i++) {
        text[2 * i] = (char)('a' + bytes[i] / 16);
        text[2 * i + 1] = (char)('a' + bytes[i] % 16);
    }
    return text;
}

void habits_read(habits_t *habits, const char *text)
{
    uint8_t *bytes = (uint8_t *)habits;

    *habits = (habits_t){0};
    if (strspn(text, "abcdefghijklmnop") != 2 * sizeof *habits)
        return;
    for (size_t i = 0; i < sizeof *habits; i++)
        bytes[i] = (uint8_t)(16 * (text[2 * i] - 'a') + text[2 * i + 1] - 'a');
}

/* ---- Comparing them ---- */

struct rarities {
    float of[QUIZ_COUNT][QUIZ_CHOICES][UINT8_MAX + 1];
};

rarities_t *rarities_among(const habits_t *const *all, size_t count, const habits_t *starter)
{
    rarities_t *rarities = allocate(1, sizeof *rarities);
    double crowd = fmax(2, (double)count);

    for (size_t quiz = 0; quiz < QUIZ_COUNT; quiz++) {
        for (size_t i = 0; i < QUIZ_CHOICES; i++) {
            float *of = rarities->of[quiz][i];

            for (size_t k = 0; k < count; k++)
                of[all[k]->choices[quiz][i]]++;
            for (size_t choice = 0; choice <= UINT8_MAX; choice++)
                if (of[choice] > 0)
                    of[choice] = (float)(log(crowd / fmax(1, of[choice] - 1)) / log(crowd));
            of[starter->choices[quiz][i]] = 0;
        }
    }
    return rarities;
}

/* Unlike designs agree here and there in every quiz, and copies agree all through some. */
likeness_t likeness_of(const habits_t *a, const habits_t *b, const rarities_t *rarities)
{
    likeness_t likeness = {0};
    double taken = 0; /* the choices in the quizzes that either got through */

    for (size_t quiz = 0; quiz < QUIZ_COUNT; quiz++) {
        const uint8_t *ours = a->choices[quiz], *theirs = b->choices[quiz];
        unsigned same = 0;
        float rarity = 0;

        if (ours[0] || theirs[0])
            taken += QUIZ_CHOICES;
        for (size_t i = 0; i < QUIZ_CHOICES && ours[0]; i++) {
            if (ours[i] == theirs[i]) {
                same++;
                rarity += rarities->of[quiz][i][ours[i]];
            }
        }
        likeness.alike += same;
        likeness.strength += (double)rarity * same / QUIZ_CHOICES;
    }
    return (likeness_t){likeness.alike / fmax(1, taken), likeness.strength / fmax(1, taken)};
}
