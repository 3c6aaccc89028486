/* Finds a MIPS word's row in the table, and from that its `struct insn` and its micro-ops. */
#include <string.h>

#include "isa/mips/table.h"

unsigned mips_find_row(uint32_t word, unsigned word_bytes)
{
    unsigned first = SLOT_OF(word);
    for (unsigned i = first; i < first + SLOT_ROWS && mips_table[i]; i++)
        if ((word & mips_table[i]->mask) == mips_table[i]->match)
            return mips_table[i]->is_wide && word_bytes == WORD ? MIPS_NO_ROW : i;
    return MIPS_NO_ROW;
}

/* With FR=0 a double takes a pair that starts at an even register, and there is no format L. */
static bool fits_register_pairs(const struct mips_row *row, uint32_t word)
{
    unsigned numbers = 0;
    if (row->from == FORMAT_D)
        for (const char *letter = row->operands; *letter; letter++)
            numbers |= *letter == 'S'   ? RD(word)
                       : *letter == 'T' ? RT(word)
                       : *letter == 'R' ? RS(word)
                                        : 0;
    if (row->to == FORMAT_D && strchr(row->operands, 'D'))
        numbers |= SA(word);
    return numbers % 2 == 0 && row->from != FORMAT_L && row->to != FORMAT_L;
}

static bool is_defined(const struct isa *isa, const struct mips_row *row, uint32_t word)
{
    if (!row || (row->accepts && !row->accepts(word)))
        return false;
    return (!row->from && !row->to) || mips_is_fr1(isa) || fits_register_pairs(row, word);
}

void mips_decode(const struct isa *isa, uint32_t word, guest_addr pc, struct insn *insn)
{
    *insn = (struct insn){.word = word,
                          .row = (uint16_t)mips_find_row(word, isa->word_bytes),
                          .flow = FLOW_FAULT,
                          .class = CLASS_SYSTEM,
                          .cycles = 1};
    const struct mips_row *row = mips_table[insn->row];
    if (!is_defined(isa, row, word))
        return;
    insn->flow = row->flow;
    insn->flags = row->flags;
    insn->class = row->class;
    insn->cycles = row->cycles;
    if (row->class == CLASS_LOAD || row->class == CLASS_STORE) {
        insn->flags |= row->class == CLASS_LOAD ? INSN_LOADS : INSN_STORES;
        insn->access_size = row->size;
    }
    if (row->refine)
        row->refine(insn, row, pc);
    insn->target &= isa->address_mask;
}

unsigned mips_lift(const struct isa *isa, const struct insn *insn, guest_addr pc,
                   struct uop uops[UOP_MAX])
{
    struct emitter e = {.isa = isa, .insn = insn, .pc = pc, .uops = uops};
    const struct mips_row *row = mips_table[insn->row];
    if (insn->flow != FLOW_FAULT || is_defined(isa, row, insn->word))
        row->lift(&e, row, insn->word);
    else
        emit_trap(&e, UOP_NONE,
                  isa->extension_of_word(insn->word) ? FAULT_UNSUPPORTED : FAULT_ILLEGAL);
    return e.count;
}
