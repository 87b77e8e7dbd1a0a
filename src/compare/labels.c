/* Tries places around each point, nearest first, until its label is clear. */
#include "compare/labels.h"

#include <math.h>

enum { POINT_RADIUS = 7, NEAREST = 10, STEP = 8, FARTHEST = 500, DIRECTIONS = 18, SAMPLES = 40 };

typedef struct {
    const label_t *labels;
    size_t count;
    double width, height;
} chart_area_t;

static bool covers(const label_t *label, double left, double right, double middle, double reach)
{
    return left < label->left + label->width && right > label->left &&
           fabs(middle - label->middle) < LABEL_HEIGHT / 2.0 + reach;
}

/* Whether the line from one label to its point runs through another. */
static bool crosses(const label_t *line, const label_t *label)
{
    double end = line->left < line->x ? line->left + line->width : line->left;

    for (int i = 0; i <= SAMPLES; i++) {
        double x = line->x + (end - line->x) * i / SAMPLES;

        if (covers(label, x, x, line->y + (line->middle - line->y) * i / SAMPLES, 0))
            return true;
    }
    return false;
}

static bool is_clear(const label_t *label, const chart_area_t *area, bool may_cross)
{
    if (label->left < 0 || label->left + label->width > area->width ||
        label->middle < LABEL_HEIGHT / 2.0 || label->middle > area->height - LABEL_HEIGHT / 2.0)
        return false;
    for (const label_t *other = area->labels; other < area->labels + area->count; other++) {
        if (covers(label, other->x - POINT_RADIUS, other->x + POINT_RADIUS, other->y, POINT_RADIUS))
            return false;
        if (other->placed && covers(label, other->left - STEP, other->left + other->width + STEP,
                                    other->middle, LABEL_HEIGHT / 2.0))
            return false;
        if (other->placed && !may_cross && (crosses(label, other) || crosses(other, label)))
            return false;
    }
    return true;
}

/* Spirals outward. The label's near end touches the circle, so it lies outside it. */
static void place(label_t *label, const chart_area_t *area, bool may_cross)
{
    for (int try = 0; !label->placed && try / DIRECTIONS * STEP < FARTHEST; try++) {
        int distance = NEAREST + try / DIRECTIONS * STEP, direction = try % DIRECTIONS;
        int tilt = (direction + 2) / 4; /* right and left by turns, ever steeper, down then up */

        if (direction % 4 < 2)
            tilt = -tilt;

        double angle = tilt * M_PI / 9;

        if (direction % 2 == 0)
            label->left = label->x + distance * cos(angle);
        else
            label->left = label->x - distance * cos(angle) - label->width;
        label->middle = label->y + distance * sin(angle);
        label->detached = distance > NEAREST;
        label->placed = is_clear(label, area, may_cross);
    }
}

void labels_place(label_t *labels, size_t count, double width, double height)
{
    chart_area_t area = {labels, count, width, height};

    for (size_t i = 0; i < count; i++)
        if (labels[i].width > 0)
            place(&labels[i], &area, false);

    /* Those that found no place may now have their lines cross other labels. */
    for (size_t i = 0; i < count; i++)
        if (labels[i].width > 0)
            place(&labels[i], &area, true);
}
