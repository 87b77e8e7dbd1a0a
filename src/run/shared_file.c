/* A shared file is a memfd whose size is sealed, so nobody can cut it from under the driver. */
#include "run/shared_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"

bool shared_file_open(shared_file_t *shared, size_t size)
{
    int file = memfd_create("mdriver", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    char *bytes = MAP_FAILED;

    if (file >= 0 && ftruncate(file, (off_t)size) == 0 &&
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0)
        bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED) {
        fail_errno("cannot share %s with another process", text_size(size).text);
        if (file >= 0)
            close(file);
        return false;
    }
    *shared = (shared_file_t){bytes, size, file};
    return true;
}

void shared_file_close(shared_file_t *shared)
{
    if (!shared->bytes)
        return;
    munmap(shared->bytes, shared->size);
    close(shared->file);
    shared->bytes = NULL;
}

char *name_of_open_file(int file)
{
    return text_format("/proc/%d/fd/%d", (int)getpid(), file);
}
