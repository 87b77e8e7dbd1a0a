#include "course/names.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum { MOST_GROUPS = 8 };

/* The first that matches wins. The numbers say which group is which; 0 is none. */
static const struct {
    const char *name, *pattern;
    int student, id, version, late, file;
} LAYOUTS[] = {
    {"Moodle", "^(.*)_([0-9]+)_assignsubmission_[a-z]+(_(.*))?$", 1, 2, 0, 0, 4},
    {"Gradescope", "^(submission_([0-9]+))$", 1, 2, 0, 0, 0},
    {"Autolab", "^([^@]+@[^@_]+)_([0-9]+)_(.+)$", 1, 1, 2, 0, 3},
    {"Canvas", "^([^_]+(_[^_0-9][^_]*)*)(_LATE)_([0-9]+)_([0-9]+)_(.+)$", 1, 4, 5, 3, 6},
    {"Canvas", "^([^_]*(_[^_0-9][^_]*)*)_([0-9]+)_([0-9]+)_(.+)$", 1, 3, 4, 0, 5},
};

static bool matches(const char *pattern, const char *text, regmatch_t groups[MOST_GROUPS])
{
    regex_t compiled;

    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE) != 0)
        must_have(NULL); /* the patterns are ours, so only memory can be lacking */

    bool matched = regexec(&compiled, text, MOST_GROUPS, groups, 0) == 0;

    regfree(&compiled);
    return matched;
}

static char *group(const char *text, const regmatch_t *groups, int number)
{
    regmatch_t it = groups[number];

    return number && it.rm_so >= 0
               ? must_have(strndup(text + it.rm_so, (size_t)(it.rm_eo - it.rm_so)))
               : text_copy("");
}

uint64_t strip_copy_number(char *file)
{
    regmatch_t groups[MOST_GROUPS];

    if (!matches("^(.+)(-| \\(|\\()([0-9]+)\\)?(\\.[a-z]+)$", file, groups))
        return 0;

    uint64_t number = strtoull(file + groups[3].rm_so, NULL, 10);
    char *end = file + groups[1].rm_eo, *extension = file + groups[4].rm_so;

    memmove(end - (end[-1] == ' '), extension, strlen(extension) + 1);
    return number;
}

upload_name_t upload_name_parse(const char *entry, bool is_folder)
{
    regmatch_t groups[MOST_GROUPS];

    for (size_t i = 0; i < COUNT(LAYOUTS); i++) {
        if (!matches(LAYOUTS[i].pattern, entry, groups))
            continue;

        SCOPED char *version = group(entry, groups, LAYOUTS[i].version);

        return (upload_name_t){.layout = LAYOUTS[i].name,
                               .student = group(entry, groups, LAYOUTS[i].student),
                               .id = group(entry, groups, LAYOUTS[i].id),
                               .file = group(entry, groups, is_folder ? 0 : LAYOUTS[i].file),
                               .version = strtoull(version, NULL, 10),
                               .late = LAYOUTS[i].late != 0};
    }

    const char *dot = is_folder ? NULL : strrchr(entry, '.');

    return (upload_name_t){
        .student = must_have(strndup(entry, dot ? (size_t)(dot - entry) : strlen(entry))),
        .id = text_copy(""),
        .file = text_copy(is_folder ? "" : entry)};
}

void upload_name_free(upload_name_t *name)
{
    free(name->student);
    free(name->id);
    free(name->file);
}
