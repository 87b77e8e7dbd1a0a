/* The words for ops, blocks and addresses, so that every message names them alike. */
#ifndef JUDGE_DESCRIBE_H
#define JUDGE_DESCRIBE_H

#include "run/replay.h"

typedef struct {
    char text[360];
} phrase_t;

phrase_t describe_op(const trace_t *trace, size_t op);         /* "r 7 640" */
phrase_t describe_step(const step_t *step);                    /* "root 2 = gc_alloc(1, 8)" */
phrase_t describe_block(const trace_t *trace, uint32_t block); /* "block 7 (640 bytes, ...)" */
phrase_t describe_address(const worker_t *worker, uint64_t address); /* "heap+0x2a10" */
const char *function_of(const op_t *op, const machine_t *machine);   /* "mm_realloc" */

/* "file:line" as the user knows the file, from a tool's absolute form. NULL if it is not theirs. */
char *describe_place(const allocator_t *allocator, const char *place);

#endif
