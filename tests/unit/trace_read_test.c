/* Tests of the trace reader, on good files and bad. */
#include <string.h>

#include "base/base.h"
#include "trace/trace_private.h"
#include "unit.h"

static bool read_text(const char *text, trace_t *trace)
{
    CHECK(file_write("t", text, strlen(text)));
    return trace_read("t", trace);
}

static bool op_is(const trace_t *trace, size_t i, op_kind_t kind, uint32_t block, uint64_t size)
{
    return trace->ops[i].kind == kind && trace->ops[i].block == block && trace->ops[i].size == size;
}

TEST(trace_ops_name_the_op_that_made_their_block)
{
    trace_t trace;

    CHECK(read_text("a 7 10\n\nc 3 20\nw 3 20\nr 7 50\nf 3\nf 7\na 7 70\n", &trace));
    CHECK(trace.op_count == 6);
    CHECK(op_is(&trace, 0, OP_MALLOC, NO_BLOCK, 10) && op_is(&trace, 1, OP_CALLOC, NO_BLOCK, 20));
    CHECK(op_is(&trace, 2, OP_REALLOC, 0, 50) && op_is(&trace, 3, OP_FREE, 1, 0));
    CHECK(op_is(&trace, 4, OP_FREE, 2, 0) && op_is(&trace, 5, OP_MALLOC, NO_BLOCK, 70));
    CHECK(trace.origins[2].line == 5 && trace.origins[2].id == 7);
    CHECK(trace.peak_payload == 70 && trace.peak_op == 2);
}

TEST(trace_id_holds_null_after_realloc_to_zero)
{
    trace_t trace;

    CHECK(read_text("1 1 8 0\na 0 8\nr 0 0\nf 0\nr 0 9\nr 0 0\na 0 5\nf -1\nf 0\n", &trace));
    CHECK(op_is(&trace, 1, OP_REALLOC, 0, 0) && op_is(&trace, 2, OP_FREE, NO_BLOCK, 0));
    CHECK(op_is(&trace, 3, OP_REALLOC, NO_BLOCK, 9) && op_is(&trace, 6, OP_FREE, NO_BLOCK, 0));
    CHECK(op_is(&trace, 7, OP_FREE, 5, 0) && trace.origins[6].id == NO_BLOCK);
}

TEST(trace_missing_size_repeats_the_one_before)
{
    trace_t trace;

    CHECK(read_text("a 0 8\nr 0 24\nf 0\na 1\n", &trace));
    CHECK(op_is(&trace, 3, OP_MALLOC, NO_BLOCK, 24));
}

TEST(trace_weight_is_found_in_every_family)
{
    static const struct {
        const char *header;
        weight_t weight;
    } CASES[] = {
        {"", WEIGHT_BOTH},
        {"100\n1\n1\n0\n", WEIGHT_NONE},
        {"20000\n1\n1\n2\n", WEIGHT_UTILIZATION},
        {"0\n1\n1\n1\n", WEIGHT_NONE},
        {"1\n1\n1\n0\n", WEIGHT_BOTH},
        {"3\n1\n1\n84000000000000000\n", WEIGHT_SPEED},
    };

    for (size_t i = 0; i < COUNT(CASES); i++) {
        char *text = text_format("%sa 0 8\n", CASES[i].header);
        trace_t trace;

        CHECK(read_text(text, &trace) && trace.weight == CASES[i].weight);
    }
}

TEST(trace_peak_saturates)
{
    trace_t trace;

    CHECK(read_text("a 0 18446744073709551614\na 1 2\nf 0\nf 1\na 2 9\n", &trace));
    CHECK(trace.peak_payload == UINT64_MAX && trace.peak_op == 1);
}

TEST(trace_faults_name_their_line_and_cause)
{
    static const char *const CASES[][2] = {
        {"a 0 8\rf 0\r\nf 0\r", "t:3: id 0 was already freed, at line 2"},
        {"a 0 8\nc 0 8\n", "t:2: id 0 is still live, from line 1"},
        {"a 4294967294 8\na 4294967295 8\n", "t:2: an id may be at most 4,294,967,294"},
        {"a -1 8\n", "t:1: the id -1 is negative"},
        {"a 0\n", "t:1: 'a' needs a size"},
        {"a 0 8\nf\n", "t:2: 'f' needs an id"},
        {"a 0 8\na 1", "t:2: the file ends in the middle"},
        {"a 0 1 024\n", "t:1: unexpected '024'"},
        {"a 0 8\nf 0 8\n", "t:2: unexpected '8'"},
        {"a 0 8\nw 1 8\n", "t:2: a write to id 1"},
        {"a 0 8\nw 0 9\n", "t:2: a write of 9 bytes"},
        {"1\n1\n1\na 0 8\n", "t:4: the header stops after 3"},
        {"1\n1\n1\n1\n1\na 0 8\n", "t:5: the header has more than four"},
        {"# caf\303\251\na\302\2400 8\n", "t:2: a non-breaking space"},
        {"\377\376a", "t:1: the file is UTF-16"},
    };

    for (size_t i = 0; i < COUNT(CASES); i++) {
        trace_t trace;

        CHECK(!read_text(CASES[i][0], &trace));

        char *start = text_format("%.*s", (int)strlen(CASES[i][1]), fail_message());

        CHECK_TEXT(start, CASES[i][1]);
    }
}

TEST(trace_line_limit_is_exact)
{
    char *longest = text_format("%4096s\n", "a 0 8");
    char *too_long = text_format(" %s", longest);
    trace_t trace;

    CHECK(!read_text(too_long, &trace));
    CHECK_TEXT(fail_message(), "t:1: a line may have at most 4,096 bytes");
    CHECK(read_text(longest, &trace));
}

TEST(trace_op_limit_is_enforced)
{
    trace_t trace;
    builder_t builder = builder_start(&trace, "t");

    trace.op_count = 20000000; /* a refusal touches no op, so they need not exist */
    CHECK(!builder_add(&builder, OP_MALLOC, (origin_t){0}, 8));
    CHECK_TEXT(fail_message(), "a trace may have at most 20,000,000 ops");
    builder_finish(&builder);
}

TEST(trace_ids_that_share_their_low_bits_stay_apart)
{
    enum { IDS = 4096 };
    trace_t trace;
    builder_t builder = builder_start(&trace, "t");

    for (uint32_t i = 0; i < IDS; i++)
        CHECK(builder_add(&builder, OP_MALLOC, (origin_t){.id = i << 20}, 1));
    for (uint32_t i = 0; i < IDS; i++) {
        CHECK(builder_add(&builder, OP_FREE, (origin_t){.id = i << 20}, 0));
        CHECK(trace.ops[IDS + i].block == i);
    }
    builder_finish(&builder);
}

TEST(trace_is_written_in_the_2002_order)
{
    trace_t trace;
    output_t output;

    CHECK(read_text("c 4 8\nf 9\nr 4 16\na 0 1\nf 4\n", &trace) && output_open(&output, "copy"));
    trace_write(&trace, output.stream);
    CHECK(output_close(&output));

    char *text = file_read("copy", 100, NULL);

    CHECK_TEXT(text, "100\n5\n5\n1\nc 4 8\nf -1\nr 4 16\na 0 1\nf 4\n");
}
