/* What must not outlive the driver, however it ends: child processes and temporary files. */
#ifndef BASE_CLEANUP_H
#define BASE_CLEANUP_H

#include <sys/types.h>

/* Cleans up on Ctrl-C, a hang-up or SIGTERM too. Call it before any thread is started. */
void cleanup_on_signals(void);

void cleanup_add_path(const char *path);    /* a file, or a folder with all that it holds */
void cleanup_remove_path(const char *path); /* removes it now */

void cleanup_add_group(pid_t group);
void cleanup_kill_group(pid_t group); /* kills it now */

/* Until it is called with 0, those signals are this process's affair, and the driver lives on. */
void cleanup_defer_to(pid_t process);

/* A new, private folder in `parent`, or in $TMPDIR if that is NULL. NULL on failure. */
char *cleanup_new_folder(const char *parent);

#endif
