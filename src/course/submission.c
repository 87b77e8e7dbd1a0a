/* Takes a snapshot of the file that counts, with what it needs, or says why there is none. */
#include "course/submission.h"

#include <string.h>

#include "base/files.h"
#include "roster/contents.h"
#include "roster/graded_file.h"

/* One that cannot be read is left out, with a note. Fails only if the copy cannot be written. */
static bool copy_upload(const upload_t *upload, const char *folder, const char *name, mark_t *mark)
{
    size_t size;
    SCOPED char *bytes = upload_read(upload->path, &size), *path = path_join(folder, name);

    if (bytes)
        return file_write(path, bytes, size);
    mark_add_note(mark, fail_message());
    return true;
}

/* Copies a student's loose files into `folder`, under their own names, the chosen one as mm.c. */
static bool gather_files(const student_t *student, const graded_file_t *graded, const char *folder,
                         mark_t *mark)
{
    if (!folder_make(folder) || !copy_upload(graded->upload, folder, "mm.c", mark))
        return false;
    for (size_t i = 0; i < student->upload_count; i++) {
        const upload_t *upload = &student->uploads[i];
        SCOPED char *name = text_copy(upload->name.file);

        strip_copy_number(name);
        if (is_helper(student, graded, upload) && !copy_upload(upload, folder, name, mark))
            return false;
    }
    return true;
}

/* `fence` is the folder that the file may take others from. */
static void open_file(allocator_t *allocator, const char *path, const char *fence, mark_t *mark)
{
    if (!allocator_open_submission(allocator, path, fence)) {
        mark_add_note(mark, fail_message());
        allocator_free(allocator);
        return;
    }

    const char *text = allocator->sources.files[0].text;

    if (text[strspn(text, " \t\r\n")] == '\0') {
        mark_set_status(mark, "empty", 0);
        allocator_free(allocator);
    }
}

bool submission_open(const student_t *student, const char *folder, allocator_t *allocator,
                     mark_t *mark)
{
    graded_file_t graded = find_graded_file(student);
    const upload_t *upload = graded.upload ? graded.upload : &student->uploads[0];
    SCOPED char *path = graded.path, *gathered = path_join(folder, ".submission");
    SCOPED char *copy = path_join(gathered, "mm.c");

    mark->note = graded.note;
    mark->file = graded.shown;
    mark->late = upload->name.late;
    if (graded.upload || graded.unseen)
        mark_set_status(mark, "unreadable", 0);
    else
        mark_set_status(mark, "missing", 0);
    if (!graded.upload)
        return true;
    if (upload->is_folder) {
        open_file(allocator, path, upload->path, mark);
        return true;
    }
    folder_remove(gathered);

    bool written = gather_files(student, &graded, gathered, mark);

    if (written && path_is_file(copy))
        open_file(allocator, copy, gathered, mark);
    folder_remove(gathered); /* the allocator holds a snapshot */
    return written;
}
