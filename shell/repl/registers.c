#include "shell/repl/registers.h"

#include "shell/repl/code.h"
#include "shell/repl/value.h"
#include "sim/debug.h"
#include "sim/mmu.h"

enum { HALF_BITS = SIZE_FLOAT * BYTE_BITS };

unsigned registers_number(const struct isa *isa, unsigned dwarf_number)
{
    return dwarf_number < DEBUG_FIRST_FLOAT ? dwarf_number
                                            : isa->first_float + dwarf_number - DEBUG_FIRST_FLOAT;
}

/* The ISA gives it away in how it reads one. */
bool registers_pair_doubles(const struct isa *isa)
{
    uint64_t registers[UOP_REGS] = {0};
    registers[isa->first_float + 1] = 1;
    return isa->double_value(isa, registers, 0) != 0;
}

static bool is_float(const struct isa *isa, unsigned number)
{
    return isa->registers[number].kind == REGISTER_FLOAT;
}

uint64_t registers_get(const struct isa *isa, const uint64_t *values, unsigned number,
                       unsigned size)
{
    assert(size > 0 && size <= sizeof *values);
    if (is_float(isa, number) && (size == SIZE_DOUBLE || isa->singles_are_wide))
        return value_of_real(size, isa->double_value(isa, values, number - isa->first_float)).bits;
    return uop_unsigned(values[number], size);
}

static void put_low_half(const struct isa *isa, uint64_t *values, unsigned number, uint32_t half)
{
    values[number] = isa_fit_register(isa, number, values[number] >> HALF_BITS << HALF_BITS | half);
}

void registers_put(const struct isa *isa, uint64_t *values, unsigned number, unsigned size,
                   uint64_t bits)
{
    if (!is_float(isa, number)) {
        /* A word is held sign-extended, whatever its type. */
        values[number] =
            isa_fit_register(isa, number, size == SIZE_INT ? (uint64_t)(int32_t)bits : bits);
    } else if (size == SIZE_DOUBLE && registers_pair_doubles(isa)) {
        unsigned even = number - (number - isa->first_float) % 2;
        put_low_half(isa, values, even, (uint32_t)bits);
        put_low_half(isa, values, even + 1, (uint32_t)(bits >> HALF_BITS));
    } else if (size == SIZE_DOUBLE) {
        values[number] = isa_fit_register(isa, number, bits);
    } else if (isa->singles_are_wide) {
        double real = value_real(value_of_bits(type_basic(TYPE_FLOAT, SIZE_FLOAT), bits));
        values[number] = isa_fit_register(isa, number, value_of_real(SIZE_DOUBLE, real).bits);
    } else {
        put_low_half(isa, values, number, (uint32_t)bits);
    }
}

/* The call or handler that the frame's procedure was entered by, or that lies `inward` further in.
 */
static struct frame call_of(const struct stack_frame *frame, size_t inward)
{
    return calls_frame_of(frame->calls, frame->view.thread->number, frame->activation - inward);
}

static bool sets_gp(struct view view, guest_addr address)
{
    const struct isa *isa = view_isa(view);
    struct insn insn;
    struct uop uops[UOP_MAX];
    return code_fetch(view, address, &insn) && isa->lift(isa, &insn, address, uops) == 1 &&
           uops->dst == isa->gp;
}

/* Just before the call's end, as what holds after it need not hold during it. To the compiler, the
 * code that sets gp again is part of the call. */
guest_addr registers_rule_address(const struct stack_frame *frame)
{
    if (!frame->activation || call_of(frame, 1).is_handler)
        return frame->pc;
    guest_addr end = call_of(frame, 1).return_address;
    guest_addr last = end + view_isa(frame->view)->skippable_bytes;
    while (end < last && sets_gp(frame->view, end))
        end += INSN_BYTES;
    return end - 1;
}

static void find_rules(const struct stack_frame *frame, struct unwind_rules *rules)
{
    struct place place = view_place(frame->view, registers_rule_address(frame));
    image_unwind_rules(place.image, place.address, rules);
}

bool registers_entry_sp(const struct stack_frame *frame, const struct registers *registers,
                        guest_addr *sp)
{
    if (!frame->calls)
        return false;
    if (frame->activation < calls_depth_of(frame->calls, frame->view.thread->number)) {
        *sp = call_of(frame, 0).sp;
        return true;
    }
    /* It was called before the trace begins. */
    struct unwind_rules rules;
    find_rules(frame, &rules);
    *sp = (registers->values[rules.base] + (uint64_t)rules.offset) &
          view_isa(frame->view)->address_mask;
    return rules.knows_entry_sp && !(registers->lost >> rules.base & 1);
}

static unsigned slot_size(const struct isa *isa, unsigned number)
{
    return is_float(isa, number) ? SIZE_DOUBLE : isa->word_bytes;
}

static void restore_saved(const struct stack_frame *frame, struct registers *registers)
{
    const struct isa *isa = view_isa(frame->view);
    struct unwind_rules rules;
    find_rules(frame, &rules);
    for (unsigned i = 0; i < DEBUG_REGISTERS; i++) {
        if (!(rules.saved >> i & 1))
            continue;
        unsigned number = registers_number(isa, i), size = slot_size(isa, number);
        int64_t offset = rules.saved_at[i];
        /* With words of 32 bits, the halves of a double have a rule each. */
        bool has_halves = size > isa->word_bytes;
        if (has_halves && i % 2)
            continue;
        if (has_halves && rules.saved >> (i + 1) & 1)
            offset = MIN(offset, rules.saved_at[i + 1]);
        guest_addr slot = call_of(frame, 0).sp + (uint64_t)offset;
        uint8_t bytes[SIZE_DOUBLE];
        if (!mmu_peek(view_memory(frame->view), slot, bytes, size))
            continue;
        registers_put(isa, registers->values, number, size,
                      bytes_load(bytes, size, isa->big_endian));
        registers->slots[number] = slot;
        registers->lost &= ~((uint64_t)1 << i);
    }
}

/* A handler starts with the interrupted code's preserved registers, but on a stack of its own. */
static void pass_handler(const struct stack_frame *frame, struct registers *registers)
{
    const struct isa *isa = view_isa(frame->view);
    registers->lost |= ~isa->preserved | (uint64_t)1 << isa->ra | (uint64_t)1 << isa->sp;
    struct unwind_rules rules;
    guest_addr entry_sp;
    find_rules(frame, &rules);
    if (rules.knows_entry_sp && rules.base == isa->sp &&
        registers_entry_sp(frame, registers, &entry_sp)) {
        registers->values[isa->sp] = entry_sp - (uint64_t)rules.offset;
        registers->lost &= ~((uint64_t)1 << isa->sp);
    }
}

void registers_of(const struct stack_frame *frame, struct registers *registers)
{
    const struct isa *isa = view_isa(frame->view);
    *registers = (struct registers){.lost = frame->calls ? 0 : UINT64_MAX};
    memcpy(registers->values, view_cpu(frame->view)->regs, sizeof registers->values);
    struct stack_frame inner = frames_innermost(frame->view, frame->calls);
    while (inner.activation < frame->activation) {
        restore_saved(&inner, registers);
        struct frame call = call_of(&inner, 0);
        inner.activation++;
        inner.pc = call.call;
        registers->values[isa->sp] = isa_fit_register(isa, isa->sp, call.sp);
        registers->lost &= ~((uint64_t)1 << isa->sp);
        if (call.is_handler)
            pass_handler(&inner, registers);
    }
}

bool registers_store(const struct stack_frame *frame, const struct registers *registers,
                     struct error *error)
{
    struct view view = frame->view;
    const struct isa *isa = view_isa(view);
    struct registers old;
    registers_of(frame, &old);
    if (frame->activation && registers->values[isa->sp] != old.values[isa->sp])
        return error_set(error, "an outer frame's $sp is kept nowhere; select frame 0 first");
    for (unsigned number = 0; number < isa->register_count; number++) {
        if (registers->values[number] == old.values[number])
            continue;
        bool is_half = is_float(isa, number) && registers_pair_doubles(isa);
        unsigned whole = number - (is_half ? (number - isa->first_float) % 2 : 0);
        unsigned size = slot_size(isa, whole);
        uint8_t bytes[SIZE_DOUBLE];
        bytes_store(bytes, size, isa->big_endian,
                    registers_get(isa, registers->values, whole, size));
        if (old.slots[whole])
            mmu_poke(view_memory(view), old.slots[whole], bytes, size);
        else
            machine_set_register_of(view.machine, view.thread, number, registers->values[number]);
    }
    return true;
}
