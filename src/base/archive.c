/* Packs a folder as zip or tar. The formats are those of PKWARE's APPNOTE.TXT and POSIX's ustar. */
#include "base/archive.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"

enum { TAR_BLOCK = 512, TAR_NAME = 100, MAX_ARCHIVED_BYTES = 1 << 30 };
enum { ZIP_VERSION = 20, ZIP_UNIX = 3 << 8, ZIP_UTF8 = 1 << 11, ZIP_1980 = 1 << 5 | 1 };

typedef struct {
    const char *name, *bytes;
    size_t size;
    unsigned mode;
} member_t;

/* Writes `width` bytes, the lowest first. */
static void put(FILE *stream, int width, uint64_t value)
{
    for (int i = 0; i < width; i++)
        fputc((int)(value >> 8 * i & 0xff), stream);
}

static uint32_t crc32_of(const member_t *member)
{
    uint32_t crc = UINT32_MAX;

    for (size_t i = 0; i < member->size; i++) {
        crc ^= (unsigned char)member->bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

/* The fields that a member's own header and the index at the end both have. */
static void put_zip_fields(FILE *stream, const member_t *member, uint32_t crc)
{
    put(stream, 2, ZIP_VERSION);
    put(stream, 2, ZIP_UTF8);
    put(stream, 4, 0); /* stored, at midnight */
    put(stream, 2, ZIP_1980);
    put(stream, 4, crc);
    put(stream, 4, member->size);
    put(stream, 4, member->size);
    put(stream, 2, strlen(member->name));
    put(stream, 2, 0); /* no extra fields */
}

/* Returns the bytes that it adds to `stream`. */
static size_t add_to_zip(FILE *stream, FILE *index, const member_t *member, size_t offset)
{
    enum { HEADER_BYTES = 30 };
    uint32_t crc = crc32_of(member);

    fputs("PK\3\4", stream);
    put_zip_fields(stream, member, crc);
    fputs(member->name, stream);
    fwrite(member->bytes, 1, member->size, stream);

    fputs("PK\1\2", index);
    put(index, 2, ZIP_UNIX | ZIP_VERSION);
    put_zip_fields(index, member, crc);
    put(index, 6, 0); /* no comment, the first disk, not marked as text */
    put(index, 4, (uint64_t)(0100000 | member->mode) << 16);
    put(index, 4, offset);
    fputs(member->name, index);
    return HEADER_BYTES + strlen(member->name) + member->size;
}

static void end_zip(FILE *stream, size_t members, size_t index_size, size_t offset)
{
    fputs("PK\5\6", stream);
    put(stream, 4, 0); /* one disk */
    put(stream, 2, members);
    put(stream, 2, members);
    put(stream, 4, index_size);
    put(stream, 4, offset);
    put(stream, 2, 0); /* no comment */
}

static void put_zeros(FILE *stream, size_t count)
{
    while (count--)
        fputc(0, stream);
}

static size_t add_to_tar(FILE *stream, const member_t *member)
{
    char header[TAR_BLOCK] = {0};
    unsigned sum = 0;

    snprintf(header, TAR_NAME, "%s", member->name);
    /* The mode, owner, group, size and time; blanks for the checksum; and '0' for a plain file. */
    snprintf(header + TAR_NAME, TAR_NAME, "%07o %07o %07o %011o %011o         0", member->mode, 0U,
             0U, (unsigned)member->size, 0U);
    snprintf(header + 257, TAR_NAME, "ustar%c00", 0);
    for (size_t i = 0; i < sizeof header; i++)
        sum += (unsigned char)header[i];
    snprintf(header + 148, 8, "%06o", sum & 0777777);
    fwrite(header, 1, sizeof header, stream);
    fwrite(member->bytes, 1, member->size, stream);
    put_zeros(stream, -member->size % TAR_BLOCK);
    return TAR_BLOCK + member->size;
}

/* Appends each file. A zip's members also get an entry in `index`; `offset` counts the bytes. */
static bool add_members(archive_format_t format, const char *folder, const strings_t *names,
                        FILE *stream, FILE *index, size_t *offset)
{
    for (size_t i = 0; i < names->count; i++) {
        member_t member = {.name = names->items[i]};
        char *source = path_join(folder, member.name);
        char *bytes = file_read(source, MAX_ARCHIVED_BYTES - *offset, &member.size);

        if (!bytes)
            return false;
        if (strlen(member.name) >= TAR_NAME)
            return fail("the name %s is too long to pack", member.name);
        member.bytes = bytes;
        member.mode = text_starts(bytes, "#!") ? 0755 : 0644;
        if (format == ARCHIVE_ZIP)
            *offset += add_to_zip(stream, index, &member, *offset);
        else
            *offset += add_to_tar(stream, &member);
        if (*offset > MAX_ARCHIVED_BYTES)
            return fail("an archive may hold %s", text_size(MAX_ARCHIVED_BYTES).text);
    }
    return true;
}

bool archive_write(archive_format_t format, const char *folder, const char *path)
{
    strings_t names = {0};
    char *index_bytes = NULL;
    size_t offset = 0;
    output_t output;

    if (!folder_list_files(folder, &names) || !output_open(&output, path))
        return false;

    FILE *index = text_stream(&index_bytes);
    bool added = add_members(format, folder, &names, output.stream, index, &offset);

    size_t index_size = (size_t)ftell(index);

    fclose(index);
    if (!added) {
        output_discard(&output);
        return false;
    }
    fwrite(index_bytes, 1, index_size, output.stream);
    if (format == ARCHIVE_ZIP)
        end_zip(output.stream, names.count, index_size, offset);
    else
        put_zeros(output.stream, 2 * TAR_BLOCK);
    return output_close(&output);
}
