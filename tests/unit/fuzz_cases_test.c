/* The fuzzers' seeds, and each input that once broke a parser. */
#include <stdlib.h>

#include "../fuzz/fuzz.h"
#include "base/base.h"
#include "unit.h"

static void replay_cases(const char *name, void (*target)(const char *text, size_t size))
{
    char *folder = text_format("%s/tests/fuzz/cases/%s", getenv("ROOT"), name);
    strings_t files = {0};

    CHECK(folder_list_files(folder, &files) && files.count > 0);
    for (size_t i = 0; i < files.count; i++) {
        size_t size;
        char *path = path_join(folder, files.items[i]), *text = file_read(path, BUFSIZ, &size);

        CHECK(text != NULL);
        target(text, size);
    }
}

TEST(the_fuzzers_cases_stay_sound)
{
    replay_cases("course", fuzz_course);
    replay_cases("import", fuzz_import);
    replay_cases("names", fuzz_names);
    replay_cases("trace", fuzz_trace);
}
