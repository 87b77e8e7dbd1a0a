/* Real programs, run with one of the libraries in src/preload. */
#ifndef JUDGE_HOST_H
#define JUDGE_HOST_H

#include "judge/result.h"
#include "trace/scribe.h"

/* `ending` gets the program's exit status, or 128 and its signal, as in a shell. */

/* Fails, with the reason, if nothing could be recorded. In record.c. */
bool host_record(const strings_t *program, const settings_t *settings, scribe_t *scribe,
                 int *ending);

/* Runs it on a FLAVOUR_LIBRARY build, and then reports on stderr. In lodge.c. */
bool host_lodge(const strings_t *program, const allocator_t *allocator, const build_t *build,
                const settings_t *settings, int *ending);

/* ---- What those two have in common ---- */

/* Zeroed memory, which the program's processes map too. */
typedef struct {
    void *bytes;
    size_t size;
    int file;
} common_t;

bool common_open(common_t *common, size_t size);
void common_close(common_t *common);

bool host_run(const strings_t *program, const char *library, const common_t *common, int *ending);

#define WHY_NOT_PRELOADED                                                                          \
    "it is statically linked, set-user-ID, built for another word size, or has its own malloc"

#endif
