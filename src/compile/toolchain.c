/* The compiler and binutils, and the half of a worker that is the same for every allocator. */
#include "compile/compile_private.h"

#include <errno.h>
#include <pthread.h>
#include <regex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/base.h"
#include "settings/settings.h"

/* ---- Running a tool ---- */

/* Runs one tool within limits, and reads what it printed. */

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

/* ---- The toolchain ---- */

/* Identifies the compiler, and builds the worker's runtime with it once. */

#define STRING_H "src/compile/supplied/include/string.h"

/* With LTO, the linker would compile any bytecode that a file had put in a section. */
#define PARTIAL_LINK_FLAGS LINKER_FLAG " -r -nostdlib -no-pie -fno-lto -Wl,-d"

strings_t toolchain_command(const toolchain_t *toolchain, const char *words)
{
    strings_t command = {0};

    strings_add_all(&command, &toolchain->cc);
    strings_split(&command, words, " ");
    return command;
}

strings_t toolchain_library_command(const toolchain_t *toolchain, const char *sources)
{
    strings_t names = {0};
    strings_t command =
        toolchain_command(toolchain, "-std=c11 -D_GNU_SOURCE -O2 -shared -fPIC -fno-builtin "
                                     "-fvisibility=hidden -Wl,-Bsymbolic,--eh-frame-hdr -pthread "
                                     "-static-libgcc " LINKER_FLAG);

    strings_split(&names, sources, " ");
    for (size_t i = 0; i < names.count; i++)
        strings_addf(&command, "%s/%s", path_home(), names.items[i]);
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

static fingerprint_t driver_fingerprint;

static void take_driver_fingerprint(void)
{
    digest_t digest = digest_start();

    digest_add_file(&digest, "/proc/self/exe");
    driver_fingerprint = digest_finish(digest);
}

/* The driver, the programs that it runs, and the variables that steer them. */
static void identify_programs(toolchain_t *toolchain)
{
    static const char *const programs[] = {"as", "ld.bfd", "objcopy"};
    static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH",
                                            "COMPILER_PATH", "GCC_EXEC_PREFIX"};
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, take_driver_fingerprint);
    digest_add_text(&toolchain->identity, driver_fingerprint.hex);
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

    /* Newer versions turn these warnings into errors. */
    strings_split(&toolchain->lenient,
                  "-Wno-unknown-warning-option -Wno-error=implicit-function-declaration "
                  "-Wno-error=implicit-int -Wno-error=int-conversion -Wno-error=return-type "
                  "-Wno-error=return-mismatch -Wno-error=incompatible-pointer-types "
                  "-Wno-error=incompatible-function-pointer-types",
                  " ");
}

/* `description` is what `gcc -v` printed. */
static void choose_gcc_flags(toolchain_t *toolchain, const char *description)
{
    long major = strtol(toolchain->version + strlen("gcc version "), NULL, 10);

    toolchain->has_c23 = major >= 13;
    strings_add(&toolchain->screened, "-fno-diagnostics-show-caret");
    if (major >= 14)
        strings_add(&toolchain->lenient, "-fpermissive");

    /* It would split and share functions, and on x86 copy by one instruction of any length. */
    strings_split(&toolchain->metered, "-fno-ipa-icf -fno-reorder-blocks-and-partition", " ");
    if (strstr(description, "Target: x86_64"))
        strings_add(&toolchain->metered, "-mstringop-strategy=libcall");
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
    bool ran = tool_run(&command, "/", NULL, &outcome);
    char *output = outcome.output;

    if (!ran)
        return false;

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
        choose_gcc_flags(toolchain, output);
    return true;
}

typedef struct {
    toolchain_t *toolchain;
    sources_t sources;

    /* While it is being built. */
    const char *folder;
    strings_t *headers; /* those that each source read */
    _Atomic bool refused;
} runtime_t;

/* A compiler that runs, and refuses the lab's own code, does not support this word size. */
static bool runtime_step(runtime_t *runtime, const strings_t *command, strings_t *headers)
{
    outcome_t outcome;
    bool ran = tool_run(command, runtime->folder, NULL, &outcome);
    char *output = outcome.output;

    if (!ran)
        return false;

    strings_t named = tool_take_headers(output);

    tool_note_headers(&named, runtime->folder, headers);
    if (outcome.succeeded)
        return true;
    runtime->refused = true;
    return fail("%s cannot build the lab's own code:\n%.600s", command->items[0], output);
}

/* Starts a worker that has no allocator, so that no allocator is blamed if workers cannot run. */
static bool probe_runs(toolchain_t *toolchain, const char *folder)
{
    launch_t launch = {.argv = (char *[]){"./probe", NULL}, .folder = folder, .bare = true};
    outcome_t outcome;

    if (!process_run(&launch, &outcome)) {
        toolchain->unsupported = errno == ENOEXEC || errno == ENOENT;
        return false;
    }

    char *output = outcome.output;

    if (strstr(output, "cannot map the trace"))
        return true;
    toolchain->unsupported = outcome.signal == 0;
    return fail("what %s builds does not run here: %.300s", toolchain->cc.items[0], output);
}

/* Writes to `path` what the loader says that the probe loads, as ldd would. musl's says nothing. */
static bool note_libraries(const char *folder, const char *path)
{
    strings_t variables = {0};
    launch_t launch = {.argv = (char *[]){"./probe", NULL},
                       .folder = folder,
                       .variables = &variables,
                       .bare = true};
    outcome_t outcome;

    strings_add(&variables, "LD_TRACE_LOADED_OBJECTS=1");

    bool ran = process_run(&launch, &outcome);
    char *output = outcome.output;

    return ran && file_write_text(path, outcome.succeeded ? output : "");
}

/* Reads that list, whose lines are like "libc.so.6 => /lib/libc.so.6 (0x7f00)". */
static bool read_libraries(toolchain_t *toolchain)
{
    enum { MAX_LIST_BYTES = 1 << 20 };
    char *path = path_join(toolchain->folder, "libraries");
    char *text = file_read(path, MAX_LIST_BYTES, NULL);

    if (!text)
        return false;
    for (const char *rest = text; *rest;) {
        char *line = text_next_line(&rest);
        const char *start = strchr(line, '/'), *end = start ? strstr(start, " (0x") : NULL;

        if (end)
            strings_addf(&toolchain->libraries, "%.*s", (int)(end - start), start);
    }
    return true;
}

static bool is_compiled(const source_t *source)
{
    return text_ends(source->name, ".c") && !text_starts(source->name, "src/preload");
}

static bool compile_source(void *context, size_t index)
{
    runtime_t *runtime = context;
    const source_t *source = &runtime->sources.files[index];
    strings_t command =
        toolchain_command(runtime->toolchain, "-std=c11 -D_GNU_SOURCE -O2 -fno-pie -H -c");

    if (!is_compiled(source))
        return true;
    strings_addf(&command, "-oparts/%zu.o", index);
    strings_addf(&command, "%s/%s", path_home(), source->name);
    return runtime_step(runtime, &command, &runtime->headers[index]);
}

/* Compiles on every core, since a first run waits for this. */
static bool compile_sources(runtime_t *runtime, strings_t *headers)
{
    size_t count = runtime->sources.count;

    runtime->headers = allocate(count, sizeof *runtime->headers);

    bool compiled = parallel_for(count, 0, compile_source, runtime);

    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < runtime->headers[i].count; j++)
            strings_add_once(headers, runtime->headers[i].items[j]);
    }
    return compiled;
}

static bool link_parts(runtime_t *runtime, strings_t *headers)
{
    const toolchain_t *toolchain = runtime->toolchain;
    strings_t join = toolchain_command(toolchain, "-o runtime.o");
    strings_t link = toolchain_command(toolchain, "runtime.o -o parts/probe " WORKER_LINK_FLAGS);

    strings_add_all(&join, &toolchain->partial);
    for (size_t i = 0; i < runtime->sources.count; i++)
        if (is_compiled(&runtime->sources.files[i]))
            strings_addf(&join, "parts/%zu.o", i);
    if (runtime_step(runtime, &join, headers))
        return runtime_step(runtime, &link, headers);

    char *linker = path_of_program("ld.bfd");

    if (!linker) /* gcc says only that it cannot find 'ld' */
        fail("%s\nThe lab links with ld.bfd, from binutils", fail_message());
    return false;
}

static bool compile_runtime(const char *folder, strings_t *headers, void *context)
{
    runtime_t *runtime = context;
    char *parts = path_join(folder, "parts"), *libraries = path_join(folder, "libraries");
    char *header = path_join(path_home(), STRING_H), *copy = path_join(folder, "string.h");

    runtime->folder = folder;
    if (!folder_make(parts))
        return false;
    if (!file_copy(header, copy)) /* the lab may be on a drive that Landlock cannot open */
        return false;
    if (!compile_sources(runtime, headers) || !link_parts(runtime, headers)) {
        runtime->toolchain->unsupported = runtime->refused;
        return false;
    }

    bool runs = probe_runs(runtime->toolchain, parts) && note_libraries(parts, libraries);

    folder_remove(parts);
    return runs;
}

static bool add_folder(sources_t *sources, const char *folder)
{
    char *path = path_join(path_home(), folder);
    strings_t names = {0};

    if (!folder_list_files(path, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        char *name = path_join(folder, names.items[i]);

        if (text_ends(name, ".c") && !sources_add(sources, name))
            return false;
    }
    return true;
}

/* The preloaded libraries are no part of the runtime, but are part of the identity. */
static bool add_runtime_sources(sources_t *sources)
{
    static const char *const files[] = {"memlib.c", "src/shared/object_graph.c",
                                        "src/shared/payloads.c", STRING_H};

    for (size_t i = 0; i < COUNT(files); i++)
        if (!sources_add(sources, files[i]))
            return false;
    if (!add_folder(sources, "src/worker"))
        return false;
    return add_folder(sources, "src/preload");
}

static bool read_runtime(sources_t *sources)
{
    *sources = (sources_t){.folder = text_copy(path_home())};
    if (add_runtime_sources(sources))
        return true;
    return fail("%s. mdriver must stay in the folder where it was built or installed",
                fail_message());
}

/* Takes the runtime from the cache, having built it if it was not there. */
static bool find_runtime(toolchain_t *toolchain)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* one thread builds it for all */
    static sources_t sources;                                /* read once, and kept */
    fingerprint_t headers;

    pthread_mutex_lock(&lock);

    arena_t *callers = arena_use(NULL);
    bool is_read = sources.count > 0 || read_runtime(&sources);

    arena_use(callers);
    if (is_read) {
        runtime_t runtime = {.toolchain = toolchain, .sources = sources};

        sources_digest(&sources, &toolchain->identity);
        toolchain->folder =
            cache_entry(digest_finish(toolchain->identity), compile_runtime, &runtime, &headers);
    } else {
        sources.count = 0;
    }
    pthread_mutex_unlock(&lock);
    if (!toolchain->folder)
        return false;
    digest_add_text(&toolchain->identity, headers.hex);
    return read_libraries(toolchain);
}

bool toolchain_open(toolchain_t *toolchain, const machine_t *machine, unsigned bits)
{
    char *program = strchr(machine->cc, '/') ? path_absolute(machine->cc) : NULL;

    *toolchain = (toolchain_t){.identity = digest_start()};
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
    if (find_runtime(toolchain))
        return true;
    if (bits == NATIVE_BITS || !toolchain->unsupported)
        return false;
    return fail("this machine cannot build and run %u-bit programs (on x86-64 Debian or Ubuntu, "
                "install gcc-multilib)",
                bits);
}
