/* Names the lines and the variables that a log of accesses refers to. */
#ifndef DIAGNOSE_PLACES_H
#define DIAGNOSE_PLACES_H

#include "judge/result.h"
#include "layout/playback.h"

/* These set the source and the stack of `cause`. */
bool locate_site(cause_t *cause, const log_t *log, size_t site, const allocator_t *allocator);
bool locate_access(cause_t *cause, const log_t *log, size_t access, const allocator_t *allocator);

/* New strings, such as "mm.c:57 in place()", and "heap+0x20" or "lists+8". */
char *line_of(const log_t *log, size_t access, const allocator_t *allocator);
char *name_of(const log_t *log, uint64_t address);

#endif
