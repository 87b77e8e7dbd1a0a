/* All that the page shows of one allocator. */
#ifndef VIEW_SUBJECT_H
#define VIEW_SUBJECT_H

#include "profile/history.h"
#include "view/lists.h"

typedef struct {
    const char *name;
    const result_t *result; /* of one trace */
    history_t history;      /* empty if the allocator never ran */
    lists_t lists;
} subject_t;

/* Replays the trace to see what happens in the window. */
bool subject_record(subject_t *subject, window_t window);

bool subject_ran(const subject_t *subject);

/* The heap's size once that many ops are done. */
uint64_t subject_heap_size(const subject_t *subject, size_t ops);

/* Whether all of the free blocks are known once that many ops are done. */
bool subject_was_walked(const subject_t *subject, size_t ops);

#endif
