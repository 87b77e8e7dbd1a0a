#include "commands/inputs.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/guard.h"
#include "base/progress.h"
#include "judge/conformance.h"
#include "judge/judge.h"

/* A file that is not where the user said may be in one of the -t folders. */
static bool add_file(suite_t *suite, const char *name, const strings_t *folders)
{
    for (size_t i = 0; i < folders->count && access(name, F_OK) != 0; i++) {
        SCOPED char *path = path_join(folders->items[i], name);

        if (path_is_file(path))
            return suite_add(suite, path);
    }
    return suite_add(suite, name);
}

/* An operand is a trace. These two slips would otherwise be reported as bad ones. */
static bool is_no_slip(const char *operand, const strings_t *folders)
{
    if (text_ends(operand, ".c"))
        return fail("%s is not a trace; name an allocator with --mm", operand);
    if (!strpbrk(operand, "./") && !folders->count && access(operand, F_OK) != 0)
        return fail("%s is neither a command nor a trace; see `mdriver --help`", operand);
    return true;
}

bool load_suite(suite_t *suite, const settings_t *settings, const strings_t *paths)
{
    SCOPED_STRINGS strings_t all = {0};

    *suite = (suite_t){0};
    for (size_t i = 0; i < paths->count; i++)
        if (!is_no_slip(paths->items[i], &settings->folders))
            return false;
    strings_add_all(&all, settings->files.count ? &settings->files : &settings->folders);
    strings_add_all(&all, paths);
    if (!all.count && path_is_folder("traces"))
        strings_add(&all, "traces");
    if (!all.count)
        strings_addf(&all, "%s/traces", path_home());
    for (size_t i = 0; i < all.count; i++)
        if (!add_file(suite, all.items[i], &settings->folders))
            return false;
    for (size_t i = 0; i < suite->count; i++)
        if (!guard_input(suite->traces[i].path))
            return false;
    return suite_fits(suite, settings->heap);
}

int with_checked_allocator(const request_t *request, bool one_trace, int (*use)(result_t *result))
{
    const settings_t *settings = &request->settings;
    allocator_t allocator = {0};
    suite_t suite = {0};
    result_t result = {0};
    int status = EXIT_TROUBLE;

    if (settings->conformance)
        conformance_suite(&suite);
    if ((settings->conformance || load_suite(&suite, settings, &request->arguments)) &&
        (!one_trace || suite.count == 1 || fail("name one trace, with -f")) &&
        allocator_open(&allocator, settings->mm)) {
        result_start(&result, &allocator, settings, &suite);
        progress_begin("checking", suite.count);

        bool checked = judge_check(&result, (size_t)settings->jobs);

        progress_end();
        status = checked ? use(&result) : EXIT_TROUBLE;
    }
    result_free(&result);
    allocator_free(&allocator);
    suite_free(&suite);
    return status;
}
