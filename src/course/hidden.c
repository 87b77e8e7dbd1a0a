/* Generates the hidden traces, and keeps what is in them out of a student's feedback. */
#include "course/hidden.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "course/results.h"
#include "trace/shapes.h"

#define HOW_TO "head -c 18 /dev/urandom | base64 >"

enum { MAX_SECRET_BYTES = 64 << 10 };

static char *read_secret(const char *path)
{
    if (!path) {
        fail("hidden traces need a secret, named by --secret. To make one: " HOW_TO "FILE");
        return NULL;
    }

    size_t size;
    char *text = file_read(path, MAX_SECRET_BYTES, &size);
    char *quoted = text_quote(path);

    if (!text) {
        fail("%s. To make one: " HOW_TO "%s", fail_message(), quoted);
        return NULL;
    }

    bool is_text = strlen(text) == size;
    char *secret = text;

    if (text_starts(secret, BYTE_ORDER_MARK))
        secret += strlen(BYTE_ORDER_MARK);
    secret = text_trim(secret);
    if (!is_text || !*secret) {
        fail("%s must hold some ASCII or UTF-8 text. To make it: " HOW_TO "%s", path, quoted);
        return NULL;
    }
    return text_copy(secret);
}

/* Through a digest, so that one trace's seed says nothing of the secret or of the others. */
static uint64_t seed_for(const char *secret, const char *name)
{
    digest_t digest = digest_start();

    digest_add_text(&digest, secret);
    digest_add_text(&digest, name);

    fingerprint_t print = digest_finish(digest);

    print.hex[2 * sizeof(uint64_t)] = '\0';
    return strtoull(print.hex, NULL, 16);
}

bool hidden_add_traces(suite_t *suite, const course_options_t *course, uint64_t heap_limit)
{
    strings_t names = {0};

    for (size_t i = 0; i < course->hidden.count; i++)
        strings_split(&names, course->hidden.items[i], " \t,");
    if (!names.count && course->secret)
        return fail("there is a secret, but --hidden names no shapes for it");
    if (!names.count)
        return true;

    char *secret = read_secret(course->secret);

    if (!secret)
        return false;
    for (size_t i = 0; i < names.count; i++) {
        char *name = text_format("hidden-%zu", i + 1);
        const shape_t *shape = shape_named(names.items[i]);
        trace_t trace;

        if (!shape)
            return fail("hidden: '%.40s' is no shape; `mdriver trace gen` lists them",
                        names.items[i]);
        if (!trace_generate(shape, (shape_params_t){.seed = seed_for(secret, name)}, &trace))
            return false;
        trace_rename(&trace, name);
        trace.hidden = true;
        suite->traces = grow(suite->traces, suite->count, sizeof trace);
        suite->traces[suite->count++] = trace;
    }
    return suite_fits(suite, heap_limit);
}

bool hidden_write_traces(const suite_t *suite, const char *results)
{
    for (const trace_t *it = suite->traces; it < suite->traces + suite->count; it++) {
        char *name = text_format("%s.rep", it->name), *text;

        if (!it->hidden)
            continue;

        FILE *stream = text_stream(&text);

        trace_write(it, stream);
        fclose(stream);
        if (!results_write(results, name, text, strlen(text)))
            return false;
    }
    return true;
}

void hidden_conceal(result_t *result)
{
    for (job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (!job_is_hidden(it))
            continue;
        it->output = NULL;
        if (!job_failed(it) || it->failure.op == BEFORE_JOB)
            continue;

        failure_t kept = {.source = it->failure.source, .stack = it->failure.stack};

        it->failure.source = NULL;
        it->failure.stack = (strings_t){0};
        job_fail(it, it->verdict, IN_INIT, "%s, on a hidden trace", verdict_name(it->verdict));
        it->failure.source = kept.source;
        it->failure.stack = kept.stack;
    }
}
