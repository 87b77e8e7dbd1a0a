/* mdriver view: all that goes into the heap's page. Its HTML, CSS and JavaScript are in page/. */
#include "tools/tools_private.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "report/report.h"
#include "run/run.h"
#include "shared/shared.h"
#include "trace/trace.h"

/* ---- Free lists ---- */

/* Plays back a watched build's log, and reads the links of every free block after each op. */

enum { FOLLOWED_OPS = 5000 };  /* from the start of the window */
enum { ROOT_BYTES = 1 << 14 }; /* with more room than this for heads, they are not looked for */

typedef struct {
    uint32_t hole;
    uint64_t targets[MOST_LINKS];
} node_t;

typedef struct {
    lists_t *lists;
    const history_t *history;
    playback_t playback;
    links_t links;
    node_t *nodes; /* the free blocks of the moment */
    size_t node_count, next_hole;
    uint64_t heads[ROOT_BYTES / 4 + 1];
} follower_t;

/* Logs where the word at this address points, unless *known says so already. */
static void read_link(follower_t *follower, uint64_t address, relink_t change, uint64_t *known)
{
    const playback_t *playback = &follower->playback;
    lists_t *lists = follower->lists;
    uint64_t target = link_target(playback, &lists->format, &follower->links, address);

    if (playback_writer(playback, address) >= FIRST_ACCESS &&
        target - playback->log->heap_start < playback->log->heap_bytes)
        change.target = target - playback->log->heap_start;
    if (change.target == *known)
        return;
    *known = change.target;
    lists->changes = grow(lists->changes, lists->count, sizeof change);
    lists->changes[lists->count++] = change;
}

/* A link that only answers an earlier one would draw each arrow twice. */
static bool points_back(const links_t *links, size_t link)
{
    for (size_t i = 0; i < link; i++)
        if (links->back[i] == (int)link)
            return true;
    return false;
}

static void read_node(follower_t *follower, node_t *node, uint32_t ops)
{
    const links_t *links = &follower->links;
    uint64_t payload = follower->playback.log->heap_start +
                       follower->history->holes[node->hole].start + follower->lists->format.header;

    for (uint32_t i = 0; i < links->count; i++)
        if (!points_back(links, i))
            read_link(follower, payload + (uint64_t)links->at[i],
                      (relink_t){.ops = ops, .hole = node->hole + 1, .word = i}, &node->targets[i]);
}

static void read_nodes(follower_t *follower, uint32_t ops)
{
    const history_t *history = follower->history;
    size_t kept = 0;

    while (follower->next_hole < history->hole_count &&
           history->holes[follower->next_hole].from <= ops)
        follower->nodes[follower->node_count++] = (node_t){.hole = (uint32_t)follower->next_hole++};
    for (size_t i = 0; i < follower->node_count; i++) {
        if (history->holes[follower->nodes[i].hole].until <= ops)
            continue;
        follower->nodes[kept] = follower->nodes[i];
        read_node(follower, &follower->nodes[kept++], ops);
    }
    follower->node_count = kept;
}

static void read_heads(follower_t *follower, uint32_t ops)
{
    const playback_t *playback = &follower->playback;
    const format_t *format = &follower->lists->format;

    if (playback->log->globals_bytes + format->first > ROOT_BYTES)
        return;
    for (uint64_t root = next_root(playback, format, 0); root;
         root = next_root(playback, format, root)) {
        size_t word = playback_index(playback, root) / 4;

        if (word < COUNT(follower->heads) && root % follower->links.width == 0)
            read_link(follower, root, (relink_t){.ops = ops, .word = (uint32_t)word},
                      &follower->heads[word]);
    }
}

/* The watched build is another build, and is believed only while it places blocks the same. */
static bool agrees(const playback_t *playback, const history_t *history)
{
    size_t op = playback->op;

    if (op == IN_INIT || playback->ops[op].size == 0)
        return true;
    return playback->addresses[op] - playback->log->heap_start == history->offsets[op];
}

static void follow_links(lists_t *lists, const log_t *log, const history_t *history,
                         window_t window)
{
    follower_t follower = {.lists = lists, .history = history};
    playback_t *playback = &follower.playback;

    follower.links = links_infer(log, &lists->format);
    lists->are_linked = follower.links.count > 0;
    if (!lists->are_linked)
        return;
    follower.nodes = allocate(history->hole_count, sizeof *follower.nodes);
    *playback = playback_start(log);
    for (uint32_t ops = 0; playback_next(playback, NULL, NULL); ops++) {
        if (!playback->returned || !agrees(playback, history))
            break;
        lists->ops = ops;
        if (ops >= window.first) {
            read_nodes(&follower, ops);
            read_heads(&follower, ops);
        }
    }
    playback_free(playback);
}

/* Leaves the lists empty if no links can be inferred. */
static bool lists_follow(lists_t *lists, const result_t *result, const history_t *history,
                         window_t window)
{
    build_t build;
    log_t log = {0};
    plan_t plan = plan_for(result, result->jobs);

    *lists = (lists_t){0};
    if (history->hole_count == 0 || history->done == 0)
        return true;

    bool ran = build_worker(&build, result->allocator, result->machine, result->build.bits,
                            FLAVOUR_WATCHED);

    plan.build = &build;
    plan.length = (size_t)smaller_of(history->done, window.first + FOLLOWED_OPS);
    if (ran && build.worker)
        ran = log_record(&log, plan, PASS_CHECKED, 1);
    if (ran && build.worker)
        lists->format = blocks_infer(&log);
    if (lists->format.header)
        follow_links(lists, &log, history, window);
    log_close(&log);
    return ran;
}

/* ---- One allocator ---- */

/* Records one allocator's history and free lists, within what a page can hold. */

enum { PAGE_WALK_BUDGET = 200000000 }; /* about two seconds */
enum { MOST_HOLES = 250000 }; /* with more free blocks than this, a page would be too large */

bool subject_ran(const subject_t *subject)
{
    const job_result_t *job = subject->result->jobs;

    return job->verdict == VERDICT_VALID || job->failure.passes > 0;
}

bool subject_record(subject_t *subject, window_t window)
{
    const result_t *result = subject->result;
    history_plan_t recording = {&result->build, window, PAGE_WALK_BUDGET, MOST_HOLES};

    if (!subject_ran(subject))
        return true;
    if (!history_record(&subject->history, result, result->jobs, &recording))
        return false;
    return lists_follow(&subject->lists, result, &subject->history, window);
}

/* The heap's size once that many ops are done. */
static uint64_t subject_heap_size(const subject_t *subject, size_t ops)
{
    assert(ops <= subject->history.done);
    if (ops == 0)
        return subject->history.size_after_init;
    return subject->history.heap_sizes[ops - 1];
}

/* Whether all of the free blocks are known once that many ops are done. */
static bool subject_was_walked(const subject_t *subject, size_t ops)
{
    const history_t *history = &subject->history;

    if (!history->blocks || ops > history->done)
        return false;
    if (history->hole_count == MOST_HOLES && ops >= history->holes[MOST_HOLES - 1].from)
        return false;
    return ops == 0 || history->walked[ops - 1];
}

/* ---- Reasons for growth ---- */

/* Why the heap grew, in the words of `profile`. An explanation looks at every block, so a long
 * trace can afford one for only some growths. */

typedef void reason_taker_t(void *context, size_t op, const char *reason);

/* In blocks looked at. The least cost stands for the room that a sentence takes in the page. */
enum { BUDGET = 8000000, LEAST_COST = 1000 };

/* What to call the fault, where there is one. */
static const char *const FAULTS[] = {[GREW_PAST_SCRAPS] = "fragmentation",
                                     [GREW_PAST_RUN] = "unmerged neighbours",
                                     [GREW_PAST_GAP] = "space that is not reused",
                                     [GREW_PAST_FIT] = "a missed fit",
                                     [GREW_PAST_OWN_ROOM] = "a needless move"};

static bool can_give_reason(const subject_t *subject, const trace_t *trace, size_t op)
{
    if (trace->ops[op].size == 0 || subject->history.offsets[op] == NO_PLACEMENT)
        return false;
    if (subject_heap_size(subject, op + 1) <= subject_heap_size(subject, op))
        return false;
    return !subject->history.blocks || subject_was_walked(subject, op + 1);
}

/* Tells `take` of the growths in the window, in order: all of them, if that is quick. */
static void reasons_find(const subject_t *subject, window_t window, reason_taker_t *take,
                         void *context)
{
    const history_t *history = &subject->history;
    block_shape_t shape = {.align = subject->result->machine->align};
    history_reader_t reader = {
        .history = history, .trace = subject->result->jobs->job.trace, .shape = &shape};
    size_t end = (size_t)smaller_of(window.end, history->done);
    uint64_t spent = 0;

    shape_learn(&shape, history);
    for (size_t op = window.first; op < end; op++) {
        uint64_t earned = (uint64_t)BUDGET * (op + 1 - window.first) / (end - window.first);

        if (spent > earned || !can_give_reason(subject, reader.trace, op))
            continue;

        growth_t growth = growth_explain(&reader, op, subject_heap_size(subject, op));
        char *words = describe_growth(&growth);

        if (FAULTS[growth.reason])
            text_append(&words, ": %s", FAULTS[growth.reason]);
        take(context, op, words);
        spent += larger_of(reader.blocks.count + reader.holes.count, LEAST_COST);
    }
}

/* ---- Columns ---- */

/* A column of numbers, packed into one JSON string. page/reader.js unpacks it. Five bits to a
 * character, the lowest first. The last of a number is from the first 32 digits. */

static void column_open(json_t *json, const char *key)
{
    json_literal(json, key, "\"");
}

static void column_close(json_t *json)
{
    putc('"', json->stream);
}

static void column_put(json_t *json, uint64_t number)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+_";

    for (; number >= 32; number /= 32)
        putc(digits[32 + number % 32], json->stream);
    putc(digits[number], json->stream);
}

/* Puts the change from *previous, which is small where the numbers themselves are not. The low bit
 * is the sign. */
static void column_put_change(json_t *json, uint64_t *previous, uint64_t number)
{
    if (number >= *previous)
        column_put(json, 2 * (number - *previous));
    else
        column_put(json, 2 * (*previous - number) - 1);
    *previous = number;
}

/* ---- The data ---- */

/* The page's data, as JSON that may stand in a script element. */
/*
 * Most of the data is columns of numbers, which page/trace.js and page/heap.js read. There is a row
 * for each op in the window, and before those, one for each block that is live when it opens.
 */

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
        block_t block = history_block(history, index);

        if (!size)
            continue;
        column_put(json, history->offsets[index] + 1);
        if (block.capacity < size || block.size < (uint64_t)block.header + block.capacity) {
            column_put(json, 0);
            continue;
        }
        column_put(json, block.header + UINT64_C(1));
        column_put(json, block.capacity - size);
        column_put(json, block.size - block.header - block.capacity);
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
        const block_t *hole = &history->holes[i];

        column_put_change(json, &from, hole->from);
        column_put(json, hole->until == UINT32_MAX ? 0 : hole->until - hole->from);
        column_put(json, hole->start);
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
    const cause_t *cause = cause_of(result->jobs);

    json_open(json, "failure", '{');
    write_text(json, "report", text_trim(text));
    write_text(json, "words", failure->message ? failure->message : "");
    json_integer(json, "op", page_op(failure->op));
    if (failure->has_victim && failure->victim < rows->window.end &&
        rows->ops[rows->rows[failure->victim]] == failure->victim)
        json_integer(json, "victim", rows->rows[failure->victim]);
    if (cause) {
        json_open(json, "cause", '{');
        write_text(json, "words", describe_cause(cause, &result->build));
        json_integer(json, "op", page_op(cause->op));
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void write_subject(json_t *json, const rows_t *rows, const subject_t *subject)
{
    const result_t *result = subject->result;
    bool is_whole = rows->window.end - rows->window.first == rows->trace->op_count;

    json_open(json, NULL, '{');
    write_text(json, "name", subject->name);
    json_text(json, "verdict", verdict_name(result->jobs[0].verdict));
    json_number(json, "utilization", result->jobs[0].utilization);
    json_integer(json, "peak",
                 is_whole && !first_failure(result) ? result->jobs[0].heap_bytes
                                                    : subject->history.peak);
    json_integer(json, "walks", subject->history.walks);
    if (result->format.header)
        write_text(json, "layout", describe_layout(&result->format, NULL));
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

static void data_write(const subject_t *subjects, size_t count, window_t window, FILE *stream)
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

/* ---- The page ---- */

/* Joins the files of page/ and the data into one. */

enum { MAX_ASSET_BYTES = 1 << 20 };

static char *read_asset(const char *name)
{
    char *path = text_format("%s/src/tools/page/%s", path_home(), name);

    return file_read(path, MAX_ASSET_BYTES, NULL);
}

/* A line of page.html that reads {{name}} stands for that file, or for the data. */
#define DATA_LINE "{{data}}\n"

char *page_without_data(void)
{
    char *page = read_asset("page.html"), *whole = NULL;

    if (!page)
        return NULL;
    for (const char *at = page; *at;) {
        char *line = text_next_line(&at);
        char name[32];

        if (sscanf(line, " {{%31[a-z.]}}", name) == 1 && !text_equal(name, "data"))
            line = read_asset(name);
        if (!line)
            return NULL;
        text_append(&whole, "%s\n", line);
    }
    return whole;
}

bool page_write(const subject_t *subjects, size_t count, window_t window, FILE *stream)
{
    char *page = page_without_data();

    if (!page)
        return false;

    const char *data = strstr(page, DATA_LINE);

    if (!data)
        return fail("page.html has no place for the data");
    fwrite(page, 1, (size_t)(data - page), stream);
    data_write(subjects, count, window, stream);
    fputs(data + strlen(DATA_LINE), stream);
    return true;
}
