/* The engine jit does what interp does at the edges of floating point and of the address space. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tests/unit/twins.h"

/* No wild address is likely to be that of the code. */
enum { CODE = 0x5a6000, PAGE = 1 << 13, FAR_LIMIT = 1000 };

static struct twins *create_with_code(const struct isa *isa, unsigned permissions)
{
    struct twins *twins = twins_create(isa, WATCH_WAYS);
    twins_map(twins, CODE, PAGE, permissions);
    twins_poke(twins, CODE + INSN_BYTES, INSN_BYTES, faulting_word(&twins->dice, isa));
    return twins;
}

/* Returns whether the instruction at CODE completed. */
static bool run_one(struct twins *twins)
{
    twins_go_to(twins, CODE);
    assert_int_equal(twins_run_for(twins, FAR_LIMIT).reason, STOP_FAULT);
    return twins_cpu(twins)->pc != CODE;
}

static bool find_form(const struct isa *isa, const struct insn *insn, struct float_form *form)
{
    struct uop uops[UOP_MAX];
    unsigned count = isa->lift(isa, insn, CODE, uops);
    for (unsigned i = 0; i < count; i++)
        if (uops[i].code == UOP_FLOAT)
            return isa->describe_float(&uops[i], form);
    return false;
}

static void floating_point_agrees(void **state)
{
    enum { WORDS = 12, STATES = 20 };
    const struct isa *isa = isa_find(*state);
    struct encodings encodings = encodings_of(isa);
    struct twins *twins = create_with_code(isa, MEMORY_EXEC);
    unsigned outcomes[2] = {0};
    ARRAY_EACH (encoding, encodings) {
        for (unsigned words = 0; words < WORDS * thoroughness(); words++) {
            struct insn insn = random_insn(&twins->dice, isa, *encoding);
            struct float_form form;
            if (!find_form(isa, &insn, &form))
                break;
            twins->seed = insn.word;
            twins_poke(twins, CODE, INSN_BYTES, insn.word);
            for (unsigned states = 0; states < STATES; states++) {
                twins_roll_floats(twins, form.from);
                outcomes[run_one(twins)]++;
            }
        }
    }
    assert_in_range(outcomes[false], 1, outcomes[true]); /* some trap, and most do not */
    twins_destroy(twins);
    ARRAY_CLEAR(encodings);
}

/* This one changes the status even though it traps. */
static void a_trapping_write_in_a_slot_leaves_its_branch_as_decided(void **state)
{
    const uint32_t bc1t = 0x45010004, ctc1_t0_to_fcsr = 0x44c8f800;
    struct twins *twins = create_with_code(isa_find(*state), MEMORY_EXEC);
    twins_poke(twins, CODE, INSN_BYTES, bc1t);
    twins_poke(twins, CODE + INSN_BYTES, INSN_BYTES, ctc1_t0_to_fcsr);
    twins_set(twins, MIPS_T0, FCSR_WRITABLE);
    run_one(twins);
    assert_true(twins_cpu(twins)->in_slot && !twins_cpu(twins)->taken);
    twins_destroy(twins);
}

/* Wild addresses. */

#define BAIT 0x5ca1ab1e5ca1ab1e

/* Either end of the guest's space, any power of two, and qsim's own data, as the host and as the
 * guest would name it. Each is moved by about as much as an instruction's offset can undo. */
static uint64_t wild_address(struct twins *twins, const uint64_t *bait)
{
    struct dice *dice = &twins->dice;
    const struct memory *memory = twins->both[0].memory;
    const uint64_t places[] = {0,
                               memory->size,
                               random_integer(dice),
                               (uintptr_t)bait,
                               (uintptr_t)bait - (uintptr_t)memory->base,
                               (uintptr_t)memory->base};
    const int64_t moves[] = {0, (int64_t)dice_below(dice, 17) - 8, (int16_t)dice_word(dice)};
    return places[dice_below(dice, COUNT_OF(places))] + moves[dice_below(dice, COUNT_OF(moves))];
}

static void try_wild_addresses(const struct isa *isa, unsigned code_permissions)
{
    enum { WORDS = 8, STATES = 16, END_BYTES = 4 * PAGE };
    struct encodings encodings = encodings_of(isa);
    struct twins *twins = create_with_code(isa, code_permissions);
    uint64_t on_stack = BAIT, *baits[] = {&on_stack, alloc_copy(&on_stack, sizeof on_stack)};
    unsigned outcomes[2] = {0};
    twins_map(twins, 0, END_BYTES, MEMORY_WRITE);
    twins_map(twins, isa->user_size - END_BYTES, END_BYTES, MEMORY_WRITE);
    ARRAY_EACH (encoding, encodings) {
        for (unsigned words = 0; words < WORDS * thoroughness(); words++) {
            struct insn insn = random_insn(&twins->dice, isa, *encoding), near;
            if (!insn.access_size && !(insn.flags & INSN_INDIRECT))
                continue;
            if (words % 2 && try_operands(isa, *encoding, insn.word & ~UINT16_MAX, &near))
                insn = near;
            twins->seed = insn.word;
            twins_poke(twins, CODE, INSN_BYTES, insn.word);
            for (unsigned states = 0; states < STATES; states++) {
                for (unsigned reg = 0; reg < 32; reg++)
                    twins_set(twins, reg, wild_address(twins, baits[states % 2]));
                outcomes[run_one(twins)]++;
            }
            twins_compare_memory(twins);
        }
    }
    assert_in_range(outcomes[true], 1, outcomes[false]); /* some are mapped, and most are not */
    assert_true(*baits[0] == BAIT && *baits[1] == BAIT);
    free(baits[1]);
    twins_destroy(twins);
    ARRAY_CLEAR(encodings);
}

static void wild_addresses_fault_only_the_guest(void **state)
{
    try_wild_addresses(isa_find(*state), MEMORY_EXEC);
    try_wild_addresses(isa_find(*state), MEMORY_EXEC | MEMORY_WRITE); /* so stores are checked */
}

/* The first operand of the instruction, and its last result. */
static struct uop outline_of(const struct isa *isa, const struct insn *insn)
{
    struct uop uops[UOP_MAX];
    unsigned count = isa->lift(isa, insn, CODE, uops);
    return count ? (struct uop){.a = uops[0].a, .dst = uops[count - 1].dst}
                 : (struct uop){.a = UOP_NONE, .dst = UOP_NONE};
}

/* An access, an instruction that changes its base, and the access again. Every other register, and
 * the memory, holds the guest's name for some data of qsim's. */
static void a_base_that_has_changed_is_checked_again(void **state)
{
    enum { PROGRAMS = 300, DATA = CODE + PAGE };
    const struct isa *isa = isa_find(*state);
    struct encodings rows = encodings_of(isa);
    struct twins *twins = create_with_code(isa, MEMORY_EXEC);
    struct dice *dice = &twins->dice;
    uint64_t bait = BAIT, lure = (uintptr_t)&bait - (uintptr_t)twins->both[0].memory->base;
    unsigned late_faults = 0;
    twins_map(twins, DATA, PAGE, MEMORY_WRITE);
    twins_poke(twins, CODE + 3 * INSN_BYTES, INSN_BYTES, faulting_word(dice, isa));
    for (unsigned programs = 0; programs < PROGRAMS * thoroughness();) {
        struct insn access, change;
        if (!try_operands(isa, rows.items[dice_below(dice, rows.count)], dice_word(dice) << 16,
                          &access) ||
            !access.access_size || outline_of(isa, &access).a >= 32 ||
            outline_of(isa, &access).a == isa->zero)
            continue;
        unsigned base = outline_of(isa, &access).a;
        do
            change = random_insn(dice, isa, rows.items[dice_below(dice, rows.count)]);
        while (change.flow != FLOW_NEXT || outline_of(isa, &change).dst != base);

        for (unsigned i = 0; i < 3; i++)
            twins_poke(twins, CODE + i * INSN_BYTES, INSN_BYTES,
                       i == 1 ? change.word : access.word);
        for (unsigned reg = 0; reg < isa->float_status; reg++)
            twins_set(twins, reg, reg == base ? DATA : lure);
        twins_poke(twins, DATA, sizeof lure, lure);
        twins->seed = programs++;
        run_one(twins);
        late_faults += twins_cpu(twins)->pc == CODE + 2 * INSN_BYTES;
    }
    assert_true(late_faults > PROGRAMS / 4 && bait == BAIT);
    twins_destroy(twins);
    ARRAY_CLEAR(rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ISA(floating_point_agrees),
        ON_ISA(a_trapping_write_in_a_slot_leaves_its_branch_as_decided, "mips32el"),
        ON_EVERY_ISA(wild_addresses_fault_only_the_guest),
        ON_EVERY_ISA(a_base_that_has_changed_is_checked_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
