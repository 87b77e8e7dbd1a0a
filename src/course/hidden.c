#include "course/hidden.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "trace/generate.h"

#define HOW_TO "head -c 18 /dev/urandom | base64 >"

enum { MAX_SECRET_BYTES = 64 << 10 };

static char *read_secret(const char *path)
{
    size_t size;
    SCOPED char *text = path ? file_read(path, MAX_SECRET_BYTES, &size) : NULL;
    SCOPED char *quoted = text_quote(path ? path : "FILE");

    if (!text) {
        fail("%s. To make one: " HOW_TO "%s",
             path ? fail_message() : "hidden traces need a secret, named by --secret", quoted);
        return NULL;
    }

    bool is_text = strlen(text) == size;
    char *secret =
        text_trim(text + (text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));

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

bool hidden_add_traces(suite_t *suite, const settings_t *settings)
{
    SCOPED_STRINGS strings_t names = {0};

    for (size_t i = 0; i < settings->course.hidden.count; i++)
        strings_split(&names, settings->course.hidden.items[i], " \t,");
    if (!names.count)
        return !settings->course.secret ||
               fail("there is a secret, but --hidden names no shapes for it");

    SCOPED char *secret = read_secret(settings->course.secret);

    for (size_t i = 0; secret && i < names.count; i++) {
        SCOPED char *name = text_format("hidden-%zu", i + 1);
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
    return secret && suite_fits(suite, settings->machine.heap);
}

void hidden_conceal(result_t *result)
{
    for (job_result_t *it = result->jobs; it < result->jobs + result->count; it++) {
        if (!job_is_hidden(it))
            continue;
        free(it->output);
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
