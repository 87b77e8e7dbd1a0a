/* The entries of a bulk download that are somebody's. */
#ifndef ROSTER_DOWNLOAD_H
#define ROSTER_DOWNLOAD_H

#include "base/text.h"
#include "roster/names.h"

/* One entry of the download, for one student. */
typedef struct {
    char *path;
    char *shown; /* the path within the download */
    bool is_folder;
    upload_name_t name;
} upload_t;

typedef struct {
    upload_t *uploads;
    size_t count;
    strings_t ignored, wrappers;
} download_t;

/* The caller owns all that it gathers, even if it fails. */
bool download_read(download_t *download, const char *folder, const char *results);

#endif
