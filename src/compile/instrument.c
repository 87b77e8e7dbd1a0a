/*
 * Puts the work meter's hooks into the compiler's assembly. The metered build is thus the code that
 * the clock would time, and a file can neither tell that it is counted nor ask not to be.
 *
 * A hook (src/worker/meter.c) sees each load, store, change of the stack pointer and computed jump
 * before it happens. The first hook of each block also charges for the block's instructions.
 * Control may arrive only at a landing, which is where a block starts, so no hook can be skipped.
 *
 * A C file can put any text into its assembly, through the name of a section or a symbol. So this
 * trusts no line, and fails on any that it does not understand.
 */
#include "compile/compile_private.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define UNCOUNTABLE ", which the work meter cannot count"

typedef enum {
    SECTION_CODE,
    SECTION_DATA,
    SECTION_CALLED,  /* a list of functions, such as the constructors */
    SECTION_UNLOADED /* such as the debugging data */
} section_kind_t;

typedef struct {
    char *name;
    section_kind_t kind;
} section_t;

typedef struct {
    char *text;
    char *label; /* that the line defines, or NULL */
    bool is_instruction, starts_function;
    section_kind_t section;
    instruction_t instruction;
} line_t;

typedef struct {
    unsigned bits;
    line_t *lines;
    size_t count;
    section_t *sections; /* as each was first declared, which is what the assembler goes by */
    size_t section_count;
    section_kind_t section;
    char *function; /* the last that was named */
    strings_t code_labels;
    strings_t mentioned; /* the names that a jump could be given */
    strings_t targets;   /* those that one is given */
} listing_t;

/* ---- Names ---- */

static bool is_name_part(char letter)
{
    return isalnum((unsigned char)letter) || (unsigned char)letter > 127 ||
           (letter && strchr("_.$", letter));
}

static size_t name_length(const char *text)
{
    size_t length = 0;

    while (is_name_part(text[length]))
        length++;
    return length;
}

static void note_names(strings_t *names, const char *text)
{
    while (*text) {
        text += *text == '$'; /* on x86, it marks a constant */

        size_t length = name_length(text);

        if (length && !isdigit((unsigned char)*text))
            strings_add(names, text_part(text, length));
        text += length ? length : *text != '\0';
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_names(strings_t *names)
{
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
}

static bool is_among(const strings_t *sorted, const char *name)
{
    return sorted->count &&
           bsearch(&name, sorted->items, sorted->count, sizeof name, compare_names) != NULL;
}

/* ---- Reading ---- */

static bool refuse_line(const listing_t *listing, const char *text)
{
    return fail("%s%sit has the assembly `%.60s`" UNCOUNTABLE,
                listing->function ? listing->function : "", listing->function ? "(): " : "", text);
}

/*
 * Cuts off the line's comment. Returns what is left outside its strings, or NULL if an assembler
 * might find a second statement in it, or go on with it on the next line.
 */
static char *without_strings(char *line)
{
    char *bare = text_copy(line), *end = bare;
    bool in_string = false;

    for (char *at = line; *at; at++) {
        if (!in_string && text_starts(at, PROCESSOR.comment)) {
            *at = '\0';
            break;
        }
        if (!in_string && strchr(";/\\'=", *at))
            return NULL;
        if (*at == '"')
            in_string = !in_string;
        if (!in_string)
            *end++ = *at;
        else if (*at == '\\' && at[1])
            at++;
    }
    *end = '\0';
    return in_string ? NULL : bare;
}

/* `words` are the section's name, and then any flags and type. */
static section_kind_t kind_of_section(const strings_t *words)
{
    const char *name = words->items[0];

    if (text_matches(name, ".text .text.* .gnu.linkonce.t.*"))
        return SECTION_CODE;
    if (text_matches(name, ".init_array* .fini_array* mm_constructors") ||
        (words->count > 2 && strstr(words->items[2], "_array")))
        return SECTION_CALLED;
    if (text_matches(name, ".data .data.* .bss .bss.* .rodata .rodata.*") ||
        (words->count > 1 && strchr(words->items[1], 'a')))
        return SECTION_DATA;
    return SECTION_UNLOADED;
}

static bool enter_section(listing_t *listing, const char *description)
{
    strings_t words = {0};

    strings_split(&words, description, ", \t\"");
    if (!words.count || strchr(description, '\\') || strstr(description, HOOK_PREFIX))
        return false;

    section_kind_t kind = kind_of_section(&words);

    /* The flags may be neither those of code, for data, nor a number, which could mean them. */
    if (words.count > 1 && *words.items[1] != '@' && *words.items[1] != '%' &&
        words.items[1][strspn(words.items[1], kind == SECTION_CODE ? "axGR" : "awMSGRTl")])
        return false;
    for (size_t i = 0; i < listing->section_count; i++) {
        if (text_equal(listing->sections[i].name, words.items[0])) {
            listing->section = listing->sections[i].kind;
            return true;
        }
    }

    /* A quoted name with a space in it is not the section that it seems to be. */
    if (*description == '"' && description[1 + strlen(words.items[0])] != '"')
        return false;
    if (kind == SECTION_CODE && words.count > 3 && !strchr(words.items[1], 'G'))
        return false; /* `unique` would make a second section of the name */
    listing->sections = grow(listing->sections, listing->section_count, sizeof(section_t));
    listing->sections[listing->section_count++] = (section_t){words.items[0], kind};
    listing->section = kind;
    return true;
}

#define DESCRIBING ".loc .cfi_* .file .ident .addrsig .addrsig_sym .arch .cpu .aeabi_*"
#define DECLARING ".globl .global .local .weak .hidden .protected .internal .size .comm .lcomm"
#define ALIGNING ".p2align .align .balign"
#define ADDRESSES ".quad .long .xword .word"
#define OTHER_DATA                                                                                 \
    ".byte .value .short .hword .[248]byte .[su]leb128 .string .ascii .asciz .base64 .zero .space"

/* `bare` is what follows the directive's name, less its strings. */
static bool read_directive(listing_t *listing, line_t *line, const char *name, const char *bare)
{
    bool holds_data = listing->section == SECTION_DATA || listing->section == SECTION_UNLOADED;
    strings_t words = {0};

    if (text_matches(name, DESCRIBING))
        return true;
    if (holds_data && text_matches(name, ".string .ascii .asciz .base64"))
        return true;
    if (text_equal(name, ".section"))
        return enter_section(listing, text_trim(line->text + strlen(name)));
    if (text_matches(name, ".text .data .bss"))
        return !*bare && enter_section(listing, name);
    if (strchr(bare, '"'))
        return false;
    if (holds_data && text_matches(name, ADDRESSES " " OTHER_DATA " " ALIGNING)) {
        if (listing->section == SECTION_DATA)
            note_names(&listing->mentioned, bare);
        return true;
    }
    if (text_matches(name, ALIGNING)) {
        line->text = text_copy(".p2align 2"); /* without the bytes that it may ask to fill with */
        return true;
    }
    note_names(&listing->mentioned, bare);
    strings_split(&words, bare, ", \t");
    if (text_equal(name, ".type") && words.count == 2) {
        if (text_ends(words.items[1], "function"))
            listing->function = words.items[0];
        return true;
    }
    if (text_matches(name, ".set .weakref") && words.count >= 2) {
        if (text_starts(words.items[0], ".L"))
            return true; /* it is no label of code, and so can be no target */
        strings_add(&listing->targets, words.items[1]);
        return words.count == 2 && *words.items[0] != '.';
    }
    if (listing->section == SECTION_CALLED && text_matches(name, ADDRESSES) && words.count == 1) {
        strings_add(&listing->targets, words.items[0]);
        return true;
    }
    return text_matches(name, DECLARING);
}

static bool read_label(listing_t *listing, line_t *line)
{
    line->label = text_part(line->text, strlen(line->text) - 1);
    line->starts_function = listing->function && text_equal(line->label, listing->function);
    if (listing->section == SECTION_CODE)
        strings_add(&listing->code_labels, line->label);

    /* Another file could jump to it, and where nothing is loaded it can have any address. */
    return listing->section != SECTION_UNLOADED || *line->label == '.' ||
           isdigit((unsigned char)*line->label);
}

static bool read_statement(listing_t *listing, line_t *line, char *bare)
{
    size_t length = name_length(bare);

    if (length && text_equal(bare + length, ":"))
        return read_label(listing, line);
    if (*bare == '.')
        return read_directive(listing, line, text_part(bare, length), text_trim(bare + length));
    if (listing->section != SECTION_CODE || strchr(bare, '"'))
        return false;
    line->is_instruction = true;
    if (!PROCESSOR.decode(bare, listing->bits, &line->instruction))
        return false;
    note_names(&listing->mentioned, bare + length);
    if (line->instruction.target)
        strings_add(&listing->targets, line->instruction.target);
    return true;
}

static bool read_line(listing_t *listing, char *whole)
{
    char *text = text_trim(whole);

    if (text_equal(text, "#APP") || text_equal(text, "//APP") ||
        (strchr("#/", *text) && strstr(text, "Start of file scope inline assembly")))
        return fail("it has inline assembly%s%s" UNCOUNTABLE, listing->function ? " in " : "",
                    listing->function ? listing->function : "");
    if (text_starts(text, "rep;"))
        text[strlen("rep")] = ' '; /* as clang writes a prefix */

    char *bare = without_strings(text);

    if (!bare || strstr(bare, HOOK_PREFIX))
        return refuse_line(listing, text);

    line_t line = {.text = text_trim(text)};

    if (!*line.text)
        return true;
    if (!read_statement(listing, &line, text_trim(bare)))
        return refuse_line(listing, text);
    line.section = listing->section;
    listing->lines = grow(listing->lines, listing->count, sizeof line);
    listing->lines[listing->count++] = line;
    return true;
}

/* A target is a label of code, or else a plain name that the linker will find. */
static bool targets_are_landings(const listing_t *listing)
{
    for (size_t i = 0; i < listing->targets.count; i++) {
        const char *name = listing->targets.items[i];
        bool is_plain = !name[name_length(name)] && !isdigit((unsigned char)*name);

        if (!is_plain || (*name == '.' && !is_among(&listing->code_labels, name)))
            return fail("it runs code at `%.60s`" UNCOUNTABLE, name);
    }
    return true;
}

/* ---- Writing ---- */

static bool is_landing(const listing_t *listing, const line_t *line)
{
    return line->label && line->section == SECTION_CODE &&
           is_among(&listing->mentioned, line->label);
}

static bool may_change_section(const line_t *line)
{
    return text_starts(line->text, ".section") || text_equal(line->text, ".text") ||
           line->section != SECTION_CODE;
}

typedef struct {
    unsigned ticks;
    bool has_hook;
} block_cost_t;

/* Of the block whose first instruction is on that line. */
static block_cost_t block_at(const listing_t *listing, const line_t *line)
{
    block_cost_t block = {0};

    for (; line < listing->lines + listing->count; line++) {
        if (is_landing(listing, line) || may_change_section(line))
            break;
        block.ticks += line->instruction.ticks;
        if (line->instruction.hook_count)
            block.has_hook = true;
        if (line->instruction.ends_block)
            break;
    }
    return block;
}

static void write_instruction(const listing_t *listing, const line_t *line, bool starts_block,
                              bool starts_function, unsigned *owed, FILE *stream)
{
    const instruction_t *instruction = &line->instruction;

    if (starts_block) {
        block_cost_t block = block_at(listing, line);
        hook_t hook = {.kind = starts_function ? HOOK_ENTER : HOOK_BLOCK};

        *owed = block.ticks;
        if (starts_function || !block.has_hook) {
            PROCESSOR.write_hook(&hook, *owed, listing->bits, stream);
            *owed = 0;
        }
    }
    for (size_t i = 0; i < instruction->hook_count; i++) {
        PROCESSOR.write_hook(&instruction->hooks[i], *owed, listing->bits, stream);
        *owed = 0;
    }
    fprintf(stream, "\t%s\n", instruction->replacement ? instruction->replacement : line->text);
}

static void write_listing(const listing_t *listing, FILE *stream)
{
    bool starts_block = true, starts_function = false, has_pushed = false;
    strings_t landings = {0};
    unsigned owed = 0;

    for (const line_t *line = listing->lines; line < listing->lines + listing->count; line++) {
        if (line->is_instruction) {
            /* The stack pointer has just been checked, and pushes cannot step over a guard page. */
            if (line->instruction.only_pushes && has_pushed && !starts_block)
                fprintf(stream, "\t%s\n", line->text);
            else
                write_instruction(listing, line, starts_block, starts_function, &owed, stream);
            has_pushed = line->instruction.only_pushes;
            starts_block = line->instruction.ends_block;
            starts_function = false;
        } else {
            fprintf(stream, "%s\n", line->text);
        }
        if (line->instruction.is_call) {
            strings_addf(&landings, ".L" HOOK_PREFIX "%zu", landings.count);
            fprintf(stream, "%s:\n", landings.items[landings.count - 1]);
        }
        if (is_landing(listing, line))
            strings_add(&landings, line->label);
        if (is_landing(listing, line) || may_change_section(line))
            starts_block = true;
        if (line->starts_function && line->section == SECTION_CODE)
            starts_function = true;
    }

    /* Control must not run off the end of a section, into whatever the linker puts next. */
    for (size_t i = 0; i < listing->section_count; i++)
        if (listing->sections[i].kind == SECTION_CODE)
            fprintf(stream, ".section %s\n\t%s\n", listing->sections[i].name, PROCESSOR.trap);
    write_landings(&landings, stream);
}

void write_landings(const strings_t *labels, FILE *stream)
{
    fputs(".section " HOOK_PREFIX "landings, \"a\"\n.p2align 2\n", stream);
    fprintf(stream, LANDINGS_SYMBOL ":\n.size " LANDINGS_SYMBOL ", %zu\n", 4 * labels->count);
    for (size_t i = 0; i < labels->count; i++)
        fprintf(stream, ".4byte %s\n", labels->items[i]);
}

char *instrument(const char *assembly, unsigned bits)
{
    listing_t listing = {.bits = bits};
    char *text;

    enter_section(&listing, ".text");
    while (*assembly)
        if (!read_line(&listing, text_next_line(&assembly)))
            return NULL;
    sort_names(&listing.code_labels);
    sort_names(&listing.mentioned);
    if (!targets_are_landings(&listing))
        return NULL;

    FILE *stream = text_stream(&text);

    write_listing(&listing, stream);
    fclose(stream);
    return text;
}
