/*
 * Each line is recognized on its own, and the rest, such as the program's output, is passed over.
 *
 *     mtrace     @ ./a.out:[0x1189] + 0x5581f2a0 0x64
 *     valgrind   --4711-- malloc(100) = 0x4A4A040
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "trace/scribe.h"

typedef struct {
    scribe_t *scribe;
    size_t calls, foreign_lines;
    unsigned long process; /* the first that valgrind names */

    /* A call whose result is still to come. */
    bool pending;
    op_kind_t kind;
    uint64_t old, size;
} importer_t;

static bool read_hex(const char *word, uint64_t *number)
{
    char *end;

    *number = strtoull(word, &end, 16);
    return text_equal(word, "(nil)") || (isdigit((unsigned char)*word) && !*end);
}

/* The caller may have spaces in it, so the line is read from its end. */
static bool read_mtrace(importer_t *importer, const char *line)
{
    SCOPED_STRINGS strings_t words = {0};
    uint64_t last, before;

    strings_split(&words, line, " \t");
    if (words.count < 2 || !read_hex(words.items[words.count - 1], &last))
        return fail("this is not a line of mtrace's");

    bool sized = words.count > 2 && read_hex(words.items[words.count - 2], &before);
    const char *sign = words.items[words.count - 2 - sized];

    if (sized && text_equal(sign, "+"))
        scribe_allocate(importer->scribe, OP_MALLOC, before, last);
    else if (sized && text_equal(sign, ">"))
        scribe_realloc(importer->scribe, importer->old, before, last);
    else if (!sized && text_equal(sign, "-"))
        scribe_free(importer->scribe, last);
    else if (!text_equal(sign, sized ? "!" : "<"))
        return fail("this is not a line of mtrace's");
    if (text_equal(sign, "<") || text_equal(sign, ">"))
        importer->old = sized ? 0 : last;
    importer->calls++;
    return true;
}

static void read_call(importer_t *importer, const char *name, const char *arguments)
{
    const char *comma = strchr(arguments, ','), *labelled = strstr(arguments, "size ");
    uint64_t first = strtoull(arguments, NULL, 0),
             second = comma ? strtoull(comma + 1, NULL, 0) : 0;
    bool is_new = text_starts(name, "_Zn") || text_ends(name, "_new");

    importer->pending = true;
    importer->kind = OP_MALLOC;
    if (text_starts(name, "_Zd") || text_ends(name, "_delete") || strstr(name, "free")) {
        scribe_free(importer->scribe, first);
        importer->pending = false;
    } else if (text_equal(name, "realloc")) {
        importer->kind = OP_REALLOC;
        importer->old = first;
        importer->size = second;
    } else if (text_equal(name, "calloc")) {
        importer->kind = OP_CALLOC;
        importer->size = first * second;
    } else if (is_new || text_ends(name, "alloc") || text_ends(name, "memalign")) {
        importer->size = labelled ? strtoull(labelled + strlen("size "), NULL, 10) : first;
    } else {
        importer->pending = false;
    }
    importer->calls++;
}

/* One call may run into the next, as in "realloc(0x0,40)malloc(40) = 0x4A". The last one counts. */
static void read_valgrind(importer_t *importer, const char *text)
{
    char name[64], arguments[96];

    for (int length = 0;
         sscanf(text, "%63[A-Za-z0-9_](%95[^)])%n", name, arguments, &length) == 2 && length;
         text += length, length = 0)
        read_call(importer, name, arguments);
    text += strspn(text, " ");
    if (*text != '=' || !importer->pending)
        return;

    uint64_t address = strtoull(text + 1, NULL, 16);

    importer->pending = false;
    if (importer->kind == OP_REALLOC)
        scribe_realloc(importer->scribe, importer->old, address, importer->size);
    else
        scribe_allocate(importer->scribe, importer->kind, address, importer->size);
}

/* Finds "--4711-- ", which may have a time in it, and the program's own output before it. */
static const char *after_valgrind_mark(const char *line, unsigned long *process)
{
    for (const char *at = line; (at = strstr(at, "--")); at++) {
        const char *end = at + 2 + strspn(at + 2, "0123456789:. "), *digits = end;

        while (digits > at && isdigit((unsigned char)digits[-1]))
            digits--;
        *process = strtoul(digits, NULL, 10);
        if (digits < end && text_starts(end, "-- "))
            return end + strlen("-- ");
    }
    return NULL;
}

static bool read_line(importer_t *importer, const char *line)
{
    unsigned long process;
    const char *call = after_valgrind_mark(line, &process);

    if (call && !importer->process)
        importer->process = process;
    if (call && process == importer->process)
        read_valgrind(importer, call);
    importer->foreign_lines += call && process != importer->process;

    bool is_mtrace =
        !importer->process && (text_starts(line, "@ ") ||
                               (*line && strchr("+-<>!", *line) && text_starts(line + 1, " 0x")));

    return !is_mtrace || read_mtrace(importer, line);
}

bool scribe_import(scribe_t *scribe, FILE *log, const char *path)
{
    importer_t importer = {.scribe = scribe};
    SCOPED char *line = NULL;
    size_t room = 0;
    ssize_t length;

    for (size_t number = 1; !scribe->full && (length = getline(&line, &room, log)) > 0; number++) {
        if (number == 1 && line[length - 1] != '\n' && memchr(line, '\r', (size_t)length - 1))
            return fail("%s: its lines end in CR alone; save it with LF or CR LF", path);
        if (line[length - 1] != '\n' && importer.calls) {
            warning("%s:%zu: the last line is unfinished, so its numbers may be cut short", path,
                    number);
            read_line(&importer, text_trim(line));
        } else if (!read_line(&importer, text_trim(line + (text_starts(line, BYTE_ORDER_MARK)
                                                               ? strlen(BYTE_ORDER_MARK)
                                                               : 0)))) {
            return fail("%s:%zu: %s", path, number, fail_message());
        }
    }
    if (ferror(log))
        return fail_errno("cannot read %s", path);
    if (importer.foreign_lines)
        warning("%s: only process %lu is imported; %zu lines are from others", path,
                importer.process, importer.foreign_lines);
    return scribe->builder.trace->op_count || fail("%s has no allocations in it. It should be an "
                                                   "ASCII or UTF-8 log from glibc's mtrace, "
                                                   "or from valgrind --trace-malloc=yes",
                                                   path);
}
