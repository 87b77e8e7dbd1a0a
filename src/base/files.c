/* Paths, folders and files. */
#include "base/base_private.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- The guard ---- */

enum { MOST_OUTPUTS = 4 };

#define SOURCE_EXTENSIONS ".c .h .cc .cpp .hpp .inc .s .mk .sh .py .pl"

static bool lifted;

/* The files that this run would replace. */
static struct stat outputs[MOST_OUTPUTS];
static size_t output_count;

static bool refuse(const char *path, const char *role)
{
    return fail("the output would replace %s, which is %s. Name another file, or add --force", path,
                role);
}

static bool is_source_name(const char *path)
{
    return path_has_extension(path, SOURCE_EXTENSIONS) || text_equal(path_name(path), "Makefile");
}

/* Fails if the file exists and is read-only. A rename would replace it all the same. */
static bool guard_read_only(const char *path)
{
    struct stat status;

    if (lifted || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;

    /* root may write to anything, so the mode is looked at too. */
    if (!(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) || access(path, W_OK) != 0)
        return refuse(path, "read-only");
    return true;
}

void guard_lift(void)
{
    lifted = true;
}

bool guard_output(const char *path)
{
    struct stat status;

    if (lifted || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;

    char *target = path_real(path);

    if (is_source_name(path) || (target && is_source_name(target)))
        return refuse(path, "a source file");
    assert(output_count < MOST_OUTPUTS);
    outputs[output_count++] = status;
    return guard_read_only(path);
}

bool guard_keep(const char *path, const char *role)
{
    struct stat status;

    if (output_count == 0 || stat(path, &status) != 0)
        return true;
    for (size_t i = 0; i < output_count; i++)
        if (outputs[i].st_dev == status.st_dev && outputs[i].st_ino == status.st_ino)
            return refuse(path, role);
    return true;
}

bool guard_input(const char *path)
{
    return guard_keep(path, "an input of this run");
}

/* ---- Paths and folders ---- */

char *path_join(const char *folder, const char *name)
{
    if (name[0] == '/' || text_equal(folder, "."))
        return text_copy(name);
    return text_format("%s%s%s", folder, text_ends(folder, "/") ? "" : "/", name);
}

char *path_absolute(const char *path)
{
    char here[PATH_MAX];

    return path_join(getcwd(here, sizeof here) ? here : ".", path);
}

char *path_real(const char *path)
{
    char real[PATH_MAX];

    return realpath(path, real) ? text_copy(real) : NULL;
}

char *path_folder(const char *path)
{
    return text_copy(dirname(text_copy(path))); /* dirname may write to it, or return a constant */
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool path_has_extension(const char *path, const char *extensions)
{
    const char *dot = strrchr(path, '.');
    char extension[WORD_BYTES];

    while (dot && next_word(&extensions, extension))
        if (strcasecmp(dot, extension) == 0)
            return true;
    return false;
}

bool path_is_file(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool path_is_folder(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_within(const char *path, const char *folder)
{
    if (!text_starts(path, folder))
        return false;

    char next = path[strlen(folder)];

    return text_ends(folder, "/") || next == '/' || next == '\0';
}

static char home[PATH_MAX];

static void find_home(void)
{
    const char *program = path_real("/proc/self/exe");

    snprintf(home, sizeof home, "%s", program ? path_folder(program) : ".");
}

const char *path_home(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_home);
    return home;
}

char *path_of_program(const char *name)
{
    strings_t folders = {0};
    const char *search = getenv("PATH");

    if (strchr(name, '/'))
        search = ".";
    else if (!search)
        search = "/bin:/usr/bin";
    strings_split(&folders, search, ":");
    for (size_t i = 0; i < folders.count; i++) {
        char *path = path_join(folders.items[i], name);

        if (path_is_file(path) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

char *path_of_user(const char *variable, const char *usual)
{
    const char *chosen = getenv(variable), *own = getenv("HOME");

    if (chosen && chosen[0] == '/')
        return path_join(chosen, "mdriver");
    if (own && own[0] == '/')
        return path_join(path_join(own, usual), "mdriver");
    return NULL;
}

bool folder_make(const char *path)
{
    if (path_is_folder(path))
        return true;

    char *parent = path_folder(path);

    if (!text_equal(parent, path) && !folder_make(parent))
        return false;
    if (mkdir(path, 0777) == 0)
        return true;
    if (errno == EEXIST && path_is_folder(path))
        return true; /* another thread or run has just made it */
    return fail_errno("cannot make the folder %s", path);
}

bool folder_list(const char *path, strings_t *names)
{
    DIR *folder = opendir(path);

    if (!folder)
        return fail_errno("cannot read the folder %s", path);
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            strings_add(names, entry->d_name);
    closedir(folder);
    strings_sort(names);
    return true;
}

bool folder_list_files(const char *path, strings_t *names)
{
    strings_t entries = {0};

    if (!folder_list(path, &entries))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entries.items[i], *entry = path_join(path, name);
        strings_t inner = {0};

        if (name[0] == '.')
            continue;
        if (!path_is_folder(entry))
            strings_add(names, name);
        else if (!folder_list_files(entry, &inner))
            return false;
        for (size_t k = 0; k < inner.count; k++)
            strings_addf(names, "%s/%s", name, inner.items[k]);
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* ---- Whole files ---- */

/* Reads to the end, or until it has more than `limit` bytes, and adds a NUL. */
static char *read_stream(FILE *file, size_t limit, size_t *length)
{
    char *bytes = NULL;

    *length = 0;
    for (size_t room = BUFSIZ;; room *= 2) {
        bytes = resize(bytes, room + 1, 1);
        *length += fread(bytes + *length, 1, room - *length, file);
        if (*length < room || *length > limit)
            break;
    }
    bytes[*length] = '\0';
    return bytes;
}

char *file_read(const char *path, size_t limit, size_t *size)
{
    if (!guard_input(path))
        return NULL;

    FILE *file = fopen(path, "re");
    size_t length;

    if (!file) {
        fail_errno("cannot read %s", path);
        return NULL;
    }

    char *bytes = read_stream(file, limit, &length);

    if (ferror(file) || length > limit) {
        if (length > limit)
            fail("%s is larger than the limit of %s", path, text_size(limit).text);
        else
            fail_errno("cannot read %s", path);
        bytes = NULL;
    }
    fclose(file);
    if (size)
        *size = length;
    return bytes;
}

bool file_write(const char *path, const void *bytes, size_t size)
{
    output_t output;

    if (!output_open(&output, path))
        return false;
    fwrite(bytes, 1, size, output.stream);
    return output_close(&output);
}

bool file_write_text(const char *path, const char *text)
{
    return file_write(path, text, strlen(text));
}

bool file_copy(const char *from, const char *to)
{
    OWN_ARENA;
    size_t size;
    char *bytes = file_read(from, SIZE_MAX, &size);

    if (!bytes || !folder_make(path_folder(to)))
        return false;
    return file_write(to, bytes, size);
}

/* ---- Outputs ---- */

/* An output is written as a draft beside its file, and renamed when it is whole. */

/*
 * The ordinary file that writing to `path` would make or replace. NULL for a device, a pipe, or
 * another name for an open file, such as /dev/stdout: those are written to as they are.
 */
static char *file_behind(const char *path)
{
    struct stat status;

    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        return text_copy(path);
    if (!path_is_file(path) || text_starts(path, "/dev/") || text_starts(path, "/proc/"))
        return NULL;
    return path_real(path);
}

bool output_open(output_t *output, const char *path)
{
    struct stat old;

    *output = (output_t){.stream = stdout};
    if (!path || text_equal(path, "-"))
        return true;
    if (!guard_read_only(path))
        return false;
    output->path = file_behind(path);
    if (output->path) {
        output->draft = text_format("%s/.%.200s.%d.part", path_folder(output->path),
                                    path_name(output->path), (int)getpid());
        cleanup_add_path(output->draft);
        output->stream = fopen(output->draft, "we");
    } else {
        output->path = text_copy(path);
        output->stream = fopen(path, "we");
    }
    if (!output->stream) {
        fail_errno("cannot write %s", path);
        output_discard(output);
        return false;
    }
    if (output->draft && stat(path, &old) == 0)
        fchmod(fileno(output->stream), old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    return true;
}

bool output_close(output_t *output)
{
    assert(output->stream);

    bool written = fflush(output->stream) == 0 && !ferror(output->stream);

    if (written && output->draft)
        written = rename(output->draft, output->path) == 0;
    if (!written)
        fail_errno("cannot write %s", output->path ? output->path : "the output");
    output_discard(output);
    return written;
}

bool output_is_draft(const char *name)
{
    return name[0] == '.' && text_ends(name, ".part");
}

void output_discard(output_t *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->draft)
        cleanup_remove_path(output->draft);
    *output = (output_t){0};
}
