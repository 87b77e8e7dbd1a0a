/*
 * Everything that a user can set, by a flag or in a course file.
 *
 *     catalogue.c     a row for each setting, which gives its flag, its help, its key in a course
 *                     file and its place in a result; and the defaults
 *     values.c        from the text of a value to its field, and back
 *     course_file.c   course files, and the flags that repeat a run
 *
 * A command collects what was typed as assignments, course_apply() puts the course's before them,
 * and settings_make() turns them all into a settings_t. To add a setting, give it a field here and
 * a row in SETTINGS.
 */
#ifndef SETTINGS_H
#define SETTINGS_H

#include "base/base.h"

#define VERSION "2.0"

/* ---- The machine that an allocator is built for and runs on, and its rules ---- */

/* A 32-bit process cannot be sure of more address space than this for the heap. */
#define LARGEST_32_BIT_HEAP (UINT64_C(2) << 30)

typedef enum { BITS_AUTO, BITS_32, BITS_64 } bits_t;
typedef enum { METER_TIME, METER_WORK } meter_t;
typedef enum { LAB_MALLOC, LAB_THREADS, LAB_GC } lab_t;
typedef enum { RACES_WARN, RACES_FAIL } races_t;
typedef enum { BOUNDS_STRICT, BOUNDS_LENIENT } bounds_t;

/* The sources of memory, as bits. */
enum {
    MEMORY_MEM_SBRK = 1 << 0,
    MEMORY_MEM_MAP = 1 << 1,
    MEMORY_SBRK = 1 << 2,   /* and brk */
    MEMORY_MMAP = 1 << 3,   /* and mremap */
    MEMORY_REGION = 1 << 4, /* that is given to an init, or is a static array */
    MEMORY_KINDS = 5
};

extern const char *const MEMORY_NAMES[MEMORY_KINDS];

typedef struct {
    uint64_t align, heap, max_globals; /* bytes */
    uint64_t seconds, call_ms;         /* for one replay, and for one call */
    uint64_t budget;                   /* seconds for all of an allocator's jobs; 0 is no limit */
    unsigned lab, races;               /* a lab_t, and a races_t */
    unsigned bits;                     /* a bits_t */
    unsigned meter;                    /* a meter_t */
    unsigned bounds;                   /* a bounds_t */
    bool poison, deep, sanitize;
    bool without_realloc; /* each is a malloc, a copy and a free */
    bool audited;         /* nothing that a worker says is trusted */
    const char *cc, *adapter;

    /* These follow from other settings. */
    bool confined;     /* workers, and the compiling of submissions, are kept in a sandbox */
    unsigned memory;   /* the sources that are allowed; 0 leaves it to the allocator's interface */
    bool only_this_cc; /* a file that it refuses is not tried with clang */
    bool is_for_grade; /* the driver makes up for no missing realloc, and no small array */
    bool only_grows;   /* mem_sbrk refuses to give memory back */
    bool prefers_32_bits; /* which size BITS_AUTO tries first */
} machine_t;

extern const machine_t DEFAULT_MACHINE;

/* What an allocator is told in config.h. Less than 8 would leave no room for flags in a size. */
static inline uint64_t machine_alignment(const machine_t *machine)
{
    return larger_of(machine->align, 8);
}

/* ---- How measurements become a score, and a score a grade ---- */

typedef enum { PRESET_LAB, PRESET_CSAPP, PRESET_CMU } preset_t;

/* CMU measures against an allocator of its own, which is well below libc. This is about as fast. */
#define CMU_REFERENCE "segregated"

typedef enum { ON_FAILURE_ZERO, ON_FAILURE_PARTIAL } on_failure_t;

typedef struct {
    bool check;      /* validity and utilization only: there is no score */
    bool libc;       /* libc is timed too, beside the reference */
    unsigned preset; /* a preset_t */
    unsigned lab;    /* the machine's */
    const char *reference;
    const char *utilization_range, *speed_range; /* NULL for the preset's */
    unsigned on_failure;                         /* an on_failure_t */
    uint64_t work_per_op, utilization_points;
    uint64_t correctness_points, performance_points, checker_points;
} scoring_t;

static inline double full_marks(const scoring_t *scoring)
{
    return (double)(scoring->correctness_points + scoring->performance_points +
                    scoring->checker_points);
}

/* ---- The other groups, and the whole ---- */

typedef enum { CONFINE_AUTO, CONFINE_ALL, CONFINE_AVAILABLE, CONFINE_OFF } confine_t;
typedef enum { COUNTING_LATEST, COUNTING_ON_TIME } counting_t;
typedef enum {
    PLATFORM_NONE,
    PLATFORM_GRADESCOPE,
    PLATFORM_AUTOLAB,
    PLATFORM_PRAIRIELEARN
} platform_t;

/* The macros that an allocator or a collector is compiled with. */
typedef struct {
    strings_t defines, predefines;
    const char *fit, *order, *coalesce, *split, *footers, *grow, *realloc, *ratio, *age;
} tuning_t;

typedef struct {
    strings_t files, checked_files, folders;
} trace_options_t;

typedef struct {
    const char *file, *secret, *shard, *problem, *starter, *hidden_traces;
    const char *roster, *roster_column, *adjustments, *only, *prefix;
    bool teams;
    unsigned counting; /* a counting_t */
    strings_t hidden;
    unsigned confine;  /* a confine_t */
    unsigned platform; /* a platform_t */
    bool in_handout;   /* commands are worded for a student, whose `file` has the usual name */
} course_options_t;

typedef struct {
    bool json, csv, table, verbose, quiet, tabs, summary, autolab, no_team;
    const char *placements, *plot;
} report_options_t;

/* For making, recording and describing traces. */
typedef struct {
    uint64_t ops, lifetime, header;
    const char *sizes, *process;
    bool plain;
} trace_tool_options_t;

typedef struct {
    const char *collector;
    const char *heap; /* a size, or a multiple of the live bytes */
    strings_t workloads;
} gc_options_t;

typedef struct {
    const char *with;
    bool optimized;
} debug_options_t;

/*
 * A command has all of this, and hands each part of the driver the group that concerns it. A text
 * that is unset is NULL.
 */
typedef struct {
    const char *mm;
    tuning_t tuning;
    strings_t memory, cores;
    trace_options_t traces;
    machine_t machine;
    scoring_t scoring;
    course_options_t course;
    report_options_t report;
    trace_tool_options_t trace_tool;
    gc_options_t gc;
    debug_options_t debug;

    const char *output, *explain, *window;
    uint64_t threads, seed, debug_level;
    bool force, compile_only, conformance, list, version;
    const char *help; /* "yes" or "all"; or NULL */
} settings_t;

/* ---- catalogue.c ---- */

/* The commands, as bits, so that a setting can say which of them take it. */
enum {
    FOR_SCORE = 1 << 0,
    FOR_GEN = 1 << 1,
    FOR_COMPARE = 1 << 2,
    FOR_EXPORT = 1 << 3,
    FOR_SHRINK = 1 << 4,
    FOR_DEBUG = 1 << 5,
    FOR_GRADE = 1 << 6,
    FOR_KIT = 1 << 7, /* handout and package */
    FOR_VIEW = 1 << 8,
    FOR_RECORD = 1 << 9,
    FOR_IMPORT = 1 << 10,
    FOR_STATS = 1 << 11,
    FOR_EXEC = 1 << 12,
    FOR_GC = 1 << 13,
    FOR_PROFILE = 1 << 14,
    FOR_ADAPTER = 1 << 15,
    FOR_STEPS = 1 << 16, /* and checker */
    FOR_THREADS = 1 << 17,
    FOR_COURSE = 1 << 18, /* no command, but a course file */
};

typedef enum {
    TYPE_FLAG,   /* bool */
    TYPE_NUMBER, /* uint64_t, from `least` to `most` */
    TYPE_SIZE,   /* the same, with K, M or G */
    TYPE_CHOICE, /* unsigned: the value's position in `argument`, which reads "a|b|c" */
    TYPE_TEXT,   /* const char * */
    TYPE_POLICY, /* const char *: a word of `argument`, or a number if that has BYTES or is N */
    TYPE_LIST    /* strings_t; each use adds to it */
} setting_type_t;

typedef struct {
    const char *name; /* --name, and the key in a course file */
    char letter;      /* -l, or 0 */
    setting_type_t type;
    size_t offset;        /* in settings_t */
    const char *argument; /* in brackets if it may be left out, which gives "yes" */
    unsigned commands;
    const char *help;
    uint64_t least, most;
    unsigned typed_only;                /* the commands that a course's value would not suit */
    bool graded;                        /* it can change a result, so results record it */
    bool rescores;                      /* but only the points, so nothing need be run again */
    bool swept;                         /* it takes a comma list, as the graded ones do */
    bool (*accepts)(const char *value); /* a further test, which calls fail(); may be NULL */
} setting_t;

extern const setting_t SETTINGS[];
extern const size_t SETTING_COUNT;

const setting_t *setting_named(const char *name); /* NULL if there is none */

/* ---- values.c ---- */

bool setting_accepts(const setting_t *setting, const char *value); /* fails with the cause */

/* One `--name value`. */
typedef struct {
    const setting_t *setting;
    char *value;
} assignment_t;

typedef struct {
    assignment_t *items;
    size_t count;
} assignments_t;

void assignments_add(assignments_t *list, const setting_t *setting, const char *value);

/* The last of them that is for this setting, or NULL. */
const assignment_t *assignments_find(const assignments_t *list, const setting_t *setting);

/* The defaults, then what the preset implies, then the assignments in order. */
bool settings_make(settings_t *settings, const assignments_t *assignments);

/* The value as a user would type it. NULL if it is unset. */
char *setting_show(const setting_t *setting, const settings_t *settings);

/* A measure earns nothing at `low`, and everything at `high`. */
typedef struct {
    double low, high;
} scale_t;

/* Reads "0.6:0.9" or "60%:90%". Fails with the cause. */
bool scale_read(const char *text, scale_t *range);

/* Reads a collector's --heap of the form "2.5x". Returns 0 for anything else. */
double heap_factor_of(const char *text);

/* ---- course_file.c ---- */

/* A course file: `key = value` lines, whose keys are the flags' names. See docs/instructors.md. */

#define COURSE_FILE "course.conf" /* in the current folder, it needs no --course */

/* Fails with "path:line: cause". Paths come out as seen from the current folder. */
bool course_read(const char *path, assignments_t *list);

/*
 * Puts what the course file has for `command` before the options that were typed, which win.
 * With `own_traces`, the command line names traces in place of the course's.
 */
bool course_apply(assignments_t *typed, unsigned command, bool own_traces);

/* The flags, each after a space, that give `command` the same allocator on the same machine. */
char *settings_as_flags(const settings_t *settings, unsigned command);

#endif
