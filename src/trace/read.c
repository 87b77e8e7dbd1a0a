/* From files to traces. */
#include "trace/trace_private.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* ---- Compressed files ---- */

/* The driver does not read these, but must not overlook them. */
static const struct {
    const char *start, *extension, *unpacker;
} FORMATS[] = {
    {"\037\213", ".gz", "gunzip"},
    {"\037\235", ".z", "uncompress"},
    {"BZh", ".bz2", "bunzip2"},
    {"\3757zXZ", ".xz", "unxz"},
    {"\050\265\057\375", ".zst", "unzstd"},
    {"\004\042\115\030", ".lz4", "unlz4"},
    {"PK\003\004", ".zip", "unzip"},
    {"7z\274\257", ".7z", "7z"},
};

/* The program that unpacks a file that starts so, or NULL if it is not compressed. */
static const char *unpacker_of_bytes(const char *start)
{
    for (size_t i = 0; i < COUNT(FORMATS); i++)
        if (text_starts(start, FORMATS[i].start))
            return FORMATS[i].unpacker;
    return NULL;
}

/* The same by a file's first bytes, or else by its name. */
static const char *unpacker_of_file(const char *path)
{
    FILE *file = fopen(path, "re");
    char start[8] = "";

    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    if (unpacker_of_bytes(start))
        return unpacker_of_bytes(start);
    for (size_t i = 0; i < COUNT(FORMATS); i++)
        if (path_has_extension(path, FORMATS[i].extension))
            return FORMATS[i].unpacker;
    return NULL;
}

/* ---- Lines ---- */

/* Splits a trace file into lines of fields, in constant memory, dropping comments and blanks. */

enum { TRACE_MAX_LINES = 100000000, TRACE_MAX_LINE_BYTES = 4096 };
enum { LINE_MAX_FIELDS = 5 }; /* one more than any valid line has; later ones are not kept */

typedef struct {
    FILE *stream;    /* start as {.stream = ...} */
    bool narrows;    /* read UTF-16 as if it were ASCII: good enough to tell what a file is */
    uint32_t number; /* of the current line, from 1 */
    bool unfinished; /* the file ended before the line did */
    const char *fields[LINE_MAX_FIELDS];
    size_t field_count;
    char text[TRACE_MAX_LINE_BYTES + 1];
} lines_t;

/* What bytes that have no place in a trace most likely are. */
static const struct {
    const char *start, *cause;
} ODD_BYTES[] = {
    {"\xff\xfe", "the file is UTF-16; save it as UTF-8 or ASCII"},
    {"\xfe\xff", "the file is UTF-16; save it as UTF-8 or ASCII"},
    {"\xc2\xa0", "a non-breaking space; type a plain one"},
    {"\xa0", "a non-breaking space; type a plain one"},
};

static bool fail_on_odd_byte(const char *at)
{
    for (size_t i = 0; i < COUNT(ODD_BYTES); i++)
        if (text_starts(at, ODD_BYTES[i].start))
            return fail("%s", ODD_BYTES[i].cause);
    if (!*at)
        return fail("a NUL byte: the file is binary or UTF-16, and a trace is ASCII text");
    return fail("byte 0x%02x is not ASCII text, which a trace must be outside its comments",
                (unsigned char)*at);
}

/* Reads up to LF, CR LF or CR. getline would hold a line of any length, and knows only LF. */
static bool read_line(lines_t *lines, size_t *length)
{
    size_t count = 0;
    int byte;

    if (++lines->number > TRACE_MAX_LINES)
        return fail("a trace may have at most %s lines", text_count(TRACE_MAX_LINES).text);
    for (;;) {
        byte = getc_unlocked(lines->stream);
        if (byte == EOF || byte == '\n' || byte == '\r')
            break;
        if (count == TRACE_MAX_LINE_BYTES)
            return fail("a line may have at most %s bytes", text_count(TRACE_MAX_LINE_BYTES).text);
        lines->text[count++] = (char)byte;
    }
    lines->text[count] = '\0';
    lines->unfinished = byte == EOF;
    *length = count;
    if (byte == '\r') {
        byte = getc_unlocked(lines->stream);
        if (byte != '\n' && byte != EOF)
            ungetc(byte, lines->stream);
    }
    if (byte == EOF && ferror(lines->stream))
        return fail_errno("cannot read");
    return true;
}

/* Makes ASCII of a line in UTF-16, by dropping its NULs and byte order mark. Returns its length. */
static size_t narrow_line(char *text, size_t length)
{
    size_t kept = 0;

    for (size_t i = 0; i < length; i++)
        if (text[i] != '\0' && text[i] != '\xff' && text[i] != '\xfe')
            text[kept++] = text[i];
    text[kept] = '\0';
    return kept;
}

/* Cuts the line into fields, in place, up to its comment. */
static bool split_line(lines_t *lines, size_t length)
{
    char *at = lines->text;
    bool in_field = false;

    if (lines->number == 1 && unpacker_of_bytes(at))
        return fail("the file is compressed; unpack it with %s", unpacker_of_bytes(at));
    if (lines->narrows)
        length = narrow_line(at, length);
    if (lines->number == 1)
        at += text_mark_length(at);
    for (; at < lines->text + length && *at != '#'; at++) {
        bool is_blank = *at == ' ' || *at == '\t';

        if (is_blank)
            *at = '\0';
        else if (*at < '!' || *at > '~')
            return fail_on_odd_byte(at);
        else if (!in_field && lines->field_count < LINE_MAX_FIELDS)
            lines->fields[lines->field_count++] = at;
        in_field = !is_blank;
    }
    *at = '\0';
    return true;
}

/* Moves to the next line that has fields; at the end there are none. Fails with the cause alone. */
static bool lines_next(lines_t *lines)
{
    lines->field_count = 0;
    while (!lines->field_count && !lines->unfinished) {
        size_t length = 0;

        if (!read_line(lines, &length) || !split_line(lines, length))
            return false;
    }
    return true;
}

/* ---- Ops and headers ---- */

/* The one reader for every family of trace files. */

#define TRACE_MAX_ID (NO_BLOCK - 1)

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

/* Fails if the line has more fields than that. */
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

static bool read_aligned(reader_t *reader)
{
    const lines_t *lines = &reader->lines;
    origin_t origin = {.line = lines->number};
    uint64_t size, alignment;

    if (!read_id(lines, &origin.id))
        return false;
    if (lines->field_count < 4)
        return fail("'m' needs a size and an alignment after its id");
    if (!read_number(lines->fields[2], "size", &size) ||
        !read_number(lines->fields[3], "alignment", &alignment) || !ends_after(lines, 4))
        return false;
    return builder_add(&reader->builder, OP_MALLOC, origin, size) &&
           builder_align(&reader->builder, alignment);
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
    case 'm':
        return read_aligned(reader);
    case 'r':
        return read_allocation(reader, OP_REALLOC);
    case 'f':
        return read_free(reader);
    case 'w':
        return read_write(reader);
    default:
        return fail("'%.40s' is no op: expected a, c, m, r, f or w, with spaces between fields",
                    word);
    }
}

/* Reads the header and every op. Fails with the cause alone. */
static bool read_ops(reader_t *reader)
{
    if (!read_header(reader))
        return false;
    while (reader->lines.field_count)
        if (!read_op(reader) || !lines_next(&reader->lines))
            return false;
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
    bool is_read = read_ops(&reader);

    builder_finish(&reader.builder);
    fclose(stream);
    if (!is_read)
        return fail("%s:%u: %s", path, reader.lines.number, fail_message());
    if (trace->op_count == 0)
        return fail("%s: the trace has no ops", path);
    if (reader.header_count) {
        warn_of_weight(&reader);
        warn_of_counts(&reader);
    }
    if (reader.missing_sizes)
        warning("%s:%u: an op with no size repeats the size before it (%s in all)", path,
                reader.first_missing_line, text_count(reader.missing_sizes).text);
    return true;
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

/* ---- Suites ---- */

#define HIDDEN_OR_BACKUP ".* *~ *# *.bak *.orig *.old *.save *.swp"

static bool add_file(suite_t *suite, const char *path)
{
    trace_t trace;

    if (!trace_read(path, &trace))
        return false;
    suite->traces = grow(suite->traces, suite->count, sizeof trace);
    suite->traces[suite->count++] = trace;
    return true;
}

static bool is_named_as_trace(const char *path)
{
    return path_has_extension(path, ".rep .script");
}

/* a.rep.gz is an error unless a.rep is there to run. Another archive may hold traces, or not. */
static bool pass_over_packed(const char *path, const char *unpacker)
{
    char *unpacked = text_copy(path);
    char *dot = strrchr(unpacked, '.');

    if (dot)
        *dot = '\0';
    if (is_named_as_trace(unpacked) && !path_is_file(unpacked))
        return fail("%s: the trace is compressed; unpack it with %s, or move it out of the folder",
                    path, unpacker);
    warning("%s is passed over: it is compressed", path);
    return true;
}

/* What may be a trace is added, refused or warned of, lest it silently go unscored. */
static bool add_entry(suite_t *suite, const char *path)
{
    bool is_special = access(path, F_OK) == 0 && !path_is_file(path); /* a folder or a pipe */

    if (is_special || text_matches(path_name(path), HIDDEN_OR_BACKUP))
        return true;
    if (is_named_as_trace(path) || trace_is_plausible(path))
        return add_file(suite, path);
    if (strncasecmp(path_name(path), "README", strlen("README")) == 0)
        return true;

    const char *unpacker = unpacker_of_file(path);

    if (unpacker)
        return pass_over_packed(path, unpacker);
    if (access(path, R_OK) != 0)
        warning("%s is passed over: %s", path, strerror(errno));
    return true;
}

static bool add_folder(suite_t *suite, const char *folder)
{
    strings_t names = {0};
    size_t count_before = suite->count;

    if (!folder_list(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!add_entry(suite, path_join(folder, names.items[i])))
            return false;
    if (suite->count == count_before)
        return fail("there are no traces in %s", folder);
    return true;
}

bool suite_add(suite_t *suite, const char *path)
{
    if (path_is_folder(path))
        return add_folder(suite, path);
    return add_file(suite, path);
}

/* The first op that takes the live payload past `limit`, which the trace's peak exceeds. */
static size_t first_op_past(const trace_t *trace, uint64_t limit)
{
    uint64_t room = limit;

    for (size_t i = 0; i < trace->peak_op; i++) {
        const op_t *op = &trace->ops[i];

        if (op->block != NO_BLOCK)
            room += trace->ops[op->block].size;
        if (op->size > room)
            return i;
        room -= op->size;
    }
    return trace->peak_op;
}

bool suite_fits(const suite_t *suite, uint64_t heap_limit)
{
    for (size_t i = 0; i < suite->count; i++) {
        const trace_t *trace = &suite->traces[i];

        if (trace->weight != WEIGHT_NONE && trace->peak_payload > heap_limit)
            return fail(
                "%s:%u: the trace outgrows the heap limit of %s here, and needs %s at "
                "its peak; raise the limit with --heap, or make a trace that fits: mdriver %s",
                trace->path, trace->origins[first_op_past(trace, heap_limit)].line,
                text_size(heap_limit).text, text_size(trace->peak_payload).text,
                trace_command_for(heap_limit));
    }
    return true;
}

/* About 8 blocks are live, and each has at most a 128th of the heap. That leaves room for waste. */
char *trace_command_for(uint64_t heap_bytes)
{
    return text_format("trace gen uniform --sizes 1:%" PRIu64 " --lifetime 8 -o fits.rep",
                       larger_of(heap_bytes / 128, 1));
}
