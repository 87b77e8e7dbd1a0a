/* Gives a team's grade to those of its members who sent no allocator of their own. */
#ifndef GRADEBOOK_PARTNERS_H
#define GRADEBOOK_PARTNERS_H

#include "gradebook/class.h"

/* Only the sheet can say whose an id is, so with none this does nothing. */
bool partners_mark(class_t *class);

#endif
