/* The compiler and binutils: running them, and finding out which ones they are. */
#include "compile/compile_private.h"

#include <assert.h>
#include <errno.h>
#include <regex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* ---- Running a tool ---- */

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

bool tells_of(const char *output, const char *expression)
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
        if (!path_of_program(command->items[0]))
            fail("%s. The lab needs a C compiler and binutils", fail_message());
        return false;
    }
    if (outcome->succeeded)
        return true;
    return machine_is_innocent(command->items[0], folder, outcome);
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

/* ---- The toolchain ---- */

/* With LTO, the linker would compile any bytecode that a file had put in a section. */
#define PARTIAL_LINK_FLAGS LINKER_FLAG " -r -nostdlib -no-pie -fno-lto -Wl,-d"

strings_t toolchain_command(const toolchain_t *toolchain, const char *words)
{
    strings_t command = {0};

    strings_add_all(&command, &toolchain->cc);
    strings_split(&command, words, " ");
    return command;
}

/* A script is known by its text. A binary may be huge, so its size and date stand for it. */
static void add_program(digest_t *digest, const char *name)
{
    enum { LARGEST_SCRIPT = 64 << 10 };
    char *path = path_of_program(name);
    struct stat status;

    if (!path || stat(path, &status) != 0)
        return;
    if (status.st_size <= LARGEST_SCRIPT) {
        digest_add_file(digest, path);
    } else {
        digest_add(digest, &status.st_size, sizeof status.st_size);
        digest_add(digest, &status.st_mtim, sizeof status.st_mtim);
    }
}

/* The programs that a build runs, and the variables that steer them. */
static void identify_programs(toolchain_t *toolchain)
{
    static const char *const programs[] = {"as", "ld.bfd", "objcopy"};
    static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH",
                                            "COMPILER_PATH", "GCC_EXEC_PREFIX"};

    for (size_t i = 0; i < toolchain->cc.count; i++)
        add_program(&toolchain->identity, toolchain->cc.items[i]);
    for (size_t i = 0; i < COUNT(programs); i++)
        add_program(&toolchain->identity, programs[i]);
    for (size_t i = 0; i < COUNT(variables); i++) {
        const char *value = getenv(variables[i]);

        digest_add_text(&toolchain->identity, value ? value : "");
    }
}

static void choose_clang_flags(toolchain_t *toolchain)
{
    toolchain->has_c23 = strtol(toolchain->version + strlen("clang version "), NULL, 10) >= 15;
    strings_add(&toolchain->partial, "-fno-sanitize=all"); /* or it links a runtime in */
    strings_split(&toolchain->screened, "-fno-caret-diagnostics -fno-integrated-as", " ");

    /* Or a read that comes before a write of the same word gets no call. */
    strings_split(&toolchain->watching, "-mllvm -tsan-instrument-read-before-write", " ");

    /* Newer versions turn these warnings into errors. */
    strings_split(&toolchain->lenient,
                  "-Wno-unknown-warning-option -Wno-error=implicit-function-declaration "
                  "-Wno-error=implicit-int -Wno-error=int-conversion -Wno-error=return-type "
                  "-Wno-error=return-mismatch -Wno-error=incompatible-pointer-types "
                  "-Wno-error=incompatible-function-pointer-types",
                  " ");
}

static void choose_gcc_flags(toolchain_t *toolchain)
{
    long major = strtol(toolchain->version + strlen("gcc version "), NULL, 10);

    toolchain->has_c23 = major >= 13;
    strings_add(&toolchain->hasty, "-fno-var-tracking");
    strings_add(&toolchain->screened, "-fno-diagnostics-show-caret");
    if (major >= 14)
        strings_add(&toolchain->lenient, "-fpermissive");
}

/* Adds the rest of the line that has `label`, and then `suffix`, if there is such a line. */
static void add_labelled(strings_t *list, const char *text, const char *label, const char *suffix)
{
    const char *found = strstr(text, label);

    if (!found)
        return;
    found += strlen(label);
    strings_addf(list, "%.*s%s", (int)strcspn(found, "\n"), found, suffix);
}

/* `description` is what -v printed, which names the real compiler behind any wrapper. */
static void list_programs(toolchain_t *toolchain, const char *description)
{
    strings_add(&toolchain->programs, toolchain->cc.items[0]);
    add_labelled(&toolchain->programs, description, "COLLECT_GCC=", "");
    add_labelled(&toolchain->programs, description, "InstalledDir: ", "/clang");
    strings_split(&toolchain->programs, "as ld.bfd nm objcopy size", " ");
}

/* Asks the compiler what it is, and chooses the flags that depend on that. */
static bool identify(toolchain_t *toolchain)
{
    strings_t command = toolchain_command(toolchain, "-v");
    outcome_t outcome;

    if (!tool_run(&command, "/", NULL, &outcome))
        return false;

    const char *output = outcome.output;
    const char *clang = strstr(output, "clang version ");
    const char *line = clang ? clang : strstr(output, "gcc version ");

    if (!outcome.succeeded || !line)
        return fail("%s is not a working gcc or clang; choose one with --cc", command.items[0]);
    toolchain->version = text_part(line, strcspn(line, "(\n"));
    if (text_ends(toolchain->version, " "))
        toolchain->version[strlen(toolchain->version) - 1] = '\0';
    digest_add_text(&toolchain->identity, output);
    identify_programs(toolchain);
    list_programs(toolchain, output);

    strings_split(&toolchain->partial, PARTIAL_LINK_FLAGS, " ");
    if (clang)
        choose_clang_flags(toolchain);
    else
        choose_gcc_flags(toolchain);
    return true;
}

bool toolchain_open(toolchain_t *toolchain, const machine_t *machine, unsigned bits)
{
    char *program = strchr(machine->cc, '/') ? path_absolute(machine->cc) : NULL;

    assert(bits == 32 || bits == 64);
    *toolchain = (toolchain_t){.bits = bits, .identity = digest_start()};
    if (program && path_is_file(program))
        strings_add(&toolchain->cc, program);
    else
        strings_split(&toolchain->cc, machine->cc, " "); /* such as "ccache gcc" */
    if (!toolchain->cc.count)
        return fail("--cc names no program");
    if (!identify(toolchain))
        return false;
    if (bits != NATIVE_BITS)
        strings_addf(&toolchain->cc, "-m%u", bits);
    if (machine->sanitize)
        strings_split(&toolchain->cc,
                      "-fsanitize=address,undefined -fno-sanitize-recover=all -DLAB_SANITIZE", " ");
    for (size_t i = 0; i < toolchain->cc.count; i++)
        digest_add_text(&toolchain->identity, toolchain->cc.items[i]);
    return lab_digest(&toolchain->identity);
}
