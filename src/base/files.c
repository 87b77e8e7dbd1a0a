/* Reads, writes and copies whole files. */
#include "base/files.h"

#include <stdlib.h>
#include <string.h>

#include "base/guard.h"
#include "base/memory.h"

char *file_read(const char *path, size_t limit, size_t *size)
{
    if (!guard_input(path))
        return NULL;

    FILE *file = fopen(path, "re");
    char *bytes = NULL;
    size_t length = 0;

    if (!file) {
        fail_errno("cannot read %s", path);
        return NULL;
    }
    for (size_t room = BUFSIZ; !bytes || (length == room / 2 && length <= limit); room *= 2) {
        bytes = must_have(realloc(bytes, room + 1));
        length += fread(bytes + length, 1, room - length, file);
    }
    bytes[length] = '\0';
    if (ferror(file) || length > limit) {
        if (length > limit)
            fail("%s is larger than the limit of %s", path, text_size(limit).text);
        else
            fail_errno("cannot read %s", path);
        free(bytes);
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
    SCOPED char *bytes = file_read(from, SIZE_MAX, &size), *folder = path_folder(to);

    return bytes && folder_make(folder) && file_write(to, bytes, size);
}
