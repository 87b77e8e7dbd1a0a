/* One whom two teams name gets neither's grade, and a note. */
#include "gradebook/partners.h"

#include <stdlib.h>

#include "base/memory.h"
#include "course/marking.h"
#include "roster/matching.h"

typedef struct {
    size_t sender;
    strings_t teams; /* the folders of all who name this student */
} claim_t;

static void add_claims(const class_t *class, size_t sender, claim_t *claims)
{
    mark_t *mark = &class->marks[sender];

    for (size_t i = 0; mark->record && i < mark->team.count; i++) {
        size_t partner = match_id(&class->roster, &class->sheet, mark->team.items[i]);

        if (partner == NOBODY_FOUND && mark->team.count > 1 && class->sheet.count) {
            SCOPED char *note =
                text_format("its team has '%.60s', who is not on the roster", mark->team.items[i]);

            mark_add_note(mark, note);
        }
        if (partner == NOBODY_FOUND || !text_equal(class->marks[partner].status, "missing"))
            continue;
        claims[partner].sender = sender;
        strings_add_once(&claims[partner].teams, class->roster.students[sender].folder);
    }
}

bool partners_mark(class_t *class)
{
    const student_t *students = class->roster.students;
    claim_t *claims = allocate(class->roster.count, sizeof *claims);
    bool done = true;

    for (size_t i = 0; i < class->roster.count; i++)
        add_claims(class, i, claims);
    for (size_t i = 0; i < class->roster.count; i++) {
        size_t sender = claims[i].sender;
        SCOPED char *teams = strings_join(&claims[i].teams, " and ");

        if (claims[i].teams.count > 1) {
            SCOPED char *note =
                text_format("named in the teams of %s, so given neither's grade", teams);

            mark_add_note(&class->marks[i], note);
            warning("%s is %s", students[i].folder, note);
        } else if (teams && done) {
            done = mark_partner(&class->grading, &students[i], &class->marks[i], &students[sender],
                                &class->marks[sender]);
        }
        strings_free(&claims[i].teams);
    }
    free(claims);
    return done;
}
