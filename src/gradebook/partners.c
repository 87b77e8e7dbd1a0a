/* The rows of those who sent nothing of their own: members of groups and teams, and the absent. */
#include "gradebook/partners.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "course/marking.h"

/* The files whose `team` names one student. */
typedef struct {
    size_t sender;   /* of the last */
    strings_t teams; /* the folders of all */
} team_claim_t;

static void add_team_claims(const class_t *class, size_t sender, team_claim_t *claims)
{
    mark_t *mark = &class->marks[sender];

    for (size_t i = 0; mark->record && i < mark->team.count; i++) {
        const person_t *person = match_person(&class->sheet, mark->team.items[i]);

        if (person) {
            team_claim_t *claim = &claims[student_of(&class->roster, person)];

            claim->sender = sender;
            strings_add_once(&claim->teams, class->roster.students[sender].folder);
        } else if (mark->team.count > 1 && class->grading.settings->course.teams) {
            char *note =
                text_format("its team has '%.60s', who is not on the roster", mark->team.items[i]);

            mark_add_note(mark, note);
        }
    }
}

/* Why a string in a classmate's file is not enough to give this student a grade; or NULL. */
static const char *objection_to(const class_t *class, const student_t *student,
                                const team_claim_t *claim)
{
    if (!class->grading.settings->course.teams)
        return "which counts only under --teams";
    if (claim->teams.count > 1)
        return "so given neither's grade";
    if (strings_contain(&class->graded_before, student->person->id))
        return "but an earlier run graded a file of their own";
    if (*student->person->cell)
        return "but has a grade on the platform already";
    if (class->marks[claim->sender].earned == 0)
        return "whose file earns nothing";
    return NULL;
}

/* For a student who sent no allocator, and is in no group. */
static bool mark_by_team(class_t *class, size_t index, const team_claim_t *claim)
{
    student_t *student = &class->roster.students[index];
    mark_t *mark = &class->marks[index];
    char *teams = strings_join(&claim->teams, " and ");
    const char *objection = teams ? objection_to(class, student, claim) : NULL;

    if (teams && !objection) {
        student->sender = claim->sender;
        return mark_partner(&class->grading, student, mark, &class->roster.students[claim->sender],
                            &class->marks[claim->sender]);
    }
    if (objection) {
        char *note = text_format("named in the team of %s, %s", teams, objection);

        mark_add_note(mark, note);
        mark->is_doubted = true;
    }
    return student->upload_count > 0 || mark_absent(&class->grading, student, mark);
}

bool partners_mark(class_t *class)
{
    const student_t *students = class->roster.students;
    team_claim_t *claims = allocate(class->roster.count, sizeof *claims);
    bool done = true;

    for (size_t i = 0; i < class->roster.count && class->sheet.count; i++)
        add_team_claims(class, i, claims);
    for (size_t i = 0; i < class->roster.count; i++) {
        size_t sender = students[i].sender;

        if (done && sender != NOBODY)
            done = mark_partner(&class->grading, &students[i], &class->marks[i], &students[sender],
                                &class->marks[sender]);
        else if (done &&
                 (!students[i].upload_count || text_equal(class->marks[i].status, STATUS_MISSING)))
            done = mark_by_team(class, i, &claims[i]);
    }
    return done;
}
