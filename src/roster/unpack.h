/* Takes the C files out of a student's .zip or .tar, with the system's own tools. */
#ifndef ROSTER_UNPACK_H
#define ROSTER_UNPACK_H

#include <stdbool.h>

typedef enum {
    UNPACKED,
    UNPACK_REFUSED, /* the archive is damaged, too large or unsafe; fail() has said which */
    UNPACK_TROUBLE  /* the machine is at fault, as when it lacks the tool */
} unpacking_t;

bool can_unpack(const char *name);

/* Makes `folder`, and writes nothing outside it. */
unpacking_t unpack(const char *archive, const char *folder);

#endif
