/* What the work meter knows of each processor: its instructions, and how to call a hook. */
#include "compile/compile_private.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "shared/shared.h"

/* ---- What they share ---- */

/* No instruction stores more than this, in one piece. */
enum { WIDEST = 64 };

static const char *const HOOK_NAMES[HOOK_COUNT] = {
    [HOOK_BLOCK] = "block",      [HOOK_LOAD] = "load",     [HOOK_STORE] = "store",
    [HOOK_READ] = "read",        [HOOK_FILL] = "fill",     [HOOK_STACK] = "stack",
    [HOOK_JUMP] = "jump",        [HOOK_ENTER] = "enter",   [HOOK_RETURN] = "return",
    [HOOK_TOLL] = "toll",        [HOOK_SOURCE] = "source", [HOOK_RESULT] = "result",
    [HOOK_STREAM] = "stream",    [HOOK_FORMAT] = "format", [HOOK_MUTEX] = "mutex",
    [HOOK_CALLBACK] = "callback"};

#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)

static void add_hook(instruction_t *instruction, hook_kind_t kind, char *fetch, unsigned width)
{
    assert(instruction->hook_count < COUNT(instruction->hooks));
    instruction->hooks[instruction->hook_count++] = (hook_t){kind, fetch, width};
}

/* Splits at the commas that are outside brackets. */
static strings_t operands_of(const char *text)
{
    strings_t operands = {0};
    const char *start = text;
    int depth = 0;

    for (const char *at = text; *text && start <= at; at++) {
        depth += *at && strchr("([{", *at);
        depth -= *at && strchr(")]}", *at);
        if (*at && (*at != ',' || depth > 0))
            continue;
        strings_add(&operands, text_trim(text_part(start, (size_t)(at - start))));
        if (!*at)
            break;
        start = at + 1;
    }
    return operands;
}

/* Returns the first word, and moves *text to the next. */
static char *take_word(const char **text)
{
    char *word = text_part(*text, strcspn(*text, " \t"));

    *text += strlen(word);
    *text += strspn(*text, " \t");
    return word;
}

static bool is_mnemonic(const char *word)
{
    return *word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789.")];
}

#endif

#if defined(__x86_64__) || defined(__i386__)

/* ---- x86 ---- */

/* The ordinary instructions, less those of them that reach memory or state that no hook sees. */
#define KNOWN                                                                                      \
    "mov* cmp* j* lea* add* sub* test* and* or* xor* s[aeh]* call* ret* p* cmov* i[dm]* inc* "     \
    "dec* n[eo][gpt]* adc* sbb* r[oc]* mul* div* b[elstz]* [lt]zcnt* c[bdlqvw]* xchg* xadd* ud2 "  \
    "endbr* f* v* k* *comis? sqrt* rsqrt* min* max* unpck* h[as]* stos* crc32* [lms]fence "        \
    "extractps insertps"
#define HIDDEN                                                                                     \
    "addr* fs popf* popa* pusha* movdir* *save* *rstor* *maskmov* *gather* *scatter* vm[clprwx]* " \
    "vmfunc clzero notrack callw jmpw ret[fw]* leavew pushw popw"

/* These only read their last operand. */
#define READING                                                                                    \
    "cmp cmp[bwlq] test* bt bt[wlq] push* mul* imul* div* idiv* prefetch* fld* fild* fadd* fsub* " \
    "fmul* fdiv* fcom* fiadd* fisub* fimul* fidiv* ficom*"

#define STACK_POINTER "%rsp %esp %sp %spl"

#define NEAR_STACK_POINTER "(%[re]sp) [0-9](%[re]sp) [0-9][0-9](%[re]sp)"

/* The name of a register of the word's size is "%%%cax", with this letter. */
static char size_letter(unsigned bits)
{
    return bits == 64 ? 'r' : 'e';
}

static bool is_memory(const char *operand)
{
    return *operand != '$' && *operand != '{' && (*operand != '%' || strchr(operand, ':'));
}

static unsigned ticks_of(const char *name)
{
    if (strstr(name, "div") || strstr(name, "sqrt"))
        return TICKS_OF_DIVISION;
    if (text_matches(name, "fsin* fcos fp[at]* fprem* fyl2x* f2xm1 fscale"))
        return 4 * TICKS_OF_DIVISION;
    return TICKS_OF_INSTRUCTION;
}

/* movs, stos and cmps work on as many items as %rcx says, if they have a prefix. */
static bool decode_string(const char *name, bool repeats, const char *operands, unsigned bits,
                          instruction_t *instruction)
{
    const char *sizes = "bwlq", *size = strchr(sizes, name[strlen("movs")]);
    unsigned width = 1U << (size - sizes);
    char r = size_letter(bits);
    char *count = repeats ? text_format("%%%ccx", r) : text_copy("$1");
    char *start = text_format("mov%c %s, " HOOK_PREFIX "count", bits == 64 ? 'q' : 'l', count);

    if (!text_starts(name, "stos"))
        add_hook(instruction, HOOK_READ, text_format("%s\n\tmov %%%csi, %%%cax", start, r, r),
                 width);
    add_hook(instruction, text_starts(name, "cmps") ? HOOK_READ : HOOK_FILL,
             text_format("%s\n\tmov %%%cdi, %%%cax", start, r, r), width);
    instruction->ticks = repeats ? 2 * TICKS_OF_DIVISION : 2 * TICKS_OF_INSTRUCTION;
    return !*operands || (strstr(operands, text_format("%%es:(%%%cdi)", r)) &&
                          !text_matches(operands, "*%[fg]s* *sp*"));
}

/* A computed jump goes by way of the hook's copy, as the hook's own pushes may hit the original. */
static bool decode_jump(const char *name, const strings_t *operands, unsigned bits,
                        instruction_t *instruction)
{
    char r = size_letter(bits);

    instruction->ends_block = true;
    instruction->is_call = text_starts(name, "call");
    if (text_starts(name, "ret")) {
        add_hook(instruction, HOOK_RETURN, text_format("mov (%%%csp), %%%cax", r, r),
                 (unsigned)operands->count);
        return true;
    }
    if (operands->count != 1)
        return false;

    char *target = operands->items[0];

    if (*target != '*') {
        instruction->target = text_part(target, strlen(target) - 4 * text_ends(target, "@PLT"));
        return true;
    }
    add_hook(instruction, HOOK_JUMP, text_format("mov %s, %%%cax", target + 1, r), 0);
    instruction->replacement = text_format("%s *" HOOK_PREFIX "value", name);
    return true;
}

static bool decode_access(const char *name, const char *operand, bool is_last, unsigned bits,
                          instruction_t *instruction)
{
    bool writes = text_starts(name, "xchg") || (is_last && !text_matches(name, READING));
    char *address = text_part(operand, strcspn(operand, "{")); /* less any mask */

    if (text_matches(operand, "%fs:40 %gs:20"))
        return !writes; /* the stack protector's canary */
    if (strchr(operand, ':') || text_starts(name, "movabs") || instruction->hook_count)
        return false;
    if (!writes && text_matches(operand, NEAR_STACK_POINTER))
        return true; /* that is neither the heap nor the trace */
    add_hook(instruction, writes ? HOOK_STORE : HOOK_LOAD,
             text_format("lea %s, %%%cax", address, size_letter(bits)),
             text_equal(name, "movl") ? 4 : WIDEST);
    return true;
}

/* The instruction runs, and is undone for as long as the hook takes to look at the result. */
static void decode_stack_change(const char *text, unsigned bits, instruction_t *instruction)
{
    char r = size_letter(bits);

    add_hook(instruction, HOOK_STACK,
             text_format("mov %%%csp, " HOOK_PREFIX "count\n\t%s\n\t"
                         "mov %%%cax, " HOOK_PREFIX "spare\n\t"
                         "mov %%%csp, %%%cax\n\tmov " HOOK_PREFIX "count, %%%csp",
                         r, text, r, r, r, r),
             0);
    instruction->replacement = text_format("mov " HOOK_PREFIX "value, %%%csp", r);
}

static bool decode_ordinary(const char *text, const char *name, const strings_t *operands,
                            unsigned bits, instruction_t *instruction)
{
    bool moves_stack = text_starts(name, "leave");
    bool only_computes = !moves_stack && text_matches(name, "lea* nop*");

    for (size_t i = 0; i < operands->count; i++) {
        const char *operand = operands->items[i];
        bool is_last = i + 1 == operands->count;

        if (text_matches(operand, "%[c-gs]s %[cd]r* %db*"))
            return false;
        if (text_matches(operand, STACK_POINTER) &&
            (is_last || text_matches(name, "xchg* xadd* mulx*")))
            moves_stack = !text_matches(name, READING) || operands->count > 1;
        if (!is_memory(operand) || only_computes)
            continue;
        if (text_starts(name, "bt") && *operands->items[0] != '$')
            return false; /* a bit's number can reach any byte */
        if (!decode_access(name, operand, is_last, bits, instruction))
            return false;
    }
    if (moves_stack)
        decode_stack_change(text, bits, instruction);
    else if (text_starts(name, "push"))
        add_hook(instruction, HOOK_BLOCK, NULL, 0); /* each hook checks the stack pointer */
    instruction->only_pushes = text_starts(name, "push") && operands->count == 1 && !moves_stack &&
                               !is_memory(operands->items[0]);
    return true;
}

static bool decode(const char *text, unsigned bits, instruction_t *instruction)
{
    const char *rest = text;
    char *name = take_word(&rest);
    bool repeats = text_starts(name, "rep");

    if (text_matches(name, "rep rep[ez] lock notrack"))
        name = take_word(&rest);
    if (!is_mnemonic(name) || !text_matches(name, KNOWN) || text_matches(name, HIDDEN))
        return false;
    for (const char *at = strchr(rest, '%'); at; at = strchr(at + 1, '%'))
        if (!islower((unsigned char)at[1]) || isupper((unsigned char)at[2]) ||
            (at[2] && isupper((unsigned char)at[3])))
            return false; /* a register has one spelling */

    strings_t operands = operands_of(rest);

    instruction->ticks = ticks_of(name);
    if (text_matches(name, "movs[bwlq] stos[bwlq] cmps[bwlq]"))
        return decode_string(name, repeats, rest, bits, instruction);
    if (text_matches(name, "movs stos* cmps") ||
        (text_matches(name, "movsd cmpsd") && !strstr(rest, "%xmm")))
        return false; /* other spellings of those */
    if (text_matches(name, "j* call* ret*"))
        return decode_jump(name, &operands, bits, instruction);
    return decode_ordinary(text, name, &operands, bits, instruction);
}

/* None of these instructions changes the flags, which may be live. */
static void write_hook(const hook_t *hook, unsigned ticks, unsigned bits, FILE *stream)
{
    fprintf(stream, "\tmov %%%cax, " HOOK_PREFIX "spare\n", size_letter(bits));
    if (hook->fetch)
        fprintf(stream, "\t%s\n", hook->fetch);
    if (hook->kind != HOOK_BLOCK && hook->kind != HOOK_LOAD)
        fprintf(stream, "\tmovl $%u, " HOOK_PREFIX "width\n", hook->width);
    fprintf(stream, "\tmovl $%u, " HOOK_PREFIX "ticks\n\tcall " HOOK_PREFIX "stub_%s\n", ticks,
            HOOK_NAMES[hook->kind]);
}

/* Returns from a stub if the meter is off. Of all jumps, only this one needs no flags. */
static void write_way_out(char r, FILE *stream)
{
    fprintf(stream, "\tmov %%%ccx, %%%cax\n\tmov " HOOK_PREFIX "is_off, %%%ccx\n", r, r, r);
    fprintf(stream, "\tj%ccxz 1f\n\tmov %%%cax, %%%ccx\n", r, r, r);
    fprintf(stream, "\tmov " HOOK_PREFIX "spare, %%%cax\n\tret\n1:\tmov %%%cax, %%%ccx\n", r, r, r);
}

static void write_stub(hook_kind_t kind, unsigned bits, FILE *stream)
{
    strings_t lost = {0}, kept = {0}; /* by a call of a C function */
    unsigned word = bits / 8;
    char r = size_letter(bits);

    strings_split(&lost, bits == 64 ? "rax rcx rdx rsi rdi r8 r9 r10 r11" : "eax ecx edx", " ");
    strings_split(&kept, bits == 64 ? "rbx rbp r12 r13 r14 r15" : "ebx ebp esi edi", " ");
    fprintf(stream, "\tmov %%%cax, " HOOK_PREFIX "value\n", r);
    write_way_out(r, stream);
    fprintf(stream, "\tmov (%%%csp), %%%cax\n\tmov %%%cax, " HOOK_PREFIX "code\n", r, r, r);
    fprintf(stream, "\tlea %u(%%%csp), %%%cax\n\tmov %%%cax, " HOOK_PREFIX "sp\n", word, r, r, r);
    fputs("\tlahf\n\tseto %al\n", stream); /* several times as quick as pushf and popf */
    for (size_t i = 0; i < lost.count; i++)
        fprintf(stream, "\tpush %%%s\n\t.cfi_adjust_cfa_offset %u\n", lost.items[i], word);
    for (size_t i = 0; i < kept.count && (kind == HOOK_ENTER || kind == HOOK_RETURN); i++)
        fprintf(stream, "\tmov %%%s, " HOOK_PREFIX "registers+%zu\n", kept.items[i], i * word);
    fprintf(stream, "\tcall " HOOK_PREFIX "%s\n", HOOK_NAMES[kind]);
    for (size_t i = 0; i < kept.count && kind == HOOK_RETURN; i++)
        fprintf(stream, "\tmov " HOOK_PREFIX "registers+%zu, %%%s\n", i * word, kept.items[i]);
    for (size_t i = lost.count; i-- > 0;)
        fprintf(stream, "\tpop %%%s\n\t.cfi_adjust_cfa_offset -%u\n", lost.items[i], word);
    fprintf(stream, "\tadd $127, %%al\n\tsahf\n\tmov " HOOK_PREFIX "spare, %%%cax\n\tret\n", r);
}

static char *fetch_argument(const char *before, unsigned bits)
{
    static const char *const registers[] = {"rdi", "rsi", "rdx", "rcx", "r8", "r9"};
    size_t count = 0, bytes = 4;

    if (!before)
        return text_format("mov (%%%csp), %%%cax", size_letter(bits), size_letter(bits));
    for (; *before; before++) {
        count += !strchr("FDL", *before);
        bytes += 4 + 4 * (size_t)(*before == 'D') + 8 * (size_t)(*before == 'L');
    }
    assert(count < COUNT(registers));
    if (bits == 32)
        return text_format("mov %zu(%%esp), %%eax", bytes);
    return text_format("mov %%%s, %%rax", registers[count]);
}

/* A hook's call would overwrite what a function keeps below its stack pointer. */
const processor_t PROCESSOR = {"-mno-red-zone", "#",        "ud2",      "jmp",
                               decode,          write_hook, write_stub, fetch_argument};

#elif defined(__aarch64__)

/* ---- aarch64 ---- */

/* Hooks have three registers to themselves: x13 for ticks and width, x14 for the link, and x15. */

/* These reach memory or state that no hook sees, or jump in ways that this does not follow. */
#define HIDDEN                                                                                     \
    "svc hvc smc sys* msr* mrs dc ic at tlbi cpy* set[gpme]* eret* drps bra* blra* reta* "         \
    "ldra[ab] st64* st*g st*gm stgp bc.* cb[!zn]* cbne gcs* rcw* addvl addpl"
#define LOADS "ldr* ldur* ldp* ldnp ld[1-4]* ldar* ldax* ldx* ldap* prf*"
#define BRANCHES "b bl b.* beq bne bc[sc] bh[si] bl[oste] bmi bpl bv[sc] bg[et] cb*z tb*z"

/* Instructions that put the address of an operand such as [x1, w2, sxtw 3] in x15. */
static char *fetch_address(const char *operand)
{
    const char *end = strchr(operand, ']');
    strings_t parts = operands_of(end ? text_part(operand + 1, (size_t)(end - operand - 1)) : "");

    if (parts.count == 1)
        return text_format("mov x15, %s", parts.items[0]);
    if (parts.count < 2)
        return NULL;

    const char *base = parts.items[0], *offset = parts.items[1];

    if (strchr("xw:", *offset) || text_starts(offset, "#:"))
        return text_format("add x15, %s", strings_join(&parts, ", "));
    return text_format("mov x15, %s\n\tadd x15, %s, x15", offset, base);
}

static bool decode_jump(const char *name, const strings_t *operands, instruction_t *instruction)
{
    instruction->ends_block = true;
    instruction->is_call = text_matches(name, "bl blr");
    if (text_equal(name, "ret")) {
        add_hook(instruction, HOOK_RETURN, text_copy("mov x15, x30"), 0);
        return operands->count == 0;
    }
    if (operands->count == 0)
        return false;

    char *last = operands->items[operands->count - 1];

    if (text_matches(name, "br blr")) {
        add_hook(instruction, HOOK_JUMP, text_format("mov x15, %s", last), 0);
        return !text_matches(last, "?1[345]");
    }
    instruction->target = last;

    /* It reaches only 32 KiB, and the hooks make code several times as long. */
    if (text_starts(name, "tb") && operands->count == 3)
        instruction->replacement =
            text_format("%s %s, %s, .+8\n\tb %s", text_equal(name, "tbz") ? "tbnz" : "tbz",
                        operands->items[0], operands->items[1], last);
    return true;
}

static bool decode_access(const char *name, const strings_t *operands, size_t index,
                          instruction_t *instruction)
{
    const char *operand = operands->items[index];
    bool is_narrow = text_equal(name, "str") && *operands->items[0] == 'w';
    bool is_on_stack = text_starts(operand, "[sp");
    char *fetch = fetch_address(operand);

    if (is_on_stack && index + 1 < operands->count && *operands->items[index + 1] == 'x')
        return false; /* it would add a register to the stack pointer */
    if (is_on_stack && text_ends(operand, "!") && strchr(operand, '-'))
        add_hook(instruction, HOOK_BLOCK, NULL, 0); /* a push: each hook checks the stack pointer */
    else if (text_matches(name, LOADS))
        add_hook(instruction, HOOK_LOAD, fetch, WIDEST);
    else
        add_hook(instruction, HOOK_STORE, fetch, is_narrow ? 4 : WIDEST);
    return fetch != NULL;
}

static bool decode(const char *text, unsigned bits, instruction_t *instruction)
{
    const char *rest = text;
    char *name = take_word(&rest);
    strings_t operands = operands_of(rest);

    (void)bits;
    if (!is_mnemonic(name) || text_matches(name, HIDDEN) || strstr(rest, ".req"))
        return false;
    instruction->ticks =
        text_matches(name, "?div fsqrt") ? TICKS_OF_DIVISION : TICKS_OF_INSTRUCTION;
    if (text_matches(name, BRANCHES " br blr ret"))
        return decode_jump(name, &operands, instruction);
    for (size_t i = 0; i < operands.count; i++) {
        if (text_matches(operands.items[i],
                         "[xwXW]1[345] *[[,][xwXW]1[345][],]* *,?[xwXW]1[345][],]* "
                         "S[pP] sP [wW][sS][pP] [[][!xs]*"))
            return false; /* the hooks' registers, and other spellings of the stack pointer */
        if (*operands.items[i] == '[')
            return decode_access(name, &operands, i, instruction);
    }
    if (operands.count > 1 && text_equal(operands.items[0], "sp") && !text_equal(name, "cmp")) {
        add_hook(instruction, HOOK_STACK, text_format("%s x15%s", name, strchr(rest, ',')), 0);
        instruction->replacement = text_copy("mov sp, x15");
    }
    return true;
}

static void write_hook(const hook_t *hook, unsigned ticks, unsigned bits, FILE *stream)
{
    (void)bits;
    if (hook->fetch)
        fprintf(stream, "\t%s\n", hook->fetch);
    fprintf(stream, "\tmov x13, %u\n", ticks & 0xffff);
    if (ticks >> 16)
        fprintf(stream, "\tmovk x13, %u, lsl 16\n", ticks >> 16);
    fprintf(stream, "\tmovk x13, %u, lsl 32\n", hook->width);
    fprintf(stream, "\tmov x14, x30\n\tbl " HOOK_PREFIX "stub_%s\n\tmov x30, x14\n",
            HOOK_NAMES[hook->kind]);
}

static void write_variable(const char *name, const char *source, FILE *stream)
{
    fprintf(stream, "\tadrp x0, " HOOK_PREFIX "%s\n\tstr %s, [x0, :lo12:" HOOK_PREFIX "%s]\n", name,
            source, name);
}

/* Stores or loads x19 to x29, and the allocator's link register. */
static void move_kept_registers(const char *operation, FILE *stream)
{
    fputs("\tadrp x0, " HOOK_PREFIX "registers\n\tadd x0, x0, :lo12:" HOOK_PREFIX "registers\n",
          stream);
    for (unsigned i = 19; i <= 29; i += 2)
        fprintf(stream, "\t%s x%u, x%u, [x0, %u]\n", operation, i, i == 29 ? 14 : i + 1,
                8 * (i - 19));
}

/* Stores or loads the registers that a C function may lose, but for x14 and the flags. */
static void move_lost_registers(const char *operation, FILE *stream)
{
    for (unsigned i = 0; i <= 10; i += 2)
        fprintf(stream, "\t%s x%u, x%u, [sp, %u]\n", operation, i, i + 1, 8 * i);
    fprintf(stream, "\t%s x12, x15, [sp, 96]\n\t%s x16, x17, [sp, 112]\n", operation, operation);
    fprintf(stream, "\t%s x18, x30, [sp, 128]\n", operation);
#ifdef __clang__ /* the worker cannot ask it to leave these alone */
    for (unsigned i = 0; i < 32; i += 2)
        fprintf(stream, "\t%s q%u, q%u, [sp, %u]\n", operation, i, i + 1, 160 + 16 * i);
#endif
}

static void write_stub(hook_kind_t kind, unsigned bits, FILE *stream)
{
    (void)bits;
    fputs("\tsub sp, sp, 672\n\t.cfi_adjust_cfa_offset 672\n", stream);
    move_lost_registers("stp", stream);
    fputs("\t.cfi_rel_offset x30, 136\n\tmrs x1, nzcv\n\tstp x14, x1, [sp, 144]\n", stream);
    fputs("\tadd x1, sp, 672\n\tlsr x2, x13, 32\n", stream);
    write_variable("value", "x15", stream);
    write_variable("code", "x30", stream);
    write_variable("sp", "x1", stream);
    write_variable("ticks", "w13", stream);
    write_variable("width", "w2", stream);
    if (kind == HOOK_ENTER || kind == HOOK_RETURN)
        move_kept_registers("stp", stream);
    fprintf(stream, "\tbl " HOOK_PREFIX "%s\n", HOOK_NAMES[kind]);
    fputs("\tldp x14, x1, [sp, 144]\n\tmsr nzcv, x1\n", stream);
    if (kind == HOOK_RETURN)
        move_kept_registers("ldp", stream);
    move_lost_registers("ldp", stream);
    fputs("\tadd sp, sp, 672\n\t.cfi_adjust_cfa_offset -672\n\t.cfi_restore x30\n\tret\n", stream);
}

static char *fetch_argument(const char *before, unsigned bits)
{
    size_t count = 0;

    (void)bits;
    if (!before)
        return text_copy("mov x15, x30");
    for (; *before; before++)
        count += !strchr("FDL", *before);
    return text_format("mov x15, x%zu", count);
}

/* gcc fits a jump table's entries to the length of the code before it has hooks. */
const processor_t PROCESSOR = {"-ffixed-x13 -ffixed-x14 -ffixed-x15 -fno-jump-tables",
                               "//",
                               "udf 0",
                               "b",
                               decode,
                               write_hook,
                               write_stub,
                               fetch_argument};

#else

const processor_t PROCESSOR = {.flags = ""};

#endif

void write_stubs(unsigned bits, FILE *stream)
{
    for (hook_kind_t kind = 0; kind < HOOK_COUNT; kind++) {
        fprintf(stream, ".p2align 4\n.globl " HOOK_PREFIX "stub_%s\n" HOOK_PREFIX "stub_%s:\n",
                HOOK_NAMES[kind], HOOK_NAMES[kind]);
        fputs("\t.cfi_startproc\n", stream);
        PROCESSOR.write_stub(kind, bits, stream);
        fputs("\t.cfi_endproc\n", stream);
    }
}
