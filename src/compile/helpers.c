/* Only the linker knows which helpers are needed, so these build the allocator to find out. */
#include "compile/helpers.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "compile/build.h"

/* Whether the build has a function or a variable that the file defines. */
static bool is_linked(const build_t *build, const sources_t *sources, const source_t *file)
{
    char *place = text_format("%s/%s:", sources->folder, file->name);
    char *dotted = text_format("%s/./%s:", sources->folder, file->name);

    for (size_t i = 0; i < build->symbols.count; i++) {
        const char *found = build->symbols.items[i].place;

        if (found && (text_starts(found, place) || text_starts(found, dotted)))
            return true;
    }
    return false;
}

/* In one file, two static variables of one name would become one without a word. */
static bool names_are_distinct(const allocator_t *allocator, const symbols_t *symbols)
{
    for (const symbol_t *a = symbols->items; a < symbols->items + symbols->count; a++) {
        if (!a->place || strchr(a->name, '.')) /* a function's own variable, such as count.0 */
            continue;
        for (const symbol_t *b = symbols->items; b < a; b++)
            if (b->place && text_equal(a->name, b->name) && !text_equal(a->place, b->place))
                return fail("%s cannot become one file: %s and %s both define %s; rename one",
                            allocator->name, path_name(b->place), path_name(a->place), a->name);
    }
    return true;
}

bool helpers_to_join(const allocator_t *allocator, const machine_t *machine, strings_t *names)
{
    const sources_t *sources = &allocator->sources;
    build_t build;

    if (sources->count == allocator->core_files)
        return true;

    bool done = build_worker(&build, allocator, machine, NATIVE_BITS, FLAVOUR_DEBUG);

    if (done && !build.worker)
        done = fail("%s does not compile, so the files that it needs are not known:\n%.600s",
                    allocator->name, build.messages);
    for (size_t i = allocator->core_files; done && i < sources->count; i++)
        if (text_ends(sources->files[i].name, ".c") &&
            is_linked(&build, sources, &sources->files[i]))
            strings_add(names, sources->files[i].name);
    if (done)
        done = names_are_distinct(allocator, &build.symbols);
    return done;
}

bool helpers_are_joined(const allocator_t *allocator, const machine_t *machine, char *joined)
{
    allocator_t whole = *allocator;
    size_t count = allocator->sources.count;
    source_t *files = allocate(count, sizeof *files);
    build_t build;

    memcpy(files, allocator->sources.files, count * sizeof *files);
    files[0].text = joined;
    files[0].size = strlen(joined);
    whole.sources.files = files;
    whole.core_files = count;

    bool done = build_worker(&build, &whole, machine, NATIVE_BITS, FLAVOUR_DEBUG);

    if (done && !build.worker)
        done = fail("%s and its helper files do not compile as one file:\n%.600s", allocator->name,
                    build.messages);
    return done;
}
