/*
 * The rules on a heap. Each test logs a sound heap, adds a store or two that break one rule, and
 * hands the log to inspect_heap.
 *
 *     | pad | A: in use | B: free | C: in use | D: free | end marker |
 *
 * Each block has 32 bytes and a 4-byte header, and a free one has two links and a footer. HEAD
 * leads to B, and B to D.
 */
#include "diagnose/diagnose_private.h"
#include "unit.h"

enum { HEAD = 0x1000, OTHER_HEAD = HEAD + 8, GLOBALS_BYTES = 16 };
enum { HEAP = 0x10000, A = HEAP + 8, B = A + 32, C = B + 32, D = C + 32, END = D + 32 };
enum { HEADER = 4, NEXT = 0, PREVIOUS = 8, FOOTER = 24 }; /* bytes from a payload */
enum { IN_USE = 1, BELOW_IN_USE = 2 };

static const format_t FORMAT = {.header = 4,
                                .first = A - HEAP,
                                .size_at = 4,
                                .mask = ~7U,
                                .use_at = 4,
                                .use_mask = IN_USE,
                                .in_use = IN_USE,
                                .below_mask = BELOW_IN_USE,
                                .below_in_use = BELOW_IN_USE,
                                .footer = 4};

static links_t links = {
    .count = 2, .at = {NEXT, PREVIOUS}, .back = {1, 0}, .has_end = {true, true}, .width = 8};

/* The trace allocates A and C, and each payload just fits. */
static op_t ops[] = {{28, NO_BLOCK, .kind = OP_MALLOC}, {28, NO_BLOCK, .kind = OP_MALLOC}};

static access_t *accesses;
static size_t access_count;
static uint64_t heap_size;
static uint16_t line = 1; /* of the allocator's, which makes the accesses */

static void log_access(access_kind_t kind, uint64_t address, uint64_t value, uint32_t size)
{
    accesses = grow(accesses, access_count, sizeof *accesses);
    accesses[access_count++] = (access_t){address, value, size, (uint16_t)kind, line};
}

static void put_tag(uint64_t address, uint64_t tag)
{
    log_access(ACCESS_STORE, address, tag, 4);
}

static void put_link(uint64_t address, uint64_t payload)
{
    log_access(ACCESS_STORE, address, payload, 8);
}

static void grow_heap(uint32_t bytes)
{
    log_access(ACCESS_GROW, HEAP + heap_size, 0, bytes);
    heap_size += bytes;
}

static void put_free_block(uint64_t payload, uint64_t next, uint64_t previous)
{
    put_tag(payload - HEADER, 32 | BELOW_IN_USE);
    put_link(payload + NEXT, next);
    put_link(payload + PREVIOUS, previous);
    put_tag(payload + FOOTER, 32);
}

/* Leaves the log in the call that returns C, which writes the whole heap. */
static void log_sound_heap(void)
{
    log_access(ACCESS_START, HEAP, 0, 0);
    grow_heap(END - HEAP);
    log_access(ACCESS_DONE, 0, heap_size, 0);
    log_access(ACCESS_DONE, A, heap_size, 0);
    put_tag(A - HEADER, 32 | BELOW_IN_USE | IN_USE);
    put_free_block(B, D, 0);
    put_tag(C - HEADER, 32 | IN_USE);
    put_free_block(D, 0, B);
    put_tag(END - HEADER, IN_USE);
    put_link(HEAD, B);
}

typedef struct {
    breach_t *items;
    size_t count;
} breaches_t;

static void keep_breach(void *context, const breach_t *breach)
{
    breaches_t *found = context;

    found->items = grow(found->items, found->count, sizeof *breach);
    found->items[found->count++] = *breach;
}

/* Ends the call, plays the log back, and inspects the heap that it leaves. */
static breaches_t inspect(void)
{
    static site_t sites[SITE_COUNT] = {[1] = {.code = 0x100}, [2] = {.code = 0x200}};
    trace_t trace = {.ops = ops, .op_count = COUNT(ops)};
    breaches_t found = {0};
    inspector_t inspector = {
        .format = FORMAT, .links = links, .report = keep_breach, .context = &found};

    log_access(ACCESS_DONE, C, heap_size, 0);

    log_t log = {.worker = {.plan.job.trace = &trace,
                            .orders.length = COUNT(ops),
                            .shared = {.accesses = accesses, .sites = sites}},
                 .count = access_count,
                 .heap_start = HEAP,
                 .heap_bytes = 4096,
                 .globals_start = HEAD,
                 .globals_bytes = GLOBALS_BYTES};
    playback_t playback = playback_start(&log);

    while (playback_next(&playback, NULL, NULL))
        continue;
    inspect_heap(&inspector, &playback);
    access_count--; /* so that a test may go on with the call */
    return found;
}

/* Whether the heap breaks that rule at that block, with that word as the wrong one. */
static bool breaks(breach_kind_t rule, uint64_t block, uint64_t word)
{
    breaches_t found = inspect();

    for (size_t i = 0; i < found.count; i++) {
        const breach_t *it = &found.items[i];

        if (it->kind == rule && it->block == block && it->words[0].address == word)
            return true;
    }
    return false;
}

TEST(breach_none_in_a_sound_heap)
{
    log_sound_heap();
    CHECK(inspect().count == 0);
}

/* ---- Tags ---- */

TEST(breach_of_two_free_neighbours)
{
    log_sound_heap();
    grow_heap(32);
    put_free_block(END, 0, D);
    put_tag(END - HEADER, 32);
    put_link(D + NEXT, END);
    put_tag(END + 32 - HEADER, IN_USE);
    CHECK(breaks(BREACH_UNMERGED, D, D - HEADER));
}

TEST(breach_of_new_memory_that_no_block_covers)
{
    log_sound_heap();
    grow_heap(64);
    CHECK(breaks(BREACH_UNCOVERED, END, END - HEADER));
}

TEST(breach_of_a_size_that_steps_over_a_live_block)
{
    log_sound_heap();
    put_tag(B - HEADER, 64 | BELOW_IN_USE);
    CHECK(breaks(BREACH_NO_TILING, B, B - HEADER));
}

TEST(breach_of_a_block_one_byte_too_small)
{
    ops[1].size++;
    log_sound_heap();
    CHECK(breaks(BREACH_TOO_SMALL, C, C - HEADER));
}

TEST(breach_of_a_size_that_leads_to_no_header)
{
    log_sound_heap();
    put_tag(D - HEADER, 24 | BELOW_IN_USE);
    CHECK(breaks(BREACH_NO_HEADER, D, D + 24 - HEADER));
}

TEST(breach_of_a_block_that_ends_beyond_the_heap)
{
    log_sound_heap();
    put_tag(D - HEADER, 72 | BELOW_IN_USE);
    CHECK(breaks(BREACH_TOO_LONG, D, D - HEADER));
}

TEST(breach_of_a_live_block_marked_free)
{
    log_sound_heap();
    put_tag(C - HEADER, 32);
    CHECK(breaks(BREACH_MARKED_FREE, C, C - HEADER));
}

TEST(breach_of_a_footer_unlike_its_header)
{
    log_sound_heap();
    put_tag(B + FOOTER, 24);
    CHECK(breaks(BREACH_FOOTER, B, B + FOOTER));
}

TEST(breach_of_a_wrong_flag_for_the_block_below)
{
    log_sound_heap();
    put_tag(C - HEADER, 32 | BELOW_IN_USE | IN_USE);
    CHECK(breaks(BREACH_BELOW_FLAG, B, C - HEADER));
    put_tag(D - HEADER, 32);
    CHECK(breaks(BREACH_BELOW_FLAG, C, D - HEADER));
}

/* ---- Lists ---- */

TEST(breach_of_a_link_to_a_block_in_use)
{
    log_sound_heap();
    put_link(D + NEXT, C);
    CHECK(breaks(BREACH_LISTED, C, D + NEXT));
}

/* A rover may rest there, so what is wrong is only to follow that block's link. */
TEST(breach_of_a_cursor_at_a_block_in_use_is_in_its_link)
{
    log_sound_heap();
    put_link(OTHER_HEAD, A);
    CHECK(breaks(BREACH_LISTED, A, A + NEXT));
    CHECK(!breaks(BREACH_LISTED, A, OTHER_HEAD));
}

TEST(breach_of_a_link_into_the_middle_of_a_block)
{
    log_sound_heap();
    put_link(D + NEXT, C + 8);
    CHECK(breaks(BREACH_MIDDLE, C, D + NEXT));
}

TEST(breach_of_a_link_to_no_block)
{
    log_sound_heap();
    put_link(D + NEXT, 0xdead0000);
    CHECK(breaks(BREACH_WILD_LINK, D, D + NEXT));
}

/* Either of the two links may be the wrong one. */
TEST(breach_of_a_link_that_is_not_returned)
{
    log_sound_heap();
    put_link(D + PREVIOUS, 0);
    CHECK(breaks(BREACH_BACK_LINK, B, D + PREVIOUS));
    CHECK(breaks(BREACH_BACK_LINK, B, B + NEXT));
}

TEST(breach_of_a_link_to_itself_unless_lists_are_rings)
{
    log_sound_heap();
    put_link(B + NEXT, B);
    put_link(B + PREVIOUS, B);
    CHECK(breaks(BREACH_SELF_LINK, B, B + NEXT));
    links.has_end[0] = links.has_end[1] = false;
    CHECK(!breaks(BREACH_SELF_LINK, B, B + NEXT));
}

/* From another line, the second may be a tail. */
TEST(breach_of_two_heads_that_one_line_set_to_one_block)
{
    log_sound_heap();
    put_link(OTHER_HEAD, B);
    CHECK(breaks(BREACH_TWO_LISTS, B, HEAD));
    line++;
    put_link(OTHER_HEAD, B);
    CHECK(inspect().count == 0);
}

TEST(breach_of_a_free_block_on_no_list)
{
    log_sound_heap();
    put_link(B + NEXT, 0);
    CHECK(breaks(BREACH_LOST, D, D + NEXT));
}
