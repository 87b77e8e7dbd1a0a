/*
 * Folders named by the fingerprint of all that went into them, in $XDG_CACHE_HOME/mdriver. An
 * entry appears whole, by a rename, so parallel runs need no lock. The least recently used go.
 */
#ifndef COMPILE_CACHE_H
#define COMPILE_CACHE_H

#include <stdbool.h>

#include "base/digest.h"

/*
 * Returns the entry's path, having called `fill` on an empty folder if there was none.
 * Returns NULL, and keeps nothing, if `fill` returns false.
 */
char *cache_entry(fingerprint_t key, bool (*fill)(const char *folder, void *context),
                  void *context);

#endif
