/* The privileged instructions. */
#include <string.h>

#include "sim/board/malta.h"

/* MIPS's Unified Hosting Interface: `sdbbp 1`, with the operation in t9. */
enum { HOSTING_CODE = 1, HOSTING_EXIT = 1 };

static bool may_read_hardware(const struct cp0 *cp0, unsigned number)
{
    return cp0_can_use(cp0, 0) || cp0->regs[CP0_HWR_ENA] >> number & 1;
}

void processor_update_mode(struct board *board)
{
    const struct cp0 *cp0 = &board->state.cp0;
    unsigned floats = cp0->regs[CP0_STATUS] & STATUS_FR ? RIGHT_WIDE_FLOATS : RIGHT_NARROW_FLOATS;
    board->mmu.mode = cp0_mode(cp0);
    board->mmu.rights = (cp0_can_use(cp0, 0) ? RIGHT_PRIVILEGED : 0) |
                        (cp0_can_use(cp0, 1) ? floats : 0) |
                        (may_read_hardware(cp0, HWR_USER_LOCAL) ? RIGHT_THREAD_POINTER : 0);
}

static void set_register(struct cpu *cpu, unsigned number, uint32_t value)
{
    if (number != MIPS_ZERO)
        cpu->regs[number] = (uint64_t)(int32_t)value;
}

static void write_status(struct board *board, struct cpu *cpu, uint32_t value)
{
    struct cp0 *cp0 = &board->state.cp0;
    uint32_t changed = cp0->regs[CP0_STATUS] ^ value;
    cp0_write(cp0, CP0_STATUS, value, 0);
    if (changed & STATUS_ERL)
        mmu_forget(&board->mmu, 0, KSEG0);
    /* The registers' contents are undefined now, and narrow ones are held with high halves of 0. */
    for (unsigned i = MIPS_F0; i < MIPS_HI && changed & ~value & STATUS_FR; i++)
        cpu->regs[i] = (uint32_t)cpu->regs[i];
}

static void move_to_cp0(struct board *board, struct cpu *cpu, unsigned number, uint32_t value)
{
    struct board_state *state = &board->state;
    if (number == CP0_STATUS)
        write_status(board, cpu, value);
    else if (number == CP0_ENTRY_HI)
        tlb_set_entry_hi(&state->tlb, &state->cp0, value, &board->mmu);
    else if (number == CP0_USER_LOCAL)
        set_register(cpu, MIPS_USER_LOCAL, value);
    else
        cp0_write(&state->cp0, number, value, board_now(board));
    if (number == CP0_COMPARE) /* the interrupt has been served */
        state->progress.repeats = 0;
}

static uint32_t move_from_cp0(struct board *board, const struct cpu *cpu, unsigned number)
{
    return number == CP0_USER_LOCAL ? (uint32_t)cpu->regs[MIPS_USER_LOCAL]
                                    : cp0_read(&board->state.cp0, number, board_now(board));
}

static enum fault_kind read_hardware(struct board *board, struct cpu *cpu,
                                     const struct mips_system_insn *insn)
{
    const uint32_t values[] = {[HWR_CPU_NUMBER] = 0,
                               [HWR_SYNCI_STEP] = CP0_CACHE_LINE_BYTES,
                               [HWR_CYCLES] = move_from_cp0(board, cpu, CP0_COUNT),
                               [HWR_CYCLE_RESOLUTION] = CP0_CYCLES_PER_COUNT};
    if (insn->rd >= COUNT_OF(values) || !may_read_hardware(&board->state.cp0, insn->rd))
        return FAULT_ILLEGAL;
    set_register(cpu, insn->rt, values[insn->rd]);
    return FAULT_NONE;
}

static enum fault_kind call_host(struct board *board, const struct cpu *cpu,
                                 const struct mips_system_insn *insn)
{
    if (cp0_mode(&board->state.cp0) != MODE_KERNEL)
        return FAULT_ILLEGAL;
    if (insn->code != HOSTING_CODE || cpu->regs[MIPS_T9] != HOSTING_EXIT)
        return FAULT_BREAK;
    board_exit(board, (uint8_t)cpu->regs[MIPS_A0]);
    return FAULT_NONE;
}

static enum fault_kind execute(struct board *board, struct cpu *cpu,
                               const struct mips_system_insn *insn)
{
    struct board_state *state = &board->state;
    struct cp0 *cp0 = &state->cp0;
    unsigned number = CP0_NUMBER(insn->rd, insn->select);
    uint32_t value = (uint32_t)cpu->regs[insn->rt], status = cp0->regs[CP0_STATUS];
    switch (insn->op) {
    case SYSTEM_MFC0:
        set_register(cpu, insn->rt, move_from_cp0(board, cpu, number));
        break;
    case SYSTEM_MTC0:
        move_to_cp0(board, cpu, number, value);
        break;
    case SYSTEM_MOVE_SHADOW: /* there is one set of registers */
        set_register(cpu, insn->rd, value);
        break;
    case SYSTEM_DI:
    case SYSTEM_EI:
        set_register(cpu, insn->rt, status);
        write_status(board, cpu, (status & ~STATUS_IE) | (insn->op == SYSTEM_EI ? STATUS_IE : 0));
        break;
    case SYSTEM_TLBR:
        tlb_read(&state->tlb, cp0, &board->mmu);
        break;
    case SYSTEM_TLBWI:
    case SYSTEM_TLBWR:
        number = insn->op == SYSTEM_TLBWI ? CP0_INDEX : CP0_RANDOM;
        tlb_write(&state->tlb, cp0, move_from_cp0(board, cpu, number), &board->mmu);
        break;
    case SYSTEM_TLBP:
        tlb_probe(&state->tlb, cp0);
        break;
    case SYSTEM_ERET:
        state->next = NEXT_RETURN;
        break;
    case SYSTEM_WAIT:
        state->next = NEXT_WAIT;
        break;
    case SYSTEM_RDHWR:
        return read_hardware(board, cpu, insn);
    default:
        assert(insn->op == SYSTEM_SDBBP);
        return call_host(board, cpu, insn);
    }
    return FAULT_NONE;
}

enum fault_kind processor_execute(struct kernel *kernel, struct cpu *cpu, const struct insn *insn,
                                  struct stop *stop)
{
    struct board *board = board_of(kernel);
    struct mips_system_insn described = mips_system_describe(insn);
    enum fault_kind fault = execute(board, cpu, &described);
    if (board->state.next == NEXT_RETURN || board->state.next == NEXT_EXIT)
        stop->reason = STOP_DIVERTED;
    processor_update_mode(board);
    board_review(board, false);
    return fault;
}

/* Much firmware ends like this. It is only told of, since such a run may be meant to go on to an
 * event limit. */
void processor_notice_endless_loop(struct board *board)
{
    const struct cp0 *cp0 = &board->state.cp0;
    bool is_enabled = (cp0->regs[CP0_STATUS] & (STATUS_IE | STATUS_EXL | STATUS_ERL)) == STATUS_IE;
    const struct cpu *cpu = machine_cpu(board->machine);
    const struct memory *memory = machine_memory(board->machine);
    uint32_t pc = (uint32_t)cpu->pc - (cpu->in_slot ? INSN_BYTES : 0), word, slot;
    if (board->log || board->told_of_loop || (is_enabled && cp0_unmasked_lines(cp0)) ||
        !mmu_fetch(memory, pc, &word) || !mmu_fetch(memory, pc + INSN_BYTES, &slot) || slot)
        return;
    const struct isa *isa = machine_isa(board->machine);
    struct insn insn;
    isa->decode(isa, word, pc, &insn);
    if (insn.flow != FLOW_JUMP || insn.flags & (INSN_CONDITIONAL | INSN_INDIRECT) ||
        insn.target != pc)
        return;
    board->told_of_loop = true;
    machine_notice(
        board->machine,
        "the branch at pc 0x%08x goes to itself with interrupts off, so the guest will "
        "never do more; firmware can exit by `sdbbp 1`, with 1 in t9 and the status in a0",
        pc);
}

/* Zeros are `nop`s, so firmware that has lost its way runs on through all of RAM. */
void processor_notice_empty_page(struct board *board, guest_addr pc)
{
    static const uint8_t zeros[MMU_PAGE_BYTES];
    if (board->log || board->told_of_zeros || pc % INSN_BYTES ||
        cp0_mode(&board->state.cp0) != MODE_KERNEL)
        return;
    const uint8_t *page =
        mmu_view(machine_memory(board->machine), pc - pc % MMU_PAGE_BYTES, MMU_PAGE_BYTES);
    size_t count;
    struct image *const *images = machine_images(board->machine, &count);
    if (!page || memcmp(page, zeros, sizeof zeros) != 0 ||
        (count > IMAGE_PROGRAM && image_word_at(images[IMAGE_PROGRAM], pc, &(uint32_t){0})))
        return;
    board->told_of_zeros = true;
    machine_notice(board->machine,
                   "pc 0x%08x is in a page of zeros, as after running off the end of the code or "
                   "returning from its entry; firmware can exit by `sdbbp 1`, with 1 in t9 and the "
                   "status in a0",
                   (uint32_t)pc);
}

/* Within an engine. A kernel masks and unmasks interrupts every few hundred instructions. */

static bool is_quiet_status(const struct cp0 *cp0, uint32_t status)
{
    uint32_t changed = status ^ cp0->regs[CP0_STATUS];
    return !(changed & (STATUS_ERL | STATUS_FR | STATUS_CU0 | STATUS_CU1)) &&
           cp0_mode_of(status) == cp0_mode(cp0) && !cp0_takes_interrupt_with(cp0, status);
}

static bool is_quiet_write(const struct cp0 *cp0, unsigned number, uint32_t value, bool may_remap)
{
    return number == CP0_STATUS     ? is_quiet_status(cp0, value)
           : number == CP0_ENTRY_HI ? may_remap || !((value ^ cp0->regs[number]) & ENTRY_HI_ASID)
                                    : number < CP0_HWR_ENA || number == CP0_EPC;
}

static bool is_quiet(const struct cp0 *cp0, const struct mips_system_insn *insn, uint32_t value,
                     bool may_remap)
{
    unsigned number = CP0_NUMBER(insn->rd, insn->select);
    switch (insn->op) {
    case SYSTEM_MFC0:
        return number != CP0_COUNT;
    case SYSTEM_MTC0:
        return is_quiet_write(cp0, number, value, may_remap);
    case SYSTEM_EI:
        return is_quiet_status(cp0, cp0->regs[CP0_STATUS] | STATUS_IE);
    case SYSTEM_TLBR:
    case SYSTEM_TLBWI:
    case SYSTEM_TLBWR:
        return may_remap;
    default:
        return insn->op == SYSTEM_DI || insn->op == SYSTEM_TLBP;
    }
}

bool processor_execute_quietly(struct mmu *mmu, struct cpu *cpu, const struct insn *insn,
                               guest_addr pc)
{
    struct board *board = board_with(mmu);
    struct mips_system_insn described = mips_system_describe(insn);
    if (mmu->stays_while_running ||
        !is_quiet(&board->state.cp0, &described, (uint32_t)cpu->regs[described.rt],
                  mmu_is_fixed(mmu, pc) && !mmu->remap_listeners))
        return false;
    execute(board, cpu, &described);
    return true;
}
