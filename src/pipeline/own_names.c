/* Makes a list of our words, each followed by the file's, and replaces them. */
#include "pipeline/own_names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static void add_pair(strings_t *pairs, const char *ours, const char *theirs)
{
    strings_add(pairs, ours);
    strings_add(pairs, theirs);
}

static strings_t pairs_for(const build_t *build)
{
    static const char *const stems[] = {"malloc", "free", "realloc", "calloc"};
    strings_t sources = {0};
    strings_t pairs = {0};

    for (size_t i = 0; i < COUNT(stems) && !text_equal(build->prefix, "mm_"); i++) {
        strings_addf(&pairs, "mm_%s", stems[i]);
        strings_addf(&pairs, "%s%s", build->prefix, stems[i]);
    }
    if (build->memory & MEMORY_REGION) {
        add_pair(&pairs, "mm_init", "myinit");
        add_pair(&pairs, ", though mem_sbrk has refused it nothing", "");
        add_pair(&pairs, ", though the heap could have grown", "");
    }
    if (build->memory == MEMORY_MEM_MAP)
        add_pair(&pairs, "(void *)-1", "NULL");
    for (unsigned kind = 0; kind < MEMORY_KINDS; kind++)
        if (build->memory & ~(unsigned)MEMORY_REGION & 1U << kind)
            strings_add(&sources, MEMORY_NAMES[kind]);
    if (sources.count && !(build->memory & MEMORY_MEM_SBRK)) {
        char *source = strings_join(&sources, " or ");

        add_pair(&pairs, "mem_sbrk", source);
    }
    return pairs;
}

static void replace(char **text, const char *ours, const char *theirs)
{
    char *changed = NULL;
    const char *rest = *text;

    for (const char *found; (found = strstr(rest, ours)); rest = found + strlen(ours))
        text_append(&changed, "%.*s%s", (int)(found - rest), rest, theirs);
    text_append(&changed, "%s", rest);
    *text = changed;
}

static void reword(char **text, const strings_t *pairs)
{
    for (size_t i = 0; *text && i < pairs->count; i += 2)
        replace(text, pairs->items[i], pairs->items[i + 1]);
}

static void reword_all(strings_t *texts, const strings_t *pairs)
{
    for (size_t i = 0; i < texts->count; i++)
        reword(&texts->items[i], pairs);
}

static void reword_cause(cause_t *cause, const strings_t *pairs)
{
    reword(&cause->message, pairs);
    reword_all(&cause->stack, pairs);
}

void use_own_names(result_t *result)
{
    if (!result->build.worker || result->build.foreign)
        return;

    strings_t pairs = pairs_for(&result->build);

    reword(&result->story, &pairs);
    for (job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (it->verdict == VERDICT_RULE_VIOLATION && it->failure.op == BEFORE_JOB)
            continue; /* it is told which source it should have used */
        reword(&it->failure.message, &pairs);
        reword(&it->failure.detail, &pairs);
        reword(&it->failure.hint, &pairs);
        reword_all(&it->failure.stack, &pairs);
        reword_cause(&it->failure.cause, &pairs);
        for (size_t i = 0; i < it->warning_count; i++)
            reword_cause(&it->warnings[i].cause, &pairs);
    }
}
