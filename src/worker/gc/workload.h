/* A pass of a collector over a workload. */
#ifndef WORKER_GC_WORKLOAD_H
#define WORKER_GC_WORKLOAD_H

#include "../state.h"

void run_workload(pass_t pass);

#endif
