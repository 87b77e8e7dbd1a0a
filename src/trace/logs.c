/*
 * Imports a log of mtrace, valgrind or ltrace. Each line is recognized on its own, and the rest,
 * such as the program's output, is passed over. A log may have millions of lines, so none leaves
 * any memory behind.
 *
 *     mtrace     @ ./a.out:[0x1189] + 0x5581f2a0 0x64
 *     valgrind   --4711-- malloc(100) = 0x4A4A040
 *     ltrace     malloc(100) = 0x5581f2a0
 */
#include "trace/trace_private.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 256 }; /* of a function */

/* ---- valgrind ---- */

/*
 * Reads the calls in a log of valgrind's. It prints a call when it starts, and the result when it
 * ends. Other calls and messages may come between, and the arguments differ from version to
 * version.
 *
 *     malloc(100) = 0x4A4A040
 *     realloc(0x0,40)malloc(40) = 0x4A4A0F0
 *     memalign(al 64, size 200) = 0x4A4A180       up to 3.26
 *     memalign(64, 200) = 0x4A4A180               from 3.27
 */

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

typedef enum { CALL_MALLOC, CALL_CALLOC, CALL_REALLOC, CALL_FREE, CALL_QUERY } call_kind_t;

typedef struct {
    call_kind_t kind;
    uint64_t pointer, size, alignment;
    bool overflows; /* its count times its size does not fit in 64 bits */
    bool echoes;    /* its result is printed twice */
} call_t;

typedef struct {
    converter_t *converter;
    call_t *waiting; /* for their results, latest last: another thread's calls may come between */
    size_t waiting_count;
    bool echo_due;
    uint64_t last_result;
    size_t nameless; /* results with no call before them, which is how 3.25 logs valloc */
} valgrind_t;

typedef struct {
    const char *name;      /* a shell pattern */
    const char *arguments; /* p a block, s a size, n a count of it, a an alignment, - no use */
    call_kind_t kind;
} form_t;

static const form_t FORMS[] = {
    {"malloc", "s", CALL_MALLOC},
    {"free", "p", CALL_FREE},
    {"calloc", "ns", CALL_CALLOC},
    {"realloc", "ps", CALL_REALLOC},
    {"reallocf", "ps", CALL_REALLOC},
    {"reallocarray", "pns", CALL_REALLOC},
    {"memalign", "as", CALL_MALLOC},
    {"aligned_alloc", "as", CALL_MALLOC},
    {"posix_memalign", "as", CALL_MALLOC},
    {"posix_memalign", "-as", CALL_MALLOC},
    {"valloc", "s", CALL_MALLOC},
    {"cfree", "p", CALL_FREE},
    {"free_sized", "p", CALL_FREE},
    {"free_sized", "p-", CALL_FREE},
    {"free_aligned_sized", "p", CALL_FREE},
    {"free_aligned_sized", "p--", CALL_FREE},
    {"malloc_usable_size", "p", CALL_QUERY},

    /* C++'s new and delete, whose other arguments are a size and an alignment. */
    {"_Zn[wa][mj]*", "s", CALL_MALLOC},
    {"_Zn[wa][mj]St11align_val_t*", "sa", CALL_MALLOC},
    {"_Zd[la]Pv*", "p", CALL_FREE},
    {"_Zd[la]Pv*", "p-", CALL_FREE},
    {"_Zd[la]Pv*", "p--", CALL_FREE},
    {"*builtin*_new", "s", CALL_MALLOC},
    {"*builtin*_delete", "p", CALL_FREE},

    /* macOS, where the first argument is a zone. */
    {"malloc_zone_malloc", "-s", CALL_MALLOC},
    {"malloc_zone_free", "-p", CALL_FREE},
    {"zone_calloc", "-ns", CALL_CALLOC},
    {"zone_realloc", "-ps", CALL_REALLOC},
    {"zone_memalign", "-as", CALL_MALLOC},
};

/* Whether a function has to do with the heap, by its name, though it may have no form here. */
static bool sounds_like_the_heap(const char *name)
{
    return text_matches(name, "*alloc* *memalign* *free* *new* *delete* *_Zn* *_Zd*");
}

/* Decimal, or hexadecimal after 0x. */
static bool read_logged_number(const char *word, uint64_t *number)
{
    char *end;

    if (!text_starts(word, "0x"))
        return text_to_number(word, number);
    errno = 0;
    *number = strtoull(word, &end, 16);
    return !*end && !errno;
}

/* Reads "200", or "size 200" if the label agrees with the argument's role. */
static bool read_argument(const char *text, char role, uint64_t *number)
{
    strings_t words = {0};

    strings_split(&words, text, " ");
    if (words.count == 1)
        return read_logged_number(words.items[0], number);
    if (words.count != 2 || text_equal(words.items[0], "size") != (role == 's'))
        return false;
    return read_logged_number(words.items[1], number);
}

static bool read_arguments(const form_t *form, const strings_t *arguments, call_t *call)
{
    uint64_t count = 1, size = 0;

    *call = (call_t){.kind = form->kind};
    for (size_t i = 0; i < arguments->count; i++) {
        char role = form->arguments[i];
        uint64_t number;

        if (!read_argument(arguments->items[i], role, &number))
            return false;
        if (role == 'p')
            call->pointer = number;
        if (role == 'n')
            count = number;
        if (role == 'a')
            call->alignment = number;
        if (role == 's')
            size = number;
    }
    call->overflows = __builtin_mul_overflow(count, size, &call->size);
    call->echoes = text_equal(form->name, "reallocarray") || text_equal(form->name, "reallocf");
    return true;
}

/* Finds the form that has this name and as many arguments as stand between the parentheses. */
static bool read_call(const char *name, const char *open, const char *close, call_t *call)
{
    OWN_ARENA;
    strings_t arguments = {0};

    strings_split(&arguments, text_part(open + 1, (size_t)(close - open - 1)), ",");
    for (const form_t *form = FORMS; form < FORMS + COUNT(FORMS); form++)
        if (strlen(form->arguments) == arguments.count && fnmatch(form->name, name, 0) == 0)
            return read_arguments(form, &arguments, call);
    return false;
}

/* Older versions hand realloc(NULL, n) on to malloc, and print one result for the two. */
static bool is_handed_on(const valgrind_t *log, const call_t *call)
{
    if (!log->waiting_count || call->kind != CALL_MALLOC)
        return false;

    const call_t *last = &log->waiting[log->waiting_count - 1];

    return last->kind == CALL_REALLOC && !last->pointer && last->size == call->size;
}

/* A free takes effect at once. Any other call waits for its result. */
static void start_call(valgrind_t *log, const call_t *call)
{
    if (call->kind == CALL_FREE) {
        converter_free(log->converter, call->pointer);
        return;
    }
    log->echo_due = false;
    if (call->overflows || (call->kind == CALL_QUERY && !call->pointer))
        return; /* these come back at once, and may print no result */
    if (is_handed_on(log, call))
        log->waiting_count--;
    log->waiting = grow(log->waiting, log->waiting_count, sizeof *call);
    log->waiting[log->waiting_count++] = *call;
}

/* Gives the result to the latest call that is waiting. */
static void end_call(valgrind_t *log, uint64_t result)
{
    bool is_echo = log->echo_due && result == log->last_result;

    log->echo_due = false;
    log->last_result = result;
    if (is_echo)
        return;
    if (!log->waiting_count) {
        if (result)
            log->nameless++;
        return;
    }

    const call_t *call = &log->waiting[--log->waiting_count];

    log->echo_due = call->echoes;
    if (call->kind == CALL_MALLOC)
        converter_align(log->converter, result, call->size, call->alignment);
    if (call->kind == CALL_CALLOC)
        converter_allocate(log->converter, OP_CALLOC, result, call->size);
    if (call->kind == CALL_REALLOC)
        converter_realloc(log->converter, call->pointer, result, call->size);
}

static bool read_result(valgrind_t *log, const char *text)
{
    uint64_t result;

    if (!read_logged_number(text + strspn(text, " "), &result))
        return fail("the result '%.40s' is not an address", text + strspn(text, " "));
    end_call(log, result);
    return true;
}

/* Tells a call from a message, such as "Invalid free()" or "realloc() with size 0". */
static bool is_call(const char *name, const char *rest)
{
    if (text_starts(rest, "() with size"))
        return false;
    if (*rest == '(')
        return sounds_like_the_heap(name) || strstr(rest, ") = 0x");
    return sounds_like_the_heap(name) && strstr(rest, "0x");
}

/*
 * Reads what follows the "--4711-- " of a line. Fails, with the cause alone, on an allocation or a
 * free that it does not understand.
 */
static bool valgrind_read(valgrind_t *log, const char *text)
{
    for (;;) {
        const char *open = text + strspn(text, NAME_CHARACTERS), *close = strchr(open, ')');
        char name[LONGEST_NAME];
        call_t call;

        snprintf(name, sizeof name, "%.*s", (int)(open - text), text);
        if (!is_call(name, open))
            break;
        if (*open != '(' || !close || !read_call(name, open, close, &call))
            return fail("'%.80s' is not a call in any form that this driver knows", text);
        start_call(log, &call);
        text = close + 1;
        if (*text == ' ' && text[strspn(text, " ")] != '=')
            return fail("'%.40s' is not a call's result", text + 1);
    }
    text += strspn(text, " ");
    if (text[0] == '=' && text[1] != '=') /* "==4712==" starts another process's message */
        return read_result(log, text + 1);
    return true;
}

/* How many allocations lack a size or an address in the log, and so are not in the trace. */
static size_t valgrind_left_out(const valgrind_t *log)
{
    size_t count = log->nameless;

    for (size_t i = 0; i < log->waiting_count; i++)
        if (log->waiting[i].kind != CALL_QUERY)
            count++;
    return count;
}

/* ---- ltrace ---- */

/*
 *     malloc(100)                                  = 0x55fb3ecd82a0
 *     [pid 4471] 03:36:51 ls->realloc(0, 40 <unfinished ...>
 *     [pid 4471] 03:36:51 malloc@libc.so.6(40)     = 0x55fb3ecd8330
 *     [pid 4471] 03:36:51 <... realloc resumed> )  = 0x55fb3ecd8330
 */

typedef struct {
    converter_t *converter;
    unsigned long process; /* the first that the log names */
    size_t foreign_lines;  /* from other processes or threads */
    size_t left_out;       /* calls that allocate, but whose line lacks the size or the address */

    /* The outermost call that has not returned. Those that it makes are its own business. */
    size_t depth, function;
    uint64_t arguments[3];
} ltrace_t;

/* Among the arguments, p is the old block, n a factor of the size, and a the alignment. */
static const struct {
    const char *names;
    op_kind_t kind;
    const char *roles;
} FUNCTIONS[] = {
    {"malloc valloc pvalloc _Zn[wa][jm] _Zn[wa][jm][RS]*", OP_MALLOC, "n"},
    {"memalign aligned_alloc", OP_MALLOC, "an"},
    {"calloc", OP_CALLOC, "nn"},
    {"realloc", OP_REALLOC, "pn"},
    {"reallocarray", OP_REALLOC, "pnn"},
    {"free cfree _Zd[la]Pv*", OP_FREE, "p"},
};

#define UNTRACEABLE "posix_memalign strdup strndup __strdup __strndup"
#define RESUMED "<... "

/* Returns whether it is in the table. */
static bool find_function(const char *name, size_t *index)
{
    for (*index = 0; *index < COUNT(FUNCTIONS); ++*index)
        if (text_matches(name, FUNCTIONS[*index].names))
            return true;
    return false;
}

/* The name in "... ls->malloc@libc.so.6(", or in "<... malloc resumed>". */
static void read_function(const char *line, const char *resumed, char name[LONGEST_NAME])
{
    const char *start = line + strcspn(line, "(");

    if (resumed) {
        start = resumed + strlen(RESUMED);
    } else if (*start) {
        while (start > line && !strchr(" >", start[-1]))
            start--;
    }
    snprintf(name, LONGEST_NAME, "%.*s", (int)strcspn(start, "@( "), start);
}

/* With -f, each line starts with a number: in brackets, or bare in a file. Otherwise it is 0. */
static unsigned long process_of(const char *line)
{
    char *end;
    const char *start = text_starts(line, "[pid") ? line + strlen("[pid") : line;
    unsigned long process = strtoul(start, &end, 10);

    return *end == ']' || *end == ' ' ? process : 0;
}

/* Reads an argument or a result, and moves *text past it. */
static bool read_ltrace_number(const char **text, uint64_t *number)
{
    char *end;

    *text += strspn(*text, " ,");
    *number = strtoull(*text, &end, 0);
    if (text_starts(*text, "nil") || text_starts(*text, "NULL"))
        end += strcspn(end, " ,)");
    if (end == *text)
        return fail("this is not a line of ltrace's");
    *text = end;
    return true;
}

/* `line` ends with the result of the call that the log holds. */
static bool finish_call(ltrace_t *log, const char *line)
{
    const char *roles = FUNCTIONS[log->function].roles, *result = strrchr(line, '=');
    op_kind_t kind = FUNCTIONS[log->function].kind;
    uint64_t old = 0, size = 1, address;

    for (size_t i = 0; roles[i]; i++) {
        if (roles[i] == 'p')
            old = log->arguments[i];
        if (roles[i] == 'n' && __builtin_mul_overflow(size, log->arguments[i], &size))
            return true; /* it can only have failed */
    }
    if (kind == OP_FREE) {
        converter_free(log->converter, old);
        return true;
    }
    if (!result)
        return fail(
            "this call has no result; was the program's output mixed in? Use ltrace -o FILE");
    result++;
    if (!read_ltrace_number(&result, &address))
        return false;
    if (kind == OP_REALLOC)
        converter_realloc(log->converter, old, address, size);
    else if (roles[0] == 'a')
        converter_align(log->converter, address, size, log->arguments[0]);
    else
        converter_allocate(log->converter, kind, address, size);
    return true;
}

static bool start_ltrace_call(ltrace_t *log, size_t function, const char *line)
{
    const char *arguments = strchr(line, '(') + 1;

    assert(strlen(FUNCTIONS[function].roles) <= COUNT(log->arguments));
    log->function = function;
    for (size_t i = 0; FUNCTIONS[function].roles[i]; i++)
        if (!read_ltrace_number(&arguments, &log->arguments[i]))
            return false;
    return true;
}

/* Passes over what is no allocation or free. Fails, with the cause alone, on a garbled one. */
static bool ltrace_read(ltrace_t *log, const char *line)
{
    const char *resumed = strstr(line, RESUMED);
    char name[LONGEST_NAME];
    size_t function;

    read_function(line, resumed, name);
    if (!resumed && text_matches(name, UNTRACEABLE))
        log->left_out++;
    if (!find_function(name, &function) || strstr(line, "<no return"))
        return true;
    if (!log->process)
        log->process = process_of(line);
    if (process_of(line) && process_of(line) != log->process) {
        log->foreign_lines++;
        return true;
    }
    if (resumed && log->depth == 0)
        return true; /* the log started in the middle of it */
    if (resumed)
        log->depth--;
    else if (log->depth == 0 && !start_ltrace_call(log, function, line))
        return false;
    if (strstr(line, "<unfinished"))
        log->depth++;
    if (log->depth > 0)
        return true;
    return finish_call(log, line);
}

/* ---- mtrace, and telling the three apart ---- */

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
    *number = 0;
    if (text_equal(word, "(nil)") || text_equal(word, "0"))
        return true;
    return text_starts(word, "0x") && read_logged_number(word, number);
}

/* Cuts the last word off the line's first *length bytes. It is empty if there is none. */
static const char *cut_last_word(char *line, size_t *length)
{
    while (*length && isblank((unsigned char)line[*length - 1]))
        --*length;
    line[*length] = '\0';
    while (*length && !isblank((unsigned char)line[*length - 1]))
        --*length;
    return line + *length;
}

/* A line ends in a sign, an address and perhaps a size. The caller before them may have spaces. */
static bool read_mtrace(importer_t *importer, char *line)
{
    size_t length = strlen(line);
    uint64_t before, last;

    if (!read_hex(cut_last_word(line, &length), &last))
        return fail("this is not a line of mtrace's");

    const char *sign = cut_last_word(line, &length);
    bool is_sized = read_hex(sign, &before);

    if (is_sized)
        sign = cut_last_word(line, &length);
    if (is_sized && text_equal(sign, "+"))
        converter_allocate(importer->converter, OP_MALLOC, before, last);
    else if (is_sized && text_equal(sign, ">"))
        converter_realloc(importer->converter, importer->old, before, last);
    else if (!is_sized && text_equal(sign, "-"))
        converter_free(importer->converter, last);
    else if (!text_equal(sign, is_sized ? "!" : "<"))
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

static bool read_log_line(importer_t *importer, char *line)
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
        char *text = line + text_mark_length(line);

        if (number == 1 && !finished && memchr(line, '\r', (size_t)length - 1))
            return fail("%s: its lines end in CR alone; save it with LF or CR LF", path);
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

    if (!read_lines(&importer, log, path))
        return false;

    size_t left_out = valgrind_left_out(&importer.valgrind) + importer.ltrace.left_out;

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
