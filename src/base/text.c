/* Strings, lists of them, and numbers as people write them. */
#include "base/base_private.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- UTF-8 ---- */

size_t utf8_length(const char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;

    size_t length = 4;

    if (bytes[0] < 0xe0)
        length = 2;
    else if (bytes[0] < 0xf0)
        length = 3;

    uint32_t code = bytes[0] & (0x7fU >> length);

    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;

    if (code < smallest[length] || code > 0x10ffff || surrogate)
        return 0;
    return length;
}

static bool is_control(const unsigned char *bytes)
{
    if (bytes[0] == 0xc2)
        return bytes[1] < 0xa0; /* U+0080 to U+009F, which some terminals obey */
    return bytes[0] == 0x7f || (bytes[0] < ' ' && bytes[0] != '\n' && bytes[0] != '\t');
}

char *text_defuse(char *text)
{
    for (char *at = text; *at;) {
        size_t length = utf8_length(at);

        if (length == 0 || is_control((unsigned char *)at))
            *at++ = '?';
        else
            at += length;
    }
    return text;
}

bool utf8_convert(const char *encoding, char *bytes, size_t *size, char **text)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    size_t left = *size, room = 3 * *size;
    char *out = allocate(room + 1, 1);

    *text = out;
    if (converter != (iconv_t)-1) {
        iconv(converter, &bytes, &left, &out, &room);
        iconv_close(converter);
    }
    *size = (size_t)(out - *text);
    return left == 0;
}

size_t text_mark_length(const char *text)
{
    return text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
}

/* ---- Making strings ---- */

char *text_format_list(const char *pattern, va_list arguments)
{
    va_list again;

    va_copy(again, arguments);

    size_t size = (size_t)vsnprintf(NULL, 0, pattern, arguments) + 1;
    char *text = allocate(size, 1);

    vsnprintf(text, size, pattern, again);
    va_end(again);
    return text;
}

char *text_format(const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    char *text = text_format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

char *text_copy(const char *text)
{
    return text_part(text, strlen(text));
}

char *text_part(const char *text, size_t most)
{
    size_t length = strnlen(text, most);

    return memcpy(allocate(length + 1, 1), text, length);
}

/* What is behind a text_stream. */
typedef struct {
    char **text;
    size_t length, room;
} sink_t;

static ssize_t write_to_sink(void *cookie, const char *bytes, size_t size)
{
    sink_t *sink = cookie;

    if (sink->length + size >= sink->room) {
        sink->room = 2 * (sink->length + size);
        *sink->text = resize(*sink->text, sink->room + 1, 1);
    }
    if (size)
        memcpy(*sink->text + sink->length, bytes, size);
    sink->length += size;
    (*sink->text)[sink->length] = '\0';
    return (ssize_t)size;
}

/* Only ftell asks. */
static int tell_of_sink(void *cookie, off_t *offset, int whence)
{
    *offset = (off_t)((const sink_t *)cookie)->length;
    return whence == SEEK_CUR ? 0 : -1;
}

FILE *text_stream(char **text)
{
    sink_t *sink = allocate(1, sizeof *sink);

    sink->text = text;
    *text = text_copy("");
    return must_have(fopencookie(
        sink, "w", (cookie_io_functions_t){.write = write_to_sink, .seek = tell_of_sink}));
}

void text_append(char **text, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    char *tail = text_format_list(pattern, arguments);
    va_end(arguments);

    size_t length = *text ? strlen(*text) : 0, more = strlen(tail) + 1;

    *text = resize(*text, length + more, 1);
    memcpy(*text + length, tail, more);
    release(tail);
}

void print_line(FILE *stream, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    char *line = text_format_list(pattern, arguments);
    va_end(arguments);
    fprintf(stream, "%s\n", text_defuse(line));
    release(line);
}

/* ---- Looking into strings ---- */

bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);

    return length >= tail && text_equal(text + length - tail, suffix);
}

bool next_word(const char **words, char word[WORD_BYTES])
{
    *words += strspn(*words, " ");

    size_t length = strcspn(*words, " ");

    assert(length < WORD_BYTES);
    memcpy(word, *words, length);
    word[length] = '\0';
    *words += length;
    return length > 0;
}

bool text_matches(const char *text, const char *patterns)
{
    char pattern[WORD_BYTES];

    while (next_word(&patterns, pattern))
        if (fnmatch(pattern, text, 0) == 0)
            return true;
    return false;
}

char *text_trim(char *text)
{
    for (size_t length = strlen(text); length && strchr(" \t\r\n", text[length - 1]);)
        text[--length] = '\0';
    return text + strspn(text, " \t\r\n");
}

char *text_next_line(const char **text)
{
    char *line = text_part(*text, strcspn(*text, "\r\n"));

    *text += strlen(line);
    if (**text == '\r')
        (*text)++;
    if (**text == '\n')
        (*text)++;
    return line;
}

size_t text_occurrences(const char *text, const char *part)
{
    size_t count = 0;

    assert(*part);
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part))
        count++;
    return count;
}

char *text_quote(const char *text)
{
    bool plain = *text != '\0';
    char *inside = text_copy("");

    for (const char *at = text; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("_-+=./,:@", *at))
            plain = false;
        if (*at == '\'')
            text_append(&inside, "'\\''");
        else
            text_append(&inside, "%c", *at);
    }
    if (plain)
        return inside;
    return text_format("'%s'", inside);
}

/* ---- Numbers ---- */

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *read_digits(const char *text, uint64_t *number)
{
    char *end;

    if (!isdigit((unsigned char)*text))
        return NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return errno ? NULL : end;
}

bool text_to_number(const char *text, uint64_t *number)
{
    const char *rest = read_digits(text, number);

    return rest && !*rest;
}

bool text_to_size(const char *text, uint64_t *size)
{
    static const char units[] = "KMGT";
    const char *rest = read_digits(text, size);

    if (!rest)
        return false;
    if (!*rest)
        return true;
    rest += strspn(rest, " ");

    const char *unit = strchr(units, toupper((unsigned char)*rest));

    if (!*rest || !unit)
        return false;
    rest++;
    if (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0)
        return false;
    return !__builtin_mul_overflow(*size, UINT64_C(1024) << 10 * (unit - units), size);
}

short_text_t text_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    short_text_t result;
    double amount = (double)bytes / 1024;
    size_t unit = 0;

    for (; amount >= 1024; unit++)
        amount /= 1024;

    int decimals = amount > (int)amount ? 1 : 0;

    if (bytes < 1024)
        snprintf(result.text, sizeof result.text, "%d byte%s", (int)bytes, bytes == 1 ? "" : "s");
    else
        snprintf(result.text, sizeof result.text, "%.*f %s", decimals, amount, units[unit]);
    return result;
}

short_text_t text_count(uint64_t number)
{
    char digits[24];
    short_text_t result = {{0}};
    int length = snprintf(digits, sizeof digits, "%" PRIu64, number);
    char *out = result.text;

    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

/* ---- Lists of strings ---- */

/* Adds the string itself, and no copy. */
static void strings_take(strings_t *list, char *text)
{
    list->items = grow(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strings_add(strings_t *list, const char *text)
{
    strings_take(list, text_copy(text));
}

void strings_add_once(strings_t *list, const char *text)
{
    if (!strings_contain(list, text))
        strings_add(list, text);
}

void strings_addf(strings_t *list, const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    strings_take(list, text_format_list(pattern, arguments));
    va_end(arguments);
}

void strings_add_all(strings_t *list, const strings_t *more)
{
    for (size_t i = 0; i < more->count; i++)
        strings_add(list, more->items[i]);
}

void strings_split(strings_t *list, const char *text, const char *separators)
{
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);

        strings_take(list, text_part(text, length));
        text += length;
    }
}

bool strings_split_quoted(strings_t *list, const char *command)
{
    for (const char *at = command + strspn(command, " \t"); *at; at += strspn(at, " \t")) {
        char *word = text_copy("");
        char quote = '\0'; /* the one that is open */

        for (; *at && (quote || !strchr(" \t", *at)); at++) {
            if (quote != '\'' && (text_starts(at, "\\\"") || text_starts(at, "\\\\")))
                text_append(&word, "%c", *++at);
            else if (*at == quote)
                quote = '\0';
            else if (!quote && (*at == '\'' || *at == '"'))
                quote = *at;
            else
                text_append(&word, "%c", *at);
        }
        strings_take(list, word);
        if (quote)
            return fail("a quote is not closed in: %s", command);
    }
    return true;
}

char *strings_join(const strings_t *list, const char *separator)
{
    char *text;

    if (list->count == 0)
        return NULL;

    FILE *stream = text_stream(&text);

    for (size_t i = 0; i < list->count; i++)
        fprintf(stream, "%s%s", i ? separator : "", list->items[i]);
    fclose(stream);
    return text;
}

bool strings_contain(const strings_t *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->items[i], text))
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(strings_t *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_strings);
}
