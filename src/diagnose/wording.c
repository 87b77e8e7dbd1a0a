/* Puts what was found in a log of accesses into words, with the lines of the source. */
#include "diagnose/diagnose_private.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "compile/compile.h"
#include "heap/heap.h"
#include "judge/judge.h"
#include "run/run.h"
#include "shared/shared.h"

/* ---- Places ---- */

/* Looks the log's addresses up in the watched build. */

/* These set the stack of `cause`. */
static bool locate_site(cause_t *cause, const log_t *log, size_t site)
{
    const shared_t *shared = &log->worker.shared;
    status_t status = {0};

    for (; site && site < SITE_COUNT && status.frame_count < MAX_FRAMES;
         site = frame_of(shared, site))
        status.frames[status.frame_count++] = shared->sites[site].code;
    return locate_stack(&cause->stack, log->worker.plan.build, &status);
}

bool locate_access(cause_t *cause, const log_t *log, size_t access)
{
    return locate_site(cause, log, log->worker.shared.accesses[access].site);
}

/* New strings, such as "mm.c:57 in place()", and "heap+0x20" or "lists+8". */
static char *line_of(const log_t *log, size_t access)
{
    cause_t cause = {0};
    bool found = locate_access(&cause, log, access) && cause.stack.count;
    return text_copy(found ? describe_frame(&cause.stack.frames[0]).text : "the allocator");
}

/* The variable that holds an address, as "lists" or "lists+8", in a new string. */
static char *name_of_global(const log_t *log, uint64_t address)
{
    strings_t command = {0};
    strings_t lines = {0};
    char *folder = path_folder(log->worker.plan.build->worker);
    outcome_t outcome;

    strings_split(&command, "nm -P", " ");
    strings_add(&command, log->worker.plan.build->worker);
    if (tool_run(&command, folder, NULL, &outcome))
        strings_split(&lines, outcome.output, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        strings_t fields = {0}; /* name, type, address and size */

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

/* ---- Witnesses ---- */

/* Shows a word as what it is taken for: a size and a flag, or an address. */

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

static char *word_writer(uint32_t writer, const log_t *log)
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

    char *line = line_of(log, writer - FIRST_ACCESS);

    return calls ? text_format("written by %s, op %zu", line, calls)
                 : text_format("written by %s", line);
}

void word_witnesses(char **text, const suspect_t *suspect, const log_t *log, const format_t *format,
                    const links_t *links)
{
    for (size_t i = 0; i < MOST_WORDS && suspect->witnesses[i].word.role; i++) {
        const witness_t *it = &suspect->witnesses[i];
        char *name = name_of(log, it->word.address), *value = word_value(it, log, format, links);
        char *writer = word_writer(it->writer, log);

        text_append(text, "    %-12s %-7s %-13s %s\n", name, it->word.role, value, writer);
    }
}

/* ---- Causes ---- */

/* One sentence for each kind of suspect. */

/* For a breach that is blamed on a load: that of a link, as a block was taken off its list. */
static char *word_unlinking(const breach_t *breach, const log_t *log)
{
    phrase_t block = describe_address(&log->worker, breach->block);
    phrase_t other = describe_address(&log->worker, breach->other);
    char *word = name_of(log, breach->words[0].address);

    switch (breach->kind) {
    case BREACH_LISTED:
        return text_format("seems to take the block at %s off its list, but it is still on it",
                           block.text);
    case BREACH_MIDDLE:
        return text_format("seems to take the block at %s off its list, but %s still points to it",
                           other.text, word);
    case BREACH_BACK_LINK:
        return text_format(
            "seems to take the block at %s off its list, but the one at %s still links to it",
            other.text, block.text);
    case BREACH_LOST:
        return text_format("seems to take the free block at %s off its list, and nothing then "
                           "used, merged or listed it",
                           block.text);
    default:
        return NULL;
    }
}

static char *word_breach(const suspect_t *suspect, const log_t *log)
{
    const breach_t *breach = &suspect->breach;
    phrase_t at = describe_address(&log->worker, breach->block),
             to = describe_address(&log->worker, breach->other);
    const char *block = at.text, *other = to.text;
    char *word = name_of(log, breach->words[0].address);

    switch (breach->kind) {
    case BREACH_UNMERGED:
        return text_format(
            "seems to begin merging the free blocks at %s and %s, but they end up apart", block,
            other);
    case BREACH_UNCOVERED:
        return text_format("got the bytes at %s from %s, and seems to make no block of them", block,
                           memory_source_of(log->worker.plan.build));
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
    case BREACH_TOO_LONG:
        return text_format("left the block at %s with a size that runs past the end of the heap",
                           block);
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
        return text_format("left the block at %s in use, but it is still on a free list", block);
    case BREACH_MIDDLE:
        return text_format("left %s pointing to %s, which is in the middle of the block at %s",
                           word, other, block);
    case BREACH_WILD_LINK:
        return text_format("left the free block at %s with a link that was not set to any block",
                           block);
    case BREACH_BACK_LINK:
        return text_format(
            "left the free block at %s linked to the one at %s, which does not link back", block,
            other);
    case BREACH_SELF_LINK:
        return text_format(
            "left the free block at %s linked to itself, perhaps by listing it twice", block);
    case BREACH_TWO_LISTS:
        return text_format("seems to leave the free block at %s on two lists", block);
    case BREACH_LOST:
        return text_format("left the block at %s free, but on no free list", block);
    }
    return NULL;
}

static char *word_copy(const suspect_t *suspect, const log_t *log)
{
    const worker_t *worker = &log->worker;
    const access_t *copy = &worker->shared.accesses[suspect->access];
    const op_t *ops = worker->plan.job.trace->ops;
    size_t op = suspect->op;

    if (ops[op].block == NO_BLOCK)
        return NULL;

    uint64_t kept = op_kept_bytes(ops, (uint32_t)op);
    uint64_t from = worker->shared.addresses[ops[op].block], to = worker->shared.addresses[op];
    char *text = text_format("copied %s from %s to %s", text_size(copy->size).text,
                             describe_address(worker, copy->value).text,
                             describe_address(worker, copy->address).text);

    if (copy->value == from && copy->size > ops[ops[op].block].size &&
        log->worker.status.end == END_SIGNAL) {
        text_append(&text, ", though the old block was asked to hold only %s",
                    text_size(ops[ops[op].block].size).text);
    } else if (copy->size < kept || copy->value != from || copy->address != to) {
        text_append(&text, "; the %s at %s had to reach %s", text_size(kept).text,
                    describe_address(worker, from).text, describe_address(worker, to).text);
    } else if (suspect->reader) {
        char *line = line_of(log, suspect->reader);

        text_append(&text, ", but %s wrote over that data %s the copy", line,
                    suspect->reader < suspect->access ? "before" : "after");
    } else {
        text_append(&text, ", which seems right, so probably the call wrote over some of them");
    }
    return text;
}

/* For a suspect that comes of reading one word. */
static char *word_read(const suspect_t *suspect, const log_t *log)
{
    char *word = name_of(log, suspect->witnesses[0].word.address);
    char *reader = line_of(log, suspect->reader);
    phrase_t block = describe_address(&log->worker, suspect->breach.block);
    const char *fault =
        suspect->kind == SUSPECT_PAYLOAD ? "holds the program's data" : "nothing has written";
    bool is_reader = suspect->reader == suspect->access;

    switch (suspect->kind) {
    case SUSPECT_CYCLE:
        return text_format("keeps reading %s, in a loop that does not end", word);
    case SUSPECT_STALE_GLOBAL:
        if (is_reader)
            return text_format("read %s, which %s does not reset", word,
                               name_in_file(log->worker.plan.build, "mm_init"));
        return text_format("does not reset %s, so %s read its value from the replay before", word,
                           reader);
    case SUSPECT_UNSET_GLOBAL:
        if (is_reader)
            return text_format("read %s, which nothing has set, and so is NULL", word);
        return text_format("does not set %s, and perhaps should: it was still NULL when %s read "
                           "it, just before the crash",
                           word, reader);
    case SUSPECT_FREE_FENCE:
        return text_format("wrote a tag that says \"free\" at %s, which seems to mark an end of "
                           "the heap; %s read it in the call that failed",
                           word, reader);
    case SUSPECT_UNLISTED:
        if (is_reader)
            return text_format(
                "seems to follow a link of the free block at %s, which was never put on a list",
                block.text);
        return text_format("left the block at %s free, and seems not to list it: its links were "
                           "not set when %s read one",
                           block.text, reader);
    default:
        break;
    }
    if (is_reader)
        return text_format("read %s, which %s", word, fault);
    if (log->worker.shared.accesses[suspect->access].kind == ACCESS_GROW)
        return text_format("got %s from %s, and perhaps should have set it: %s read it "
                           "before anything wrote it",
                           word, memory_source_of(log->worker.plan.build), reader);
    return text_format("was the last to write beside %s, and perhaps should have set that too: %s "
                       "read that word, which %s",
                       word, reader, fault);
}

/* What the line did, as the rest of a sentence. */
static char *word_deed(const suspect_t *suspect, const log_t *log)
{
    const shared_t *shared = &log->worker.shared;
    const access_t *access = &shared->accesses[suspect->access];
    phrase_t address = describe_address(&log->worker, access->address);
    char *text = NULL;

    switch (suspect->kind) {
    case SUSPECT_BREACH:
        if (access->kind == ACCESS_LOAD)
            text = word_unlinking(&suspect->breach, log);
        return text ? text : word_breach(suspect, log);
    case SUSPECT_COPY:
        return word_copy(suspect, log);
    case SUSPECT_NO_COPY:
        return text_copy(
            "returned a block without all of its data, and called neither memcpy nor memmove");
    case SUSPECT_UNTAKEN:
        return text_format(
            "returned the block at %s, and seems to write nothing that marks it as taken",
            describe_address(&log->worker, shared->addresses[suspect->op]).text);
    case SUSPECT_GAVE_UP:
        return text_format(
            "got this far, and then returned NULL%s",
            memory_source_of(log->worker.plan.build) ? ", though the heap could have grown" : "");
    case SUSPECT_STRAY:
        return text_format("wrote at %s, past the end of the heap", address.text);
    case SUSPECT_OVERRUN:
        return text_format("copied %s to %s, which is more than that block holds",
                           text_size(access->size).text, address.text);
    case SUSPECT_WIDE_LINK:
        return text_format("wrote a link past the end of the free block at %s, which is too small "
                           "for two pointers of 8 bytes",
                           describe_address(&log->worker, suspect->breach.block).text);
    case SUSPECT_REFUSED:
        return text_format("asked %s for %s, was refused, and probably took %s for an address",
                           memory_source_of(log->worker.plan.build), text_size(access->value).text,
                           refusal_of(log->worker.plan.build));
    default:
        return word_read(suspect, log);
    }
}

bool word_cause(cause_t *cause, const suspect_t *suspect, const log_t *log)
{
    if (suspect->kind == SUSPECT_NONE)
        return true;
    if (!locate_site(cause, log, suspect->site))
        return false;

    if (suspect->is_outermost && cause->stack.count > 1)
        cause->stack = (call_stack_t){{cause->stack.frames[cause->stack.count - 1]}, 1};

    char *deed = word_deed(suspect, log);

    cause->op = suspect->op;
    if (!deed || !cause->stack.count)
        return true;

    bool needs_hedge =
        suspect->kind == SUSPECT_BREACH && suspect->is_guess && !strstr(deed, "seems");

    cause->message = text_format("%s %s%s", describe_frame(&cause->stack.frames[0]).text,
                                 needs_hedge ? "probably " : "", deed);
    return true;
}
