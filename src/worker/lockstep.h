/* The worker's half of an audited pass; src/run/lockstep.c has the judge's. */
#ifndef WORKER_LOCKSTEP_H
#define WORKER_LOCKSTEP_H

#include "state.h"

/* In place of mm_init: takes over the heap and the globals of the process before. */
void lockstep_resume(void);

/* Answers one op after another, until the judge ends the process. */
_Noreturn void lockstep_pass(pass_t pass);

#endif
