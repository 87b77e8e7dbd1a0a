/*
 * Causes, leads and warnings in words, and the story of one failure. Each sentence says only what
 * the log shows, so the same one serves a cause and a lead.
 */
#include "report/report_private.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

static const char *describe_spot(spot_t spot)
{
    if (spot.is_in_heap)
        return text_format("heap%c0x%" PRIx64, spot.offset < 0 ? '-' : '+',
                           (uint64_t)llabs(spot.offset));
    if (spot.variable && spot.offset)
        return text_format("%s+0x%" PRIx64, spot.variable, (uint64_t)spot.offset);
    if (spot.variable)
        return spot.variable;
    return spot.address ? text_format("0x%" PRIx64, spot.address) : "0";
}

static const char *describe_bytes(uint64_t bytes)
{
    return text_format("%s byte%s", text_count(bytes).text, bytes == 1 ? "" : "s");
}

/* ---- One sentence for each kind ---- */

/* The names that the sentences use. */
typedef struct {
    const char *word, *block, *other, *bytes, *wanted;
    const char *line; /* the other one; NULL if there is none */
    const char *init, *source, *refusal;
} terms_t;

static terms_t terms_of(const cause_t *cause, const build_t *build)
{
    terms_t terms = {describe_spot(cause->word),        describe_spot(cause->block),
                     describe_spot(cause->other),       describe_bytes(cause->bytes),
                     describe_bytes(cause->wanted),     .init = name_in_file(build, "mm_init"),
                     .source = memory_source_of(build), .refusal = refusal_of(build)};

    if (cause->other_line.file)
        terms.line = text_copy(describe_frame(&cause->other_line).text);
    return terms;
}

/* For a breach that is blamed on the load of a link. NULL if it has no sentence of its own. */
static char *word_unlinking(breach_kind_t breach, const terms_t *the)
{
    switch (breach) {
    case BREACH_LISTED:
        return text_format("began to take the block at %s off its list, but the list still has it",
                           the->block);
    case BREACH_MIDDLE:
        return text_format("began to take the block at %s off its list, but %s still points to it",
                           the->other, the->word);
    case BREACH_BACK_LINK:
        return text_format(
            "began to take the block at %s off its list, but the one at %s still links to it",
            the->other, the->block);
    case BREACH_LOST:
        return text_format(
            "had the free block at %s in hand, which then was neither used, merged nor on a list",
            the->block);
    default:
        return NULL;
    }
}

static char *word_breach(breach_kind_t breach, const terms_t *the)
{
    const char *block = the->block, *other = the->other;

    switch (breach) {
    case BREACH_UNMERGED:
        return text_format("began to merge the free blocks at %s and %s, but they end up apart",
                           block, other);
    case BREACH_UNCOVERED:
        return text_format("got the bytes at %s from %s, and made no block of them", block,
                           the->source);
    case BREACH_NO_TILING:
        return text_format(
            "left the block at %s with a size that does not lead to the live block at %s", block,
            other);
    case BREACH_TOO_SMALL:
        return text_format("left the block at %s too small for its payload: it has room for %s",
                           block, the->wanted);
    case BREACH_NO_HEADER:
        return text_format(
            "left the block at %s with a size that leads to %s, where no block starts", block,
            other);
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
    case BREACH_NEIGHBOUR:
        return text_format("left the block at %s with a header that is wrong about its neighbour, "
                           "at %s",
                           block, other);
    case BREACH_LISTED:
        return text_format("left the block at %s in use, but it is still on a free list", block);
    case BREACH_MIDDLE:
        return text_format("left %s pointing to %s, which is in the middle of the block at %s",
                           the->word, other, block);
    case BREACH_WILD_LINK:
        return text_format("left the free block at %s with a link that was not set to any block",
                           block);
    case BREACH_BACK_LINK:
        return text_format(
            "left the free block at %s linked to the one at %s, which does not link back", block,
            other);
    case BREACH_SELF_LINK:
        return text_format("left the free block at %s linked to itself, as listing it twice would",
                           block);
    case BREACH_TWO_LISTS:
        return text_format("left the free block at %s on two lists", block);
    case BREACH_LOST:
        return text_format("left the block at %s free, but on no free list", block);
    }
    abort();
}

static char *word_broken_rule(const cause_t *cause, const terms_t *the)
{
    char *text = cause->deed == ACCESS_LOAD ? word_unlinking(cause->breach, the) : NULL;

    if (text)
        return text;
    if (cause->deed >= ACCESS_MOVE)
        return text_format("copied %s, and so %s", the->bytes, word_breach(cause->breach, the));
    return word_breach(cause->breach, the);
}

/* The line is the reader itself, or else the one that left the word out. */
static char *word_misread(const cause_t *cause, const terms_t *the)
{
    const char *fault =
        cause->kind == CAUSE_PAYLOAD ? "holds the program's data" : "nothing has written";

    if (!the->line)
        return text_format("read %s, which %s", the->word, fault);
    if (cause->deed == ACCESS_GROW)
        return text_format("got %s from %s, and did not set it before %s read it", the->word,
                           the->source, the->line);
    return text_format(
        "was the last to write beside %s, and did not set that word, which %s; %s read it",
        the->word, fault, the->line);
}

static char *word_wrong_word(const cause_t *cause, const terms_t *the)
{
    switch (cause->kind) {
    case CAUSE_BREACH:
        return word_broken_rule(cause, the);
    case CAUSE_UNLISTED:
        if (!the->line)
            return text_format("read a link of the free block at %s, which was never put on a list",
                               the->block);
        return text_format("left the block at %s free, and did not list it: its links were not set "
                           "when %s read one",
                           the->block, the->line);
    case CAUSE_STALE_GLOBAL:
        if (!the->line)
            return text_format("read %s, which %s does not reset", the->word, the->init);
        return text_format("does not reset %s, so %s read its value from the replay before",
                           the->word, the->line);
    case CAUSE_UNSET_GLOBAL:
        return text_format(
            "does not set %s, which was still NULL when it was used, just before the crash",
            the->word);
    case CAUSE_FREE_FENCE:
        return text_format(
            "wrote a tag that says \"free\" at %s, which is at an end of the heap; %s read it",
            the->word, the->line);
    case CAUSE_NO_ADDRESS:
        return text_format("wrote %s to %s, which %s then took for an address", the->other,
                           the->word, the->line);
    case CAUSE_WIDE_LINK:
        return text_format("made a block of %s at %s, which is too small for the two pointers of 8 "
                           "bytes that are put in it when it is free",
                           the->bytes, the->block);
    default:
        return word_misread(cause, the);
    }
}

static char *word_copy(const cause_t *cause, const terms_t *the)
{
    char *text = text_format("copied %s from %s to %s", the->bytes, the->other, the->block);

    if (cause->kind == CAUSE_LONG_COPY)
        text_append(&text, ", though the old block was asked to hold only %s", the->wanted);
    else if (cause->kind == CAUSE_SPOILT_COPY)
        text_append(&text, ", but %s wrote over that data", the->line);
    else if (cause->bytes < cause->wanted)
        text_append(&text, ", though %s had to be kept", the->wanted);
    else
        text_append(&text, ", which is not from the old payload to the new one");
    return text;
}

/* What the line did, as the rest of a sentence. */
static char *word_deed(const cause_t *cause, const terms_t *the)
{
    switch (cause->kind) {
    case CAUSE_UNTAKEN:
        return text_format("returned the block at %s, and wrote nothing that marks it as taken",
                           the->block);
    case CAUSE_TAKEN:
        return text_format(
            "looked at the block at %s, which is in use, and it was then taken again", the->block);
    case CAUSE_UNFIT:
        if (cause->deed == ACCESS_GROW)
            return text_format("grew the heap by too little: a block of %s, at %s, was then taken "
                               "for a request of %s",
                               the->bytes, the->block, the->wanted);
        return text_format(
            "looked at the block of %s at %s, and it was then taken for a request of %s",
            the->bytes, the->block, the->wanted);
    case CAUSE_GAVE_UP:
        return text_format("got this far, and then returned NULL%s",
                           the->source ? ", though the heap could have grown" : "");
    case CAUSE_REFUSED:
        return text_format("asked %s for %s, was refused, and the call went on with %s",
                           the->source, the->bytes, the->refusal);
    case CAUSE_STRAY:
        return text_format("wrote at %s, past the end of the heap", the->block);
    case CAUSE_UNROUNDED:
        if (!cause->other.address)
            return text_format("made room for the first payload %s into the heap, which is no "
                               "multiple of %" PRIu64,
                               the->bytes, cause->wanted);
        return text_format("used a size that is not rounded up to a multiple of %" PRIu64
                           ", so the payloads at %s and %s are %s apart",
                           cause->wanted, the->other, the->block, the->bytes);
    case CAUSE_OFF_PAYLOAD:
        return text_format("returned %s, though the payload that it was given is at %s", the->block,
                           the->other);
    case CAUSE_NO_COPY:
        return text_copy(
            "returned a block without all of its data, and called neither memcpy nor memmove");
    case CAUSE_WRONG_COPY:
    case CAUSE_LONG_COPY:
    case CAUSE_SPOILT_COPY:
        return word_copy(cause, the);
    case CAUSE_OVERLAPPING_COPY:
        return text_format("gave memcpy ranges that overlap, at %s; %s", the->block,
                           cause->wanted
                               ? "it copies the new size, which is more than the old block holds"
                               : "use memmove");
    case CAUSE_CYCLE:
        return text_format("keeps reading %s, in a loop that does not end", the->word);
    case CAUSE_WALK:
        return text_format(
            "wrote %s, and after that call mm_walk no longer shows room for the live payload at %s",
            the->word, the->block);
    default:
        return word_wrong_word(cause, the);
    }
}

char *describe_cause(const cause_t *cause, const build_t *build)
{
    assert(cause->kind && cause->stack.count);

    terms_t terms = terms_of(cause, build);
    char *text =
        text_format("%s %s", describe_frame(cause->stack.frames).text, word_deed(cause, &terms));

    if (cause->cut_to)
        text_append(&text, " (with the trace cut down to %zu op%s)", cause->cut_to,
                    cause->cut_to == 1 ? "" : "s");
    return text;
}

/* ---- Warnings ---- */

const char *warning_name(warning_kind_t kind)
{
    static const char *const names[] = {[WARNING_UNWRITTEN_READ] = "unwritten-read",
                                        [WARNING_OVERLAPPING_MEMCPY] = "overlapping-memcpy",
                                        [WARNING_NEEDS_32_BITS] = "needs-32-bits",
                                        [WARNING_OUTSIDE_HEAP] = "outside-heap"};

    return names[kind];
}

char *describe_warning(const warning_t *warning, const build_t *build)
{
    const cause_t *cause = &warning->cause;
    char *text = NULL;

    if (warning->kind == WARNING_NEEDS_32_BITS)
        text_append(&text, "with --bits 64 it fails: ");
    if (warning->kind == WARNING_OUTSIDE_HEAP)
        text_append(&text, "with --bounds strict it fails: ");
    text_append(&text, "%s", cause->kind ? describe_cause(cause, build) : warning->symptom);
    if (!cause->kind && cause->stack.count)
        text_append(&text, ", at %s", describe_line(cause->stack.frames).text);
    return text;
}

void report_warnings(const result_t *result, FILE *stream)
{
    strings_t shown = {0};

    for (const job_result_t *job = result->jobs; job < result->jobs + result->count; job++) {
        for (size_t i = 0; i < job->warning_count; i++) {
            const cause_t *cause = &job->warnings[i].cause;
            const char *message = describe_warning(&job->warnings[i], &result->build),
                       *mark = message;

            if (cause->stack.count)
                mark = text_copy(describe_line(cause->stack.frames).text);
            if (strings_contain(&shown, mark))
                continue;
            strings_add(&shown, mark);
            if (cause->op >= IN_INIT)
                report_line(stream, BOLD, "Warning: %s.", message);
            else
                report_line(stream, BOLD, "Warning: %s (%s, op %zu).", message, job->job.name,
                            cause->op + 1);
        }
    }
}

/* ---- The story ---- */

enum { OPS_SHOWN = 16, OPS_AROUND = 4 };

/* Of a long trace, only the ops up to the cause and up to the failure. */
static bool is_shown(const story_t *story, size_t op)
{
    size_t count = story->trace.op_count;

    if (count <= OPS_SHOWN || count - op <= OPS_AROUND)
        return true;
    return story->cause.kind && story->cause.op - op < OPS_AROUND;
}

static const char *remark_on(const story_t *story, size_t op)
{
    if (story->cause.kind && op == story->cause.op)
        return "<- the cause";
    return op == story->failing_op ? text_format("<- %s", verdict_name(story->verdict)) : "";
}

static void print_op(const story_t *story, size_t op, FILE *stream)
{
    spot_t returned = story->returned[op];
    char *line = text_format("%-12s %-13s%s", describe_op(&story->trace, op).text,
                             returned.address ? describe_spot(returned) : "", remark_on(story, op));

    report_line(stream, PLAIN, "%5zu  %s", op + 1, text_trim(line));
}

static void print_ops(const story_t *story, FILE *stream)
{
    size_t count = story->trace.op_count;
    const char *twice = story->passes > 1 ? ", on their second replay" : "";

    if (story->failing_op == IN_INIT && story->passes == 1)
        return;
    if (count > OPS_SHOWN)
        report_line(stream, PLAIN, "It takes %s ops%s, among them these:\n", text_count(count).text,
                    twice);
    else if (count == 1)
        report_line(stream, PLAIN, "One op is enough%s:\n", *twice ? ", on its second replay" : "");
    else
        report_line(stream, PLAIN, "These %zu ops are enough%s:\n", count, twice);
    for (size_t op = 0; op < count; op++) {

        if (!is_shown(story, op) && (op == 0 || is_shown(story, op - 1)))
            fputs("    ...\n", stream);
        if (is_shown(story, op))
            print_op(story, op, stream);
    }
}

/* Shows a word as what it is taken for: a size, as it is stored, and flags; or an address. */
static const char *word_value(const witness_t *witness, const format_t *format)
{
    uint32_t tag = (uint32_t)witness->value;

    if (witness->role != AS_HEADER && witness->role != AS_FOOTER)
        return describe_spot(witness->target);

    char *text = text_format("%" PRIu32, (tag & format->mask) >> format->right);

    if (format->use_mask && format->use_at == format->size_at)
        text_append(&text, (tag & format->use_mask) == format->in_use ? ", in use" : ", free");
    if (format->below_mask && witness->role == AS_HEADER)
        text_append(&text, (tag & format->below_mask) == format->below_in_use
                               ? ", after one in use"
                               : ", after a free one");
    return text;
}

static const char *word_author(const witness_t *witness)
{
    if (witness->author == BY_PROGRAM)
        return "payload, written by the program";
    if (witness->author == BY_NOBODY)
        return witness->spot.variable ? "its first value" : "never written";

    char *text =
        text_format("written by %s",
                    witness->line.file ? describe_frame(&witness->line).text : "the allocator");

    if (witness->op != IN_INIT)
        text_append(&text, ", op %zu", witness->op + 1);
    return text;
}

static void print_witnesses(const story_t *story, FILE *stream)
{
    static const char *const roles[] = {
        [AS_WORD] = "word", [AS_HEADER] = "header", [AS_FOOTER] = "footer",
        [AS_LINK] = "link", [AS_HEAD] = "head",     [AS_GLOBAL] = "global"};

    for (size_t i = 0; i < story->witness_count; i++) {
        const witness_t *it = &story->witnesses[i];
        bool has_value = it->author == BY_ALLOCATOR || it->spot.variable;

        report_line(stream, PLAIN, "    %-12s %-7s %-13s %s", describe_spot(it->spot),
                    roles[it->role], has_value ? word_value(it, &story->assumed) : "",
                    word_author(it));
    }
}

static void print_line_to_blame(const char *label, const cause_t *cause, const build_t *build,
                                FILE *stream)
{
    report_line(stream, PLAIN, "  %s%.300s.", label, describe_cause(cause, build));
    for (size_t i = 1; i < cause->stack.count; i++)
        report_line(stream, PLAIN, "    from %s", describe_frame(&cause->stack.frames[i]).text);
}

static const char *word_trial(const story_t *story)
{
    if (story->trial == TRIAL_SMALLER_PAYLOAD)
        return text_format("only %s of that payload used", describe_bytes(story->trial_bytes));
    if (story->trial == TRIAL_SHORTER_COPY)
        return text_format("that copy cut to %s", describe_bytes(story->trial_bytes));

    char *text =
        text_format("%s set to %s just before it is read", describe_spot(story->mended.spot),
                    word_value(&story->mended, &story->assumed));

    if (story->more_mended)
        text_append(&text, ", and %zu more of that function's words mended", story->more_mended);
    return text;
}

static void print_cause(const story_t *story, const build_t *build, FILE *stream)
{
    fputc('\n', stream);
    print_line_to_blame("The cause: ", &story->cause, build, stream);
    if (story->witness_count)
        fputc('\n', stream);
    print_witnesses(story, stream);
    if (story->trial)
        report_line(stream, PLAIN, "\n  The proof: with %s, the failure goes away.",
                    word_trial(story));
}

static void print_leads(const story_t *story, const build_t *build, FILE *stream)
{
    fprintf(stream, "\n  No cause was confirmed.%s\n",
            story->leads[0].kind ? " Places to look:" : "");
    for (size_t i = 0; i < MOST_LEADS && story->leads[i].kind; i++)
        print_line_to_blame("- ", &story->leads[i], build, stream);
    if (story->witness_count)
        fputs("\n  The last words that the failing call read:\n", stream);
    print_witnesses(story, stream);
}

void report_story(const story_t *story, const build_t *build, FILE *stream)
{
    print_ops(story, stream);
    if (story->cause.kind)
        print_cause(story, build, stream);
    else
        print_leads(story, build, stream);
    report_line(stream, PLAIN, "\n  %s%s", describe_layout(&story->format, &story->links),
                story->used_walk ? " mm_walk stood in for it." : "");
}
