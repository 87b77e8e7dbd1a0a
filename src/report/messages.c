/* A compiler's errors and warnings, the ones that matter most first. */
#include "report/report_private.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    RANK_ERROR,
    RANK_RETURN,  /* a missing or wrong return, which is worth a word even if the file passes */
    RANK_SUSPECT, /* it may well be why the file fails */
    RANK_WARNING
} rank_t;

/* One message, with its context, its quoted source and its notes. */
typedef struct {
    char *text;
    rank_t rank;
    unsigned line; /* of the source; 0 if it names none */
} message_t;

typedef struct {
    message_t *items;
    size_t count;
} messages_t;

/* As in "mm.c: In function 'f':", which belongs to the message that follows. */
static bool is_context(const char *line)
{
    return text_starts(line, "In ") || (line[0] != ' ' && text_ends(line, ":"));
}

static bool is_headline(const char *line)
{
    return line[0] != ' ' && strstr(line, ": ") && !strstr(line, ": note: ");
}

/* A linker's errors do not say "error", so all that is not a warning counts as one. */
static rank_t rank_of(const char *headline)
{
    /* Parts of the names that gcc and clang give to warnings of a wrong value or a wrong branch. */
    static const char *const suspect[] = {
        "uninitialized", "conversion",     "-cast",       "pointer-types",          "implicit-",
        "overflow",      "array-bounds",   "parentheses", "misleading-indentation", "sizeof-",
        "unused-value",  "sequence-point", "unsequenced", "infinite-recursion",     "empty-body",
        "shift-",        "tautological"};
    const char *option = strstr(headline, "[-W");

    if (!strstr(headline, "warning: "))
        return RANK_ERROR;
    if (option && text_starts(option, "[-Wreturn-"))
        return RANK_RETURN;
    for (size_t i = 0; option && i < COUNT(suspect); i++)
        if (strstr(option, suspect[i]))
            return RANK_SUSPECT;
    return RANK_WARNING;
}

static messages_t parse_messages(const char *output)
{
    messages_t list = {0};
    char *context = NULL;

    while (*output) {
        char *line = text_next_line(&output);

        if ((is_context(line) || (context && line[0] == ' ')) && *output) {
            text_append(&context, "%s\n", line);
            continue;
        }
        if (is_headline(line) || list.count == 0) {
            const char *colon = strchr(line, ':');

            list.items = grow(list.items, list.count, sizeof *list.items);
            list.items[list.count++] = (message_t){
                NULL, rank_of(line), colon ? (unsigned)strtoul(colon + 1, NULL, 10) : 0};
        }
        text_append(&list.items[list.count - 1].text, "%s%s\n", context ? context : "", line);
        context = NULL;
    }
    return list;
}

static char *join_up_to(const messages_t *list, rank_t least, size_t most)
{
    char *text = text_copy("");

    for (rank_t rank = RANK_ERROR; rank <= least; rank++) {
        for (const message_t *it = list->items; it < list->items + list->count && most > 0; it++) {
            if (it->rank == rank) {
                text_append(&text, "%s", it->text);
                most--;
            }
        }
    }
    return text;
}

char *messages_worst_first(const char *messages)
{
    messages_t list = parse_messages(messages);

    return join_up_to(&list, RANK_WARNING, list.count);
}

static bool is_near(const call_stack_t *stack, unsigned line)
{
    enum { LINES = 10, FRAMES = 2 };

    for (size_t i = 0; i < stack->count && i < FRAMES; i++)
        if (line + LINES - stack->frames[i].line <= 2 * LINES)
            return true;
    return false;
}

/* Any warning bears on a failure if it is close to a line that the report names. */
static bool is_near_failure(const result_t *result, unsigned line)
{
    for (const job_result_t *it = result->jobs; it < result->jobs + result->count; it++)
        if (is_near(cause_of(it) ? &cause_of(it)->stack : &it->failure.stack, line))
            return true;
    return false;
}

void report_compiler_warnings(const result_t *result, bool verbose, FILE *stream)
{
    enum { MOST_SHOWN = 4 };
    messages_t list = parse_messages(result->build.worker ? result->build.messages : "");
    bool fails = first_failure(result) != NULL;
    size_t count = 0;

    for (message_t *it = list.items; it < list.items + list.count; it++) {
        if (it->rank == RANK_WARNING && is_near_failure(result, it->line))
            it->rank = RANK_SUSPECT;
        if (it->rank != RANK_ERROR)
            count++;
    }
    if (count == 0)
        return;

    char *worst = join_up_to(&list, fails ? RANK_SUSPECT : RANK_RETURN, MOST_SHOWN);

    fprintf(stream, "The compiler gave %zu warning%s", count, count == 1 ? "" : "s");
    if (verbose) {
        fputs(":\n", stream);
        report_quoted(join_up_to(&list, RANK_WARNING, list.count), stream);
    } else if (*worst) {
        fprintf(stream, "; see them all with -V. %s:\n",
                fails ? "These may bear on the failure"
                      : "A missing or wrong return is often a bug");
        report_quoted(worst, stream);
    } else {
        fputs("; see them with -V.\n", stream);
    }
}
