/* Groups the uploads of a download into students. */
#include "roster/roster.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/paths.h"
#include "base/utf8.h"

enum { LONGEST_FOLDER = 120 };

static bool is_taken(const roster_t *roster, const char *folder)
{
    for (size_t i = 0; i < roster->count; i++)
        if (strcasecmp(roster->students[i].folder, folder) == 0)
            return true;
    return path_has_extension(folder, ".csv .zip .rep"); /* as the results' own files have */
}

/* A name for a student's results that is safe on any system, and not yet taken. */
static char *folder_for(const roster_t *roster, const char *name, const char *id)
{
    char *stem = text_format("%.*s", LONGEST_FOLDER, name);

    if (*id && !text_ends(name, id))
        text_append(&stem, "_%.40s", id);
    else if (!*name)
        text_append(&stem, "_");
    for (char *at = text_defuse(stem); *at; at++)
        if (strchr("/\\:*?\"<>|\n\t", *at) || (at == stem && strchr(".-=+@ ", *at)))
            *at = '_';

    char *folder = text_copy(stem);

    for (int copy = 2; is_taken(roster, folder); copy++)
        folder = text_format("%s-%d", stem, copy);
    return folder;
}

student_t *roster_add(roster_t *roster, const char *name, const char *id)
{
    student_t student = {.name = text_copy(name),
                         .id = text_copy(id),
                         .folder = folder_for(roster, name, id),
                         .sender = NOBODY};

    roster->students = grow(roster->students, roster->count, sizeof student);
    roster->students[roster->count] = student;
    return &roster->students[roster->count++];
}

/* Adds the student if this is their first upload. */
static student_t *student_for(roster_t *roster, const upload_name_t *name)
{
    for (size_t i = 0; i < roster->count; i++)
        if (upload_names_agree(&roster->students[i].uploads[0].name, name))
            return &roster->students[i];
    return roster_add(roster, name->student, name->id);
}

void roster_add_upload(roster_t *roster, upload_t upload)
{
    student_t *student = student_for(roster, &upload.name);

    student->uploads = grow(student->uploads, student->upload_count, sizeof upload);
    student->uploads[student->upload_count++] = upload;
}

/* No two of Canvas's files share an id, so lab_2025_10_x.c and lab_2025_10_y.c are not its. */
static bool contradict_canvas(const upload_name_t *a, const upload_name_t *b)
{
    if (a->layout != LAYOUT_CANVAS || a->version != b->version || !upload_names_agree(a, b))
        return false;
    if (!path_has_extension(a->file, ".c") || !path_has_extension(b->file, ".c"))
        return false;
    return !text_equal(a->file, b->file) && !name_is_mm(a->file) && !name_is_mm(b->file);
}

/* Takes every upload that seemed to be this student's as a plain file of its own. */
static void dissolve(download_t *download, const upload_t *sample)
{
    upload_name_t student = upload_name_parse(path_name(sample->path), false);

    for (upload_t *it = download->uploads; it < download->uploads + download->count; it++) {
        if (upload_names_agree(&it->name, &student))
            it->name = upload_name_plain(path_name(it->path), false);
    }
}

static void dissolve_look_alikes(download_t *download)
{
    for (size_t i = 0; i < download->count; i++)
        for (size_t k = 0; k < i; k++)
            if (contradict_canvas(&download->uploads[i].name, &download->uploads[k].name))
                dissolve(download, &download->uploads[i]);
}

/*
 * Both halves of Blackboard's Title_user may hold underscores. The title is what all the names
 * start with, up to an underscore, and so the id is the rest.
 */
static void find_blackboard_ids(roster_t *roster)
{
    student_t *end = roster->students + roster->count;
    const char *title = NULL;
    size_t length = SIZE_MAX;

    for (const student_t *it = roster->students; it < end; it++) {
        size_t shared = 0;

        if (it->uploads[0].name.layout != LAYOUT_BLACKBOARD)
            continue;
        if (!title)
            title = it->name;
        for (size_t i = 0; i < length && title[i] && title[i] == it->name[i]; i++)
            if (title[i] == '_')
                shared = i + 1;
        length = shared;
    }
    for (student_t *it = roster->students; length && it < end; it++) {
        if (it->uploads[0].name.layout == LAYOUT_BLACKBOARD)
            it->id = text_copy(it->name + length);
    }
}

static bool have_same_uploads(const student_t *a, const student_t *b)
{
    if (a->upload_count != b->upload_count)
        return false;
    for (size_t i = 0; i < a->upload_count; i++)
        if (!text_equal(a->uploads[i].path, b->uploads[i].path))
            return false;
    return true;
}

/* Gradescope lists each member of a group. Their upload is judged once, so that they get one grade.
 */
static void find_senders(roster_t *roster)
{
    for (size_t i = 0; i < roster->count; i++)
        for (size_t k = 0; k < i && roster->students[i].sender == NOBODY; k++)
            if (have_same_uploads(&roster->students[i], &roster->students[k]))
                roster->students[i].sender = k;
}

bool roster_read(roster_t *roster, const char *folder, const char *results, const char *prefix)
{
    download_t download;
    bool read = download_read(&download, folder, results, prefix);

    *roster = (roster_t){.ignored = download.ignored, .wrappers = download.wrappers};
    dissolve_look_alikes(&download);
    for (size_t i = 0; i < download.count; i++)
        roster_add_upload(roster, download.uploads[i]);
    if (!read)
        return false;
    if (!roster->count)
        return fail("there are no submissions in %s", folder);
    find_blackboard_ids(roster);
    find_senders(roster);
    return true;
}

void roster_of_one(roster_t *roster, const char *folder)
{
    upload_t upload = {.path = text_copy(folder),
                       .shown = text_copy(path_name(folder)),
                       .is_folder = true,
                       .name = upload_name_plain("submission", true)};

    *roster = (roster_t){0};
    roster_add_upload(roster, upload);
}

static bool has_work_on_time(const student_t *student)
{
    for (const upload_t *it = student->uploads; it < student->uploads + student->upload_count; it++)
        if (it->name.lateness == ON_TIME &&
            (name_is_c_file(it->name.file) || name_is_archive(it->name.file)))
            return true;
    return false;
}

void roster_keep_on_time(roster_t *roster)
{
    for (student_t *it = roster->students; it < roster->students + roster->count; it++)
        if (has_work_on_time(it))
            for (size_t i = 0; i < it->upload_count; i++)
                it->uploads[i].is_too_late = it->uploads[i].name.lateness == LATE;
}
