/* The cases that --conformance tries. */
#ifndef WORKER_PROBES_H
#define WORKER_PROBES_H

#include "state.h"

void run_probe(probe_t probe);

#endif
