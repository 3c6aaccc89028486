#include "isa/mips/system.h"

#include "isa/mips/lift.h"

static int coprocessor_of(uint32_t word)
{
    static const struct {
        uint32_t mask, match;
        int number;
    } patterns[] = {
        {0xfc000000, 0x40000000, 0}, /* COP0 */
        {0xfc000000, 0xbc000000, 0}, /* cache */
        {0xf4000000, 0x44000000, 1}, /* COP1, COP1X */
        {0xcc000000, 0xc4000000, 1}, /* its loads and stores */
        {0xfc00003f, 0x00000001, 1}, /* movf, movt */
        {0xfc000000, 0x48000000, 2}, /* COP2 */
        {0xcc000000, 0xc8000000, 2}, /* its loads and stores */
    };
    for (size_t i = 0; i < sizeof patterns / sizeof patterns[0]; i++)
        if ((word & patterns[i].mask) == patterns[i].match)
            return patterns[i].number;
    return MIPS_NO_COPROCESSOR;
}

static enum mips_system_op op_of(const struct insn *insn)
{
    const struct mips_row *row = mips_table[insn->row];
    return row ? row->system : SYSTEM_NONE;
}

struct mips_system_insn mips_system_describe(const struct insn *insn)
{
    const struct mips_row *row = mips_table[insn->row];
    uint32_t word = insn->word;
    return (struct mips_system_insn){
        .op = op_of(insn),
        .coprocessor = coprocessor_of(word),
        .rt = RT(word),
        .rd = RD(word),
        .select = FIELD(word, 0, 3),
        .code = FIELD(word, 6, 20),
        .is_partial = row && (row->lift == mips_load_part || row->lift == mips_store_part),
        .base = RS(word),
        .offset = OFFSET(word),
    };
}

static bool reads_thread_pointer(const struct insn *insn)
{
    return op_of(insn) == SYSTEM_RDHWR && RD(insn->word) == HWR_USER_LOCAL;
}

/* `cache` and a read of the thread pointer are frequent, and need only a right. */
void mips_system_decode(const struct isa *isa, uint32_t word, guest_addr pc, struct insn *insn)
{
    mips_decode(isa, word, pc, insn);
    enum mips_system_op op = op_of(insn);
    if (op == SYSTEM_NONE || op >= SYSTEM_SYSCALL || reads_thread_pointer(insn))
        return;
    insn->flow = FLOW_NEXT;
    if (op != SYSTEM_CACHE)
        insn->flags |= INSN_PRIVILEGED;
}

/* The general register that a privileged instruction sets. */
static uint8_t result_of(const struct insn *insn)
{
    enum mips_system_op op = op_of(insn);
    if (op == SYSTEM_MFC0 || op == SYSTEM_DI || op == SYSTEM_EI || op == SYSTEM_RDHWR)
        return RT(insn->word);
    return op == SYSTEM_MOVE_SHADOW ? RD(insn->word) : MIPS_ZERO;
}

unsigned mips_system_lift(const struct isa *isa, const struct insn *insn, guest_addr pc,
                          struct uop uops[UOP_MAX])
{
    struct emitter e = {.isa = isa, .insn = insn, .pc = pc, .uops = uops};
    if (insn->flags & INSN_PRIVILEGED) {
        emit_control(&e, UOP_SYSCALL, UOP_NONE);
        uops[0].dst = result_of(insn) == MIPS_ZERO ? UOP_NONE : result_of(insn);
    } else if (op_of(insn) != SYSTEM_CACHE) {
        return mips_lift(isa, insn, pc, uops);
    }
    return e.count;
}

unsigned mips_system_rights(const struct insn *insn)
{
    int coprocessor = coprocessor_of(insn->word);
    return coprocessor == 0             ? RIGHT_PRIVILEGED
           : coprocessor == 1           ? RIGHT_WIDE_FLOATS
           : reads_thread_pointer(insn) ? RIGHT_THREAD_POINTER
                                        : 0;
}

bool mips_system_ends_flow(const struct insn *insn)
{
    return op_of(insn) == SYSTEM_ERET || op_of(insn) == SYSTEM_SDBBP;
}
