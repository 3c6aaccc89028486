/* Prints an Alpha instruction with the aliases and operand syntax of GNU objdump.
 *
 * The letters in a row's `operands`; other characters stand for themselves:
 *   a b c  integer registers      A B C  floating-point registers      =  one in all three fields
 *   l  register b, or a literal   o  a displacement                    p  a branch's target
 *   j  a jump's hint, as the address that it suggests                  h  the same, as a number */
#include <inttypes.h>
#include <stdio.h>

#include "isa/alpha/table.h"

enum { HINT_BITS = 14 };

/* Other names for some of the words of a row. The first match counts. */
static const struct alias {
    const char *name;
    uint32_t mask, match;
    const char *operands;
    bool needs_same_sources;
} aliases[] = {
    {"lda", 0xfc1f0000, 0x201f0000, "a,o", false},
    {"ldah", 0xfc1f0000, 0x241f0000, "a,o", false},
    {"unop", 0xffe00000, 0x2fe00000, "", false},
    {"sextl", 0xffe00fe0, 0x43e00000, "l,c", false},
    {"negl", 0xffe00fe0, 0x43e00120, "l,c", false},
    {"negq", 0xffe00fe0, 0x43e00520, "l,c", false},
    {"negl/v", 0xffe00fe0, 0x43e00920, "l,c", false},
    {"negq/v", 0xffe00fe0, 0x43e00d20, "l,c", false},
    {"nop", 0xffff1fff, 0x47ff041f, "", false},
    {"clr", 0xffff1fe0, 0x47ff0400, "c", false},
    {"mov", 0xffe00fe0, 0x47e00400, "l,c", false},
    {"mov", 0xfc001fe0, 0x44000400, "a,c", true},
    {"not", 0xffe00fe0, 0x47e00500, "l,c", false},
    {"negs", 0xffe03fe0, 0x5be01020, "B,C", false},
    {"negs", 0xffe0bfe0, 0x5be0b020, "B,C", false},
    {"negt", 0xffe03fe0, 0x5be01420, "B,C", false},
    {"negt", 0xffe0bfe0, 0x5be0b420, "B,C", false},
    {"fnop", 0xffffffff, 0x5fff041f, "", false},
    {"fclr", 0xffffffe0, 0x5fff0400, "C", false},
    {"fabs", 0xffe0ffe0, 0x5fe00400, "B,C", false},
    {"fmov", 0xfc00ffe0, 0x5c000400, "A,C", true},
    {"fneg", 0xfc00ffe0, 0x5c000420, "A,C", true},
    {"rpcc", 0xfc1fffff, 0x601fc000, "a", false},
    {"jmp", 0xffe0ffff, 0x6be00000, "(b)", false},
    {"ret", 0xffffffff, 0x6bfa8001, "", false},
    {"br", 0xffe00000, 0xc3e00000, "p", false},
};

static struct alias spelling_of(const struct alpha_row *row, uint32_t word)
{
    for (size_t i = 0; i < sizeof aliases / sizeof aliases[0]; i++)
        if ((word & aliases[i].mask) == aliases[i].match &&
            (!aliases[i].needs_same_sources || RA(word) == RB(word)))
            return aliases[i];
    return (struct alias){.name = row->name, .operands = row->operands};
}

/* These return the length, as snprintf does. */

static int print_qualifiers(const struct alpha_row *row, uint32_t word, char *text, size_t room)
{
    static const char *const roundings[] = {"c", "m", "", "d"};
    bool to_integer = row->to == TYPE_INT64 || row->to == TYPE_INT32;
    const char *rounding = row->to == TYPE_INT32 ? "" : roundings[ROUNDING(word)];
    unsigned traps = alpha_qualifiers(word);
    const char *range = to_integer ? "v" : "u";
    return snprintf(text, room, "%s%s%s%s%s", traps || *rounding ? "/" : "",
                    traps & QUALIFIER_S ? "s" : "", traps & QUALIFIER_U ? range : "",
                    traps & QUALIFIER_I ? "i" : "", rounding);
}

static int print_operand(const struct isa *isa, const struct insn *insn, guest_addr pc, char letter,
                         char *text, size_t room)
{
    uint32_t word = insn->word;
    const unsigned fields[] = {RA(word), RB(word), RC(word)};
    switch (letter) {
    case 'a':
    case 'b':
    case 'c':
        return snprintf(text, room, "%s", isa->registers[fields[letter - 'a']].name);
    case 'A':
    case 'B':
    case 'C':
        return snprintf(text, room, "$f%u", fields[letter - 'A']);
    case '=':
        return snprintf(text, room, "$f%u", RA(word));
    case 'l':
        return HAS_LITERAL(word) ? snprintf(text, room, "%#x", LITERAL(word))
                                 : snprintf(text, room, "%s", isa->registers[RB(word)].name);
    case 'o':
        return snprintf(text, room, "%d", DISPLACEMENT(word));
    case 'p':
        return snprintf(text, room, "0x%" PRIx64, insn->target);
    case 'j':
        return snprintf(text, room, "0x%" PRIx64, alpha_relative_target(word, HINT_BITS, pc));
    case 'h':
        return snprintf(text, room, "%#x", BITS(word, 0, HINT_BITS));
    default:
        return snprintf(text, room, "%c", letter);
    }
}

void alpha_print(const struct isa *isa, const struct insn *insn, guest_addr pc,
                 char text[INSN_TEXT_MAX])
{
    const struct alpha_row *row = alpha_table[insn->row];
    if (!insn->word) {
        snprintf(text, INSN_TEXT_MAX, "halt");
        return;
    }
    if (!row) {
        snprintf(text, INSN_TEXT_MAX, "%s %#" PRIx32,
                 MAJOR(insn->word) == MAJOR_PAL ? "call_pal" : ".long", insn->word);
        return;
    }
    struct alias spelling = spelling_of(row, insn->word);
    int length = snprintf(text, INSN_TEXT_MAX, "%s", spelling.name);
    if (row->traps)
        length += print_qualifiers(row, insn->word, text + length, INSN_TEXT_MAX - length);
    if (*spelling.operands)
        text[length++] = ' ';
    for (const char *letter = spelling.operands; *letter; letter++)
        length += print_operand(isa, insn, pc, *letter, text + length, INSN_TEXT_MAX - length);
}
