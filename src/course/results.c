/* Two hidden files guard a folder of results: a lock, and a record of the last gradebook. */
#include "course/results.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/files.h"

#define RECORD ".gradebook" /* the fingerprint of the whole, then that of each row's student */

enum { MAX_GRADEBOOK_BYTES = 64 << 20 };

static fingerprint_t fingerprint_of(const char *bytes, size_t size)
{
    digest_t digest = digest_start();

    digest_add(&digest, bytes, size);
    return digest_finish(digest);
}

/* A student is one byte of the lock file, picked by a hash. NULL takes every byte. */
static bool lock_student(int file, const char *student)
{
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

    if (student) {
        fingerprint_t print = fingerprint_of(student, strlen(student));

        print.hex[2 * sizeof(off_t) - 1] = '\0'; /* what is left fits a positive offset */
        range.l_start = (off_t)strtoull(print.hex, NULL, 16);
        range.l_len = 1;
    }
    return fcntl(file, F_SETLK, &range) == 0;
}

bool results_lock(const char *folder, const strings_t *part)
{
    SCOPED char *path = path_join(folder, RESULTS_LOCK);

    if (!folder_make(folder))
        return false;

    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666); /* closing it would unlock it */
    bool locked = true;

    if (file < 0)
        return fail_errno("cannot write %s", path);
    if (!part)
        locked = lock_student(file, NULL);
    for (size_t i = 0; part && locked && i < part->count; i++)
        locked = lock_student(file, part->items[i]);
    if (locked)
        return true;
    if (errno == EACCES || errno == EAGAIN)
        return fail("another run of grade is writing to %s; wait for it, or use another -o",
                    folder);
    warning("cannot lock %s (%s), so see that no other run writes there", folder, strerror(errno));
    return true;
}

/* Why the old gradebook must be kept, or NULL. `now` is the lines of the new one's record. */
static const char *reason_to_keep(const char *record_path, fingerprint_t old, const strings_t *now)
{
    SCOPED char *record = file_read(record_path, MAX_GRADEBOOK_BYTES, NULL);
    SCOPED_STRINGS strings_t then = {0};

    if (text_equal(old.hex, now->items[0]))
        return NULL;
    if (record)
        strings_split(&then, record, "\n");
    if (!then.count)
        return "may have been edited by hand";
    if (!text_equal(old.hex, then.items[0]))
        return "was edited by hand";
    for (size_t i = 1; i < then.count; i++)
        if (!strings_contain(now, then.items[i]))
            return "has rows for students who are not in this run";
    return NULL;
}

char *results_unused_name(const char *folder, const char *stem, const char *extension)
{
    struct stat status;

    for (unsigned number = 1;; number++) {
        SCOPED char *name = text_format("%s-%u%s", stem, number, extension);
        SCOPED char *path = path_join(folder, name);

        if (lstat(path, &status) != 0)
            return text_copy(path);
    }
}

static bool keep_old_gradebook(const char *folder, const strings_t *record)
{
    SCOPED char *path = path_join(folder, GRADEBOOK), *record_path = path_join(folder, RECORD);
    size_t size;

    if (!path_is_file(path))
        return true;

    SCOPED char *old = file_read(path, MAX_GRADEBOOK_BYTES, &size);

    if (!old)
        return fail("%s; move it away, and grade again", fail_message());

    const char *reason = reason_to_keep(record_path, fingerprint_of(old, size), record);
    SCOPED char *copy = results_unused_name(folder, "gradebook", ".csv");

    if (!reason)
        return true;
    if (!file_write(copy, old, size))
        return false;
    printf("The old gradebook %s. Kept a copy as %s\n", reason, text_defuse(copy));
    return true;
}

bool results_replace_gradebook(const char *folder, const char *text, const strings_t *rows)
{
    SCOPED char *path = path_join(folder, GRADEBOOK), *record_path = path_join(folder, RECORD);
    SCOPED_STRINGS strings_t record = {0};

    strings_add(&record, fingerprint_of(text, strlen(text)).hex);
    for (size_t i = 0; i < rows->count; i++)
        strings_add(&record, fingerprint_of(rows->items[i], strlen(rows->items[i])).hex);
    if (!keep_old_gradebook(folder, &record) || !file_write_text(path, text))
        return false;

    SCOPED char *lines = strings_join(&record, "\n");

    return file_write_text(record_path, lines);
}
