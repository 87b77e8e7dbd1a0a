/*
 * One progress bar on stderr, which any thread may advance. Short runs show nothing. A terminal
 * gets a bar that is erased at the end, and a log gets a line now and then.
 */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

void progress_begin(const char *activity, size_t steps);
void progress_step(const char *activity); /* only redraws, if it is a part of what has the bar */
void progress_running(const char *name, bool is_running); /* the bar names those who are */
void progress_end(void);

#endif
