/* An allocator as one C file, for another lab's driver. */
#ifndef COMPILE_EXPORT_H
#define COMPILE_EXPORT_H

#include <stdio.h>

#include "settings/machine.h"
#include "source/allocator.h"

/*
 * Prints the allocator as one file, with its own includes and the helpers that it needs written
 * out, and the settings' policies and alignment built in. It needs only the 2002 lab's mm.h and
 * memlib.h.
 */
bool export_allocator(const allocator_t *allocator, const machine_t *machine, FILE *stream);

#endif
