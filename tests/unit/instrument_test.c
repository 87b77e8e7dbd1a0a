/* Tests of what the work meter accepts as assembly. A C file can smuggle in any of these lines. */
#include "compile/compile_private.h"

#include "unit.h"

static bool is_accepted(const char *lines)
{
    return instrument(text_format(".text\n.type f, %%function\nf:\n%s\n\tret\n", lines), 64) !=
           NULL;
}

TEST(instrument_refuses_what_could_hide_code_from_the_meter)
{
    static const char *const refused[] = {
        "\tnop; nop",
        "/* a comment that hides a hook",
        "\t.byte 0x90",
        "\t.macro ret",
        "\t.set g, f+7",
        "\t.set g, 0x401000",
        "\t.set g, .",
        "\t.text 1",
        "\t.section mine,\"ax\"",
        "\t.section mine,\"6\"",
        "\t.section \"lab\\155eter_landings\",\"a\"",
        "\t.section .comment\ng:",
        "\t.section .init_array,\"aw\"\n\t.quad f+7\n\t.text",
        "\t.data\n\tnop\n\t.text",
        "\t.data\n\t.string \"never ends\n\t.text",
        "g: nop",
    };

    CHECK(is_accepted("\tnop\n\t.data\ng:\n\t.string \"a;b\\\"/*\"\n\t.text\n\t.set h, f"));
    for (size_t i = 0; i < COUNT(refused); i++)
        CHECK(!is_accepted(refused[i]));
}

TEST(instrument_refuses_instructions_that_no_hook_would_see)
{
#if defined(__x86_64__) || defined(__i386__)
    static const char *const refused[] = {"syscall",
                                          "int $0x80",
                                          "rdtsc",
                                          "rep",
                                          "std",
                                          "jmp f+7",
                                          "jmp 0x401000",
                                          "mov %rax, %fs:8",
                                          "addr32 stosb",
                                          "bts %rax, (%rbx)",
                                          "xsave (%rax)",
                                          "mov %rax, %RSP",
                                          "rep notrack ret",
                                          "fs movsb",
                                          "mov %rax, %rsP",
                                          "repnz scasb",
                                          "maskmovdqu %xmm0, %xmm1"};

    CHECK(is_accepted("\tmov %rax, 8(%rbx,%rcx,4)\n\trep;stosq\n\tjmp f"));
#else
    static const char *const refused[] = {"svc 0",      "b f+8",       "dc zva, x0",
                                          "mov SP, x0", "mov x14, x0", "ret x1"};

    CHECK(is_accepted("\tstr x0, [x1, x2, lsl 3]\n\tb f"));
#endif
    for (size_t i = 0; i < COUNT(refused); i++)
        CHECK(!is_accepted(text_format("\t%s", refused[i])));
}
