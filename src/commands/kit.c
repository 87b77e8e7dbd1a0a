/* mdriver handout, and mdriver package: the lab for students, and for a grading platform. */
#include "course/kit.h"
#include "commands/inputs.h"
#include "course/hidden.h"

static int write_kit(const request_t *request, bool (*write)(const kit_t *kit, const char *path))
{
    const settings_t *settings = &request->settings;
    suite_t suite = {0};
    bool done =
        (!request->arguments.count || fail("'%s' is not an option", request->arguments.items[0])) &&
        (settings->output || fail("say where to write, with -o")) &&
        load_suite(&suite, settings, &request->arguments) &&
        (write == kit_write_handout || hidden_add_traces(&suite, settings)) &&
        write(&(kit_t){&request->assignments, settings, &suite}, settings->output);

    suite_free(&suite);
    return done ? EXIT_VALID : EXIT_TROUBLE;
}

int command_handout(const request_t *request)
{
    return write_kit(request, kit_write_handout);
}

int command_package_gradescope(const request_t *request)
{
    return write_kit(request, kit_write_gradescope);
}

int command_package_autolab(const request_t *request)
{
    return write_kit(request, kit_write_autolab);
}
