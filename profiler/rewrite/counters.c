/* The code that adds one to a 64-bit counter.
 *
 * A plain addition is not safe from a signal handler that uses the same counter, so its words say
 * how far to rewind, and the run-time code starts it again. An atomic one is safe from threads too.
 * With 32-bit registers the high half is touched only when the low half comes round to 0. */
#include "profiler/rewrite/translation.h"

enum { HALF_BITS = 16, HALF_BYTES = 4, SPILL_COST = 2 };

unsigned counters_find_free(const struct translation *t, uint32_t live)
{
    const struct isa *isa = t->survey->isa;
    live |= register_bit(isa->zero) | register_bit(isa->sp) | register_bit(t->survey->target->base);
    return ~live ? (unsigned)__builtin_ctz(~live) : isa->zero;
}

void counters_set_base(struct translation *t, guest_addr window)
{
    if (t->base == window)
        return;
    asm_imm(&t->as, OP_HIGH, t->survey->target->base, 0, (int64_t)(window >> HALF_BITS));
    t->as.can_move = true;
    t->base = window;
}

static void load_and_add(struct assembler *as, enum op load, unsigned value, unsigned base,
                         int offset)
{
    asm_imm(as, load, value, base, offset);
    as->rewind = load == OP_LOAD ? INSN_BYTES : 0;
    asm_imm(as, OP_ADD_IMM, value, value, 1);
}

static void store(struct assembler *as, enum op op, unsigned value, unsigned base, int offset,
                  struct progress after)
{
    asm_imm(as, op, value, base, offset);
    as->rewind = 0;
    as->progress = after;
}

static void branch_if_not_zero(struct assembler *as, unsigned value, label to, bool is_far)
{
    uint8_t rewind = as->rewind;
    asm_branch_word(as, asm_encode(as, OP_IF_NOT_ZERO, value, 0, 0), to, is_far);
    as->rewind = rewind;
}

static bool add_plainly(struct assembler *as, const struct count *count, unsigned base, int offset,
                        unsigned value)
{
    if (as->isa->word_bytes == COUNTER_BYTES) {
        load_and_add(as, OP_LOAD, value, base, offset);
        store(as, OP_STORE, value, base, offset, count->after);
        as->can_move = true;
        return false;
    }
    int low = offset + (as->isa->big_endian ? HALF_BYTES : 0), high = low ^ HALF_BYTES;
    label done = count->then ? count->then : asm_label(as);
    load_and_add(as, OP_LOAD, value, base, low);
    branch_if_not_zero(as, value, done, count->then && count->is_far);
    store(as, OP_STORE, value, base, low, count->after);
    load_and_add(as, OP_LOAD, value, base, high);
    store(as, OP_STORE, value, base, high, count->after);
    if (count->then)
        asm_goto(as, done);
    else
        asm_bind(as, done);
    return count->then;
}

/* Until the store has been tested, only a register knows whether it counted. */
static bool add_atomically(struct assembler *as, const struct count *count, unsigned base,
                           int offset, unsigned value)
{
    bool has_halves = as->isa->word_bytes < COUNTER_BYTES;
    int low = offset + (has_halves && as->isa->big_endian ? HALF_BYTES : 0);
    label again = asm_here(as), tried = asm_label(as);
    load_and_add(as, OP_LOAD_LINKED, value, base, low);
    if (has_halves)
        branch_if_not_zero(as, value, tried, false);
    store(as, OP_STORE_CONDITIONAL, value, base, low, count->after);
    as->is_vague = true;
    if (has_halves) {
        asm_if(as, OP_IF_ZERO, value, again);
        label carry = asm_here(as);
        load_and_add(as, OP_LOAD_LINKED, value, base, low ^ HALF_BYTES);
        store(as, OP_STORE_CONDITIONAL, value, base, low ^ HALF_BYTES, count->after);
        asm_if(as, OP_IF_ZERO, value, carry);
    }
    asm_bind(as, tried);
    if (!count->then) {
        asm_if(as, OP_IF_ZERO, value, again);
        return false;
    }
    branch_if_not_zero(as, value, count->then, count->is_far);
    asm_fill_slot(as);
    asm_goto(as, again);
    return true;
}

bool counters_add_at(struct translation *t, const struct count *count, unsigned base, int offset,
                     unsigned scratch)
{
    bool was_vague = t->as.is_vague;
    bool went = (t->is_atomic ? add_atomically : add_plainly)(&t->as, count, base, offset, scratch);
    t->as.is_vague = was_vague;
    return went;
}

struct registers {
    unsigned value, base;
    uint32_t spilled;
};

static unsigned take_register(const struct translation *t, uint32_t live, unsigned victim,
                              uint32_t *spilled)
{
    unsigned reg = counters_find_free(t, live);
    if (reg != t->survey->isa->zero)
        return reg;
    *spilled |= register_bit(victim);
    return victim;
}

static struct registers choose_registers(const struct translation *t, uint32_t live)
{
    const struct target *target = t->survey->target;
    struct registers regs = {.base = target->base};
    regs.value = take_register(t, live, target->work[0], &regs.spilled);
    if (base_is_live(t, live))
        regs.base = take_register(t, live | register_bit(regs.value), target->base, &regs.spilled);
    return regs;
}

unsigned counters_spill_cost(const struct translation *t, uint32_t live)
{
    struct registers regs = choose_registers(t, live);
    unsigned spills = (unsigned)__builtin_popcount(regs.spilled);
    return (spills ? (spills + 1) * SPILL_COST : 0) + base_is_live(t, live);
}

static void move_spilled(struct translation *t, const struct registers *regs, enum op op)
{
    if (regs->spilled & register_bit(regs->value))
        asm_imm(&t->as, op, regs->value, t->survey->isa->sp, FRAME_WORK);
    if (regs->spilled & register_bit(regs->base))
        asm_imm(&t->as, op, regs->base, t->survey->isa->sp, FRAME_BASE);
}

bool counters_add(struct translation *t, struct count count)
{
    struct assembler *as = &t->as;
    const unsigned sp = as->isa->sp;
    struct registers regs = choose_registers(t, count.live);
    if (regs.spilled) {
        asm_imm(as, OP_ADD_IMM, sp, sp, -FRAME_BYTES);
        move_spilled(t, &regs, OP_STORE);
        count.then = 0;
    }
    if (base_is_live(t, count.live))
        asm_constant(as, regs.base, window_of(count.address));
    else
        counters_set_base(t, window_of(count.address));
    bool went = counters_add_at(t, &count, regs.base, (int16_t)count.address, regs.value);
    if (regs.spilled) {
        move_spilled(t, &regs, OP_LOAD);
        asm_imm(as, OP_ADD_IMM, sp, sp, FRAME_BYTES);
        as->can_move = true;
    }
    return went;
}
