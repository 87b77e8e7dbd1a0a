/* The half of a worker that is the same for every allocator: memlib.c, src/shared and src/worker.
 */
#include "compile/compile_private.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

/* ---- Its sources ---- */

static bool add_lab_folder(sources_t *sources, const char *folder)
{
    strings_t names = {0};

    if (!folder_list_files(path_join(path_home(), folder), &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        char *name = path_join(folder, names.items[i]);

        if (text_ends(name, ".c") && !sources_add(sources, name))
            return false;
    }
    return true;
}

/* The preloaded libraries and our string.h are no part of the runtime, but go into builds too. */
static bool read_lab_sources(sources_t *sources)
{
    static const char *const folders[] = {"src/shared", "src/worker", "src/preload"};

    *sources = (sources_t){.folder = text_copy(path_home())};
    if (!sources_add(sources, "memlib.c") || !sources_add(sources, STRING_H))
        return false;
    for (size_t i = 0; i < COUNT(folders); i++)
        if (!add_lab_folder(sources, folders[i]))
            return false;
    return true;
}

static struct {
    sources_t sources;
    fingerprint_t fingerprint; /* of those and of the driver itself */
    char *error;
} lab;

static void read_lab(void)
{
    arena_t *callers = arena_use(NULL); /* they outlive any arena */
    digest_t digest = digest_start();

    if (!read_lab_sources(&lab.sources))
        lab.error = text_copy(fail_message());
    sources_digest(&lab.sources, &digest);
    digest_add_file(&digest, "/proc/self/exe");
    lab.fingerprint = digest_finish(digest);
    arena_use(callers);
}

bool lab_digest(digest_t *digest)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_lab);
    if (lab.error)
        return fail("%s. mdriver must stay in the folder where it was built or installed",
                    lab.error);
    digest_add_text(digest, lab.fingerprint.hex);
    return true;
}

/* ---- Building it ---- */

/* All of it is one unit, so that the system's headers are read once. */
static bool write_unit(const char *path)
{
    char *text = NULL;

    assert(lab.sources.count > 0);
    for (size_t i = 0; i < lab.sources.count; i++) {
        const char *name = lab.sources.files[i].name;

        if (text_ends(name, ".c") && !text_starts(name, "src/preload/"))
            text_append(&text, "#include \"%s\"\n", name);
    }
    return file_write_text(path, text);
}

/* A compiler that runs, and refuses the lab's own code, does not support this word size. */
static bool runtime_step(toolchain_t *toolchain, const strings_t *command, const char *folder,
                         strings_t *headers)
{
    outcome_t outcome;

    if (!tool_run(command, folder, NULL, &outcome))
        return false;

    strings_t named = tool_take_headers(outcome.output);

    tool_note_headers(&named, folder, headers);
    if (outcome.succeeded)
        return true;
    toolchain->unsupported = true;
    return fail("%s cannot build the lab's own code:\n%.600s", command->items[0], outcome.output);
}

/* Makes ../runtime.o, and from that alone the probe: a worker that has no allocator. */
static bool make_probe(toolchain_t *toolchain, const char *folder, strings_t *headers)
{
    strings_t compile = toolchain_command(
        toolchain, "-std=c11 -D_GNU_SOURCE -O2 -fno-pie -H -c unit.c -o ../runtime.o");
    strings_t link = toolchain_command(toolchain, "../runtime.o -o probe " WORKER_LINK_FLAGS);

    strings_addf(&compile, "-iquote%s", path_home());
    if (!write_unit(path_join(folder, "unit.c")))
        return false;
    if (!runtime_step(toolchain, &compile, folder, headers))
        return false;
    if (runtime_step(toolchain, &link, folder, headers))
        return true;
    if (!path_of_program("ld.bfd")) /* gcc says only that it cannot find 'ld' */
        fail("%s\nThe lab links with ld.bfd, from binutils", fail_message());
    return false;
}

/* So that no allocator is blamed if workers cannot run. */
static bool probe_runs(toolchain_t *toolchain, const char *folder)
{
    launch_t launch = {.argv = (char *[]){"./probe", NULL}, .folder = folder, .bare = true};
    outcome_t outcome;

    if (!process_run(&launch, &outcome)) {
        toolchain->unsupported = errno == ENOEXEC || errno == ENOENT;
        return false;
    }
    if (strstr(outcome.output, "cannot map the trace"))
        return true;
    toolchain->unsupported = outcome.signal == 0;
    return fail("what %s builds does not run here: %.300s", toolchain->cc.items[0], outcome.output);
}

/*
 * Writes to `path` the files that the probe loads, one on a line. glibc's loader lists them as
 * "libc.so.6 => /lib/libc.so.6 (0x7f00)", and musl's says nothing.
 */
static bool note_libraries(const char *folder, const char *path)
{
    strings_t variables = {0};
    launch_t launch = {.argv = (char *[]){"./probe", NULL},
                       .folder = folder,
                       .variables = &variables,
                       .bare = true};
    outcome_t outcome;
    char *list = text_copy("");

    strings_add(&variables, "LD_TRACE_LOADED_OBJECTS=1");
    if (!process_run(&launch, &outcome))
        return false;
    for (const char *rest = outcome.output; outcome.succeeded && *rest;) {
        const char *start = strchr(text_next_line(&rest), '/');
        const char *end = start ? strstr(start, " (0x") : NULL;

        if (end)
            text_append(&list, "%.*s\n", (int)(end - start), start);
    }
    return file_write_text(path, list);
}

static bool fill_runtime(const char *entry, strings_t *headers, void *toolchain)
{
    char *scratch = path_join(entry, "scratch");

    if (!folder_make(scratch) || !make_probe(toolchain, scratch, headers))
        return false;
    if (!probe_runs(toolchain, scratch))
        return false;
    if (!note_libraries(scratch, path_join(entry, LIBRARIES_FILE)))
        return false;
    folder_remove(scratch);
    return file_copy(path_join(path_home(), STRING_H), path_join(entry, "string.h"));
}

bool libraries_read(const char *entry, strings_t *libraries)
{
    enum { MAX_LIST_BYTES = 1 << 20 };
    char *list = file_read(path_join(entry, LIBRARIES_FILE), MAX_LIST_BYTES, NULL);

    if (!list)
        return false;
    strings_split(libraries, list, "\n");
    return true;
}

bool runtime_open(toolchain_t *toolchain)
{
    static pthread_mutex_t one_builds_for_all = PTHREAD_MUTEX_INITIALIZER;

    if (toolchain->runtime)
        return true;
    pthread_mutex_lock(&one_builds_for_all);
    toolchain->runtime = cache_entry(digest_finish(toolchain->identity), fill_runtime, toolchain,
                                     &(fingerprint_t){0});
    pthread_mutex_unlock(&one_builds_for_all);
    if (toolchain->runtime)
        return true;
    toolchain->is_broken = true;
    if (toolchain->bits == NATIVE_BITS || !toolchain->unsupported)
        return false;
    return fail("this machine cannot build and run %u-bit programs (on x86-64 Debian or Ubuntu, "
                "install gcc-multilib)",
                toolchain->bits);
}

/* ---- The libraries to preload ---- */

strings_t library_command(const toolchain_t *toolchain, const char *sources)
{
    strings_t names = {0};
    strings_t command =
        toolchain_command(toolchain, "-std=c11 -D_GNU_SOURCE -O2 -shared -fPIC -fno-builtin "
                                     "-fvisibility=hidden -Wl,-Bsymbolic,--eh-frame-hdr -pthread "
                                     "-static-libgcc " LINKER_FLAG);

    strings_split(&names, sources, " ");
    for (size_t i = 0; i < names.count; i++) {
        if (i + 1 < names.count)
            strings_add(&command, "-include"); /* all in the last one's unit */
        strings_add(&command, path_join(path_home(), names.items[i]));
    }
    return command;
}

static bool fill_recorder(const char *entry, strings_t *headers, void *toolchain)
{
    strings_t command = library_command(toolchain, "src/preload/attach.c src/preload/recorder.c");

    strings_split(&command, "-H -o record.so -ldl", " ");
    return runtime_step(toolchain, &command, entry, headers);
}

char *build_recorder(const machine_t *machine)
{
    toolchain_t toolchain;

    if (!toolchain_open(&toolchain, machine, NATIVE_BITS))
        return NULL;

    digest_t key = toolchain.identity;

    digest_add_text(&key, "the recorder");

    char *entry = cache_entry(digest_finish(key), fill_recorder, &toolchain, &(fingerprint_t){0});

    return entry ? path_join(entry, "record.so") : NULL;
}
