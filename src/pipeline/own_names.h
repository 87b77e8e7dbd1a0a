/* Messages are written in this lab's terms. A file from another lab gets them in its own. */
#ifndef PIPELINE_OWN_NAMES_H
#define PIPELINE_OWN_NAMES_H

#include "judge/result.h"

/* Turns mm_malloc into my_malloc, say, and mem_sbrk into mmap, in all that the result says. */
void use_own_names(result_t *result);

#endif
