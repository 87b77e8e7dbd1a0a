/* Takes a snapshot of the file that counts, with what it needs, or says why there is none. */
#include "course/submission.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/paths.h"

/* One that cannot be read is left out, with a note. Fails only if the copy cannot be written. */
static bool copy_upload(const upload_t *upload, const char *folder, const char *name, mark_t *mark)
{
    size_t size;
    char *bytes = upload_read(upload->path, &size), *path = path_join(folder, name);

    if (bytes)
        return file_write(path, bytes, size);
    mark_add_note(mark, fail_message());
    return true;
}

/* The name that the student gave a loose file, less any copy number. */
static char *own_name(const upload_t *upload)
{
    char *name = text_copy(upload->name.file);

    strip_copy_number(name);
    return name;
}

/* Copies a student's loose files into `folder`, under their own names, the chosen one as mm.c. */
static bool gather_files(const student_t *student, const choice_t *choice, const char *folder,
                         mark_t *mark)
{
    if (!folder_make(folder) || !copy_upload(choice->upload, folder, "mm.c", mark))
        return false;
    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count;
         it++) {
        char *name = own_name(it);

        if (is_helper(student, choice, it) && !copy_upload(it, folder, name, mark))
            return false;
    }
    return true;
}

/* `fence` is the folder that the file may take others from. */
static void open_file(allocator_t *allocator, const char *path, const char *fence, mark_t *mark)
{
    if (!allocator_open_submission(allocator, path, fence)) {
        mark_add_note(mark, fail_message());
        *allocator = (allocator_t){0};
        return;
    }

    source_t *file = &allocator->sources.files[0];

    if (!text_ends(file->name, ".c")) /* a compiler goes by the name */
        text_append(&file->name, ".c");
    if (file->text[strspn(file->text, " \t\r\n")] == '\0') {
        mark_set_status(mark, STATUS_EMPTY, 0);
        *allocator = (allocator_t){0};
    }
}

/* Whether a loose file that came late is among those that the compiler gets. */
static bool has_late_helper(const student_t *student, const choice_t *choice,
                            const sources_t *sources)
{
    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count;
         it++) {
        char *name = own_name(it);

        if (it->name.lateness != LATE || !is_helper(student, choice, it))
            continue;
        for (size_t i = 0; i < sources->count; i++)
            if (text_equal(sources->files[i].name, name))
                return true;
    }
    return false;
}

static bool open_choice(const student_t *student, const choice_t *choice, const char *scratch,
                        allocator_t *allocator, mark_t *mark)
{
    char *copy = path_join(scratch, "mm.c");

    mark->file = text_copy(choice->shown);
    mark->lateness = choice->upload->name.lateness;
    if (choice->fence) {
        open_file(allocator, choice->path, choice->fence, mark);
        return true;
    }
    if (!gather_files(student, choice, scratch, mark))
        return false;
    if (path_is_file(copy))
        open_file(allocator, copy, scratch, mark);
    if (has_late_helper(student, choice, &allocator->sources))
        mark->lateness = LATE;
    return true;
}

bool submission_open(const student_t *student, const char *folder, bool confined,
                     allocator_t *allocator, mark_t *mark)
{
    /* What a row says if no allocator comes of its choice. */
    static const char *const statuses[] = {[CHOICE_MADE] = STATUS_UNREADABLE,
                                           [CHOICE_MISSING] = STATUS_MISSING,
                                           [CHOICE_UNREADABLE] = STATUS_UNREADABLE,
                                           [CHOICE_HELD] = STATUS_HELD,
                                           [CHOICE_TROUBLE] = STATUS_ERROR};
    char *scratch = path_join(folder, ".submission");
    bool done = true;

    folder_remove(scratch);

    choice_t choice = choose_file(student, scratch, confined);

    mark->note = strings_join(&choice.notes, "; ");
    mark_set_status(mark, statuses[choice.kind], NAN);
    for (size_t i = 0; i < student->upload_count; i++)
        if (mark->lateness != LATE)
            mark->lateness = student->uploads[i].name.lateness;
    mark->options = choice.options;
    mark->is_only_c_file = choice.is_only_c_file;
    if (choice.kind == CHOICE_MADE)
        done = open_choice(student, &choice, scratch, allocator, mark);
    folder_remove(scratch); /* the allocator holds a snapshot */
    return done;
}
