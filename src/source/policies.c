/* Finds an allocator's policy macros, and turns settings into definitions of them. */
#include "source/policies.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "settings/table.h"
#include "source/tokens.h"

/* "in-place" becomes IN_PLACE. */
static char *shouted(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    return text;
}

const char *find_define(const char *text, const char *name)
{
    char *code = source_code(text);

    for (const char *at = strchr(code, '#'); at; at = strchr(at, '#')) {
        at += 1 + strspn(at + 1, " \t");
        if (!text_starts(at, "define ") && !text_starts(at, "define\t"))
            continue;
        at += strlen("define");
        at += strspn(at, " \t");
        if (text_starts(at, name) && strchr(" \t\r\n", at[strlen(name)]))
            return text + (at - code);
    }
    return NULL;
}

/* What follows the name in the first definition of the policy's macro, or NULL. */
static const char *definition_of(const allocator_t *allocator, const setting_t *policy)
{
    char *macro = shouted(text_format("policy-%s", policy->name));

    for (size_t i = 0; i < allocator->core_files; i++) {
        const char *name = find_define(allocator->sources.files[i].text, macro);

        if (name)
            return name + strlen(macro) + strspn(name + strlen(macro), " \t");
    }
    return NULL;
}

/* Fails with the allocator's reason if it refuses the choice, such as "fit" or "order size". */
static bool check_not_refused(const allocator_t *allocator, const char *choice)
{
    char *macro = shouted(text_format("no-policy-%s", choice));
    char *space = strchr(macro, ' ');

    if (space)
        *space = '_';

    char *code = source_code(allocator->sources.files[0].text);
    const char *name = find_define(code, macro);

    if (!name)
        return true;

    const char *reason = name + strlen(macro);

    reason += strspn(reason, " \t\"");
    return fail("%s takes no --%s: %.*s", allocator->name, choice, (int)strcspn(reason, "\"\r\n"),
                reason);
}

bool policy_applies(const allocator_t *allocator, const setting_t *policy, const char *value)
{
    if (!check_not_refused(allocator, policy->name))
        return false;
    if (value) {
        char *choice = text_format("%s %s", policy->name, value);

        if (!check_not_refused(allocator, choice))
            return false;
    }
    if (definition_of(allocator, policy))
        return true;

    char *macro = shouted(text_format("policy-%s", policy->name));

    return fail("%s takes no --%s: its policy is fixed, with no %s macro to set", allocator->name,
                policy->name, macro);
}

char *policy_default(const allocator_t *allocator, const setting_t *policy)
{
    char *prefix = shouted(text_format("%s-", policy->name));
    const char *value = definition_of(allocator, policy);

    assert(value);
    if (text_starts(value, prefix))
        value += strlen(prefix);

    char *word = text_part(value, strcspn(value, " \t\r\n"));

    for (char *at = word; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return word;
}

bool allocator_tune(allocator_t *allocator, const settings_t *settings)
{
    strings_t *macros = &allocator->macros;

    for (const setting_t *policy = SETTINGS; policy < SETTINGS + SETTING_COUNT; policy++) {
        char *value = policy->type == TYPE_POLICY ? setting_show(policy, settings) : NULL;
        uint64_t bytes;

        if (!value)
            continue;
        if (!policy_applies(allocator, policy, value))
            return false;
        if (text_to_size(value, &bytes))
            strings_addf(macros, "policy-%s=%lu", policy->name, (unsigned long)bytes);
        else
            strings_addf(macros, "policy-%s=%s-%s", policy->name, policy->name, value);
        shouted(macros->items[macros->count - 1]);
    }
    strings_add_all(macros, &settings->tuning.defines);
    strings_add_all(&allocator->predefined, &settings->tuning.predefines);
    return true;
}
