/* Tells a crash of the allocator from any other end of the program. */
#ifndef PRELOAD_SIGNALS_H
#define PRELOAD_SIGNALS_H

#include "process.h"

/* Runs before the program has set any handler. Later calls do nothing. */
void watch_signals(void);

/* Ends the program with the signal in status->code, as if we had not been there to catch it. */
_Noreturn void end_program(end_t end);

#endif
