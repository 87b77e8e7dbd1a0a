/* Makes the C library give the same answers in each process, and in one that takes over from it. */
#ifndef WORKER_STEADY_H
#define WORKER_STEADY_H

#include "state.h"

extern library_state_t library_state;

/* Brings rand() to where library_state says that it was. */
void steady_resume(void);

#endif
