/* Packs a folder's files, uncompressed and undated, so that the same files give the same bytes. */
#ifndef BASE_ARCHIVE_H
#define BASE_ARCHIVE_H

#include <stdbool.h>

typedef enum { ARCHIVE_ZIP, ARCHIVE_TAR } archive_format_t;

/* A file that starts with "#!" is marked executable. */
bool archive_write(archive_format_t format, const char *folder, const char *path);

#endif
