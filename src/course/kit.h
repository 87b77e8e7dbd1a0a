/* A copy of the lab that builds on its own, with a course's traces and settings and no solution. */
#ifndef COURSE_KIT_H
#define COURSE_KIT_H

#include "settings/settings.h"
#include "trace/suite.h"

typedef struct {
    const assignments_t *assignments;
    const settings_t *settings;
    const suite_t *suite;
    const char *reference; /* in Kops, in place of the one in the settings; or NULL */
    unsigned budget;       /* seconds, likewise; or 0 */
} kit_t;

/* Each appears whole or not at all. */
bool kit_write_handout(const kit_t *kit, const char *folder);
bool kit_write_gradescope(const kit_t *kit, const char *zip);
bool kit_write_autolab(const kit_t *kit, const char *folder);

#endif
