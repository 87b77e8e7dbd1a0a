/* Turns the sites, addresses and accesses of a log into lines, variables and ops. */
#include "diagnose/diagnose_private.h"

#include <assert.h>
#include <stdlib.h>

static bool locate_sites(atlas_t *atlas)
{
    const site_t *sites = atlas->log->worker.shared.sites;
    uint64_t *codes = allocate(SITE_COUNT, sizeof *codes);
    size_t *numbers = allocate(SITE_COUNT, sizeof *numbers), count = 0;

    for (size_t site = 1; site < SITE_COUNT; site++) {
        numbers[count] = site;
        codes[count] = sites[site].code;
        if (codes[count])
            count++;
    }

    const code_place_t *places = locate_code(atlas->log->worker.plan.build, codes, count);

    atlas->places = allocate(SITE_COUNT, sizeof(code_place_t *));
    for (size_t i = 0; places && i < count; i++)
        atlas->places[numbers[i]] = &places[i];
    release(codes);
    release(numbers);
    return places != NULL;
}

/* Keeps the symbols of the worker that lie among the allocator's globals. */
bool atlas_list_variables(atlas_t *atlas, const char *worker, uint64_t start, uint64_t bytes)
{
    strings_t command = {0}, lines = {0};
    outcome_t outcome;

    strings_split(&command, "nm -P", " ");
    strings_add(&command, worker);
    if (!tool_run(&command, path_folder(worker), NULL, &outcome))
        return false;
    strings_split(&lines, outcome.output, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        strings_t fields = {0}; /* name, type, address and size */

        strings_split(&fields, lines.items[i], " ");
        if (fields.count != 4)
            continue;

        variable_t variable = {fields.items[0], strtoull(fields.items[2], NULL, 16),
                               strtoull(fields.items[3], NULL, 16)};

        if (variable.address - start >= bytes)
            continue;
        atlas->variables = grow(atlas->variables, atlas->variable_count, sizeof variable);
        atlas->variables[atlas->variable_count++] = variable;
    }
    return true;
}

bool atlas_open(atlas_t *atlas, const log_t *log)
{
    *atlas = (atlas_t){.log = log};
    return locate_sites(atlas) && atlas_list_variables(atlas, log->worker.plan.build->worker,
                                                       log->globals_start, log->globals_bytes);
}

call_stack_t stack_at(const atlas_t *atlas, size_t site)
{
    call_stack_t stack = {0};

    for (size_t depth = 0; site && depth < MAX_FRAMES; depth++) {
        const code_place_t *place = atlas->places[site % SITE_COUNT];

        for (size_t i = 0; place && i < place->stack.count; i++)
            stack_add(&stack, place->stack.frames[i]);
        site = frame_of(&atlas->log->worker.shared, site);
    }
    return stack;
}

spot_t spot_at(const atlas_t *atlas, uint64_t address)
{
    const worker_t *worker = &atlas->log->worker;

    if (is_near_heap(worker, address))
        return (spot_t){address, true, NULL, (int64_t)(address - worker->status.heap_start)};
    for (size_t i = 0; i < atlas->variable_count; i++) {
        const variable_t *it = &atlas->variables[i];

        if (address - it->address < it->size)
            return (spot_t){address, false, it->name, (int64_t)(address - it->address)};
    }
    return (spot_t){.address = address};
}

static frame_t line_of(const atlas_t *atlas, size_t access)
{
    assert(access < atlas->log->count);
    return stack_at(atlas, atlas->log->worker.shared.accesses[access].site).frames[0];
}

/* An init that does nothing is nowhere in the log. It has no file if it was not found. */
static frame_t frame_of_init(const atlas_t *atlas)
{
    const build_t *build = atlas->log->worker.plan.build;

    frame_t frame = {0};

    for (size_t i = 0; i < build->symbols.count; i++)
        if (text_starts(build->symbols.items[i].name, "mm_init_"))
            frame = frame_at(build->allocator, build->symbols.items[i].place);
    frame.function = name_in_file(build, "mm_init");
    return frame;
}

cause_t name_suspect(const atlas_t *atlas, const suspect_t *suspect)
{
    cause_t cause = {.kind = suspect->kind,
                     .breach = suspect->breach,
                     .op = suspect->op,
                     .stack = stack_at(atlas, suspect->site),
                     .deed = atlas->log->worker.shared.accesses[suspect->access].kind,
                     .word = spot_at(atlas, suspect->wrong.word.address),
                     .block = spot_at(atlas, suspect->block),
                     .other = spot_at(atlas, suspect->other),
                     .bytes = suspect->bytes,
                     .wanted = suspect->wanted};

    if (cause.stack.count == 0)
        return (cause_t){0};
    if (suspect->is_outermost)
        cause.stack = (call_stack_t){{cause.stack.frames[cause.stack.count - 1]}, 1};
    if (suspect->reader && suspect->reader != suspect->access)
        cause.other_line = line_of(atlas, suspect->reader);
    if (cause.kind == CAUSE_STALE_GLOBAL && !suspect->is_outermost && frame_of_init(atlas).file) {
        cause.other_line = cause.stack.frames[0];
        cause.stack = (call_stack_t){{frame_of_init(atlas)}, 1};
        cause.op = IN_INIT;
    }
    return cause;
}

witness_t name_witness(const atlas_t *atlas, const links_t *links, const sighting_t *sighting)
{
    witness_t witness = {.spot = spot_at(atlas, sighting->word.address),
                         .role = sighting->word.role,
                         .value = sighting->value};
    uint64_t target = sighting->value;
    bool is_link = witness.role == AS_LINK || witness.role == AS_HEAD || witness.role == AS_GLOBAL;

    if (target && is_link && links->are_offsets)
        target += atlas->log->heap_start;
    witness.target = spot_at(atlas, target);
    if (sighting->writer == THE_TRACE)
        witness.author = BY_PROGRAM;
    if (sighting->writer >= FIRST_ACCESS) {
        witness.author = BY_ALLOCATOR;
        witness.line = line_of(atlas, sighting->writer - FIRST_ACCESS);
        witness.op = log_op_of(atlas->log, sighting->writer - FIRST_ACCESS);
    }
    return witness;
}
