/* Cuts a compiler's output into messages, each with its context, quoted source and notes. */
#include "report/messages.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

typedef enum { RANK_ERROR, RANK_RETURN, RANK_WARNING } rank_t;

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
    if (!strstr(headline, "warning: "))
        return RANK_ERROR;
    return strstr(headline, "[-Wreturn-") ? RANK_RETURN : RANK_WARNING;
}

static void add_messages(char **text, const char *messages, rank_t wanted)
{
    char *held = text_copy(""); /* context, until its message shows its rank */
    rank_t rank = RANK_ERROR;

    while (*messages) {
        char *line = text_next_line(&messages);
        bool waits = is_context(line) || (*held && line[0] == ' ');

        text_append(&held, "%s\n", line);
        if (waits && *messages)
            continue;
        if (is_headline(line))
            rank = rank_of(line);
        if (rank == wanted)
            text_append(text, "%s", held);
        held[0] = '\0';
    }
}

char *messages_worst_first(const char *messages)
{
    char *text = text_copy("");

    add_messages(&text, messages, RANK_ERROR);
    add_messages(&text, messages, RANK_RETURN);
    add_messages(&text, messages, RANK_WARNING);
    return text;
}

char *messages_about_returns(const char *messages)
{
    char *text = text_copy("");

    add_messages(&text, messages, RANK_RETURN);
    return text;
}
