/*
 * Grades random classes with the real driver, against a model of each platform's gradebook.
 * Whatever the names and the extra files, a cell that goes back is the grade of that student's own
 * file, and no run touches the cell of one who is not in it.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "unit.h"

/* The first is on no roster, and each of the others could be taken for somebody else. */
static const struct {
    const char *first, *last, *login, *domain;
} NAMES[] = {
    {"Alpha", "Be Ta", "beta", "guests.example.edu"},
    {"Alpha", "Beta", "alpha-beta", "example.edu"},
    {"Beta", "Alpha", "beta", "example.edu"},
    {"Alp", "Habeta", "beta2", "example.edu"},
    {"Student", "One", "one", "example.edu"},
    {"Student", "One", "s-one", "example.edu"},
};

enum { STRANGER = 0, PEOPLE = COUNT(NAMES), DECOY = PEOPLE };

typedef enum { NEVER, FIRST_RUN, LATE_RUN } when_t;
typedef enum { ALONE, WITH_OLD_COPY, WITH_TEST, TWO_NAMES, EXTRAS } extra_t;

typedef struct {
    when_t when;
    extra_t extra;
    size_t sender; /* of their group's upload */
    char cell[16];
} member_t;

typedef struct platform platform_t;

typedef struct {
    const platform_t *platform;
    member_t people[PEOPLE];
    unsigned seed;
} course_t;

struct platform {
    /* Where a person's file is in the download. */
    char *(*place)(size_t person, const char *file, bool late);
    const char *headings;
    char *(*row)(const course_t *course, size_t person);
    const char *id_column, *grade_column;
    const char *id_format; /* of a person's number, as the roster has it; NULL for the email */
    bool has_groups;
};

/* A platform's numbers are small, so that a group's or a file's may be a person's too. */
static size_t number_of(size_t person)
{
    return 1 + person;
}

static char *canvas_place(size_t person, const char *file, bool late)
{
    return text_format("name%zu%s_%zu_%zu_%s", person, late ? "_LATE" : "", number_of(person),
                       100 * number_of(person) + strlen(file), file);
}

static char *moodle_place(size_t person, const char *file, bool late)
{
    (void)late;
    return text_format("%s %s_%zu_assignsubmission_file/%s", NAMES[person].first,
                       NAMES[person].last, number_of(person), file);
}

static char *moodle_group_place(size_t person, const char *file, bool late)
{
    (void)late;
    return text_format("Team %zu_%zu_assignsubmission_file/%s", person, PEOPLE - person, file);
}

static char *gradescope_place(size_t person, const char *file, bool late)
{
    (void)late;
    return text_format("submission_%zu/%s", PEOPLE - person, file);
}

static char *autolab_place(size_t person, const char *file, bool late)
{
    return text_format("%s@%s_%d_%s", NAMES[person].login, NAMES[person].domain, late ? 2 : 1,
                       file);
}

static char *blackboard_place(size_t person, const char *file, bool late)
{
    return text_format("Lab_%s%s_attempt_2026-10-0%d-20-00-00_%s", person == STRANGER ? "x" : "",
                       NAMES[person].login, late ? 6 : 5, file);
}

/* The two who have one name are told apart only where the site puts the username first. */
static char *brightspace_place(size_t person, const char *file, bool late)
{
    return text_format("%zu-678 - %s %s - Oct %d, 2026 905 PM/%s", PEOPLE - person,
                       NAMES[person].first, NAMES[person].last, late ? 6 : 5, file);
}

static char *brightspace_flat_place(size_t person, const char *file, bool late)
{
    return text_format("%zu-678 - %s %s %s- Oct %d, 2026 905 PM - %s", PEOPLE - person,
                       NAMES[person].login, NAMES[person].first, NAMES[person].last, late ? 6 : 5,
                       file);
}

static char *prairielearn_place(size_t person, const char *file, bool late)
{
    return text_format("HW5/%s@%s_1_malloc_lab_1_1_%zu_%s", NAMES[person].login,
                       NAMES[person].domain, 10 * person + late + 1, file);
}

static char *clone_place(size_t person, const char *file, bool late)
{
    (void)late;
    return text_format("lab-submissions/lab-%s%s/%s", person == STRANGER ? "gamma-" : "",
                       NAMES[person].login, file);
}

static char *canvas_row(const course_t *course, size_t person)
{
    return text_format("\"%s, %s\",%zu,%s,A,%s", NAMES[person].last, NAMES[person].first,
                       number_of(person), NAMES[person].login, course->people[person].cell);
}

static char *moodle_row(const course_t *course, size_t person)
{
    char *group = text_format("Team %zu,", course->people[person].sender);

    return text_format("Participant %zu,%s %s,Submitted,%s%s,100.00,-,-,a comment",
                       number_of(person), NAMES[person].first, NAMES[person].last,
                       course->platform->has_groups ? group : "", course->people[person].cell);
}

static char *blackboard_row(const course_t *course, size_t person)
{
    const char *cell = course->people[person].cell;

    return text_format("%s,%s,%s,%zu,%s", NAMES[person].last, NAMES[person].first,
                       NAMES[person].login, number_of(person), *cell ? cell : "Needs Grading");
}

static char *brightspace_row(const course_t *course, size_t person)
{
    return text_format("#%zu,#%s,%s,%s,%s,#", number_of(person), NAMES[person].login,
                       NAMES[person].last, NAMES[person].first, course->people[person].cell);
}

static char *prairielearn_row(const course_t *course, size_t person)
{
    return text_format("%s@%s,%zu,%s,%s %s,1,%s,100", NAMES[person].login, NAMES[person].domain,
                       number_of(person), NAMES[person].login, NAMES[person].first,
                       NAMES[person].last, course->people[person].cell);
}

static char *plain_row(const course_t *course, size_t person)
{
    (void)course;
    return text_format("%zu,%s %s,%s,%s@%s", number_of(person), NAMES[person].first,
                       NAMES[person].last, NAMES[person].login, NAMES[person].login,
                       NAMES[person].domain);
}

#define CANVAS "Student,ID,SIS Login ID,Section,Lab (77)\n    Points Possible,,,,100"
#define DATES "Maximum grade,Last modified (submission),Last modified (grade),Feedback comments"
#define PLAIN "id,name,login,email", plain_row, "id", "grade", "%zu"

static const platform_t CANVAS_GROUPS = {canvas_place, CANVAS, canvas_row, "ID",
                                         "Lab (77)",   "%zu",  true};
static const platform_t MOODLE = {moodle_place, "Identifier,Full name,Status,Grade," DATES,
                                  moodle_row,   "Identifier",
                                  "Grade",      "Participant %zu",
                                  false};
static const platform_t MOODLE_GROUPS = {moodle_group_place,
                                         "Identifier,Full name,Status,Group,Grade," DATES,
                                         moodle_row,
                                         "Identifier",
                                         "Grade",
                                         "Participant %zu",
                                         true};
static const platform_t GRADESCOPE = {gradescope_place, PLAIN, true};
static const platform_t AUTOLAB = {autolab_place, PLAIN, false};
static const platform_t BLACKBOARD = {blackboard_place, PLAIN, false};
#define BLACKBOARDS "Lab [Total Pts: 100 Score] |123"
#define BRIGHTSPACES "Lab Points Grade <Numeric MaxPoints:100>"
#define BRIGHTSPACE_SHEET                                                                          \
    "OrgDefinedId,Username,Last Name,First Name," BRIGHTSPACES ",End-of-Line Indicator",           \
        brightspace_row, "OrgDefinedId", BRIGHTSPACES, "#%zu"

static const platform_t BLACKBOARD_ITSELF = {
    blackboard_place,
    "Last Name,First Name,Username,Student ID," BLACKBOARDS,
    blackboard_row,
    "Student ID",
    BLACKBOARDS,
    "%zu",
    false};
static const platform_t BRIGHTSPACE = {brightspace_place, BRIGHTSPACE_SHEET, false};
static const platform_t BRIGHTSPACE_FLAT = {brightspace_flat_place, BRIGHTSPACE_SHEET, false};
static const platform_t PRAIRIELEARN = {prairielearn_place,
                                        "UID,UIN,Username,Name,Instance,Points,Max points",
                                        prairielearn_row,
                                        "uid",
                                        "points",
                                        NULL,
                                        false};
static const platform_t CLONES = {clone_place, PLAIN, false};

static unsigned draw(course_t *course, unsigned choices)
{
    course->seed = course->seed * 1103515245 + 12345;
    return (course->seed >> 16) % choices;
}

static void put(const char *path, const char *text)
{
    char *folder = path_folder(path);

    CHECK(folder_make(folder) && file_write_text(path, text));
}

/* For a payload of 64 bytes, bump.c's heap is 96 and its padding. Its speed earns all 40 points. */
static double grade_of(size_t author)
{
    return 40 + 60 * 64 / (96 + 32 * (double)author);
}

/* Each file also claims the next person as a partner, which must count for nothing. */
static void hand_in(const course_t *course, size_t person, const char *file, size_t author)
{
    bool late = course->people[person].when == LATE_RUN;
    char *place = course->platform->place(person, file, late);
    char *path = path_join(late ? "late" : "first", place);
    char *source = path_join(getenv("ROOT"), "tests/submissions/bump.c");
    char *bump = file_read(source, SIZE_MAX, NULL);
    char *text =
        text_format("#define ON_INIT mem_sbrk(%zu)\n%s\nteam_t team = {\"t\", \"a\", \"%s\"};\n",
                    32 * author, bump, NAMES[(person + 1) % PEOPLE].login);

    put(path, text);
}

static void make_class(course_t *course)
{
    static const char *const cells[] = {"", "", "12.00", "EX"};
    static const char *const others[EXTRAS] = {NULL, "mm_old.c", "test.c", "other.c"};
    char *metadata = text_copy("");

    for (size_t i = 0; i < PEOPLE; i++) {
        member_t *it = &course->people[i];

        *it = (member_t){(when_t)draw(course, 3), (extra_t)draw(course, EXTRAS), i, ""};
        if (i == 1 || i == 2) /* so that neither run is empty */
            it->when = (when_t)i;
        if (course->platform->row != plain_row)
            snprintf(it->cell, sizeof it->cell, "%s", cells[draw(course, COUNT(cells))]);
        if (course->platform->has_groups && i > 2 && draw(course, 2)) {
            it->sender = course->people[i - 1].sender;
            it->when = course->people[it->sender].when;
            it->extra = course->people[it->sender].extra;
        } else {
            text_append(&metadata, "submission_%zu:\n  :submitters:\n", PEOPLE - i);
        }
        text_append(&metadata, "  - :name: %s %s\n    :email: %s@%s\n", NAMES[i].first,
                    NAMES[i].last, NAMES[i].login, NAMES[i].domain);
        if (it->when == NEVER || it->sender != i)
            continue;
        hand_in(course, i, it->extra == TWO_NAMES ? "alloc.c" : "mm.c", i);
        if (others[it->extra])
            hand_in(course, i, others[it->extra], DECOY);
    }
    if (course->platform == &GRADESCOPE) {
        put("first/submission_metadata.yml", metadata);
        put("late/submission_metadata.yml", metadata);
    }
}

static void export_roster(const course_t *course)
{
    char *text = text_format("%s\n", course->platform->headings);

    for (size_t i = STRANGER + 1; i < PEOPLE; i++) {
        char *row = course->platform->row(course, i);

        text_append(&text, "%s\n", row);
    }
    put("roster.csv", text);
}

static void run_grade(const char *download, const char *more)
{
    char *words = text_format("grade %s -o results -f t.rep --meter work --bits 64 "
                              "--confine available --roster roster.csv %s",
                              download, more);
    strings_t command = {0};
    outcome_t outcome;

    strings_add(&command, getenv("MDRIVER"));
    strings_split(&command, words, " ");
    CHECK(process_run(&(launch_t){.argv = command.items}, &outcome));
    printf("%s\n%s", words, outcome.succeeded ? "" : outcome.output);
    CHECK(outcome.succeeded);
}

/* The cell that upload.csv has for the person, or NULL if it has no row for them. */
static const char *sent_cell(const course_t *course, const csv_t *upload, size_t person)
{
    const char *format = course->platform->id_format;
    char *id = format ? text_format(format, number_of(person))
                      : text_format("%s@%s", NAMES[person].login, NAMES[person].domain);
    size_t id_column = csv_column(upload->rows, course->platform->id_column);
    size_t grade_column = csv_column(upload->rows, course->platform->grade_column);

    CHECK(id_column != NO_COLUMN && grade_column != NO_COLUMN);
    for (size_t i = 1; i < upload->count; i++)
        if (text_equal(csv_cell(&upload->rows[i], id_column), id))
            return csv_cell(&upload->rows[i], grade_column);
    return NULL;
}

/* Grades one download, or only the upload of person `only` in it, and imports what comes back. */
static void grade_and_import(course_t *course, when_t when, size_t only)
{
    char *option = only ? text_format("--only %s", NAMES[only].login) : text_copy("");
    csv_t upload;
    double grade;

    export_roster(course);
    run_grade(when == LATE_RUN ? "late" : "first", option);
    CHECK(csv_read("results/upload.csv", &upload));
    CHECK(csv_column(upload.rows, "Feedback comments") == NO_COLUMN);
    for (size_t i = STRANGER + 1; i < PEOPLE; i++) {
        member_t *it = &course->people[i];
        const char *cell = sent_cell(course, &upload, i);
        bool is_in_run = it->when == when && (!only || it->sender == only);
        bool is_left_to_canvas = course->platform->row == canvas_row && it->sender != i;
        bool has_namesake = course->platform == &BRIGHTSPACE && text_equal(NAMES[i].last, "One");
        bool is_due = is_in_run && it->extra != TWO_NAMES && !text_equal(it->cell, "EX") &&
                      !is_left_to_canvas && !has_namesake;

        printf("  person %zu: %s\n", i, cell ? cell : "no row");
        CHECK((cell != NULL) == is_due);
        if (cell) {
            CHECK(csv_number(cell, &grade) && fabs(grade - grade_of(it->sender)) < 0.006);
            snprintf(it->cell, sizeof it->cell, "%s", cell);
        }
    }
}

static void grade_random_classes(const platform_t *platform, unsigned first_seed)
{
    unsigned classes = getenv("ALL") ? 3 : 1;

    put("t.rep", "a 0 16\na 1 48\nf 0\n");
    for (unsigned seed = first_seed; seed < first_seed + classes; seed++) {
        course_t course = {.platform = platform, .seed = seed};

        printf("seed %u\n", seed);
        folder_remove("first");
        folder_remove("late");
        folder_remove("results");
        make_class(&course);
        grade_and_import(&course, FIRST_RUN, 0);
        grade_and_import(&course, LATE_RUN, 0);
        if (platform->row != moodle_row) /* whose worksheet has no logins */
            grade_and_import(&course, FIRST_RUN, 1);
    }
}

TEST(random_classes_on_canvas)
{
    grade_random_classes(&CANVAS_GROUPS, 10);
}

TEST(random_classes_on_moodle)
{
    grade_random_classes(&MOODLE, 20);
}

TEST(random_classes_on_moodle_in_groups)
{
    grade_random_classes(&MOODLE_GROUPS, 30);
}

TEST(random_classes_on_gradescope)
{
    grade_random_classes(&GRADESCOPE, 40);
}

TEST(random_classes_on_autolab)
{
    grade_random_classes(&AUTOLAB, 50);
}

TEST(random_classes_on_blackboard)
{
    grade_random_classes(&BLACKBOARD, 60);
}

TEST(random_classes_on_blackboard_with_its_gradebook)
{
    grade_random_classes(&BLACKBOARD_ITSELF, 80);
}

TEST(random_classes_on_brightspace)
{
    grade_random_classes(&BRIGHTSPACE, 90);
}

TEST(random_classes_on_brightspace_with_usernames)
{
    grade_random_classes(&BRIGHTSPACE_FLAT, 100);
}

TEST(random_classes_on_prairielearn)
{
    grade_random_classes(&PRAIRIELEARN, 110);
}

TEST(random_classes_of_clones)
{
    grade_random_classes(&CLONES, 70);
}
