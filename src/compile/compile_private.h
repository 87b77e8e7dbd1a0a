/* What only the files of this folder share. */
#ifndef COMPILE_PRIVATE_H
#define COMPILE_PRIVATE_H

#include <stdbool.h>
#include <stddef.h>

#include "compile/compile.h"

/* ---- tokens.c ---- */

/* Where a function's definition is, in bytes. */
typedef struct {
    size_t start, body, end;
} function_span_t;

/* These two take what source_code() gives. */
bool source_find_function(const char *code, const char *name, function_span_t *span);
char *source_replace_in_bodies(const char *code, const char *word, const char *replacement);

bool tokens_call(const strings_t *tokens, const char *name); /* the name, and then "(" */

/* ---- sources.c ---- */

/* The copy that is compiled sits this deep, so that an include may climb four levels. */
#define SOURCES_DEPTH "_/_/_/_/_"

/* Adds a file of the folder, and all that it includes except the system's headers. */
bool sources_add(sources_t *sources, const char *name);

/* The file that `#include "name"` in `from` stands for. NULL for one of the system's. */
const source_t *sources_resolve(const sources_t *sources, const source_t *from, const char *name);

/* Whether the folder has a version of its own of a header that the lab supplies. */
bool sources_have_course(const sources_t *sources);

/* Adds the folder's memlib.c, if there is one, for the helpers that it may have. */
void sources_add_memlib(sources_t *sources);

/* Where else its headers and helpers may be, relative to its folder. */
strings_t sources_side_folders(const sources_t *sources);

/* ---- dialect.c ---- */

/* How -D calls an allocator's own heap checker, whatever its name and its signature. */

typedef struct {
    char *declaration; /* of mm_checkheap, for mm.h; may be empty */
    char *caller;      /* C to put after the file: a function that calls the checker; or NULL */
    char *remark;      /* why it is not called, or its answer not judged; or NULL */
} checker_t;

typedef struct {
    strings_t flags;     /* for the compiler: they make our headers agree with the file */
    strings_t renames;   /* for objcopy: they give its functions the names that the worker calls */
    char *prefix;        /* of its malloc and free, as its author knows them: "mm_", "my" or "" */
    strings_t functions; /* malloc and the rest under that prefix, unless it is ours */
    checker_t checker;
} dialect_t;

void dialect_detect(dialect_t *dialect, const char *preprocessed);

/* ---- rules.c ---- */

bool symbol_is_undefined(const symbol_t *symbol);

symbol_t *symbols_add(symbols_t *symbols, const char *name, char type);

/* Whether the lab or the C library supplies this name to an allocator that keeps the rules. */
bool rules_allow(const char *name);

/* The system's functions that the worker has versions of, which it names with this prefix. */
#define SIMULATED "sbrk brk mmap mmap64 munmap mremap getrlimit"
#define SIMULATED_PREFIX "simulated_"

unsigned memory_used(const symbols_t *symbols);
bool memory_has_init(const symbols_t *symbols); /* if not, each replay needs a fresh process */

/* ---- prices.c ---- */

/* Makes a metered allocator pay for the calls that leave its own code. */

/*
 * Returns assembly that defines a toll for each function that the allocator calls, and adds to
 * `renames` the flags with which objcopy sends the calls there. Fails on an unknown processor.
 */
char *tolls_for(const symbols_t *symbols, strings_t *renames);

/* ---- escapes.c ---- */

/*
 * The rules on an object's sections: no code of an allocator's runs before the worker's own first
 * constructor, and its globals are all where the audit looks for them.
 */

/* Both fail with the section or symbol at fault. `object` is an ELF file's bytes, and then a NUL.
 */
bool nothing_runs_early(const char *object, size_t size);
bool globals_are_ordinary(const char *object, size_t size);

/* Finds code that the work meter would not count, in the compiler's assembly output. */

/* Fails with the first escape. */
bool all_code_is_counted(const char *assembly);

/* ---- toolchain.c ---- */

/* Removes from a compiler's output what its option -H added. Returns the headers, as it named them.
 */
strings_t tool_take_headers(char *output);

/* Adds to `headers` the paths of those in `named` that are outside `folder`, where it ran. */
void tool_note_headers(const strings_t *named, const char *folder, strings_t *headers);

/* The compiler's command line: its own words, then `words` split at spaces. */
strings_t toolchain_command(const toolchain_t *toolchain, const char *words);

/* binutils' own, whatever `ld` is. lld leaves common symbols where the audit does not find them. */
#define LINKER_FLAG "-fuse-ld=bfd"

#define WORKER_LINK_FLAGS                                                                          \
    LINKER_FLAG " -no-pie -fno-lto -static-libgcc -Wl,--eh-frame-hdr -lm "                         \
                "-Wl,-z,now,--wrap=rand,--wrap=random,--wrap=srand,--wrap=srandom,--wrap=getpid,-" \
                "-wrap=time "                                                                      \
                "-Wl,--wrap=clock,--wrap=gettimeofday,--wrap=clock_gettime"

/* ---- object.c ---- */

/* One build in progress: what goes into it, and how far it has come. */

/* Whose memlib.h, config.h and, where the allocator has none, mm.h. */
typedef enum { HEADERS_OF_LAB, HEADERS_OF_COURSE, HEADERS_OF_2002 } headers_t;

typedef struct {
    const allocator_t *allocator;
    flavour_t flavour;
    toolchain_t toolchain;
    strings_t flags;
    strings_t redirects; /* objcopy's renames of the functions that the allocator calls */
    bool calls_checker;
    bool confined;
    bool screened;      /* confined with no Landlock, so screen.c checks what the tools read */
    sandbox_t sandbox;  /* if confined */
    const char *entry;  /* the cache entry being filled */
    strings_t *headers; /* those that were read from outside `folder` */
    char *folder;       /* the copy of the sources, where the tools run */

    /* Of the attempt in progress. */
    headers_t headers_used;
    dialect_t dialect;
    char *escape;  /* how it evades the meter or the rules on sections, or NULL */
    char *output;  /* of the last tool */
    bool rejected; /* the allocator is at fault, and `output` says how */
} recipe_t;

/* Blames the allocator, with a copy of `message` as the output. Returns false. */
bool recipe_reject(recipe_t *recipe, const char *message);

/* One attempt to turn the copy of the sources into a worker. */

/*
 * Leaves worker, warnings, escape, symbols and sizes in the entry. `flags` are for this attempt
 * alone.
 */
bool make_worker(recipe_t *recipe, const char *flags);

/* Fails if the tools cannot build even an empty allocator: then a rejection proves nothing. */
bool tools_work(recipe_t *recipe);

/* ---- screen.c ---- */

/* Keeps other people's files out of a build on a kernel that has no Landlock. */

/* Fails if the list of headers in the compiler's output may not be whole. */
bool screen_output(const recipe_t *recipe);

/* Fails if compiling the file `name`, with the headers that -H listed, read what it should not. */
bool screen_files(const recipe_t *recipe, const char *name, const strings_t *headers);

/* The same assembly, in a form that reads no file. NULL, after fail(), if it asks for one. */
char *screen_assembly(const char *assembly);

/* ---- build.c ---- */

/* The copy of an allocator's sources that the tools see. */

/* Adds to the end of the allocator's own file. */
bool copy_append(const recipe_t *recipe, const char *text);

#endif
