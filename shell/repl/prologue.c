#include "shell/repl/prologue.h"

#include "shell/repl/code.h"
#include "shell/symbols.h"
#include "sim/mmu.h"

enum { PROLOGUE_MAX_BYTES = 256 * INSN_BYTES };

struct rehearsal {
    struct prologue *prologue;
    uint64_t values[UOP_REGS];
    unsigned origins[UOP_REGS];
};

bool prologue_store_touches(const struct pending_store *store, guest_addr address, uint64_t size)
{
    return store->address < address + size && address < store->address + store->size;
}

bool prologue_peek(const struct prologue *prologue, guest_addr address, uint8_t *bytes,
                   uint64_t size)
{
    bool big_endian = view_isa(prologue->view)->big_endian;
    if (!mmu_peek(view_memory(prologue->view), address, bytes, size))
        return false;
    for (size_t i = 0; i < prologue->count; i++) {
        const struct pending_store *store = &prologue->stores[i];
        uint8_t stored[sizeof store->value];
        bytes_store(stored, store->size, big_endian, store->value);
        for (unsigned j = 0; j < store->size; j++)
            if (store->address + j - address < size)
                bytes[store->address + j - address] = stored[j];
    }
    return true;
}

static uint64_t operand(const struct rehearsal *rehearsal, const struct uop *uop, unsigned number)
{
    return number < UOP_REGS ? rehearsal->values[number] : (uint64_t)uop->imm;
}

static unsigned origin(const struct rehearsal *rehearsal, unsigned number)
{
    return number < UOP_REGS ? rehearsal->origins[number] : UOP_NONE;
}

/* False if it is nothing that a prologue needs. */
static bool rehearse(struct rehearsal *rehearsal, const struct uop *uop)
{
    struct prologue *prologue = rehearsal->prologue;
    const struct isa *isa = view_isa(prologue->view);
    uint64_t a = operand(rehearsal, uop, uop->a), b = operand(rehearsal, uop, uop->b);
    uint64_t c = operand(rehearsal, uop, uop->c), result = 0;
    guest_addr address = (a + (uint64_t)uop->imm) & isa->address_mask;
    unsigned from = origin(rehearsal, origin(rehearsal, uop->a) == UOP_NONE ? uop->b : uop->a);
    uint8_t bytes[sizeof result];
    if (uop->code == UOP_STORE && prologue->count < PROLOGUE_MAX_STORES) {
        prologue->stores[prologue->count++] =
            (struct pending_store){address, uop->size, b, origin(rehearsal, uop->b)};
        return true;
    }
    if (uop->code <= UOP_LAST_PURE) {
        result = uop_evaluate(uop->code, uop->size, a, b, c);
    } else if (uop->code == UOP_FLOAT) {
        isa->compute_float(uop, a, b, c, &rehearsal->values[isa->float_status], &result);
    } else if ((uop->code == UOP_LOAD || uop->code == UOP_LOAD_SIGNED) && uop->size &&
               prologue_peek(prologue, address, bytes, uop->size)) {
        result = bytes_load(bytes, uop->size, isa->big_endian);
        result = uop->code == UOP_LOAD ? result : (uint64_t)uop_signed(result, uop->size);
        from = UOP_NONE;
    } else {
        return false;
    }
    if (uop->dst < UOP_REGS) {
        rehearsal->values[uop->dst] = result;
        rehearsal->origins[uop->dst] = from;
    }
    return true;
}

/* The procedure's second statement; or `start`, if it has none nearby. */
static guest_addr find_body(struct view view, guest_addr start)
{
    for (guest_addr at = symbols_past_skippable(view, start) + INSN_BYTES;
         at - start < PROLOGUE_MAX_BYTES; at += INSN_BYTES)
        if (code_statement_at(view, at, &(struct source_line){0}))
            return at;
    return start;
}

void prologue_foresee(struct view view, struct prologue *prologue)
{
    const struct isa *isa = view_isa(view);
    const struct cpu *cpu = view_cpu(view);
    struct rehearsal rehearsal = {.prologue = prologue};
    prologue->view = view;
    prologue->count = 0;
    for (unsigned number = 0; number < UOP_REGS; number++) {
        rehearsal.values[number] = cpu->regs[number];
        bool may_be_argument =
            number < isa->register_count && number != isa->sp && number != isa->zero;
        rehearsal.origins[number] = may_be_argument ? number : UOP_NONE;
    }
    guest_addr body = find_body(view, code_procedure_at(view, cpu->pc).start);
    struct insn insn;
    for (guest_addr pc = cpu->pc;
         pc < body && code_fetch(view, pc, &insn) && insn.flow == FLOW_NEXT; pc += INSN_BYTES) {
        struct uop uops[UOP_MAX];
        unsigned count = isa->lift(isa, &insn, pc, uops);
        for (unsigned i = 0; i < count; i++)
            if (!rehearse(&rehearsal, &uops[i]))
                return;
    }
}
