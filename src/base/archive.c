/* Zip and tar files. */
#include "base/base.h"

#include <assert.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Packing ---- */

/* The formats are those of PKWARE's APPNOTE.TXT and POSIX's ustar. */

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

/* Returns the bytes that it adds, less the padding. */
static size_t add_to_tar(FILE *stream, const member_t *member)
{
    char header[TAR_BLOCK] = {0};
    unsigned sum = 0;

    assert(strlen(member->name) < TAR_NAME);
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
        OWN_ARENA;
        member_t member = {.name = names->items[i]};

        member.bytes =
            file_read(path_join(folder, member.name), MAX_ARCHIVED_BYTES - *offset, &member.size);
        if (!member.bytes)
            return false;
        if (strlen(member.name) >= TAR_NAME)
            return fail("the name %s is too long to pack", member.name);
        member.mode = text_starts(member.bytes, "#!") ? 0755 : 0644;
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
    char *index_bytes;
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

/* ---- Unpacking ---- */

/*
 * Unpacks a student's archive with the system's own tools, using only the flags that GNU's, BSD's
 * and BusyBox's have in common. Each refuses to write outside its folder, and Landlock sees to it.
 *
 * What an archive says of its size may be a lie. So it is first expanded into one file, whose size
 * the kernel limits.
 */

enum { MOST_BYTES = 512 << 20, CPU_SECONDS = 60 };

/* The tools' own files, which are hidden, so that nobody takes them for the student's. */
#define PACKED ".the-archive"
#define EXPANDED ".mdriver-expanded"
#define MESSAGES ".mdriver-messages"
#define UNTAR "tar -xo --no-same-permissions -f " EXPANDED

typedef struct {
    const char *magic; /* how such a file starts */
    const char *expand, *extract;
    int warning; /* the exit status that goes with a mere warning, such as of backslashes */
} packing_t;

static const packing_t PACKINGS[] = {
    {"PK", "unzip -p -P none " PACKED, "unzip -qq -o -P none " PACKED, 1},
    {"\x1f\x8b", "gzip -dc", UNTAR, 0},
    {"BZh", "bzip2 -dc", UNTAR, 0},
    {"\3757zXZ", "xz -dc", UNTAR, 0},
    {"Rar!", NULL, NULL, 0},
    {"7z\xbc\xaf", NULL, NULL, 0},
    {"", "cat", UNTAR, 0},
};

typedef struct {
    const char *archive, *folder;
    const packing_t *packing;
    bool confined;
} unpacker_t;

static bool limit_tool(const void *unused)
{
    (void)unused;
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MOST_BYTES, MOST_BYTES});
    return setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0;
}

/* Opens one of the tools' own files for writing. Returns -1 on failure. */
static int create_file(const unpacker_t *unpacker, const char *name)
{
    return open(path_join(unpacker->folder, name), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

/* Runs it with the archive as its input, and gives its status as waitpid does. */
static bool run_tool(const unpacker_t *unpacker, const strings_t *command, int output, int *status)
{
    strings_t variables = {0};
    sandbox_t sandbox = {.ruleset = -1};
    launch_t launch = {.argv = command->items,
                       .folder = unpacker->folder,
                       .variables = &variables,
                       .files = {open(unpacker->archive, O_RDONLY | O_CLOEXEC), output,
                                 create_file(unpacker, MESSAGES)},
                       .file_count = 3,
                       .prepare = limit_tool};
    pid_t child = -1;
    siginfo_t ending;

    strings_split(&variables, "LC_ALL=C.UTF-8 TAR_OPTIONS= UNZIP= UNZIPOPT= GZIP= XZ_OPT=", " ");
    if (unpacker->confined && sandbox_open(&sandbox, ROLE_TOOL)) {
        sandbox_grant_program(&sandbox, command->items[0]);
        sandbox_grant(&sandbox, unpacker->archive, false);
        sandbox_grant(&sandbox, unpacker->folder, true);
        launch.sandbox = &sandbox;
    }
    if (launch.sandbox || !unpacker->confined)
        child = process_start(&launch);
    close(launch.files[0]);
    close(launch.files[2]);
    sandbox_close(&sandbox);
    if (child < 0)
        return fail("%s; it is needed to unpack an upload", fail_message());
    waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT);
    *status = process_stop(child);
    return true;
}

/* Runs one of the two commands. `output` is a file, or -1. */
static unpacking_t run_step(const unpacker_t *unpacker, const char *words, int output)
{
    strings_t command = {0};
    int status = 0;

    strings_split(&command, words, " ");
    if (!run_tool(unpacker, &command, output, &status))
        return UNPACK_TROUBLE;
    if (WIFEXITED(status) && WEXITSTATUS(status) <= unpacker->packing->warning)
        return UNPACKED;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ) {
        fail("it holds too much; the limit is %s", text_size(MOST_BYTES).text);
        return UNPACK_REFUSED;
    }

    char *messages = file_read(path_join(unpacker->folder, MESSAGES), BUFSIZ, NULL);
    const char *first = messages ? text_trim(messages) : "";

    fail("%s finds it damaged or encrypted, or cannot write here: %.*s", command.items[0],
         (int)strcspn(first, "\n"), first);
    return UNPACK_REFUSED;
}

/* NULL, after fail(), if the file cannot be read or no tool of ours opens it. */
static const packing_t *packing_of(const char *archive)
{
    const packing_t *packing = PACKINGS;
    char start[8] = "";
    int file = open(archive, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_read = file >= 0 && path_is_file(archive) && read(file, start, sizeof start - 1) >= 0;

    if (!is_read)
        fail_errno("it cannot be read");
    close(file);
    if (!is_read)
        return NULL;
    while (!text_starts(start, packing->magic)) /* the last row fits any file */
        packing++;
    if (packing->expand)
        return packing;
    fail("it is neither a .zip nor a .tar");
    return NULL;
}

/* An archive may have modes that would keep us from reading its files, or from removing them. */
static int open_up(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)type, (void)walk;
    if (S_ISDIR(status->st_mode) || S_ISREG(status->st_mode))
        chmod(path, S_IRWXU);
    return 0;
}

unpacking_t unpack(const char *archive, const char *folder, bool confined)
{
    OWN_ARENA;
    unpacker_t unpacker = {path_absolute(archive), folder, packing_of(archive), confined};
    int output = -1;

    if (!unpacker.packing)
        return UNPACK_REFUSED;
    if (!folder_make(folder))
        return UNPACK_TROUBLE;

    /* unzip cannot read its input, and takes a name for a pattern. So it gets a plain one. */
    if (symlink(unpacker.archive, path_join(folder, PACKED)) == 0)
        output = create_file(&unpacker, EXPANDED);
    if (output < 0) {
        fail_errno("cannot write in %s", folder);
        return UNPACK_TROUBLE;
    }

    unpacking_t outcome = run_step(&unpacker, unpacker.packing->expand, output);

    close(output);
    if (outcome == UNPACKED)
        outcome = run_step(&unpacker, unpacker.packing->extract, -1);
    remove(path_join(folder, EXPANDED));
    nftw(folder, open_up, 16, FTW_PHYS);
    return outcome;
}
