/* The in-order model behind the `cycles` event; docs/isa.md describes it. Every cost belongs to an
 * instruction or to an outcome of a branch, so counts alone give the total, however the code is cut
 * into blocks. */
#pragma once

#include "isa/isa.h"

enum { CYCLES_TAKEN = 1, CYCLES_ANNULLED = 1 };

/* What an instruction costs each time, whatever follows it. */
static inline unsigned cycles_of_insn(const struct insn *insn)
{
    if (insn->flags & INSN_LOADS)
        return 1;
    bool always_taken = insn_transfers(insn) && !(insn->flags & INSN_CONDITIONAL);
    return insn->cycles + (always_taken ? CYCLES_TAKEN : 0);
}

/* What a transfer costs beyond that, by how it goes. */
static inline unsigned cycles_of_outcome(const struct insn *transfer, bool taken)
{
    if (!(transfer->flags & INSN_CONDITIONAL))
        return 0;
    return taken ? CYCLES_TAKEN : transfer->flags & INSN_ANNULS ? CYCLES_ANNULLED : 0;
}

/* How long `next`, the word after `insn`, waits for what that loads. It is charged to the load, but
 * not when the load is the delay slot of a transfer that is taken. */
unsigned cycles_of_stall(const struct isa *isa, const struct insn *insn, const struct insn *next);
