/* Who made each submission of a Gradescope export. */
#ifndef ROSTER_SUBMITTERS_H
#define ROSTER_SUBMITTERS_H

#include "base/text.h"

#define METADATA "submission_metadata.yml"

/* Adds the name and then the id, or else the email, of each who is listed for `entry`. */
void gradescope_submitters(const char *metadata, const char *entry, strings_t *found);

#endif
