/* The one reader for every family of trace files. */
#include "trace/read.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "trace/builder.h"
#include "trace/lines.h"

/* Positions in the header. The weight is at one end or the other. */
enum { HEADER_FIRST, HEADER_IDS, HEADER_OPS, HEADER_LAST };

typedef struct {
    lines_t lines;
    builder_t builder;

    uint64_t header[TRACE_HEADER_NUMBERS];
    uint32_t header_lines[TRACE_HEADER_NUMBERS];
    size_t header_count;

    size_t writes; /* `w` lines, which a header counts as ops */
    bool has_size;
    uint64_t last_size;
    size_t missing_sizes;
    uint32_t first_missing_line;
} reader_t;

static bool read_number(const char *field, const char *what, uint64_t *number)
{
    if (text_to_number(field, number))
        return true;
    if (!field[strspn(field, "0123456789")])
        return fail("the %s %.40s does not fit in 64 bits", what, field);
    if (field[0] == '-' && isdigit((unsigned char)field[1]))
        return fail("the %s %.40s is negative", what, field);
    return fail("the %s '%.40s' is not a number in plain decimal digits", what, field);
}

static bool at_header_line(const lines_t *lines)
{
    return lines->field_count && isdigit((unsigned char)lines->fields[0][0]);
}

/* The weight's position. Later labs put it first, where the 2002 lab has a heap size. */
static size_t place_of_weight(const reader_t *reader)
{
    return reader->header[HEADER_FIRST] < LEAST_HEAP_HINT ? HEADER_FIRST : HEADER_LAST;
}

/* A number that is no weight leaves the trace with the usual one, and warn_of_weight says so. */
static void read_weight(reader_t *reader)
{
    uint64_t weight = reader->header[place_of_weight(reader)];

    if (weight <= WEIGHT_SPEED)
        reader->builder.trace->weight = (weight_t)weight;
}

/* A header of two numbers has only the ids and the ops. */
static void place_counts(reader_t *reader)
{
    memmove(&reader->header[HEADER_IDS], reader->header, 2 * sizeof *reader->header);
    memmove(&reader->header_lines[HEADER_IDS], reader->header_lines,
            2 * sizeof *reader->header_lines);
    reader->header[HEADER_FIRST] = WEIGHT_BOTH;
    reader->header_count = TRACE_HEADER_NUMBERS;
}

/* Reads the header if there is one, and stops at the first op. */
static bool read_header(reader_t *reader)
{
    lines_t *lines = &reader->lines;

    if (!lines_next(lines))
        return false;
    while (at_header_line(lines)) {
        for (size_t i = 0; i < lines->field_count; i++) {
            if (reader->header_count == TRACE_HEADER_NUMBERS)
                return fail("the header has more than four numbers");
            if (!read_number(lines->fields[i], "header value",
                             &reader->header[reader->header_count]))
                return false;
            reader->header_lines[reader->header_count++] = lines->number;
        }
        if (!lines_next(lines))
            return false;
    }
    if (reader->header_count == TRACE_HEADER_NUMBERS)
        read_weight(reader);
    if (reader->header_count == 2 && reader->header[0] <= reader->header[1])
        place_counts(reader); /* and not a heap size and the ids, from a header that was cut */
    if (reader->header_count && reader->header_count < TRACE_HEADER_NUMBERS)
        return fail("the header stops after %zu of its four numbers", reader->header_count);
    return true;
}

static bool read_id(const lines_t *lines, uint32_t *id)
{
    uint64_t number;

    if (lines->field_count < 2)
        return fail("'%s' needs an id", lines->fields[0]);
    if (!read_number(lines->fields[1], "id", &number))
        return false;
    if (number > TRACE_MAX_ID)
        return fail("an id may be at most %s", text_count(TRACE_MAX_ID).text);
    *id = (uint32_t)number;
    return true;
}

static bool ends_after(const lines_t *lines, size_t fields)
{
    if (lines->field_count <= fields)
        return true;
    return fail("unexpected '%.40s' after the op; a comment starts with #", lines->fields[fields]);
}

/* Leaves the size in last_size. Drivers that use scanf repeat it when a line has none. */
static bool read_size(reader_t *reader)
{
    const lines_t *lines = &reader->lines;

    if (lines->field_count > 2) {
        reader->has_size = true;
        if (!read_number(lines->fields[2], "size", &reader->last_size))
            return false;
        return ends_after(lines, 3);
    }
    if (lines->unfinished)
        return fail("the file ends in the middle of an op");
    if (!reader->has_size)
        return fail("'%s' needs a size after its id", lines->fields[0]);
    if (reader->missing_sizes == 0)
        reader->first_missing_line = lines->number;
    reader->missing_sizes++;
    return true;
}

static bool read_allocation(reader_t *reader, op_kind_t kind)
{
    origin_t origin = {.line = reader->lines.number};

    if (!read_id(&reader->lines, &origin.id) || !read_size(reader))
        return false;
    return builder_add(&reader->builder, kind, origin, reader->last_size);
}

static bool read_free(reader_t *reader)
{
    const lines_t *lines = &reader->lines;
    origin_t origin = {.line = lines->number, .id = NO_BLOCK};

    if (lines->field_count < 2 || !text_equal(lines->fields[1], "-1")) {
        if (!read_id(lines, &origin.id))
            return false;
        /* Only the family with no header spells free(NULL) this way. Elsewhere it is a slip. */
        if (reader->header_count && builder_state(&reader->builder, origin.id) == ID_UNUSED)
            return fail("id %u was never allocated", origin.id);
    }
    if (!ends_after(lines, 2))
        return false;
    return builder_add(&reader->builder, OP_FREE, origin, 0);
}

/* A write adds no op, because the driver fills every payload anyway. */
static bool read_write(reader_t *reader)
{
    const lines_t *lines = &reader->lines;
    uint32_t id = 0;
    uint64_t bytes;

    if (!read_id(lines, &id))
        return false;
    if (lines->field_count < 3)
        return fail("'w' needs a size after its id");
    if (!read_number(lines->fields[2], "size", &bytes) || !ends_after(lines, 3))
        return false;
    if (builder_state(&reader->builder, id) != ID_LIVE)
        return fail("a write to id %u, which is not live", id);
    if (bytes > builder_size(&reader->builder, id))
        return fail("a write of %" PRIu64 " bytes to id %u, which has %" PRIu64, bytes, id,
                    builder_size(&reader->builder, id));
    reader->writes++;
    return true;
}

static bool read_op(reader_t *reader)
{
    const char *word = reader->lines.fields[0];

    switch (word[1] ? '?' : tolower((unsigned char)word[0])) {
    case 'a':
        return read_allocation(reader, OP_MALLOC);
    case 'c':
        return read_allocation(reader, OP_CALLOC);
    case 'r':
        return read_allocation(reader, OP_REALLOC);
    case 'f':
        return read_free(reader);
    case 'w':
        return read_write(reader);
    default:
        return fail("'%.40s' is no op: expected a, c, r, f or w, with spaces between fields", word);
    }
}

static bool read_file(reader_t *reader)
{
    const trace_t *trace = reader->builder.trace;
    bool ok = read_header(reader);

    while (ok && reader->lines.field_count)
        ok = read_op(reader) && lines_next(&reader->lines);
    if (!ok)
        return fail("%s:%u: %s", trace->path, reader->lines.number, fail_message());
    if (trace->op_count == 0)
        return fail("%s: the trace has no ops", trace->path);
    return true;
}

/* A hand edit usually makes both counts wrong, so they share one warning. */
static void warn_of_counts(const reader_t *reader)
{
    const trace_t *trace = reader->builder.trace;
    uint64_t ids = reader->header[HEADER_IDS], ops = reader->header[HEADER_OPS];
    size_t op_lines = trace->op_count + reader->writes;

    if (ops != op_lines && ops != trace->op_count)
        warning("%s:%u: the header says %" PRIu64 " ops, but there are %zu; using them all",
                trace->path, reader->header_lines[HEADER_OPS], ops, op_lines);
    else if (ids != reader->builder.id_count && ids != trace_id_limit(trace))
        warning("%s:%u: the header says %" PRIu64 " ids, but there are %zu; using them all",
                trace->path, reader->header_lines[HEADER_IDS], ids, reader->builder.id_count);
}

/* Says so if the header's weight is none of the four. */
static void warn_of_weight(const reader_t *reader)
{
    size_t place = place_of_weight(reader);

    if (reader->header[place] > WEIGHT_SPEED)
        warning("%s:%u: the weight %" PRIu64 " is not 0, 1, 2 or 3; counting it as 1",
                reader->builder.trace->path, reader->header_lines[place], reader->header[place]);
}

bool trace_read(const char *path, trace_t *trace)
{
    FILE *stream = fopen(path, "re");

    if (!stream)
        return fail_errno("cannot open the trace %s", path);

    reader_t reader = {.lines.stream = stream, .builder = builder_start(trace, path)};
    bool ok = read_file(&reader);

    if (ok && reader.header_count) {
        warn_of_weight(&reader);
        warn_of_counts(&reader);
    }
    if (ok && reader.missing_sizes)
        warning("%s:%u: an op with no size repeats the size before it (%s in all)", path,
                reader.first_missing_line, text_count(reader.missing_sizes).text);
    builder_finish(&reader.builder);
    fclose(stream);
    return ok;
}

/* A letter and then only numbers: prose that opens with "A 64-bit ..." is not an op. */
static bool looks_like_op(const lines_t *lines)
{
    if (lines->field_count < 2)
        return false;
    if (strlen(lines->fields[0]) != 1 || !isalpha((unsigned char)lines->fields[0][0]))
        return false;
    for (size_t i = 1; i < lines->field_count; i++)
        if (strspn(lines->fields[i], "-0123456789") < strlen(lines->fields[i]))
            return false;
    return true;
}

bool trace_is_plausible(const char *path)
{
    lines_t lines = {.stream = fopen(path, "re"), .narrows = true};

    if (!lines.stream)
        return false;

    bool ok = lines_next(&lines);

    for (int i = 0; ok && i < TRACE_HEADER_NUMBERS && at_header_line(&lines); i++)
        ok = lines_next(&lines);
    fclose(lines.stream);
    return ok && looks_like_op(&lines);
}
