/* The flow and micro-ops of MIPS branches, jumps and traps. */
#include "isa/mips/lift.h"

/* The codes of break and trap instructions that Linux gives a meaning. */
enum { CODE_OVERFLOW = 6, CODE_DIVIDE = 7 };

/* A register that is not 0 if the test holds. */
static uint8_t test_registers(struct emitter *e, enum mips_test test, uint8_t a, uint8_t b)
{
    static const struct {
        uint8_t code;
        bool swapped, negated;
    } tests[] = {
        [IF_EQ] = {.code = UOP_EQ},
        [IF_NE] = {.code = UOP_NE},
        [IF_LT] = {.code = UOP_LT},
        [IF_GE] = {.code = UOP_LT, .negated = true},
        [IF_LTU] = {.code = UOP_LTU},
        [IF_GEU] = {.code = UOP_LTU, .negated = true},
        [IF_GT] = {.code = UOP_LT, .swapped = true},
        [IF_LE] = {.code = UOP_LT, .swapped = true, .negated = true},
    };
    bool swapped = tests[test].swapped;
    unsigned width = mips_width(e);
    uint8_t result = emit(e, tests[test].code, width, EMIT_TEMP, swapped ? b : a, swapped ? a : b);
    return tests[test].negated ? emit_imm(e, UOP_XOR, width, EMIT_TEMP, result, 1) : result;
}

static bool holds_when_equal(enum mips_test test)
{
    return test == IF_EQ || test == IF_GE || test == IF_GEU || test == IF_LE;
}

static guest_addr return_address(guest_addr pc)
{
    return pc + (guest_addr)2 * INSN_BYTES;
}

static void write_link(struct emitter *e, uint8_t dst)
{
    emit_constant(e, mips_width(e), dst, (int64_t)return_address(e->pc));
}

/* Only beq and bne have a second register. */
static uint8_t compared_with(const struct mips_row *row, uint32_t word)
{
    return row->op == IF_EQ || row->op == IF_NE ? RT(word) : MIPS_ZERO;
}

void mips_branch_target(struct insn *insn, const struct mips_row *row, guest_addr pc)
{
    (void)row;
    insn->target = pc + INSN_BYTES + (guest_addr)OFFSET(insn->word) * INSN_BYTES;
}

void mips_branch_flow(struct insn *insn, const struct mips_row *row, guest_addr pc)
{
    mips_branch_target(insn, row, pc);
    bool decided = RS(insn->word) == compared_with(row, insn->word);
    bool always = decided && holds_when_equal(row->op);
    if (always)
        insn->flags &= ~(INSN_CONDITIONAL | INSN_ANNULS);
    /* A call that is never taken, or that goes to its own return address, only reads the pc. */
    if ((decided && !always) || insn->target == return_address(pc)) {
        insn->flow = FLOW_JUMP;
        insn->class = CLASS_BRANCH;
    }
}

void mips_branch(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    if (e->insn->flags & INSN_CONDITIONAL)
        emit_control(e, UOP_BRANCH, test_registers(e, row->op, RS(word), compared_with(row, word)));
    if (row->flow == FLOW_CALL)
        write_link(e, MIPS_RA);
}

void mips_jump_target(struct insn *insn, const struct mips_row *row, guest_addr pc)
{
    (void)row;
    enum { INDEX_BITS = 26 };
    const guest_addr region = (guest_addr)INSN_BYTES << INDEX_BITS;
    guest_addr index = FIELD(insn->word, 0, INDEX_BITS);
    insn->target = ((pc + INSN_BYTES) & -region) + index * INSN_BYTES;
}

void mips_jump(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    (void)word;
    if (row->flow == FLOW_CALL)
        write_link(e, MIPS_RA);
}

/* jr is jalr with no link register. */
void mips_register_flow(struct insn *insn, const struct mips_row *row, guest_addr pc)
{
    (void)row, (void)pc;
    if (RD(insn->word) != MIPS_ZERO)
        return;
    bool returns = RS(insn->word) == MIPS_RA;
    insn->flow = returns ? FLOW_RETURN : FLOW_JUMP;
    insn->class = returns ? CLASS_RETURN : CLASS_BRANCH;
    if (RS(insn->word) == MIPS_T9)
        insn->flags |= INSN_TAIL_CALL;
}

void mips_jump_register(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    (void)row;
    uint8_t target = RS(word);
    if (RD(word) != MIPS_ZERO)
        target = emit_move(e, mips_width(e), EMIT_TEMP, target);
    emit_control(e, UOP_JUMP, target);
    write_link(e, RD(word));
}

static enum fault_kind fault_of_code(unsigned code)
{
    return code == CODE_OVERFLOW ? FAULT_OVERFLOW
           : code == CODE_DIVIDE ? FAULT_DIVIDE
                                 : FAULT_BREAK;
}

/* Compilers end a path that cannot be reached with `teq zero,zero`. */
void mips_trap_flow(struct insn *insn, const struct mips_row *row, guest_addr pc)
{
    (void)pc;
    if (RS(insn->word) == RT(insn->word) && holds_when_equal(row->op))
        insn->flow = FLOW_FAULT;
}

void mips_trap(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t condition =
        e->insn->flow == FLOW_FAULT ? UOP_NONE : test_registers(e, row->op, RS(word), RT(word));
    emit_trap(e, condition, fault_of_code(FIELD(word, 6, 10)));
}

void mips_trap_imm(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    uint8_t limit = emit_constant(e, mips_width(e), EMIT_TEMP, OFFSET(word));
    emit_trap(e, test_registers(e, row->op, RS(word), limit), FAULT_BREAK);
}

/* Assemblers disagree on which half of the field takes the code, so Linux accepts either. */
void mips_break(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    (void)row;
    unsigned high = FIELD(word, 16, 10), low = FIELD(word, 6, 10);
    emit_trap(e, UOP_NONE, high && low ? FAULT_BREAK : fault_of_code(high | low));
}

void mips_fault(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    (void)word;
    emit_trap(e, UOP_NONE, row->op);
}

void mips_syscall(struct emitter *e, const struct mips_row *row, uint32_t word)
{
    (void)row, (void)word;
    emit_control(e, UOP_SYSCALL, UOP_NONE);
}
