/* Remembers the files that a run would replace, and refuses those that it must not. */
#include "base/guard.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"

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

bool guard_read_only(const char *path)
{
    struct stat status;

    if (lifted || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;

    /* root may write to anything, so the mode is looked at too. */
    if (!(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) || access(path, W_OK) != 0)
        return refuse(path, "read-only");
    return true;
}
