/* Parses the command line with getopt_long, and prints the options for --help. */
#include "commands/commands.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/base.h"
#include "compile/compile.h"
#include "settings/settings.h"

/* What getopt_long returns for SETTINGS[0]; for the others it counts up from here. */
enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 28, HELP_WIDTH = 100 };
enum { FOR_LISTS = FOR_COMPARE | FOR_VIEW | FOR_GC };

/* The commands that someone runs on their own folder. */
enum {
    FOR_FOLDERS = FOR_SCORE | FOR_PROFILE | FOR_COMPARE | FOR_SHRINK | FOR_DEBUG | FOR_VIEW |
                  FOR_STATS | FOR_EXPORT
};

static int code_of(const setting_t *setting)
{
    return setting->letter ? setting->letter : FIRST_LONG_CODE + (int)(setting - SETTINGS);
}

static bool is_optional(const setting_t *setting)
{
    return setting->argument && *setting->argument == '[';
}

static const setting_t *setting_with(int code)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (code_of(&SETTINGS[i]) == code)
            return &SETTINGS[i];
    return NULL;
}

/* Says why getopt_long did not accept `word`. */
static bool refuse(const command_t *command, int code, const char *word)
{
    char *name = text_format("mdriver%s%s", *command->name ? " " : "", command->name);
    const setting_t *setting = setting_with(optopt);

    if (code == ':' && setting)
        return fail("%s needs a value: %s", word, setting->argument);
    if (setting && setting->commands & command->bit)
        return fail("--%s takes no value", setting->name);
    if (optopt)
        return fail("-%c is not an option of `%s`; try `%s --help`", optopt, name, name);
    return fail("%s is not an option of `%s`; try `%s --help`", word, name, name);
}

/* A command that takes comma lists reads the values itself, so here only its flags count. */
static bool make_settings(const command_t *command, request_t *request)
{
    assignments_t flags = {0};

    if (!(command->bit & FOR_LISTS))
        return settings_make(&request->settings, &request->assignments);
    for (size_t i = 0; i < request->assignments.count; i++)
        if (request->assignments.items[i].setting->type == TYPE_FLAG ||
            request->assignments.items[i].setting == setting_named("help"))
            assignments_add(&flags, request->assignments.items[i].setting,
                            request->assignments.items[i].value);

    return settings_make(&request->settings, &flags);
}

static void add_defaults(const command_t *command, assignments_t *list)
{
    strings_t words = {0};

    strings_split(&words, command->defaults, " ");
    for (size_t i = 0; i < words.count; i += 2)
        if (!assignments_find(list, setting_named(words.items[i])))
            assignments_add(list, setting_named(words.items[i]), words.items[i + 1]);
}

/* These answer the same in any folder, so a broken course file must not stop them. */
static bool only_asks(const assignments_t *typed)
{
    return assignments_find(typed, setting_named("help")) ||
           assignments_find(typed, setting_named("version")) ||
           assignments_find(typed, setting_named("list"));
}

static int argument_kind(const setting_t *setting)
{
    if (!setting->argument)
        return no_argument;
    return is_optional(setting) ? optional_argument : required_argument;
}

/* CMU's driver has -v LEVEL and -vLEVEL, where the 2002 one has a plain -v. */
static void spell_out_levels(int argc, char **argv)
{
    static char levels[][sizeof "--verbose"] = {"--quiet", "--table", "--verbose"};

    for (int i = 1; i < argc && !text_equal(argv[i], "--"); i++) {
        if (text_matches(argv[i], "-v[012]"))
            argv[i] = levels[argv[i][2] - '0'];
        else if (text_equal(argv[i - 1], "-v") && text_matches(argv[i], "[012]") &&
                 access(argv[i], F_OK) != 0)
            argv[i] = levels[argv[i][0] - '0'];
    }
}

/* Sorts the words into assignments and arguments. `options` and `letters` are for getopt_long. */
static bool read_words(const command_t *command, int argc, char **argv,
                       const struct option *options, const char *letters, request_t *request)
{
    for (;;) {
        int code = getopt_long(argc, argv, letters, options, NULL);
        const setting_t *setting = setting_with(code);

        if (code == -1 && optind < argc && text_equal(argv[optind], "-") &&
            !text_equal(argv[optind - 1], "--")) {
            strings_add(&request->arguments, argv[optind++]); /* musl stops there */
            continue;
        }
        if (code == -1)
            break;
        if (code == 1)
            strings_add(&request->arguments, optarg);
        else if (!setting)
            return refuse(command, code, argv[optind - 1]);
        else if (setting->argument && optarg)
            assignments_add(&request->assignments, setting, optarg);
        else
            assignments_add(&request->assignments, setting, "yes");
    }
    while (optind < argc)
        strings_add(&request->arguments, argv[optind++]);
    return true;
}

bool options_read(const command_t *command, int argc, char **argv, request_t *request)
{
    struct option *options = allocate(SETTING_COUNT + 1, sizeof *options);
    char *letters = text_copy("-:"); /* arguments come in order, and errors are ours */
    size_t count = 0;

    *request = (request_t){0};
    for (const setting_t *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (!(setting->commands & command->bit))
            continue;
        options[count++] =
            (struct option){setting->name, argument_kind(setting), NULL, code_of(setting)};
        if (setting->letter)
            text_append(&letters, "%c%s", setting->letter,
                        argument_kind(setting) == required_argument ? ":" : "");
    }

    if (command->bit == FOR_SCORE)
        spell_out_levels(argc, argv);

    bool read = read_words(command, argc, argv, options, letters, request);

    if (!read)
        return false;

    bool own_traces = request->arguments.count && !(command->bit & (FOR_GRADE | FOR_KIT));

    if (!only_asks(&request->assignments) &&
        !course_apply(&request->assignments, command->bit, own_traces))
        return false;
    if (!only_asks(&request->assignments) && command->bit & FOR_FOLDERS &&
        !folder_apply(&request->assignments, command->bit, own_traces))
        return false;
    add_defaults(command, &request->assignments);
    return make_settings(command, request);
}

static char *help_with_default(const setting_t *setting, const settings_t *usual)
{
    char *value = NULL;
    uint64_t bytes;

    if (setting->argument && setting != setting_named("gc"))
        value = setting_show(setting, usual);
    if (!value || text_equal(value, "0"))
        return text_copy(setting->help);
    if (setting->type == TYPE_SIZE && text_to_number(value, &bytes))
        return text_format("%s (%s)", setting->help, text_size(bytes).text);
    return text_format("%s (%s)", setting->help, value);
}

static void print_option(const setting_t *setting, const settings_t *usual)
{
    char *help = help_with_default(setting, usual);
    strings_t words = {0};
    int column;

    if (setting->letter)
        column = printf("  -%c, ", setting->letter);
    else
        column = printf("      ");
    column += printf("--%s%s%s", setting->name, is_optional(setting) ? "" : " ",
                     setting->argument ? setting->argument : "");
    strings_split(&words, help, " ");
    for (size_t i = 0; i < words.count; i++) {
        if (column + (int)strlen(words.items[i]) >= HELP_WIDTH || (!i && column > HELP_COLUMN)) {
            putchar('\n');
            column = 0;
        }
        if (column < HELP_COLUMN)
            column += printf("%*s", HELP_COLUMN - column, "");
        column += printf(" %s", words.items[i]);
    }
    putchar('\n');
}

/* A handout's help leaves out what only the built-in allocators have. */
static bool is_on_offer(const setting_t *setting)
{
    return !is_handout() || setting->type != TYPE_POLICY;
}

/* What a student uses. */
#define EVERYDAY "mm file traces check-file deep verbose explain define help"

void options_print_help(const command_t *command, bool is_short)
{
    assignments_t defaults = {0};
    settings_t usual;

    add_defaults(command, &defaults);
    settings_make(&usual, &defaults);
    puts("Options, with their defaults:");
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (SETTINGS[i].commands & command->bit && is_on_offer(&SETTINGS[i]) &&
            (!is_short || text_matches(SETTINGS[i].name, EVERYDAY)))
            print_option(&SETTINGS[i], &usual);
}
