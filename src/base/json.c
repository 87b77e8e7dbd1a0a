/* Writes indented JSON to a stream, a value at a time. */
#include "base/base_private.h"

#include <assert.h>
#include <inttypes.h>

void json_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text) {
        size_t length = utf8_length(text);
        unsigned char byte = (unsigned char)*text;

        if (length == 0)
            fputs("\\ufffd", stream);
        else if (byte == '\n')
            fputs("\\n", stream);
        else if (byte == '"' || byte == '\\')
            fprintf(stream, "\\%c", byte);
        else if (byte < ' ' || byte == 0x7f)
            fprintf(stream, "\\u%04x", byte);
        else
            fwrite(text, 1, length, stream);
        text += length ? length : 1;
    }
    fputc('"', stream);
}

/* Writes what comes before a value: the comma, the indent and the key. */
static void begin_value(json_t *json, const char *key)
{
    assert(json->depth > 0 || !key);
    if (json->depth > 0)
        fprintf(json->stream, "%s\n%*s", json->after_value ? "," : "", 2 * json->depth, "");
    if (key) {
        json_string(json->stream, key);
        fputs(": ", json->stream);
    }
    json->after_value = true;
}

void json_open(json_t *json, const char *key, char bracket)
{
    assert(bracket == '{' || bracket == '[');
    begin_value(json, key);
    fputc(bracket, json->stream);
    json->depth++;
    json->after_value = false;
}

void json_close(json_t *json, char bracket)
{
    assert(json->depth > 0 && (bracket == '}' || bracket == ']'));
    json->depth--;
    if (json->after_value)
        fprintf(json->stream, "\n%*s", 2 * json->depth, "");
    fputc(bracket, json->stream);
    if (json->depth == 0)
        fputc('\n', json->stream);
    json->after_value = true;
}

void json_literal(json_t *json, const char *key, const char *literal)
{
    begin_value(json, key);
    fputs(literal, json->stream);
}

void json_text(json_t *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (text)
        json_string(json->stream, text);
    else
        fputs("null", json->stream);
}

void json_integer(json_t *json, const char *key, uint64_t number)
{
    begin_value(json, key);
    fprintf(json->stream, "%" PRIu64, number);
}

void json_number(json_t *json, const char *key, double number)
{
    begin_value(json, key);
    if (isfinite(number))
        fprintf(json->stream, "%.9g", number);
    else
        fputs("null", json->stream);
}

void json_bool(json_t *json, const char *key, bool truth)
{
    json_literal(json, key, truth ? "true" : "false");
}
