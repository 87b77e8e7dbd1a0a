/* Paths, files and folders. What returns false or NULL has called fail(). */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include <stdbool.h>
#include <stdio.h>

#include "base/text.h"

char *path_join(const char *folder, const char *name); /* an absolute `name` stands alone */
char *path_absolute(const char *path);
char *path_folder(const char *path);
const char *path_name(const char *path); /* the last component, within `path` */
bool path_has_extension(const char *path, const char *extension); /* such as ".c", in any case */
bool path_is_file(const char *path);
bool path_is_folder(const char *path);
bool path_is_within(const char *path, const char *folder); /* by their text; or the same */

/* The folder that holds the real mdriver, and with it memlib.c, src/worker and the rest. */
const char *path_home(void);

/* The whole of a file of at most `limit` bytes, with a NUL added. `size` may be NULL. */
char *file_read(const char *path, size_t limit, size_t *size);
bool file_write(const char *path, const void *bytes, size_t size); /* whole or not at all */

bool file_write_text(const char *path, const char *text);
bool file_copy(const char *from, const char *to); /* makes the folders it needs */

bool folder_make(const char *path);                         /* with its parents */
bool folder_list(const char *path, strings_t *names);       /* sorted, without "." and ".." */
bool folder_list_files(const char *path, strings_t *names); /* at any depth, but no dot files */
void folder_remove(const char *path);                       /* with all that it holds */

/* A file that appears under its name only once it is complete, with the old one's mode. */
typedef struct {
    FILE *stream;
    char *path, *draft;
} output_t;

bool output_open(output_t *output, const char *path); /* NULL or "-" is stdout */
bool output_close(output_t *output);
void output_discard(output_t *output);
bool output_is_draft(const char *name); /* one that a killed run may have left */

#endif
