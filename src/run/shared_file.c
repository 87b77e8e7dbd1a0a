/* Each piece is a memfd whose size is sealed, so nobody can cut it from under the driver. */
#include "run/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/numbers.h"
#include "process/process.h"
#include "run/protocol.h"

/* Makes the next piece, and maps it in its place. On failure, errno has the cause. */
static bool add_piece(shared_file_t *shared)
{
    size_t offset = shared->count * shared->piece_size;
    size_t size = (size_t)smaller_of(shared->piece_size, shared->size - offset);
    int file = memfd_create("mdriver", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (file < 0)
        return false;
    shared->files[shared->count++] = file;
    if (ftruncate(file, (off_t)size) != 0)
        return false;
    if (fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
        return false;
    return mmap(shared->bytes + offset, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                0) != MAP_FAILED;
}

/* Reserves the address space, and fills it with pieces. On failure, errno has the cause. */
static bool map_pieces(shared_file_t *shared)
{
    char *bytes =
        mmap(NULL, shared->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (bytes == MAP_FAILED)
        return false;
    shared->bytes = bytes;
    while (shared->count * shared->piece_size < shared->size)
        if (!add_piece(shared))
            return false;
    return true;
}

/* Opens it in pieces of this size, or fails with what the machine lacks. */
static bool open_pieces(shared_file_t *shared, size_t size, size_t piece_size)
{
    *shared = (shared_file_t){.size = size, .piece_size = piece_size};
    if (map_pieces(shared))
        return true;

    int cause = errno;

    fail_errno("cannot share %s with another process", text_size(size).text);
    shared_file_close(shared);
    if (cause == ENOSYS)
        return fail("this system has no memfd_create, which the lab needs. On Windows, use WSL 2 "
                    "and not WSL 1");
    return fail_naming_limit(cause);
}

bool shared_file_open(shared_file_t *shared, size_t size)
{
    return open_pieces(shared, size, size);
}

bool shared_file_open_in_pieces(shared_file_t *shared, size_t size)
{
    uint64_t largest = process_limit(RLIMIT_FSIZE) / PART_ALIGNMENT * PART_ALIGNMENT;

    if (largest >= size || largest * MOST_PIECES < size) /* the second fails, and names the limit */
        return shared_file_open(shared, size);
    return open_pieces(shared, size, (size_t)largest);
}

void shared_file_unmap(shared_file_t *shared)
{
    if (shared->bytes)
        munmap(shared->bytes, shared->size);
    shared->bytes = NULL;
}

void shared_file_close(shared_file_t *shared)
{
    shared_file_unmap(shared);
    while (shared->count > 0)
        close(shared->files[--shared->count]);
}

stretch_t shared_file_next_touched(const shared_file_t *shared, uint64_t offset)
{
    for (size_t i = (size_t)(offset / shared->piece_size); i < shared->count; i++) {
        uint64_t base = (uint64_t)i * shared->piece_size;
        off_t start = lseek(shared->files[i], (off_t)(larger_of(offset, base) - base), SEEK_DATA);

        if (start < 0)
            continue;

        off_t hole = lseek(shared->files[i], start, SEEK_HOLE);
        uint64_t end = base + (hole > start ? (uint64_t)hole : shared->piece_size);

        return (stretch_t){base + (uint64_t)start, smaller_of(end, shared->size)};
    }
    return (stretch_t){shared->size, shared->size};
}

bool shared_file_copy(shared_file_t *to, const shared_file_t *from, stretch_t stretch)
{
    while (stretch.start < stretch.end) {
        stretch_t touched = shared_file_next_touched(from, stretch.start);
        uint64_t start = touched.start, end = smaller_of(touched.end, stretch.end);

        if (start >= end)
            break;

        ssize_t got = pread(from->files[start / from->piece_size], to->bytes + start,
                            (size_t)(end - start), (off_t)(start % from->piece_size));

        if (got <= 0)
            return fail_errno("cannot copy the heap");
        stretch.start = start + (uint64_t)got;
    }
    return true;
}

char *name_of_open_file(int file)
{
    return text_format("/proc/%d/fd/%d", (int)getpid(), file);
}
