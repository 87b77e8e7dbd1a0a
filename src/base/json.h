/* Writes JSON, one value on a line. Inside an array, and at the top, the key is NULL. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *stream; /* start as {.stream = ...} */
    int depth;
    bool after_value;
} json_t;

void json_open(json_t *json, const char *key, char bracket); /* '{' or '[' */
void json_close(json_t *json, char bracket);                 /* '}' or ']' */

void json_text(json_t *json, const char *key, const char *text); /* NULL is null */
void json_integer(json_t *json, const char *key, uint64_t number);
void json_number(json_t *json, const char *key, double number); /* NAN is null */
void json_bool(json_t *json, const char *key, bool truth);
void json_literal(json_t *json, const char *key, const char *literal);

void json_string(FILE *stream, const char *text); /* on its own, in quotes */

#endif
