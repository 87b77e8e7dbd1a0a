/* A column of numbers, packed into one JSON string. page/reader.js unpacks it. */
#ifndef VIEW_COLUMN_H
#define VIEW_COLUMN_H

#include "base/json.h"

void column_open(json_t *json, const char *key);
void column_close(json_t *json);

void column_put(json_t *json, uint64_t number);

/* Puts the change from *previous, which is small where the numbers themselves are not. */
void column_put_change(json_t *json, uint64_t *previous, uint64_t number);

#endif
