/* Takes a snapshot of the file that counts, with what it needs, or says why there is none. */
#include "course/submission.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "roster/contents.h"
#include "roster/graded_file.h"
#include "roster/unpack.h"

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

/* A student's uploads as they are once unpacked. They borrow the names of the real ones. */
typedef struct {
    student_t student;
    const char *scratch;
    strings_t texts; /* the new ones' paths */
    bool was_refused;
} opened_t;

static void add_upload(opened_t *opened, upload_t upload)
{
    student_t *student = &opened->student;

    student->uploads = grow(student->uploads, student->upload_count, sizeof upload);
    student->uploads[student->upload_count++] = upload;
}

/* Adds it as a folder, or else a note on why not. Fails for a fault of the machine. */
static bool add_unpacked(opened_t *opened, const upload_t *upload, const char *path,
                         const char *shown, mark_t *mark)
{
    strings_t *texts = &opened->texts;

    strings_addf(texts, "%s/%zu", opened->scratch, opened->student.upload_count);
    strings_add(texts, shown);

    upload_t folder = {texts->items[texts->count - 2], texts->items[texts->count - 1], true,
                       upload->name};
    unpacking_t outcome = unpack(path, folder.path);

    if (outcome == UNPACKED) {
        add_upload(opened, folder);
    } else if (outcome == UNPACK_REFUSED) {
        SCOPED char *note = text_format("%s was not unpacked: %s", shown, fail_message());

        folder_remove(folder.path);
        mark_add_note(mark, note);
        opened->was_refused = true;
    }
    return outcome != UNPACK_TROUBLE;
}

/* A folder's archives count only if it has no C file of its own. */
static bool open_upload(opened_t *opened, const upload_t *upload, mark_t *mark)
{
    enum { MOST_ARCHIVES = 8 };

    if (!upload->is_folder && can_unpack(upload->name.file))
        return add_unpacked(opened, upload, upload->path, upload->shown, mark);

    contents_t contents = upload->is_folder ? folder_contents(upload->path) : (contents_t){0};
    size_t tried = 0;
    bool sound = true;

    for (size_t i = 0; sound && !contents.c_files.count && i < contents.archives.count; i++) {
        const char *name = contents.archives.items[i];
        SCOPED char *path = path_join(upload->path, name), *real = realpath(path, NULL);
        SCOPED char *shown = path_join(upload->shown, name), *fence = realpath(upload->path, NULL);

        if (can_unpack(name) && real && fence && path_is_within(real, fence) &&
            tried++ < MOST_ARCHIVES)
            sound = add_unpacked(opened, upload, path, shown, mark);
    }
    if (!tried)
        add_upload(opened, *upload);
    contents_free(&contents);
    return sound;
}

static bool open_best(const opened_t *opened, allocator_t *allocator, mark_t *mark)
{
    const student_t *student = &opened->student;
    graded_file_t graded = find_graded_file(student);
    const upload_t *upload = graded.upload;
    SCOPED char *path = graded.path, *note = graded.note,
                *copy = path_join(opened->scratch, "mm.c");

    if (note)
        mark_add_note(mark, note);
    mark->file = graded.shown;
    mark_set_status(mark, upload || graded.unseen || opened->was_refused ? "unreadable" : "missing",
                    0);
    if (!upload)
        return true;
    mark->late = upload->name.late;
    if (upload->is_folder) {
        open_file(allocator, path, upload->path, mark);
        return true;
    }
    if (!gather_files(student, &graded, opened->scratch, mark))
        return false;
    if (path_is_file(copy))
        open_file(allocator, copy, opened->scratch, mark);
    return true;
}

bool submission_open(const student_t *student, const char *folder, allocator_t *allocator,
                     mark_t *mark)
{
    SCOPED char *scratch = path_join(folder, ".submission"),
                *late = strings_join(&student->too_late, ", ");
    opened_t opened = {.scratch = scratch};
    bool done = true;

    if (student->upload_count == 0) {
        mark_set_status(mark, "missing", NAN);
        mark_add_note(mark, "no upload was matched to this student");
        return true;
    }
    mark->late = student->uploads[0].name.late;
    if (late) {
        SCOPED char *note = text_format("passed over as late: %s", late);

        mark_add_note(mark, note);
    }
    folder_remove(scratch);
    for (size_t i = 0; done && i < student->upload_count; i++)
        done = open_upload(&opened, &student->uploads[i], mark);
    if (done) {
        done = open_best(&opened, allocator, mark);
    } else {
        mark_set_status(mark, STATUS_ERROR, NAN);
        mark_add_note(mark, fail_message());
        done = true;
    }
    folder_remove(scratch); /* the allocator holds a snapshot */
    free(opened.student.uploads);
    strings_free(&opened.texts);
    return done;
}
