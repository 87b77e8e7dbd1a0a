/* From a real program's calls to a trace. */
#include "trace/trace_private.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "shared/shared.h"

/* ---- From addresses to ids ---- */

/* Gives each logged block an id, with a hash table from addresses to ids. */

enum { FIRST_SLOTS = 1024 };

converter_t converter_start(trace_t *trace, const char *path, uint64_t limit, bool plain)
{
    if (limit == 0 || limit > TRACE_MAX_OPS)
        limit = TRACE_MAX_OPS;
    return (converter_t){.builder = builder_start(trace, path),
                         .limit = limit,
                         .plain = plain,
                         .table = allocate(FIRST_SLOTS, sizeof(slot_t)),
                         .slots = FIRST_SLOTS};
}

/* Neighbours in the heap start out as neighbours in the table, which keeps it in cache. */
static slot_t *slot_for(const converter_t *converter, uint64_t address)
{
    uint64_t scattered = (address >> 12) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    size_t mask = converter->slots - 1, at = (size_t)(scattered + (address >> 4)) & mask;

    while (converter->table[at].address && converter->table[at].address != address)
        at = (at + (size_t)(scattered >> 8 | 1)) & mask;
    return &converter->table[at];
}

static void double_table(converter_t *converter)
{
    slot_t *old = converter->table;
    size_t count = converter->slots;

    converter->slots *= 2;
    converter->table = allocate(converter->slots, sizeof *old);
    for (size_t i = 0; i < count; i++)
        if (old[i].address)
            *slot_for(converter, old[i].address) = old[i];
    release(old);
}

static void write_op(converter_t *converter, op_kind_t kind, uint32_t id, uint64_t size)
{
    uint32_t line = (uint32_t)converter->builder.trace->op_count + TRACE_HEADER_NUMBERS + 1;

    builder_add(&converter->builder, kind, (origin_t){line, id}, size);
}

/* A plain trace keeps room for the frees that it will end with. */
static bool has_room_for(converter_t *converter, uint64_t ops)
{
    uint64_t owed = converter->plain ? converter->live : 0;

    if (converter->builder.trace->op_count + owed + ops > converter->limit)
        converter->full = true;
    return !converter->full;
}

static void write_free(converter_t *converter, uint32_t id)
{
    uint64_t ops = converter->plain ? 0 : 1; /* a plain trace has kept room for it */

    if (id != NO_BLOCK && has_room_for(converter, ops)) {
        write_op(converter, OP_FREE, id, 0);
        converter->live--;
    }
}

uint32_t converter_take(converter_t *converter, uint64_t old)
{
    slot_t *slot = slot_for(converter, old);
    uint32_t id = slot->id;

    slot->id = NO_BLOCK;
    if (!slot->address || id < converter->freed_below)
        return NO_BLOCK;
    return id;
}

/* Notes that block `id` now lives at `address`. */
static void remember(converter_t *converter, uint32_t id, uint64_t address)
{
    slot_t *slot = slot_for(converter, address);

    if (!slot->address)
        converter->used++;
    *slot = (slot_t){address, id};
    if (converter->used > converter->slots / 2)
        double_table(converter);
}

void converter_allocate(converter_t *converter, op_kind_t kind, uint64_t address, uint64_t size)
{
    if (!address)
        return;
    write_free(converter, converter_take(converter, address)); /* the log missed its free */
    if (!has_room_for(converter, converter->plain ? 2 : 1))
        return;
    if (converter->plain)
        kind = OP_MALLOC;
    if (converter->plain && size == 0)
        size = 1;
    write_op(converter, kind, converter->next_id, size);
    remember(converter, converter->next_id++, address);
    converter->live++;
}

void converter_free(converter_t *converter, uint64_t address)
{
    uint32_t id = converter_take(converter, address);

    if (address && id == NO_BLOCK && !converter->full)
        converter->unknown_frees++;
    write_free(converter, id);
}

void converter_finish_realloc(converter_t *converter, uint32_t id, uint64_t old, uint64_t address,
                              uint64_t size)
{
    if (id == NO_BLOCK || id < converter->freed_below) {
        converter_allocate(converter, OP_MALLOC, address, size);
    } else if (!size) {
        write_free(converter, id);
        converter_allocate(converter, OP_MALLOC, address, 0);
    } else if (!address) {
        remember(converter, id, old); /* it failed */
    } else {
        write_free(converter, converter_take(converter, address));
        if (has_room_for(converter, 1))
            write_op(converter, OP_REALLOC, id, size);
        remember(converter, id, address);
    }
}

void converter_realloc(converter_t *converter, uint64_t old, uint64_t address, uint64_t size)
{
    converter_finish_realloc(converter, converter_take(converter, old), old, address, size);
}

void converter_free_all(converter_t *converter)
{
    for (; converter->freed_below < converter->next_id; converter->freed_below++)
        if (builder_state(&converter->builder, converter->freed_below) == ID_LIVE)
            write_free(converter, converter->freed_below);
}

void converter_finish(converter_t *converter)
{
    if (converter->full && converter->limit == TRACE_MAX_OPS)
        warning("the trace ends at the limit of %s ops", text_count(TRACE_MAX_OPS).text);
    for (uint32_t id = 0; converter->plain && id < converter->next_id; id++)
        if (builder_state(&converter->builder, id) == ID_LIVE)
            write_op(converter, OP_FREE, id, 0);
    builder_finish(&converter->builder);
    release(converter->table);
}

/* ---- Reading a log ---- */

/*
 * Imports a log of mtrace, valgrind or ltrace. Each line is recognized on its own, and the rest,
 * such as the program's output, is passed over.
 *
 *     mtrace     @ ./a.out:[0x1189] + 0x5581f2a0 0x64
 *     valgrind   --4711-- malloc(100) = 0x4A4A040
 *     ltrace     malloc(100) = 0x5581f2a0
 */

typedef struct {
    converter_t *converter;

    bool in_mtrace; /* a line of mtrace's has been read */
    uint64_t old;   /* the block of a realloc whose second line is still to come */

    valgrind_t valgrind;
    unsigned long process; /* the first that valgrind names */
    size_t foreign_lines;

    bool in_valgrind; /* it has printed its banner */
    ltrace_t ltrace;
} importer_t;

/* mtrace writes every number with 0x, except for zero. */
static bool read_hex(const char *word, uint64_t *number)
{
    char *end;

    errno = 0;
    *number = strtoull(word, &end, 16);
    if (text_equal(word, "(nil)") || text_equal(word, "0"))
        return true;
    return text_starts(word, "0x") && !*end && !errno;
}

/* How a line of mtrace's ends: a sign, and then an address and perhaps a size. */
typedef struct {
    char sign[3];
    bool is_sized;
    uint64_t before, last;
} mtrace_end_t;

/* The caller may have spaces in it, so the line is read from its end. */
static bool read_mtrace_end(const char *line, mtrace_end_t *end)
{
    OWN_ARENA;
    strings_t words = {0};

    strings_split(&words, line, " \t");
    if (words.count < 2 || !read_hex(words.items[words.count - 1], &end->last))
        return false;
    end->is_sized = words.count > 2 && read_hex(words.items[words.count - 2], &end->before);
    snprintf(end->sign, sizeof end->sign, "%.2s",
             words.items[words.count - (end->is_sized ? 3 : 2)]);
    return true;
}

static bool read_mtrace(importer_t *importer, const char *line)
{
    mtrace_end_t end = {0};

    if (!read_mtrace_end(line, &end))
        return fail("this is not a line of mtrace's");

    const char *sign = end.sign;
    bool sized = end.is_sized;
    uint64_t before = end.before, last = end.last;

    if (sized && text_equal(sign, "+"))
        converter_allocate(importer->converter, OP_MALLOC, before, last);
    else if (sized && text_equal(sign, ">"))
        converter_realloc(importer->converter, importer->old, before, last);
    else if (!sized && text_equal(sign, "-"))
        converter_free(importer->converter, last);
    else if (!text_equal(sign, sized ? "!" : "<"))
        return fail("this is not a line of mtrace's");
    if (text_equal(sign, "<"))
        importer->old = last;
    if (text_equal(sign, ">"))
        importer->old = 0;
    importer->in_mtrace = true;
    return true;
}

/* Until the log is known to be mtrace's, "- apples" may be the program's own output. */
static bool is_mtrace(const importer_t *importer, const char *line)
{
    if (importer->process || !*line)
        return false;
    if (importer->in_mtrace)
        return strchr("@+-<>!", *line) != NULL;
    if (strchr("+-<>!", *line))
        return text_starts(line + 1, " 0x");
    return text_starts(line, "@ ");
}

/* Finds "--4711-- ", which may have a time in it, and the program's own output before it. */
static const char *after_valgrind_mark(const char *line, unsigned long *process)
{
    for (const char *at = strstr(line, "--"); at; at = strstr(at + 1, "--")) {
        const char *end = at + 2 + strspn(at + 2, "0123456789:. "), *digits = end;

        while (digits > at && isdigit((unsigned char)digits[-1]))
            digits--;
        *process = strtoul(digits, NULL, 10);
        if (digits < end && text_starts(end, "-- "))
            return end + strlen("-- ");
    }
    return NULL;
}

static bool read_log_line(importer_t *importer, const char *line)
{
    unsigned long process;
    const char *call = after_valgrind_mark(line, &process);

    if (call && !importer->process)
        importer->process = process;
    if (call && process == importer->process)
        return valgrind_read(&importer->valgrind, call);
    if (call)
        importer->foreign_lines++;
    if (text_equal(line, "= Start"))
        importer->in_mtrace = true;
    if (is_mtrace(importer, line))
        return read_mtrace(importer, line);
    if (text_matches(line, "==[0-9]*==*"))
        importer->in_valgrind = true;
    if (importer->in_mtrace || importer->in_valgrind || importer->process)
        return true;
    return ltrace_read(&importer->ltrace, line);
}

static void free_line(char **line)
{
    free(*line);
}

static bool read_lines(importer_t *importer, FILE *log, const char *path)
{
    char *line __attribute__((cleanup(free_line))) = NULL; /* getline's own */
    size_t room = 0;

    for (size_t number = 1; !importer->converter->full; number++) {
        ssize_t length = getline(&line, &room, log);

        if (length <= 0)
            break;

        bool finished = line[length - 1] == '\n';
        char *text = line;

        if (number == 1 && !finished && memchr(line, '\r', (size_t)length - 1))
            return fail("%s: its lines end in CR alone; save it with LF or CR LF", path);
        if (text_starts(text, BYTE_ORDER_MARK))
            text += strlen(BYTE_ORDER_MARK);
        if (!finished && importer->converter->builder.trace->op_count) {
            warning("%s:%zu: the last line is unfinished, so it may be cut short or left out", path,
                    number);
            read_log_line(importer, text_trim(text));
        } else if (!read_log_line(importer, text_trim(text))) {
            return fail("%s:%zu: %s", path, number, fail_message());
        }
    }
    if (ferror(log))
        return fail_errno("cannot read %s", path);
    return true;
}

bool import_log(converter_t *converter, FILE *log, const char *path)
{
    importer_t importer = {
        .converter = converter, .valgrind.converter = converter, .ltrace.converter = converter};
    bool understood = read_lines(&importer, log, path);
    size_t left_out = valgrind_left_out(&importer.valgrind) + importer.ltrace.left_out;

    if (!understood)
        return false;
    if (importer.foreign_lines)
        warning("%s: only process %lu is imported; %zu lines are from others", path,
                importer.process, importer.foreign_lines);
    if (importer.ltrace.foreign_lines)
        warning("%s: only thread %lu is imported; %zu lines are from others", path,
                importer.ltrace.process, importer.ltrace.foreign_lines);
    if (left_out && !converter->full)
        warning("%s: %s logged no size or no address for %s of the allocations, which are "
                "left out; `mdriver trace record` misses none",
                path, importer.process ? "valgrind" : "ltrace", text_count(left_out).text);
    if (!converter->builder.trace->op_count)
        return fail("%s has no allocations in it. It should be an ASCII or UTF-8 log from glibc's "
                    "mtrace, valgrind --trace-malloc=yes, or ltrace. Since glibc 2.34, mtrace logs "
                    "nothing unless the program runs with LD_PRELOAD=libc_malloc_debug.so.0",
                    path);
    return true;
}
