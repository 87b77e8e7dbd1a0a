/*
 * The data is columns of numbers, which page/model.js reads. There is a row for each op in the
 * window, and before those, one for each block that is live when the window opens.
 */
#include "view/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/json.h"
#include "base/memory.h"
#include "report/failures.h"

enum { MAX_ASSET_BYTES = 1 << 20 };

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
    free(gone);
    return rows;
}

/* Five bits to a character, the lowest first. The last of a number is from the first 32. */
static void put(json_t *json, uint64_t number)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+_";

    for (; number >= 32; number /= 32)
        putc(digits[32 + number % 32], json->stream);
    putc(digits[number], json->stream);
}

/* A change, which is small where the numbers themselves are not. The low bit is its sign. */
static void put_change(json_t *json, uint64_t *previous, uint64_t number)
{
    if (number >= *previous)
        put(json, 2 * (number - *previous));
    else
        put(json, 2 * (*previous - number) - 1);
    *previous = number;
}

static void write_ops(json_t *json, const rows_t *rows)
{
    uint64_t id = 0, line = 0;

    json_literal(json, "rows", "\"");
    for (size_t row = 0; row < rows->count; row++) {
        size_t index = rows->ops[row];
        const op_t *op = &rows->trace->ops[index];
        bool takes = op->block != NO_BLOCK && index >= rows->window.first;
        size_t rows_back = takes ? row - rows->rows[op->block] : 0;

        put(json, 4 * rows_back + op->kind);
        put_change(json, &line, rows->trace->origins[index].line);
        if (!takes)
            put_change(json, &id, rows->trace->origins[index].id);
        if (op->kind != OP_FREE)
            put(json, op->size);
    }
    putc('"', json->stream);
}

static void write_placements(json_t *json, const rows_t *rows, const history_t *history)
{
    uint64_t heap = 0;

    json_literal(json, "placements", "\"");
    for (size_t row = 0; row < rows->count && rows->ops[row] < history->done; row++) {
        size_t index = rows->ops[row], first = rows->window.first;
        uint64_t size = rows->trace->ops[index].size;
        outline_t outline = history->outlines ? history->outlines[index] : (outline_t){0};
        bool outlined =
            outline.capacity >= size && outline.size >= (uint64_t)outline.header + outline.capacity;

        /* A row from before the window has the heap's size as the window opens. */
        if (index < first && first <= history->done)
            put_change(json, &heap, history->heap_sizes[first - 1]);
        else
            put_change(json, &heap, history->heap_sizes[index]);
        if (!size)
            continue;
        put(json, history->offsets[index] + 1);
        if (outlined) {
            put(json, outline.header + UINT64_C(1));
            put(json, outline.capacity - size);
            put(json, outline.size - outline.header - outline.capacity);
        } else {
            put(json, 0);
        }
    }
    putc('"', json->stream);
}

static void write_holes(json_t *json, const history_t *history)
{
    uint64_t from = 0;

    json_literal(json, "holes", "\"");
    for (size_t i = 0; i < history->hole_count; i++) {
        const hole_t *hole = &history->holes[i];

        put_change(json, &from, hole->from);
        put(json, hole->until == UINT32_MAX ? 0 : hole->until - hole->from);
        put(json, hole->offset);
        put(json, hole->size);
    }
    putc('"', json->stream);
}

/* JSON within a script element, where only "<" could end it early. */
static void write_text(json_t *json, const char *key, const char *text)
{
    SCOPED char *quoted = NULL;
    size_t size;
    FILE *stream = must_have(open_memstream(&quoted, &size));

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

static void write_failure(json_t *json, const rows_t *rows, const result_t *result)
{
    const failure_t *failure = &result->jobs[0].failure;
    SCOPED char *text = NULL;
    size_t size;
    FILE *stream = must_have(open_memstream(&text, &size));

    report_failures(result, stream);
    fclose(stream);
    json_open(json, "failure", '{');
    write_text(json, "report", text_trim(text));
    json_integer(json, "op", failure->op < IN_INIT ? failure->op + 1 : 0);
    if (failure->has_victim && failure->victim < rows->window.end &&
        rows->ops[rows->rows[failure->victim]] == failure->victim)
        json_integer(json, "victim", rows->rows[failure->victim]);
    json_close(json, '}');
}

static void write_data(const contest_t *contest, const history_t *histories, window_t window,
                       FILE *stream)
{
    rows_t rows = choose_rows(contest->contestants[0]->result.jobs[0].job.trace, window);
    json_t json = {.stream = stream};

    json_open(&json, NULL, '{');
    write_text(&json, "trace", rows.trace->name);
    json_integer(&json, "first", window.first);
    json_integer(&json, "end", window.end);
    json_integer(&json, "count", rows.count);
    write_ops(&json, &rows);
    json_open(&json, "allocators", '[');
    for (size_t i = 0; i < contest->count; i++) {
        const result_t *result = &contest->contestants[i]->result;

        json_open(&json, NULL, '{');
        write_text(&json, "name", contest->contestants[i]->label);
        json_text(&json, "verdict", verdict_name(result->jobs[0].verdict));
        json_number(&json, "utilization", result->jobs[0].utilization);
        json_integer(&json, "done", histories[i].done);
        json_integer(&json, "walks", histories[i].walks);
        if (result->format.header)
            write_text(&json, "layout", result->layout);
        if (first_failure(result))
            write_failure(&json, &rows, result);
        write_placements(&json, &rows, &histories[i]);
        write_holes(&json, &histories[i]);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_close(&json, '}');
    free(rows.ops);
    free(rows.rows);
}

static char *read_asset(const char *name)
{
    SCOPED char *path = text_format("%s/src/view/page/%s", path_home(), name);

    return file_read(path, MAX_ASSET_BYTES, NULL);
}

/* A line of page.html that reads {{name}} stands for that file, or for the data. */
bool page_write(const contest_t *contest, const history_t *histories, window_t window, FILE *stream)
{
    SCOPED char *page = read_asset("page.html");

    if (!page)
        return false;
    for (const char *at = page; *at;) {
        SCOPED char *line = text_next_line(&at);
        char name[32];

        if (sscanf(line, " {{%31[a-z.]}}", name) != 1) {
            fprintf(stream, "%s\n", line);
        } else if (text_equal(name, "data")) {
            write_data(contest, histories, window, stream);
        } else {
            SCOPED char *asset = read_asset(name);

            if (!asset)
                return false;
            fprintf(stream, "%s\n", asset);
        }
    }
    return true;
}
