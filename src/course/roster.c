#include "course/roster.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/memory.h"

#define METADATA "submission_metadata.yml"

enum { MAX_METADATA_BYTES = 1 << 30, LONGEST_FOLDER = 120 };

static bool is_taken(const roster_t *roster, const char *folder)
{
    for (size_t i = 0; i < roster->count; i++)
        if (strcasecmp(roster->students[i].folder, folder) == 0)
            return true;
    return strcasecmp(folder, "gradebook.csv") == 0;
}

static char *folder_for(const roster_t *roster, const char *name, const char *id)
{
    SCOPED char *stem = *id && !text_ends(name, id)
                            ? text_format("%.*s_%.40s", LONGEST_FOLDER, name, id)
                            : text_format("%.*s", LONGEST_FOLDER, *name ? name : "_");

    for (char *at = text_defuse(stem); *at; at++)
        if (strchr("/\\:*?\"<>|\n\t", *at) || (at == stem && strchr(".-=+@ ", *at)))
            *at = '_';

    char *folder = text_copy(stem);

    for (int copy = 2; is_taken(roster, folder); copy++) {
        free(folder);
        folder = text_format("%s-%d", stem, copy);
    }
    return folder;
}

static student_t *add_student(roster_t *roster, const char *name, const char *id)
{
    student_t student = {
        .name = text_copy(name), .id = text_copy(id), .folder = folder_for(roster, name, id)};

    roster->students = grow(roster->students, roster->count, sizeof student);
    roster->students[roster->count] = student;
    return &roster->students[roster->count++];
}

/* Entries are one student's only if a platform's id says so: a name proves nothing. */
static student_t *student_for(roster_t *roster, const upload_name_t *name)
{
    for (size_t i = 0; name->layout && i < roster->count; i++) {
        const upload_name_t *known = &roster->students[i].uploads[0].name;

        if (known->layout && text_equal(known->layout, name->layout) &&
            strcasecmp(known->id, name->id) == 0)
            return &roster->students[i];
    }
    return add_student(roster, name->student, name->id);
}

static void add_upload(student_t *student, const char *path)
{
    bool is_folder = path_is_folder(path);

    student->uploads = grow(student->uploads, student->upload_count, sizeof(upload_t));
    student->uploads[student->upload_count++] =
        (upload_t){text_copy(path), is_folder, upload_name_parse(path_name(path), is_folder)};
}

/* A student's archive earns a row, which says to unpack it. */
static bool is_somebodys(const char *entry, bool is_folder, const upload_name_t *name)
{
    static const char *const endings[] = {".c", ".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"};

    if (entry[0] == '.' || text_equal(entry, "__MACOSX"))
        return false;
    for (size_t i = 0; i < COUNT(endings); i++)
        if (path_has_extension(entry, endings[i]))
            return true;
    return is_folder || name->layout;
}

static void add_entry(roster_t *roster, const char *path, const char *metadata)
{
    const char *entry = path_name(path);
    upload_name_t name = upload_name_parse(entry, path_is_folder(path));
    SCOPED_STRINGS strings_t group = {0};

    if (metadata && name.layout)
        gradescope_submitters(metadata, entry, &group);
    for (size_t i = 0; i < group.count; i += 2)
        add_upload(
            add_student(roster, group.items[i], *group.items[i + 1] ? group.items[i + 1] : name.id),
            path);
    if (!group.count && is_somebodys(entry, path_is_folder(path), &name))
        add_upload(student_for(roster, &name), path);
    else if (!group.count && !text_equal(entry, METADATA))
        strings_add(&roster->ignored, entry);
    upload_name_free(&name);
}

bool roster_read(roster_t *roster, const char *folder, const char *skipped)
{
    SCOPED_STRINGS strings_t entries = {0};
    SCOPED char *listing = path_join(folder, METADATA), *metadata = NULL;
    SCOPED char *results = realpath(skipped, NULL);

    *roster = (roster_t){0};
    if (!folder_list(folder, &entries) ||
        (path_is_file(listing) && !(metadata = file_read(listing, MAX_METADATA_BYTES, NULL))))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        SCOPED char *path = path_join(folder, entries.items[i]), *real = realpath(path, NULL);

        if (!real || !results || !text_equal(real, results))
            add_entry(roster, path, metadata);
    }
    return roster->count || fail("there are no submissions in %s", folder);
}

void roster_of_one(roster_t *roster, const char *folder)
{
    *roster = (roster_t){0};
    add_upload(add_student(roster, "submission", ""), folder);
}

void roster_free(roster_t *roster)
{
    for (student_t *it = roster->students; it && it < roster->students + roster->count; it++) {
        for (size_t i = 0; i < it->upload_count; i++) {
            free(it->uploads[i].path);
            upload_name_free(&it->uploads[i].name);
        }
        free(it->uploads);
        free(it->name);
        free(it->id);
        free(it->folder);
    }
    free(roster->students);
    strings_free(&roster->ignored);
}
