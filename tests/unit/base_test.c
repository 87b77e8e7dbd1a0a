/* Tests of the helpers in src/base. */
#include <stdlib.h>
#include <unistd.h>

#include "base/base.h"
#include "unit.h"

TEST(sizes_take_binary_units_and_nothing_else)
{
    uint64_t size;

    CHECK(text_to_size("3k", &size) && size == 3072);
    CHECK(text_to_size("20 MiB", &size) && size == 20971520);
    CHECK(!text_to_size("-1", &size) && !text_to_size("1.5M", &size) && !text_to_size("M", &size));
    CHECK(!text_to_size("17179869184G", &size) && !text_to_size("1 ", &size));
}

TEST(defusing_keeps_every_script_and_no_control_code)
{
    char text[] = "a\033[2J\r\xc2\x9b\xe5\x88\x86\xe5\x88\n";

    CHECK_TEXT(text_defuse(text), "a?[2J???\xe5\x88\x86??\n");
}

TEST(an_output_appears_only_when_it_is_closed)
{
    output_t output;
    strings_t names = {0};

    CHECK(file_write("f", "old", 3) && output_open(&output, "f"));
    fputs("new", output.stream);
    output_discard(&output);

    char *text = file_read("f", 3, NULL);

    CHECK_TEXT(text, "old");
    CHECK(!file_read("f", 2, NULL));
    CHECK(folder_list(".", &names) && names.count == 1);
}

TEST(a_process_gets_its_arguments_untouched)
{
    outcome_t outcome;

    CHECK(process_run(&(launch_t){.argv = (char *[]){"printf", "%s|", "a b", "$(x)", NULL}},
                      &outcome));
    CHECK(outcome.succeeded);
    CHECK_TEXT(outcome.output, "a b|$(x)|");
    CHECK(!process_run(&(launch_t){.argv = (char *[]){"./absent", NULL}}, &outcome));
}
