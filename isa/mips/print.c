/* Prints a MIPS instruction with the aliases and operand syntax of GNU objdump. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "isa/mips/table.h"

/* Other names for some of the words of a row. The first match counts. */
static const struct alias {
    const char *name;
    uint32_t mask, match;
    const char *operands;
} aliases[] = {
    {"nop", 0xffffffff, 0x00000000, ""},          {"ssnop", 0xffffffff, 0x00000040, ""},
    {"ehb", 0xffffffff, 0x000000c0, ""},          {"pause", 0xffffffff, 0x00000140, ""},
    {"li", 0xffe00000, 0x24000000, "t,j"},        {"li", 0xffe00000, 0x34000000, "t,i"},
    {"move", 0xfc1f07fb, 0x00000021, "d,s"}, /* addu and or */
    {"neg", 0xffe007ff, 0x00000022, "d,t"},       {"negu", 0xffe007ff, 0x00000023, "d,t"},
    {"move", 0xfc1f07ff, 0x0000002d, "d,s"}, /* daddu */
    {"dneg", 0xffe007ff, 0x0000002e, "d,t"},      {"dnegu", 0xffe007ff, 0x0000002f, "d,t"},
    {"dext", 0xfc00003f, 0x7c000001, "t,s,<,X"},  {"dext", 0xfc00003f, 0x7c000002, "t,s,>,E"},
    {"dins", 0xfc00003f, 0x7c000005, "t,s,<,Y"},  {"dins", 0xfc00003f, 0x7c000006, "t,s,>,I"},
    {"b", 0xffff0000, 0x10000000, "p"},           {"b", 0xffff0000, 0x04010000, "p"},
    {"bal", 0xffff0000, 0x04110000, "p"},         {"beqz", 0xfc1f0000, 0x10000000, "s,p"},
    {"bnez", 0xfc1f0000, 0x14000000, "s,p"},      {"beqzl", 0xfc1f0000, 0x50000000, "s,p"},
    {"bnezl", 0xfc1f0000, 0x54000000, "s,p"},     {"jalr", 0xfc1fffff, 0x0000f809, "s"},
    {"jalr.hb", 0xfc1fffff, 0x0000fc09, "s"},     {"break", 0xffffffff, 0x0000000d, ""},
    {"di", 0xffffffff, 0x41606000, ""},           {"ei", 0xffffffff, 0x41606020, ""},
    {"sync_wmb", 0xffffffff, 0x0000010f, ""},     {"sync_mb", 0xffffffff, 0x0000040f, ""},
    {"sync_acquire", 0xffffffff, 0x0000044f, ""}, {"sync_release", 0xffffffff, 0x0000048f, ""},
    {"sync_rmb", 0xffffffff, 0x000004cf, ""},
};

enum style { STYLE_DECIMAL, STYLE_REGISTER, STYLE_HEX, STYLE_SIGNED, STYLE_TARGET, STYLE_INS_SIZE };

enum { FIELD_VALUES = 32 };

static const char *const control_names[FIELD_VALUES] = {
    [FCR_FIR] = "c1_fir",   [1] = "c1_ufr",         [4] = "c1_unfr",       [FCR_FCCR] = "c1_fccr",
    [FCR_FEXR] = "c1_fexr", [FCR_FENR] = "c1_fenr", [FCR_FCSR] = "c1_fcsr"};
static const char *const hardware_names[FIELD_VALUES] = {"hwr_cpunum", "hwr_synci_step", "hwr_cc",
                                                         "hwr_ccres"};

/* What each letter of a row's `operands` stands for. Other characters stand for themselves. */
static const struct operand {
    uint8_t shift, bits;
    uint8_t bias;  /* added to the field */
    bool optional; /* left out when it is 0 */
    enum style style;
    const char *prefix;
    const char *const *names; /* used in place of the number, where there is one */
} operands[] = {
    ['s'] = {21, 5, .style = STYLE_REGISTER},
    ['t'] = {16, 5, .style = STYLE_REGISTER},
    ['d'] = {11, 5, .style = STYLE_REGISTER},
    ['R'] = {21, 5, .prefix = "$f"},
    ['T'] = {16, 5, .prefix = "$f"},
    ['S'] = {11, 5, .prefix = "$f"},
    ['D'] = {6, 5, .prefix = "$f"},
    ['F'] = {11, 5, .prefix = "$", .names = control_names},
    ['K'] = {11, 5, .prefix = "$", .names = hardware_names},
    ['G'] = {11, 5, .prefix = "$"},                      /* of coprocessor 0 */
    ['H'] = {0, 3, .optional = true},                    /* its selector */
    ['C'] = {18, 3, .prefix = "$fcc"},                   /* the condition code of a move, */
    ['N'] = {18, 3, .prefix = "$fcc", .optional = true}, /* of a branch, */
    ['M'] = {8, 3, .prefix = "$fcc", .optional = true},  /* and of a comparison */
    ['j'] = {0, 16, .style = STYLE_SIGNED},
    ['i'] = {0, 16, .style = STYLE_HEX},
    ['p'] = {0, 16, .style = STYLE_TARGET},
    ['<'] = {6, 5, .style = STYLE_HEX}, /* a shift, or a bit field's position */
    ['>'] = {6, 5, WORD_BITS, .style = STYLE_HEX},
    ['E'] = {11, 5, 1, .style = STYLE_HEX}, /* the sizes of bit fields */
    ['X'] = {11, 5, WORD_BITS + 1, .style = STYLE_HEX},
    ['I'] = {11, 5, 1, .style = STYLE_INS_SIZE},
    ['Y'] = {11, 5, WORD_BITS + 1, .style = STYLE_INS_SIZE},
    ['k'] = {16, 5, .style = STYLE_HEX}, /* hints */
    ['h'] = {11, 5, .style = STYLE_HEX},
    ['c'] = {16, 10, .style = STYLE_HEX}, /* codes */
    ['q'] = {6, 10, .style = STYLE_HEX, .optional = true},
    ['y'] = {6, 5, .style = STYLE_HEX, .optional = true},
    ['J'] = {6, 19, .style = STYLE_HEX, .optional = true},
    ['B'] = {6, 20, .style = STYLE_HEX, .optional = true},
};

/* Returns the length, as snprintf does. */
static int print_operand(const struct isa *isa, const struct insn *insn,
                         const struct operand *operand, char *text, size_t room)
{
    unsigned value = FIELD(insn->word, operand->shift, operand->bits) + operand->bias;
    if (operand->optional && value == 0)
        return 0;
    if (operand->names && operand->names[value])
        return snprintf(text, room, "%s", operand->names[value]);
    switch (operand->style) {
    case STYLE_REGISTER:
        return snprintf(text, room, "%s", isa->registers[value].name);
    case STYLE_SIGNED:
        return snprintf(text, room, "%d", OFFSET(insn->word));
    case STYLE_TARGET:
        return snprintf(text, room, "0x%" PRIx64, insn->target);
    case STYLE_HEX:
        return snprintf(text, room, "0x%x", value);
    case STYLE_INS_SIZE:
        return snprintf(text, room, "0x%x", value - SA(insn->word));
    default:
        return snprintf(text, room, "%s%u", operand->prefix ? operand->prefix : "", value);
    }
}

static struct alias spelling_of(const struct mips_row *row, uint32_t word)
{
    for (size_t i = 0; i < sizeof aliases / sizeof aliases[0]; i++)
        if ((word & aliases[i].mask) == aliases[i].match)
            return aliases[i];
    return (struct alias){row->name, row->mask, row->match, row->operands};
}

static bool is_separator(char c)
{
    return c == ' ' || c == ',';
}

void mips_print(const struct isa *isa, const struct insn *insn, guest_addr pc,
                char text[INSN_TEXT_MAX])
{
    (void)pc;
    const struct mips_row *row = mips_table[insn->row];
    if (!row) {
        snprintf(text, INSN_TEXT_MAX, ".word 0x%" PRIx32, insn->word);
        return;
    }
    struct alias spelling = spelling_of(row, insn->word);
    size_t length = (size_t)snprintf(text, INSN_TEXT_MAX, "%s ", spelling.name);
    for (const char *letter = spelling.operands; *letter; letter++) {
        size_t index = (unsigned char)*letter;
        assert(index < sizeof operands / sizeof operands[0]);
        if (operands[index].bits)
            length += (size_t)print_operand(isa, insn, &operands[index], text + length,
                                            INSN_TEXT_MAX - length);
        else if (!is_separator(*letter) || !is_separator(text[length - 1]))
            text[length++] = *letter;
        assert(length < INSN_TEXT_MAX);
    }
    /* An operand that is left out takes its separator with it. */
    text[length - is_separator(text[length - 1])] = '\0';
}
