/* Reads the strings of `team = {...}` from the file's text, which need not compile. */
#include "source/team.h"

#include <string.h>

#include "source/tokens.h"

strings_t team_ids(const char *source)
{
    char *code = source_code(source);
    strings_t tokens = tokens_of(code);
    strings_t ids = {0};
    size_t at = 0, position = 0;

    while (at + 1 < tokens.count &&
           !(text_equal(tokens.items[at], "team") && text_equal(tokens.items[at + 1], "=")))
        at++;
    for (; at < tokens.count && !text_equal(tokens.items[at], "}"); at++) {
        const char *token = tokens.items[at];

        if (text_equal(token, ","))
            position++;
        if (token[0] == '"' && strlen(token) > 2 && position > 0 && position % 2 == 0)
            strings_addf(&ids, "%.*s", (int)strlen(token) - 2, token + 1);
    }
    return ids;
}
