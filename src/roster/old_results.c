/* Tells a folder that `grade` wrote from a student's. */
#include "roster/old_results.h"

#include <string.h>

#include "base/files.h"
#include "roster/contents.h"

static bool has_file(const char *folder, const char *name)
{
    SCOPED char *path = path_join(folder, name);

    return path_is_file(path);
}

static bool has_our_gradebook(const char *folder)
{
    SCOPED char *path = path_join(folder, GRADEBOOK), *text = upload_read(path, NULL);

    return text && strstr(text, "traces_passed");
}

static bool may_hold_work(const char *path)
{
    if (!path_is_folder(path))
        return path_has_extension(path, ".c");

    contents_t contents = folder_contents(path);
    bool may = contents.c_files.count || contents.unreadable.count;

    contents_free(&contents);
    return may;
}

bool is_results_folder(const char *folder)
{
    SCOPED_STRINGS strings_t names = {0};
    bool is_marked = has_file(folder, RESULTS_LOCK) || has_our_gradebook(folder);
    bool has_feedback = false;

    if (!list_visible(folder, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        SCOPED char *path = path_join(folder, names.items[i]);
        bool is_feedback = has_file(path, "feedback.txt") && has_file(path, "result.json");

        if (is_feedback && (is_marked || has_file(path, FEEDBACK_AS_WRITTEN))) {
            has_feedback = true;
            continue;
        }
        if (may_hold_work(path) || (!is_marked && !path_is_folder(path)))
            return false;
        if (is_feedback)
            has_feedback = true;
    }
    return is_marked || has_feedback; /* version 1.0 left only feedback, after a --shard */
}
