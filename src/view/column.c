/* Five bits to a character, the lowest first. The last of a number is from the first 32 digits. */
#include "view/column.h"

void column_open(json_t *json, const char *key)
{
    json_literal(json, key, "\"");
}

void column_close(json_t *json)
{
    putc('"', json->stream);
}

void column_put(json_t *json, uint64_t number)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+_";

    for (; number >= 32; number /= 32)
        putc(digits[32 + number % 32], json->stream);
    putc(digits[number], json->stream);
}

/* The low bit is the sign. */
void column_put_change(json_t *json, uint64_t *previous, uint64_t number)
{
    if (number >= *previous)
        column_put(json, 2 * (number - *previous));
    else
        column_put(json, 2 * (*previous - number) - 1);
    *previous = number;
}
