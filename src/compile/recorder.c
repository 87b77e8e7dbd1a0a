#include "compile/recorder.h"

#include "base/files.h"
#include "compile/cache.h"
#include "compile/toolchain.h"

static bool compile_recorder(const char *folder, strings_t *headers, void *toolchain)
{
    SCOPED_STRINGS strings_t command =
        toolchain_library_command(toolchain, "src/preload/record.c src/preload/attach.c");

    (void)headers; /* the toolchain's identity covers the lab's sources and libc's headers */
    strings_split(&command, "-o record.so -ldl", " ");
    return tool_must_succeed(&command, folder);
}

char *recorder_build(const settings_t *settings)
{
    toolchain_t toolchain;
    SCOPED char *entry = NULL;

    if (toolchain_open(&toolchain, settings, NATIVE_BITS)) {
        digest_add_text(&toolchain.identity, "the recorder");
        entry = cache_entry(digest_finish(toolchain.identity), compile_recorder, &toolchain);
    }
    toolchain_free(&toolchain);
    return entry ? path_join(entry, "record.so") : NULL;
}
