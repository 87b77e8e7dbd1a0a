/* What both preloaded libraries need: the file shared with the driver, and the program's name. */
#ifndef PRELOAD_ATTACH_H
#define PRELOAD_ATTACH_H

#include "shared.h"

#define EXPORTED __attribute__((visibility("default")))

void *shared_attach(void); /* NULL if the driver is gone. It calls no malloc, and keeps errno. */
void program_name(char name[NAME_BYTES]);
bool program_is_called(const char *name); /* by its file, or by the name that started it */

#endif
