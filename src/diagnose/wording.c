/* One sentence for each kind of suspect, and a table of its words. */
#include "diagnose/wording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/memory.h"
#include "diagnose/stack.h"
#include "judge/describe.h"

bool locate_access(cause_t *cause, const log_t *log, size_t access, const allocator_t *allocator)
{
    const shared_t *shared = &log->worker.shared;
    status_t status = {0};
    failure_t place = {0};

    for (uint64_t site = shared->accesses[access].site;
         site && site < SITE_COUNT && status.frame_count < MAX_FRAMES;
         site = shared->sites[site].caller)
        status.frames[status.frame_count++] = shared->sites[site].code;
    if (!locate_failure(&place, &status, log->worker.plan.build, allocator))
        return false;
    cause->source = place.source;
    cause->stack = place.stack;
    return true;
}

/* "mm.c:57 in place()", in a new string. */
static char *line_of(const log_t *log, size_t access, const allocator_t *allocator)
{
    cause_t cause = {0};
    bool found = locate_access(&cause, log, access, allocator) && cause.stack.count;
    char *line = text_copy(found ? cause.stack.items[0] : "the allocator");

    cause_free(&cause);
    return line;
}

/* The variable that holds an address, as "lists" or "lists+8", in a new string. */
static char *name_of_global(const log_t *log, uint64_t address)
{
    SCOPED_STRINGS strings_t command = {0};
    SCOPED_STRINGS strings_t lines = {0};
    SCOPED char *folder = path_folder(log->worker.plan.build->worker);
    outcome_t outcome;

    strings_split(&command, "nm -P", " ");
    strings_add(&command, log->worker.plan.build->worker);
    if (tool_run(&command, folder, NULL, &outcome))
        strings_split(&lines, outcome.output, "\n");
    free(outcome.output);
    for (size_t i = 0; i < lines.count; i++) {
        SCOPED_STRINGS strings_t fields = {0}; /* name, type, address and size */

        strings_split(&fields, lines.items[i], " ");
        if (fields.count != 4)
            continue;

        uint64_t offset = address - strtoull(fields.items[2], NULL, 16);

        if (offset == 0)
            return text_copy(fields.items[0]);
        if (offset < strtoull(fields.items[3], NULL, 16))
            return text_format("%s+%" PRIu64, fields.items[0], offset);
    }
    return text_copy("a global");
}

static char *name_of(const log_t *log, uint64_t address)
{
    if (address - log->globals_start < log->globals_bytes)
        return name_of_global(log, address);
    return text_copy(describe_address(&log->worker, address).text);
}

static char *word_breach(const suspect_t *suspect, const log_t *log)
{
    const breach_t *breach = &suspect->breach;
    phrase_t at = describe_address(&log->worker, breach->block),
             to = describe_address(&log->worker, breach->other);
    const char *block = at.text, *other = to.text;
    SCOPED char *word = name_of(log, breach->words[0].address);
    bool is_unlinking = log->worker.shared.accesses[suspect->access].kind == ACCESS_LOAD;

    switch (breach->kind) {
    case BREACH_NO_TILING:
        return text_format(
            "left the block at %s with a size that does not lead to the live block at %s", block,
            other);
    case BREACH_TOO_SMALL:
        return text_format("left the block at %s too small for its payload", block);
    case BREACH_NO_HEADER:
        return text_format(
            "left the block at %s with a size that leads to %s, where there is no header", block,
            word);
    case BREACH_MARKED_FREE:
        return text_format("left the block at %s marked free, though its payload is live", block);
    case BREACH_FOOTER:
        return text_format("left the block at %s with a footer that does not match its header",
                           block);
    case BREACH_BELOW_FLAG:
        return text_format(
            "left the block at %s with a flag that is wrong about the one below it, at %s", other,
            block);
    case BREACH_LISTED:
        if (is_unlinking)
            return text_format("seems to take the block at %s off its list, but it is still on it",
                               block);
        return text_format("left the block at %s in use, but it is still on a free list", block);
    case BREACH_MIDDLE:
        if (is_unlinking)
            return text_format(
                "seems to take the block at %s off its list, but %s still points to it", other,
                word);
        return text_format("left %s pointing to %s, which is in the middle of the block at %s",
                           word, other, block);
    case BREACH_WILD_LINK:
        return text_format("left the free block at %s with a link that was not set to any block",
                           block);
    case BREACH_BACK_LINK:
        return text_format(
            "left the free block at %s linked to the one at %s, which does not link back", block,
            other);
    case BREACH_LOST:
        if (is_unlinking)
            return text_format("took the free block at %s off its list, and nothing then used, "
                               "merged or listed it",
                               block);
        return text_format("left the block at %s free, but on no free list", block);
    }
    return NULL;
}

static char *word_copy(const suspect_t *suspect, const log_t *log)
{
    const access_t *copy = &log->worker.shared.accesses[suspect->access];
    const op_t *ops = log->worker.plan.job.trace->ops;
    const uint64_t *addresses = log->worker.shared.addresses;
    size_t op = suspect->op;

    if (op == IN_INIT || ops[op].block == NO_BLOCK)
        return NULL;

    uint64_t kept = op_kept_bytes(ops, (uint32_t)op);
    bool is_right = copy->size >= kept && copy->value == addresses[ops[op].block] &&
                    copy->address == addresses[op];

    return text_format("copied %s from %s to %s; the %s at %s had to reach %s%s",
                       text_size(copy->size).text, describe_address(&log->worker, copy->value).text,
                       describe_address(&log->worker, copy->address).text, text_size(kept).text,
                       describe_address(&log->worker, addresses[ops[op].block]).text,
                       describe_address(&log->worker, addresses[op]).text,
                       is_right ? ", so probably the call wrote over some of them" : "");
}

/* What the line did, as the rest of a sentence. */
static char *word_deed(const suspect_t *suspect, const log_t *log, const allocator_t *allocator)
{
    if (suspect->kind == SUSPECT_BREACH)
        return word_breach(suspect, log);
    if (suspect->kind == SUSPECT_COPY)
        return word_copy(suspect, log);

    if (suspect->kind == SUSPECT_NO_COPY)
        return text_copy(
            "returned a block without its data, and called neither memcpy nor memmove");

    SCOPED char *word = name_of(log, suspect->witnesses[0].word.address);
    SCOPED char *reader = line_of(log, suspect->reader, allocator);
    const char *fault =
        suspect->kind == SUSPECT_PAYLOAD ? "holds the program's data" : "nothing has written";
    bool is_reader = suspect->reader == suspect->access;

    if (suspect->kind == SUSPECT_CYCLE)
        return text_format("keeps reading %s, in a loop that does not end", word);
    if (suspect->kind == SUSPECT_STALE_GLOBAL && is_reader)
        return text_format("read %s, which mm_init does not reset", word);
    if (suspect->kind == SUSPECT_STALE_GLOBAL)
        return text_format("does not reset %s, so %s read its value from the replay before", word,
                           reader);
    if (is_reader)
        return text_format("read %s, which %s", word, fault);
    if (log->worker.shared.accesses[suspect->access].kind == ACCESS_GROW)
        return text_format("got %s from mem_sbrk, and probably should have set it: %s read it "
                           "before anything wrote it",
                           word, reader);
    return text_format("was the last to write beside %s, and perhaps should have set that too: %s "
                       "read that word, which %s",
                       word, reader, fault);
}

bool word_cause(cause_t *cause, const suspect_t *suspect, const log_t *log,
                const allocator_t *allocator)
{
    if (suspect->kind == SUSPECT_NONE)
        return true;
    if (!locate_access(cause, log, suspect->access, allocator))
        return false;

    /* It is mm_realloc itself that lacks a call, and not whichever function it called first. */
    if (suspect->kind == SUSPECT_NO_COPY && cause->stack.count > 1) {
        SCOPED char *outermost = text_copy(cause->stack.items[cause->stack.count - 1]);

        cause_free(cause);
        *cause = (cause_t){.source = must_have(strndup(outermost, strcspn(outermost, " ")))};
        strings_add(&cause->stack, outermost);
    }

    SCOPED char *deed = word_deed(suspect, log, allocator);

    cause->op = suspect->op;
    if (deed && cause->stack.count)
        cause->message = text_format("%s %s", cause->stack.items[0], deed);
    return true;
}

static char *word_value(const witness_t *witness, const log_t *log, const format_t *format,
                        const links_t *links)
{
    const char *role = witness->word.role;
    uint32_t tag = (uint32_t)witness->value;
    uint64_t link = links->width == 8 ? witness->value : tag;

    if (witness->writer < FIRST_ACCESS)
        return text_copy("");
    if (text_equal(role, "header") || text_equal(role, "footer")) {
        char *text = text_format("%" PRIu64, format_size(format, tag));

        if (format->use_mask && format->use_at == format->size_at)
            text_append(&text, (tag & format->use_mask) == format->in_use ? ", in use" : ", free");
        return text;
    }
    if (link == 0)
        return text_copy("0");
    return text_copy(
        describe_address(&log->worker, links->are_offsets ? log->heap_start + link : link).text);
}

static char *word_writer(uint32_t writer, const log_t *log, const allocator_t *allocator)
{
    size_t calls = 0;

    if (writer < FIRST_ACCESS)
        return text_copy(writer == THE_TRACE ? "payload, written by the program" : "never written");
    for (size_t i = 0; i < writer - FIRST_ACCESS; i++) {
        if (log->worker.shared.accesses[i].kind == ACCESS_DONE)
            calls++;
        if (log->worker.shared.accesses[i].kind == ACCESS_START)
            calls = 0;
    }

    SCOPED char *line = line_of(log, writer - FIRST_ACCESS, allocator);

    return calls ? text_format("written by %s, op %zu", line, calls)
                 : text_format("written by %s", line);
}

void word_witnesses(char **text, const suspect_t *suspect, const log_t *log, const format_t *format,
                    const links_t *links, const allocator_t *allocator)
{
    for (size_t i = 0; i < MOST_WORDS && suspect->witnesses[i].word.role; i++) {
        const witness_t *it = &suspect->witnesses[i];
        SCOPED char *name = name_of(log, it->word.address),
                    *value = word_value(it, log, format, links);
        SCOPED char *writer = word_writer(it->writer, log, allocator);

        text_append(text, "    %-12s %-7s %-13s %s\n", name, it->word.role, value, writer);
    }
}
