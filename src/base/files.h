/* Whole files. What returns false or NULL has called fail(). */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include "base/output.h"
#include "base/paths.h"

/* The whole of a file of at most `limit` bytes, with a NUL added. `size` may be NULL. */
char *file_read(const char *path, size_t limit, size_t *size);
bool file_write(const char *path, const void *bytes, size_t size); /* whole or not at all */

bool file_write_text(const char *path, const char *text);
bool file_copy(const char *from, const char *to); /* makes the folders it needs */

#endif
