/* Files that are written bit by bit. What returns false has called fail(). */
#ifndef BASE_OUTPUT_H
#define BASE_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* A file that appears under its name only once it is complete, with the old one's mode. */
typedef struct {
    FILE *stream;
    char *path, *draft;
} output_t;

bool output_open(output_t *output, const char *path); /* NULL or "-" is stdout */
bool output_close(output_t *output);
void output_discard(output_t *output);
bool output_is_draft(const char *name); /* one that a killed run may have left */

#endif
