/* Every row of the MIPS table does what Unicorn does, bit for bit, with random operands.
 *
 * Both run one program: it loads all registers from memory, runs the instruction, and stores them
 * back. After a trap both go straight to the storing. Unicorn is used through its public API. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>
#include <unicorn/unicorn.h>

#include "isa/mips/lift.h"
#include "sim/base/bytes.h"
#include "sim/cpu.h"
#include "tests/unit/edge_values.h"

enum { WORDS_PER_ROW = 6, STATES_PER_WORD = 10 };

/* Register n lies at STATE + 8n, within reach of $zero. Loads and stores go to SCRATCH. */
enum {
    STATE = 0x1000,
    SCRATCH = STATE + DOUBLEWORD * MIPS_REGISTER_COUNT,
    SCRATCH_BYTES = 32,
    STATE_BYTES = SCRATCH + SCRATCH_BYTES - STATE,
    CODE = 0x2000,
    END = 0x3000,
    THREAD_POINTER = 0x7654320,
};

#define STATUS_USABLE_FPU 0x20000004U /* CU1, and ERL so that addresses are not translated */
#define STATUS_FR 0x04000000U
#define FCSR_CAUSE 0x0003f000U
#define FCSR_ENABLES 0x00000f80U

struct rig {
    const struct isa *isa;
    struct memory *memory;
    uc_engine *uc;
    struct dice dice;
    guest_addr next, subject, epilogue; /* in the program */
    uint8_t state[STATE_BYTES];
    enum fault_kind unicorn_fault;
};

static uint32_t encoding_of(const char *name)
{
    for (unsigned i = 0; i < MIPS_ROWS; i++)
        if (mips_table[i] && strcmp(mips_table[i]->name, name) == 0)
            return mips_table[i]->match;
    fail_msg("no row is named %s", name);
    return 0;
}

static void put(struct rig *rig, uint32_t word)
{
    uint8_t bytes[INSN_BYTES];
    bytes_store(bytes, sizeof bytes, rig->isa->big_endian, word);
    assert_true(memory_poke(rig->memory, rig->next, bytes, sizeof bytes));
    assert_int_equal(uc_mem_write(rig->uc, rig->next, bytes, sizeof bytes), UC_ERR_OK);
    rig->next += INSN_BYTES;
}

static void put_access(struct rig *rig, const char *name, unsigned field, unsigned reg)
{
    put(rig, encoding_of(name) | field << 16 | (STATE + DOUBLEWORD * reg));
}

static void put_registers(struct rig *rig, const char *general, const char *floating)
{
    bool wide = mips_is_fr1(rig->isa);
    for (unsigned i = 0; i < MIPS_F0; i++) {
        put_access(rig, general, i, i);
        if (wide || i % 2 == 0)
            put_access(rig, floating, i, MIPS_F0 + i);
    }
}

static void put_program(struct rig *rig)
{
    const uint32_t at_as_rs = MIPS_AT << 21, at_as_rd = MIPS_AT << 11;
    const uint32_t at_and_fcsr = MIPS_AT << 16 | FCR_FCSR << 11;
    rig->next = CODE;
    put_access(rig, "lw", MIPS_AT, MIPS_HI);
    put(rig, encoding_of("mthi") | at_as_rs);
    put_access(rig, "lw", MIPS_AT, MIPS_LO);
    put(rig, encoding_of("mtlo") | at_as_rs);
    put_access(rig, "lw", MIPS_AT, MIPS_FCSR);
    put(rig, encoding_of("ctc1") | at_and_fcsr);
    put_registers(rig, "lw", "ldc1");
    put(rig, 0); /* the ll for an sc */
    rig->subject = rig->next;
    put(rig, 0);
    /* These show whether a branch ran its slot, and whether it was taken. */
    put(rig, encoding_of("addiu") | MIPS_V0 << 21 | MIPS_V0 << 16 | 1);
    put(rig, encoding_of("addiu") | MIPS_V1 << 21 | MIPS_V1 << 16 | 1);
    rig->epilogue = rig->next;
    put_registers(rig, "sw", "sdc1");
    put(rig, encoding_of("mfhi") | at_as_rd);
    put_access(rig, "sw", MIPS_AT, MIPS_HI);
    put(rig, encoding_of("mflo") | at_as_rd);
    put_access(rig, "sw", MIPS_AT, MIPS_LO);
    put(rig, encoding_of("cfc1") | at_and_fcsr);
    put_access(rig, "sw", MIPS_AT, MIPS_FCSR);
    put(rig, encoding_of("syscall"));
}

static void on_exception(uc_engine *uc, uint32_t number, void *context)
{
    enum { SYSCALL = 17, OVERFLOW = 21, TRAP = 22, FLOAT = 23 };
    struct rig *rig = context;
    if (number != SYSCALL)
        rig->unicorn_fault = number == OVERFLOW ? FAULT_OVERFLOW
                             : number == TRAP   ? FAULT_BREAK
                             : number == FLOAT  ? FAULT_FLOAT
                                                : FAULT_ILLEGAL;
    uc_emu_stop(uc);
}

static void set_up(struct rig *rig)
{
    struct error error;
    rig->memory = memory_create(rig->isa, &error);
    assert_true(memory_map(rig->memory, STATE, END - STATE, MEMORY_PERMISSIONS));
    uc_mode order = rig->isa->big_endian ? UC_MODE_BIG_ENDIAN : UC_MODE_LITTLE_ENDIAN;
    assert_int_equal(uc_open(UC_ARCH_MIPS, UC_MODE_MIPS32 | order, &rig->uc), UC_ERR_OK);
    assert_int_equal(uc_ctl_set_cpu_model(rig->uc, UC_CPU_MIPS32_24KF), UC_ERR_OK);
    assert_int_equal(uc_mem_map(rig->uc, STATE, END - STATE, UC_PROT_ALL), UC_ERR_OK);
    uc_hook hook;
    uc_hook_add(rig->uc, &hook, UC_HOOK_INTR, on_exception, rig, 1, 0);

    /* Only an mtc0 makes the translator see a new Status. */
    const uint32_t status = STATUS_USABLE_FPU | (mips_is_fr1(rig->isa) ? STATUS_FR : 0);
    const uint32_t status_register = 12, thread_pointer = THREAD_POINTER;
    uc_reg_write(rig->uc, UC_MIPS_REG_AT, &status);
    uc_reg_write(rig->uc, UC_MIPS_REG_CP0_USERLOCAL, &thread_pointer);
    rig->next = END - 2 * INSN_BYTES;
    put(rig, encoding_of("mtc0") | MIPS_AT << 16 | status_register << 11);
    put(rig, encoding_of("syscall"));
    assert_int_equal(uc_emu_start(rig->uc, END - 2 * INSN_BYTES, 0, 0, 0), UC_ERR_OK);
    put_program(rig);
}

static enum fault_kind run_unicorn(struct rig *rig, uint8_t result[STATE_BYTES])
{
    rig->unicorn_fault = FAULT_NONE;
    uc_mem_write(rig->uc, STATE, rig->state, STATE_BYTES);
    assert_int_equal(uc_emu_start(rig->uc, CODE, 0, 0, 0), UC_ERR_OK);
    if (rig->unicorn_fault)
        assert_int_equal(uc_emu_start(rig->uc, rig->epilogue, 0, 0, 0), UC_ERR_OK);
    uc_mem_read(rig->uc, STATE, result, STATE_BYTES);
    return rig->unicorn_fault;
}

/* Runs the instruction at `pc`, and returns what it did. */
static struct effect step(struct rig *rig, struct cpu *cpu, guest_addr pc, struct insn *insn)
{
    uint64_t word;
    struct uop uops[UOP_MAX];
    struct effect effect;
    assert_int_equal(memory_load(rig->memory, pc, INSN_BYTES, &word), FAULT_NONE);
    rig->isa->decode(rig->isa, (uint32_t)word, pc, insn);
    cpu_execute(cpu, rig->isa, rig->memory, uops, rig->isa->lift(rig->isa, insn, pc, uops),
                &effect);
    return effect;
}

static enum fault_kind run_interpreter(struct rig *rig)
{
    struct cpu cpu = {.regs[MIPS_USER_LOCAL] = THREAD_POINTER, .link = CPU_NO_LINK};
    struct insn insn = {0};
    enum fault_kind fault = FAULT_NONE;
    memory_poke(rig->memory, STATE, rig->state, STATE_BYTES);
    for (guest_addr pc = CODE; insn.flow != FLOW_SYSCALL;) {
        struct effect effect = step(rig, &cpu, pc, &insn);
        pc += INSN_BYTES;
        if (effect.fault) {
            fault = effect.fault;
            pc = rig->epilogue;
        } else if (insn_transfers(&insn)) {
            struct insn slot;
            if (effect.taken || !(insn.flags & INSN_ANNULS))
                step(rig, &cpu, pc, &slot);
            guest_addr target = insn.flags & INSN_INDIRECT ? effect.target : insn.target;
            pc = effect.taken ? target : pc + INSN_BYTES;
        }
    }
    for (unsigned i = 0; i < MIPS_REGISTER_COUNT; i++)
        assert_int_equal(cpu.regs[i], isa_fit_register(rig->isa, i, cpu.regs[i]));
    return fault;
}

static uint8_t *slot_of(struct rig *rig, unsigned reg)
{
    return rig->state + DOUBLEWORD * reg;
}

static void set(struct rig *rig, unsigned reg, unsigned size, uint64_t value)
{
    bytes_store(slot_of(rig, reg), size, rig->isa->big_endian, value);
}

static uint64_t get(struct rig *rig, unsigned reg, unsigned size)
{
    return bytes_load(slot_of(rig, reg), size, rig->isa->big_endian);
}

static uint64_t random_pair(struct dice *dice, enum mips_format format)
{
    if (format == FORMAT_D || format == FORMAT_L)
        return format == FORMAT_D ? edge_float(dice, IEEE_DOUBLE) : edge_bits(dice, 64);
    uint64_t pair = 0;
    for (unsigned i = 0; i < 2; i++)
        pair = pair << WORD_BITS |
               (format == FORMAT_S ? edge_float(dice, IEEE_SINGLE) : edge_bits(dice, WORD_BITS));
    return pair;
}

static void choose_state(struct rig *rig, const struct mips_row *row, const struct insn *insn)
{
    struct dice *dice = &rig->dice;
    uint32_t word = insn->word;
    for (unsigned i = 0; i < STATE_BYTES; i++)
        rig->state[i] = (uint8_t)dice_word(dice);
    for (unsigned i = 0; i < MIPS_F0; i++) {
        set(rig, i, WORD, i == MIPS_ZERO ? 0 : edge_bits(dice, WORD_BITS));
        set(rig, MIPS_F0 + i, DOUBLEWORD, random_pair(dice, row->from));
    }
    uint32_t unset = dice_below(dice, 4) ? FCSR_CAUSE | FCSR_ENABLES : FCSR_CAUSE;
    set(rig, MIPS_FCSR, WORD, dice_word(dice) & ~unset);

    if (insn->flags & INSN_INDIRECT)
        set(rig, RS(word), WORD, rig->epilogue);
    if (insn->access_size) {
        uint32_t address = SCRATCH + dice_below(dice, SCRATCH_BYTES);
        if (row->lift != mips_load_part && row->lift != mips_store_part && row->from != FORMAT_L)
            address -= address % insn->access_size;
        bool indexed = OPCODE(word) == OPCODE_COP1X;
        set(rig, RS(word), WORD,
            address - (indexed ? get(rig, RT(word), WORD) : (uint64_t)OFFSET(word)));
    }
}

/* Returns false for a word that cannot be tried. Registers often coincide, or are $zero. */
static bool choose_word(struct rig *rig, const struct mips_row *row, struct insn *insn)
{
    const uint32_t low_registers = 0xfc6318ff;
    uint32_t free_bits = dice_word(&rig->dice) & (dice_below(&rig->dice, 2) ? ~0U : low_registers);
    uint32_t word = row->match | (free_bits & ~row->mask);
    if (row->lift == mips_jump)
        word = row->match | (uint32_t)rig->epilogue / INSN_BYTES;
    else if (strchr(row->operands, 'p'))
        word =
            (word - IMMEDIATE(word)) | ((uint32_t)(rig->epilogue - rig->subject) / INSN_BYTES - 1);
    rig->isa->decode(rig->isa, word, rig->subject, insn);
    bool needs_base = insn->access_size || insn->flags & INSN_INDIRECT;
    if (needs_base &&
        (RS(word) == MIPS_ZERO || (OPCODE(word) == OPCODE_COP1X && RS(word) == RT(word))))
        return false;
    /* Unicorn's processor has no number. The engine leaves this register to the interpreter. */
    if (row->lift == mips_rdhwr && RD(word) == 0)
        return false;
    return mips_table[insn->row] == row && insn->flow != FLOW_FAULT;
}

/* Unicorn turns a quiet NaN into an infinity if the narrower format keeps none of its fraction.
 * The engine mends that, but this test runs the bare library. */
static bool meets_unicorn_bug(struct rig *rig, const struct mips_row *row, uint32_t word)
{
    if (strcmp(row->name, "cvt.s.d") != 0)
        return false;
    uint64_t value = get(rig, MIPS_F0 + RD(word), DOUBLEWORD);
    unsigned lost = ieee_fraction_bits(IEEE_DOUBLE) - ieee_fraction_bits(IEEE_SINGLE);
    return ieee_is_nan(IEEE_DOUBLE, value) && !ieee_is_nan(IEEE_DOUBLE, value >> lost << lost);
}

static void try_word(struct rig *rig, const struct mips_row *row, const struct insn *insn)
{
    const uint32_t base_and_offset = 0x03e0ffff;
    rig->next = rig->subject - INSN_BYTES;
    put(rig, row->lift == mips_sc ? encoding_of("ll") | (insn->word & base_and_offset) : 0);
    put(rig, insn->word);
    uc_ctl_remove_cache(rig->uc, (uint64_t)CODE, (uint64_t)END);
    for (unsigned i = 0; i < STATES_PER_WORD; i++) {
        do
            choose_state(rig, row, insn);
        while (meets_unicorn_bug(rig, row, insn->word));
        uint8_t expected[STATE_BYTES];
        enum fault_kind expected_fault = run_unicorn(rig, expected), fault = run_interpreter(rig);
        /* Only the kernel reads a trap's code. */
        if (fault && row->lift == mips_trap)
            fault = FAULT_BREAK;
        const uint8_t *got = memory_view(rig->memory, STATE, STATE_BYTES, MEMORY_READ);
        if (fault != expected_fault || memcmp(got, expected, STATE_BYTES) != 0)
            print_error("%s, word %08x\n", row->name, insn->word);
        assert_int_equal(fault, expected_fault);
        assert_memory_equal(got, expected, STATE_BYTES);
    }
}

static bool can_run(const struct isa *isa, const struct mips_row *row)
{
    bool needs_fr1 = row->from == FORMAT_L || row->to == FORMAT_L;
    return !row->is_wide && row->flow != FLOW_FAULT && row->flow != FLOW_SYSCALL &&
           (!needs_fr1 || mips_is_fr1(isa));
}

static void every_row_agrees(void **state)
{
    enum { ATTEMPTS = 10000 };
    struct rig rig = {.isa = isa_find(*state)};
    rig.dice.state[0] = (unsigned short)(rig.isa - mips_variants);
    set_up(&rig);
    for (unsigned i = 0; i < MIPS_ROWS; i++) {
        const struct mips_row *row = mips_table[i];
        for (unsigned tried = 0; row && can_run(rig.isa, row) && tried < WORDS_PER_ROW; tried++) {
            struct insn insn;
            for (unsigned attempt = 0; !choose_word(&rig, row, &insn); attempt++)
                if (attempt == ATTEMPTS)
                    fail_msg("no word of %s can run", row->name);
            try_word(&rig, row, &insn);
        }
    }
    uc_close(rig.uc);
    memory_destroy(rig.memory);
}

#define VARIANT(name)                            \
    {                                            \
        name, every_row_agrees, NULL, NULL, name \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {VARIANT("mips32el"), VARIANT("mips32eb"),
                                       VARIANT("mips32el-fr1"), VARIANT("mips32eb-fr1")};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
