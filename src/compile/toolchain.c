#include "compile/toolchain.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "base/files.h"
#include "base/memory.h"
#include "compile/cache.h"
#include "compile/sources.h"

/* A file can ask for endless work: by including /dev/zero, or with a macro that multiplies. */
static bool limit_tool(const void *unused)
{
    (void)unused; /* a limit that is lower already stays */
    setrlimit(RLIMIT_CPU, &(struct rlimit){30, 30});
    setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)2 << 30, (rlim_t)2 << 30});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){128 << 20, 128 << 20});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return true;
}

static bool disk_is_full(const char *folder)
{
    struct statvfs disk;

    return statvfs(folder, &disk) == 0 && (uint64_t)disk.f_bavail * disk.f_frsize < 1 << 20;
}

bool tool_run(const strings_t *command, const char *folder, const sandbox_t *sandbox,
              outcome_t *outcome)
{
    SCOPED_STRINGS strings_t variables = {0};

    strings_add(&variables, "LC_ALL=C");
    strings_addf(&variables, "TMPDIR=%s", folder);
    strings_addf(&variables, "PWD=%s", folder);
    if (!process_run(&(launch_t){.argv = command->items,
                                 .folder = folder,
                                 .variables = &variables,
                                 .prepare = limit_tool,
                                 .sandbox = sandbox},
                     outcome))
        return fail("%s. The lab needs a C compiler and binutils", fail_message());
    if (!outcome->succeeded && (disk_is_full(folder) || !path_is_folder(folder) ||
                                strstr(outcome->output, ": No space left on device\n")))
        return fail("cannot compile in %s: the disk is full", folder);
    return true;
}

strings_t toolchain_command(const toolchain_t *toolchain, const char *words)
{
    strings_t command = {0};

    strings_add_all(&command, &toolchain->cc);
    strings_split(&command, words, " ");
    return command;
}

strings_t toolchain_library_command(const toolchain_t *toolchain, const char *sources)
{
    SCOPED_STRINGS strings_t names = {0};
    strings_t command =
        toolchain_command(toolchain, "-std=c11 -D_GNU_SOURCE -O2 -shared -fPIC -fno-builtin "
                                     "-fvisibility=hidden -Wl,-Bsymbolic,--eh-frame-hdr -pthread "
                                     "-static-libgcc");

    strings_split(&names, sources, " ");
    for (size_t i = 0; i < names.count; i++)
        strings_addf(&command, "%s/%s", path_home(), names.items[i]);
    return command;
}

static bool identify(toolchain_t *toolchain)
{
    SCOPED_STRINGS strings_t command = toolchain_command(toolchain, "-v");
    outcome_t outcome;
    bool ran = tool_run(&command, "/", NULL, &outcome);
    SCOPED char *output = outcome.output;

    if (!ran)
        return false;

    const char *clang = strstr(output, "clang version "), *gcc = strstr(output, "gcc version ");
    const char *line = clang ? clang : gcc;

    if (!outcome.succeeded || !line)
        return fail("%s is not a working gcc or clang; choose one with --cc", command.items[0]);
    toolchain->version = must_have(strndup(line, strcspn(line, "(\n")));
    if (text_ends(toolchain->version, " "))
        toolchain->version[strlen(toolchain->version) - 1] = '\0';
    digest_add_text(&toolchain->identity, output);

    strings_split(&toolchain->partial, "-r -nostdlib -no-pie -Wl,-d", " ");
    if (clang)
        strings_add(&toolchain->partial, "-fno-sanitize-link-runtime");

    /* gcc would split and share functions, and on x86 copy by one instruction of any length. */
    if (!clang)
        strings_split(&toolchain->metered, "-fno-ipa-icf -fno-reorder-blocks-and-partition", " ");
    if (!clang && strstr(output, "Target: x86_64"))
        strings_add(&toolchain->metered, "-mstringop-strategy=libcall");

    /* Newer compilers turn these warnings into errors. */
    if (clang)
        strings_split(&toolchain->lenient,
                      "-Wno-unknown-warning-option -Wno-error=implicit-function-declaration "
                      "-Wno-error=implicit-int -Wno-error=int-conversion -Wno-error=return-type "
                      "-Wno-error=return-mismatch -Wno-error=incompatible-pointer-types "
                      "-Wno-error=incompatible-function-pointer-types",
                      " ");
    else if (strtol(gcc + strlen("gcc version "), NULL, 10) >= 14)
        strings_add(&toolchain->lenient, "-fpermissive");
    return true;
}

typedef struct {
    const toolchain_t *toolchain;
    sources_t sources;
} runtime_t;

bool tool_must_succeed(const strings_t *command, const char *folder)
{
    outcome_t outcome;
    bool ran = tool_run(command, folder, NULL, &outcome);
    SCOPED char *output = outcome.output;

    return ran && (outcome.succeeded ||
                   fail("%s cannot build the lab's own code:\n%.600s", command->items[0], output));
}

static bool compile_runtime(const char *folder, void *context)
{
    const runtime_t *runtime = context;
    SCOPED_STRINGS strings_t compile =
        toolchain_command(runtime->toolchain, "-std=c11 -D_GNU_SOURCE -O2 -fno-pie -o runtime.o");
    SCOPED_STRINGS strings_t link =
        toolchain_command(runtime->toolchain, "runtime.o -o probe " WORKER_LINK_FLAGS);
    outcome_t probe = {0};

    strings_add_all(&compile, &runtime->toolchain->partial);
    for (size_t i = 0; i < runtime->sources.count; i++)
        if (text_ends(runtime->sources.files[i].name, ".c") &&
            !text_starts(runtime->sources.files[i].name, "src/preload"))
            strings_addf(&compile, "%s/%s", path_home(), runtime->sources.files[i].name);

    /* Link and start it once with no allocator, so that no allocator is blamed if that fails. */
    bool works =
        tool_must_succeed(&compile, folder) && tool_must_succeed(&link, folder) &&
        process_run(
            &(launch_t){.argv = (char *[]){"./probe", NULL}, .folder = folder, .bare = true},
            &probe);
    SCOPED char *output = probe.output;

    return works && (strstr(output, "cannot map the trace") ||
                     fail("what %s builds does not run here: %.300s", link.items[0], output));
}

static bool add_folder(sources_t *sources, const char *folder)
{
    SCOPED char *path = path_join(path_home(), folder);
    SCOPED_STRINGS strings_t names = {0};
    bool found = folder_list_files(path, &names);

    for (size_t i = 0; found && i < names.count; i++) {
        SCOPED char *name = path_join(folder, names.items[i]);

        found = !text_ends(name, ".c") || sources_add(sources, name);
    }
    return found;
}

/* The preloaded libraries are no part of it, but are part of the identity. */
static bool find_runtime(toolchain_t *toolchain)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* one thread builds it for all */
    runtime_t runtime = {toolchain, {.folder = text_copy(path_home())}};
    SCOPED char *entry = NULL;
    bool found = sources_add(&runtime.sources, "memlib.c") &&
                 sources_add(&runtime.sources, "src/trace/graph.c") &&
                 add_folder(&runtime.sources, "src/worker") &&
                 add_folder(&runtime.sources, "src/preload");

    if (found) {
        sources_digest(&runtime.sources, &toolchain->identity);
        pthread_mutex_lock(&lock);
        entry = cache_entry(digest_finish(toolchain->identity), compile_runtime, &runtime);
        pthread_mutex_unlock(&lock);
    } else {
        fail("%s. mdriver must stay in the folder where it was built or installed", fail_message());
    }
    sources_free(&runtime.sources);
    toolchain->runtime = entry ? path_join(entry, "runtime.o") : NULL;
    return entry != NULL;
}

bool toolchain_open(toolchain_t *toolchain, const settings_t *settings, unsigned bits)
{
    SCOPED char *program = strchr(settings->cc, '/') ? path_absolute(settings->cc) : NULL;

    *toolchain = (toolchain_t){.identity = digest_start()};
    if (program && path_is_file(program))
        strings_add(&toolchain->cc, program);
    else
        strings_split(&toolchain->cc, settings->cc, " "); /* such as "ccache gcc" */
    if (!toolchain->cc.count)
        return fail("--cc names no program");
    if (!identify(toolchain))
        return false;
    if (bits != NATIVE_BITS)
        strings_addf(&toolchain->cc, "-m%u", bits);
    if (settings->sanitize)
        strings_split(&toolchain->cc,
                      "-fsanitize=address,undefined -fno-sanitize-recover=all -DLAB_SANITIZE", " ");
    for (size_t i = 0; i < toolchain->cc.count; i++)
        digest_add_text(&toolchain->identity, toolchain->cc.items[i]);
    if (find_runtime(toolchain))
        return true;
    if (bits == NATIVE_BITS)
        return false;
    return fail("this machine cannot build and run %u-bit programs (on x86-64 Debian or Ubuntu, "
                "install gcc-multilib)",
                bits);
}

void toolchain_free(toolchain_t *toolchain)
{
    strings_free(&toolchain->cc);
    strings_free(&toolchain->lenient);
    strings_free(&toolchain->partial);
    strings_free(&toolchain->metered);
    free(toolchain->version);
    free(toolchain->runtime);
}
