/*
 * Finds races by vector clocks. Each thread counts its steps, and knows the last step of each other
 * thread that must have come before. Each word remembers its last write, and each thread's last
 * read. An access races with one of those that its thread does not know to have come before.
 */
#include "cores.h"

#include <string.h>

/* ---- What comes before what ---- */

static struct {
    vector_clock_t now;
    vector_clock_t at_fence; /* as of its last fence */
    vector_clock_t pending;  /* what its next fence will acquire */
} known[MOST_CORES];

static void join(vector_clock_t *into, const vector_clock_t *from)
{
    for (size_t i = 0; i < MOST_CORES; i++)
        if (into->of[i] < from->of[i])
            into->of[i] = from->of[i];
}

static void take_step(void)
{
    known[me->number].now.of[me->number]++;
}

void races_start_threads(void)
{
    for (size_t i = MOST_CORES; i-- > 0;) {
        known[i].now = known[0].now;
        known[i].now.of[i]++;
    }
}

void races_start_checker(void)
{
    for (size_t i = 1; i < MOST_CORES; i++)
        join(&known[0].now, &known[i].now);
}

void order_acquire(const vector_clock_t *from)
{
    join(&known[me->number].now, from);
}

void order_release(vector_clock_t *into)
{
    join(into, &known[me->number].now);
    take_step();
}

void order_acquire_at_fence(const vector_clock_t *from)
{
    join(&known[me->number].pending, from);
}

void order_release_from_fence(vector_clock_t *into)
{
    join(into, &known[me->number].at_fence);
}

/* Any fence is taken for a full one, which can hide a race but never make one up. */
void order_fence(void)
{
    order_acquire(&known[me->number].pending);
    order_release(&known[me->number].at_fence);
}

/* ---- What each word remembers ---- */

typedef struct {
    uint64_t step : 28, code : 24; /* the code is an offset in the program */
    uint64_t thread : 3, is_atomic : 1;
    uint64_t bytes : 8; /* a bit for each of the word's */
} trace_of_access_t;

typedef struct {
    trace_of_access_t write, reads[MOST_CORES];
} memory_of_word_t;

/* Lines that share a slot put each other out, which can hide a race but never make one up. */
enum {
    WORDS_IN_LINE = 8,
    WORD_BYTES = 8,
    SLOT_BYTES = WORDS_IN_LINE * WORD_BYTES,
    SLOTS = 1 << 17
};

static uintptr_t *slot_owners;
static memory_of_word_t (*slot_words)[WORDS_IN_LINE];

void races_attach(void)
{
    slot_owners = reserve_zeros(SLOTS * sizeof *slot_owners);
    slot_words = reserve_zeros(SLOTS * sizeof *slot_words);
    take_step();
}

/* The heap has a half of the slots to itself, so that it puts no global out. */
static size_t slot_of(uintptr_t line)
{
    uintptr_t offset = line * SLOT_BYTES - (uintptr_t)mem_state.start;

    return line % (SLOTS / 2) + (offset < mem_state.span ? SLOTS / 2 : 0);
}

static memory_of_word_t *memory_at(uintptr_t address)
{
    uintptr_t line = address / SLOT_BYTES;
    size_t slot = slot_of(line);

    if (slot_owners[slot] != line) {
        slot_owners[slot] = line;
        memset(slot_words[slot], 0, sizeof *slot_words);
    }
    return &slot_words[slot][address / WORD_BYTES % WORDS_IN_LINE];
}

void races_forget(const void *start, size_t size)
{
    uintptr_t first = (uintptr_t)start / SLOT_BYTES;

    for (size_t i = 0; i <= size / SLOT_BYTES && i < SLOTS / 2; i++)
        slot_owners[slot_of(first + i)] = 0;
}

/* ---- Races ---- */

static void note_race(race_t race)
{
    for (size_t i = 0; i < CREW_LOG->race_count; i++) {
        uint32_t a = CREW_LOG->races[i].earlier.code, b = CREW_LOG->races[i].later.code;

        if ((a == race.earlier.code && b == race.later.code) ||
            (b == race.earlier.code && a == race.later.code))
            return;
    }
    if (CREW_LOG->race_count < MOST_RACES)
        CREW_LOG->races[CREW_LOG->race_count++] = race;
}

static void compare(trace_of_access_t old, deed_t old_deed, trace_of_access_t new, moment_t now)
{
    if (!(old.bytes & new.bytes) || (old.is_atomic && new.is_atomic))
        return;
    if (old.step <= known[me->number].now.of[old.thread])
        return;

    uint32_t code = (uint32_t)((uintptr_t)__executable_start + old.code);

    note_race((race_t){{now.address, code, NO_BLOCK, old.thread, old_deed}, now});
}

static void check_word(moment_t now, size_t size, bool is_atomic)
{
    memory_of_word_t *word = memory_at((uintptr_t)now.address);
    trace_of_access_t access = {.step = known[me->number].now.of[me->number] & 0xfffffff,
                                .code = (now.code - (uintptr_t)__executable_start) & 0xffffff,
                                .thread = me->number & 7,
                                .is_atomic = is_atomic,
                                .bytes = ((1U << size) - 1) << now.address % WORD_BYTES & 0xff};

    compare(word->write, DEED_WRITE, access, now);
    if (now.deed == DEED_READ) {
        word->reads[me->number] = access;
        return;
    }
    for (size_t i = 0; i < orders.cores; i++)
        compare(word->reads[i], DEED_READ, access, now);
    word->write = access;
}

void races_check(const volatile void *start, size_t size, deed_t deed, bool is_atomic, void *code)
{
    for (size_t done = 0; done < size && orders.cores > 1;) {
        const volatile char *at = (const volatile char *)start + done;
        size_t part = WORD_BYTES - (uintptr_t)at % WORD_BYTES;

        if (part > size - done)
            part = size - done;
        check_word(moment_of(at, deed, code), part, is_atomic);
        done += part;
    }
}
