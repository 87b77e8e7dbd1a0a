/* mdriver --list: the built-in allocators and their policies. */
#include <stdio.h>
#include <string.h>

#include "commands/commands.h"
#include "settings/table.h"
#include "source/policies.h"

/* Each built-in opens with "name.c - what it is", up to a colon or a full stop. */
static void print_title(const allocator_t *allocator)
{
    const char *dash = strstr(allocator->sources.files[0].text, " - ");
    const char *summary = dash ? dash + strlen(" - ") : "";
    const char *end = summary + strcspn(summary, ":.\n");

    while (*end == '.' && end[1] > ' ') /* as in a version */
        end += 1 + strcspn(end + 1, ":.\n");
    printf("%s: %.*s\n", allocator->name, (int)(end - summary), summary);
}

static void print_policy(const allocator_t *allocator, const setting_t *policy)
{
    strings_t values = {0};
    strings_t allowed = {0};

    if (policy->type != TYPE_POLICY || !policy_applies(allocator, policy, NULL))
        return;
    strings_split(&values, policy->argument, "|");
    for (size_t i = 0; i < values.count; i++)
        if (policy_applies(allocator, policy, values.items[i]))
            strings_add(&allowed, values.items[i]);

    char *choices = strings_join(&allowed, "|"), *usual = policy_default(allocator, policy);

    printf("    --%-9s %-26s (%s)\n", policy->name, choices, usual);
}

int command_list(void)
{
    strings_t names = allocator_built_ins(FAMILY_ALLOCATORS);

    if (names.count == 0)
        puts("A handout has no built-in allocators.");
    for (size_t i = 0; i < names.count; i++) {
        allocator_t allocator;

        if (!allocator_open(&allocator, names.items[i]))
            return EXIT_TROUBLE;
        print_title(&allocator);
        for (size_t k = 0; k < SETTING_COUNT; k++)
            print_policy(&allocator, &SETTINGS[k]);
    }
    return EXIT_VALID;
}
