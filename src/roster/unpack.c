/* The archive is listed first, and is unpacked only if all that we would take from it is plain. */
#include "roster/unpack.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/files.h"
#include "process/process.h"
#include "roster/contents.h"

enum { MOST_ENTRIES = 10000, MOST_LISTING_BYTES = 2 << 20, MOST_SOURCES = 500 };
enum { MOST_SOURCE_BYTES = 32 << 20, CPU_SECONDS = 20 };

#define SOURCES "*.[chCH]"

typedef struct {
    const char *list, *extract; /* commands; the archive's name comes next */
    size_t size_field;          /* in a line of the listing, which starts with the entry's mode */
} tool_t;

static const tool_t TAR = {"tar --numeric-owner -tvf",
                           "tar --no-same-owner --no-same-permissions --wildcards -xf", 2};
static const tool_t UNZIP = {"unzip -Z", "unzip -qq -o -P none", 3};

bool can_unpack(const char *name)
{
    return path_has_extension(name, ".zip .tar .tgz") ||
           text_matches(name, "*.tar.gz *.tar-[0-9]*.gz *.tar.bz2 *.tar.xz");
}

/* A listing may lie about sizes. */
static bool limit_tool(const void *unused)
{
    (void)unused;
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, 2 * CPU_SECONDS});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MAX_UPLOAD_BYTES, MAX_UPLOAD_BYTES});
    return setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0;
}

/* `pattern` may be NULL. The caller frees the output, if it is UNPACKED. */
static unpacking_t run_tool(const char *words, const char *archive, const char *pattern,
                            const char *folder, char **output)
{
    SCOPED_STRINGS strings_t command = {0};
    SCOPED_STRINGS strings_t variables = {0};
    outcome_t outcome;

    strings_split(&command, words, " ");
    strings_add(&command, archive);
    if (pattern)
        strings_add(&command, pattern);
    strings_split(&variables, "LC_ALL=C TAR_OPTIONS= UNZIP= UNZIPOPT= ZIPINFO=", " ");

    launch_t launch = {
        .argv = command.items, .folder = folder, .variables = &variables, .prepare = limit_tool};

    if (!process_run(&launch, &outcome)) {
        fail("%s; it is needed to unpack an upload", fail_message());
        return UNPACK_TROUBLE;
    }

    SCOPED char *printed = outcome.output;

    /* unzip ends with a warning if Windows wrote the names, though it mends them. */
    if (outcome.succeeded || strstr(printed, "appears to use backslashes")) {
        *output = text_copy(printed);
        return UNPACKED;
    }
    if (strstr(printed, "No space left on device") || strstr(printed, "disk full") ||
        strstr(printed, "Cannot exec")) {
        fail("%s cannot unpack here: %.200s", command.items[0], printed);
        return UNPACK_TROUBLE;
    }
    fail("%s finds it damaged, encrypted or too large", command.items[0]);
    return UNPACK_REFUSED;
}

typedef struct {
    size_t entries, sources;
    uint64_t bytes;
} totals_t;

static bool is_plain(const char *line, const tool_t *tool, totals_t *totals)
{
    SCOPED_STRINGS strings_t fields = {0};
    uint64_t size;

    strings_split(&fields, line, " ");
    if (fields.count <= tool->size_field + 3 ||
        !text_to_number(fields.items[tool->size_field], &size))
        return true; /* a heading, or the totals */
    if (++totals->entries > MOST_ENTRIES)
        return fail("it has over %d entries", MOST_ENTRIES);
    if (!text_matches(line, SOURCES " " SOURCES "[[:space:]]* " SOURCES "/*"))
        return true;
    if (strchr("lhbcp", line[0]))
        return fail("it has a link or a device in place of a C file");
    if (strstr(line, "../") || strstr(line, "..\\") || strstr(line, " /"))
        return fail("it has a file whose name leads out of its folder");
    totals->bytes += size;
    if (++totals->sources > MOST_SOURCES || size > MAX_UPLOAD_BYTES ||
        totals->bytes > MOST_SOURCE_BYTES)
        return fail("it may have at most %d C files, of %s each and %s in all", MOST_SOURCES,
                    text_size(MAX_UPLOAD_BYTES).text, text_size(MOST_SOURCE_BYTES).text);
    return true;
}

static bool is_safe(const char *listing, const tool_t *tool, totals_t *totals)
{
    if (strlen(listing) > MOST_LISTING_BYTES)
        return fail("it has too many entries");
    while (*listing) {
        SCOPED char *line = text_next_line(&listing);

        if (!is_plain(line, tool, totals))
            return false;
    }
    return true;
}

/* The tools see a copy under a plain name, since unzip takes a name for a pattern. */
static unpacking_t unpack_copy(const tool_t *tool, const char *folder)
{
    SCOPED char *listing = NULL, *output = NULL;
    totals_t totals = {0};
    unpacking_t listed = run_tool(tool->list, "./.archive", NULL, folder, &listing);

    if (listed != UNPACKED)
        return listed;
    if (!is_safe(listing, tool, &totals))
        return UNPACK_REFUSED;
    if (totals.sources == 0)
        return UNPACKED;
    return run_tool(tool->extract, "./.archive", SOURCES, folder, &output);
}

unpacking_t unpack(const char *archive, const char *folder)
{
    enum { MOST_ARCHIVE_BYTES = 64 << 20 };
    size_t size;
    SCOPED char *copy = path_join(folder, ".archive");
    SCOPED char *bytes =
        path_is_file(archive) ? file_read(archive, MOST_ARCHIVE_BYTES, &size) : NULL;

    if (!bytes) {
        fail("it cannot be read, or is over %s", text_size(MOST_ARCHIVE_BYTES).text);
        return UNPACK_REFUSED;
    }
    if (!folder_make(folder) || !file_write(copy, bytes, size))
        return UNPACK_TROUBLE;
    return unpack_copy(text_starts(bytes, "PK") ? &UNZIP : &TAR, folder);
}
