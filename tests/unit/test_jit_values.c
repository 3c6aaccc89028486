/* The host code of the pure micro-ops gives what uop_evaluate gives, wherever the operands are. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "sim/engine/jit/values.h"
#include "tests/unit/random_words.h"

enum { SEQUENCES = 30000, STATES = 8, LONGEST = 8, CODE_BYTES = 4096 };

/* A made-up ISA. Its odd registers are narrow, and the first of them are in host registers. */
enum { ZERO = ISA_BUSIEST + 6, REGISTERS, TEMPORARIES = 4 };

static uint64_t fit_register(const struct isa *isa, unsigned number, uint64_t value)
{
    (void)isa;
    return number % 2 ? (uint64_t)(int32_t)value : value;
}

static const struct isa made_up = {.word_bytes = 8,
                                   .zero = ZERO,
                                   .register_count = REGISTERS,
                                   .busiest = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9},
                                   .fit_register = fit_register};

struct sequence {
    struct uop uops[LONGEST];
    unsigned count;
};

/* Only a temporary that has been written may be read, and the latest result is a favourite. */
static uint8_t choose_operand(struct dice *dice, const struct sequence *so_far)
{
    if (!so_far->count || !dice_below(dice, 3))
        return (uint8_t)dice_below(dice, REGISTERS);
    unsigned back = dice_below(dice, 2) ? 0 : dice_below(dice, so_far->count);
    return so_far->uops[so_far->count - 1 - back].dst;
}

static struct uop choose_uop(struct dice *dice, const struct sequence *so_far)
{
    static const int64_t special[] = {0, 1, UINT8_MAX, UINT16_MAX, UINT32_MAX};
    static const uint8_t fusing[] = {UOP_MOV, UOP_AND, UOP_XOR, UOP_LT, UOP_SELECT};
    uint8_t code = dice_below(dice, 3) ? dice_below(dice, UOP_LAST_PURE + 1)
                                       : fusing[dice_below(dice, COUNT_OF(fusing))];
    struct uop uop = {.code = code};
    uop.size = code == UOP_MULH || code == UOP_MULHU || dice_below(dice, 2) ? 8 : 4;
    uop.a = code == UOP_MOV ? UOP_NONE : choose_operand(dice, so_far);
    uop.b = dice_below(dice, 3) ? choose_operand(dice, so_far) : UOP_IMM;
    uop.c = code == UOP_SELECT ? choose_operand(dice, so_far) : UOP_NONE;
    uop.imm = dice_below(dice, 2) ? special[dice_below(dice, COUNT_OF(special))]
                                  : (int64_t)random_integer(dice);
    uint8_t temporary = UOP_FIRST_TEMP + dice_below(dice, TEMPORARIES);
    const uint8_t results[] = {temporary, temporary, dice_below(dice, ZERO), uop.a, uop.b};
    uop.dst = results[dice_below(dice, COUNT_OF(results))];
    if (uop.dst == ZERO || uop.dst >= UOP_REGS)
        uop.dst = temporary;
    return uop;
}

static void evaluate(const struct sequence *sequence, uint64_t *regs)
{
    for (const struct uop *uop = sequence->uops; uop < sequence->uops + sequence->count; uop++) {
        uint64_t result = uop_evaluate(uop->code, uop->size, uop->a < UOP_REGS ? regs[uop->a] : 0,
                                       uop->b < UOP_REGS ? regs[uop->b] : (uint64_t)uop->imm,
                                       uop->c < UOP_REGS ? regs[uop->c] : 0);
        regs[uop->dst] = uop->dst < REGISTERS ? fit_register(NULL, uop->dst, result) : result;
    }
}

/* Writes a C function that takes the array of registers. */
static void translate(struct values *values, const struct sequence *sequence, unsigned reserved)
{
    static const uint8_t kept[] = {RBP, RBX, R12, R13, R14, R15};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        x86_push(values->x86, x86_register(kept[i]));
    x86_op(values->x86, X86_LEA, 8, RBP, x86_memory(RDI, VALUES_RBP_REGISTER * sizeof(uint64_t)));
    values_load_busiest(values);
    values_begin(values, sequence->uops, sequence->count, reserved);
    for (unsigned i = 0; i < sequence->count; i++)
        values_compute(values, i);
    values_store_busiest(values);
    for (size_t i = COUNT_OF(kept); i--;)
        x86_pop(values->x86, kept[i]);
    x86_return(values->x86, 0);
}

static void compare(struct dice *dice, const struct values *values, const struct sequence *sequence,
                    void (*function)(uint64_t *regs))
{
    uint64_t expected[UOP_REGS] = {0}, actual[UOP_REGS] = {0};
    for (unsigned reg = 0; reg < ZERO; reg++)
        expected[reg] = actual[reg] = fit_register(NULL, reg, random_integer(dice));
    evaluate(sequence, expected);
    function(actual);
    values_widen(values, actual);
    if (!memcmp(actual, expected, REGISTERS * sizeof *actual))
        return;
    for (const struct uop *uop = sequence->uops; uop < sequence->uops + sequence->count; uop++)
        print_error("code %u, size %u: %u from %u, %u, %u, 0x%" PRIx64 "\n", uop->code, uop->size,
                    uop->dst, uop->a, uop->b, uop->c, (uint64_t)uop->imm);
    for (unsigned reg = 0; reg < REGISTERS; reg++)
        assert_int_equal(actual[reg], expected[reg]);
}

static void random_sequences_give_what_is_evaluated(void **state)
{
    (void)state;
#ifndef __x86_64__
    skip();
#endif
    struct dice dice = {{3}};
    union {
        uint8_t *bytes;
        void (*function)(uint64_t *regs);
    } code = {mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    assert_ptr_not_equal(code.bytes, MAP_FAILED);
    for (unsigned tried = 0; tried < SEQUENCES * thoroughness(); tried++) {
        struct sequence sequence = {0};
        for (unsigned count = 1 + dice_below(&dice, LONGEST); sequence.count < count;
             sequence.count++)
            sequence.uops[sequence.count] = choose_uop(&dice, &sequence);
        sequence.uops[sequence.count - 1].dst = (uint8_t)dice_below(&dice, ZERO);

        struct x86 x86 = {code.bytes};
        struct values values;
        values_init(&values, &made_up, &x86);
        translate(&values, &sequence, tried % 4 ? 0 : 1U << R11);
        for (int i = 0; i < STATES; i++)
            compare(&dice, &values, &sequence, code.function);
    }
    munmap(code.bytes, CODE_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_sequences_give_what_is_evaluated)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
