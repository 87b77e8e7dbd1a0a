/* Paths and folders. A folder_ function that returns false has called fail(). */
#ifndef BASE_PATHS_H
#define BASE_PATHS_H

#include <stdbool.h>

#include "base/text.h"

char *path_join(const char *folder, const char *name); /* an absolute `name` stands alone */
char *path_absolute(const char *path);
char *path_real(const char *path); /* with no links in it; NULL, with errno, if it is not there */
char *path_folder(const char *path);
const char *path_name(const char *path); /* the last component, within `path` */
bool path_has_extension(const char *path, const char *extensions); /* ".c .h", in any case */
bool path_is_file(const char *path);
bool path_is_folder(const char *path);
bool path_is_within(const char *path, const char *folder); /* by their text; or the same */

/* The folder that holds the real mdriver, and with it memlib.c, src/worker and the rest. */
const char *path_home(void);

/* The file that a program's name stands for, by PATH. NULL if there is none. */
char *path_of_program(const char *name);

bool folder_make(const char *path);                         /* with its parents */
bool folder_list(const char *path, strings_t *names);       /* sorted, without "." and ".." */
bool folder_list_files(const char *path, strings_t *names); /* at any depth, but no dot files */
void folder_remove(const char *path);                       /* with all that it holds */

/* Our folder in the one that an XDG variable names, or else in `usual` under HOME; or NULL. */
char *path_of_user(const char *variable, const char *usual);

#endif
