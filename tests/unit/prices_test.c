/* Tests of the prices of library calls. */
#include "compile/compile.h"

#include "base/base.h"
#include "unit.h"

TEST(a_function_has_one_price_however_glibc_spells_it)
{
    static const char *const spellings[][2] = {
        {"strtol", "__isoc23_strtol"}, {"sscanf", "__isoc99_sscanf"},
        {"sscanf", "__isoc23_sscanf"}, {"putc", "_IO_putc"},
        {"getc", "_IO_getc"},          {"putc", "__overflow"},
        {"getc", "__uflow"},           {"log", "__log_finite"},
        {"printf", "__printf_chk"},    {"fwrite", "fwrite_unlocked"},
        {"fopen", "fopen64"},          {"clock_gettime", "__clock_gettime64"}};

    for (size_t i = 0; i < COUNT(spellings); i++) {
        const price_t *price = price_of(spellings[i][0]);

        CHECK(price && price->per_call > 0);
        CHECK(price_of(spellings[i][1]) && price_of(spellings[i][1])->per_call == price->per_call);
    }
}

TEST(no_spelling_gives_a_price_to_what_takes_memory)
{
    static const char *const names[] = {"mmap64",         "__asprintf_chk", "__libc_malloc",
                                        "_IO_getline",    "__strdup",       "work_done",
                                        "metered_memcpy", "__fix; ret",     "_ZGVbN2vvv_sincos"};

    for (size_t i = 0; i < COUNT(names); i++)
        CHECK(!price_of(names[i]));
}
