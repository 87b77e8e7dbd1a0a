/*
 * Reads the one part of Gradescope's submission_metadata.yml that names people:
 *
 *     submission_123:
 *       :submitters:
 *       - :name: A Student
 *         :sid: '456'
 *         :email: student@example.edu
 */
#include "roster/submitters.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "roster/yaml.h"

enum { NAME, SID, EMAIL, FIELD_COUNT };

/* One submitter, while the lines are being read. */
typedef struct {
    bool started;
    char *fields[FIELD_COUNT]; /* still as YAML spells them; may be NULL */
    size_t field;              /* the one that a further line continues; FIELD_COUNT if none */
    size_t column;             /* of the keys */
} member_t;

static void finish_member(member_t *member, strings_t *found)
{
    char *values[FIELD_COUNT];

    for (size_t i = 0; i < FIELD_COUNT; i++)
        values[i] = yaml_string(member->fields[i] ? member->fields[i] : "");
    if (member->started) {
        strings_add(found, values[NAME]);
        strings_add(found, *values[SID] ? values[SID] : values[EMAIL]);
    }
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        free(values[i]);
        free(member->fields[i]);
    }
    *member = (member_t){.field = FIELD_COUNT};
}

/* Ruby writes a key that is a symbol as ":name". */
static const char *without_colon(const char *line)
{
    return *line == ':' ? line + 1 : line;
}

/* Takes in one line of the list of submitters. A dash starts the next of them. */
static void read_member(member_t *member, const char *line, size_t indent, strings_t *found)
{
    static const char *const keys[] = {[NAME] = "name:", [SID] = "sid:", [EMAIL] = "email:"};

    if (member->column && indent > member->column) {
        if (member->field < FIELD_COUNT)
            text_append(&member->fields[member->field], "\n%s", line);
        return;
    }
    if (*line == '-') {
        finish_member(member, found);
        member->started = true;
        indent += strspn(line, "- ");
        line += strspn(line, "- ");
    }
    if (*line == '\0' || *line == '&' || *line == '#')
        return;
    member->column = indent;
    member->field = FIELD_COUNT;
    line = without_colon(line);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (text_starts(line, keys[i])) {
            member->field = i;
            text_append(&member->fields[i], "%s", line + strlen(keys[i]));
        }
    }
}

/* What follows the entry's first line. Feedback may quote its name, but never at the margin. */
static const char *find_entry(const char *metadata, const char *entry)
{
    SCOPED char *heading = text_format("%s:", entry);

    if (text_starts(metadata, BYTE_ORDER_MARK))
        metadata += strlen(BYTE_ORDER_MARK);
    for (const char *at = strstr(metadata, heading); at; at = strstr(at + 1, heading))
        if (at == metadata || at[-1] == '\n' || at[-1] == '\r')
            return at + strcspn(at, "\r\n");
    return "";
}

void gradescope_submitters(const char *metadata, const char *entry, strings_t *found)
{
    member_t member = {.field = FIELD_COUNT};
    size_t depth = 0; /* of the entry's own keys; its history has submitters too, further in */
    bool listing = false;

    for (const char *at = find_entry(metadata, entry); *at;) {
        SCOPED char *whole = text_next_line(&at);
        size_t indent = strspn(whole, " ");
        char *line = text_trim(whole);

        /* A quoted text that ends in a line break may have its closing quote at the margin. */
        if (!*line || text_equal(whole, "'") || (*line == '#' && indent <= depth))
            continue;
        if (!indent)
            break;
        if (!depth)
            depth = indent;
        if (indent == depth && *line != '-')
            listing = text_starts(without_colon(line), "submitters:");
        else if (listing)
            read_member(&member, line, indent, found);
    }
    finish_member(&member, found);
}
