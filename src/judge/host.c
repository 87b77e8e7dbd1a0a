#include "judge/host.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "preload/shared.h"

bool common_open(common_t *common, size_t size)
{
    *common = (common_t){MAP_FAILED, size, memfd_create("mdriver", MFD_CLOEXEC)};
    if (common->file >= 0 && ftruncate(common->file, (off_t)size) == 0)
        common->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, common->file, 0);
    if (common->bytes != MAP_FAILED)
        return true;
    fail_errno("cannot share %s with the program", text_size(size).text);
    common_close(common);
    return false;
}

void common_close(common_t *common)
{
    if (common->bytes != MAP_FAILED)
        munmap(common->bytes, common->size);
    if (common->file >= 0)
        close(common->file);
}

/* Files are handed over by name, since a program may close every descriptor before an exec. */
bool host_run(const strings_t *program, const char *library, const common_t *common, int *ending)
{
    SCOPED_STRINGS strings_t variables = {0};
    const char *others = getenv("LD_PRELOAD");
    int alias = strpbrk(library, " :") ? open(library, O_RDONLY | O_CLOEXEC) : -1; /* separators */
    SCOPED char *path =
        alias < 0 ? text_copy(library) : text_format("/proc/%d/fd/%d", (int)getpid(), alias);
    int status = 0;

    strings_addf(&variables, "LD_PRELOAD=%s%s%s", path, others ? ":" : "", others ? others : "");
    strings_addf(&variables, SHARED_VARIABLE "=/proc/%d/fd/%d", (int)getpid(), common->file);

    bool ran = process_run_attached(program->items, &variables, &status);

    if (alias >= 0)
        close(alias);
    *ending = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return ran;
}
