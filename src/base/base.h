/*
 * What any program needs. Nothing here knows of allocators or traces.
 *
 *     memory.c                  memory, and how a function fails
 *     text.c, files.c           strings and lists of them; paths, folders and files
 *     sandbox.c, process.c      what another program may do; running one, and cleaning up
 *     parallel.c                threads, and the progress bar
 *     table.c, csv.c, json.c    writing tables, reading them, and writing JSON
 *     digest.c, archive.c       SHA-256; zip and tar files
 *
 * Read the part on memory.c first: the whole driver keeps its two rules. The C library's headers
 * that this file includes need not be included again.
 */
#ifndef BASE_H
#define BASE_H

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t smaller_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t round_up(uint64_t count, uint64_t unit)
{
    return (count + unit - 1) / unit * unit;
}

/* Half goes up, as in a spreadsheet, even where the nearest double is a little below that half. */
static inline double to_hundredths(double points)
{
    return round(100 * points + 1e-7) / 100;
}

/* ---- memory.c ---- */

/*
 * A command is short, so what it allocates is not freed piece by piece: it lasts until the command
 * ends. That holds for every string and array that the driver's functions return, and none of it
 * may be passed to free(). Running out ends the program with status 2.
 *
 * Work that repeats, such as grading one student or trying one cut of a trace, has an arena:
 *
 *     OWN_ARENA; // all that this thread allocates from here on goes when the scope ends
 *
 * To hand a result out of the scope, go back to the caller's arena and copy it:
 *
 *     arena_t *callers = arena_in_use();
 *     OWN_ARENA;
 *     ...
 *     arena_use(callers);
 *     return text_copy(answer);
 */

/* A zeroed array. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* As realloc. What was allocated already stays in its own arena. */
void *resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/*
 * Makes room for element number `count` of an array that only this function has allocated,
 * starting from NULL. The capacity follows from the count, so it need not be stored.
 */
void *grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

void release(void *array); /* before its time, for what is large and made often; may be NULL */

/* Returns `pointer`, which the C library has allocated, unless it is NULL. */
void *must_have(void *pointer) __attribute__((returns_nonnull));

typedef struct arena arena_t;

/* NOLINTNEXTLINE: it is a declaration, and can have no parentheses */
#define OWN_ARENA arena_t *own_arena __attribute__((cleanup(arena_end), unused)) = arena_begin()

arena_t *arena_begin(void); /* these two are for OWN_ARENA */
void arena_end(arena_t **arena);

arena_t *arena_in_use(void);

/* Has this thread allocate from another, or with NULL from the command's. Returns the last one. */
arena_t *arena_use(arena_t *arena);

/*
 * Errors travel up as `false`, and the command prints the message:
 *
 *     if (!file)
 *         return fail_errno("cannot open %s", path);
 */

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

/* Both set this thread's message and return false. An argument may be the previous message. */
bool fail(const char *pattern, ...) PRINTF_LIKE(1);
bool fail_errno(const char *pattern, ...) PRINTF_LIKE(1); /* adds errno, and keeps it */

const char *fail_message(void);

/* Prints one line on stderr at once. */
void warning(const char *pattern, ...) PRINTF_LIKE(1);

/* ---- text.c ---- */

/* New strings. */
char *text_format(const char *pattern, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *text_format_list(const char *pattern, va_list arguments);
char *text_copy(const char *text) __attribute__((returns_nonnull));
char *text_part(const char *text, size_t most) __attribute__((returns_nonnull)); /* its start */

/* A stream that writes to a new string. *text is whole once the stream is flushed or closed. */
FILE *text_stream(char **text);

/* Extends an allocated string, or NULL. For messages: each call measures the whole. */
void text_append(char **text, const char *pattern, ...) PRINTF_LIKE(2);

/*
 * Makes untrusted text safe for a terminal or a UTF-8 file, in place: control codes other than
 * newline and tab, and bytes that are not UTF-8, become '?'.
 */
char *text_defuse(char *text);

/* Prints it defused, and a newline. */
void print_line(FILE *stream, const char *pattern, ...) PRINTF_LIKE(2);

bool text_equal(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
bool text_matches(const char *text, const char *patterns); /* shell patterns, between spaces */

size_t text_occurrences(const char *text, const char *part);

/* Converts as much as is sound, and sets *size to its length. Returns whether that was all. */
bool utf8_convert(const char *encoding, char *bytes, size_t *size, char **text);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

size_t text_mark_length(const char *text); /* of the byte order mark at its start, or 0 */

char *text_trim(char *text); /* cuts white space off its end, and returns where the rest starts */

/* A copy of the line at *text. Moves *text past its LF, CR LF or CR. */
char *text_next_line(const char **text);

/* As one word of a shell command that a person might paste. */
char *text_quote(const char *text);

/* Reads decimal digits and nothing else. */
bool text_to_number(const char *text, uint64_t *number);

/* Reads a byte count, with an optional K, M, G or T (powers of 1024), as in "64k" or "20MiB". */
bool text_to_size(const char *text, uint64_t *size);

/* Returned by value, so that it can be an argument: printf("%s", text_size(n).text). */
typedef struct {
    char text[32];
} short_text_t;

short_text_t text_size(uint64_t bytes);   /* "640 bytes", "1.5 MiB" */
short_text_t text_count(uint64_t number); /* "12,345" */

/* A list of copies of strings. It starts as {0}, and once not empty ends in NULL, like argv. */
typedef struct {
    char **items;
    size_t count;
} strings_t;

void strings_add(strings_t *list, const char *text);
void strings_add_once(strings_t *list, const char *text); /* unless it is there already */
void strings_addf(strings_t *list, const char *pattern, ...) PRINTF_LIKE(2);
void strings_add_all(strings_t *list, const strings_t *more);
void strings_split(strings_t *list, const char *text, const char *separators); /* no empties */
char *strings_join(const strings_t *list, const char *separator);              /* NULL if empty */
bool strings_contain(const strings_t *list, const char *text);

/* Splits a command as a shell would, but with no expansion. Fails if a quote is not closed. */
bool strings_split_quoted(strings_t *list, const char *command);

/* ---- files.c ---- */

char *path_join(const char *folder, const char *name); /* an absolute `name` stands alone */
char *path_absolute(const char *path);
char *path_real(const char *path); /* with no links in it; NULL, with errno, if it is not there */
char *path_folder(const char *path);
const char *path_name(const char *path); /* the last component, within `path` */
bool path_has_extension(const char *path, const char *extensions); /* ".c .h", in any case */
bool path_is_file(const char *path);
bool path_is_folder(const char *path);
bool path_is_within(const char *path, const char *folder); /* by their text; or the same */

/* The folder that holds the real mdriver, and with it memlib.c, src/worker and the rest. */
const char *path_home(void);

/* The file that a program's name stands for, by PATH. NULL if there is none. */
char *path_of_program(const char *name);

/* Our folder in the one that an XDG variable names, or else in `usual` under HOME; or NULL. */
char *path_of_user(const char *variable, const char *usual);

/* A folder_, file_ or output_ function that returns false or NULL has called fail(). */

bool folder_make(const char *path);                         /* with its parents */
bool folder_list(const char *path, strings_t *names);       /* sorted, without "." and ".." */
bool folder_list_files(const char *path, strings_t *names); /* at any depth, but no dot files */
void folder_remove(const char *path);                       /* with all that it holds */

/* The whole of a file of at most `limit` bytes, with a NUL added. `size` may be NULL. */
char *file_read(const char *path, size_t limit, size_t *size);

bool file_write(const char *path, const void *bytes, size_t size); /* whole or not at all */
bool file_write_text(const char *path, const char *text);
bool file_copy(const char *from, const char *to); /* makes the folders it needs */

/* A file that is written bit by bit. It gets its name, and the old one's mode, once it is whole. */
typedef struct {
    FILE *stream;
    char *path, *draft;
} output_t;

bool output_open(output_t *output, const char *path); /* NULL or "-" is stdout */
bool output_close(output_t *output);
void output_discard(output_t *output);
bool output_is_draft(const char *name); /* one that a killed run may have left */

/*
 * The guard keeps a slip such as `-o mm.c` from destroying work. A run names its outputs before it
 * reads anything, and is then refused if one of them is a source file, is read-only, or turns out
 * to be an input. Files are compared by identity, so links and other spellings are no way round.
 */

/* For --force: from now on, nothing is refused. */
void guard_lift(void);

/* Names one of the run's outputs. Call it before any thread is started. */
bool guard_output(const char *path);

/* Fails if the file is one of those outputs. `role` says what it is, as in "the secret". */
bool guard_keep(const char *path, const char *role);
bool guard_input(const char *path); /* as file_read does for each file */

/* ---- sandbox.c ---- */

/*
 * Confines a child process, with no need for root. Landlock limits the files that it can open, and
 * seccomp the system calls that it can make. Each is used if the kernel has it. Open a sandbox,
 * grant it what the child needs, and put it in the child's launch_t.
 */

bool landlock_is_available(void);
bool seccomp_is_available(void);

typedef enum {
    ROLE_TOOL,  /* runs the system's programs and reads its headers; opens no socket */
    ROLE_MAKE,  /* a tool that runs a stranger's commands, and so may do less */
    ROLE_WORKER /* loads the system's libraries, and then only computes */
} role_t;

typedef struct {
    role_t role;
    int ruleset;      /* Landlock's, or -1 */
    strings_t opened; /* the real paths that its rules open, with or without Landlock */
} sandbox_t;

/* Keeps a path out of every sandbox, even if it is among the system's. Call before any thread. */
void sandbox_conceal(const char *path);

/* Opens the system's usual places, as far as the role needs them. Close it either way. */
bool sandbox_open(sandbox_t *sandbox, role_t role);
void sandbox_close(sandbox_t *sandbox);

/* Lets it run a tool, by its name or path, with all that is installed under the same prefix. */
void sandbox_grant_program(sandbox_t *sandbox, const char *program);

/* Lets it load these shared libraries and loaders, and read the libraries beside them. */
void sandbox_grant_libraries(sandbox_t *sandbox, const strings_t *paths);

/* Lets it read and run a file, or all in a folder. With `writable`, it may change them too. */
void sandbox_grant(sandbox_t *sandbox, const char *path, bool writable);

/* Whether Landlock, if there is one, lets it read the file with this real path. */
bool sandbox_permits(const sandbox_t *sandbox, const char *real);

/* Adds to the latest failure that Landlock may be its cause, if there is one. Returns false. */
bool fail_naming_sandbox(void);

/* ---- process.c ---- */

/* Child processes and temporary files never outlive the driver, however it ends. */

/* Cleans up on Ctrl-C, a hang-up or SIGTERM, as at exit. Call it before any thread is started. */
void cleanup_on_signals(void);

/* A new, private folder in `parent`, or in $TMPDIR if that is NULL. NULL on failure. */
char *cleanup_new_folder(const char *parent);

void cleanup_remove_path(const char *path); /* such a folder, before its time */

/* A child is given at most this many descriptors. The sandbox keeps its own above them. */
enum { LAUNCH_MAX_FILES = 24 };

/* How to start another program, which is never through a shell. */
typedef struct {
    char *const *argv;
    const char *folder;          /* where it starts; NULL for here */
    const strings_t *variables;  /* NAME=VALUE, over the driver's environment; may be NULL */
    bool bare;                   /* ... or over none at all */
    int files[LAUNCH_MAX_FILES]; /* its descriptors 0, 1, ...; -1 gives /dev/null */
    size_t file_count;           /* it has no others */
    bool attached;               /* instead, it has all of the driver's, and shares its terminal */

    /* Runs between fork and exec, so it may only make system calls. May be NULL. */
    bool (*prepare)(const void *context);
    const void *context;
    const sandbox_t *sandbox; /* may be NULL */
    unsigned seconds;         /* for process_run, by the clock; 0 is two minutes */
} launch_t;

/* This process's limit on a resource, such as RLIMIT_AS. UINT64_MAX if there is none. */
uint64_t process_limit(uint8_t resource); /* a byte suits both glibc's enum and musl's int */

/* Adds to the latest failure the limit that can give this errno, if one is set. Returns false. */
bool fail_naming_limit(int cause);

/* Starts it in a process group of its own. Returns -1 after fail(). */
pid_t process_start(const launch_t *launch);

/* Kills what is left of the group, and returns the status as waitpid gives it. */
int process_stop(pid_t process);

typedef struct {
    char *output; /* stdout and stderr together, cut at a generous limit */
    bool succeeded, timed_out;
    int signal; /* the one that ended it, if the driver did not send it; or 0 */
} outcome_t;

/* Runs it to its end, or until its time is up. Fails only if it could not be started. */
bool process_run(const launch_t *launch, outcome_t *outcome);

/* Runs it as a shell would, and gives its status as waitpid does. Ctrl-C ends only the program. */
bool process_run_attached(char *const *argv, const strings_t *variables, int *status);

/* The driver becomes the program, with the terminal and every open file. Returns on failure. */
bool process_become(char *const *argv);

/* ---- parallel.c ---- */

/*
 * Calls task(context, i) for each i below `count`, on `jobs` threads (0: one for each core, as far
 * as the limits allow). Tasks allocate from the caller's arena. Once one fails no more are started,
 * and its message becomes the caller's.
 */
bool parallel_for(size_t count, size_t jobs, bool (*task)(void *context, size_t index),
                  void *context);

/*
 * One progress bar on stderr, which any thread may advance. Short runs show nothing. A terminal
 * gets a bar that is erased at the end, and a log gets a line now and then.
 */

void progress_begin(const char *activity, size_t steps);
void progress_step(const char *activity); /* only redraws, if it is a part of what has the bar */
void progress_running(const char *name, bool is_running); /* the bar names those who are */
void progress_end(void);

/* ---- table.c ---- */

/* A table, filled a cell at a time from left to right, and printed for people or as CSV. */

typedef enum { PLAIN, BOLD, GOOD, BAD, FAINT } style_t;

typedef struct {
    char *text;
    style_t style;
    bool numeric;
} cell_t;

typedef struct {
    cell_t *cells;
    size_t count;
    size_t columns; /* set by the first table_end_row: the first row is the headings */
} table_t;

/* Headings, separated by '|'. Those that start with '>' are of numbers, and align right. */
void table_headings(table_t *table, const char *headings);

void table_text(table_t *table, style_t style, const char *pattern, ...) PRINTF_LIKE(3);

/* `value` with that many decimals and then `unit`. NAN leaves the cell empty. */
void table_number(table_t *table, double value, int decimals, const char *unit);
void table_count(table_t *table, uint64_t count); /* with thousands separators */

void table_bar(table_t *table, uint64_t count, uint64_t most); /* of a histogram */

void table_end_row(table_t *table); /* leaves the rest of the row empty */

void table_print(const table_t *table, FILE *stream);
void table_print_csv(const table_t *table, FILE *stream); /* text can never become a formula */

/* The same in a new string. Without a byte order mark, Excel misreads every name beyond ASCII. */
char *table_as_csv(const table_t *table, bool with_mark);

/* Prints in that style if `stream` is a terminal and NO_COLOR is not set. */
void print_styled(FILE *stream, style_t style, const char *text);

/* ---- csv.c ---- */

/* Reads a CSV file as any spreadsheet saves it. */

typedef struct {
    strings_t cells;
    size_t line;
} csv_row_t;

/* Rows that hold nothing are left out. The cells are UTF-8. */
typedef struct {
    csv_row_t *rows;
    size_t count;
    char separator;
} csv_t;

/* Fails with "path:line: cause". */
bool csv_read(const char *path, csv_t *csv);

const char *csv_cell(const csv_row_t *row, size_t column); /* empty, past the row's end */

/* The first column whose cell is that word, in any case and with any blanks around it. */
#define NO_COLUMN SIZE_MAX
size_t csv_column(const csv_row_t *header, const char *name);

/*
 * A number with a point or a comma, and perhaps the ' that keeps it from being a formula. "1,000"
 * could be one or a thousand, and is refused.
 */
bool csv_number(const char *cell, double *number);

/* Text as a cell. A spreadsheet would run what starts like a formula, so that gets a '. */
char *csv_quote(const char *text);
const char *csv_unguarded(const char *cell); /* without that ' */

/* ---- json.c ---- */

/* Writes JSON, one value on a line. Inside an array, and at the top, the key is NULL. */

typedef struct {
    FILE *stream; /* start as {.stream = ...} */
    int depth;
    bool after_value;
} json_t;

void json_open(json_t *json, const char *key, char bracket); /* '{' or '[' */
void json_close(json_t *json, char bracket);                 /* '}' or ']' */

void json_text(json_t *json, const char *key, const char *text); /* NULL is null */
void json_integer(json_t *json, const char *key, uint64_t number);
void json_number(json_t *json, const char *key, double number); /* NAN is null */
void json_bool(json_t *json, const char *key, bool truth);
void json_literal(json_t *json, const char *key, const char *literal);

void json_string(FILE *stream, const char *text); /* on its own, in quotes */

/* ---- digest.c ---- */

/* SHA-256, to name things by their content. No submission can be made to share another's name. */

typedef struct {
    uint32_t state[8];
    uint8_t block[64];
    uint64_t length;
} digest_t;

typedef struct {
    char hex[65];
} fingerprint_t;

digest_t digest_start(void);
void digest_add(digest_t *digest, const void *bytes, size_t size);
void digest_add_text(digest_t *digest, const char *text); /* with its NUL, to mark the end */
void digest_add_file(digest_t *digest, const char *path); /* its bytes, or its absence */
fingerprint_t digest_finish(digest_t digest);
uint64_t digest_seed(digest_t digest); /* the first 64 bits of that */

/* ---- archive.c ---- */

typedef enum { ARCHIVE_ZIP, ARCHIVE_TAR } archive_format_t;

/*
 * Packs a folder's files, uncompressed and undated, so that the same files give the same bytes. A
 * file that starts with "#!" is marked executable.
 */
bool archive_write(archive_format_t format, const char *folder, const char *path);

typedef enum {
    UNPACKED,
    UNPACK_REFUSED, /* the archive is damaged, too large or of another kind; fail() says which */
    UNPACK_TROUBLE  /* the machine is at fault, as when it lacks the tool */
} unpacking_t;

/* Makes `folder`, and unpacks a .zip, or a .tar of any kind, into it. */
unpacking_t unpack(const char *archive, const char *folder, bool confined);

#endif
