/* The settings in another course's config.h and memlib, as its compiler would see them. */
#ifndef REQUEST_HEADERS_H
#define REQUEST_HEADERS_H

#include "base/text.h"

/* What is not set is 0, or empty. */
typedef struct {
    uint64_t align, heap;
    char *place;      /* of the traces */
    strings_t traces; /* those that are scored */
} defined_t;

/* `compiler` is a command with the course's flags. Fails if the file does not compile. */
bool headers_read(const char *path, const strings_t *compiler, defined_t *defined);

#endif
