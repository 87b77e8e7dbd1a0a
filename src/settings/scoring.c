/* Reads the ranges that a course sets. */
#include "settings/scoring.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

/* Moves *text past it. NAN if there is none. */
static double read_end(const char **text)
{
    char *end;
    double value = strtod(*text, &end);

    if (end == *text)
        return NAN;
    *text = *end == '%' ? end + 1 : end;
    return *end == '%' ? value / 100 : value;
}

bool scale_read(const char *text, scale_t *range)
{
    const char *rest = text;

    *range = (scale_t){read_end(&rest), NAN};
    if (*rest == ':') {
        rest++;
        range->high = read_end(&rest);
    }
    if (*rest || !isfinite(range->low) || !isfinite(range->high))
        return fail("'%s' is not LO:HI, such as 0.6:0.9", text);
    if (range->low < 0 || range->low >= range->high)
        return fail("in '%s', LO must be at least 0, and below HI", text);
    return true;
}
