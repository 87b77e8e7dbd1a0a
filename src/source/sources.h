/*
 * A snapshot of the files that an allocator is made from. The compiler sees only a copy of these,
 * so nothing stray beside mm.c is used, and a cached worker is never stale.
 */
#ifndef SOURCE_SOURCES_H
#define SOURCE_SOURCES_H

#include "base/digest.h"
#include "base/text.h"

/* The copy that is compiled sits this deep, so that an include may climb four levels. */
#define SOURCES_DEPTH "_/_/_/_/_"

typedef struct {
    char *name; /* relative to the folder, and tidy: ".." comes only at the start */
    char *text;
    size_t size;
    bool own; /* from the allocator's folder, not from the lab */

    /* Another course's handout has a memlib and a config.h of its own, with more in them. */
    char *courses_text; /* of a header of the lab's: the folder's version, or NULL */
    bool is_courses;    /* it is the folder's memlib.c, less the functions that ours has */
} source_t;

typedef struct {
    char *folder;       /* absolute */
    bool may_use_parts; /* of the built-in allocators, even from within a fence */
    char *fence;        /* for a submission: nothing comes from outside this folder */
    source_t *files;
    size_t count, bytes;
} sources_t;

/* Adds a file of the folder, and all that it includes except the system's headers. */
bool sources_add(sources_t *sources, const char *name);

/* The file that `#include "name"` in `from` stands for. NULL for one of the system's. */
const source_t *sources_resolve(const sources_t *sources, const source_t *from, const char *name);

/* Whether the folder has a version of its own of a header that the lab supplies. */
bool sources_have_course(const sources_t *sources);

/* Adds the folder's memlib.c, if there is one, for the helpers that it may have. */
void sources_add_memlib(sources_t *sources);

void sources_digest(const sources_t *sources, digest_t *digest);
/* Where else its headers and helpers may be, relative to its folder. */
strings_t sources_side_folders(const sources_t *sources);

#endif
