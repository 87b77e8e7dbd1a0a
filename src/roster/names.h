/* What the name of an entry in a bulk download says about it. */
#ifndef ROSTER_NAMES_H
#define ROSTER_NAMES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    LAYOUT_NONE, /* no platform made the name */
    LAYOUT_AUTOLAB,
    LAYOUT_BLACKBOARD,
    LAYOUT_CANVAS,
    LAYOUT_GRADESCOPE,
    LAYOUT_MOODLE
} naming_t;

typedef struct {
    naming_t layout;
    char *student, *id; /* never NULL */
    char *file;         /* what the student called it; empty for a folder or a platform's receipt */
    uint64_t version;   /* later uploads have higher ones */
    bool late;
} upload_name_t;

upload_name_t upload_name_parse(const char *entry, bool is_folder);
upload_name_t upload_name_plain(const char *entry, bool is_folder); /* as if of no platform */
void upload_name_free(upload_name_t *name);

/* Whether a platform says that both are one student's. A name alone proves nothing, nor an id. */
bool upload_names_agree(const upload_name_t *a, const upload_name_t *b);

/* "mm-2.c" and "mm (2).c" are copy 2 of "mm.c". Changes the name in place; 0 for an original. */
uint64_t strip_copy_number(char *file);

bool name_is_mm(const char *file); /* mm.c, or a numbered copy of it */
bool name_is_archive(const char *file);
bool name_is_hidden(const char *entry); /* a dot file, or what macOS adds to a zip */

/* `pattern` is an extended regular expression of ours. Letter case is ignored. */
bool name_matches(const char *name, const char *pattern);

#endif
