/* The ways in which a file could get round the audit by its sections. */
#include "compile/compile_private.h"

#include <assert.h>
#include <elf.h>
#include <string.h>

/*
 * The loader runs code for several kinds of section and symbol, so only the ordinary kinds pass.
 * This reads the object itself: a name with a space or a newline could forge the lines of a tool.
 */

#define ORDINARY_SECTIONS                                                                          \
    ".text .text.* .data .data.* .bss .bss.* .rodata .rodata.* .tdata .tdata.* .tbss .tbss.* "     \
    ".[ls]data* .[ls]bss* .[ls]rodata* .eh_frame .sframe .gcc_except_table* .init_array "          \
    ".fini_array* .note* .comment .debug* .zdebug* .group .symtab .strtab .shstrtab "              \
    ".llvm_addrsig .gnu.linkonce.t.* .gnu.build.attributes* .*.attributes .GCC.command.line"

/* The two that the audit carries, as objcopy has named them, and the lists of functions. */
#define WRITABLE_SECTIONS "mm_data mm_bss mm_constructors .init_array* .fini_array*"

/* Of `attach` in src/worker/main.c. Constructors with lower numbers run first. */
enum { WORKER_PRIORITY = 101, LAST_PRIORITY = 65535 };

typedef struct {
    const char *bytes;
    size_t size;
    bool wide; /* ELF64 */
} object_t;

/* Copies a part of the object. What lies beyond its end reads as zero. */
static void read_at(const object_t *object, uint64_t offset, void *part, size_t size)
{
    memset(part, 0, size);
    if (offset <= object->size && size <= object->size - offset)
        memcpy(part, object->bytes + offset, size);
}

/* These three give the fields that we need, in the 64-bit form whatever the object's. */
static Elf64_Ehdr header_of(const object_t *object)
{
    Elf64_Ehdr wide;
    Elf32_Ehdr narrow;

    read_at(object, 0, &wide, sizeof wide);
    if (object->wide)
        return wide;
    read_at(object, 0, &narrow, sizeof narrow);
    return (Elf64_Ehdr){
        .e_shoff = narrow.e_shoff, .e_shnum = narrow.e_shnum, .e_shstrndx = narrow.e_shstrndx};
}

static Elf64_Shdr section_at(const object_t *object, size_t index)
{
    uint64_t table = header_of(object).e_shoff;
    Elf64_Shdr wide;
    Elf32_Shdr narrow;

    read_at(object, table + index * sizeof wide, &wide, sizeof wide);
    if (object->wide)
        return wide;
    read_at(object, table + index * sizeof narrow, &narrow, sizeof narrow);
    return (Elf64_Shdr){.sh_name = narrow.sh_name,
                        .sh_type = narrow.sh_type,
                        .sh_flags = narrow.sh_flags,
                        .sh_offset = narrow.sh_offset,
                        .sh_size = narrow.sh_size,
                        .sh_link = narrow.sh_link,
                        .sh_info = narrow.sh_info};
}

static Elf64_Sym symbol_at(const object_t *object, uint64_t offset)
{
    Elf64_Sym wide;
    Elf32_Sym narrow;

    read_at(object, offset, &wide, sizeof wide);
    if (object->wide)
        return wide;
    read_at(object, offset, &narrow, sizeof narrow);
    return (Elf64_Sym){.st_name = narrow.st_name, .st_info = narrow.st_info};
}

/* A name in the string table that is section number `table`. */
static const char *name_at(const object_t *object, size_t table, uint32_t offset)
{
    uint64_t start = section_at(object, table).sh_offset + offset;

    return start < object->size ? object->bytes + start : "";
}

static bool is_ordinary(const Elf64_Shdr *section, const char *name)
{
    uint64_t priority;

    if (section->sh_flags & SHF_WRITE && section->sh_flags & SHF_EXECINSTR)
        return false; /* it would hold globals, and be counted as code */
    if (name[0] != '.')
        return true;               /* the program's own, which means nothing to the loader */
    if (text_starts(name, ".rel")) /* those of another section, and no table for the loader */
        return (section->sh_type == SHT_REL || section->sh_type == SHT_RELA) && section->sh_info;
    if (!text_starts(name, ".init_array."))
        return text_matches(name, ORDINARY_SECTIONS);
    if (!text_to_number(name + strlen(".init_array."), &priority))
        return false;
    return priority > WORKER_PRIORITY && priority <= LAST_PRIORITY;
}

static bool symbols_are_ordinary(const object_t *object, const Elf64_Shdr *table)
{
    size_t step = object->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);

    for (uint64_t at = 0; at < table->sh_size && at < object->size; at += step) {
        Elf64_Sym symbol = symbol_at(object, table->sh_offset + at);
        const char *name = name_at(object, table->sh_link, symbol.st_name);

        if (ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
            return fail("%.100s is an ifunc, whose code would run before the driver's", name);
        if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE)
            return fail("%.100s is a GNU unique symbol, which an allocator may not have", name);
    }
    return true;
}

/* The object that these bytes hold. The NUL after them ends any name that runs off the end. */
static object_t object_in(const char *bytes, size_t size)
{
    assert(bytes[size] == '\0');
    return (object_t){bytes, size, size > EI_CLASS && bytes[EI_CLASS] == ELFCLASS64};
}

bool nothing_runs_early(const char *bytes, size_t size)
{
    object_t object = object_in(bytes, size);
    Elf64_Ehdr header = header_of(&object);

    if (header.e_shnum == 0) /* ELF keeps a count of 65,280 or more elsewhere */
        return fail("it has too many sections");
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = section_at(&object, i);
        const char *name = name_at(&object, header.e_shstrndx, section.sh_name);

        if (!is_ordinary(&section, name))
            return fail("it has the section %.100s; an allocator may have only ordinary code and "
                        "data, and constructors with a priority above %d",
                        name, WORKER_PRIORITY);
        if (section.sh_type == SHT_SYMTAB && !symbols_are_ordinary(&object, &section))
            return false;
    }
    return true;
}

bool globals_are_ordinary(const char *bytes, size_t size, bool has_array)
{
    object_t object = object_in(bytes, size);
    Elf64_Ehdr header = header_of(&object);

    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = section_at(&object, i);
        const char *name = name_at(&object, header.e_shstrndx, section.sh_name);

        if (has_array && text_equal(name, ARRAY_SECTION))
            continue;
        if (section.sh_flags & SHF_WRITE && !text_matches(name, WRITABLE_SECTIONS))
            return fail("it has the writable section %.100s; an allocator's globals must be in "
                        ".data and .bss",
                        name);
    }
    return true;
}
