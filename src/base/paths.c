/* Takes paths apart and joins them; makes, lists and removes folders. */
#include "base/paths.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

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
    char *copy = text_copy(path);

    return text_copy(dirname(copy));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool path_has_extension(const char *path, const char *extensions)
{
    OWN_ARENA;
    const char *dot = strrchr(path, '.');
    strings_t list = {0};

    strings_split(&list, extensions, " ");
    for (size_t i = 0; dot && i < list.count; i++)
        if (strcasecmp(dot, list.items[i]) == 0)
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
    bool listed = folder_list(path, &entries);

    for (size_t i = 0; listed && i < entries.count; i++) {
        char *entry = path_join(path, entries.items[i]);
        strings_t inner = {0};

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

char *path_of_user(const char *variable, const char *usual)
{
    const char *chosen = getenv(variable), *own = getenv("HOME");

    if (chosen && chosen[0] == '/')
        return path_join(chosen, "mdriver");
    if (!own || own[0] != '/')
        return NULL;

    char *folder = path_join(own, usual);

    return path_join(folder, "mdriver");
}
