/* They are our own, so they are neither audited nor confined, and have no budget. */
#include "gradebook/built_ins.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/paths.h"
#include "measure/speed.h"
#include "pipeline/evaluate.h"

/* With the worked example, which is as public as they are. */
static strings_t names_to_open(void)
{
    char *example = path_join(path_home(), "mm.c");
    strings_t names = allocator_built_ins(FAMILY_ALLOCATORS);

    if (names.count && path_is_file(example))
        strings_add(&names, example);
    return names;
}

static bool open_by_short_name(allocator_t *allocator, const char *name)
{
    if (!allocator_open(allocator, name))
        return false;
    allocator->name = text_copy(path_name(name));
    return true;
}

bool built_ins_evaluate(built_ins_t *built_ins, const grading_t *grading, bool with_speed)
{
    const settings_t *settings = grading->settings;
    strings_t names = names_to_open();
    steps_t steps = {.measure = with_speed ? measure_speed : NULL,
                     .threads = (size_t)settings->threads};
    machine_t *machine = &built_ins->machine;
    bool done = true;

    *built_ins = (built_ins_t){settings->machine, allocate(names.count + 1, sizeof(allocator_t)),
                               allocate(names.count + 1, sizeof(result_t)), 0};
    machine->audited = machine->confined = machine->deep = false;
    machine->budget = machine->memory = 0;
    machine->max_globals = UINT64_MAX;
    if (machine->bits == BITS_AUTO)
        machine->bits = machine->prefers_32_bits ? BITS_AUTO : BITS_64;
    if (!with_speed)
        machine->meter = METER_TIME; /* the fast build */
    for (size_t i = 0; done && i < names.count; i++) {
        result_t *result = &built_ins->results[built_ins->count++];

        *result = result_start(&built_ins->allocators[i], machine, &settings->scoring);
        result->wants_placements = true;
        result_add_traces(result, grading->suite);
        done = open_by_short_name(&built_ins->allocators[i], names.items[i]) &&
               evaluate_one(result, &steps);
    }
    return done;
}

void built_ins_digest(digest_t *digest)
{
    strings_t names = names_to_open();

    for (size_t i = 0; i < names.count; i++) {
        allocator_t allocator;

        if (allocator_open(&allocator, names.items[i]))
            sources_digest(&allocator.sources, digest);
    }
}
