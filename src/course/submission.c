/* Takes a snapshot of the file that counts, with what it needs, or says why there is none. */
#include "course/submission.h"

#include <string.h>

#include "base/files.h"
#include "course/survey.h"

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
static bool gather_files(const student_t *student, const choice_t *choice, const char *folder,
                         mark_t *mark)
{
    if (!folder_make(folder) || !copy_upload(choice->upload, folder, "mm.c", mark))
        return false;
    for (size_t i = 0; i < student->upload_count; i++) {
        const upload_t *upload = &student->uploads[i];
        SCOPED char *name = text_copy(upload->name.file);

        strip_copy_number(name);
        if (is_helper(student, choice, upload) && !copy_upload(upload, folder, name, mark))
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
    choice_t choice = choose_file(student);
    const upload_t *upload = choice.upload ? choice.upload : &student->uploads[0];
    SCOPED char *path = choice.path, *gathered = path_join(folder, ".submission");
    SCOPED char *copy = path_join(gathered, "mm.c");

    mark->note = choice.note;
    mark->file = choice.shown;
    mark->late = upload->name.late;
    mark_set_status(mark, choice.upload || choice.unseen ? "unreadable" : "missing", 0);
    if (!choice.upload)
        return true;
    if (upload->is_folder) {
        open_file(allocator, path, upload->path, mark);
        return true;
    }
    folder_remove(gathered);

    bool written = gather_files(student, &choice, gathered, mark);

    if (written && path_is_file(copy))
        open_file(allocator, copy, gathered, mark);
    folder_remove(gathered); /* the allocator holds a snapshot */
    return written;
}
