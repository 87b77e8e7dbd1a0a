/* Reads the lines of a trace file, and says what a byte that is not text might be. */
#include "trace/lines.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "trace/packed.h"

/* What bytes that have no place in a trace most likely are. */
static const struct {
    const char *start, *cause;
} ODD_BYTES[] = {
    {"\xff\xfe", "the file is UTF-16; save it as UTF-8 or ASCII"},
    {"\xfe\xff", "the file is UTF-16; save it as UTF-8 or ASCII"},
    {"\xc2\xa0", "a non-breaking space; type a plain one"},
    {"\xa0", "a non-breaking space; type a plain one"},
};

static bool fail_on_odd_byte(const char *at)
{
    for (size_t i = 0; i < COUNT(ODD_BYTES); i++)
        if (text_starts(at, ODD_BYTES[i].start))
            return fail("%s", ODD_BYTES[i].cause);
    if (!*at)
        return fail("a NUL byte: the file is binary or UTF-16, and a trace is ASCII text");
    return fail("byte 0x%02x is not ASCII text, which a trace must be outside its comments",
                (unsigned char)*at);
}

/* Reads up to LF, CR LF or CR. getline would hold a line of any length, and knows only LF. */
static bool read_line(lines_t *lines, size_t *length)
{
    size_t count = 0;
    int byte;

    if (++lines->number > TRACE_MAX_LINES)
        return fail("a trace may have at most %s lines", text_count(TRACE_MAX_LINES).text);
    for (;;) {
        byte = getc_unlocked(lines->stream);
        if (byte == EOF || byte == '\n' || byte == '\r')
            break;
        if (count == TRACE_MAX_LINE_BYTES)
            return fail("a line may have at most %s bytes", text_count(TRACE_MAX_LINE_BYTES).text);
        lines->text[count++] = (char)byte;
    }
    lines->text[count] = '\0';
    lines->unfinished = byte == EOF;
    *length = count;
    if (byte == '\r') {
        byte = getc_unlocked(lines->stream);
        if (byte != '\n' && byte != EOF)
            ungetc(byte, lines->stream);
    }
    if (byte == EOF && ferror(lines->stream))
        return fail_errno("cannot read");
    return true;
}

/* Makes ASCII of a line in UTF-16, by dropping its NULs and byte order mark. Returns its length. */
static size_t narrow_line(char *text, size_t length)
{
    size_t kept = 0;

    for (size_t i = 0; i < length; i++)
        if (text[i] != '\0' && text[i] != '\xff' && text[i] != '\xfe')
            text[kept++] = text[i];
    text[kept] = '\0';
    return kept;
}

/* Cuts the line into fields, in place, up to its comment. */
static bool split_line(lines_t *lines, size_t length)
{
    char *at = lines->text;
    bool in_field = false;

    if (lines->number == 1 && unpacker_of_bytes(at))
        return fail("the file is compressed; unpack it with %s", unpacker_of_bytes(at));
    if (lines->narrows)
        length = narrow_line(at, length);
    if (lines->number == 1 && text_starts(at, BYTE_ORDER_MARK))
        at += strlen(BYTE_ORDER_MARK);
    for (; at < lines->text + length && *at != '#'; at++) {
        bool is_blank = *at == ' ' || *at == '\t';

        if (is_blank)
            *at = '\0';
        else if (*at < '!' || *at > '~')
            return fail_on_odd_byte(at);
        else if (!in_field && lines->field_count < LINE_MAX_FIELDS)
            lines->fields[lines->field_count++] = at;
        in_field = !is_blank;
    }
    *at = '\0';
    return true;
}

bool lines_next(lines_t *lines)
{
    lines->field_count = 0;
    while (!lines->field_count && !lines->unfinished) {
        size_t length = 0;

        if (!read_line(lines, &length) || !split_line(lines, length))
            return false;
    }
    return true;
}
