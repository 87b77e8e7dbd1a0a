/* Fills in what a bug kept from being inferred, with what the textbook does. */
#ifndef LAYOUT_USUAL_H
#define LAYOUT_USUAL_H

#include "layout/playback.h"

/* Adds the usual header, flag and footer, as far as the first calls' stores suggest them. */
format_t assume_usual_tags(format_t format, const log_t *log);

#endif
