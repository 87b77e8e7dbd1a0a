/* Why the heap grew, in the words of `profile`. */
#ifndef VIEW_REASONS_H
#define VIEW_REASONS_H

#include "view/subject.h"

typedef void reason_taker_t(void *context, size_t op, const char *reason);

/* Tells `take` of the growths in the window, in order: all of them, if that is quick. */
void reasons_find(const subject_t *subject, window_t window, reason_taker_t *take, void *context);

#endif
