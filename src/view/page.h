/* The heap over time, as one web page. Its HTML, CSS and JavaScript are in page/. */
#ifndef VIEW_PAGE_H
#define VIEW_PAGE_H

#include "view/subject.h"

bool page_write(const subject_t *subjects, size_t count, window_t window, FILE *stream);

#endif
