/* The cycles of single steps, from the words in memory and with no notion of blocks. */
#pragma once

#include "isa/cycles.h"
#include "sim/machine.h"

/* The transfer whose delay slot is next, if any. */
struct pending_transfer {
    bool is_there, taken;
    struct insn insn;
};

/* Call it after each step. A branch's outcome is charged once control has gone that way. */
static inline unsigned step_cycles(struct machine *machine, const struct completion *done,
                                   struct pending_transfer *pending)
{
    const struct isa *isa = machine_isa(machine);
    const struct cpu *cpu = machine_cpu(machine);
    unsigned cycles = cycles_of_insn(&done->insn);
    uint64_t word;
    if (!(pending->is_there && pending->taken) &&
        !memory_load(machine_memory(machine), done->pc + INSN_BYTES, INSN_BYTES, &word)) {
        struct insn next;
        isa->decode(isa, (uint32_t)word, done->pc + INSN_BYTES, &next);
        cycles += cycles_of_stall(isa, &done->insn, &next);
    }
    if (pending->is_there)
        cycles += cycles_of_outcome(&pending->insn, pending->taken);
    else if (insn_transfers(&done->insn) && !cpu->in_slot)
        cycles += cycles_of_outcome(&done->insn, !(done->insn.flags & INSN_DELAYED) &&
                                                     cpu->pc != done->pc + INSN_BYTES);
    *pending = (struct pending_transfer){cpu->in_slot, cpu->taken, done->insn};
    return cycles;
}
