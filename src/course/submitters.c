/*
 * Reads the one part of Gradescope's submission_metadata.yml that names people:
 *
 *     submission_123:
 *       :submitters:
 *       - :name: A Student
 *         :sid: '456'
 *         :email: student@example.edu
 */
#include <stdlib.h>
#include <string.h>

#include "course/roster.h"

/* Strips YAML's quotes in place: '' is a quote within single ones, and \ escapes within double. */
static char *unquoted(char *value)
{
    char quote = *value, *out = value;

    if (quote != '\'' && quote != '"')
        return value;
    for (const char *in = value + 1; in[0] && in[1]; in++) {
        in += *in == (quote == '"' ? '\\' : '\'') && in[2];
        *out++ = *in;
    }
    *out = '\0';
    return value;
}

static void set(char **field, char *value)
{
    free(*field);
    *field = text_copy(unquoted(text_trim(value)));
}

static void read_member(char *line, strings_t *found)
{
    if (*line == '-') {
        strings_add(found, "");
        strings_add(found, "");
    }
    line += strspn(line, "- :");
    if (found->count && text_starts(line, "name:"))
        set(&found->items[found->count - 2], line + strlen("name:"));
    if (found->count && text_starts(line, "sid:"))
        set(&found->items[found->count - 1], line + strlen("sid:"));
}

void gradescope_submitters(const char *metadata, const char *entry, strings_t *found)
{
    SCOPED char *heading = text_format("%s:", entry);
    const char *at = strstr(metadata, heading);
    size_t depth = 0; /* of the entry's own keys; its history has submitters too, further in */
    bool listing = false;

    if (at)
        free(text_next_line(&at));
    while (at && *at) {
        SCOPED char *whole = text_next_line(&at);
        size_t indent = strspn(whole, " ");
        char *line = text_trim(whole);

        if (!*line)
            continue;
        depth = depth ? depth : indent;
        if (!indent)
            return;
        if (indent == depth && *line != '-')
            listing = text_equal(line + (*line == ':'), "submitters:");
        else if (listing)
            read_member(line, found);
    }
}
