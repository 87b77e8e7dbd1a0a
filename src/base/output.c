/* An output is written as a draft beside its file, and renamed when it is whole. */
#include "base/output.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/guard.h"
#include "base/paths.h"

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
        char *folder = path_folder(output->path);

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
    *output = (output_t){0};
}
