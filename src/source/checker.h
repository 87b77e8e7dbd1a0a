/* How -D calls an allocator's own heap checker, whatever its name and its signature. */
#ifndef SOURCE_CHECKER_H
#define SOURCE_CHECKER_H

#include "base/text.h"

typedef struct {
    char *declaration; /* of mm_checkheap, for mm.h; may be empty */
    char *caller;      /* C to put after the file: a function that calls the checker; or NULL */
    char *remark;      /* why it is not called, or its answer not judged; or NULL */
} checker_t;

checker_t checker_detect(const strings_t *tokens);

#endif
