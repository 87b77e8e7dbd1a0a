#include "compile/cache.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/memory.h"

/* An entry is about 100 KB. One that a run in progress may still need is spared. */
enum { MAX_ENTRIES = 300, SPARED_SECONDS = 3600, ROOM_NEEDED = 16 << 20 };

static char *root, *root_error;

static bool is_usable(const char *folder)
{
    struct statvfs disk;

    return folder_make(folder) && access(folder, W_OK | X_OK) == 0 && statvfs(folder, &disk) == 0 &&
           !(disk.f_flag & ST_NOEXEC) && (uint64_t)disk.f_bavail * disk.f_frsize >= ROOM_NEEDED;
}

static void choose_root(void)
{
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    SCOPED char *path = xdg && xdg[0] == '/'     ? path_join(xdg, "mdriver")
                        : home && home[0] == '/' ? path_join(home, ".cache/mdriver")
                                                 : NULL;

    if (path && is_usable(path)) {
        chmod(path, 0700); /* it holds students' work */
        root = realpath(path, NULL);
    }
    if (!root && !(root = cleanup_new_folder(NULL))) /* a cache for this run alone */
        root_error = text_copy(fail_message());
}

typedef struct {
    time_t used;
    const char *name;
} use_t;

static int newest_first(const void *a, const void *b)
{
    time_t first = ((const use_t *)a)->used, second = ((const use_t *)b)->used;

    return (first < second) - (first > second);
}

static void evict(const char *name)
{
    SCOPED char *path = path_join(root, name), *bin = cleanup_new_folder(root);

    /* Move it away first, so that nobody finds half of it. */
    if (bin) {
        (void)rename(path, bin);
        cleanup_remove_path(bin);
    }
}

static void prune(void)
{
    SCOPED_STRINGS strings_t names = {0};

    if (!folder_list(root, &names) || names.count <= MAX_ENTRIES)
        return;

    use_t *uses = allocate(names.count, sizeof *uses);
    struct stat status;

    for (size_t i = 0; i < names.count; i++) {
        SCOPED char *path = path_join(root, names.items[i]);

        uses[i] = (use_t){stat(path, &status) == 0 ? status.st_mtime : 0, names.items[i]};
    }
    qsort(uses, names.count, sizeof *uses, newest_first);
    for (size_t i = MAX_ENTRIES; i < names.count; i++)
        if (uses[i].used < time(NULL) - SPARED_SECONDS)
            evict(uses[i].name);
    free(uses);
}

char *cache_entry(fingerprint_t key, bool (*fill)(const char *folder, void *context), void *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, choose_root);
    if (!root) {
        fail("%s", root_error);
        return NULL;
    }

    SCOPED char *path = text_format("%s/%.32s", root, key.hex);

    if (utimensat(AT_FDCWD, path, NULL, 0) == 0)
        return text_copy(path);

    SCOPED char *draft = cleanup_new_folder(root);

    if (!draft)
        return NULL;

    /* If the rename finds the name taken, another run has just made the same thing. */
    bool made = fill(draft, context) && (rename(draft, path) == 0 || path_is_folder(path) ||
                                         fail_errno("cannot write %s", path));

    cleanup_remove_path(draft);
    if (!made)
        return NULL;
    prune();
    return text_copy(path);
}
