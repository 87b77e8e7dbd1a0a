#include "course/submission.h"

#include <string.h>

#include "base/files.h"

bool submission_open(const student_t *student, const char *folder, allocator_t *allocator,
                     mark_t *mark)
{
    choice_t choice = choose_file(student);
    const upload_t *upload = choice.upload ? choice.upload : &student->uploads[0];
    SCOPED char *path = choice.path, *gathered = path_join(folder, ".submission");
    SCOPED char *copy = path_join(gathered, "mm.c");

    mark->note = choice.note;
    mark->late = upload->name.late;
    mark_set_status(mark, "missing", 0);
    if (!path)
        return true;
    mark->file = text_copy(path + (path_name(upload->path) - upload->path));
    folder_remove(gathered);
    if (!upload->is_folder && !gather_files(student, &choice, gathered))
        return false;
    if (!allocator_open_submission(allocator, upload->is_folder ? path : copy,
                                   upload->is_folder ? upload->path : gathered)) {
        mark_set_status(mark, "unreadable", 0);
        mark_add_note(mark, fail_message());
        allocator_free(allocator);
    } else if (!allocator->sources.files[0]
                    .text[strspn(allocator->sources.files[0].text, " \t\r\n")]) {
        mark_set_status(mark, "empty", 0);
        allocator_free(allocator);
    }
    folder_remove(gathered); /* the allocator holds a snapshot */
    return true;
}
