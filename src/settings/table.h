/* The table that declares every setting, and the settings' defaults. */
#ifndef SETTINGS_TABLE_H
#define SETTINGS_TABLE_H

#include "settings/settings.h"

extern const setting_t SETTINGS[];
extern const size_t SETTING_COUNT;

settings_t default_settings(void);

/* Reads a collector's --heap of the form "2.5x". Returns 0 for anything else. */
double heap_factor_of(const char *text);

#endif
