/* A group is two or more students, or one who equals the starter or a built-in allocator. */
#include "gradebook/leads.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/table.h"
#include "compile/cache.h"
#include "course/results.h"
#include "course/similar.h"
#include "gradebook/built_ins.h"

#define STARTER "naive"
#define KNOWN "known" /* a line for each built-in: its placements, a blank and its name */

static bool write_known(const char *folder, strings_t *headers, void *context)
{
    char *path = path_join(folder, KNOWN), *text = text_copy("");
    built_ins_t built_ins;
    bool done = built_ins_evaluate(&built_ins, context, false);

    (void)headers;
    for (size_t i = 0; done && i < built_ins.count; i++)
        text_append(&text, "%s %s\n", placements_of(&built_ins.results[i]).hex,
                    built_ins.allocators[i].name);
    return done && file_write_text(path, text);
}

/* Running them all takes seconds, so the answer is cached. NULL after fail(). */
static char *known_placements(const grading_t *grading)
{
    digest_t key = grading->identity;

    built_ins_digest(&key);

    char *entry =
        cache_entry(digest_finish(key), write_known, (void *)grading, &(fingerprint_t){0});
    char *path = entry ? path_join(entry, KNOWN) : NULL;

    return path ? file_read(path, BUFSIZ, NULL) : NULL;
}

/* The built-in with these placements, in a new string; or an empty one. */
static char *known_as(const char *known, const char *placements)
{
    const char *line = strstr(known, placements);

    if (!line)
        return text_copy("");

    const char *name = line + strlen(placements) + 1;

    if (text_starts(name, STARTER "\n"))
        return text_copy("the starter");
    if (text_starts(name, "mm.c\n"))
        return text_copy("the lab's own mm.c");
    return text_format("the built-in %.*s", (int)strcspn(name, "\n"), name);
}

static const char *placements_at(const class_t *class, size_t index)
{
    const mark_t *mark = &class->marks[index];

    return mark->record && !mark->is_partner ? mark->record->placements.hex : "";
}

/* How many students from `first` up to `end` have these placements. */
static size_t count_alike(const class_t *class, const char *placements, size_t first, size_t end)
{
    size_t count = 0;

    for (size_t i = first; i < end; i++)
        if (text_equal(placements_at(class, i), placements))
            count++;
    return count;
}

static void add_group(table_t *table, const class_t *class, size_t first, size_t number,
                      const char *same_as)
{
    for (size_t i = first; i < class->roster.count; i++) {
        if (!text_equal(placements_at(class, i), placements_at(class, first)))
            continue;
        table_number(table, (double)number, 0, "");
        table_text(table, PLAIN, "%s", class->roster.students[i].folder);
        table_text(table, PLAIN, "%s", class->roster.students[i].name);
        table_text(table, PLAIN, "%s", class->marks[i].file);
        table_text(table, PLAIN, "%s", same_as);
    }
}

bool leads_write(const class_t *class, size_t *groups)
{
    const char *output = class->grading.settings->output;
    size_t count = class->roster.count;
    bool has_any = count > 1 && count_alike(class, "", 0, count) < count;
    char *known = has_any ? known_placements(&class->grading) : text_copy("");
    table_t table = {0};

    if (!known)
        return false;
    table_headings(&table, "group|folder|student|file|same_as");
    table_end_row(&table);
    *groups = 0;
    for (size_t i = 0; i < count; i++) {
        const char *placements = placements_at(class, i);

        if (!*placements || count_alike(class, placements, 0, i) > 0)
            continue;

        char *same_as = known_as(known, placements);

        if (*same_as || count_alike(class, placements, i, count) > 1)
            add_group(&table, class, i, ++*groups, same_as);
    }

    char *text = table_as_csv(&table, true);

    return results_write(output, SIMILAR, text, strlen(text));
}
