/* From a worker's code addresses to the allocator's own functions, files and lines. */
#include "judge/judge_private.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

frame_t frame_at(const allocator_t *allocator, const char *place)
{
    const char *folder = allocator->sources.folder;

    if (!place || !text_starts(place, folder) || !strchr(place, ':'))
        return (frame_t){0};

    const char *colon = strrchr(place, ':');
    long line = strtol(colon + 1, NULL, 10); /* "(discriminator 2)" may follow */

    if (line <= 0)
        return (frame_t){0};
    place += strlen(folder);
    while (text_starts(place, "/") || text_starts(place, "./"))
        place++;
    return (frame_t){.file = text_part(place, (size_t)(colon - place)), .line = (unsigned)line};
}

bool same_line(const frame_t *a, const frame_t *b)
{
    return a->file && b->file && a->line == b->line && text_equal(a->file, b->file);
}

void stack_add(call_stack_t *stack, frame_t frame)
{
    assert(frame.file && frame.function);
    for (const frame_t *it = stack->frames; it < stack->frames + stack->count; it++)
        if (same_line(it, &frame) && text_equal(it->function, frame.function))
            return;
    if (stack->count < FRAMES_KEPT)
        stack->frames[stack->count++] = frame;
}

static bool is_address(const strings_t *lines, size_t index)
{
    return index == lines->count || text_starts(lines->items[index], "0x");
}

/* addr2line prints each address, and then a function and a place for each of its frames. */
static void read_places(code_place_t *places, size_t count, const build_t *build,
                        const char *output)
{
    strings_t lines = {0};
    size_t next = 0;

    strings_split(&lines, output, "\n");
    for (code_place_t *it = places; it < places + count && next < lines.count; it++) {
        for (next++; next + 1 < lines.count && !is_address(&lines, next); next += 2) {
            frame_t frame = frame_at(build->allocator, lines.items[next + 1]);

            if (!frame.file || it->stack.count == FRAMES_KEPT)
                continue;
            frame.function = name_in_file(build, lines.items[next]);
            it->is_inlined[it->stack.count] = !is_address(&lines, next + 2);
            stack_add(&it->stack, frame);
        }
    }
}

code_place_t *locate_code(const build_t *build, const uint64_t *addresses, size_t count)
{
    code_place_t *places = allocate(count + 1, sizeof *places);
    strings_t command = {0};
    outcome_t outcome;

    assert(build->worker);
    if (count == 0) /* with no address, addr2line would wait for some on its input */
        return places;
    strings_split(&command, "addr2line --addresses --functions --inlines -e", " ");
    strings_add(&command, build->worker);
    for (size_t i = 0; i < count; i++)
        strings_addf(&command, "0x%" PRIx64, addresses[i]);
    if (!tool_run(&command, path_folder(build->worker), NULL, &outcome))
        return NULL;
    read_places(places, count, build, outcome.output);
    return places;
}

bool locate_stack(call_stack_t *stack, const build_t *build, const status_t *status)
{
    size_t count = (size_t)smaller_of(status->frame_count, MAX_FRAMES);
    const code_place_t *places = locate_code(build, status->frames, count);
    call_stack_t found = {0};

    if (!places)
        return false;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < places[i].stack.count; k++)
            stack_add(&found, places[i].stack.frames[k]);
    if (found.count)
        *stack = found;
    return true;
}
