/* What the name of an entry in a bulk download says about it. */
#ifndef COURSE_NAMES_H
#define COURSE_NAMES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *layout; /* such as "Canvas"; NULL if the name is in none */
    char *student, *id; /* never NULL */
    char *file;         /* what the student called it; empty for a folder */
    uint64_t version;   /* later uploads have higher ones */
    bool late;
} upload_name_t;

upload_name_t upload_name_parse(const char *entry, bool is_folder);
void upload_name_free(upload_name_t *name);

/* "mm-2.c" and "mm (2).c" are copy 2 of "mm.c". Changes the name in place; 0 for an original. */
uint64_t strip_copy_number(char *file);

#endif
