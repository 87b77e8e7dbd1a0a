/* mdriver trace record: runs a real program, and writes down what it allocates. */
#ifndef PROGRAM_RECORD_H
#define PROGRAM_RECORD_H

#include "base/text.h"
#include "settings/machine.h"
#include "trace/converter.h"

/*
 * `process` is as for --process, or NULL. `ending` is as for launch_program. Fails, with the
 * reason, if nothing could be recorded.
 */
bool record_program(const strings_t *program, const char *process, const machine_t *machine,
                    converter_t *converter, int *ending);

#endif
