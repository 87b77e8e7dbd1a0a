/* Follows the one byte of a payload that the orders say will be damaged. */
#ifndef WORKER_WATCH_H
#define WORKER_WATCH_H

#include "state.h"

void watch_start(void);
void watch_before_op(uint32_t op);
bool watch_after_op(uint32_t op); /* returns whether the byte has changed */

#endif
