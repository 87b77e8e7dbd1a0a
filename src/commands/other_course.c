/* Inside another course's handout, that course's settings. See docs/reference/submissions.md. */
#include "commands/commands.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/base.h"
#include "compile/compile.h"
#include "settings/settings.h"

/* ---- Its headers ---- */

/* The settings in another course's config.h and memlib, as its compiler would see them. Compiles
 * src/compile/supplied/probe.c after the header, and looks at what comes out. */

/* What is not set is 0, or empty. */
typedef struct {
    uint64_t align, heap;
    char *place;      /* of the traces */
    strings_t traces; /* those that are scored */
} defined_t;

enum { MAX_TEXT_BYTES = 16 << 20 };

/* Returns what it printed, or NULL after fail(). */
static char *output_of(const strings_t *start, const char *words, const char *folder)
{
    strings_t command = {0};
    outcome_t outcome;

    strings_add_all(&command, start);
    strings_split(&command, words, " ");

    bool ran = tool_run(&command, folder, NULL, &outcome);
    char *output = outcome.output;

    if (!ran)
        return NULL;
    if (outcome.succeeded)
        return text_copy(output);

    const char *error = strstr(output, "error: ");

    if (!error)
        error = output;
    fail("%.*s", (int)strcspn(error, "\n"), error);
    return NULL;
}

static uint64_t size_of(const symbols_t *symbols, const char *name)
{
    for (size_t i = 0; i < symbols->count; i++)
        if (text_equal(symbols->items[i].name, name))
            return symbols->items[i].size;
    return 0;
}

/* The strings with which the array of that name is filled. Those that are side by side are one. */
static strings_t strings_of(const strings_t *tokens, const char *name)
{
    strings_t list = {0};
    char *text = text_copy("");
    size_t at = 0;

    while (at < tokens->count && !text_equal(tokens->items[at], name))
        at++;
    for (; at < tokens->count && !text_equal(tokens->items[at], ";"); at++) {
        const char *token = tokens->items[at];

        if (token[0] == '"')
            text_append(&text, "%.*s", (int)strlen(token) - 2, token + 1);
        if (strchr(",}", token[0]) && *text) {
            strings_add(&list, text);
            *text = '\0';
        }
    }
    return list;
}

static bool probe(const strings_t *command, const char *folder, defined_t *defined)
{
    char *messages = output_of(command, "-c -o probe.o -save-temps", folder);

    if (!messages)
        return false;

    char *names = output_of(&(strings_t){0}, "nm -P --target=default probe.o", folder);
    char *path = path_join(folder, "probe.i"), *text = file_read(path, MAX_TEXT_BYTES, NULL);

    if (!names || !text)
        return false;

    symbols_t symbols = symbols_parse(names, "");
    strings_t tokens = tokens_of(text);
    strings_t places = strings_of(&tokens, "lab_place");

    defined->align = size_of(&symbols, "lab_alignment");
    if (size_of(&symbols, "lab_heap_rest"))
        defined->heap =
            size_of(&symbols, "lab_heap_kib") * 1024 + size_of(&symbols, "lab_heap_rest") - 1;
    defined->place = strings_join(&places, "");
    defined->traces = strings_of(&tokens, "lab_traces");
    return true;
}

/* `compiler` is a command with the course's flags. Fails if the file does not compile. */
static bool headers_read(const char *path, const strings_t *compiler, defined_t *defined)
{
    char *folder = cleanup_new_folder(NULL);
    strings_t command = {0};

    *defined = (defined_t){0};
    if (!folder)
        return false;
    strings_add_all(&command, compiler);
    strings_split(&command, "-w -include stddef.h -include stdint.h -include", " ");
    strings_add(&command, path);
    strings_addf(&command, "%s/src/compile/supplied/probe.c", path_home());

    bool read = probe(&command, folder, defined);

    cleanup_remove_path(folder);
    return read;
}

/* ---- Its Makefile ---- */

/* How a course's Makefile would compile mm.c, in the words of make itself. */
/*
 * Even with -n, make runs $(shell ...), lines marked +, and the rules for included makefiles. So it
 * is confined to a scratch copy of the folder, and has a time limit.
 */

enum { MAKE_SECONDS = 10, LONGEST_COMMAND = 16 << 10 };
enum { LARGEST_COPIED = 256 << 10, MOST_BYTES = 32 << 20, MOST_ENTRIES = 5000 };

/* Print every command and go on after errors. The lab supplies these headers if they are absent. */
#define MAKE_COMMAND "make -nBk -o mm.h -o memlib.h -o config.h"
#define COMPILERS "*cc *cc-[0-9]* clang*"

typedef struct {
    const char *scratch;
    size_t bytes, entries; /* so far */
} copy_t;

/* A file that is large, such as a trace, or that cannot be read, is there but empty. */
static bool copy_file(copy_t *copy, const char *from, const char *to, const struct stat *status)
{
    size_t size = 0;
    char *bytes = status->st_size <= LARGEST_COPIED ? file_read(from, LARGEST_COPIED, &size) : NULL;

    if (!bytes)
        return file_write_text(to, "");
    copy->bytes += size;
    if (!file_write(to, bytes, size))
        return false;
    chmod(to, (status->st_mode & S_IXUSR) | S_IRUSR | S_IWUSR);
    return true;
}

/* A link stays a link, so that the sandbox decides whether it may be followed. */
static bool copy_link(const char *from, const char *to)
{
    char target[BUFSIZ] = "";

    if (readlink(from, target, sizeof target - 1) < 0 || symlink(target, to) != 0)
        return fail_errno("cannot copy %s", from);
    return true;
}

/* Copies all but hidden folders, such as .git, and the scratch folder itself. */
static bool copy_folder(copy_t *copy, const char *from, const char *to)
{
    strings_t names = {0};
    bool copied = folder_make(to);

    folder_list(from, &names);
    for (size_t i = 0; copied && i < names.count; i++) {
        char *old = path_join(from, names.items[i]), *new = path_join(to, names.items[i]);
        struct stat status;

        if (++copy->entries > MOST_ENTRIES || copy->bytes > MOST_BYTES)
            return fail("its folder is too large to copy, at over %s files or %s",
                        text_count(MOST_ENTRIES).text, text_size(MOST_BYTES).text);
        if (lstat(old, &status) != 0 || text_equal(old, copy->scratch))
            continue;
        if (S_ISREG(status.st_mode))
            copied = copy_file(copy, old, new, &status);
        else if (S_ISLNK(status.st_mode))
            copied = copy_link(old, new);
        else if (S_ISDIR(status.st_mode) && names.items[i][0] != '.')
            copied = copy_folder(copy, old, new);
    }
    return copied;
}

/* Runs make in the copy. It has none of our variables, such as CFLAGS or MAKEFLAGS, but PATH. */
static bool run_make(const char *scratch, const char *place, outcome_t *outcome)
{
    strings_t words = {0};
    strings_t variables = {0};
    char *folder = path_join(scratch, place);
    const char *search = getenv("PATH");
    sandbox_t sandbox;
    bool ran = sandbox_open(&sandbox, ROLE_MAKE);

    strings_split(&words, MAKE_COMMAND, " ");
    strings_addf(&variables, "PATH=%s", search ? search : "/bin:/usr/bin");
    strings_addf(&variables, "TMPDIR=%s", scratch);
    if (ran) {
        sandbox_grant_program(&sandbox, "make");
        sandbox_grant(&sandbox, scratch, true);
        ran = process_run(&(launch_t){.argv = words.items,
                                      .folder = folder,
                                      .variables = &variables,
                                      .bare = true,
                                      .prepare = tool_set_limits,
                                      .sandbox = &sandbox,
                                      .seconds = MAKE_SECONDS},
                          outcome);
    }
    sandbox_close(&sandbox);
    return ran;
}

/* Whether the words run a compiler on mm.c, and for more than its macros or its dependencies. */
static bool compiles_mm(const strings_t *words)
{
    bool names_it = false;

    if (!words->count || !text_matches(path_name(words->items[0]), COMPILERS))
        return false;
    for (size_t i = 1; i < words->count; i++) {
        if (text_matches(words->items[i], "-E -M -MM"))
            return false;
        names_it |= text_equal(path_name(words->items[i]), "mm.c");
    }
    return names_it;
}

/* Finds that command among those of a line, such as "mkdir -p out && ccache cc -c mm.c". */
static bool find_in_line(const char *line, strings_t *command)
{
    strings_t words = {0};

    if (!strstr(line, "mm.c") || strlen(line) > LONGEST_COMMAND)
        return false;
    strings_split_quoted(&words, line);
    strings_add(&words, ";");
    for (size_t i = 0; i < words.count; i++) {
        char *word = words.items[i];
        bool is_last = text_matches(word, "*; && || |");

        if (is_last)
            word[strcspn(word, ";&|")] = '\0';
        if (*word && !text_equal(path_name(word), "ccache"))
            strings_add(command, word);
        if (is_last && compiles_mm(command))
            return true;
        if (is_last)
            *command = (strings_t){0};
    }
    return false;
}

/* Reads what make printed. It may fail on other targets, but must have read the whole Makefile. */
static bool read_answer(const outcome_t *outcome, strings_t *command)
{
    const char *error = strstr(outcome->output, "*** ");

    if (outcome->timed_out)
        return fail("make did not finish in %d seconds", MAKE_SECONDS);
    for (char *at = strstr(outcome->output, "\\\n"); at; at = strstr(at, "\\\n"))
        at[0] = at[1] = ' ';
    if (!strstr(outcome->output, "to remake makefile")) {
        for (const char *rest = outcome->output; *rest;) {
            char *line = text_next_line(&rest);

            if (find_in_line(line, command))
                return true;
        }
    }
    if (outcome->succeeded)
        return true;
    error = error ? error + strlen("*** ") : outcome->output;
    return fail("make says: %.*s", (int)strcspn(error, "\n"), error);
}

/*
 * Gives the words of that command, the compiler first, or none if plain `make` would not compile
 * mm.c. `place` is the Makefile's folder, within `root`. Fails if make cannot say.
 */
static bool makefile_command(const char *root, const char *place, strings_t *command)
{
    if (!landlock_is_available() || !seccomp_is_available())
        return fail("make cannot be confined here, for want of Landlock or seccomp");

    char *real = path_real(root), *scratch = cleanup_new_folder(NULL);
    outcome_t outcome = {0};

    if (!scratch)
        return false;

    bool asked = copy_folder(&(copy_t){.scratch = scratch}, real ? real : root, scratch) &&
                 run_make(scratch, place, &outcome) && read_answer(&outcome, command);

    cleanup_remove_path(scratch);
    return asked;
}

/* ---- Its folder ---- */

/* Finds the handout's folder, and turns what its files say into settings. */

enum { MAX_FILE_BYTES = 256 << 10 };

typedef struct {
    assignments_t *list;
    unsigned command;
    bool has_operands;
    char *root;
    strings_t compiler; /* a command with the course's flags, to read its headers */
    strings_t taken;    /* phrases, on the file that is being read */
    strings_t told;     /* those of each file, with its name */
    bool is_courses;
} folder_t;

/* The path of the first of these names that the folder has, at its top or a level down; or NULL. */
static char *find_file(const char *root, const char *names)
{
    static const char *const places[] = {"", "include/", "src/"};
    strings_t list = {0};

    strings_split(&list, names, " ");
    for (size_t i = 0; i < COUNT(places) * list.count; i++) {
        char *name = text_format("%s%s", places[i / list.count], list.items[i % list.count]);
        char *path = text_equal(root, ".") ? text_copy(name) : path_join(root, name);

        if (path_is_file(path))
            return text_copy(path);
    }
    return NULL;
}

/* The folder of the file that --mm names, if it looks like a handout; otherwise the current one. */
static char *root_for(const assignments_t *list)
{
    const assignment_t *mm = assignments_find(list, setting_named("mm"));
    const char *file = mm ? mm->value : "mm.c";

    if (!path_is_file(file) && !path_is_folder(file))
        return text_copy(".");

    char *own = path_is_folder(file) ? text_copy(file) : path_folder(file);
    char *real = path_real(own), *makefile = path_join(own, "Makefile");
    bool in_src = real && text_equal(path_name(real), "src") && !path_is_file(makefile);
    char *root = in_src ? path_join(own, "..") : text_copy(own);
    char *sign = find_file(root, "config.h memlib.h Makefile");

    return text_copy(sign ? root : ".");
}

static bool is_set(const folder_t *folder, const char *name)
{
    return assignments_find(folder->list, setting_named(name)) != NULL;
}

/* Returns whether the command takes it. */
static bool add(folder_t *folder, const char *name, const char *value)
{
    const setting_t *setting = setting_named(name);

    if (!(setting->commands & folder->command) || !setting_accepts(setting, value))
        return false;
    assignments_add(folder->list, setting, value);
    return true;
}

static void take(folder_t *folder, const char *name, const char *value, const char *phrase)
{
    if (!is_set(folder, name) && add(folder, name, value))
        strings_add(&folder->taken, phrase);
}

static void finish_file(folder_t *folder, const char *path)
{
    char *phrases = strings_join(&folder->taken, ", ");

    if (phrases)
        strings_addf(&folder->told, "from %s: %s", path, phrases);
    folder->taken = (strings_t){0};
    folder->is_courses = true;
}

static void take_define(folder_t *folder, const char *definition)
{
    if (text_equal(definition, "DRIVER") || strpbrk(definition, "`$"))
        return; /* the first is always defined, and only a shell would know the others */
    strings_addf(&folder->compiler, "-D%s", definition);
    if (add(folder, "predefine", definition))
        strings_addf(&folder->taken, "-D%s", definition);
}

/* The words with which the Makefile at `path` compiles mm.c. Warns if they cannot be had. */
static strings_t ask_make(const char *root, const char *path)
{
    char *prefix = path_join(root, ""), *place = path_folder(path + strlen(prefix));
    strings_t words = {0};

    if (!makefile_command(root, place, &words))
        warning("no setting is taken from %s: %s", path, fail_message());
    return words;
}

static void read_makefile(folder_t *folder)
{
    char *path = find_file(folder->root, "GNUmakefile makefile Makefile");
    char *own = find_file(folder->root, "mm.c");

    if (!path || !own)
        return;

    strings_t words = ask_make(folder->root, path);
    char *clang = path_of_program("clang");

    if (!words.count)
        return;
    if (strings_contain(&words, "-m32")) {
        take(folder, "bits", "32", "32 bits");
        strings_add(&folder->compiler, "-m32");
    } else if (sizeof(void *) == 8) {
        take(folder, "bits", "64", "64 bits");
    }
    if (clang && text_starts(path_name(words.items[0]), "clang"))
        take(folder, "cc", "clang", "clang");
    for (size_t i = 1; i < words.count; i++) {
        if (text_equal(words.items[i], "-D") && i + 1 < words.count)
            take_define(folder, words.items[++i]);
        else if (text_starts(words.items[i], "-D"))
            take_define(folder, words.items[i] + strlen("-D"));
    }
    finish_file(folder, path);
}

static size_t count_present(const char *place, const strings_t *names)
{
    size_t count = 0;

    for (size_t i = 0; i < names->count; i++) {
        char *path = path_join(place, names->items[i]);

        if (path_is_file(path))
            count++;
    }
    return count;
}

/* Where most of the listed traces are: the header's place, ./traces or the folder. Or NULL. */
static char *place_of_traces(const folder_t *folder, const defined_t *defined)
{
    const char *const places[] = {defined->place ? defined->place : "traces", "traces", "."};
    char *best = NULL;
    size_t most = 0;

    for (size_t i = 0; i < COUNT(places); i++) {
        char *place = text_equal(folder->root, ".") ? text_copy(places[i])
                                                    : path_join(folder->root, places[i]);
        size_t count = count_present(place, &defined->traces);

        if (count > most || (!best && defined->place && i == 0 && !defined->traces.count &&
                             path_is_folder(place))) {
            best = text_copy(place);
            most = count;
        }
    }
    return best;
}

static bool take_list(folder_t *folder, const defined_t *defined, const char *place,
                      const char *header)
{
    for (size_t i = 0; i < defined->traces.count; i++) {
        char *path = path_join(place, defined->traces.items[i]);

        if (!path_is_file(path))
            return fail("%s lists the trace %s, which is not in %s. Add it, or run those that are "
                        "there with -t %s",
                        header, defined->traces.items[i], place, place);
        add(folder, "file", path);
    }
    strings_addf(&folder->taken, "%zu trace%s in %s", defined->traces.count,
                 defined->traces.count == 1 ? "" : "s", place);
    return true;
}

/* As in the 2002 driver, -t only moves the list, provided that the whole list is there. */
static bool take_traces(folder_t *folder, const defined_t *defined, const char *header)
{
    const assignment_t *typed = assignments_find(folder->list, setting_named("traces"));
    char *place = typed ? text_copy(typed->value) : place_of_traces(folder, defined);
    bool is_named = is_set(folder, "file") || is_set(folder, "check-file");

    if (folder->has_operands || !(setting_named("file")->commands & folder->command))
        return true;
    if (!place && !is_named && defined->traces.count)
        strings_addf(&folder->told, "none of the traces that %s lists is here", header);
    if (!place)
        return true;
    if (typed && count_present(place, &defined->traces) < defined->traces.count)
        return true;
    if (!is_named && defined->traces.count)
        return take_list(folder, defined, place, header);
    if (!typed)
        add(folder, "traces", place);
    if (!typed && !is_named)
        strings_addf(&folder->taken, "the traces in %s", place);
    return true;
}

static void take_numbers(folder_t *folder, const defined_t *defined)
{
    const assignment_t *bits = assignments_find(folder->list, setting_named("bits"));
    uint64_t most =
        bits && text_equal(bits->value, "32") ? LARGEST_32_BIT_HEAP : setting_named("heap")->most;
    uint64_t heap = smaller_of(defined->heap, most);
    char *align = text_format("%" PRIu64, defined->align), *bytes = text_format("%" PRIu64, heap);
    char *aligned = text_format("%s-byte alignment", align);
    char *limited = text_format("a heap of %s%s", text_size(heap).text,
                                heap < defined->heap ? " (the most on offer)" : "");

    if (defined->align && !setting_accepts(setting_named("align"), align) &&
        !is_set(folder, "align"))
        strings_addf(&folder->told, "the course asks for %s, but only 8 and 16 are offered",
                     aligned);
    take(folder, "align", align, aligned);
    take(folder, "heap", bytes, limited);
}

/* Of a memlib, which is compiled only if it has a setting that is still wanted. */
static bool has_settings(const folder_t *folder, const char *text)
{
    if (!is_set(folder, "align") && find_define(text, "ALIGNMENT"))
        return true;
    return !is_set(folder, "heap") && find_define(text, "MAX_HEAP");
}

static bool read_header(folder_t *folder, const char *name)
{
    char *path = find_file(folder->root, name);
    char *text = path ? file_read(path, MAX_FILE_BYTES, NULL) : NULL;
    defined_t defined;

    if (!text || (!text_equal(name, "config.h") && !has_settings(folder, text)))
        return true;

    char *absolute = path_absolute(path);
    bool sound = headers_read(absolute, &folder->compiler, &defined);

    if (sound) {
        sound = take_traces(folder, &defined, path);
        take_numbers(folder, &defined);
        finish_file(folder, path);
    } else {
        warning("no setting is taken from %s, which does not compile: %s", path, fail_message());
        sound = true;
    }
    return sound;
}

static bool is_this_labs(const char *root)
{
    char *path = find_file(root, "config.h memlib.h");
    char *text = path ? file_read(path, MAX_FILE_BYTES, NULL) : NULL;

    return text && is_labs_own(text);
}

static void start_compiler(folder_t *folder)
{
    const assignment_t *cc = assignments_find(folder->list, setting_named("cc"));
    char *root = path_absolute(folder->root);

    if (cc && path_is_file(cc->value)) {
        char *program = path_absolute(cc->value);

        strings_add(&folder->compiler, program);
    } else {
        strings_split(&folder->compiler, cc ? cc->value : DEFAULT_MACHINE.cc, " ");
    }
    strings_addf(&folder->compiler, "-iquote%s", root);
    strings_addf(&folder->compiler, "-iquote%s/include", root);
    strings_add(&folder->compiler, "-DDRIVER");
}

static void tell(folder_t *folder)
{
    bool has_traces = folder->has_operands || is_set(folder, "file") || is_set(folder, "traces") ||
                      is_set(folder, "check-file") || is_set(folder, "conformance") ||
                      path_is_folder("traces");

    if (folder->is_courses && !has_traces && setting_named("file")->commands & folder->command)
        strings_add(&folder->told, "the lab's own traces stand in for the course's");

    char *line = strings_join(&folder->told, "; ");

    if (line)
        print_line(stderr, "mdriver: %s.", line);
}

bool folder_apply(assignments_t *list, unsigned command, bool has_operands)
{
    static const char *const headers[] = {"config.h", "memlib.h", "memlib.c"};
    char *root = root_for(list);
    folder_t folder = {
        .list = list, .command = command, .has_operands = has_operands, .root = root};
    bool sound = true;

    if (is_set(&folder, "course") || is_this_labs(root))
        return true;
    start_compiler(&folder);
    read_makefile(&folder);
    for (size_t i = 0; sound && i < COUNT(headers); i++)
        sound = read_header(&folder, headers[i]);
    if (sound)
        tell(&folder);
    return sound;
}
