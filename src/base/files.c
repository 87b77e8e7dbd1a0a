/* Reads, writes and copies whole files. */
#include "base/files.h"

#include <stdlib.h>
#include <string.h>

#include "base/guard.h"
#include "base/memory.h"

/* Reads to the end, or until it has more than `limit` bytes, and adds a NUL. */
static char *read_stream(FILE *file, size_t limit, size_t *length)
{
    char *bytes = NULL;

    *length = 0;
    for (size_t room = BUFSIZ;; room *= 2) {
        bytes = resize(bytes, room + 1, 1);
        *length += fread(bytes + *length, 1, room - *length, file);
        if (*length < room || *length > limit)
            break;
    }
    bytes[*length] = '\0';
    return bytes;
}

char *file_read(const char *path, size_t limit, size_t *size)
{
    if (!guard_input(path))
        return NULL;

    FILE *file = fopen(path, "re");
    size_t length;

    if (!file) {
        fail_errno("cannot read %s", path);
        return NULL;
    }

    char *bytes = read_stream(file, limit, &length);

    if (ferror(file) || length > limit) {
        if (length > limit)
            fail("%s is larger than the limit of %s", path, text_size(limit).text);
        else
            fail_errno("cannot read %s", path);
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
    char *bytes = file_read(from, SIZE_MAX, &size);
    char *folder = path_folder(to);

    if (!bytes || !folder_make(folder))
        return false;
    return file_write(to, bytes, size);
}
