/* Keeps the heap whole across a fork. */
#ifndef PRELOAD_FORK_H
#define PRELOAD_FORK_H

/* Runs before the program has set any fork handler. Later calls do nothing. */
void watch_forks(void);

#endif
