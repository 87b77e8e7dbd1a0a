/*
 * From a bulk download to a list of students, each with the one file that is graded:
 *
 *     names.c, download.c, gradescope.c   the download's entries, and what their names say
 *     roster.c                            those entries, grouped by student
 *     sheet.c, matching.c                 the platform's list of the class, and who is who
 *     adjustments.c                       the instructor's own word
 *     files.c, unpack.c                   which of a student's files counts
 *
 * Nothing here guesses. What cannot be known is left open, with the reason, and the instructor
 * settles it in the adjustments.
 */
#ifndef ROSTER_H
#define ROSTER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/csv.h"
#include "base/text.h"

#define GRADEBOOK "gradebook.csv"
#define RESULTS_LOCK ".mdriver-lock"

/* What an entry's name says about it. */

typedef enum {
    LAYOUT_NONE, /* no platform made the name */
    LAYOUT_AUTOLAB,
    LAYOUT_BLACKBOARD,
    LAYOUT_CANVAS,
    LAYOUT_GRADESCOPE,
    LAYOUT_MOODLE
} naming_t;

typedef enum { LATENESS_UNKNOWN, ON_TIME, LATE } lateness_t;

typedef struct {
    naming_t layout;
    char *student, *id;  /* never NULL */
    bool id_is_personal; /* a login, an email or a student number, not a number of the platform's */
    char *file;          /* what the student called it; empty for a folder or a receipt */
    uint64_t version;    /* later uploads have higher ones */
    lateness_t lateness;
} upload_name_t;

upload_name_t upload_name_parse(const char *entry, bool is_folder);
upload_name_t upload_name_plain(const char *entry, bool is_folder); /* as if of no platform */

/* Whether a platform says that both are one student's. A name alone proves nothing, nor an id. */
bool upload_names_agree(const upload_name_t *a, const upload_name_t *b);

/* "mm-2.c" and "mm (2).c" are copy 2 of "mm.c". Changes the name in place; 0 for an original. */
uint64_t strip_copy_number(char *file);

bool name_is_mm(const char *file); /* mm.c, or a numbered copy of it */
bool name_is_c_file(const char *file);
bool name_is_archive(const char *file);
bool name_is_hidden(const char *entry); /* a dot file, or what macOS adds to a zip */

/* `pattern` is an extended regular expression of ours. Letter case is ignored. */
bool name_matches(const char *name, const char *pattern);

/* The download. */

/* One entry, for one student. */
typedef struct {
    char *path;
    char *shown; /* the path within the download */
    bool is_folder;
    bool is_too_late; /* the course counts the work that was on time, and there is some */
    upload_name_t name;
} upload_t;

typedef struct {
    upload_t *uploads;
    size_t count;
    strings_t ignored, wrappers;
} download_t;

bool download_read(download_t *download, const char *folder, const char *results,
                   const char *prefix);

/* Adds the name and then the id, or else the email, of each who is listed for `entry`. */
void gradescope_submitters(const char *metadata, const char *entry, strings_t *found);

/* The sheet that --roster names, into which the grades go back. */

typedef enum { SHEET_PLAIN, SHEET_CANVAS, SHEET_MOODLE } sheet_kind_t;

typedef struct {
    const csv_row_t *row;
    char *name, *id;
    strings_t aliases; /* the student numbers, logins and emails that hold beyond the platform */
    char *group;       /* NULL or empty, if the sheet gives none */
    char *cell;        /* the grade that the platform has now; may be empty */
    lateness_t lateness;
} person_t;

typedef struct {
    sheet_kind_t kind;
    csv_t csv;
    size_t grade_column; /* of a platform's */
    bool *goes_back;     /* for each of its columns */
    double full_marks;   /* on the platform; NAN if it does not say */
    bool is_translated;
    bool may_have_groups; /* so that the number in an upload's name may be a group's */
    person_t *people;
    size_t count;
} sheet_t;

/* `column` is --roster-column, or NULL. */
bool sheet_read(sheet_t *sheet, const char *path, const char *column);

/* The students. */

#define NOBODY SIZE_MAX

/* The instructor's word on one student. */
typedef struct {
    bool adds, sets;
    double points, grade; /* the points are added to the grade, whoever gave that */
    char *comment;        /* or NULL */
    char *file;           /* the one to grade, or NULL */
    strings_t ids;        /* whose the upload is */
} adjustment_t;

typedef struct {
    char *name, *id;
    char *folder; /* a name for its results that no other student has, in any letter case */
    upload_t *uploads;
    size_t upload_count;    /* 0 for one who is on the sheet, and sent nothing */
    const person_t *person; /* on the sheet; or NULL */
    char *doubt;            /* why the sheet's person is not known; or NULL */
    bool is_group;          /* it is no person, and each member has a row too */
    size_t sender;          /* the student whose result is this one's too, or NOBODY */
    adjustment_t adjustment;
} student_t;

typedef struct {
    student_t *students; /* in the order of the entries' names, and then of the sheet */
    size_t count;
    strings_t ignored;  /* entries that are nobody's */
    strings_t wrappers; /* folders that hold students */
} roster_t;

/*
 * `results` is the folder for results, which need not exist yet. It may lie within the download,
 * but not among a student's files. `prefix` is --prefix, or NULL.
 */
bool roster_read(roster_t *roster, const char *folder, const char *results, const char *prefix);
void roster_of_one(roster_t *roster, const char *folder); /* the folder is one student's */

void roster_add_upload(roster_t *roster, upload_t upload); /* and its student, if that is new */
student_t *roster_add(roster_t *roster, const char *name, const char *id); /* with no upload */

/* Of each student who has work that was on time, marks the late uploads as too late. */
void roster_keep_on_time(roster_t *roster);

/* Who is who. */

/* Gives each upload its person or its doubt, and adds a row for everyone else on the sheet. */
void match_to_sheet(roster_t *roster, const sheet_t *sheet);

/* By the folder of results, any id or email, or the name. Fails unless it is exactly one's. */
bool match_student(const roster_t *roster, const char *word, size_t *index);

/* The one on the sheet who has this id, login or email, or NULL. */
const person_t *match_person(const sheet_t *sheet, const char *id);
size_t student_of(const roster_t *roster, const person_t *person);

/* The file that --adjustments names. */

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

/* Which file counts. */

enum { MAX_UPLOAD_BYTES = 4 << 20 };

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
    char *path, *shown;
    char *fence; /* the folder that it may take other files from; NULL for a loose upload */
} choice_t;

/* Archives are unpacked below `scratch`, by tools that are `confined` or not. */
choice_t choose_file(const student_t *student, const char *scratch, bool confined);

/* Whether a loose upload goes beside the chosen file: it is the latest .c or .h of its name. */
bool is_helper(const student_t *student, const choice_t *choice, const upload_t *upload);

bool list_visible(const char *folder, strings_t *names); /* the entries that a person would see */
bool is_real_folder(const char *path); /* not a link to one, which could lead to a classmate's */
char *upload_read(const char *path, size_t *size); /* NULL after fail(); `size` may be NULL */

#endif
