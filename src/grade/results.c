/* Three hidden files guard a folder of results: a lock, its assignment, and what we wrote there. */
#include "grade/grade_private.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define ASSIGNMENT ".assignment"

/* Before each file is written, it gets a line here: the fingerprints of its name and its bytes. */
#define WRITTEN ".written"

enum { MAX_RESULT_BYTES = 256 << 20 };

static fingerprint_t fingerprint_of(const char *bytes, size_t size)
{
    digest_t digest = digest_start();

    digest_add(&digest, bytes, size);
    return digest_finish(digest);
}

static fingerprint_t fingerprint_of_text(const char *text)
{
    return fingerprint_of(text, strlen(text));
}

char *results_read(const char *folder, const char *name)
{
    char *text = file_read(path_join(folder, name), MAX_RESULT_BYTES, NULL);

    return text ? text : text_copy("");
}

/* ---- The lock ---- */

/* A student is one byte of the lock file, picked by a hash. NULL takes every byte. */
static bool lock_student(int file, const char *student)
{
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

    if (student) {
        fingerprint_t print = fingerprint_of_text(student);

        print.hex[2 * sizeof(off_t) - 1] = '\0'; /* what is left fits a positive offset */
        range.l_start = (off_t)strtoull(print.hex, NULL, 16);
        range.l_len = 1;
    }
    return fcntl(file, F_SETLK, &range) == 0;
}

bool results_lock(const char *folder, const strings_t *part)
{
    char *path = path_join(folder, RESULTS_LOCK);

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

/* ---- The assignment ---- */

/*
 * Late work is another download under the same settings, and a regrade the same download under
 * others. What differs in both, or in its course file, is another assignment.
 */
static const char *difference_from(const strings_t *before, const assignment_id_t *now)
{
    bool had_course = !text_equal(before->items[0], fingerprint_of_text("").hex);

    if (had_course && *now->course &&
        !text_equal(before->items[0], fingerprint_of_text(now->course).hex))
        return "another course file";
    if (!text_equal(before->items[1], fingerprint_of_text(now->download).hex) &&
        !text_equal(before->items[2], now->settings))
        return "another download, under other settings";
    return NULL;
}

bool results_claim(const char *folder, const assignment_id_t *assignment, bool forced)
{
    char *new = text_format("%s %s %s\n", fingerprint_of_text(assignment->course).hex,
                            fingerprint_of_text(assignment->download).hex, assignment->settings);
    strings_t before = {0};

    strings_split(&before, results_read(folder, ASSIGNMENT), " \n");

    const char *difference = before.count == 3 ? difference_from(&before, assignment) : NULL;

    if (difference && !forced)
        return fail("%s has the results of %s. Give another -o; or --force, if this is the same "
                    "assignment",
                    folder, difference);
    return file_write_text(path_join(folder, ASSIGNMENT), new);
}

/* ---- Files ---- */

/* The name with a number before its first dot or slash. */
static char *numbered_path(const char *folder, const char *name, unsigned number)
{
    int stem = (int)strcspn(name, "./");

    return path_join(folder, text_format("%.*s-%u%s", stem, name, number, name + stem));
}

bool results_set_aside(const char *folder, const char *name, const char *reason)
{
    char *path = path_join(folder, name), *kept = numbered_path(folder, name, 1);
    struct stat status;

    if (!path_is_file(path))
        return true;
    for (unsigned number = 2; lstat(kept, &status) == 0; number++)
        kept = numbered_path(folder, name, number);
    if (!folder_make(path_folder(kept)))
        return false;
    if (rename(path, kept) != 0)
        return fail_errno("cannot set %s aside", path);
    warning("%s is kept as %s, since %s", path, kept, reason);
    return true;
}

/* The line of WRITTEN for a file with these bytes. */
static char *line_for(const char *name, const void *bytes, size_t size)
{
    return text_format("%s %s\n", fingerprint_of_text(name).hex, fingerprint_of(bytes, size).hex);
}

/* The line for the file as it is now, or NULL if it cannot be read. */
static char *present_line(const char *folder, const char *name)
{
    size_t size;
    char *path = path_join(folder, name);
    char *bytes = path_is_file(path) ? file_read(path, MAX_RESULT_BYTES, &size) : NULL;

    return bytes ? line_for(name, bytes, size) : NULL;
}

/* Whether this is the last of the lines that are for its name. */
static bool is_latest(const char *written, const char *line, const char *name)
{
    const char *last = NULL;
    fingerprint_t key = fingerprint_of_text(name);

    for (const char *at = strstr(written, key.hex); at; at = strstr(at + 1, key.hex))
        last = at;
    return last && text_starts(last, line);
}

bool results_write(const char *folder, const char *name, const void *bytes, size_t size)
{
    OWN_ARENA;
    char *path = path_join(folder, name), *written = results_read(folder, WRITTEN);
    char *present = present_line(folder, name), *line = line_for(name, bytes, size);
    bool is_unchanged = present && text_equal(present, line);
    bool is_ours = present && strstr(written, present);

    if (!is_unchanged && !is_ours && !results_set_aside(folder, name, MAY_BE_EDITED))
        return false;
    if (!is_latest(written, line, name)) {
        text_append(&written, "%s", line);
        if (!file_write_text(path_join(folder, WRITTEN), written))
            return false;
    }
    if (is_unchanged)
        return true;
    return folder_make(path_folder(path)) && file_write(path, bytes, size);
}

bool results_update(const char *folder, const char *name, const void *bytes, size_t size)
{
    char *written = results_read(folder, WRITTEN), *line = line_for(name, bytes, size);
    char *present = present_line(folder, name);

    if (present && !strstr(written, present) && is_latest(written, line, name))
        return true;
    return results_write(folder, name, bytes, size);
}

bool results_write_trace(const char *folder, const char *name, const trace_t *trace)
{
    char *text;
    FILE *stream = text_stream(&text);

    trace_write(trace, stream);
    fclose(stream);
    return results_write(folder, name, text, strlen(text));
}

bool results_withdraw(const char *folder, const char *name)
{
    char *written = results_read(folder, WRITTEN), *present = present_line(folder, name);
    char *path = path_join(folder, name);

    if (present && strstr(written, present) && remove(path) != 0)
        return fail_errno("cannot remove %s", path);
    return true;
}
