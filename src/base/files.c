#include "base/files.h"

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

#include "base/cleanup.h"
#include "base/guard.h"
#include "base/memory.h"

char *path_join(const char *folder, const char *name)
{
    if (name[0] == '/' || text_equal(folder, "."))
        return text_copy(name);
    return text_format("%s%s%s", folder, text_ends(folder, "/") ? "" : "/", name);
}

char *path_absolute(const char *path)
{
    SCOPED char *here = getcwd(NULL, 0);

    return path_join(here ? here : ".", path);
}

char *path_folder(const char *path)
{
    SCOPED char *copy = text_copy(path);

    return text_copy(dirname(copy));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool path_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');

    return dot && strcasecmp(dot, extension) == 0;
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
    return text_starts(path, folder) &&
           (text_ends(folder, "/") || strchr("/", path[strlen(folder)]));
}

static char *home;

static void find_home(void)
{
    char program[PATH_MAX];

    home = path_folder(realpath("/proc/self/exe", program) ? program : ".");
}

const char *path_home(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_home);
    return home;
}

char *file_read(const char *path, size_t limit, size_t *size)
{
    if (!guard_input(path))
        return NULL;

    FILE *file = fopen(path, "re");
    char *bytes = NULL;
    size_t length = 0;

    if (!file) {
        fail_errno("cannot read %s", path);
        return NULL;
    }
    for (size_t room = BUFSIZ; !bytes || (length == room / 2 && length <= limit); room *= 2) {
        bytes = must_have(realloc(bytes, room + 1));
        length += fread(bytes + length, 1, room - length, file);
    }
    bytes[length] = '\0';
    if (ferror(file) || length > limit) {
        if (length > limit)
            fail("%s is larger than the limit of %s", path, text_size(limit).text);
        else
            fail_errno("cannot read %s", path);
        free(bytes);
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
    size_t size;
    SCOPED char *bytes = file_read(from, SIZE_MAX, &size), *folder = path_folder(to);

    return bytes && folder_make(folder) && file_write(to, bytes, size);
}

bool folder_make(const char *path)
{
    if (path_is_folder(path))
        return true;

    SCOPED char *parent = path_folder(path);

    if (!text_equal(parent, path) && !folder_make(parent))
        return false;
    if (mkdir(path, 0777) != 0 && !(errno == EEXIST && path_is_folder(path)))
        return fail_errno("cannot make the folder %s", path);
    return true;
}

bool folder_list(const char *path, strings_t *names)
{
    DIR *folder = opendir(path);

    if (!folder)
        return fail_errno("cannot read the folder %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            strings_add(names, entry->d_name);
    closedir(folder);
    strings_sort(names);
    return true;
}

bool folder_list_files(const char *path, strings_t *names)
{
    SCOPED_STRINGS strings_t entries = {0};
    bool listed = folder_list(path, &entries);

    for (size_t i = 0; listed && i < entries.count; i++) {
        SCOPED char *entry = path_join(path, entries.items[i]);
        SCOPED_STRINGS strings_t inner = {0};

        if (entries.items[i][0] == '.')
            continue;
        if (path_is_folder(entry))
            listed = folder_list_files(entry, &inner);
        else
            strings_add(names, entries.items[i]);
        for (size_t k = 0; k < inner.count; k++)
            strings_addf(names, "%s/%s", entries.items[i], inner.items[k]);
    }
    return listed;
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
    return realpath(path, NULL);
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
        SCOPED char *folder = path_folder(output->path);

        output->draft =
            text_format("%s/.%.200s.%d.part", folder, path_name(output->path), (int)getpid());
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
    free(output->draft);
    free(output->path);
    *output = (output_t){0};
}
