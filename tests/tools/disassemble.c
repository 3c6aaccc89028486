/* Shows the instruction table and the decoder to the tests that are written in Python.
 *
 *     disassemble ISA            the rows: name, mask, match, operands
 *     disassemble ISA FILE       each word of a raw file: text, whether it runs, its extension
 */
#include <stdio.h>

#include "isa/mips/table.h"
#include "sim/base/bytes.h"

static void print_rows(const struct isa *isa)
{
    for (unsigned i = 0; i < MIPS_ROWS; i++) {
        const struct mips_row *row = mips_table[i];
        if (row && (!row->is_wide || isa->word_bytes == DOUBLEWORD))
            printf("%s\t%#x\t%#x\t%s\n", row->name, row->mask, row->match, row->operands);
    }
}

static void print_words(const struct isa *isa, FILE *file)
{
    uint8_t bytes[INSN_BYTES];
    for (guest_addr pc = 0; fread(bytes, sizeof bytes, 1, file); pc += sizeof bytes) {
        struct insn insn;
        char text[INSN_TEXT_MAX];
        isa->decode(isa, (uint32_t)bytes_load(bytes, sizeof bytes, isa->big_endian), pc, &insn);
        isa->print(isa, &insn, pc, text);
        const char *extension = isa->extension_of_word(insn.word);
        printf("%s\t%s\t%s\n", text, insn.flow == FLOW_FAULT ? "faults" : "runs",
               extension ? extension : "");
    }
}

int main(int argc, char **argv)
{
    const struct isa *isa = argc > 1 ? isa_find(argv[1]) : NULL;
    FILE *file = argc > 2 ? fopen(argv[2], "rb") : NULL;
    if (!isa || (argc > 2 && !file)) {
        fputs("usage: disassemble ISA [FILE]\n", stderr);
        return 2;
    }
    if (file)
        print_words(isa, file);
    else
        print_rows(isa);
    return 0;
}
