/* Folders of a download that are not simply one student's project. */
#ifndef ROSTER_WRAPPER_H
#define ROSTER_WRAPPER_H

#include <stdbool.h>

/* Whether it holds students. That takes less proof if it is `alone` in the download. */
bool is_wrapping_folder(const char *folder, bool alone);
bool is_handin_folder(const char *folder); /* Autolab's email/, which holds version_mm.c */

#endif
