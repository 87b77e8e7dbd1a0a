/* mdriver grade: a whole class. */
#include "commands/commands.h"

#include "grade/grade.h"

int command_grade(const request_t *request)
{
    settings_t graded = request->settings, *settings = &graded;
    suite_t suite;
    adapter_t adapter;

    graded.machine.is_for_grade = true;
    if (!graded.machine.memory) { /* as under a course file */
        graded.machine.memory = MEMORY_MEM_SBRK;
        strings_add(&graded.memory, "mem_sbrk");
    }
    if (settings->machine.adapter && !adapter_open(&adapter, settings->machine.adapter))
        return EXIT_TROUBLE;

    if (request->arguments.count != 1 || !settings->output) {
        fail("grade takes one folder of submissions, and -o for the results");
        return EXIT_TROUBLE;
    }
    if (!load_suite(&suite, settings, &(strings_t){0}) ||
        !grade_class(request->arguments.items[0], settings, &suite))
        return EXIT_TROUBLE;
    return EXIT_VALID;
}
