/* Shows a word as what it is taken for: a size and a flag, or an address. */
#include "diagnose/witnesses.h"

#include <inttypes.h>

#include "base/memory.h"
#include "diagnose/places.h"
#include "judge/describe.h"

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

    char *line = line_of(log, writer - FIRST_ACCESS, allocator);

    return calls ? text_format("written by %s, op %zu", line, calls)
                 : text_format("written by %s", line);
}

void word_witnesses(char **text, const suspect_t *suspect, const log_t *log, const format_t *format,
                    const links_t *links, const allocator_t *allocator)
{
    for (size_t i = 0; i < MOST_WORDS && suspect->witnesses[i].word.role; i++) {
        const witness_t *it = &suspect->witnesses[i];
        char *name = name_of(log, it->word.address), *value = word_value(it, log, format, links);
        char *writer = word_writer(it->writer, log, allocator);

        text_append(text, "    %-12s %-7s %-13s %s\n", name, it->word.role, value, writer);
    }
}
