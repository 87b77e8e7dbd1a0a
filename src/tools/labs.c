/* The jobs of each lab: traces for malloc, workloads on so many cores, or a collector's. */
#include "tools/tools.h"

#include "shared/crew.h"

static void add_to_jobs(jobs_t *jobs, job_t job)
{
    jobs->items = grow(jobs->items, jobs->count, sizeof job);
    jobs->items[jobs->count++] = job;
}

static strings_t words_of_lists(const strings_t *lists)
{
    strings_t words = {0};

    for (size_t i = 0; i < lists->count; i++)
        strings_split(&words, lists->items[i], ", \t");
    return words;
}

/* A bit for each number of cores. */
static unsigned cores_asked_for(const settings_t *settings)
{
    strings_t words = words_of_lists(&settings->cores);
    unsigned bits = 0;

    for (size_t i = 0; i < words.count; i++)
        bits |= 1U << (words.items[i][0] - '0');
    return bits ? bits : 1 << 1 | 1 << 2 | 1 << 4 | 1 << 8;
}

/* Harm is sought on 4 cores, or else on the most that there are. `trace` may be NULL. */
static void add_crews(jobs_t *jobs, const settings_t *settings, const char *name,
                      const trace_t *trace)
{
    unsigned bits = cores_asked_for(settings);

    for (unsigned cores = 1; cores <= MOST_CORES; cores++) {
        if (!(bits >> cores & 1))
            continue;

        job_t job = job_of_crew(trace ? crew_replaying(trace, cores) : crew_generate(name, cores),
                                settings->machine.heap);

        job.seeks_harm = bits >> 4 & 1 ? cores == 4 : cores > 1 && bits >> cores == 1;
        add_to_jobs(jobs, job);
    }
}

static bool add_jobs_for_threads(jobs_t *jobs, const settings_t *settings, const suite_t *suite)
{
    enum { MOST_OPS = 2000000 };
    strings_t known = crew_workloads(), names = words_of_lists(&settings->gc.workloads);

    for (size_t i = 0; i < names.count; i++)
        if (!strings_contain(&known, names.items[i]))
            return fail("'%.40s' is not one of the workloads: %s", names.items[i],
                        strings_join(&known, ", "));
    for (size_t i = 0; i < known.count; i++)
        if (strings_contain(&names, known.items[i]) || (!names.count && !suite->count))
            add_crews(jobs, settings, known.items[i], NULL);
    for (const trace_t *it = suite->traces; it < suite->traces + suite->count; it++) {
        if (it->op_count > MOST_OPS)
            return fail("%s has over %s ops, the most that threads can replay", it->path,
                        text_count(MOST_OPS).text);
        add_crews(jobs, settings, NULL, it);
    }
    return true;
}

/* `heap` is as for gc's --heap, and is known to be a multiple or a size. */
static uint64_t heap_limit_for(const workload_t *workload, const char *heap)
{
    double factor = heap_factor_of(heap);
    uint64_t bytes = (uint64_t)(factor * (double)workload->peak_live_bytes);

    if (factor == 0)
        text_to_size(heap, &bytes);
    return bytes;
}

jobs_t jobs_of_workloads(const workloads_t *workloads, const char *heap)
{
    jobs_t jobs = {0};

    for (const workload_t *it = workloads->items; it < workloads->items + workloads->count; it++)
        add_to_jobs(&jobs, job_of_workload(it, heap_limit_for(it, heap)));
    return jobs;
}

strings_t built_ins_of_lab(lab_t lab)
{
    strings_t all = allocator_built_ins(lab == LAB_GC ? FAMILY_COLLECTORS : FAMILY_ALLOCATORS);
    strings_t names = {0};

    for (size_t i = 0; i < all.count; i++) {
        bool is_for_threads = text_matches(all.items[i], "one-lock class-locks thread-caches");

        if (is_for_threads == (lab == LAB_THREADS) || text_equal(all.items[i], "ptmalloc"))
            strings_add(&names, all.items[i]);
    }
    return names;
}

bool jobs_of_lab(jobs_t *jobs, const settings_t *settings, const suite_t *suite)
{
    strings_t names = words_of_lists(&settings->gc.workloads);
    workloads_t workloads;

    *jobs = (jobs_t){0};
    if (settings->machine.lab == LAB_THREADS)
        return add_jobs_for_threads(jobs, settings, suite);
    if (settings->machine.lab == LAB_MALLOC && names.count)
        return fail("--workload is for --lab threads or gc; this lab runs traces");
    if (settings->machine.lab == LAB_MALLOC) {
        for (size_t i = 0; i < suite->count; i++)
            add_to_jobs(jobs, job_of_trace(&suite->traces[i], settings->machine.heap));
        return true;
    }
    if (suite->count)
        return fail("a collector runs workloads, and no traces; see --workload");
    if (!workloads_make(&workloads, &names, settings->seed))
        return false;
    *jobs = jobs_of_workloads(&workloads, settings->gc.heap);
    return true;
}
