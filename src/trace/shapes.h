/* The shapes that `trace gen` and a course's hidden traces can take. */
#ifndef TRACE_SHAPES_H
#define TRACE_SHAPES_H

#include "trace/generate.h"

extern const shape_t SHAPES[];
extern const size_t SHAPE_COUNT;

const shape_t *shape_named(const char *name); /* NULL if there is none */

#endif
