/* The second half of a worker's confinement. */
#ifndef WORKER_LOCK_H
#define WORKER_LOCK_H

#include <stdbool.h>

/* Gives up the system calls that only loading needed. After this, it can open no file. */
bool lock_down(void);

#endif
