/* The signal frames of o32 and n64. */
#include <signal.h>

#include "isa/mips/fpu.h"
#include "isa/mips/mips.h"
#include "sim/linux/mips/abis.h"
#include "sim/linux/signal_abi.h"

enum { REGISTERS = 32, SLOT = 8, INT_BYTES = 4, WORD_BITS = 32 };
enum { USED_FP = 1 << 0, USED_FR1 = 1 << 1 };
enum { OPCODE_AND_FUNCTION = (int)0xfc00003f, BREAK = 0x0d, LOAD_V0 = 0x24020000, SYSCALL = 0x0c };
enum { O32_SIGRETURN = 4119, O32_RT_SIGRETURN = 4193, N64_RT_SIGRETURN = 5211 };

/* Offsets in a struct sigcontext. */
struct context {
    unsigned sc_pc, sc_regs, sc_fpregs, sc_mdhi, sc_mdlo, sc_fpc_csr, sc_used_math;
};

static const struct context o32_context = {.sc_pc = 8,
                                           .sc_regs = 16,
                                           .sc_fpregs = 272,
                                           .sc_fpc_csr = 532,
                                           .sc_used_math = 540,
                                           .sc_mdhi = 552,
                                           .sc_mdlo = 560};
static const struct context n64_context = {.sc_regs = 0,
                                           .sc_fpregs = 256,
                                           .sc_mdhi = 512,
                                           .sc_mdlo = 544,
                                           .sc_pc = 576,
                                           .sc_fpc_csr = 584,
                                           .sc_used_math = 588};

/* Each starts with six words that the handler may use. */
static const struct frame_format o32_plain = {
    .size = 632, .context = 24, .mask = 616, .trampoline = {LOAD_V0 | O32_SIGRETURN, SYSCALL}};
static const struct frame_format o32_rich = {.size = 784,
                                             .is_rich = true,
                                             .info = 24,
                                             .user_context = 152,
                                             .stack = 160,
                                             .context = 176,
                                             .mask = 768,
                                             .trampoline = {LOAD_V0 | O32_RT_SIGRETURN, SYSCALL}};
static const struct frame_format n64_rich = {.size = 808,
                                             .is_rich = true,
                                             .info = 24,
                                             .user_context = 152,
                                             .stack = 168,
                                             .context = 192,
                                             .mask = 792,
                                             .trampoline = {LOAD_V0 | N64_RT_SIGRETURN, SYSCALL}};

static const struct constant action_flags[] = {
    CONSTANT(SA_NOCLDSTOP, 0x1),        CONSTANT(SA_SIGINFO, 0x8),
    CONSTANT(SA_NOCLDWAIT, 0x10000),    CONSTANT(SA_ONSTACK, 0x8000000),
    CONSTANT(SA_RESTART, 0x10000000),   CONSTANT(SA_NODEFER, 0x40000000),
    CONSTANT(SA_RESETHAND, 0x80000000),
};

/* In the order of FCSR's bits, of which the highest counts. */
static const int float_codes[] = {FPE_FLTRES, FPE_FLTUND, FPE_FLTOVF, FPE_FLTDIV, FPE_FLTINV};

/* The causes that are enabled. Were they left in FCSR, to restore it would trap again. */
static uint64_t trapping_causes(uint64_t status)
{
    uint64_t enables = status >> FCSR_ENABLES_SHIFT & ((1U << COUNT_OF(float_codes)) - 1);
    return status & enables << FCSR_CAUSE_SHIFT;
}

static void describe_fault(const struct stop *fault, uint32_t word, struct cpu *cpu,
                           struct signal_info *info)
{
    if (fault->signal == SIGSEGV)
        return;
    if (fault->signal != SIGFPE) {
        bool is_break = (word & OPCODE_AND_FUNCTION) == BREAK;
        info->code = is_break ? TRAP_BRKPT : SI_KERNEL;
        info->address = is_break ? cpu->pc : 0;
        return;
    }
    info->address = cpu->pc;
    if (fault->fault != FAULT_FLOAT)
        return;
    uint64_t causes = trapping_causes(cpu->regs[MIPS_FCSR]);
    for (size_t i = 0; i < COUNT_OF(float_codes); i++)
        if (causes >> (FCSR_CAUSE_SHIFT + i) & 1)
            info->code = float_codes[i];
    cpu->regs[MIPS_FCSR] &= ~causes;
}

static const struct context *context_of(const struct isa *isa)
{
    return isa->word_bytes == INT_BYTES ? &o32_context : &n64_context;
}

/* With FR=0, a pair of registers goes in the slot of the even one. */
static void save(struct frame *frame, const struct cpu *cpu, const struct task *task,
                 signal_set mask, const struct signal_info *info)
{
    (void)task, (void)mask, (void)info;
    const struct context *at = context_of(frame->isa);
    const uint64_t *floats = &cpu->regs[MIPS_F0], word = frame->isa->address_mask;
    bool is_fr1 = mips_is_fr1(frame->isa);
    for (unsigned i = 0; i < REGISTERS; i++) {
        frame_put(frame, at->sc_regs + i * SLOT, SLOT, cpu->regs[i] & word);
        if (is_fr1 || i % 2 == 0)
            frame_put(frame, at->sc_fpregs + i * SLOT, SLOT,
                      is_fr1 ? floats[i] : floats[i + 1] << WORD_BITS | floats[i]);
    }
    frame_put(frame, at->sc_pc, SLOT, cpu->pc);
    frame_put(frame, at->sc_mdhi, SLOT, cpu->regs[MIPS_HI] & word);
    frame_put(frame, at->sc_mdlo, SLOT, cpu->regs[MIPS_LO] & word);
    frame_put(frame, at->sc_fpc_csr, INT_BYTES, cpu->regs[MIPS_FCSR]);
    frame_put(frame, at->sc_used_math, INT_BYTES, USED_FP | (is_fr1 ? USED_FR1 : 0));
}

static void restore(const struct frame *frame, struct cpu *cpu)
{
    const struct context *at = context_of(frame->isa);
    for (unsigned i = 0; i < REGISTERS; i++)
        cpu->regs[i] = frame_get(frame, at->sc_regs + i * SLOT, SLOT);
    cpu->pc = frame_get(frame, at->sc_pc, SLOT);
    cpu->regs[MIPS_HI] = frame_get(frame, at->sc_mdhi, SLOT);
    cpu->regs[MIPS_LO] = frame_get(frame, at->sc_mdlo, SLOT);
    if (!(frame_get(frame, at->sc_used_math, INT_BYTES) & USED_FP))
        return;
    for (unsigned i = 0; i < REGISTERS; i++) {
        unsigned is_high = mips_is_fr1(frame->isa) ? 0 : i % 2;
        cpu->regs[MIPS_F0 + i] =
            frame_get(frame, at->sc_fpregs + (i - is_high) * SLOT, SLOT) >> is_high * WORD_BITS;
    }
    uint64_t status = frame_get(frame, at->sc_fpc_csr, INT_BYTES);
    cpu->regs[MIPS_FCSR] = status & ~trapping_causes(status);
}

#define SHARED_BY_BOTH                                                      \
    .gap = 32, .least_stack = 2048, .info_code = 4, .timer_code = -3,       \
    .action_flags = {CONSTANTS(action_flags)}, .handler_register = MIPS_T9, \
    .describe_fault = describe_fault, .save = save, .restore = restore

const struct signal_abi o32_signal_abi = {&o32_plain, &o32_rich, .alignment = 8, SHARED_BY_BOTH};
const struct signal_abi n64_signal_abi = {&n64_rich, &n64_rich, .alignment = 16, SHARED_BY_BOTH};
