/* Looks through a folder of a download for what could be a student's work. */
#include "roster/contents.h"

#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "roster/names.h"
#include "source/dialect.h"
#include "source/tokens.h"

enum { DEEPEST = 8 };

bool list_visible(const char *folder, strings_t *names)
{
    SCOPED_STRINGS strings_t all = {0};

    if (!folder_list(folder, &all))
        return false;
    for (size_t i = 0; i < all.count; i++)
        if (!name_is_hidden(all.items[i]))
            strings_add(names, all.items[i]);
    return true;
}

bool is_real_folder(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_students_c_file(const char *name)
{
    return path_has_extension(name, ".c") && !text_equal(name, "mdriver.c") &&
           !text_equal(name, "memlib.c");
}

char *upload_read(const char *path, size_t *size)
{
    if (path_is_file(path))
        return file_read(path, MAX_UPLOAD_BYTES, size);
    fail("%s is not an ordinary file", path);
    return NULL;
}

bool reads_as_allocator(const char *path)
{
    SCOPED char *text = upload_read(path, NULL);

    if (!text)
        return false;
    if (strstr(text, "mm_init") && (strstr(text, "sbrk") || strstr(text, "mem_map")))
        return true;
    if (!strstr(text, "sbrk") && !strstr(text, "mmap") && !strstr(text, "myinit"))
        return false;

    SCOPED char *code = source_code(text);
    SCOPED_STRINGS strings_t tokens = tokens_of(code);

    return dialect_defines_malloc(&tokens);
}

/* `below` is the way from the folder where the search began to this one. */
static void search(contents_t *contents, const char *folder, const char *below, unsigned depth)
{
    SCOPED_STRINGS strings_t names = {0};
    struct stat status;

    if (!list_visible(folder, &names))
        strings_add(&contents->unreadable, fail_message());
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        SCOPED char *path = path_join(folder, name), *inner = path_join(below, name);

        if (lstat(path, &status) != 0) {
            fail_errno("cannot read the folder %s", folder);
            strings_add(&contents->unreadable, fail_message());
            return;
        }
        if (S_ISDIR(status.st_mode)) {
            if (depth < DEEPEST)
                search(contents, path, inner, depth + 1);
        } else if (is_students_c_file(name)) {
            strings_add(&contents->c_files, inner);
        } else if (name_is_archive(name)) {
            strings_add(&contents->archives, inner);
        }
    }
}

contents_t folder_contents(const char *folder)
{
    contents_t contents = {0};

    search(&contents, folder, ".", 0);
    return contents;
}

void contents_free(contents_t *contents)
{
    strings_free(&contents->c_files);
    strings_free(&contents->archives);
    strings_free(&contents->unreadable);
}
