/*
 * mdriver.c - reads the command line and picks the command. The map of the rest is
 * docs/internals/architecture.md.
 */
#include <stdio.h>
#include <string.h>

#include "base/base.h"
#include "commands/commands.h"
#include "compile/compile.h"

/* clang-format off */
static const command_t COMMANDS[] = {
    {"", FOR_SCORE, command_score, "[OPTIONS] [TRACE|DIR ...]",
     "Score ./mm.c, by default on ./traces or else on the lab's own.", ""},
    {"steps", FOR_STEPS, command_steps, "[OPTIONS]",
     "Say what to write next, on the way from the starter to a good allocator.", ""},
    {"checker", FOR_STEPS, command_checker, "[OPTIONS]",
     "Damage the heap in several ways, and list which your mm_checkheap catches.", ""},
    {"profile", FOR_PROFILE, command_profile, "[OPTIONS] [TRACE|DIR ...]",
     "Say where a valid allocator's work and space go, and what each costs.", ""},
    {"compare", FOR_COMPARE, command_compare, "[OPTIONS] [TRACE|DIR ...]",
     "Rank allocators, or one under several settings. Most options take a,b,c.", ""},
    {"export", FOR_EXPORT, command_export, "NAME [POLICIES]",
     "Print a strategy as one standalone mm.c.", ""},
    {"adapter", FOR_ADAPTER, command_adapter, "FILE|DIR [-o FILE]",
     "Draft an adapter, for an allocator with another interface.", ""},
    {"shrink", FOR_SHRINK, command_shrink, "-f TRACE -o FILE [OPTIONS]",
     "Cut a failing trace to a small one that fails the same way.", ""},
    {"debug", FOR_DEBUG, command_debug, "-f TRACE [--with CMD] [OPTIONS]",
     "Open gdb, stopped at the op of the cause, or at the one that fails.", ""},
    {"view", FOR_VIEW, command_view, "-f TRACE -o FILE.html [OPTIONS]",
     "Draw the heap over time, as one web page. Most options take a,b.", "mm mm.c"},
    {"exec", FOR_EXEC, command_exec, "[OPTIONS] -- PROGRAM ...",
     "Run a real program with the allocator as its malloc.", "align 16 heap 2047M"},
    {"threads", FOR_THREADS, command_score, "[OPTIONS] [TRACE|DIR ...]",
     "Judge a thread-safe allocator on simulated cores.", "lab threads"},
    {"gc", FOR_GC, command_gc, "[OPTIONS]",
     "Judge and compare garbage collectors. Most options take a,b,c.", ""},
    {"trace gen", FOR_GEN, command_trace_gen, "SHAPE [OPTIONS]",
     "Make a seeded trace.", ""},
    {"trace record", FOR_RECORD, command_trace_record, "-o FILE [OPTIONS] -- PROGRAM ...",
     "Record a real program as a trace.", ""},
    {"trace import", FOR_IMPORT, command_trace_import, "LOG [OPTIONS]",
     "Make a trace from a log of mtrace, ltrace or valgrind --trace-malloc.", ""},
    {"trace stats", FOR_STATS, command_trace_stats, "[OPTIONS] [TRACE|DIR ...]",
     "Describe traces: ops, sizes, lifetimes and the best utilization.", ""},
    {"grade", FOR_GRADE, command_grade, "DIR -o OUT [OPTIONS]",
     "Grade a class: OUT/gradebook.csv, and a folder for each student.", "confine all audit yes time-budget " GRADE_BUDGET},
    {"handout", FOR_KIT, command_handout, "-o DIR [OPTIONS]",
     "Write a student's kit.", ""},
    {"package gradescope", FOR_KIT, command_package_gradescope, "-o FILE.zip [OPTIONS]",
     "Write an autograder for Gradescope.", ""},
    {"package autolab", FOR_KIT, command_package_autolab, "-o DIR [OPTIONS]",
     "Write an autograder for Autolab.", ""},
    {"package prairielearn", FOR_KIT, command_package_prairielearn, "-o DIR [OPTIONS]",
     "Write a question for PrairieLearn.", ""},
};
/* clang-format on */

/* Returns how many words after argv[0] spell the command's name, or 0. */
static int words_matched(const command_t *command, int argc, char **argv)
{
    strings_t words = {0};

    strings_split(&words, command->name, " ");
    for (size_t i = 0; i < words.count; i++)
        if ((int)i + 1 >= argc || !text_equal(words.items[i], argv[i + 1]))
            return 0;
    return (int)words.count;
}

/* Catches `mdriver trace`, which would otherwise be taken for a file's name. */
static bool check_whole_name(const char *word)
{
    char *prefix = text_format("%s ", word);
    strings_t names = {0};

    for (size_t i = 0; i < COUNT(COMMANDS); i++)
        if (text_starts(COMMANDS[i].name, prefix))
            strings_add(&names, COMMANDS[i].name + strlen(prefix));

    char *choices = strings_join(&names, ", ");

    if (choices)
        return fail("`mdriver %s` needs one of: %s", word, choices);
    return true;
}

/* The first help has only what a student uses. */
static void print_help(const command_t *command, bool wants_all)
{
    bool is_short = command == COMMANDS && !wants_all;
    unsigned left_out = is_handout() ? FOR_EXPORT | FOR_GC | FOR_GRADE | FOR_KIT : 0;

    if (is_short)
        left_out = ~(unsigned)(FOR_STEPS | FOR_PROFILE | FOR_COMPARE | FOR_SHRINK | FOR_DEBUG |
                               FOR_VIEW | FOR_GEN);
    printf("Usage: mdriver %s%s%s\n%s\n\n", command->name, *command->name ? " " : "",
           command->usage, command->help);
    options_print_help(command, is_short);
    if (command != COMMANDS)
        return;
    puts("\nOther commands, each with its own --help:");
    for (size_t i = 1; i < COUNT(COMMANDS); i++)
        if (!(COMMANDS[i].bit & left_out))
            printf("  %-*s%s\n", is_short ? 20 : 22, COMMANDS[i].name, COMMANDS[i].help);
    puts("\nExit status: 0, all valid. 1, an allocator failed or did not compile.\n"
         "2, bad usage, a bad trace or a fault of the machine.");
}

static int run(int argc, char **argv, request_t *request)
{
    const command_t *command = COMMANDS;
    int words = 0;

    for (size_t i = 1; i < COUNT(COMMANDS) && !words; i++) {
        words = words_matched(&COMMANDS[i], argc, argv);
        if (words)
            command = &COMMANDS[i];
    }
    if (!words && argc > 1 && !check_whole_name(argv[1]))
        return EXIT_TROUBLE;
    if (!options_read(command, argc - words, argv + words, request))
        return EXIT_TROUBLE;
    if (request->settings.help)
        print_help(command, text_equal(request->settings.help, "all"));
    else if (request->settings.version)
        puts("mdriver " VERSION);
    else if (request->settings.list)
        return command_list();
    else if (!outputs_are_safe(command, request))
        return EXIT_TROUBLE;
    else
        return command->run(request);
    return EXIT_VALID;
}

int main(int argc, char **argv)
{
    request_t request = {0};

    cleanup_on_signals();

    int status = run(argc, argv, &request);

    progress_end();
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != EXIT_TROUBLE) {
        fail_errno("cannot write the output");
        status = EXIT_TROUBLE;
    }
    if (status == EXIT_TROUBLE)
        print_line(stderr, "mdriver: %s", fail_message());
    return status % EXIT_OF_PROGRAM;
}
