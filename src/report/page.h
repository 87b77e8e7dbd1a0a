/* The heap over time, as one web page. Its HTML, CSS and JavaScript are in view/. */
#ifndef REPORT_PAGE_H
#define REPORT_PAGE_H

#include "judge/contest.h"
#include "judge/history.h"

/* There is a history for each contestant. */
bool page_write(const contest_t *contest, const history_t *histories, window_t window,
                FILE *stream);

#endif
