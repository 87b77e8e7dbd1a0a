/* What a platform says about whose an upload is. */
#include "grade/grade_private.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* ---- Names of entries ---- */

enum { MOST_GROUPS = 12 };

#define NUMBER "([1-9][0-9]*)"
#define EMAIL "([^@]+@[^@_]+)"
#define ATTEMPT "(.+_([^_]+))_attempt_([0-9]{4}-[0-9-]{14})"
#define ANONYMOUS "(LATE_)?(anon_([a-z0-9]{5}))"
#define TYPED "((text|link)\\.html)"

/* As in "12345-678 - Student One - Oct 5, 2026 905 PM", or with "5 October 2026 2105". */
#define DATED                                                                                      \
    "([0-9]+)-([0-9]+) - (.*[^ ]) ?- (([^ -]+ [0-9]{1,2},|[0-9]{1,2}\\.? [^ -]+) [0-9]{4},? "      \
    "[0-9_:]{3,5}([^0-9-]{0,3}[AP]M)?)"

/*
 * Canvas leaves no number between underscores in a name, but a group's may end in one. Of three
 * numbers in a row, the first is a group's if it is short; otherwise the third starts the file's
 * name.
 */
#define WORDS "[^_]*(_[^_]*[^_0-9][^_]*|_)*"
#define PLAIN_NAME "(" WORDS "(_[0-9]{1,2})?)"
#define LATE_NAME "(" WORDS "(_[0-9]+)?)(_LATE)"

/* The numbers say which group of the pattern is which; 0 is none. `again` repeats the student. */
typedef struct {
    naming_t layout;
    const char *pattern;
    bool is_folder;
    int student, again, id, version, date, series, late, file;
} form_t;

/* The first that matches wins. */
/* clang-format off */
static const form_t FORMS[] = {
    {LAYOUT_MOODLE, "^(.*)_([0-9]+)_assignsubmission_[a-z]+_?$", .is_folder = true,
     .student = 1, .id = 2},
    {LAYOUT_MOODLE, "^(.*)_([0-9]+)_assignsubmission_[a-z]+_(.+)$",
     .student = 1, .id = 2, .file = 3},
    {LAYOUT_GRADESCOPE, "^(submission_([0-9]+))$", .is_folder = true,
     .student = 1, .id = 2, .version = 2},
    {LAYOUT_BLACKBOARD, "^" ATTEMPT "_(.+)$",
     .student = 1, .id = 2, .version = 3, .file = 4},
    {LAYOUT_BLACKBOARD, "^" ATTEMPT "\\.txt$",
     .student = 1, .id = 2, .version = 3},
    {LAYOUT_BRIGHTSPACE, "^" DATED "$", .is_folder = true,
     .id = 1, .series = 2, .student = 3, .date = 4},
    {LAYOUT_BRIGHTSPACE, "^" DATED " - (.+)$",
     .id = 1, .series = 2, .student = 3, .date = 4, .file = 7},
    {LAYOUT_AUTOLAB, "^" EMAIL "_" EMAIL "_([0-9]+)_(.+)$",
     .student = 1, .again = 2, .id = 1, .version = 3, .file = 4},
    {LAYOUT_AUTOLAB, "^" EMAIL "_([0-9]+)_(.*_)?autograde\\.txt$",
     .student = 1, .id = 1, .version = 2},
    {LAYOUT_PRAIRIELEARN, "^" EMAIL "_([0-9]+_.+)_" NUMBER "_" NUMBER "_" NUMBER "_(.+)$",
     .student = 1, .id = 1, .series = 2, .version = 5, .file = 6},
    {LAYOUT_PRAIRIELEARN, "^" EMAIL "_([^_]*_.+)_" NUMBER "_(.+)$",
     .student = 1, .id = 1, .series = 2, .version = 3, .file = 4},
    {LAYOUT_AUTOLAB, "^" EMAIL "_([0-9]+)_(.+)$",
     .student = 1, .id = 1, .version = 2, .file = 3},
    {LAYOUT_CANVAS, "^" ANONYMOUS "_" TYPED "$",
     .late = 1, .student = 2, .id = 3, .file = 4},
    {LAYOUT_CANVAS, "^" ANONYMOUS "_" NUMBER "_(.+)$",
     .late = 1, .student = 2, .id = 3, .version = 4, .file = 5},
    {LAYOUT_CANVAS, "^" LATE_NAME "_" NUMBER "_" TYPED "$",
     .student = 1, .late = 4, .id = 5, .file = 6},
    {LAYOUT_CANVAS, "^" LATE_NAME "_" NUMBER "_" NUMBER "_(.+)$",
     .student = 1, .late = 4, .id = 5, .version = 6, .file = 7},
    {LAYOUT_CANVAS, "^" PLAIN_NAME "_" NUMBER "_" TYPED "$",
     .student = 1, .id = 4, .file = 5},
    {LAYOUT_CANVAS, "^" PLAIN_NAME "_" NUMBER "_" NUMBER "_(.+)$",
     .student = 1, .id = 4, .version = 5, .file = 6},
};
/* clang-format on */

static bool matches(const char *pattern, const char *text, regmatch_t groups[MOST_GROUPS])
{
    regex_t compiled;

    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE) != 0)
        must_have(NULL); /* the patterns are ours, so only memory can be lacking */

    bool matched = regexec(&compiled, text, MOST_GROUPS, groups, 0) == 0;

    regfree(&compiled);
    return matched;
}

bool name_matches(const char *name, const char *pattern)
{
    regmatch_t groups[MOST_GROUPS];

    return matches(pattern, name, groups);
}

/* A copy of what one group of a form matched; empty if it took no part, or the form has none. */
static char *group(const char *text, const regmatch_t *groups, int number)
{
    regmatch_t it = groups[number];

    if (!number || it.rm_so < 0)
        return text_copy("");
    return text_part(text + it.rm_so, (size_t)(it.rm_eo - it.rm_so));
}

char *name_part(const char *name, const char *pattern, int number)
{
    regmatch_t groups[MOST_GROUPS];

    if (!matches(pattern, name, groups) || groups[number].rm_so < 0)
        return text_copy("");
    return text_part(name + groups[number].rm_so,
                     (size_t)(groups[number].rm_eo - groups[number].rm_so));
}

/* The number that the digits make, so that a later date gives a higher one. */
static uint64_t digits_of(const char *text)
{
    uint64_t number = 0;

    for (; *text; text++)
        if (isdigit((unsigned char)*text))
            number = 10 * number + (uint64_t)(*text - '0');
    return number;
}

/* Of Brightspace's date, so that a later one gives a higher number. 0 unless it is in English. */
static uint64_t minute_of(const char *text)
{
    struct tm date = {0};
    const char *rest = strptime(text, "%b %d, %Y", &date);

    if (!rest)
        rest = strptime(text, "%d %b %Y", &date);
    if (!rest)
        return 0;

    uint64_t time = digits_of(rest); /* as in 905 */

    if (strcasestr(rest, "AM") || strcasestr(rest, "PM"))
        time = time % 1200 + (strcasestr(rest, "PM") ? 1200 : 0);
    return (uint64_t)((date.tm_year * 12 + date.tm_mon) * 32 + date.tm_mday) * 10000 + time;
}

/* Returns whether the entry has this form. */
static bool read_form(const form_t *form, const char *entry, upload_name_t *name)
{
    regmatch_t groups[MOST_GROUPS];

    if (!matches(form->pattern, entry, groups))
        return false;
    *name = (upload_name_t){.layout = form->layout,
                            .student = group(entry, groups, form->student),
                            .id = group(entry, groups, form->id),
                            .file = group(entry, groups, form->file),
                            .series = group(entry, groups, form->series),
                            .version = digits_of(group(entry, groups, form->version))};
    name->id_is_personal = form->layout == LAYOUT_AUTOLAB || form->layout == LAYOUT_BLACKBOARD ||
                           form->layout == LAYOUT_PRAIRIELEARN;
    if (form->date)
        name->version = minute_of(group(entry, groups, form->date));
    if (form->date && !name->version)
        name->series = group(entry, groups, form->date); /* so it comes neither before nor after */
    if (form->layout == LAYOUT_CANVAS)
        name->lateness = *group(entry, groups, form->late) ? LATE : ON_TIME;
    return !form->again || text_equal(name->student, group(entry, groups, form->again));
}

upload_name_t upload_name_parse(const char *entry, bool is_folder)
{
    upload_name_t name;

    for (size_t i = 0; i < COUNT(FORMS); i++)
        if (FORMS[i].is_folder == is_folder && read_form(&FORMS[i], entry, &name))
            return name;
    return upload_name_plain(entry, is_folder);
}

upload_name_t upload_name_as(naming_t layout, const char *entry)
{
    upload_name_t name;

    for (size_t i = 0; i < COUNT(FORMS); i++)
        if (FORMS[i].layout == layout && !FORMS[i].is_folder && read_form(&FORMS[i], entry, &name))
            return name;
    return upload_name_plain(entry, false);
}

upload_name_t upload_name_plain(const char *entry, bool is_folder)
{
    char *student = text_copy(entry), *dot = strrchr(student, '.');

    if (dot && !is_folder) {
        *dot = '\0';
        if (text_ends(student, ".tar"))
            *strrchr(student, '.') = '\0';
    }
    return (upload_name_t){.student = student, .id = "", .file = is_folder ? "" : entry};
}

bool upload_names_agree(const upload_name_t *a, const upload_name_t *b)
{
    if (a->layout == LAYOUT_NONE || a->layout != b->layout)
        return false;
    if (a->layout == LAYOUT_AUTOLAB)
        return strcasecmp(a->id, b->id) == 0; /* an email, which is the name too */
    if (a->layout == LAYOUT_BRIGHTSPACE)
        return text_equal(a->id, b->id); /* a name may change between two attempts */
    return text_equal(a->id, b->id) && text_equal(a->student, b->student);
}

copy_t copy_of(const char *file)
{
    regmatch_t groups[MOST_GROUPS];

    if (!matches("^(.+)(-| \\(|\\()([0-9]+)\\)?(\\.[a-z]+)$", file, groups))
        return (copy_t){file, 0};

    int stem = (int)groups[1].rm_eo;

    if (file[stem - 1] == ' ')
        stem--;
    return (copy_t){text_format("%.*s%s", stem, file, file + groups[4].rm_so),
                    strtoull(file + groups[3].rm_so, NULL, 10)};
}

bool name_is_mm(const char *file)
{
    return strcasecmp(copy_of(file).original, "mm.c") == 0;
}

/* Every copy of the lab has the other two. */
bool name_is_c_file(const char *file)
{
    return path_has_extension(file, ".c") && !text_equal(file, "mdriver.c") &&
           !text_equal(file, "memlib.c");
}

bool name_is_archive(const char *file)
{
    return path_has_extension(file, ".zip .tar .gz .tgz .bz2 .xz .7z .rar");
}

bool name_is_work(const char *file)
{
    return name_is_c_file(file) || name_is_archive(file);
}

bool name_is_hidden(const char *entry)
{
    return entry[0] == '.' || text_equal(entry, "__MACOSX");
}

/* ---- Gradescope's metadata ---- */

/*
 * Reads the one part of Gradescope's submission_metadata.yml that names people:
 *
 *     submission_123:
 *       :submitters:
 *       - :name: A Student
 *         :sid: '456'
 *         :email: student@example.edu
 */

static void put_utf8(unsigned long code, FILE *out)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = 0; /* bytes after the first */

    if (code == 0 || code > 0x10ffff) {
        fputc('?', out);
        return;
    }
    if (code >= 0x10000)
        more = 3;
    else if (code >= 0x800)
        more = 2;
    else if (code >= 0x80)
        more = 1;
    fputc(leads[more] | (int)(code >> 6 * more), out);
    while (more-- > 0)
        fputc(0x80 | (int)(code >> 6 * more & 0x3f), out);
}

/* `at` follows a backslash. Returns what follows the escape. */
static const char *put_escape(const char *at, FILE *out)
{
    static const struct {
        char letter;
        unsigned code, digits;
    } escapes[] = {{'x', 0, 2},    {'u', 0, 4},    {'U', 0, 8},      {'0', 0, 0},
                   {'a', 7, 0},    {'b', 8, 0},    {'t', 9, 0},      {'n', 10, 0},
                   {'v', 11, 0},   {'f', 12, 0},   {'r', 13, 0},     {'e', 27, 0},
                   {'N', 0x85, 0}, {'_', 0xa0, 0}, {'L', 0x2028, 0}, {'P', 0x2029, 0}};

    for (size_t i = 0; i < COUNT(escapes); i++) {
        if (escapes[i].letter != *at)
            continue;

        char *digits = text_part(at + 1, escapes[i].digits);

        put_utf8(escapes[i].code + strtoul(digits, NULL, 16), out);
        return at + 1 + strlen(digits);
    }
    if (*at != '\n') /* an escaped line break joins the lines with nothing between */
        fputc(*at, out);
    return at + 1;
}

/* '' is a quote within single ones, and \ escapes within double. */
static void put_quoted(const char *at, FILE *out)
{
    char quote = *at++;

    while (*at) {
        if (quote == '"' && at[0] == '\\' && at[1]) {
            at = put_escape(at + 1, out);
        } else if (quote == '\'' && text_starts(at, "''")) {
            fputc('\'', out);
            at += 2;
        } else if (*at == quote) {
            return;
        } else {
            fputc(*at++, out);
        }
    }
}

/* A string with no quotes, which a comment may follow. */
static void put_plain(const char *at, FILE *out)
{
    char *copy = text_format(" %s", at);
    char *comment = strstr(copy, " #");

    if (comment)
        *comment = '\0';

    const char *text = text_trim(copy);

    if (!text_equal(text, "~") && !text_equal(text, "null"))
        fputs(text, out);
}

/* In place. What is no digit of base 64, such as a line break or the padding, is skipped. */
static void decode_base64(char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *out = text;
    unsigned bits = 0, count = 0;

    for (const char *at = text; *at; at++) {
        const char *digit = strchr(digits, *at);

        if (!digit)
            continue;
        bits = (bits & 0xff) << 6 | (unsigned)(digit - digits);
        count += 6;
        if (count >= 8) {
            count -= 8;
            *out++ = (char)(bits >> count & 0xff);
        }
    }
    *out = '\0';
}

/*
 * Decodes a plain, quoted, block or !binary string. `lines` is what follows a key's colon, with
 * each line trimmed. Returns it on one line, as a name should be. A null is empty.
 */
static char *yaml_string(const char *lines)
{
    const char *at = lines + strspn(lines, " \t\n");
    char *text;
    FILE *out = text_stream(&text);
    bool binary = false;

    while (*at == '!' || *at == '&') { /* a tag or an anchor */
        if (text_starts(at + strspn(at, "!"), "binary"))
            binary = true;
        at += strcspn(at, " \n");
        at += strspn(at, " \n");
    }
    if (*at == '|' || *at == '>')
        fputs(at + strcspn(at, "\n"), out);
    else if (*at == '"' || *at == '\'')
        put_quoted(at, out);
    else
        put_plain(at, out);
    fclose(out);
    if (binary)
        decode_base64(text);
    for (char *end = strchr(text, '\n'); end; end = strchr(end, '\n'))
        *end = ' ';
    return text_trim(text);
}

enum { FIELD_NAME, FIELD_SID, FIELD_EMAIL, FIELD_COUNT };

/* One submitter, while the lines are being read. */
typedef struct {
    bool started;
    char *fields[FIELD_COUNT]; /* still as YAML spells them; may be NULL */
    size_t field;              /* the one that a further line continues; FIELD_COUNT if none */
    size_t column;             /* of the keys */
} member_t;

/* Adds the submitter, if there is one, and makes ready for the next. */
static void finish_member(member_t *member, strings_t *found)
{
    char *values[FIELD_COUNT];

    for (size_t i = 0; i < FIELD_COUNT; i++)
        values[i] = yaml_string(member->fields[i] ? member->fields[i] : "");
    if (member->started) {
        strings_add(found, values[FIELD_NAME]);
        strings_add(found, *values[FIELD_SID] ? values[FIELD_SID] : values[FIELD_EMAIL]);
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
    static const char *const keys[] = {
        [FIELD_NAME] = "name:", [FIELD_SID] = "sid:", [FIELD_EMAIL] = "email:"};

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
    char *heading = text_format("%s:", entry);

    metadata += text_mark_length(metadata);
    for (const char *at = strstr(metadata, heading); at; at = strstr(at + 1, heading))
        if (at == metadata || at[-1] == '\n' || at[-1] == '\r')
            return at + strcspn(at, "\r\n");
    return "";
}

strings_t gradescope_submitters(const char *metadata, const char *entry)
{
    arena_t *callers = arena_in_use();
    OWN_ARENA; /* an entry has all the feedback that its upload ever got */
    strings_t found = {0}, kept = {0};
    member_t member = {.field = FIELD_COUNT};
    size_t depth = 0; /* of the entry's own keys; its history has submitters too, further in */
    bool listing = false;

    for (const char *at = find_entry(metadata, entry); *at;) {
        char *whole = text_next_line(&at);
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
            read_member(&member, line, indent, &found);
    }
    finish_member(&member, &found);
    arena_use(callers);
    strings_add_all(&kept, &found);
    return kept;
}
