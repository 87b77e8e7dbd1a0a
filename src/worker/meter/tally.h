/* For `mdriver profile`: shares the work out among the places in the code that did it. */
#ifndef WORKER_METER_TALLY_H
#define WORKER_METER_TALLY_H

/* From now on, work counts for the call that returns to `code`. NULL is the driver's own. */
void tally_move_to(void *code);

#endif
