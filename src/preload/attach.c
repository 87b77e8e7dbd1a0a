/* Maps the file that the driver shares, and finds the name of the program that we are in. */
#include "preload.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

void *shared_attach(void)
{
    int saved = errno;
    const char *path = getenv(SHARED_VARIABLE);
    int file = -1;
    void *shared = MAP_FAILED;

    if (path)
        file = open(path, O_RDWR | O_CLOEXEC);
    if (file >= 0) {
        shared = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED,
                      file, 0);
        close(file);
    }
    errno = saved;
    return shared == MAP_FAILED ? NULL : shared;
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

static const char *started_as(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN);

    return path ? last_part(path) : "";
}

void program_name(char name[NAME_BYTES])
{
    memset(name, 0, NAME_BYTES);
    memcpy(name, started_as(), strnlen(started_as(), NAME_BYTES - 1));
}

bool program_is_called(const char *name)
{
    char file[PATH_MAX] = "";

    if (strcmp(started_as(), name) == 0)
        return true;
    if (readlink("/proc/self/exe", file, sizeof file - 1) <= 0)
        return false;
    return strcmp(last_part(file), name) == 0;
}
