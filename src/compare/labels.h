/* Finds a place for each point's label, clear of every point and of the other labels. */
#ifndef COMPARE_LABELS_H
#define COMPARE_LABELS_H

#include <stdbool.h>
#include <stddef.h>

/* In pixels from the lower left corner of the chart. */
typedef struct {
    double x, y;           /* the point */
    double width;          /* of its label; 0 for a point that has none */
    double left, middle;   /* out: where the label starts */
    bool placed, detached; /* out: there was room; but so far off that it needs a line */
} label_t;

enum { LABEL_HEIGHT = 16 };

/* Earlier labels get the better places. */
void labels_place(label_t *labels, size_t count, double width, double height);

#endif
