/* What a folder of a download holds, at any depth. */
#ifndef ROSTER_CONTENTS_H
#define ROSTER_CONTENTS_H

#include "base/text.h"

enum { MAX_UPLOAD_BYTES = 4 << 20 };

/* The paths start below the folder. */
typedef struct {
    strings_t c_files; /* but for the lab's own mdriver.c and memlib.c */
    strings_t archives;
    strings_t unreadable; /* a sentence on each place that could not be looked into */
} contents_t;

contents_t folder_contents(const char *folder);
void contents_free(contents_t *contents);

/* The entries that a person would see. Returns false after fail(). */
bool list_visible(const char *folder, strings_t *names);

bool is_real_folder(const char *path); /* not a link to one, which could lead to a classmate's */
bool is_students_c_file(const char *name);
char *upload_read(const char *path, size_t *size); /* NULL after fail(); `size` may be NULL */
bool reads_as_allocator(const char *path);

#endif
