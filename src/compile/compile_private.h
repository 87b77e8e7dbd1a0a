/* What only the files of this folder share. */
#ifndef COMPILE_PRIVATE_H
#define COMPILE_PRIVATE_H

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

#define INTEGER_WORDS "int long short char signed unsigned size_t ssize_t int*_t uint*_t _Bool bool"

typedef struct {
    definition_t *items;
    size_t count;
} definitions_t;

definitions_t tokens_functions(const strings_t *tokens); /* all that have a body */

typedef struct {
    strings_t *items; /* the tokens of each, of which there is at least one */
    size_t count;
} parameters_t;

parameters_t parameters_of(const definition_t *function);

/* ---- interface.c ---- */

typedef struct {
    const char *prefix; /* of its malloc and free: "mm_", "my_" or "". NULL if it is not certain. */
    const char *doubt;  /* why not */
    bool takes_region;  /* it has Stanford's myinit */
} interface_t;

interface_t interface_of(const strings_t *tokens);

bool definition_is_public(const definition_t *function);
bool returns_bool(const definition_t *function);
bool is_pointer(const strings_t *declaration);
bool is_constructor(const strings_t *tokens, const char *name);
bool is_called_within(const definitions_t *functions, const definition_t *function); /* but main */

/* ---- draft.c ---- */

bool draft_is_possible(const strings_t *tokens);

/* ---- sources.c ---- */

/* The copy that is compiled sits this deep, so that an include may climb four levels. */
#define SOURCES_DEPTH "_/_/_/_/_"

/* Adds a file of the folder, and all that it includes except the system's headers. */
bool sources_add(sources_t *sources, const char *name);

/* An adapter's name among the sources. Its lines are said to be under ADAPTER_FOLDER. */
#define ADAPTER_FILE ".adapter"
#define ADAPTER_FOLDER "/adapter/"

/* Adds it, and what it includes: from the allocator's folder, or else from beside `path`. */
bool sources_add_adapter(sources_t *sources, const char *path, const char *text);

/* The file that `#include "name"` in `from` stands for. NULL for one of the system's. */
const source_t *sources_resolve(const sources_t *sources, const source_t *from, const char *name);

/* Whether the folder has a version of its own of a header that the lab supplies. */
bool sources_have_course(const sources_t *sources);

/* Adds the folder's memlib.c, if there is one, for the helpers that it may have. */
void sources_add_memlib(sources_t *sources);

/* Whether the preprocessor could give it another text at another word size. */
bool sources_may_ask_word_size(const sources_t *sources);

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
    strings_t names;     /* as in build_t */
    strings_t functions; /* those of them that are not ours, and that a helper may define */
    const char *doubt;   /* as in interface_t */
    bool may_have_array; /* it is not of the lab's own family, whose heap must come from memlib */
    checker_t checker;
} dialect_t;

/* `adapter` may be NULL. */
void dialect_detect(dialect_t *dialect, const char *preprocessed, const adapter_t *adapter);

/* ---- rules.c ---- */

bool symbol_is_undefined(const symbol_t *symbol);

symbol_t *symbols_add(symbols_t *symbols, const char *name, char type);

/* Whether the lab or the C library supplies this name to an allocator that keeps the rules. */
bool rules_allow(const char *name);

/* The system's functions that the worker has versions of, which it names with this prefix. */
#define SIMULATED "sbrk brk mmap mmap64 munmap mremap getrlimit open open64 close"
#define SIMULATED_FOR_THREADS /* but in a library, whose threads are real */                       \
    "pthread_key_create pthread_key_delete pthread_getspecific pthread_setspecific pthread_self "  \
    "sched_getcpu"
#define SIMULATED_PREFIX "simulated_"
#define SHIM_PREFIX "shim_" /* before that, in a library: see src/preload/shim.c */

unsigned memory_used(const symbols_t *symbols);
bool memory_has_init(const symbols_t *symbols);

/* ---- processor.c ---- */

/* Of every name that the hooks use. An allocator's own code may have no such name. */
#define HOOK_PREFIX "labmeter_"

/* Each has a function in src/worker/meter.c, which says what it is given. */
typedef enum {
    HOOK_BLOCK,
    HOOK_LOAD,
    HOOK_STORE,
    HOOK_READ,
    HOOK_FILL,
    HOOK_STACK,
    HOOK_JUMP,
    HOOK_ENTER,
    HOOK_RETURN,
    HOOK_TOLL, /* this and the rest are for a call of a library function */
    HOOK_SOURCE,
    HOOK_RESULT,
    HOOK_STREAM,
    HOOK_FORMAT,
    HOOK_MUTEX,
    HOOK_CALLBACK,
    HOOK_COUNT
} hook_kind_t;

typedef struct {
    hook_kind_t kind;
    char *fetch; /* instructions that get the value that it is given, or NULL */
    unsigned width;
} hook_t;

typedef struct {
    unsigned ticks;
    hook_t hooks[2]; /* which go before it */
    size_t hook_count;
    char *replacement; /* for its own text, or NULL */
    char *target;      /* of a jump or a call that names it, or NULL */
    bool ends_block, is_call;
    bool only_pushes; /* a register. Its hook checks the stack pointer, and no more. */
} instruction_t;

typedef struct {
    const char *flags;                 /* for the compiler: they leave room for the hooks */
    const char *comment, *trap, *jump; /* as its assembly spells them */

    /* False if no hook could see all that the instruction does. NULL on an unknown processor. */
    bool (*decode)(const char *text, unsigned bits, instruction_t *instruction);

    /* A call of the hook's stub; and the stub, which saves every register and calls the hook. */
    void (*write_hook)(const hook_t *hook, unsigned ticks, unsigned bits, FILE *stream);
    void (*write_stub)(hook_kind_t kind, unsigned bits, FILE *stream);

    /*
     * A hook's `fetch`, at the start of a function, for the argument that follows those `before`:
     * a letter for each, as in tolls.c. If that is NULL, it is for the return address.
     */
    char *(*fetch_argument)(const char *before, unsigned bits);
} processor_t;

extern const processor_t PROCESSOR; /* the one that the driver was built for */

void write_stubs(unsigned bits, FILE *stream);

/* ---- instrument.c ---- */

/* The same assembly with the meter's hooks in it. NULL, after fail(), if it could escape them. */
char *instrument(const char *assembly, unsigned bits);

/* Adds these to the places where a computed jump or a return may go. */
void write_landings(const strings_t *labels, FILE *stream);

/* ---- prices.c ---- */

/* The name under which the table of prices lists a symbol, or NULL. */
char *listed_name(const char *symbol);

/* ---- threaded.c ---- */

char *fit_to_threads(const char *assembly); /* NULL after fail(), if they cannot follow it */
void drop_hooks(symbols_t *symbols);        /* those that it calls only for being built so */

/* ---- tolls.c ---- */

/*
 * Returns assembly that defines the hooks' stubs, and a toll for each function that the allocator
 * calls. Adds to `renames` the flags with which objcopy sends the calls there.
 */
char *tolls_for(const symbols_t *symbols, unsigned bits, strings_t *renames);

/* ---- escapes.c ---- */

/*
 * The rules on an object's sections: no code of an allocator's runs before the worker's own first
 * constructor, and its globals are all where the audit looks for them. Both fail with the section
 * or symbol at fault. `object` is an ELF file's bytes, and then a NUL.
 */
bool nothing_runs_early(const char *object, size_t size);
bool globals_are_ordinary(const char *object, size_t size, bool has_array);

/* ---- toolchain.c ---- */

typedef struct {
    strings_t cc;       /* the compiler, with the flags that choose the machine */
    strings_t lenient;  /* flags that let old code build */
    strings_t hasty;    /* flags that make the same code sooner, but less fit for a debugger */
    strings_t watching; /* flags that let no access go without its call, in a watched build */
    strings_t partial;  /* flags that link objects into one object */
    strings_t screened; /* flags that quote no source line, and assemble nothing yet */
    char *version;      /* such as "gcc version 12.2.0" */
    strings_t programs; /* the compiler and binutils, each of which may have a prefix of its own */
    digest_t identity;  /* of all those, and of the lab */
    unsigned bits;
    bool has_c23; /* its keywords, such as nullptr */

    /* What runtime_open found. */
    char *runtime;    /* a cache entry, with runtime.o, LIBRARIES_FILE and our string.h */
    bool is_broken;   /* it cannot make a worker that runs, and ... */
    bool unsupported; /* ... that is for want of this word size */
} toolchain_t;

bool toolchain_open(toolchain_t *toolchain, const machine_t *machine, unsigned bits);

/* Whether a text, such as a tool's output, matches one of our regular expressions. */
bool tells_of(const char *output, const char *expression);

/* Takes what -H added out of a compiler's output. Returns the headers, as it named them. */
strings_t tool_take_headers(char *output);

/* Adds to `headers` the paths of those in `named` that are outside `folder`, where it ran. */
void tool_note_headers(const strings_t *named, const char *folder, strings_t *headers);

/* The compiler's command line: its own words, then `words` split at spaces. */
strings_t toolchain_command(const toolchain_t *toolchain, const char *words);

/* binutils' own, whatever `ld` is. lld leaves common symbols where the audit does not find them. */
#define LINKER_FLAG "-fuse-ld=bfd"

#define WORKER_LINK_FLAGS                                                                          \
    LINKER_FLAG " -no-pie -fno-lto -static-libgcc -Wl,--eh-frame-hdr -lm -Wl,-z,now "              \
                "-Wl,--wrap=rand,--wrap=random,--wrap=srand,--wrap=srandom,--wrap=getpid "         \
                "-Wl,--wrap=time,--wrap=clock,--wrap=gettimeofday,--wrap=clock_gettime"

/* ---- runtime.c ---- */

#define SUPPLIED_INCLUDES "src/compile/supplied/include"
#define STRING_H SUPPLIED_INCLUDES "/string.h"

/* Adds the driver, and the files of the lab's that go into builds. Fails if those are missing. */
bool lab_digest(digest_t *digest);

/* Sets `runtime`. Fails if this machine cannot build and run workers with this toolchain. */
bool runtime_open(toolchain_t *toolchain);

/* In a cache entry: the loader and the shared libraries that its programs need. */
#define LIBRARIES_FILE "libraries"
bool libraries_read(const char *entry, strings_t *libraries);

/* The command that makes a library to preload from `sources`, which are files of the lab. */
strings_t library_command(const toolchain_t *toolchain, const char *sources);

/* ---- object.c ---- */

/* Whose memlib.h, config.h and, where the allocator has none, mm.h. */
typedef enum { HEADERS_OF_LAB, HEADERS_OF_COURSE, HEADERS_OF_2002 } headers_t;

/* One build in progress: what goes into it, and how far it has come. */
typedef struct {
    const allocator_t *allocator;
    flavour_t flavour;
    toolchain_t toolchain;
    strings_t flags;
    strings_t redirects; /* objcopy's renames of the functions that the allocator calls */
    bool calls_checker;
    bool confined;
    bool screened;       /* confined with no Landlock, so screen.c checks what the tools read */
    sandbox_t sandbox;   /* if confined */
    const char *entry;   /* the cache entry being filled */
    strings_t *headers;  /* those that were read from outside `folder` */
    char *folder;        /* the copy of the sources, where the tools run */
    char *supplied;      /* the folder that has our string.h */
    bool always_slipped; /* each attempt so far had an error that no word size mends */

    /* Of the attempt in progress. */
    headers_t headers_used;
    dialect_t dialect;
    const symbol_t *array; /* that is its heap, once that is known */
    char *escape;          /* how it evades the meter or the rules on sections, or NULL */
    char *unhooked;        /* why the last part to be compiled has no hooks in it, or NULL */
    char *output;          /* of the last tool */
    bool rejected;         /* the allocator is at fault, and `output` says how */
} recipe_t;

/* Blames the allocator, with a copy of `message` as the output. Returns false. */
bool recipe_reject(recipe_t *recipe, const char *message);

/* Whether the compiler points into the allocator's text, and so cannot have merely broken down. */
bool is_error_in_own_text(const char *output);

/* One attempt, with `flags` of its own. Leaves the worker, and what is known of it, in the entry.
 */
bool make_worker(recipe_t *recipe, const char *flags);

/* Fails if the tools cannot build even an empty allocator: then a rejection proves nothing. */
bool tools_work(recipe_t *recipe);

/* ---- adapter.c ---- */

/* Whether this C has an mm_malloc and an mm_free that hand their work to another file. */
bool is_adapter(const char *text);

bool adapter_attach(allocator_t *allocator, const char *path);

/* The one function of the allocator's that an entry point calls, or NULL. */
const char *adapter_callee(const adapter_t *adapter, const char *entry);

/* Each fails with a fault of the adapter's, which is no rejection of the allocator. */
bool adapter_blame(recipe_t *recipe, const char *what);
bool adapter_stands_apart(recipe_t *recipe, const symbols_t *of_adapter, const symbols_t *of_file);
bool adapter_is_served(recipe_t *recipe, const symbols_t *of_adapter, const symbols_t *of_whole);

/* ---- array.c ---- */

#define ARRAY_SECTION "mm_array"

/* Sets `array` if the allocator has no memory but one array. Fails if that could be several. */
bool array_find(recipe_t *recipe, const symbols_t *symbols, const symbol_t **array);

/* For the partial link of code with -fdata-sections: the array apart, and all else as usual. */
char *array_script(const char *symbol);

char *array_name(const char *symbol);

/* ---- screen.c ---- */

/* Keeps other people's files out of a build on a kernel that has no Landlock. */

/* Fails if the list of headers in the compiler's output may not be whole. */
bool screen_output(const recipe_t *recipe);

/* Fails if compiling the file `name`, with the headers that -H listed, read what it should not. */
bool screen_files(const recipe_t *recipe, const char *name, const strings_t *headers);

/* The same assembly, in a form that reads no file. NULL, after fail(), if it asks for one. */
char *screen_assembly(const char *assembly);

#endif
