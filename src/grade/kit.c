/*
 * Writes the lab for students, and the packages that grading platforms run. At a kit's top is
 * only what a student reads or changes. The driver is in src/, in few files.
 */
#include "grade/grade.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/report.h"
#include "tools/tools.h"

#define SECRET_FILE "course.secret"
#define HIDDEN_IN_KIT "hidden"
#define ADAPTER_IN_KIT "adapter/adapter.c"

/* It lists what goes in, so a strategy that is added to the lab stays out. */
static const struct {
    const char *from, *to;
} CONTENTS[] = {
    {"mm.h", "mm.h"},
    {"memlib.c", "memlib.c"},
    {"memlib.h", "memlib.h"},
    {"config.h", "config.h"},
    {"src/grade/kit/Makefile", "Makefile"},
    {"src/grade/kit/gitignore", ".gitignore"},
    {"src/grade/kit/compile_flags.txt", "compile_flags.txt"},
    {"src/grade/kit/launch.json", ".vscode/launch.json"},
    {"docs/students.md", "docs/students.md"},
    {"docs/labs/collectors.md", "docs/labs/collectors.md"},
    {"docs/debugging.md", "docs/debugging.md"},
    {"docs/labs/threads.md", "docs/labs/threads.md"},
    {"docs/reference/scoring.md", "docs/reference/scoring.md"},
    {"docs/reference/submissions.md", "docs/reference/submissions.md"},
    {"docs/reference/traces.md", "docs/reference/traces.md"},
    {"docs/reference/tuning.md", "docs/reference/tuning.md"},
    {"docs/reference/view.md", "docs/reference/view.md"},
    {"docs/view.png", "docs/view.png"},
    {"examples/buggy.c", "examples/buggy.c"},
    {"LICENSE", "src/LICENSE"},
    {"mdriver.c", "src/mdriver.c"},
};

/* By lab_t. */
static const struct {
    const char *starter, *assignment, *title;
} LABS[] = {
    {"allocators/naive.c", "src/grade/kit/assignment.md", "Malloc lab"},
    {"src/grade/kit/threads_starter.c", "src/grade/kit/threads_assignment.md",
     "Thread-safe malloc lab"},
    {"src/grade/kit/gc_starter.c", "src/grade/kit/gc_assignment.md", "Garbage collector lab"},
};

/* The C files under src/ that stay as they are: the driver or a guide knows them by name. */
#define KNOWN_BY_NAME "*/*/* worker/* preload/* compile/prices.c"

static bool copy_from_lab(const char *name, const char *folder, const char *new_name)
{
    return file_copy(path_join(path_home(), name), path_join(folder, new_name));
}

/* Adds src/base/text.c, say, to the end of the kit's src/base/base.c. They are one unit anyway. */
static bool join_to_its_folder(const char *name, const char *folder)
{
    char *topic = path_folder(name);
    char *path = text_format("%s/%s/%s.c", folder, topic, path_name(topic));
    char *text = file_read(path_join(path_home(), name), SIZE_MAX, NULL);
    char *before = path_is_file(path) ? file_read(path, SIZE_MAX, NULL) : "";

    if (!text || !before || !folder_make(path_folder(path)))
        return false;
    return file_write_text(path, text_format("%s/* ==== %s ==== */\n\n%s\n", before, name, text));
}

/* Only a package has src/grade/kit, for the scripts in it. */
static bool copy_driver(const char *folder, bool for_staff)
{
    strings_t files = {0};

    if (!folder_list_files(path_join(path_home(), "src"), &files))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.items[i];
        char *name = path_join("src", file);

        if (text_starts(file, "tools/page/") || (!for_staff && text_starts(file, "grade/kit/")))
            continue;
        if (text_matches(file, "*/*.c") && !text_matches(file, KNOWN_BY_NAME)) {
            if (!join_to_its_folder(name, folder))
                return false;
        } else if (!copy_from_lab(name, folder, name)) {
            return false;
        }
    }
    return true;
}

static bool copy_page(const char *folder)
{
    char *page = page_without_data(), *path = path_join(folder, "src/tools/page/page.html");

    if (!page || !folder_make(path_folder(path)))
        return false;
    return file_write_text(path, page);
}

static bool copy_traces(const suite_t *suite, const char *folder)
{
    for (const trace_t *it = suite->traces; it < suite->traces + suite->count; it++) {
        char *path = text_format("%s/traces/%s", folder, it->name);

        if (it->hidden)
            continue;
        if (path_is_file(path))
            return fail("two traces are called %s; rename one", it->name);
        if (!file_copy(it->path, path))
            return false;
    }
    return true;
}

static bool copy_hidden_traces(const char *from, const char *folder)
{
    suite_t own = {0};

    if (!suite_add(&own, from))
        return false;
    for (const trace_t *it = own.traces; it < own.traces + own.count; it++)
        if (!file_copy(it->path, text_format("%s/" HIDDEN_IN_KIT "/%s", folder, it->name)))
            return false;
    return true;
}

/* With the headers that it includes from beside it. */
static bool copy_starter(const char *path, const char *folder)
{
    allocator_t starter;

    if (!path_is_file(path))
        return fail("--starter: %s is not a file", path);
    if (!allocator_open(&starter, path))
        return fail("--starter: %s", fail_message());
    for (size_t i = 1; i < starter.core_files; i++) {
        const source_t *file = &starter.sources.files[i];

        if (file->own && strchr(file->name, '/'))
            return fail("--starter: it includes %s, which must lie beside it", file->name);
        if (file->own && !file_write(path_join(folder, file->name), file->text, file->size))
            return false;
    }
    return file_copy(path, path_join(folder, "mm.c"));
}

/* Writes the settings that change a result; for staff, also those that only grading uses. */
static bool write_course(const kit_t *kit, const char *folder, bool for_staff)
{
    char *path = path_join(folder, COURSE_FILE);
    char *text = text_copy("# The course's settings, which ./mdriver reads.\n");

    if (kit->suite->count)
        text_append(&text, "traces = traces\n");

    for (size_t i = 0; i < kit->assignments->count; i++) {
        const setting_t *setting = kit->assignments->items[i].setting;
        const char *value = kit->assignments->items[i].value;
        bool for_grading = text_matches(setting->name, "hidden hidden-traces problem");
        const char *quote = strpbrk(value, "#\"'") ? "\"" : "";
        bool replaced = setting->type != TYPE_LIST &&
                        assignments_find(kit->assignments, setting)->value != value;

        if (kit->reference && setting == setting_named("reference"))
            continue;
        if (setting == setting_named("adapter"))
            value = ADAPTER_IN_KIT;
        if (setting == setting_named("hidden-traces"))
            value = HIDDEN_IN_KIT;
        if (kit->budget && setting == setting_named("time-budget"))
            continue;
        if (!replaced && (setting->graded || (for_staff && for_grading)))
            text_append(&text, "%s = %s%s%s\n", setting->name, quote, value, quote);
    }
    if (kit->budget)
        text_append(&text, "time-budget = %u\n", kit->budget);
    if (kit->reference)
        text_append(&text, "reference = %s\n", kit->reference);
    return file_write_text(path, text);
}

/* The page with each link that leads to no file of the kit as plain words. */
static char *without_dead_links(const char *page, const char *folder)
{
    char *text = text_copy("");

    for (const char *middle = strstr(page, "]("); middle; middle = strstr(page, "](")) {
        const char *start = middle, *end = middle + strcspn(middle, ")");
        char *name = text_part(middle + 2, strcspn(middle + 2, "#)"));
        char *target = path_join(folder, name);

        while (start > page && *start != '[')
            start--;
        if (*end)
            end++;
        if (access(target, F_OK) == 0)
            text_append(&text, "%.*s", (int)(end - page), page);
        else
            text_append(&text, "%.*s%.*s", (int)(start - page), page, (int)(middle - start - 1),
                        start + 1);
        page = end;
    }
    text_append(&text, "%s", page);
    return text;
}

static bool mend_page(const char *folder, const char *name)
{
    char *path = path_join(folder, name), *page = file_read(path, SIZE_MAX, NULL);

    return page && file_write_text(path, without_dead_links(page, path_folder(path)));
}

static bool mend_pages(const char *folder)
{
    for (size_t i = 0; i < COUNT(CONTENTS); i++)
        if (text_ends(CONTENTS[i].to, ".md") && !mend_page(folder, CONTENTS[i].to))
            return false;
    return mend_page(folder, "README.md");
}

/* Whatever the lab, the file that students hand in is mm.c. */
static bool copy_for_lab(lab_t lab, const char *folder)
{
    if (lab == LAB_GC && !copy_from_lab("collectors/gc.h", folder, "gc.h"))
        return false;
    return copy_from_lab(LABS[lab].starter, folder, "mm.c") &&
           copy_from_lab(LABS[lab].assignment, folder, "README.md");
}

static bool write_lab(const kit_t *kit, const char *folder, bool for_staff)
{
    const char *reference = kit->reference ? kit->reference : kit->settings->scoring.reference;
    const course_options_t *course = &kit->settings->course;

    if (!text_equal(reference, "libc") && reference[strspn(reference, "0123456789.")])
        return fail("the reference %s is a solution, and so cannot be handed out; use libc or a "
                    "number",
                    reference);
    for (size_t i = 0; i < COUNT(CONTENTS); i++)
        if (!copy_from_lab(CONTENTS[i].from, folder, CONTENTS[i].to))
            return false;
    if (!copy_for_lab(kit->settings->machine.lab, folder) || !copy_driver(folder, for_staff) ||
        !copy_page(folder))
        return false;
    if (!copy_traces(kit->suite, folder) || !write_course(kit, folder, for_staff))
        return false;
    if (kit->settings->machine.adapter &&
        !adapter_copy(kit->settings->machine.adapter, path_join(folder, ADAPTER_IN_KIT)))
        return false;
    if (!mend_pages(folder))
        return false;
    if (!for_staff)
        return !course->starter || copy_starter(course->starter, folder);
    if (course->hidden_traces && !copy_hidden_traces(course->hidden_traces, folder))
        return false;
    return !course->secret || file_copy(course->secret, path_join(folder, SECRET_FILE));
}

/* Has `fill` make a folder, which then takes the place of an empty one, or of none. */
static bool write_new_folder(const kit_t *kit, const char *folder,
                             bool (*fill)(const kit_t *kit, const char *draft))
{
    strings_t present = {0};
    char *parent = path_folder(folder);

    if (path_is_folder(folder) && folder_list(folder, &present) && present.count)
        return fail("%s is not empty, and could hold somebody's work", folder);
    if (!folder_make(parent))
        return false;

    char *scratch = cleanup_new_folder(parent);

    if (!scratch)
        return false;

    char *draft = path_join(scratch, "kit");

    if (!fill(kit, draft))
        return false;
    if (rename(draft, folder) != 0)
        return fail_errno("cannot write %s", folder);
    return true;
}

static bool fill_handout(const kit_t *kit, const char *draft)
{
    return write_lab(kit, draft, false);
}

bool kit_write_handout(const kit_t *kit, const char *folder)
{
    return write_new_folder(kit, folder, fill_handout);
}

/* PrairieLearn knows a question by this, so it follows from the folder's name alone. */
static char *uuid_for(const char *folder)
{
    digest_t digest = digest_start();

    digest_add_text(&digest, path_name(path_absolute(folder)));

    fingerprint_t print = digest_finish(digest);
    const char *hex = print.hex;

    return text_format("%.8s-%.4s-4%.3s-8%.3s-%.12s", hex, hex + 8, hex + 12, hex + 15, hex + 18);
}

static bool write_question(const kit_t *kit, const char *path)
{
    enum { LONGEST_TIMEOUT = 600 };
    output_t output;

    if (!output_open(&output, path))
        return false;

    json_t json = {.stream = output.stream};

    json_open(&json, NULL, '{');
    json_text(&json, "uuid", uuid_for(kit->settings->output));
    json_text(&json, "title", LABS[kit->settings->machine.lab].title);
    json_text(&json, "topic", "Memory allocation");
    json_text(&json, "type", "v3");
    json_bool(&json, "singleVariant", true);
    json_text(&json, "gradingMethod", "External");
    json_open(&json, "externalGradingOptions", '{');
    json_bool(&json, "enabled", true);
    json_text(&json, "image", "gcc:12");
    json_text(&json, "entrypoint", "/grade/tests/run.sh");
    json_integer(&json, "timeout", LONGEST_TIMEOUT);
    json_close(&json, '}');
    json_close(&json, '}');
    return output_close(&output);
}

static bool fill_question(const kit_t *kit, const char *draft)
{
    char *script = path_join(draft, "tests/run.sh");

    if (!write_lab(kit, path_join(draft, "tests/lab"), true))
        return false;
    if (!copy_from_lab("src/grade/kit/prairielearn.sh", draft, "tests/run.sh"))
        return false;
    if (chmod(script, 0755) != 0)
        return fail_errno("cannot write %s", script);
    return copy_from_lab("src/grade/kit/question.html", draft, "question.html") &&
           write_question(kit, path_join(draft, "info.json"));
}

bool kit_write_prairielearn(const kit_t *kit, const char *folder)
{
    return write_new_folder(kit, folder, fill_question);
}

/* Returns a scratch folder with the staff's kit in lab/, or NULL. It goes when the driver ends. */
static char *draft_package(const kit_t *kit)
{
    char *scratch = cleanup_new_folder(NULL);

    if (!scratch)
        return NULL;

    char *lab = path_join(scratch, "lab");

    if (!write_lab(kit, lab, true))
        return NULL;
    return scratch;
}

bool kit_write_gradescope(const kit_t *kit, const char *zip)
{
    char *draft = draft_package(kit);

    if (!draft)
        return false;
    if (!copy_from_lab("src/grade/kit/setup.sh", draft, "setup.sh"))
        return false;
    if (!copy_from_lab("src/grade/kit/run_autograder.sh", draft, "run_autograder"))
        return false;
    return archive_write(ARCHIVE_ZIP, draft, zip);
}

/* Writes the line that autolab.sh prints after a fault of the machine. */
static bool write_no_score(const kit_t *kit, const char *draft)
{
    char *path = path_join(draft, "lab/no-score.json");
    output_t output;

    if (!output_open(&output, path))
        return false;
    report_autolab_no_score(kit->settings->course.problem, output.stream);
    return output_close(&output);
}

bool kit_write_autolab(const kit_t *kit, const char *folder)
{
    char *draft = draft_package(kit), *tar = path_join(folder, "autograde.tar");

    if (!draft || !write_no_score(kit, draft))
        return false;
    if (!folder_make(folder) || !archive_write(ARCHIVE_TAR, draft, tar))
        return false;
    return copy_from_lab("src/grade/kit/autolab.mk", folder, "autograde-Makefile");
}
