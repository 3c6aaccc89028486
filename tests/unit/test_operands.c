/* What insn_operands says of random instructions of every row, against what running them does. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "isa/operands.h"
#include "sim/base/random.h"
#include "tests/unit/twins.h"

enum { TRIES = 8, DATA = 0x100000, DATA_BYTES = 0x40000 };

static void check_store(const struct cpu *before, const struct insn *insn,
                        struct value_place stored, uint64_t found)
{
    uint64_t value = before->regs[stored.reg];
    if (stored.high != UOP_NONE)
        value = (uint32_t)value | before->regs[stored.high] << 32;
    if (stored.bytes == insn->access_size)
        assert_int_equal(found, uop_unsigned(value, stored.bytes));
}

static void check_insn(const struct isa *isa, struct memory *memory, const struct insn *insn,
                       uint64_t *random)
{
    struct insn_operands operands = insn_operands(isa, insn);
    struct cpu before = {.link = CPU_NO_LINK};
    for (unsigned reg = 0; reg < isa->register_count; reg++)
        if (isa->registers[reg].kind == REGISTER_FLOAT && reg != isa->zero)
            before.regs[reg] = isa_fit_register(isa, reg, random_next(random));
        else if (isa->registers[reg].kind == REGISTER_INTEGER && reg != isa->zero)
            before.regs[reg] = DATA + DATA_BYTES / 4 + random_below(random, DATA_BYTES / 2);
    struct cpu after = before;
    struct uop uops[UOP_MAX];
    struct effect effect;
    cpu_execute(&after, isa, memory, uops, isa->lift(isa, insn, 0, uops), &effect);
    for (unsigned reg = 0; reg < isa->register_count; reg++)
        assert_true(before.regs[reg] == after.regs[reg] || reg == isa->float_status ||
                    register_set_has(&operands.writes, reg));
    if (!effect.access)
        return;

    guest_addr address =
        before.regs[operands.base] + before.regs[operands.index] + (uint64_t)operands.offset;
    if (operands.aligns)
        address -= address % insn->access_size;
    assert_int_equal(address & isa->address_mask, effect.address);
    uint64_t found;
    if (effect.access == ACCESS_STORE && !effect.fault && !operands.aligns &&
        !memory_load(memory, effect.address, insn->access_size, &found))
        check_store(&before, insn, operands.stored, found);
}

static void operands_are_what_an_instruction_uses(void **state)
{
    const struct isa *isa = isa_find(*state);
    struct twins *twins = twins_create(isa, 1);
    struct encodings encodings = encodings_of(isa);
    uint64_t random = 0;
    twins_map(twins, DATA, DATA_BYTES, MEMORY_READ | MEMORY_WRITE);
    ARRAY_EACH (encoding, encodings) {
        for (int i = 0; i < TRIES; i++) {
            struct insn insn = random_insn(&twins->dice, isa, *encoding);
            check_insn(isa, twins->both[1].memory, &insn, &random);
        }
    }
    ARRAY_CLEAR(encodings);
    twins_destroy(twins);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_ISA(operands_are_what_an_instruction_uses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
