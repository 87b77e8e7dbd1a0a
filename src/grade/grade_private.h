/* What the files of this folder share, in the order in which a class goes through them. */
#ifndef GRADE_PRIVATE_H
#define GRADE_PRIVATE_H

#include "grade/grade.h"

/* Files at the top of the results, */
#define GRADEBOOK "gradebook.csv"
#define UPLOAD "upload.csv"
#define SIMILAR "similar.csv"
#define MOODLE_FEEDBACK "moodle-feedback.zip"
#define RESULTS_LOCK ".mdriver-lock"

/* and in each student's folder there. */
#define FEEDBACK "feedback.txt"
#define RESULT "result.json"
#define TWINS "twins" /* a folder */

/* ---- names.c: what an entry's name says about it ---- */

typedef enum {
    LAYOUT_NONE, /* no platform made the name */
    LAYOUT_AUTOLAB,
    LAYOUT_BLACKBOARD,
    LAYOUT_BRIGHTSPACE,
    LAYOUT_CANVAS,
    LAYOUT_GRADESCOPE,
    LAYOUT_MOODLE,
    LAYOUT_PRAIRIELEARN
} naming_t;

typedef enum { LATENESS_UNKNOWN, ON_TIME, LATE } lateness_t;

typedef struct {
    naming_t layout;
    const char *student, *id; /* never NULL */
    bool id_is_personal; /* a login, an email or a student number, not a number of the platform's */
    const char *file;    /* what the student called it; empty for a folder or a receipt */
    uint64_t version;    /* later uploads have higher ones ... */
    const char *series;  /* ... if they have the same in this, such as a question; may be NULL */
    lateness_t lateness;
} upload_name_t;

upload_name_t upload_name_parse(const char *entry, bool is_folder);
upload_name_t upload_name_plain(const char *entry, bool is_folder); /* as if of no platform */

upload_name_t upload_name_as(naming_t layout,
                             const char *entry); /* of a file that two could name */

/* Whether a platform says that both are one student's. A name alone proves nothing, nor an id. */
bool upload_names_agree(const upload_name_t *a, const upload_name_t *b);

/* "mm-2.c" and "mm (2).c" are copy 2 of "mm.c". */
typedef struct {
    const char *original;
    uint64_t number; /* 0 for an original */
} copy_t;

copy_t copy_of(const char *file);

bool name_is_mm(const char *file); /* mm.c, or a numbered copy of it */
bool name_is_c_file(const char *file);
bool name_is_archive(const char *file);
bool name_is_work(const char *file);    /* either of those two */
bool name_is_hidden(const char *entry); /* a dot file, or what macOS adds to a zip */

/* `pattern` is an extended regular expression of ours. Letter case is ignored. */
bool name_matches(const char *name, const char *pattern);
char *name_part(const char *name, const char *pattern, int number); /* that group of it, or "" */

/* The name and then the id, or else the email, of each who is listed for `entry`. */
strings_t gradescope_submitters(const char *metadata, const char *entry);

/* ---- download.c ---- */

/* One entry, for one student. */
typedef struct {
    const char *path;
    const char *shown; /* the path within the download */
    bool is_folder;
    bool is_too_late; /* the course counts the work that was on time, and there is some */
    upload_name_t name;
} upload_t;

typedef struct {
    upload_t *uploads;
    size_t count;
    strings_t ignored;  /* entries that are nobody's */
    strings_t wrappers; /* folders that hold students */
} download_t;

/*
 * `results` is the folder for results, which need not exist yet. It may lie within the download,
 * but not among a student's files. `prefix` is --prefix, or NULL.
 */
bool download_read(download_t *download, const char *folder, const char *results,
                   const char *prefix);

bool list_visible(const char *folder, strings_t *paths); /* the entries that a person would see */
bool is_real_folder(const char *path); /* not a link to one, which could lead to a classmate's */

/* ---- sheet.c: what --roster names, into which the grades go back ---- */

typedef struct {
    const csv_row_t *row;
    const char *name, *id;
    strings_t aliases; /* the student numbers, logins and emails that hold beyond the platform */
    const char *group; /* NULL or empty, if the sheet gives none */
    const char *cell;  /* the grade that the platform has now; may be empty */
    lateness_t lateness;
} person_t;

typedef struct {
    naming_t platform; /* LAYOUT_NONE for a plain list */
    csv_t csv;
    const char *title; /* of the assignment, or NULL */
    strings_t other_titles;
    size_t grade_column, group_column;
    bool wants_mark;   /* a byte order mark, at the start of the upload */
    bool *goes_back;   /* for each of its columns */
    double full_marks; /* on the platform; NAN if it does not say */
    bool is_translated;
    bool may_have_groups; /* so that the number in an upload's name may be a group's */
    person_t *people;
    size_t count;
} sheet_t;

/* `column` is --roster-column, or NULL. */
bool sheet_read(sheet_t *sheet, const char *path, const char *column);

/* ---- roster.c: the students, and who is who ---- */

#define NOBODY SIZE_MAX

/* The instructor's word on one student. */
typedef struct {
    bool adds, sets;
    double points, grade; /* the points are added to the grade, whoever gave that */
    char *comment;        /* or NULL */
    const char *file;     /* the one to grade, or NULL */
    strings_t ids;        /* whose the upload is */
} adjustment_t;

typedef struct {
    const char *name, *id;
    const char *folder; /* a name for its results that no other student has, in any letter case */
    upload_t *uploads;
    size_t upload_count;    /* 0 for one who is on the sheet, and sent nothing */
    const person_t *person; /* on the sheet; or NULL */
    const char *doubt;      /* why the sheet's person is not known; or NULL */
    bool is_group;          /* it is no person, and each member has a row too */
    size_t sender;          /* the student whose result is this one's too, or NOBODY */
    adjustment_t adjustment;
} student_t;

typedef struct {
    student_t *students; /* in the order of the entries' names, and then of the sheet */
    size_t count;
} roster_t;

roster_t roster_of(const download_t *download);
roster_t roster_of_one(const char *folder); /* the folder is one student's */

/* The student whose uploads are judged for this one: their sender, or else themselves. */
size_t sender_of(const roster_t *roster, size_t index);

/* Of each student who has work that was on time, marks the late uploads as too late. */
void roster_keep_on_time(roster_t *roster);

/* Fails if the names of the uploads are those of another of the sheet's assignments. */
bool roster_suits_sheet(const roster_t *roster, const sheet_t *sheet);

/* Gives each upload its person or its doubt, and adds a row for everyone else on the sheet. */

void match_to_sheet(roster_t *roster, const sheet_t *sheet);

/* By the folder of results, any id or email, or the name. Fails unless it is exactly one's. */
bool match_student(const roster_t *roster, const char *word, size_t *index);

/* The one on the sheet who has this id, login or email, or NULL. */
const person_t *match_person(const sheet_t *sheet, const char *id);

size_t student_of(const roster_t *roster, const person_t *person); /* after match_to_sheet */

/* ---- adjustments.c: the file that --adjustments names ---- */

typedef enum {
    ADJUST_STUDENT,
    ADJUST_POINTS,
    ADJUST_GRADE,
    ADJUST_COMMENT,
    ADJUST_FILE,
    ADJUST_ID,
    ADJUST_COLUMNS
} adjust_column_t;

typedef struct {
    const char *path; /* NULL if there is no file */
    csv_t csv;
    size_t columns[ADJUST_COLUMNS]; /* those that the file lacks come after its own */
} adjustments_t;

bool adjustments_read(adjustments_t *adjustments, const char *path); /* `path` may be NULL */

/*
 * Matches the roster to the sheet, which may be empty, and gives each student their adjustment.
 * A row for one who has a folder among the `results`, but is not in this run, is passed over.
 * Fails with "path:line: cause".
 */
bool adjustments_apply(const adjustments_t *adjustments, roster_t *roster, const sheet_t *sheet,
                       const char *results);

/* The first row that the file needs, and a row that has `value` for a student in one column. */
char *adjustments_headings(const adjustments_t *adjustments);
char *adjustments_line(const adjustments_t *adjustments, const char *student,
                       adjust_column_t column, const char *value);

/* To a hundredth, and never below 0. `earned` may be NAN, for none: then points give no grade. */
double adjusted_grade(const adjustment_t *adjustment, double earned);

/* ---- choice.c: which file counts ---- */

typedef enum {
    CHOICE_MADE,
    CHOICE_MISSING,    /* nothing could be the allocator */
    CHOICE_UNREADABLE, /* it could be in an archive or a folder that cannot be opened */
    CHOICE_HELD,       /* it could be any of the options */
    CHOICE_TROUBLE     /* the machine is at fault, as when it lacks a tool */
} choice_kind_t;

typedef struct {
    choice_kind_t kind;
    strings_t notes;   /* why, and what was passed over */
    strings_t options; /* what the adjustments could name, even if it was made */

    /* If it was made. */
    bool is_only_c_file; /* and so it counts, whatever its name */
    const upload_t *upload;
    const char *path, *shown;
    const char *fence; /* the folder that it may take other files from; NULL for a loose upload */
} choice_t;

/* Archives are unpacked below `scratch`, by tools that are `confined` or not. */
choice_t choose_file(const student_t *student, const char *scratch, const machine_t *machine);

/* Whether a loose upload goes beside the chosen file: it is the latest .c or .h of its name. */
bool is_helper(const student_t *student, const choice_t *choice, const upload_t *upload);

char *upload_read(const char *path, size_t *size); /* NULL after fail(); `size` may be NULL */

/* ---- results.c ---- */

/*
 * The folder that `grade` writes. People work in it too, so a file there is replaced only if it is
 * still what `grade` wrote. Any other is first set aside, as gradebook-1.csv or source-1/mm.c.
 *
 * `folder` is the top of the results or a student's folder, and `name` a path within that.
 */

/*
 * Makes the folder, and keeps other runs out until this process ends. With `part`, the names of
 * some students' folders, it keeps out only the runs that need one of those.
 */
bool results_lock(const char *folder, const strings_t *part);

/* What tells one assignment from another. None is NULL. */
typedef struct {
    const char *course;   /* the course file's name, or empty */
    const char *download; /* its real path */
    const char *settings; /* a fingerprint of the traces and the settings that grades depend on */
} assignment_id_t;

/* Records whose the results are. Unless `forced`, it fails if they are another assignment's. */
bool results_claim(const char *folder, const assignment_id_t *assignment, bool forced);

char *results_read(const char *folder, const char *name); /* empty if it cannot be read */

bool results_write(const char *folder, const char *name, const void *bytes, size_t size);

bool results_write_trace(const char *folder, const char *name, const trace_t *trace);

/* As results_write, but it leaves a person's edits in place for as long as we have nothing new to
 * write. */
bool results_update(const char *folder, const char *name, const void *bytes, size_t size);

/* Removes the file if it is as we wrote it, and leaves any other. */
bool results_withdraw(const char *folder, const char *name);

#define MAY_BE_EDITED "it may have been edited by hand"

/* Gives the file, if there is one, the first free number, and says so with the `reason`. */
bool results_set_aside(const char *folder, const char *name, const char *reason);

/* ---- grading.c: what is the same for a whole class ---- */

/* Writes the hidden traces at the top of the results, as hidden-1.rep and so on. */
bool hidden_write_traces(const suite_t *suite, const char *results);

/* Forgets all about failures on them but the verdict and the place in the student's own code. */
void hidden_conceal(result_t *result);

typedef struct {
    const settings_t *settings;
    const suite_t *suite;
    jobs_t jobs;        /* the lab's, from those traces */
    const char *secret; /* or NULL */
    digest_t identity;  /* of all that a result depends on, but the submission and its builds */
} grading_t;

/* Fails if the machine cannot grade, or the course's macros or a missing protection rule it out. */
bool grading_open(grading_t *grading, const settings_t *settings, const suite_t *suite,
                  const char *secret);

/* ---- likeness.c: how an allocator places blocks ---- */

enum { QUIZ_COUNT = 10, QUIZ_CHOICES = 512 };

/* A hash of each choice, from 1. A quiz that it did not get through has zeros. */
typedef struct {
    uint8_t choices[QUIZ_COUNT][QUIZ_CHOICES];
} habits_t;

bool habits_find(habits_t *habits, const build_t *build, const machine_t *machine);
bool habits_are_known(const habits_t *habits);

char *habits_text(const habits_t *habits);            /* one word */
void habits_read(habits_t *habits, const char *text); /* from any other, they are not known */

/* For each choice: 1 if just two make it, down to 0 if all do, or if the starter does. */
typedef struct rarities rarities_t;

rarities_t *rarities_among(const habits_t *const *all, size_t count, const habits_t *starter);

/* Both are from 0 to 1. */
typedef struct {
    double alike;    /* the share of choices that are the same */
    double strength; /* that, less for each choice that is common, or is amid others that differ */
} likeness_t;

likeness_t likeness_of(const habits_t *a, const habits_t *b, const rarities_t *rarities);

/* ---- record.c ---- */

/*
 * All that judging found out about a submission, before any points are given. It is kept beside the
 * student's results, under a seal over all that it came from. So a run that changes only the
 * points, or nothing, need not judge again.
 */

typedef struct {
    scorecard_t card;
    score_t score; /* of that, once the record is a student's */
    unsigned bits;
    bool both_sizes; /* as in the result */
    char *report;    /* up to its conclusion */
    char *json;      /* the members of result.json that need no points */
    habits_t habits;
} record_t;

/* Takes an evaluated result, whose hidden traces have been concealed. */
record_t *record_of(const grading_t *grading, const result_t *result);

record_t *record_copy(const record_t *record); /* into the arena that is in use */

bool record_write(const char *folder, const grading_t *grading, const record_t *record,
                  const allocator_t *allocator);

/* NULL if the folder has none for these traces. It is `current` if judging would only repeat it. */
record_t *record_read(const char *folder, const grading_t *grading, const allocator_t *allocator,
                      bool *current);

bool record_exists(const char *folder);

/* Also removes the drafts that a killed run may have left. */
bool record_remove(const char *folder);

/* ---- marking.c: one student's row of the gradebook ---- */

/* The machine's fault: there is no grade, and the next run tries again. */
#define STATUS_ERROR "error"

#define STATUS_EMPTY "empty"
#define STATUS_HELD "held" /* the instructor must say which file counts, or what it earns */
#define STATUS_MISSING "missing"
#define STATUS_UNREADABLE "unreadable"
#define STATUS_UNGRADED "ungraded" /* --only left it out, and it has no earlier result */

/* A figure that was not measured is NAN. */
typedef struct {
    char status[24]; /* a verdict, or one of the above */
    double passes, bits, utilization, speed_ratio, score, grade;
    double earned;       /* the grade before the adjustment */
    grade_parts_t parts; /* of that */
    record_t *record;    /* NULL if nothing was judged. Partners share one */
    bool is_partner;
    strings_t team;      /* the ids that its file gives */
    strings_t options;   /* the files that could be graded, if it is held */
    bool needs_person;   /* it is held instead since only a person can say what it earns */
    bool fails_twins;    /* and that is why */
    bool is_only_c_file; /* that is why it was chosen */
    bool is_doubted;     /* it has no upload, but may be owed a team's grade */
    lateness_t lateness;
    bool reused;       /* it is from an earlier run */
    bool is_stale;     /* so it is, though the file or the settings have changed: --only left it */
    char *file, *note; /* may be NULL */
} mark_t;

/* For a row with no result, `grade` stands for the traces passed and the score too. */
void mark_set_status(mark_t *mark, const char *status, double grade);

void mark_add_note(mark_t *mark, const char *pattern, ...) PRINTF_LIKE(2);

typedef enum {
    JUDGE_IF_CHANGED,
    JUDGE_AFRESH,
    JUDGE_NEVER /* an earlier result stands, even if it is out of date */
} judging_t;

/* For one with uploads. The mark starts as zeros. Fails only if the results cannot be written. */
bool mark_student(const grading_t *grading, const student_t *student, judging_t judging,
                  mark_t *mark);

/* Applies the adjustment, and writes what the student is told. mark_student() ends with this. */
bool mark_publish(const grading_t *grading, const student_t *student, mark_t *mark);

/* ---- feedback.c: what a student is told ---- */

/* Writes result.json and feedback.txt. What staff have added to the latter is kept. */
bool feedback_write(const char *folder, const student_t *student, const mark_t *mark,
                    const settings_t *settings);

/* Prints what the platform in the settings reads. */
void feedback_for_platform(const student_t *student, const mark_t *mark, const grading_t *grading,
                           FILE *stream);

/* ---- gradebook.c: the class as a whole ---- */

typedef struct {
    grading_t grading;
    download_t download;
    roster_t roster;
    mark_t *marks; /* one for each student of the roster */
    sheet_t sheet; /* empty without --roster */
    adjustments_t adjustments;
    strings_t graded_before; /* as upload_history() gave it, before this run */
    size_t only;             /* the student whom --only names, or NOBODY */
} class_t;

/* Marks those who sent no allocator of their own, once all the others have their marks. */
bool partners_mark(class_t *class);

/* An old gradebook is set aside if it has any other grade. */
bool gradebook_write(const class_t *class);

/* Whether the gradebook that an earlier run left in this folder was made with adjustments. */
bool gradebook_is_adjusted(const char *folder);

/* The sheet's ids of those whose own uploads have been graded into this folder of results. */
strings_t upload_history(const char *results);

/* Writes upload.csv and, for Moodle, the feedback. The class must have a sheet. */
bool upload_write(const class_t *class);

/* How many grades go back, each that would replace another, and each that is kept from it. */
void upload_describe(const class_t *class, FILE *stream);

/* ---- summary.c ---- */

/* The grades, each trace's figures and the most common failures. */
void summary_print(const class_t *class, FILE *stream);

/* Each row that only the instructor can settle, with the line of the adjustments that would. */
void summary_print_held(const class_t *class, FILE *stream);

/* ---- leads.c ---- */

/* The built-in ones and the worked example, with room for one more. NULL after fail(). */
allocator_t *public_allocators(const machine_t *machine, size_t *count);

machine_t machine_for_our_own(const machine_t *course); /* no audit, no sandbox and no budget */

/* Writes similar.csv, and sets `count` to how many leads it has. */
bool leads_write(const class_t *class, size_t *count);

/* ---- chart.c ---- */

/* Draws the class by utilization and speed, among the built-in allocators. */
bool class_plot(const class_t *class, const char *path);

#endif
