/* The names that each platform gives to uploads, as a table of patterns. */
#include "roster/roster.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/paths.h"

enum { MOST_GROUPS = 10 };

#define NUMBER "([1-9][0-9]*)"
#define EMAIL "([^@]+@[^@_]+)"
#define ATTEMPT "(.+_([^_]+))_attempt_([0-9]{4}-[0-9-]{14})"
#define ANONYMOUS "(LATE_)?(anon_([a-z0-9]{5}))"
#define TYPED "((text|link)\\.html)"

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
    int student, again, id, version, late, file;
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
    {LAYOUT_AUTOLAB, "^" EMAIL "_" EMAIL "_([0-9]+)_(.+)$",
     .student = 1, .again = 2, .id = 1, .version = 3, .file = 4},
    {LAYOUT_AUTOLAB, "^" EMAIL "_([0-9]+)_(.*_)?autograde\\.txt$",
     .student = 1, .id = 1, .version = 2},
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

/* A copy of what one group of a pattern matched; empty if it took no part. */
static char *group(const char *text, const regmatch_t *groups, int number)
{
    regmatch_t it = groups[number];

    if (!number || it.rm_so < 0)
        return text_copy("");
    return text_part(text + it.rm_so, (size_t)(it.rm_eo - it.rm_so));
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

static bool read_form(const form_t *form, const char *entry, upload_name_t *name)
{
    regmatch_t groups[MOST_GROUPS];

    if (!matches(form->pattern, entry, groups))
        return false;

    char *student = group(entry, groups, form->student);
    char *again = group(entry, groups, form->again);
    char *version = group(entry, groups, form->version);
    char *late = group(entry, groups, form->late);

    if (form->again && !text_equal(student, again))
        return false;
    *name = (upload_name_t){.layout = form->layout,
                            .student = text_copy(student),
                            .id = group(entry, groups, form->id),
                            .file = group(entry, groups, form->file),
                            .version = digits_of(version)};
    name->id_is_personal = form->layout == LAYOUT_AUTOLAB || form->layout == LAYOUT_BLACKBOARD;
    if (form->layout == LAYOUT_CANVAS)
        name->lateness = *late ? LATE : ON_TIME;
    return true;
}

upload_name_t upload_name_parse(const char *entry, bool is_folder)
{
    upload_name_t name;

    for (size_t i = 0; i < COUNT(FORMS); i++)
        if (FORMS[i].is_folder == is_folder && read_form(&FORMS[i], entry, &name))
            return name;
    return upload_name_plain(entry, is_folder);
}

upload_name_t upload_name_plain(const char *entry, bool is_folder)
{
    upload_name_t name = {.student = text_copy(entry),
                          .id = text_copy(""),
                          .file = text_copy(is_folder ? "" : entry)};
    char *dot = strrchr(name.student, '.');

    if (dot && !is_folder)
        *dot = '\0';
    if (dot && !is_folder && text_ends(name.student, ".tar"))
        name.student[strlen(name.student) - strlen(".tar")] = '\0';
    return name;
}

bool upload_names_agree(const upload_name_t *a, const upload_name_t *b)
{
    if (a->layout == LAYOUT_NONE || a->layout != b->layout)
        return false;
    if (a->layout == LAYOUT_AUTOLAB)
        return strcasecmp(a->id, b->id) == 0; /* an email, which is the name too */
    return text_equal(a->id, b->id) && text_equal(a->student, b->student);
}

uint64_t strip_copy_number(char *file)
{
    regmatch_t groups[MOST_GROUPS];

    if (!matches("^(.+)(-| \\(|\\()([0-9]+)\\)?(\\.[a-z]+)$", file, groups))
        return 0;

    uint64_t number = strtoull(file + groups[3].rm_so, NULL, 10);
    char *end = file + groups[1].rm_eo, *extension = file + groups[4].rm_so;

    if (end[-1] == ' ')
        end--;
    memmove(end, extension, strlen(extension) + 1);
    return number;
}

bool name_is_mm(const char *file)
{
    char *original = text_copy(file);

    strip_copy_number(original);
    return strcasecmp(original, "mm.c") == 0;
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

bool name_is_hidden(const char *entry)
{
    return entry[0] == '.' || text_equal(entry, "__MACOSX");
}
