/* The heap over time, as one web page. Its HTML, CSS and JavaScript are in page/. */
#ifndef VIEW_PAGE_H
#define VIEW_PAGE_H

#include "compare/contest.h"
#include "profile/history.h"

/* There is a history for each contestant. */
bool page_write(const contest_t *contest, const history_t *histories, window_t window,
                FILE *stream);

#endif
