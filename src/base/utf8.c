/* Makes and checks UTF-8, and takes out of it what a terminal would obey. */
#include "base/utf8.h"

#include <iconv.h>
#include <stdint.h>

#include "base/memory.h"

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
