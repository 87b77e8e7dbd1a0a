/* A file in memory, which the driver maps and hands to another process. */
#ifndef RUN_SHARED_FILE_H
#define RUN_SHARED_FILE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *bytes; /* NULL until it is open */
    size_t size;
    int file;
} shared_file_t;

/* It starts as zeros, and pages that are not used cost nothing. */
bool shared_file_open(shared_file_t *shared, size_t size);
void shared_file_close(shared_file_t *shared);

/* A new string: a name by which other processes can open one of the driver's open files. */
char *name_of_open_file(int file);

#endif
