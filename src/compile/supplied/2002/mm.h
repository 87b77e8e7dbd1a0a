/* Only what the 2002 lab's mm.h declares, for files that use our other names for themselves. */
#include <stdio.h>

int mm_init(void);
void *mm_malloc(size_t size);
void mm_free(void *payload);
void *mm_realloc(void *payload, size_t size);

#ifndef MM_OWN_TEAM
typedef struct {
    char *teamname, *name1, *id1, *name2, *id2;
} team_t;

extern team_t team;
#endif
