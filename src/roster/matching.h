/* Who is who: between uploads, the people on a sheet, and the names that someone types. */
#ifndef ROSTER_MATCHING_H
#define ROSTER_MATCHING_H

#include "roster/roster.h"

#define NOBODY_FOUND SIZE_MAX

/*
 * Gives each student their person, and adds those who sent nothing. Adds to `unmatched` each upload
 * that is nobody's, or that another one claims to be too.
 */
void match_to_sheet(roster_t *roster, const sheet_t *sheet, strings_t *unmatched);

/* By the folder of results, any id or email, or the name. Fails unless it is exactly one's. */
bool match_student(const roster_t *roster, const char *word, size_t *index);

/* The one on the sheet who has this id, login or email; or NOBODY_FOUND. */
size_t match_id(const roster_t *roster, const sheet_t *sheet, const char *id);

#endif
