/* What each submission leaves for the comparison. */
#include "course/similar.h"

#include "base/paths.h"
#include "course/results.h"

/* From the first block, so that a longer prologue hides nothing. */
static void add_placements(digest_t *digest, const job_result_t *trace)
{
    for (size_t op = 0; op < trace->placement_count; op++) {
        uint64_t offset = trace->placements[op] - trace->placements[0];

        if (trace->job.trace->ops[op].size)
            digest_add(digest, &offset, sizeof offset);
    }
}

fingerprint_t placements_of(const result_t *result)
{
    enum { FEWEST_OPS = 100 }; /* on fewer, any two allocators may agree */
    digest_t digest = digest_start();
    size_t ops = 0;

    for (size_t i = 0; i < result->count; i++) {
        if (result->jobs[i].verdict != VERDICT_VALID)
            continue;
        digest_add(&digest, &i, sizeof i);
        add_placements(&digest, &result->jobs[i]);
        ops += result->jobs[i].placement_count;
    }
    return ops < FEWEST_OPS ? (fingerprint_t){0} : digest_finish(digest);
}

bool lay_out_sources(const char *results, const allocator_t *allocator)
{
    char *folder = path_join(results, "source");
    strings_t names = {0};
    strings_t present = {0};

    for (size_t i = 0; i < allocator->core_files; i++) {
        const source_t *file = &allocator->sources.files[i];
        char *name = path_join("source", i == 0 ? "mm.c" : path_name(file->name));

        if (!file->own || strings_contain(&names, name))
            continue;
        strings_add(&names, name);
        if (!results_update(results, name, file->text, file->size))
            return false;
    }
    folder_list(folder, &present);
    for (size_t i = 0; i < present.count; i++) {
        char *name = path_join("source", present.items[i]);

        if (!strings_contain(&names, name) && !results_withdraw(results, name))
            return false;
    }
    return true;
}
