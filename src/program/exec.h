/* mdriver exec: runs a real program with a lab allocator as its malloc. */
#ifndef PROGRAM_EXEC_H
#define PROGRAM_EXEC_H

#include "compile/build.h"

/* Takes a FLAVOUR_LIBRARY build, and reports on stderr. `ending` is as for launch_program. */
bool exec_program(const strings_t *program, const allocator_t *allocator, const build_t *build,
                  const machine_t *machine, int *ending);

#endif
