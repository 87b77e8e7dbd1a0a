/* Marks those who sent no allocator of their own, once all the others have their marks. */
#ifndef GRADEBOOK_PARTNERS_H
#define GRADEBOOK_PARTNERS_H

#include "gradebook/class.h"

bool partners_mark(class_t *class);

#endif
