/* Puts what was found in a log of accesses into words, with the lines of the source. */
#ifndef DIAGNOSE_WORDING_H
#define DIAGNOSE_WORDING_H

#include "diagnose/suspect.h"
#include "judge/result.h"

/* Sets the source and the stack of `cause` to those of an access. */
bool locate_access(cause_t *cause, const log_t *log, size_t access, const allocator_t *allocator);

/* Leaves the cause without a message if the suspect is in none of the allocator's own code. */
bool word_cause(cause_t *cause, const suspect_t *suspect, const log_t *log,
                const allocator_t *allocator);

/* Adds a line to `text` for each word involved: its place, its value, and who wrote it. */
void word_witnesses(char **text, const suspect_t *suspect, const log_t *log, const format_t *format,
                    const links_t *links, const allocator_t *allocator);

#endif
