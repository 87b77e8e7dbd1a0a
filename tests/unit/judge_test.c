/*
 * The judge, on passes that are made by hand: no allocator runs. Each test logs some calls, says
 * how the pass ended, and asks for the verdict and the op that it is at.
 */
#include <signal.h>
#include <sys/wait.h>

#include "config.h"
#include "judge/judge_private.h"
#include "unit.h"

enum { HEAP = 0x10000000, HEAP_LIMIT = 1 << 20, PAGE = SMALLEST_PAGE, MOST_OPS = 16 };

#define NULL_OFFSET (-HEAP)
#define GIANT (INT64_C(4) << 30) /* a heap so large has a tree of live ranges, and no bitmap */

/* The pass that is being made. */
static build_t build;
static machine_t machine;
static trace_t trace;
static builder_t builder;
static worker_t worker;
static uint64_t heap_size; /* after the calls that are logged from now on */

/* Starts a pass that has no calls yet, and that finishes unless the test says otherwise. */
static void start_pass(uint64_t size)
{
    static const allocator_t allocator = {.name = "mm.c"};

    build = (build_t){
        .allocator = &allocator, .doubt = "", .worker = "worker", .bits = 64, .has_init = true};
    machine = DEFAULT_MACHINE;
    machine.align = 16;
    builder = builder_start(&trace, "t.rep");
    heap_size = size;
    worker = (worker_t){
        .plan = {.build = &build, .machine = &machine},
        .orders = {.kind = JOB_TRACE, .heap_limit = HEAP_LIMIT},
        .shared = {.addresses = allocate(MOST_OPS, sizeof(uint64_t)),
                   .heap_sizes = allocate(MOST_OPS, sizeof(uint64_t)),
                   .mappings = allocate(MOST_OPS, sizeof(mapping_t))},
        .status = {.phase = PHASE_CALL, .end = END_FINISHED, .heap_start = HEAP},
        .pass = PASS_CHECKED,
        .answered = true,
    };
}

/* Logs a call that returned the address at this offset from the heap's start. */
static void log_call(op_kind_t kind, uint32_t id, uint64_t size, int64_t offset)
{
    size_t op = trace.op_count;

    CHECK(op < MOST_OPS && builder_add(&builder, kind, (origin_t){(uint32_t)op + 1, id}, size));
    worker.plan.job = job_of_trace(&trace, HEAP_LIMIT);
    worker.shared.addresses[op] = (uint64_t)(HEAP + offset);
    worker.shared.heap_sizes[op] = worker.status.heap_size = heap_size;
    worker.status.heap_peak = larger_of(worker.status.heap_peak, heap_size);
    worker.status.op = op;
    worker.status.returned = worker.orders.length = op + 1;
}

static void log_malloc(uint32_t id, uint64_t size, int64_t offset)
{
    log_call(OP_MALLOC, id, size, offset);
}

static void log_free(uint32_t id)
{
    log_call(OP_FREE, id, 0, NULL_OFFSET);
}

static job_result_t judged(void)
{
    job_result_t result = job_result_start(worker.plan.job);
    bool is_valid = judge_pass(&worker, NULL, &result);

    CHECK(is_valid == (result.verdict == VERDICT_VALID));
    return result;
}

static bool is_valid(void)
{
    return judged().verdict == VERDICT_VALID;
}

static bool failed_as(const job_result_t *result, verdict_t verdict, size_t op)
{
    fail("it is %s at op %zu", verdict_name(result->verdict), result->failure.op); /* for CHECK */
    return result->verdict == verdict && result->failure.op == op;
}

static bool fails_as(verdict_t verdict, size_t op)
{
    job_result_t result = judged();

    return failed_as(&result, verdict, op);
}

/* ---- Placements ---- */

TEST(judge_passes_blocks_that_touch_and_fill_the_heap)
{
    start_pass(64);
    log_malloc(0, 16, 16);
    log_malloc(1, 16, 0);
    log_malloc(2, 32, 32);
    log_malloc(3, 0, NULL_OFFSET);
    CHECK(is_valid());
}

TEST(judge_holds_a_block_to_the_machines_alignment)
{
    start_pass(64);
    log_malloc(0, 8, 0);
    log_malloc(1, 8, 24);
    CHECK(fails_as(VERDICT_MISALIGNED, 1));
    machine.align = 8;
    CHECK(is_valid());
    log_malloc(2, 1, 36);
    CHECK(fails_as(VERDICT_MISALIGNED, 2));
}

TEST(judge_refuses_a_block_with_any_byte_outside_the_heap)
{
    static const struct {
        uint64_t size;
        int64_t offset;
    } blocks[] = {{17, 48}, {1, 64}, {16, 80}, {32, -16}, {16, -16}};

    for (size_t i = 0; i < COUNT(blocks); i++) {
        start_pass(64);
        log_malloc(0, blocks[i].size, blocks[i].offset);
        CHECK(fails_as(VERDICT_OUTSIDE_HEAP, 0));
    }
}

TEST(judge_goes_by_the_heap_as_it_was_at_the_op_unless_the_pass_was_timed)
{
    start_pass(32);
    log_malloc(0, 16, 32);
    heap_size = 64;
    log_malloc(1, 16, 48);
    CHECK(fails_as(VERDICT_OUTSIDE_HEAP, 0));
    worker.pass = PASS_TIMED;
    CHECK(is_valid());
}

TEST(judge_believes_no_heap_size_above_the_peak)
{
    start_pass(64);
    log_malloc(0, 16, 48);
    worker.status.heap_peak = 32;
    CHECK(fails_as(VERDICT_OUTSIDE_HEAP, 0));
}

TEST(judge_takes_null_for_out_of_memory)
{
    start_pass(64);
    log_malloc(0, 16, 0);
    log_malloc(1, 16, NULL_OFFSET);
    CHECK(fails_as(VERDICT_OUT_OF_MEMORY, 1));
}

TEST(judge_finds_an_overlap_of_one_byte_and_its_victim)
{
    const uint64_t sizes[] = {4096, GIANT};

    for (size_t i = 0; i < COUNT(sizes); i++) {
        start_pass(sizes[i]);
        log_malloc(0, 16, 0);
        log_malloc(1, 1025, 16);
        log_malloc(2, 16, 1040);
        CHECK(fails_as(VERDICT_OVERLAP, 2));
        CHECK(judged().failure.has_victim && judged().failure.victim == 1);

        start_pass(sizes[i]);
        log_malloc(0, 16, 1024);
        log_malloc(1, 1025, 0);
        CHECK(fails_as(VERDICT_OVERLAP, 1));
    }
}

TEST(judge_lets_freed_bytes_be_used_again)
{
    const uint64_t sizes[] = {4096, GIANT};

    for (size_t i = 0; i < COUNT(sizes); i++) {
        start_pass(sizes[i]);
        log_malloc(0, 32, 0);
        log_malloc(1, 32, 32);
        log_free(0);
        log_malloc(2, 32, 0);
        CHECK(is_valid());
        log_malloc(3, 16, 48);
        CHECK(fails_as(VERDICT_OVERLAP, 4));
    }
}

TEST(judge_lets_a_realloc_overlap_its_old_block_unless_it_is_a_malloc_and_a_free)
{
    start_pass(256);
    log_malloc(0, 32, 0);
    log_call(OP_REALLOC, 0, 64, 16);
    CHECK(is_valid());
    worker.orders.without_realloc = machine.without_realloc = true;
    CHECK(fails_as(VERDICT_OVERLAP, 1));
    worker.shared.addresses[1] = HEAP + 32;
    log_malloc(1, 32, 0);
    CHECK(is_valid());
}

TEST(judge_lets_the_heap_shrink_only_as_far_as_its_last_live_byte)
{
    start_pass(128);
    log_malloc(0, 32, 0);
    log_malloc(1, 32, 64);
    heap_size = 32;
    log_free(1);
    CHECK(is_valid());
    heap_size = 24;
    log_malloc(2, 0, NULL_OFFSET);
    CHECK(fails_as(VERDICT_OUTSIDE_HEAP, 3));
}

TEST(judge_blames_the_first_bad_address_and_not_what_followed)
{
    start_pass(64);
    log_malloc(0, 16, 8);
    log_malloc(1, 16, 64);
    worker.status.end = END_SIGNAL;
    worker.status.code = SIGSEGV;
    CHECK(fails_as(VERDICT_MISALIGNED, 0));
}

TEST(judge_spares_only_a_pass_that_is_just_like_a_known_one)
{
    const uint64_t known[] = {HEAP, HEAP + 16};

    start_pass(32);
    log_malloc(0, 16, 0);
    log_malloc(1, 16, 16);

    job_result_t first = judged(), result = first;

    CHECK(judge_pass(&worker, known, &result));
    worker.status.heap_peak = 16;
    CHECK(!judge_pass(&worker, known, &result) && failed_as(&result, VERDICT_OUTSIDE_HEAP, 1));
    result = first;
    worker.status.heap_peak = 32;
    worker.shared.addresses[1] = HEAP;
    CHECK(!judge_pass(&worker, known, &result) && failed_as(&result, VERDICT_OVERLAP, 1));
}

/* ---- Pages ---- */

/* Logs that the next call maps or unmaps one page. */
static void log_page(uint64_t page, bool mapped)
{
    worker.shared.mappings[worker.status.mapping_count++] =
        (mapping_t){page * PAGE, PAGE, (uint32_t)trace.op_count, mapped};
    heap_size = mapped ? heap_size + PAGE : heap_size - PAGE;
}

/* Pages 0 and 2 are mapped, and there is no break. */
static void start_pass_on_pages(void)
{
    start_pass(0);
    worker.orders.map_end = 16 * PAGE;
    log_page(0, true);
    log_page(2, true);
}

TEST(judge_needs_every_page_of_a_block_to_be_mapped)
{
    start_pass_on_pages();
    log_malloc(0, PAGE, 2 * PAGE);
    CHECK(is_valid());
    log_malloc(1, 17, PAGE - 16);
    CHECK(fails_as(VERDICT_OUTSIDE_HEAP, 1));
}

TEST(judge_takes_no_page_for_mapped_before_its_op)
{
    start_pass_on_pages();
    log_malloc(0, 16, PAGE);
    log_page(1, true);
    log_free(0);
    CHECK(fails_as(VERDICT_OUTSIDE_HEAP, 0));
}

TEST(judge_lets_a_page_be_unmapped_only_once_it_has_no_live_byte)
{
    start_pass_on_pages();
    log_malloc(0, 16, 0);
    log_malloc(1, 16, 2 * PAGE);
    log_malloc(2, 16, 2 * PAGE + 16);
    log_page(0, false);
    log_free(0);
    CHECK(is_valid());
    log_page(2, false);
    log_free(1);
    CHECK(fails_as(VERDICT_OUTSIDE_HEAP, 4) && judged().failure.fatal_mapping == 4);
}

TEST(judge_blames_the_unmapping_of_the_block_that_is_returned)
{
    start_pass_on_pages();
    log_page(2, false);
    log_malloc(0, 16, 2 * PAGE);
    CHECK(fails_as(VERDICT_OUTSIDE_HEAP, 0) && judged().failure.fatal_mapping == 3);
}

/* ---- A real allocator, with memory of its own ---- */

/* Two blocks are live, and no heap holds them. */
static void start_foreign_pass(void)
{
    start_pass(0);
    worker.orders.foreign = build.foreign = true;
    log_malloc(0, 16, GIANT);
    log_malloc(1, 8, 8); /* C lets so small a block have less alignment */
}

TEST(judge_holds_a_foreign_allocator_to_all_but_bounds)
{
    start_foreign_pass();
    log_free(0);
    log_malloc(2, 16, GIANT);
    CHECK(is_valid());

    start_foreign_pass();
    log_malloc(2, 16, 24);
    CHECK(fails_as(VERDICT_MISALIGNED, 2));

    start_foreign_pass();
    log_malloc(2, 1, GIANT + 15);
    CHECK(fails_as(VERDICT_OVERLAP, 2));

    start_foreign_pass();
    log_malloc(2, 16, NULL_OFFSET);
    CHECK(fails_as(VERDICT_OUT_OF_MEMORY, 2));
}

/* ---- Endings ---- */

/* Two sound calls have returned, and the pass ends in op 2. */
static void end_in_third_op(end_t end)
{
    start_pass(64);
    log_malloc(0, 16, 0);
    log_malloc(1, 16, 16);
    log_malloc(2, 16, NULL_OFFSET);
    worker.status.returned = 2;
    worker.status.end = end;
}

TEST(judge_has_a_verdict_for_each_complaint_of_a_worker)
{
    static const struct {
        end_t end;
        verdict_t verdict;
    } endings[] = {
        {END_PAYLOAD_CHANGED, VERDICT_PAYLOAD_CORRUPTED},
        {END_REALLOC_LOST, VERDICT_REALLOC_LOST_DATA},
        {END_CALLOC_DIRTY, VERDICT_CALLOC_NOT_ZEROED},
        {END_CHECKER_FAILED, VERDICT_CHECKER_FAILED},
        {END_STRAY_WRITE, VERDICT_OUTSIDE_HEAP},
        {END_HEAP_RESET, VERDICT_RULE_VIOLATION},
        {END_MAPPED_TOO_OFTEN, VERDICT_RULE_VIOLATION},
        {END_NO_ROOM, VERDICT_OUT_OF_MEMORY},
        {END_OBJECT_LOST, VERDICT_OBJECT_LOST},
        {END_WRONG_EDGE, VERDICT_WRONG_EDGE},
        {END_DATA_CHANGED, VERDICT_PAYLOAD_CORRUPTED},
    };

    for (size_t i = 0; i < COUNT(endings); i++) {
        end_in_third_op(endings[i].end);
        CHECK(fails_as(endings[i].verdict, 2));
    }
}

TEST(judge_names_the_block_that_was_damaged)
{
    end_in_third_op(END_PAYLOAD_CHANGED);
    worker.status.damage.block = 1;
    CHECK(judged().failure.has_victim && judged().failure.victim == 1);
}

TEST(judge_puts_a_failure_of_init_in_no_op)
{
    end_in_third_op(END_INIT_FAILED);
    worker.status.phase = PHASE_INIT;
    worker.status.op = worker.status.returned = 0;
    CHECK(fails_as(VERDICT_OUT_OF_MEMORY, IN_INIT));
}

TEST(judge_gives_a_failed_probe_the_verdict_of_its_kind)
{
    start_pass(0);
    worker.plan.job = job_of_probe(PROBE_CALLOC_ZEROES, HEAP_LIMIT);
    worker.orders = (orders_t){.kind = JOB_PROBE, .probe = PROBE_CALLOC_ZEROES, .length = 1};
    worker.status.end = END_PROBE_FAILED;
    CHECK(fails_as(VERDICT_CALLOC_NOT_ZEROED, 0));
}

static bool signal_fails_as(verdict_t verdict, int number, fault_kind_t access, uint64_t address)
{
    end_in_third_op(END_SIGNAL);
    worker.status.code = (uint64_t)number;
    worker.status.access = access;
    worker.status.address = address;
    return fails_as(verdict, 2);
}

TEST(judge_tells_a_fault_beside_the_heap_from_any_other_crash)
{
    CHECK(signal_fails_as(VERDICT_OUTSIDE_HEAP, SIGSEGV, FAULT_WRITE, HEAP + PAGE));
    CHECK(signal_fails_as(VERDICT_OUTSIDE_HEAP, SIGBUS, FAULT_READ, HEAP - 1));
    CHECK(signal_fails_as(VERDICT_CRASH, SIGSEGV, FAULT_READ, 8));
    CHECK(signal_fails_as(VERDICT_CRASH, SIGSEGV, FAULT_READ, GIANT));

    /* With these, the address means nothing. */
    CHECK(signal_fails_as(VERDICT_CRASH, SIGSEGV, FAULT_GARBAGE, HEAP + PAGE));
    CHECK(signal_fails_as(VERDICT_CRASH, SIGFPE, FAULT_UNKNOWN, HEAP + PAGE));
    CHECK(signal_fails_as(VERDICT_CRASH, SIGABRT, FAULT_UNKNOWN, HEAP + PAGE));
}

TEST(judge_tells_an_exit_from_a_death_without_a_word)
{
    end_in_third_op(END_UNKNOWN);
    worker.answered = false;
    worker.ending = 0;
    CHECK(WIFEXITED(worker.ending) && fails_as(VERDICT_EXITED, 2));
    worker.ending = SIGILL;
    CHECK(WIFSIGNALED(worker.ending) && fails_as(VERDICT_CRASH, 2));
}

TEST(judge_believes_a_pass_finished_only_if_every_sign_says_so)
{
    end_in_third_op(END_FINISHED);
    CHECK(fails_as(VERDICT_CRASH, 2));
    worker.shared.addresses[2] = HEAP + 32;
    worker.status.returned = 3;
    CHECK(is_valid());
    worker.status.end = END_UNKNOWN;
    CHECK(fails_as(VERDICT_CRASH, 2));
    worker.status.end = END_FINISHED;
    worker.answered = false;
    CHECK(fails_as(VERDICT_EXITED, 2));
}

TEST(judge_calls_every_stop_a_timeout_unless_the_pass_had_failed_already)
{
    static const stop_t stops[] = {STOP_HUNG, STOP_BLOCKED, STOP_SUSPENDED, STOP_TOO_SLOW};
    static const end_t ends[] = {END_STOPPED, END_OVERWORKED, END_UNKNOWN};

    for (size_t i = 0; i < COUNT(stops); i++) {
        for (size_t k = 0; k < COUNT(ends); k++) {
            end_in_third_op(ends[k]);
            worker.stopped = stops[i];
            CHECK(fails_as(VERDICT_TIMEOUT, 2) && judged().failure.stopped == stops[i]);
        }
    }
    worker.status.end = END_CALLOC_DIRTY;
    CHECK(fails_as(VERDICT_CALLOC_NOT_ZEROED, 2));
}

/* ---- The budget ---- */

TEST(judge_gives_the_checks_half_of_a_budget_by_the_clock)
{
    budget_t used = {0};

    start_pass(64);
    machine.budget = 10;
    worker.spent_seconds = 3;
    budget_charge(&used, &worker);
    CHECK(budget_allows(&used, &worker.plan) && worker.plan.cpu_allowed == 2);
    budget_charge(&used, &worker);
    CHECK(!budget_allows(&used, &worker.plan));
    machine.budget = 0;
    CHECK(budget_allows(&used, &worker.plan));
}

TEST(judge_counts_a_budget_in_work_under_the_meter)
{
    budget_t used = {0};

    start_pass(64);
    machine.budget = 10;
    machine.meter = METER_WORK;
    machine.call_ms = 4000;
    worker.status.work = LAB_WORK_PER_SECOND;
    worker.spent_seconds = 6; /* on a slow machine */
    budget_charge(&used, &worker);
    CHECK(budget_allows(&used, &worker.plan));
    CHECK(worker.plan.work_allowed == 4 * (uint64_t)LAB_WORK_PER_SECOND);

    /* A hang costs the limit on a call, however much work it did. */
    budget_t after_hang = used;

    worker.stopped = STOP_HUNG;
    budget_charge(&after_hang, &worker);
    CHECK(!budget_allows(&after_hang, &worker.plan));

    /* The clock still stops work that is far slower than it counts. */
    worker.stopped = STOP_NONE;
    worker.spent_seconds = 60;
    budget_charge(&used, &worker);
    CHECK(!budget_allows(&used, &worker.plan));
}

static bool names_the_budget(void)
{
    CHECK(fails_as(VERDICT_TIMEOUT, 2));
    return text_occurrences(judged().failure.message, "--time-budget") > 0;
}

TEST(judge_blames_the_budget_only_where_it_set_the_limit)
{
    end_in_third_op(END_OVERWORKED);
    machine.budget = 10;
    worker.stopped = STOP_TOO_SLOW;
    worker.orders.work_limit = 1000;
    worker.plan.work_allowed = 2000;
    CHECK(!names_the_budget());
    worker.plan.work_allowed = 1000;
    CHECK(names_the_budget());

    worker.status.end = END_STOPPED;
    machine.seconds = 2;
    worker.plan.cpu_allowed = 1000;
    CHECK(!names_the_budget());
    worker.plan.cpu_allowed = 1;
    CHECK(names_the_budget());
}

TEST(judge_limits_a_later_pass_only_under_a_budget)
{
    start_pass(64);
    log_malloc(0, 16, 0);

    job_result_t result = judged();

    result.checking_seconds = 3;
    machine.budget = 0;
    budget_limit_later_pass(&result, &worker.plan);
    CHECK(worker.plan.cpu_allowed == 0);
    machine.budget = 100;
    budget_limit_later_pass(&result, &worker.plan);
    CHECK(worker.plan.cpu_allowed > 3 && worker.plan.cpu_allowed < 50);
}

/* ---- Figures ---- */

TEST(judge_counts_the_largest_heap_of_any_valid_pass)
{
    start_pass(64);
    log_malloc(0, 16, 0);
    heap_size = 128;
    log_malloc(1, 48, 16);
    log_free(1);

    job_result_t result = judged();

    CHECK(result.heap_bytes == 128 && result.utilization == 64.0 / 128);
    CHECK(fabs(result.utilization_over_time - (16.0 + 64 + 16) / (64 + 128 + 128)) < 1e-9);
    worker.status.heap_peak = 256;
    CHECK(judge_pass(&worker, NULL, &result) && result.utilization == 64.0 / 256);
    worker.status.heap_peak = 128;
    CHECK(judge_pass(&worker, NULL, &result) && result.utilization == 64.0 / 256);
}

TEST(judge_counts_the_most_work_of_any_valid_pass)
{
    start_pass(64);
    log_malloc(0, 16, 0);
    machine.meter = METER_WORK;
    worker.status.work = 200;

    job_result_t result = judged();

    worker.status.work = 100;
    CHECK(judge_pass(&worker, NULL, &result) && result.work == 200);
}

/* ---- Before any pass ---- */

/* Gives the build these symbols, each after nm's letter for it. */
static void give_symbols(const char *list)
{
    static const allocator_t allocator = {0};
    strings_t words = {0};

    strings_split(&words, list, " ");
    build.allocator = &allocator;
    build.escape = build.messages = "";
    build.symbols = (symbols_t){.items = allocate(words.count, sizeof(symbol_t))};
    for (char **word = words.items; *word; word++)
        build.symbols.items[build.symbols.count++] = (symbol_t){.name = *word + 2, .type = **word};
}

static bool build_gets(verdict_t verdict, size_t op)
{
    job_result_t result = job_result_start(worker.plan.job);

    if (check_build(&build, &machine, &result))
        return verdict == VERDICT_VALID;
    return failed_as(&result, verdict, op);
}

#define USUAL_SYMBOLS "T:mm_malloc T:mm_free U:mem_sbrk"

TEST(judge_needs_the_functions_that_a_trace_calls)
{
    start_pass(64);
    log_malloc(0, 16, 0);
    give_symbols(USUAL_SYMBOLS);
    CHECK(build_gets(VERDICT_VALID, 0));
    log_call(OP_REALLOC, 0, 32, 0);
    CHECK(build_gets(VERDICT_MISSING_FUNCTION, 1));
    build.without_realloc = true;
    log_call(OP_CALLOC, 1, 16, 32);
    CHECK(build_gets(VERDICT_MISSING_FUNCTION, 2));
    give_symbols("T:mm_malloc T:mm_calloc U:mem_sbrk");
    CHECK(build_gets(VERDICT_MISSING_FUNCTION, BEFORE_JOB));
    give_symbols(USUAL_SYMBOLS " T:mm_calloc");
    CHECK(build_gets(VERDICT_VALID, 0));
    build.has_init = false;
    CHECK(build_gets(VERDICT_MISSING_FUNCTION, BEFORE_JOB));
    build.worker = NULL;
    CHECK(build_gets(VERDICT_COMPILE_ERROR, BEFORE_JOB));
}

TEST(judge_refuses_a_build_that_breaks_a_rule)
{
    start_pass(64);
    log_malloc(0, 16, 0);
    give_symbols(USUAL_SYMBOLS " U:malloc");
    CHECK(build_gets(VERDICT_RULE_VIOLATION, BEFORE_JOB));
    give_symbols(USUAL_SYMBOLS " U:mem_map");
    machine.memory = MEMORY_MEM_SBRK;
    CHECK(build_gets(VERDICT_RULE_VIOLATION, BEFORE_JOB));
    give_symbols(USUAL_SYMBOLS);
    build.escape = "it has a section of its own";
    CHECK(build_gets(VERDICT_RULE_VIOLATION, BEFORE_JOB));
}

TEST(judge_skips_what_is_no_fault_of_the_allocator)
{
    start_pass(64);
    give_symbols(USUAL_SYMBOLS);
    log_malloc(0, HEAP_LIMIT, 0);
    CHECK(build_gets(VERDICT_VALID, 0));
    log_malloc(1, 1, 0);
    CHECK(build_gets(VERDICT_SKIPPED, BEFORE_JOB));
    worker.plan.job = job_of_probe(PROBE_CALLOC_ZEROES, HEAP_LIMIT);
    CHECK(build_gets(VERDICT_SKIPPED, 0));
    worker.plan.job = job_of_probe(PROBE_GIANT, HEAP_LIMIT);
    CHECK(build_gets(VERDICT_VALID, 0));
    build.bits = 32;
    CHECK(build_gets(VERDICT_SKIPPED, 0));
    build.bits = 64;
    build.foreign = true;
    CHECK(build_gets(VERDICT_SKIPPED, 0));
}
