/* Whether the last edit helped: each file's figures are kept in the user's state folder. */
#ifndef PROFILE_LAST_RUN_H
#define PROFILE_LAST_RUN_H

#include "judge/result.h"
#include "settings/settings.h"

/*
 * Takes a scored result. If its file has changed since it was last scored under these settings,
 * returns lines on how the score moved; otherwise NULL. Then it remembers this run, if it can.
 */
char *compare_with_last_run(const result_t *result, const settings_t *settings);

#endif
