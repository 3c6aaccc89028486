/* Finds an Alpha word's row in the table, and from that its `struct insn` and its micro-ops. */
#include <string.h>

#include "isa/alpha/table.h"

enum { BRANCH_BITS = 21 };

static unsigned find_row(uint32_t word)
{
    unsigned index = ROW_OF(word);
    const struct alpha_row *row = alpha_table[index];
    if (!row || (word & row->mask) != row->match ||
        (row->traps && !(row->traps >> TRAPS(word) & 1)))
        return ALPHA_NO_ROW;
    bool repeats_register = RA(word) == RB(word) && RA(word) == RC(word);
    return row->operands[0] != '=' || repeats_register ? index : ALPHA_NO_ROW;
}

const char *alpha_extension_of_word(uint32_t word)
{
    static const struct {
        uint32_t mask, match;
    } vax[] = {
        {0xfc000000, 0x54000000}, /* arithmetic */
        {0xe8000000, 0x80000000}, /* ldf, ldg, stf, stg */
        {0xfc0003e0, 0x50000140}, /* sqrtf, sqrtg */
        {0xfc00ffe0, 0x50000280}, /* itoff */
    };
    for (size_t i = 0; i < sizeof vax / sizeof vax[0]; i++)
        if ((word & vax[i].mask) == vax[i].match)
            return "VAX floating-point";
    return NULL;
}

guest_addr alpha_relative_target(uint32_t word, unsigned bits, guest_addr pc)
{
    guest_addr sign = (guest_addr)1 << (bits - 1);
    return pc + INSN_BYTES + ((BITS(word, 0, bits) ^ sign) - sign) * INSN_BYTES;
}

static void set_flow(struct insn *insn, enum insn_flow flow)
{
    insn->flow = flow;
    insn->class = flow == FLOW_CALL     ? CLASS_CALL
                  : flow == FLOW_RETURN ? CLASS_RETURN
                                        : CLASS_BRANCH;
}

static void refine_branch(struct insn *insn, const struct alpha_row *row, guest_addr pc)
{
    const unsigned true_of_zero = 1 << IS_EQ | 1 << IS_GE | 1 << IS_LE | 1 << IS_EVEN;
    insn->target = alpha_relative_target(insn->word, BRANCH_BITS, pc);
    if (RA(insn->word) == ALPHA_ZERO && true_of_zero >> row->op & 1)
        insn->flags &= ~INSN_CONDITIONAL;
    /* A call of its own return address only reads the pc. */
    if (RA(insn->word) == ALPHA_ZERO || insn->target == pc + INSN_BYTES)
        set_flow(insn, FLOW_JUMP);
}

/* The four indirect jumps do the same, and differ only in their hint. */
static void refine_jump(struct insn *insn, const struct alpha_row *row)
{
    if (RA(insn->word) != ALPHA_ZERO)
        set_flow(insn, FLOW_CALL);
    else if (row->flow == FLOW_RETURN || RB(insn->word) == ALPHA_RA)
        set_flow(insn, FLOW_RETURN);
    else
        set_flow(insn, FLOW_JUMP);
    if (insn->flow == FLOW_JUMP && RB(insn->word) == ALPHA_PV)
        insn->flags |= INSN_TAIL_CALL;
}

/* That covers nop, unop and fnop, and the loads that serve as prefetches. */
static bool only_writes_zero(const struct alpha_row *row, uint32_t word)
{
    if (row->has_effect || row->class == CLASS_STORE || row->class == CLASS_SYSTEM)
        return false;
    return (strchr(row->operands, 'o') ? RA(word) : RC(word)) == ALPHA_ZERO;
}

void alpha_decode(const struct isa *isa, uint32_t word, guest_addr pc, struct insn *insn)
{
    (void)isa;
    *insn = (struct insn){.word = word,
                          .row = (uint16_t)find_row(word),
                          .flow = FLOW_FAULT,
                          .class = CLASS_SYSTEM,
                          .cycles = 1};
    const struct alpha_row *row = alpha_table[insn->row];
    if (!row)
        return;
    insn->flow = row->flow;
    insn->flags = row->flags;
    insn->class = row->class;
    insn->cycles = row->cycles;
    if (row->flags & INSN_INDIRECT) {
        refine_jump(insn, row);
    } else if (insn_transfers(insn)) {
        refine_branch(insn, row, pc);
    } else if (only_writes_zero(row, word)) {
        insn->class = CLASS_NOP;
        insn->cycles = 1;
    } else if (row->class == CLASS_LOAD || row->class == CLASS_STORE) {
        insn->flags |= row->class == CLASS_LOAD ? INSN_LOADS : INSN_STORES;
        insn->access_size = row->size;
    }
}

unsigned alpha_lift(const struct isa *isa, const struct insn *insn, guest_addr pc,
                    struct uop uops[UOP_MAX])
{
    struct emitter e = {.isa = isa, .insn = insn, .pc = pc, .uops = uops};
    const struct alpha_row *row = alpha_table[insn->row];
    if (!row)
        emit_trap(&e, UOP_NONE,
                  alpha_extension_of_word(insn->word) ? FAULT_UNSUPPORTED : FAULT_ILLEGAL);
    else if (insn->class != CLASS_NOP)
        row->lift(&e, row, insn->word);
    return e.count;
}
