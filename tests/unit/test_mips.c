/* What the MIPS decoder says of flow and faults, and the rules that all micro-ops keep. Words are
 * as the GNU assembler encodes the instruction named beside them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "isa/mips/table.h"
#include "sim/cpu.h"
#include "tests/unit/edge_values.h"

enum { PC = 0x400000, WRITABLE = 0x1000, READ_ONLY = 0x2000, UNMAPPED = 0x3000, PAGE = 0x1000 };

struct bench {
    const struct isa *isa;
    struct memory *memory;
    struct cpu cpu;
};

static int create_bench(void **state)
{
    struct error error;
    struct bench *bench = NEW(struct bench);
    bench->isa = isa_find(*state);
    bench->memory = memory_create(bench->isa, &error);
    bench->cpu.link = CPU_NO_LINK;
    *state = bench;
    return !memory_map(bench->memory, WRITABLE, PAGE, MEMORY_READ | MEMORY_WRITE) ||
           !memory_map(bench->memory, READ_ONLY, PAGE, MEMORY_READ);
}

static int destroy_bench(void **state)
{
    memory_destroy(((struct bench *)*state)->memory);
    free(*state);
    return 0;
}

static struct insn decode(const struct isa *isa, uint32_t word)
{
    struct insn insn;
    isa->decode(isa, word, PC, &insn);
    return insn;
}

static struct effect run(struct bench *bench, uint32_t word)
{
    struct insn insn = decode(bench->isa, word);
    struct uop uops[UOP_MAX];
    struct effect effect;
    unsigned count = bench->isa->lift(bench->isa, &insn, PC, uops);
    cpu_execute(&bench->cpu, bench->isa, bench->memory, uops, count, &effect);
    return effect;
}

static void transfers_have_their_flow(void **state)
{
    enum { IF = INSN_CONDITIONAL, LIKELY = INSN_CONDITIONAL | INSN_ANNULS, VIA = INSN_INDIRECT };
    static const struct {
        uint32_t word;
        uint8_t flow, flags;
        guest_addr target;
    } cases[] = {
        {0x10850003, FLOW_JUMP, IF, PC + 16},             /* beq a0,a1 */
        {0x1084ffff, FLOW_JUMP, 0, PC},                   /* beq a0,a0 */
        {0x50840003, FLOW_JUMP, 0, PC + 16},              /* beql a0,a0 */
        {0x14840003, FLOW_JUMP, IF, PC + 16},             /* bne a0,a0 */
        {0x54850003, FLOW_JUMP, LIKELY, PC + 16},         /* bnel a0,a1 */
        {0x04010003, FLOW_JUMP, 0, PC + 16},              /* bgez zero */
        {0x04210003, FLOW_JUMP, IF, PC + 16},             /* bgez at */
        {0x58000003, FLOW_JUMP, 0, PC + 16},              /* blezl zero */
        {0x04110003, FLOW_CALL, 0, PC + 16},              /* bal */
        {0x04110001, FLOW_JUMP, 0, PC + 8},               /* bal .+8 */
        {0x04100003, FLOW_JUMP, IF, PC + 16},             /* bltzal zero */
        {0x04930003, FLOW_CALL, LIKELY, PC + 16},         /* bgezall a0 */
        {0x45030003, FLOW_JUMP, LIKELY, PC + 16},         /* bc1tl */
        {0x0bffffff, FLOW_JUMP, 0, 0x0ffffffc},           /* j */
        {0x0c100002, FLOW_CALL, 0, PC + 8},               /* jal .+8 */
        {0x03e00008, FLOW_RETURN, VIA, 0},                /* jr ra */
        {0x03e00408, FLOW_RETURN, VIA, 0},                /* jr.hb ra */
        {0x03200008, FLOW_JUMP, VIA | INSN_TAIL_CALL, 0}, /* jr t9 */
        {0x00400008, FLOW_JUMP, VIA, 0},                  /* jr v0 */
        {0x00400009, FLOW_JUMP, VIA, 0},                  /* jalr zero,v0 */
        {0x0320f809, FLOW_CALL, VIA, 0},                  /* jalr t9 */
    };
    const struct bench *bench = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct insn insn = decode(bench->isa, cases[i].word);
        if (insn.flow != cases[i].flow || insn.flags != (cases[i].flags | INSN_DELAYED) ||
            insn.target != cases[i].target)
            fail_msg("word %08x", cases[i].word);
    }
}

static void a_jump_stays_in_the_region_of_its_slot(void **state)
{
    const struct bench *bench = *state;
    struct insn insn;
    bench->isa->decode(bench->isa, 0x08000001, 0x1ffffffc, &insn);
    assert_int_equal(insn.target, 0x20000004);
}

static void faults_have_their_kind(void **state)
{
    static const struct {
        uint32_t word;
        enum fault_kind fault;
    } cases[] = {
        {0x0000000d, FAULT_BREAK},       /* break */
        {0x0006000d, FAULT_OVERFLOW},    /* break 6 */
        {0x0007000d, FAULT_DIVIDE},      /* break 7 */
        {0x000001cd, FAULT_DIVIDE},      /* break 0,7 */
        {0x000701cd, FAULT_BREAK},       /* break 7,7 */
        {0x000001f4, FAULT_DIVIDE},      /* teq zero,zero,7 */
        {0x7000003f, FAULT_BREAK},       /* sdbbp */
        {0x42000018, FAULT_ILLEGAL},     /* eret */
        {0x7c02203b, FAULT_ILLEGAL},     /* rdhwr v0,$4 */
        {0x44421000, FAULT_ILLEGAL},     /* cfc1 v0,$2 */
        {0x7c82f840, FAULT_ILLEGAL},     /* ext v0,a0,1,32 */
        {0x46220840, FAULT_ILLEGAL},     /* add.d $f1,$f1,$f2 */
        {0x46200025, FAULT_ILLEGAL},     /* cvt.l.d $f0,$f0 */
        {0x00850818, FAULT_UNSUPPORTED}, /* mult $ac1,a0,a1 */
        {0x18850003, FAULT_UNSUPPORTED}, /* bgeuc a0,a1 */
        {0x74000000, FAULT_UNSUPPORTED}, /* jalx */
    };
    struct bench *bench = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (decode(bench->isa, cases[i].word).flow != FLOW_FAULT ||
            run(bench, cases[i].word).fault != cases[i].fault)
            fail_msg("word %08x", cases[i].word);
}

static void a_partial_access_is_its_aligned_word(void **state)
{
    struct bench *bench = *state;
    const uint32_t lwl = 0x88820000, swl = 0xa8820000; /* v0,0(a0) */
    uint64_t stored;
    bench->cpu.regs[MIPS_V0] = 0x11223344;
    bench->cpu.regs[MIPS_A0] = READ_ONLY - 3;
    assert_int_equal(run(bench, swl).address, READ_ONLY - 4);
    memory_load(bench->memory, READ_ONLY - 4, 4, &stored);
    assert_int_equal(stored, bench->isa->big_endian ? 0x00112233 : 0x00001122);

    bench->cpu.regs[MIPS_A0] = UNMAPPED - 1;
    assert_int_equal(run(bench, swl).fault, FAULT_PROTECTED);
    struct effect effect = run(bench, lwl);
    assert_true(!effect.fault && effect.access == ACCESS_LOAD && effect.address == UNMAPPED - 4);
}

static void a_load_into_zero_is_a_reference_and_a_prefetch_is_not(void **state)
{
    struct bench *bench = *state;
    const uint32_t lw_zero = 0x8c800000, pref = 0xcc800000; /* 0(a0) */
    memory_store(bench->memory, WRITABLE, 4, 1);
    bench->cpu.regs[MIPS_A0] = WRITABLE;
    assert_int_equal(run(bench, lw_zero).access, ACCESS_LOAD);
    assert_int_equal(bench->cpu.regs[MIPS_ZERO], 0);
    bench->cpu.regs[MIPS_A0] = UNMAPPED;
    assert_int_equal(run(bench, lw_zero).fault, FAULT_UNMAPPED);
    struct effect effect = run(bench, pref);
    assert_true(!effect.fault && effect.access == ACCESS_NONE);
}

static void a_link_serves_one_aligned_store(void **state)
{
    struct bench *bench = *state;
    const uint32_t ll = 0xc0820000, sc = 0xe0820000, lw = 0x8c820000; /* v0,0(a0) */
    uint64_t *regs = bench->cpu.regs;
    memory_store(bench->memory, WRITABLE, 4, UINT32_MAX);
    regs[MIPS_A0] = WRITABLE;
    run(bench, ll);
    assert_int_equal(regs[MIPS_V0], UINT64_MAX);
    assert_true(run(bench, sc).access == ACCESS_STORE && regs[MIPS_V0] == 1);
    assert_true(run(bench, sc).access == ACCESS_NONE && regs[MIPS_V0] == 0);

    regs[MIPS_A0] = WRITABLE + 1;
    assert_int_equal(run(bench, ll).fault, FAULT_MISALIGNED);
    assert_int_equal(run(bench, sc).fault, FAULT_MISALIGNED);
    assert_int_equal(run(bench, lw).fault, FAULT_NONE);
    assert_int_equal(regs[MIPS_V0], 0x00ffffff);
}

static void a_narrowed_nan_stays_a_nan(void **state)
{
    struct bench *bench = *state;
    bench->cpu.regs[MIPS_F0] = 1;
    bench->cpu.regs[MIPS_F0 + 1] = 0x7ff00000;
    run(bench, 0x46200020); /* cvt.s.d $f0,$f0 */
    assert_int_equal(bench->cpu.regs[MIPS_F0], 0x7fbfffff);
}

static void registers_have_names_and_widths(void **state)
{
    const struct isa *isa = ((const struct bench *)*state)->isa, *wide = isa_find("mips32el-fr1");
    assert_int_equal(isa_find_register(isa, "t0"), 8);
    assert_int_equal(isa_find_register(isa, "r8"), 8);
    assert_int_equal(isa_find_register(isa, "fp"), 30);
    assert_int_equal(isa_find_register(isa, "f31"), MIPS_F0 + 31);
    assert_int_equal(isa_find_register(isa, "fsr"), MIPS_FCSR);
    assert_int_equal(isa_find_register(isa, "r32"), -1);
    assert_null(isa_find("vax"));

    assert_int_equal(isa_fit_register(isa, MIPS_ZERO, 1), 0);
    assert_int_equal(isa_fit_register(isa, MIPS_HI, 0x180000000), 0xffffffff80000000);
    assert_int_equal(isa_fit_register(isa, MIPS_F0, UINT64_MAX), UINT32_MAX);
    assert_int_equal(isa_fit_register(wide, MIPS_F0, UINT64_MAX), UINT64_MAX);

    const uint64_t regs[UOP_REGS] = {[MIPS_F0 + 1] = 0x3fe00000,
                                     [MIPS_F0 + 3] = 0x4000000000000000};
    assert_true(isa->double_value(isa, regs, 0) == 0.5);
    assert_true(wide->double_value(wide, regs, 3) == 2.0);
}

static bool can_fault(const struct uop *uop)
{
    return uop->code > UOP_LAST_PURE && uop->code != UOP_BRANCH && uop->code != UOP_JUMP;
}

static void check_uops(const struct isa *isa, const struct insn *insn)
{
    struct uop uops[UOP_MAX];
    unsigned count = isa->lift(isa, insn, PC, uops), references = 0, flags = 0;
    bool written[UOP_NONE + 1] = {false}, changed = false;
    for (const struct uop *uop = uops; uop < uops + count; uop++) {
        const uint8_t sources[] = {uop->a, uop->b, uop->c};
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            assert_true(sources[i] < isa->register_count || sources[i] >= UOP_IMM ||
                        written[sources[i]]);
        assert_false(changed && can_fault(uop));
        assert_int_not_equal(uop->dst, isa->zero);
        written[uop->dst] = true;
        changed |= uop->dst < UOP_FIRST_TEMP;
        if (uop->code >= UOP_LOAD && uop->code <= UOP_STORE_CONDITIONAL) {
            references++;
            flags |= uop->code < UOP_STORE ? INSN_LOADS : INSN_STORES;
            assert_int_equal(uop->size, insn->access_size);
        }
        flags |= uop->code == UOP_BRANCH ? INSN_CONDITIONAL : 0;
        flags |= uop->code == UOP_JUMP ? INSN_INDIRECT : 0;
    }
    assert_int_equal(references, insn->access_size != 0);
    assert_int_equal(flags, insn->flags & ~(INSN_DELAYED | INSN_ANNULS | INSN_TAIL_CALL));
    bool only_traps = count == 1 && uops[0].code == UOP_TRAP && uops[0].a == UOP_NONE;
    assert_int_equal(only_traps, insn->flow == FLOW_FAULT);
    assert_true(insn->cycles >= 1);
}

static void all_micro_ops_keep_the_rules(void **state)
{
    (void)state;
    enum { WORDS_PER_ROW = 200 };
    struct dice dice = {{0}};
    for (unsigned i = 0; i < MIPS_ROWS * WORDS_PER_ROW; i++) {
        const struct isa *isa = &mips_variants[i % MIPS_VARIANT_COUNT];
        const struct mips_row *row = mips_table[i / WORDS_PER_ROW];
        uint32_t bits = (uint32_t)edge_bits(&dice, 32);
        struct insn insn = decode(isa, row ? row->match | (bits & ~row->mask) : bits);
        check_uops(isa, &insn);
    }
}

#define TEST_ON(test, isa) \
    cmocka_unit_test_prestate_setup_teardown(test, create_bench, destroy_bench, isa)
#define TEST(test) TEST_ON(test, "mips32el")

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(transfers_have_their_flow),
        TEST(a_jump_stays_in_the_region_of_its_slot),
        TEST(faults_have_their_kind),
        TEST(a_partial_access_is_its_aligned_word),
        TEST_ON(a_partial_access_is_its_aligned_word, "mips32eb"),
        TEST(a_load_into_zero_is_a_reference_and_a_prefetch_is_not),
        TEST(a_link_serves_one_aligned_store),
        TEST(a_narrowed_nan_stays_a_nan),
        TEST(registers_have_names_and_widths),
        cmocka_unit_test(all_micro_ops_keep_the_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
