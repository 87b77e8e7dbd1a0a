/*
 * One progress bar on stderr, which any thread may advance. Short runs show nothing. A terminal
 * gets a bar that is erased at the end, and a log gets a line now and then.
 */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <stddef.h>

void progress_begin(const char *activity, size_t steps);
void progress_step(const char *activity); /* nothing, if it is only a part of what has the bar */
void progress_end(void);

#endif
