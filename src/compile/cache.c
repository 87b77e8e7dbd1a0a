/* Keeps built things between runs, and throws out the stale and the old. */
#include "compile/compile_private.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

/* An entry is about 100 KB. One that a run in progress may still need is spared. */
enum { MAX_ENTRIES = 300, SPARED_SECONDS = 3600, ROOM_NEEDED = 16 << 20 };

enum { MAX_LIST_BYTES = 4 << 20 };

#define HEADERS "headers"
#define SEAL "seal"

/* Beside the driver: a cache that src/driver.mk has filled, so that no first run has to. */
#define PREBUILT ".prebuilt/mdriver"

static char *root, *root_error;

static bool is_usable(const char *folder)
{
    struct statvfs disk;

    if (!folder_make(folder) || access(folder, W_OK | X_OK) != 0)
        return false;
    if (statvfs(folder, &disk) != 0 || (disk.f_flag & ST_NOEXEC))
        return false;
    return (uint64_t)disk.f_bavail * disk.f_frsize >= ROOM_NEEDED;
}

static void choose_root(void)
{
    arena_t *callers = arena_use(NULL); /* the answer outlives any arena */
    char *path = path_of_user("XDG_CACHE_HOME", ".cache");

    if (path && is_usable(path)) {
        chmod(path, 0700); /* it holds students' work */
        root = path_real(path);
    }
    if (!root)
        root = cleanup_new_folder(NULL); /* a cache for this run alone */
    if (!root)
        root_error = text_copy(fail_message());
    arena_use(callers);
}

typedef struct {
    time_t used;
    const char *name;
} use_t;

static int newest_first(const void *a, const void *b)
{
    time_t first = ((const use_t *)a)->used, second = ((const use_t *)b)->used;

    if (first == second)
        return 0;
    return first < second ? 1 : -1;
}

static void evict(const char *name)
{
    char *path = path_join(root, name), *bin = cleanup_new_folder(root);

    /* Move it away first, so that nobody finds half of it. */
    if (bin) {
        char *binned = path_join(bin, name);

        (void)rename(path, binned);
        cleanup_remove_path(bin);
    }
}

/* Evicts the least recently used entries beyond MAX_ENTRIES. */
static void prune(void)
{
    OWN_ARENA;
    strings_t names = {0};

    if (!folder_list(root, &names) || names.count <= MAX_ENTRIES)
        return;

    use_t *uses = allocate(names.count, sizeof *uses);
    size_t count = 0;
    struct stat status;

    for (size_t i = 0; i < names.count; i++)
        if (stat(path_join(root, names.items[i]), &status) == 0)
            uses[count++] = (use_t){status.st_mtime, names.items[i]};
    qsort(uses, count, sizeof *uses, newest_first);
    for (size_t i = MAX_ENTRIES; i < count; i++)
        if (uses[i].used < time(NULL) - SPARED_SECONDS)
            evict(uses[i].name);
}

static fingerprint_t headers_of(const char *entry)
{
    char *path = path_join(entry, HEADERS), *list = file_read(path, MAX_LIST_BYTES, NULL);
    strings_t headers = {0};
    digest_t digest = digest_start();

    strings_split(&headers, list ? list : "", "\n");
    for (size_t i = 0; i < headers.count; i++)
        digest_add_file(&digest, headers.items[i]);
    return digest_finish(digest);
}

/* Covers the entry's headers, and each of its own files with its right to be run. */
static fingerprint_t seal_for(const char *entry, const fingerprint_t *headers)
{
    strings_t names = {0};
    digest_t digest = digest_start();

    digest_add_text(&digest, headers->hex);
    folder_list(entry, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = path_join(entry, names.items[i]);

        if (text_equal(names.items[i], SEAL))
            continue;
        digest_add_text(&digest, names.items[i]);
        digest_add_text(&digest, access(path, X_OK) == 0 ? "runs" : "");
        digest_add_file(&digest, path);
    }
    return digest_finish(digest);
}

static bool is_sound(const char *entry, fingerprint_t *headers)
{
    OWN_ARENA;
    char *path = path_join(entry, SEAL), *seal = file_read(path, BUFSIZ, NULL);

    *headers = headers_of(entry);
    return seal && text_equal(seal, seal_for(entry, headers).hex);
}

static bool fill_and_seal(const char *entry, cache_filler_t *fill, void *context,
                          fingerprint_t *headers)
{
    strings_t paths = {0};
    char *list_path = path_join(entry, HEADERS), *seal_path = path_join(entry, SEAL);

    if (!fill(entry, &paths, context))
        return false;

    char *list = strings_join(&paths, "\n");

    if (!file_write_text(list_path, list ? list : ""))
        return false;
    *headers = headers_of(entry);
    return file_write_text(seal_path, seal_for(entry, headers).hex);
}

/* A copy, since the lab may be rebuilt during a run, or lie where Landlock cannot open it. */
static bool copy_entry(const char *entry, const char *draft)
{
    strings_t names = {0};

    if (!folder_list(entry, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        char *from = path_join(entry, names.items[i]), *to = path_join(draft, names.items[i]);

        if (!file_copy(from, to))
            return false;
        if (access(from, X_OK) == 0 && chmod(to, 0700) != 0)
            return fail_errno("cannot write %s", to);
    }
    return true;
}

/* Gives the draft the entry's name, unless another run has just made the same thing. */
static bool publish(const char *draft, const char *entry)
{
    fingerprint_t headers;

    if (is_sound(entry, &headers))
        return true;
    if (access(entry, F_OK) == 0)
        evict(path_name(entry));
    if (rename(draft, entry) != 0 && !path_is_folder(entry))
        return fail_errno("cannot write %s", entry);
    return true;
}

/* One run at a time, or each could evict what the other has just published and is about to use. */
static bool publish_and_prune(const char *draft, const char *entry)
{
    int lock = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (lock < 0)
        return fail_errno("cannot open %s", root);
    flock(lock, LOCK_EX);

    bool published = publish(draft, entry);

    if (published)
        prune();
    flock(lock, LOCK_UN); /* a child that another thread has forked may hold it open */
    close(lock);
    return published;
}

char *cache_entry(fingerprint_t key, cache_filler_t *fill, void *context, fingerprint_t *headers)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, choose_root);
    if (!root) {
        fail("%s", root_error);
        return NULL;
    }

    char *entry = text_format("%s/%.32s", root, key.hex);

    if (utimensat(AT_FDCWD, entry, NULL, 0) == 0 && is_sound(entry, headers))
        return entry;

    char *draft = cleanup_new_folder(root);

    if (!draft)
        return NULL;

    char *prebuilt = text_format("%s/" PREBUILT "/%s", path_home(), path_name(entry));
    bool made;

    if (path_is_folder(prebuilt) && is_sound(prebuilt, headers))
        made = copy_entry(prebuilt, draft);
    else
        made = fill_and_seal(draft, fill, context, headers);
    if (made)
        made = publish_and_prune(draft, entry);
    cleanup_remove_path(draft);
    return made ? entry : NULL;
}
