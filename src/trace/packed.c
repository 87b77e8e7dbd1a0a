/* The formats of compressed files. */
#include "trace/packed.h"

#include "base/files.h"
#include "base/memory.h"

static const struct {
    const char *start, *extension, *unpacker;
} FORMATS[] = {
    {"\037\213", ".gz", "gunzip"},
    {"\037\235", ".z", "uncompress"},
    {"BZh", ".bz2", "bunzip2"},
    {"\3757zXZ", ".xz", "unxz"},
    {"\050\265\057\375", ".zst", "unzstd"},
    {"\004\042\115\030", ".lz4", "unlz4"},
    {"PK\003\004", ".zip", "unzip"},
    {"7z\274\257", ".7z", "7z"},
};

const char *unpacker_of_bytes(const char *start)
{
    for (size_t i = 0; i < COUNT(FORMATS); i++)
        if (text_starts(start, FORMATS[i].start))
            return FORMATS[i].unpacker;
    return NULL;
}

const char *unpacker_of_file(const char *path)
{
    FILE *file = fopen(path, "re");
    char start[8] = "";

    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        fclose(file);
    }
    if (unpacker_of_bytes(start))
        return unpacker_of_bytes(start);
    for (size_t i = 0; i < COUNT(FORMATS); i++)
        if (path_has_extension(path, FORMATS[i].extension))
            return FORMATS[i].unpacker;
    return NULL;
}
