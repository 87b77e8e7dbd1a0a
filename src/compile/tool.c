/* Runs one tool within limits, and reads what it printed. */
#include "compile/tool.h"

#include <errno.h>
#include <regex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "base/files.h"
#include "base/memory.h"

/*
 * All that gcc prints when a program of its own is killed, or cannot be started. A source file can
 * put these words in a message, but cannot make them the whole of the output.
 */
#define OUTSIDE_CAUSE                                                                              \
    "^[[:alnum:]_.+-]+: fatal error: ("                                                            \
    "(Killed|Terminated|Interrupt|Quit) signal terminated program [[:alnum:]]+|"                   \
    "ld terminated with signal (9|15) .(Killed|Terminated).|"                                      \
    "(cannot execute '[^'\n]*': )?(v?fork|posix_spawnp?): "                                        \
    "(Resource temporarily unavailable|Cannot allocate memory)"                                    \
    ")\ncompilation terminated.\n$"

/* A tool's limits. That on files is below Autolab's 100 MiB, so it is ours that a file meets. */
#define TOOL_MEMORY ((rlim_t)2 << 30)
#define TOOL_FILE_SIZE ((rlim_t)64 << 20)

/* What the tools print when they meet a limit. It matters only if the machine's is below ours. */
static const struct {
    uint8_t resource;
    int cause;
    rlim_t ours;
    const char *words;
} SHORTAGES[] = {
    {RLIMIT_AS, ENOMEM, TOOL_MEMORY,
     "out of memory|memory exhausted|Cannot allocate memory|failed to map segment|"
     "Segmentation fault"},
    {RLIMIT_FSIZE, EFBIG, TOOL_FILE_SIZE, "File size limit exceeded|File too large"},
};

/*
 * A file can ask for endless work: by including /dev/zero, or with a macro that multiplies. The
 * soft limit on time comes first, so that it ends the tool by SIGXCPU and never by SIGKILL.
 */
bool tool_set_limits(const void *unused)
{
    (void)unused; /* a limit that is lower already stays */
    setrlimit(RLIMIT_CPU, &(struct rlimit){30, 40});
    setrlimit(RLIMIT_AS, &(struct rlimit){TOOL_MEMORY, TOOL_MEMORY});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){TOOL_FILE_SIZE, TOOL_FILE_SIZE});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return true;
}

static bool disk_is_full(const char *folder)
{
    struct statvfs disk;

    return statvfs(folder, &disk) == 0 && (uint64_t)disk.f_bavail * disk.f_frsize < 1 << 20;
}

/* Whether a tool's output matches one of our regular expressions. */
static bool tells_of(const char *output, const char *expression)
{
    regex_t pattern;

    if (regcomp(&pattern, expression, REG_EXTENDED | REG_NOSUB) != 0)
        must_have(NULL); /* the pattern is ours, so only memory can be lacking */

    bool matches = regexec(&pattern, output, 0, NULL, 0) == 0;

    regfree(&pattern);
    return matches;
}

/* Fails if the tool ran into a limit of the machine's that is tighter than the one we set. */
static bool had_its_allowance(const char *tool, const outcome_t *outcome)
{
    char *account =
        text_format("%s\n%s", outcome->output, outcome->signal ? strsignal(outcome->signal) : "");

    for (size_t i = 0; i < COUNT(SHORTAGES); i++) {
        if (process_limit(SHORTAGES[i].resource) >= SHORTAGES[i].ours)
            continue;
        if (!tells_of(account, SHORTAGES[i].words))
            continue;
        fail("%s could not finish: %s", tool, strerror(SHORTAGES[i].cause));
        return fail_naming_limit(SHORTAGES[i].cause);
    }
    return true;
}

/* Fails if the machine, and not the input, is why a tool did not succeed. */
static bool machine_is_innocent(const char *tool, const char *folder, const outcome_t *outcome)
{
    int signal = outcome->signal;

    if (signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
        signal == SIGQUIT)
        return fail("%s was ended from outside (%s)", tool, strsignal(signal));
    if (!had_its_allowance(tool, outcome))
        return false;
    if (tells_of(outcome->output, OUTSIDE_CAUSE)) {
        fail("%.*s", (int)strcspn(outcome->output, "\n"), outcome->output);
        return fail_naming_limit(strstr(outcome->output, "temporarily") ? EAGAIN : 0);
    }
    if (!path_is_folder(folder))
        return fail("cannot compile in %s: it was removed", folder);
    if (disk_is_full(folder))
        return fail("cannot compile in %s: the disk is full", folder);
    return true;
}

bool tool_run(const strings_t *command, const char *folder, const sandbox_t *sandbox,
              outcome_t *outcome)
{
    strings_t variables = {0};
    launch_t launch = {.argv = command->items,
                       .folder = folder,
                       .variables = &variables,
                       .prepare = tool_set_limits,
                       .sandbox = sandbox};

    strings_add(&variables, "LC_ALL=C");
    strings_add(&variables, "CCACHE_DISABLE=1"); /* its folder is closed, and we have a cache */
    strings_addf(&variables, "TMPDIR=%s", folder);
    strings_addf(&variables, "PWD=%s", folder);
    if (!process_run(&launch, outcome)) {
        char *program = path_of_program(command->items[0]);

        if (!program)
            fail("%s. The lab needs a C compiler and binutils", fail_message());
        return false;
    }
    if (outcome->succeeded)
        return true;
    return machine_is_innocent(command->items[0], folder, outcome);
}

bool tool_must_succeed(const strings_t *command, const char *folder)
{
    outcome_t outcome;
    bool ran = tool_run(command, folder, NULL, &outcome);
    char *output = outcome.output;

    if (ran && !outcome.succeeded)
        return fail("%s cannot build the lab's own code:\n%.600s", command->items[0], output);
    return ran;
}

/* A header is on a line of its own, after a dot for each level of nesting. */
strings_t tool_take_headers(char *output)
{
    strings_t named = {0};
    char *kept = output;
    bool in_advice = false; /* gcc ends with a list of files that have no include guard */

    for (const char *rest = output; *rest;) {
        const char *start = rest;
        char *line = text_next_line(&rest);
        size_t depth = strspn(line, ".");

        if (depth > 0 && line[depth] == ' ') {
            strings_add(&named, line + depth + 1);
        } else if (text_starts(line, "Multiple include guards")) {
            in_advice = true;
        } else if (!in_advice || strchr(line, ':')) {
            memmove(kept, start, (size_t)(rest - start));
            kept += rest - start;
        }
    }
    *kept = '\0';
    return named;
}

void tool_note_headers(const strings_t *named, const char *folder, strings_t *headers)
{
    for (size_t i = 0; i < named->count; i++) {
        char *path = path_join(folder, named->items[i]), *real = path_real(path);

        if (real && !path_is_within(real, folder) && !strings_contain(headers, path))
            strings_add(headers, named->items[i][0] == '/' ? path : real);
    }
}
