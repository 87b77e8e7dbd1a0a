/* The page's data, as JSON that may stand in a script element. */
#ifndef VIEW_DATA_H
#define VIEW_DATA_H

#include "view/subject.h"

void data_write(const subject_t *subjects, size_t count, window_t window, FILE *stream);

#endif
