/*
 * Most of the data is columns of numbers, which page/trace.js and page/heap.js read. There is a row
 * for each op in the window, and before those, one for each block that is live when it opens.
 */
#include "view/data.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "report/failures.h"
#include "run/pages.h"
#include "view/column.h"
#include "view/reasons.h"

typedef struct {
    const trace_t *trace;
    window_t window;
    uint32_t *ops;  /* the op of each row */
    uint32_t *rows; /* the row of each op that has one */
    size_t count;
} rows_t;

static rows_t choose_rows(const trace_t *trace, window_t window)
{
    rows_t rows = {trace, window, allocate(window.end, sizeof(uint32_t)),
                   allocate(window.end, sizeof(uint32_t)), 0};
    bool *gone = allocate(window.first + 1, sizeof *gone);

    for (size_t i = 0; i < window.first; i++)
        if (trace->ops[i].block != NO_BLOCK)
            gone[trace->ops[i].block] = true;
    for (uint32_t i = 0; i < window.end; i++) {
        if (i >= window.first || (!gone[i] && trace->ops[i].kind != OP_FREE)) {
            rows.rows[i] = (uint32_t)rows.count;
            rows.ops[rows.count++] = i;
        }
    }
    return rows;
}

static void write_ops(json_t *json, const rows_t *rows)
{
    uint64_t id = 0, line = 0;

    column_open(json, "rows");
    for (size_t row = 0; row < rows->count; row++) {
        size_t index = rows->ops[row];
        const op_t *op = &rows->trace->ops[index];
        bool takes = op->block != NO_BLOCK && index >= rows->window.first;
        size_t rows_back = takes ? row - rows->rows[op->block] : 0;

        column_put(json, 4 * rows_back + op->kind);
        column_put_change(json, &line, rows->trace->origins[index].line);
        if (!takes)
            column_put_change(json, &id, rows->trace->origins[index].id);
        if (op->kind != OP_FREE)
            column_put(json, op->size);
    }
    column_close(json);
}

/* Where each row's payload is, and what its block has around that. */
static void write_placements(json_t *json, const rows_t *rows, const history_t *history)
{
    column_open(json, "placements");
    for (size_t row = 0; row < rows->count && rows->ops[row] < history->done; row++) {
        size_t index = rows->ops[row];
        uint64_t size = rows->trace->ops[index].size;
        outline_t outline = history->outlines ? history->outlines[index] : (outline_t){0};

        if (!size)
            continue;
        column_put(json, history->offsets[index] + 1);
        if (outline.capacity < size || outline.size < (uint64_t)outline.header + outline.capacity) {
            column_put(json, 0);
            continue;
        }
        column_put(json, outline.header + UINT64_C(1));
        column_put(json, outline.capacity - size);
        column_put(json, outline.size - outline.header - outline.capacity);
    }
    column_close(json);
}

/* As the window opens and after each op: twice the heap's size, plus one if it was walked. */
static void write_moments(json_t *json, const subject_t *subject, window_t window)
{
    size_t last = (size_t)smaller_of(window.end, subject->history.done);
    uint64_t previous = 0;

    column_open(json, "moments");
    for (size_t ops = window.first; ops <= last; ops++)
        column_put_change(json, &previous,
                          2 * subject_heap_size(subject, ops) + subject_was_walked(subject, ops));
    column_close(json);
}

static void write_holes(json_t *json, const history_t *history)
{
    uint64_t from = 0;

    column_open(json, "holes");
    for (size_t i = 0; i < history->hole_count; i++) {
        const hole_t *hole = &history->holes[i];

        column_put_change(json, &from, hole->from);
        column_put(json, hole->until == UINT32_MAX ? 0 : hole->until - hole->from);
        column_put(json, hole->offset);
        column_put(json, hole->size);
    }
    column_close(json);
}

static void put_mapping(json_t *json, uint64_t *previous, uint64_t ops, mapping_t mapping)
{
    column_put_change(json, previous, ops);
    column_put(json, mapping.offset);
    column_put(json, 2 * mapping.size + (mapping.mapped != 0));
}

/* The pages that are mapped as the window opens, and then each change. */
static void write_mappings(json_t *json, const history_t *history, window_t window)
{
    pages_t pages = pages_start(&history->orders);
    uint64_t ops = 0;
    size_t i = 0;

    for (; i < history->mapping_count; i++) {
        if (i >= history->mappings_of_init && history->mappings[i].done >= window.first)
            break;
        pages_apply(&pages, history->mappings[i]);
    }
    json_integer(json, "mapStart", history->orders.map_start);
    column_open(json, "mappings");
    for (mapping_t run = pages_next_run(&pages, 0); run.size;
         run = pages_next_run(&pages, run.offset + run.size))
        put_mapping(json, &ops, window.first, (mapping_t){run.offset, run.size, .mapped = true});
    for (; i < history->mapping_count && history->mappings[i].done < history->done; i++)
        put_mapping(json, &ops, history->mappings[i].done + UINT64_C(1), history->mappings[i]);
    column_close(json);
    pages_free(&pages);
}

static void write_lists(json_t *json, const lists_t *lists)
{
    uint64_t ops = 0;

    json_open(json, "lists", '{');
    json_integer(json, "header", lists->format.header);
    json_integer(json, "footer", lists->format.footer);
    json_bool(json, "linked", lists->are_linked);
    json_integer(json, "end", lists->ops);
    column_open(json, "changes");
    for (size_t i = 0; i < lists->count; i++) {
        const relink_t *it = &lists->changes[i];

        column_put_change(json, &ops, it->ops);
        column_put(json, it->hole);
        column_put(json, it->word);
        column_put(json, it->target);
    }
    column_close(json);
    json_close(json, '}');
}

/* JSON within a script element, where only "<" could end it early. */
static void write_text(json_t *json, const char *key, const char *text)
{
    char *quoted = NULL;
    FILE *stream = text_stream(&quoted);

    json_string(stream, text);
    fclose(stream);
    json_literal(json, key, "");
    for (const char *at = quoted; *at; at++) {
        if (*at == '<')
            fputs("\\u003c", json->stream);
        else
            putc(*at, json->stream);
    }
}

static void write_reason(void *json, size_t op, const char *reason)
{
    json_open(json, NULL, '{');
    json_integer(json, "op", op + 1);
    write_text(json, "words", reason);
    json_close(json, '}');
}

/* The page counts ops from 1, and takes 0 for all that comes before them. */
static size_t page_op(size_t op)
{
    return op < IN_INIT ? op + 1 : 0;
}

static void write_failure(json_t *json, const rows_t *rows, const result_t *result)
{
    const failure_t *failure = &result->jobs[0].failure;
    char *text = NULL;
    FILE *stream = text_stream(&text);

    report_failures(result, stream);
    fclose(stream);
    json_open(json, "failure", '{');
    write_text(json, "report", text_trim(text));
    write_text(json, "words", failure->message ? failure->message : "");
    json_integer(json, "op", page_op(failure->op));
    if (failure->has_victim && failure->victim < rows->window.end &&
        rows->ops[rows->rows[failure->victim]] == failure->victim)
        json_integer(json, "victim", rows->rows[failure->victim]);
    if (failure->cause.message) {
        json_open(json, "cause", '{');
        write_text(json, "words", failure->cause.message);
        json_integer(json, "op", page_op(failure->cause.op));
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void write_subject(json_t *json, const rows_t *rows, const subject_t *subject)
{
    const result_t *result = subject->result;

    json_open(json, NULL, '{');
    write_text(json, "name", subject->name);
    json_text(json, "verdict", verdict_name(result->jobs[0].verdict));
    json_number(json, "utilization", result->jobs[0].utilization);
    json_integer(json, "walks", subject->history.walks);
    if (result->format.header)
        write_text(json, "layout", result->layout);
    if (first_failure(result))
        write_failure(json, rows, result);
    write_moments(json, subject, rows->window);
    write_placements(json, rows, &subject->history);
    write_holes(json, &subject->history);
    write_mappings(json, &subject->history, rows->window);
    write_lists(json, &subject->lists);
    json_open(json, "reasons", '[');
    reasons_find(subject, rows->window, write_reason, json);
    json_close(json, ']');
    json_close(json, '}');
}

void data_write(const subject_t *subjects, size_t count, window_t window, FILE *stream)
{
    rows_t rows = choose_rows(subjects->result->jobs[0].job.trace, window);
    json_t json = {.stream = stream};

    json_open(&json, NULL, '{');
    write_text(&json, "trace", rows.trace->name);
    json_integer(&json, "length", rows.trace->op_count);
    json_integer(&json, "first", window.first);
    json_integer(&json, "end", window.end);
    json_integer(&json, "count", rows.count);
    write_ops(&json, &rows);
    json_open(&json, "allocators", '[');
    for (size_t i = 0; i < count; i++)
        write_subject(&json, &rows, &subjects[i]);
    json_close(&json, ']');
    json_close(&json, '}');
}
