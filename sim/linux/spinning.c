/* Looks for the backward branch that follows the pc, and then at the micro-ops of its loop. */
#include "sim/linux/spinning.h"

enum { LOOP_BYTES_MAX = 16 * INSN_BYTES };

static bool decode_at(const struct isa *isa, const struct memory *memory, guest_addr pc,
                      struct insn *insn)
{
    uint64_t word = 0;
    if (memory_load(memory, pc, INSN_BYTES, &word))
        return false;
    isa->decode(isa, (uint32_t)word, pc, insn);
    return insn->flow == FLOW_NEXT || insn->flow == FLOW_JUMP;
}

static bool only_rereads(const struct isa *isa, const struct memory *memory, guest_addr start,
                         guest_addr end)
{
    bool is_written[UOP_NONE + 1] = {0}, is_base[UOP_NONE + 1] = {0}, loads = false;
    for (guest_addr pc = start; pc < end; pc += INSN_BYTES) {
        struct insn insn;
        if (!decode_at(isa, memory, pc, &insn) || insn.flags & INSN_STORES)
            return false;
        struct uop uops[UOP_MAX];
        unsigned count = isa->lift(isa, &insn, pc, uops);
        for (const struct uop *uop = uops; uop < uops + count; uop++) {
            is_written[uop->dst] = true;
            if (uop->code >= UOP_LOAD && uop->code <= UOP_LOAD_LINKED)
                loads = is_base[uop->a] = true;
        }
    }
    for (unsigned i = 0; i < UOP_REGS; i++)
        if (is_base[i] && is_written[i])
            return false;
    return loads;
}

bool spinning_at(const struct isa *isa, const struct memory *memory, const struct cpu *cpu)
{
    guest_addr here = cpu->pc - (cpu->in_slot ? INSN_BYTES : 0);
    struct insn insn;
    for (guest_addr pc = here; pc < here + LOOP_BYTES_MAX && decode_at(isa, memory, pc, &insn);
         pc += INSN_BYTES) {
        if (insn.flow != FLOW_JUMP || insn.flags & INSN_INDIRECT || insn.target > here)
            continue;
        guest_addr end = pc + INSN_BYTES + (insn.flags & INSN_DELAYED ? INSN_BYTES : 0);
        return end - insn.target <= LOOP_BYTES_MAX && only_rereads(isa, memory, insn.target, end);
    }
    return false;
}
