/* mdriver grade: a whole class. */
#include "commands/commands.h"

#include "grade/grade.h"

int command_grade(const request_t *request)
{
    const settings_t *settings = &request->settings;
    suite_t suite;

    if (request->arguments.count != 1 || !settings->output) {
        fail("grade takes one folder of submissions, and -o for the results");
        return EXIT_TROUBLE;
    }
    if (!load_suite(&suite, settings, &(strings_t){0}) ||
        !grade_class(request->arguments.items[0], settings, &suite))
        return EXIT_TROUBLE;
    return EXIT_VALID;
}
