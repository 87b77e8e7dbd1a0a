/*
 * Folders named by the fingerprint of all that went into them, in $XDG_CACHE_HOME/mdriver. An
 * entry appears whole, by a rename, so parallel runs need no lock. The least recently used go.
 *
 * Which headers a compiler reads is known only afterwards. So an entry lists them, and has a seal
 * over their contents and its own. If the seal no longer fits, the entry is made again.
 */
#ifndef COMPILE_CACHE_H
#define COMPILE_CACHE_H

#include <stdbool.h>

#include "base/digest.h"
#include "base/text.h"

/* Fills an empty folder, and adds to `headers` the files that it read and the key does not cover.
 */
typedef bool cache_filler_t(const char *folder, strings_t *headers, void *context);

/*
 * Returns the path of the entry for `key`, having called `fill` if there was no sound one, and
 * sets `headers` to what its headers hold. Returns NULL, and keeps nothing, if `fill` returns
 * false.
 */
char *cache_entry(fingerprint_t key, cache_filler_t *fill, void *context, fingerprint_t *headers);

#endif
