/* The people whom a file's `team` names. */
#ifndef SOURCE_TEAM_H
#define SOURCE_TEAM_H

#include "base/text.h"

/* The login ids, in the order of the 2002 lab: a team's name, and then each name and id. */
strings_t team_ids(const char *source);

#endif
