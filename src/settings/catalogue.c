/* Every setting, and its default. */
#include "settings/settings_private.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "config.h"

const machine_t DEFAULT_MACHINE = {
    .align = ALIGNMENT,
    .heap = MAX_HEAP,
    .max_globals = LAB_MAX_GLOBALS,
    .seconds = LAB_TRACE_SECONDS,
    .call_ms = LAB_CALL_MS,
    .cc = BUILD_CC,
};

settings_t default_settings(void)
{
    return (settings_t){
        .mm = "mm.c",
        .machine = DEFAULT_MACHINE,
        .scoring.reference = "libc",
        .scoring.work_per_op = LAB_WORK_PER_OP,
        .scoring.utilization_points = LAB_UTIL_POINTS,
        .scoring.performance_points = 100,
        .course.problem = "Autograded Score",
        .gc.heap = "3x",
        .seed = 1,
    };
}

/* ---- What a row accepts, beyond its type ---- */

static bool is_definition(const char *value)
{
    const char *end = value;

    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (end == value || isdigit((unsigned char)*value) || (*end && *end != '=') ||
        strchr(value, '\n'))
        return fail("'%s' is not NAME or NAME=VALUE", value);
    if (text_starts(value, "ALIGNMENT=") || text_starts(value, "LAB_"))
        return fail("'%s' is the driver's to set; see --align and --heap", value);
    return true;
}

static bool is_alignment(const char *value)
{
    if (!text_matches(value, "1 2 4 8 16 32 64"))
        return fail("'%s' is not a power of two from 1 to 64", value);
    return true;
}

static bool is_help_topic(const char *value)
{
    return text_matches(value, "yes all") || fail("'%s' is not `all`", value);
}

static bool is_op_number(const char *value)
{
    uint64_t number;

    if (text_equal(value, "yes"))
        return true;
    if (!text_to_number(value, &number) || number == 0)
        return fail("'%s' is not an op's number, counted from 1", value);
    return true;
}

static bool is_utilization_range(const char *value)
{
    scale_t range;

    if (!scale_read(value, &range))
        return false;
    if (range.high > 1)
        return fail("'%s' goes above 1; write 0.6:0.9, or 60%%:90%%", value);
    return true;
}

static bool is_speed_range(const char *value)
{
    scale_t range;

    if (!scale_read(value, &range))
        return false;
    if (range.low <= 0)
        return fail("in '%s', LO must be above 0: the scale is logarithmic", value);
    return true;
}

static bool is_memory(const char *value)
{
    unsigned sources = 0;

    return memory_read(value, &sources);
}

static bool is_cores(const char *value)
{
    strings_t words = {0};

    strings_split(&words, value, ", \t");
    for (size_t i = 0; i < words.count; i++)
        if (!text_matches(words.items[i], "[1-8]"))
            return fail("'%s' is not a number from 1 to 8", words.items[i]);
    return true;
}

static bool is_gc_heap(const char *value)
{
    uint64_t bytes;

    if (heap_factor_of(value) > 0)
        return true;
    if (!text_to_size(value, &bytes) || bytes == 0 || bytes > UINT64_C(2) << 30)
        return fail("'%s' is not a size up to 2G, nor a multiple from 1x to 64x", value);
    return true;
}

/* ---- The rows, in the order of --help ---- */

#define FLAG(field) TYPE_FLAG, offsetof(settings_t, field), NULL
#define NUMBER(field, argument) TYPE_NUMBER, offsetof(settings_t, field), argument
#define SIZE(field) TYPE_SIZE, offsetof(settings_t, field), "SIZE"
#define CHOICE(field, choices) TYPE_CHOICE, offsetof(settings_t, field), choices
#define TEXT(field, argument) TYPE_TEXT, offsetof(settings_t, field), argument
#define LIST(field, argument) TYPE_LIST, offsetof(settings_t, field), argument
#define POLICY(field, choices) TYPE_POLICY, offsetof(settings_t, field), choices

#define FOR_SCORES (FOR_SCORE | FOR_COMPARE) /* the commands that score an allocator, */
#define FOR_POINTS (FOR_SCORES | FOR_PROFILE | FOR_THREADS) /* that use the formula, */
#define FOR_RUNS (FOR_POINTS | FOR_SHRINK | FOR_DEBUG | FOR_VIEW | FOR_STEPS) /* that run one, */
#define FOR_BUILDS (FOR_RUNS | FOR_EXPORT | FOR_EXEC) /* and that set its macros */
#define FOR_CLASS (FOR_GRADE | FOR_KIT | FOR_COURSE)  /* where a course is set up */
#define FOR_LABS (FOR_SCORES | FOR_DEBUG | FOR_CLASS) /* what works for any of the three */
#define FOR_ALL (~(unsigned)FOR_COURSE)

/* clang-format off */
const setting_t SETTINGS[] = {
    {"mm", 0, TEXT(mm, "NAME|FILE|DIR"), FOR_RUNS | FOR_EXEC,
     .help = "a C file, a folder that holds mm.c, or a name that --list shows; for speed only, libc or a shared library"},
    {"lab", 0, CHOICE(machine.lab, "malloc|threads|gc"), FOR_LABS, .graded = true,
     .help = "which lab the file is for"},
    {"adapter", 0, TEXT(machine.adapter, "FILE"), FOR_RUNS | FOR_EXEC | FOR_CLASS, .graded = true,
     .help = "C that defines mm_malloc and its kin by the file's own functions; see `mdriver adapter`"},
    {"define", 0, LIST(tuning.defines, "K=V"), FOR_BUILDS | FOR_GC | FOR_CLASS, .graded = true, .accepts = is_definition,
     .help = "set a macro in the allocator, over its own #define; repeatable"},
    {"predefine", 0, LIST(tuning.predefines, "K=V"), FOR_RUNS | FOR_CLASS, .graded = true,
     .help = "the same, but as a compiler's -D does it: the allocator's own #define wins"},
    {"fit", 0, POLICY(tuning.fit, "first|next|best|worst"), FOR_BUILDS, .graded = true,
     .help = "which free block a request takes"},
    {"order", 0, POLICY(tuning.order, "lifo|fifo|address|size"), FOR_BUILDS, .graded = true,
     .help = "where in its list a free block goes"},
    {"coalesce", 0, POLICY(tuning.coalesce, "immediate|deferred|never"), FOR_BUILDS, .graded = true,
     .help = "when free neighbours merge; deferred is when a search fails"},
    {"split", 0, POLICY(tuning.split, "BYTES|never"), FOR_BUILDS, .graded = true, .most = 1 << 30,
     .help = "the smallest remainder worth keeping"},
    {"footers", 0, POLICY(tuning.footers, "all|free"), FOR_BUILDS, .graded = true,
     .help = "which blocks have a footer"},
    {"grow", 0, POLICY(tuning.grow, "BYTES"), FOR_BUILDS, .graded = true, .most = 1 << 30,
     .help = "the least that the heap grows by"},
    {"realloc", 0, POLICY(tuning.realloc, "copy|in-place"), FOR_BUILDS, .graded = true,
     .help = "whether realloc tries to leave a block where it is"},
    {"list", 0, FLAG(list), FOR_SCORE,
     .help = "list the built-in allocators, with their policies and defaults"},

    {"file", 'f', LIST(traces.files, "FILE"), FOR_RUNS | FOR_STATS | FOR_CLASS,
     .help = "run this trace; repeatable"},
    {"traces", 't', LIST(traces.folders, "DIR"), FOR_RUNS | FOR_STATS | FOR_CLASS,
     .help = "run the traces in this folder; with -f, where to look for them"},
    {"check-file", 'c', LIST(traces.checked_files, "FILE"), FOR_SCORE,
     .help = "the same as --check -f FILE"},
    {"check", 0, FLAG(scoring.check), FOR_SCORES, .graded = true,
     .help = "validity and utilization only: no timing, no score"},
    {"compile", 0, FLAG(compile_only), FOR_SCORE,
     .help = "only compile the allocator, and show what the compiler says"},
    {"conformance", 0, FLAG(conformance), FOR_SCORE,
     .help = "instead of traces, try NULL, zero, huge sizes and a full heap"},
    {"deep", 'D', FLAG(machine.deep), FOR_RUNS | FOR_CLASS, .graded = true,
     .help = "call mm_checkheap or mm_check, and check every payload after every op"},
    {"debug-level", 'd', NUMBER(debug_level, "0|1|2"), FOR_SCORE, .most = 2,
     .help = "as in CMU's driver: 2 is -D, and the others change nothing"},

    {"align", 0, NUMBER(machine.align, "BYTES"), FOR_BUILDS | FOR_STATS | FOR_CLASS, .graded = true,
     .typed_only = FOR_EXEC,
     .least = 1, .most = 64, .accepts = is_alignment, .help = "the alignment that payloads must have: 1, 2, 4, 8, 16, 32 or 64"},
    {"heap", 0, SIZE(machine.heap), FOR_BUILDS | FOR_CLASS, .graded = true, .typed_only = FOR_EXEC,
     .least = 1, .most = UINT64_C(1) << 40, .help = "the most memory that an allocator may have"},
    {"bits", 0, CHOICE(machine.bits, "auto|32|64"), FOR_RUNS | FOR_CLASS, .graded = true,
     .help = "the size of a pointer; auto tries 32 if 64 fails"},
    {"memory", 0, LIST(memory, "SOURCES"), FOR_RUNS | FOR_EXEC | FOR_CLASS, .graded = true, .accepts = is_memory,
     .help = "where memory may come from: mem_sbrk, mem_map, sbrk, mmap or region; in a course, by default only the first"},
    {"bounds", 0, CHOICE(machine.bounds, "strict|lenient"), FOR_RUNS | FOR_CLASS, .graded = true,
     .help = "whether touching memory just outside the heap is a failure, or a warning"},
    {"without-realloc", 0, FLAG(machine.without_realloc), FOR_RUNS | FOR_CLASS, .graded = true,
     .help = "do each realloc as a malloc, a copy and a free"},
    {"poison", 0, FLAG(machine.poison), FOR_RUNS | FOR_GC | FOR_EXEC | FOR_CLASS, .graded = true,
     .help = "fill fresh heap memory with junk instead of zeros"},
    {"seconds", 's', NUMBER(machine.seconds, "SECS"), FOR_RUNS | FOR_GC | FOR_CLASS, .graded = true, .most = 86400,
     .help = "CPU time for one replay of one trace; 0 is no limit"},
    {"time-budget", 0, NUMBER(machine.budget, "SECS"), FOR_SCORES | FOR_THREADS | FOR_CLASS, .graded = true, .most = 86400,
     .help = "CPU time for all the traces together; 0 is no limit"},
    {"call-limit", 0, NUMBER(machine.call_ms, "MS"), FOR_RUNS | FOR_GC | FOR_CLASS, .graded = true,
     .least = 100, .most = 86400000, .help = "CPU time after which one call is a hang"},
    {"max-globals", 0, SIZE(machine.max_globals), FOR_RUNS | FOR_GC | FOR_CLASS, .graded = true, .most = UINT64_MAX,
     .typed_only = FOR_GC, .help = "the most writable global data that an allocator may have"},
    {"cc", 0, TEXT(machine.cc, "PROGRAM"), FOR_BUILDS | FOR_GC | FOR_RECORD | FOR_CLASS, .graded = true,
     .help = "the compiler for allocators"},
    {"sanitize", 0, FLAG(machine.sanitize), FOR_RUNS | FOR_GC, .graded = true,
     .help = "compile the allocator with the address and undefined-behaviour sanitizers"},

    {"cores", 0, LIST(cores, "N,N"), FOR_THREADS | FOR_LABS, .graded = true, .accepts = is_cores,
     .help = "for threads: the numbers of simulated cores, up to 8; by default 1,2,4,8"},
    {"races", 0, CHOICE(machine.races, "warn|fail"), FOR_THREADS | FOR_LABS, .graded = true,
     .help = "for threads: what a data race is, if no harm comes of it"},
    {"gc", 0, TEXT(gc.collector, "NAME|FILE"), FOR_GC,
     .help = "refcount, mark-sweep, copying, generational, or a C file"},
    {"workload", 0, LIST(gc.workloads, "NAME"), FOR_GC | FOR_THREADS | FOR_LABS, .graded = true,
     .help = "for threads: private, handoff or server. For gc: trees, list, cache, cycles, old-to-young or mutation. By default all"},
    {"heap", 0, TEXT(gc.heap, "SIZE|Nx"), FOR_GC, .swept = true, .accepts = is_gc_heap,
     .help = "the heap's limit: a size, or a multiple of the workload's live bytes"},
    {"ratio", 0, POLICY(tuning.ratio, "N"), FOR_GC, .swept = true, .least = 1, .most = 1000,
     .help = "eden's size, in survivor spaces"},
    {"age", 0, POLICY(tuning.age, "N"), FOR_GC, .swept = true, .least = 1, .most = 1000,
     .help = "the collections that an object survives to be promoted"},

    {"preset", 0, CHOICE(scoring.preset, "lab|csapp|cmu"), FOR_RUNS | FOR_EXPORT | FOR_STATS | FOR_CLASS, .graded = true,
     .help = "the formula and machine of this lab, the 2002 one, or CMU's"},
    {"reference", 0, TEXT(scoring.reference, "NAME|FILE|KOPS"), FOR_POINTS | FOR_CLASS, .graded = true,
     .help = "the allocator, or thousands of ops a second, that speed is measured against"},
    {"meter", 0, CHOICE(machine.meter, "time|work"), FOR_POINTS | FOR_CLASS, .graded = true,
     .help = "measure speed by the clock, or by a count that repeats exactly"},
    {"work-per-op", 0, NUMBER(scoring.work_per_op, "N"), FOR_POINTS | FOR_CLASS, .graded = true,
     .least = 1, .most = 1000000, .help = "the work that stands for libc's speed"},
    {"utilization-points", 0, NUMBER(scoring.utilization_points, "N"), FOR_POINTS | FOR_CLASS,
     .graded = true, .rescores = true, .most = 100, .help = "of the perf index's 100; speed earns the rest"},
    {"utilization-range", 0, TEXT(scoring.utilization_range, "LO:HI"), FOR_POINTS | FOR_CLASS,
     .graded = true, .rescores = true, .accepts = is_utilization_range,
     .help = "the utilization that earns nothing, and everything; below LO, speed earns nothing too"},
    {"speed-range", 0, TEXT(scoring.speed_range, "LO:HI"), FOR_POINTS | FOR_CLASS,
     .graded = true, .rescores = true, .accepts = is_speed_range,
     .help = "the same for speed over the reference's, on a logarithmic scale"},
    {"on-failure", 0, CHOICE(scoring.on_failure, "zero|partial"), FOR_SCORES | FOR_THREADS | FOR_CLASS,
     .graded = true, .rescores = true,
     .help = "whether a failed trace costs the whole perf index, or only its own share"},

    {"course", 0, TEXT(course.file, "FILE"), FOR_BUILDS | FOR_GC | FOR_STATS | FOR_RECORD | FOR_GRADE | FOR_KIT,
     .help = "read settings from this file; by default ./course.conf, if there is one"},
    {"correctness-points", 0, NUMBER(scoring.correctness_points, "N"), FOR_POINTS | FOR_CLASS,
     .graded = true, .rescores = true, .most = 1000000, .help = "the grade for passing every trace"},
    {"performance-points", 0, NUMBER(scoring.performance_points, "N"), FOR_POINTS | FOR_CLASS,
     .graded = true, .rescores = true, .most = 1000000, .help = "the grade for a perf index of 100"},
    {"checker-points", 0, NUMBER(scoring.checker_points, "N"), FOR_SCORE | FOR_CLASS,
     .graded = true, .rescores = true, .most = 1000000, .help = "the grade for a checker that catches all of `mdriver checker`'s damage"},
    {"hidden", 0, LIST(course.hidden, "SHAPES"), FOR_CLASS,
     .help = "add a trace of each of these shapes, made from the secret"},
    {"hidden-traces", 0, TEXT(course.hidden_traces, "DIR"), FOR_CLASS,
     .help = "add the course's own traces in this folder, as hidden ones"},
    {"starter", 0, TEXT(course.starter, "FILE"), FOR_CLASS,
     .help = "the mm.c that students get, in place of the lab's starter"},
    {"secret", 0, TEXT(course.secret, "FILE"), FOR_CLASS,
     .help = "the file whose text seeds the twins and the hidden traces"},
    {"problem", 0, TEXT(course.problem, "NAME"), FOR_SCORE | FOR_CLASS,
     .help = "the problem's name in Autolab"},
    {"confine", 0, CHOICE(course.confine, "auto|all|available|off"), FOR_RUNS | FOR_GC | FOR_GRADE | FOR_COURSE,
     .help = "the protections to run under; auto is those available, with a course file or an audit"},
    {"audit", 0, FLAG(machine.audited), FOR_SCORES | FOR_GRADE,
     .help = "judge as grade, -g and -A do, trusting nothing in the allocator's process"},
    {"roster", 0, TEXT(course.roster, "FILE"), FOR_GRADE | FOR_COURSE,
     .help = "the platform's gradebook, or a CSV with the columns id and name; writes OUT/upload.csv"},
    {"roster-column", 0, TEXT(course.roster_column, "NAME"), FOR_GRADE | FOR_COURSE,
     .help = "the roster's column for these grades"},
    {"adjustments", 0, TEXT(course.adjustments, "FILE"), FOR_GRADE | FOR_COURSE,
     .help = "your own changes: a CSV with the columns student, points, grade, comment, file and id"},
    {"teams", 0, FLAG(course.teams), FOR_GRADE | FOR_COURSE,
     .help = "give a file's grade to the partners whom its `team` names, if they have none"},
    {"prefix", 0, TEXT(course.prefix, "TEXT"), FOR_GRADE | FOR_COURSE,
     .help = "what comes before the student's login in the name of each folder, such as lab5-"},
    {"counting", 0, CHOICE(course.counting, "latest|on-time"), FOR_GRADE | FOR_COURSE,
     .help = "which of a student's uploads counts: the latest, or the latest that was on time"},
    {"only", 0, TEXT(course.only, "STUDENT"), FOR_GRADE,
     .help = "grade this student afresh, and leave the others as they are"},
    {"shard", 0, TEXT(course.shard, "K/N"), FOR_GRADE,
     .help = "grade only part K of N; a run without it merges the parts"},
    {"platform", 0, CHOICE(course.platform, "none|gradescope|autolab|prairielearn"), FOR_GRADE,
     .help = "take DIR as one student's, and print what that platform reads"},

    {"json", 0, FLAG(report.json), FOR_POINTS | FOR_STEPS | FOR_GC | FOR_STATS,
     .help = "print the result as JSON, and nothing else on stdout"},
    {"csv", 0, FLAG(report.csv), FOR_COMPARE,
     .help = "print the ranking as CSV; with -v, a row for each trace"},
    {"plot", 0, TEXT(report.plot, "FILE.svg|png"), FOR_COMPARE | FOR_THREADS | FOR_GC | FOR_GRADE,
     .help = "draw a chart, with gnuplot"},
    {"placements", 0, TEXT(report.placements, "FILE"), FOR_SCORE,
     .help = "write each op's payload offset, or - for a free or NULL"},
    {"table", 'v', FLAG(report.table), FOR_SCORES,
     .help = "print each trace's figures, as a single allocator's report does anyway; "
             "as in CMU's driver, -v 0 leaves them out and -v 2 is -V"},
    {"quiet", 0, FLAG(report.quiet), FOR_SCORE,
     .help = "leave out the table of traces"},
    {"tabs", 'T', FLAG(report.tabs), FOR_SCORE,
     .help = "print that table with tabs, in the columns of CMU's driver"},
    {"verbose", 'V', FLAG(report.verbose), FOR_POINTS,
     .help = "print more: where the heap went on each trace"},
    {"libc", 'l', FLAG(scoring.libc), FOR_SCORE,
     .help = "print libc's throughput too"},
    {"summary", 'g', FLAG(report.summary), FOR_SCORE,
     .help = "end with the correct: and perfidx: lines of the 2002 autograder"},
    {"autolab", 'A', FLAG(report.autolab), FOR_SCORE,
     .help = "end with the line that Autolab reads"},
    {"no-team", 'a', FLAG(report.no_team), FOR_SCORE,
     .help = "accepted for old scripts: a team is never required"},
    {"jobs", 'j', NUMBER(threads, "N"), FOR_POINTS | FOR_GC | FOR_GRADE, .most = 256,
     .help = "how many checks run at once; 0 is one for each core"},

    {"explain", 0, TEXT(explain, "[=N]"), FOR_SCORE, .accepts = is_op_number,
     .help = "print the path that each op takes; or op N's, and then the free lists"},
    {"with", 0, TEXT(debug.with, "CMD"), FOR_DEBUG,
     .help = "run the worker under this command, such as valgrind, instead of gdb"},
    {"optimized", 0, FLAG(debug.optimized), FOR_DEBUG,
     .help = "for a profiler: the optimized build, making 100 timed passes"},

    {"seed", 0, NUMBER(seed, "N"), FOR_GEN | FOR_GC, .most = UINT64_MAX,
     .help = "the same seed gives the same trace"},
    {"ops", 0, NUMBER(trace_tool.ops, "N"), FOR_GEN, .least = 1, .most = UINT64_MAX,
     .help = "about how many ops to make"},
    {"sizes", 0, TEXT(trace_tool.sizes, "MIN:MAX"), FOR_GEN,
     .help = "the range of block sizes, in bytes"},
    {"lifetime", 0, NUMBER(trace_tool.lifetime, "N"), FOR_GEN, .least = 1, .most = UINT64_MAX,
     .help = "how long a block lives, on average"},
    {"ops", 0, NUMBER(trace_tool.ops, "N"), FOR_RECORD | FOR_IMPORT, .least = 1, .most = UINT64_MAX,
     .help = "end the trace after this many ops"},
    {"process", 0, TEXT(trace_tool.process, "NAME"), FOR_RECORD,
     .help = "record the first process of this name, instead of the program itself"},
    {"plain", 0, FLAG(trace_tool.plain), FOR_RECORD | FOR_IMPORT,
     .help = "for any mm.c: malloc for calloc, 1 for size 0, and all freed at the end"},
    {"header", 0, SIZE(trace_tool.header), FOR_STATS, .most = 1 << 20,
     .help = "the bytes that each block needs beside its payload"},
    {"ops", 0, TEXT(window, "FROM:TO"), FOR_VIEW,
     .help = "show only these ops, counted from 1"},
    {"output", 'o', TEXT(output, "PATH"),
     FOR_GEN | FOR_RECORD | FOR_IMPORT | FOR_EXPORT | FOR_ADAPTER | FOR_SHRINK | FOR_VIEW | FOR_GRADE | FOR_KIT,
     .help = "where to write"},
    {"force", 0, FLAG(force),
     FOR_GEN | FOR_RECORD | FOR_IMPORT | FOR_EXPORT | FOR_ADAPTER | FOR_SHRINK | FOR_VIEW | FOR_GRADE | FOR_KIT |
         FOR_SCORES | FOR_THREADS | FOR_GC,
     .help = "let an output replace an input, a source file or a read-only file"},

    {"help", 'h', TEXT(help, "[=all]"), FOR_ALL, .accepts = is_help_topic, .help = "print this help; with =all, every option and command"},
    {"version", 0, FLAG(version), FOR_ALL, .help = "print the version"},
};
/* clang-format on */

const size_t SETTING_COUNT = COUNT(SETTINGS);

const setting_t *setting_named(const char *name)
{
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (strcasecmp(SETTINGS[i].name, name) == 0)
            return &SETTINGS[i];
    return NULL;
}
