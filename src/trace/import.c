/*
 * Imports a log of mtrace, valgrind or ltrace. Each line is recognized on its own, and the rest,
 * such as the program's output, is passed over.
 *
 *     mtrace     @ ./a.out:[0x1189] + 0x5581f2a0 0x64
 *     valgrind   --4711-- malloc(100) = 0x4A4A040
 *     ltrace     malloc(100) = 0x5581f2a0
 */
#include "trace/import.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "trace/ltrace.h"
#include "trace/valgrind.h"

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
