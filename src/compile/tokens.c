/* Reads C as far as the driver needs to. */
#include "compile/compile_private.h"

#include <ctype.h>
#include <string.h>

/* ---- Tokens ---- */

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

static const char *end_of_token(const char *at)
{
    char first = *at++;

    if (first == '"' || first == '\'') {
        for (; *at && *at != first && *at != '\n'; at++)
            if (at[0] == '\\' && at[1])
                at++;
        if (*at == first)
            at++;
        return at;
    }
    while (is_word_character(first) && is_word_character(*at))
        at++;
    return at;
}

/* The length of a backslash and the end of its line, or 0. */
static size_t splice_length(const char *at)
{
    if (text_starts(at, "\\\r\n"))
        return 3;
    if (text_starts(at, "\\\n") || text_starts(at, "\\\r"))
        return 2;
    return 0;
}

/* The length of the comment or the splice at `at`, or 0. */
static size_t filler_length(const char *at)
{
    const char *end = at;

    if (text_starts(at, "/*")) {
        end = strstr(at + 2, "*/");
        return end ? (size_t)(end + 2 - at) : strlen(at);
    }
    if (!text_starts(at, "//"))
        return splice_length(at);
    while (*end && *end != '\n' && *end != '\r')
        end += splice_length(end) ? splice_length(end) : 1;
    return (size_t)(end - at);
}

char *source_code(const char *source)
{
    char *code = text_copy(source);

    for (char *at = code; *at; at += end_of_token(at) - at)
        memset(at, ' ', filler_length(at));
    return code;
}

bool source_uses(const char *source, const char *name)
{
    char *code = source_code(source);
    bool after_hash = false, after_define = false;

    for (const char *at = code, *end; *at; at = end) {
        end = end_of_token(at);
        if (isspace((unsigned char)*at))
            continue;

        char *token = text_format("%.*s", (int)(end - at), at);

        if (after_hash && text_equal(token, "include") && end[strspn(end, " \t")] == '<')
            end += strcspn(end, "\r\n");
        else if (!after_define && text_equal(token, name))
            return true;
        after_define = after_hash && text_equal(token, "define");
        after_hash = *at == '#';
    }
    return false;
}

static bool token_is(const char *start, const char *end, const char *word)
{
    return (size_t)(end - start) == strlen(word) && text_starts(start, word);
}

static int depth_after(const char *token, int depth)
{
    if (*token == '{')
        return depth + 1;
    return *token == '}' ? depth - 1 : depth;
}

bool source_find_function(const char *code, const char *name, function_span_t *span)
{
    bool is_named = false; /* the declaration that we are in */
    int depth = 0;

    span->start = 0;
    for (const char *at = code, *end; *at; at = end) {
        end = *at == '#' ? at + strcspn(at, "\r\n") : end_of_token(at);
        if (depth == 0 && token_is(at, end, name))
            is_named = true;
        if (depth == 0 && *at == '{')
            span->body = (size_t)(at - code);
        depth = depth_after(at, depth);
        if (depth != 0 || !strchr("#;}", *at))
            continue;
        span->end = (size_t)(end - code);
        if (is_named && *at == '}')
            return true;
        is_named = false;
        span->start = span->end;
    }
    return false;
}

char *source_replace_in_bodies(const char *code, const char *word, const char *replacement)
{
    char *text;
    FILE *stream = text_stream(&text);
    int depth = 0;

    for (const char *at = code, *end; *at; at = end) {
        end = end_of_token(at);
        depth = depth_after(at, depth);
        if (depth > 0 && token_is(at, end, word))
            fputs(replacement, stream);
        else
            fwrite(at, 1, (size_t)(end - at), stream);
    }
    fclose(stream);
    return text;
}

strings_t tokens_of(const char *preprocessed)
{
    strings_t tokens = {0};

    for (const char *at = preprocessed, *end; *at; at = end) {
        if (*at == '#') {
            end = at + strcspn(at, "\n");
            continue;
        }
        end = end_of_token(at);
        if (!isspace((unsigned char)*at))
            strings_addf(&tokens, "%.*s", (int)(end - at), at);
    }
    return tokens;
}

/* The first character of a token. Beyond the last there are only semicolons. */
static char mark_at(const strings_t *tokens, size_t index)
{
    return *(index < tokens->count ? tokens->items[index] : ";");
}

static size_t closing_parenthesis(const strings_t *tokens, size_t open)
{
    int depth = 0;

    for (size_t i = open; i < tokens->count; i++) {
        if (mark_at(tokens, i) == '(')
            depth++;
        if (mark_at(tokens, i) == ')')
            depth--;
        if (depth == 0)
            return i;
    }
    return tokens->count;
}

static void add_tokens(strings_t *list, const strings_t *tokens, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++)
        strings_add(list, tokens->items[i]);
}

/* A body follows at once, or after the declarations of old-style parameters. */
static bool body_follows(const strings_t *tokens, size_t index)
{
    if (mark_at(tokens, index) == '{')
        return true;
    if (!isalpha((unsigned char)mark_at(tokens, index)) || text_equal(tokens->items[index], "asm"))
        return false;

    /* A macro after a prototype is followed by a semicolon, and a parameter's type by its name. */
    return mark_at(tokens, index + 1) != ';';
}

/* Adds the tokens of the first body after `index`. */
static void add_body(strings_t *body, const strings_t *tokens, size_t index)
{
    while (index < tokens->count && mark_at(tokens, index) != '{')
        index++;

    size_t end = index + 1;

    for (int depth = 1; end < tokens->count && depth > 0; end++)
        depth = depth_after(tokens->items[end], depth);
    if (index < tokens->count)
        add_tokens(body, tokens, index, end);
}

/* The place of the name of the next function with a body, from the top level at `*start` on. */
static size_t next_function(const strings_t *tokens, size_t *start, size_t index)
{
    for (int depth = 0; index < tokens->count; index++) {
        char mark = mark_at(tokens, index);

        depth = depth_after(tokens->items[index], depth);
        if (mark == ';' || mark == '}')
            *start = index + 1;
        if (depth != 0 || !is_word_character(mark) || mark_at(tokens, index + 1) != '(')
            continue;

        size_t close = closing_parenthesis(tokens, index + 1);

        if (body_follows(tokens, close + 1) &&
            !text_matches(tokens->items[index], "__attribute__ _Alignas"))
            break;
        index = close;
    }
    return index;
}

static definition_t definition_at(const strings_t *tokens, size_t start, size_t name)
{
    definition_t function = {.name = tokens->items[name]};
    size_t close = closing_parenthesis(tokens, name + 1);

    add_tokens(&function.type, tokens, start, name);
    add_tokens(&function.parameters, tokens, name + 2, close);
    add_body(&function.body, tokens, close);
    return function;
}

bool tokens_define(const strings_t *tokens, const char *name, definition_t *found)
{
    size_t start = 0;

    for (size_t i = next_function(tokens, &start, 0); i < tokens->count;
         i = next_function(tokens, &start, i + 1)) {
        if (!text_equal(tokens->items[i], name))
            continue;
        if (found)
            *found = definition_at(tokens, start, i);
        return true;
    }
    return false;
}

definitions_t tokens_functions(const strings_t *tokens)
{
    definitions_t all = {0};
    size_t start = 0;

    for (size_t i = next_function(tokens, &start, 0); i < tokens->count;
         i = next_function(tokens, &start, i + 1)) {
        all.items = grow(all.items, all.count, sizeof *all.items);
        all.items[all.count++] = definition_at(tokens, start, i);
    }
    return all;
}

parameters_t parameters_of(const definition_t *function)
{
    const strings_t *tokens = &function->parameters;
    parameters_t parameters = {0};

    if (tokens->count == 0 || (tokens->count == 1 && text_equal(tokens->items[0], "void")))
        return parameters;
    for (size_t start = 0, end = 0; start < tokens->count; start = ++end) {
        for (; end < tokens->count && mark_at(tokens, end) != ','; end++)
            if (mark_at(tokens, end) == '(')
                end = (size_t)smaller_of(closing_parenthesis(tokens, end), tokens->count - 1);
        if (end == start)
            continue;
        parameters.items = grow(parameters.items, parameters.count, sizeof *parameters.items);
        parameters.items[parameters.count] = (strings_t){0};
        add_tokens(&parameters.items[parameters.count++], tokens, start, end);
    }
    return parameters;
}

bool tokens_call(const strings_t *tokens, const char *name)
{
    for (size_t i = 0; i < tokens->count; i++)
        if (text_equal(tokens->items[i], name) && mark_at(tokens, i + 1) == '(')
            return true;
    return false;
}

/* ---- The team ---- */

/* Reads the strings of `team = {...}` from the file's text, which need not compile. */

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
