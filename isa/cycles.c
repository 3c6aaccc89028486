#include "isa/cycles.h"

#include "isa/operands.h"

unsigned cycles_of_stall(const struct isa *isa, const struct insn *insn, const struct insn *next)
{
    return insn->flags & INSN_LOADS && insn_feeds(isa, insn, next) ? insn->cycles - 1U : 0;
}
