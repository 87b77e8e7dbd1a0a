/*
 * Even with -n, make runs $(shell ...), lines marked +, and the rules for included makefiles. So it
 * is confined to a scratch copy of the folder, and has a time limit.
 */
#include "request/makefile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "compile/tool.h"

enum { MAKE_SECONDS = 10, LONGEST_COMMAND = 16 << 10 };
enum { LARGEST_COPIED = 256 << 10, MOST_BYTES = 32 << 20, MOST_ENTRIES = 5000 };

/* Print every command and go on after errors. The lab supplies these headers if they are absent. */
#define MAKE_COMMAND "make -nBk -o mm.h -o memlib.h -o config.h"
#define COMPILERS "*cc *cc-[0-9]* clang*"

typedef struct {
    const char *scratch;
    size_t bytes, entries; /* so far */
} copy_t;

/* A file that is large, such as a trace, or that cannot be read, is there but empty. */
static bool copy_file(copy_t *copy, const char *from, const char *to, const struct stat *status)
{
    size_t size = 0;
    char *bytes = status->st_size <= LARGEST_COPIED ? file_read(from, LARGEST_COPIED, &size) : NULL;

    if (!bytes)
        return file_write_text(to, "");
    copy->bytes += size;
    if (!file_write(to, bytes, size))
        return false;
    chmod(to, (status->st_mode & S_IXUSR) | S_IRUSR | S_IWUSR);
    return true;
}

/* A link stays a link, so that the sandbox decides whether it may be followed. */
static bool copy_link(const char *from, const char *to)
{
    char target[BUFSIZ] = "";

    if (readlink(from, target, sizeof target - 1) < 0 || symlink(target, to) != 0)
        return fail_errno("cannot copy %s", from);
    return true;
}

/* Copies all but hidden folders, such as .git, and the scratch folder itself. */
static bool copy_folder(copy_t *copy, const char *from, const char *to)
{
    strings_t names = {0};
    bool copied = folder_make(to);

    folder_list(from, &names);
    for (size_t i = 0; copied && i < names.count; i++) {
        char *old = path_join(from, names.items[i]), *new = path_join(to, names.items[i]);
        struct stat status;

        if (++copy->entries > MOST_ENTRIES || copy->bytes > MOST_BYTES)
            return fail("its folder is too large to copy, at over %s files or %s",
                        text_count(MOST_ENTRIES).text, text_size(MOST_BYTES).text);
        if (lstat(old, &status) != 0 || text_equal(old, copy->scratch))
            continue;
        if (S_ISREG(status.st_mode))
            copied = copy_file(copy, old, new, &status);
        else if (S_ISLNK(status.st_mode))
            copied = copy_link(old, new);
        else if (S_ISDIR(status.st_mode) && names.items[i][0] != '.')
            copied = copy_folder(copy, old, new);
    }
    return copied;
}

/* Runs make in the copy. It has none of our variables, such as CFLAGS or MAKEFLAGS, but PATH. */
static bool run_make(const char *scratch, const char *place, outcome_t *outcome)
{
    strings_t words = {0};
    strings_t variables = {0};
    char *folder = path_join(scratch, place);
    const char *search = getenv("PATH");
    sandbox_t sandbox;
    bool ran = sandbox_open(&sandbox, ROLE_MAKE);

    strings_split(&words, MAKE_COMMAND, " ");
    strings_addf(&variables, "PATH=%s", search ? search : "/bin:/usr/bin");
    strings_addf(&variables, "TMPDIR=%s", scratch);
    if (ran) {
        sandbox_grant_program(&sandbox, "make");
        sandbox_grant(&sandbox, scratch, true);
        ran = process_run(&(launch_t){.argv = words.items,
                                      .folder = folder,
                                      .variables = &variables,
                                      .bare = true,
                                      .prepare = tool_set_limits,
                                      .sandbox = &sandbox,
                                      .seconds = MAKE_SECONDS},
                          outcome);
    }
    sandbox_close(&sandbox);
    return ran;
}

/* Whether the words run a compiler on mm.c, and for more than its macros or its dependencies. */
static bool compiles_mm(const strings_t *words)
{
    bool names_it = false;

    if (!words->count || !text_matches(path_name(words->items[0]), COMPILERS))
        return false;
    for (size_t i = 1; i < words->count; i++) {
        if (text_matches(words->items[i], "-E -M -MM"))
            return false;
        names_it |= text_equal(path_name(words->items[i]), "mm.c");
    }
    return names_it;
}

/* Finds that command among those of a line, such as "mkdir -p out && ccache cc -c mm.c". */
static bool find_in_line(const char *line, strings_t *command)
{
    strings_t words = {0};

    if (!strstr(line, "mm.c") || strlen(line) > LONGEST_COMMAND)
        return false;
    strings_split_quoted(&words, line);
    strings_add(&words, ";");
    for (size_t i = 0; i < words.count; i++) {
        char *word = words.items[i];
        bool is_last = text_matches(word, "*; && || |");

        if (is_last)
            word[strcspn(word, ";&|")] = '\0';
        if (*word && !text_equal(path_name(word), "ccache"))
            strings_add(command, word);
        if (is_last && compiles_mm(command))
            return true;
        if (is_last)
            *command = (strings_t){0};
    }
    return false;
}

/* Reads what make printed. It may fail on other targets, but must have read the whole Makefile. */
static bool read_answer(const outcome_t *outcome, strings_t *command)
{
    const char *error = strstr(outcome->output, "*** ");

    if (outcome->timed_out)
        return fail("make did not finish in %d seconds", MAKE_SECONDS);
    for (char *at = strstr(outcome->output, "\\\n"); at; at = strstr(at, "\\\n"))
        at[0] = at[1] = ' ';
    if (!strstr(outcome->output, "to remake makefile")) {
        for (const char *rest = outcome->output; *rest;) {
            char *line = text_next_line(&rest);

            if (find_in_line(line, command))
                return true;
        }
    }
    if (outcome->succeeded)
        return true;
    error = error ? error + strlen("*** ") : outcome->output;
    return fail("make says: %.*s", (int)strcspn(error, "\n"), error);
}

bool makefile_command(const char *root, const char *place, strings_t *command)
{
    if (!landlock_is_available() || !seccomp_is_available())
        return fail("make cannot be confined here, for want of Landlock or seccomp");

    char *real = path_real(root), *scratch = cleanup_new_folder(NULL);
    outcome_t outcome = {0};

    if (!scratch)
        return false;

    bool asked = copy_folder(&(copy_t){.scratch = scratch}, real ? real : root, scratch) &&
                 run_make(scratch, place, &outcome) && read_answer(&outcome, command);

    cleanup_remove_path(scratch);
    return asked;
}
