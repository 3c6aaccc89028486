/* The signal frames of Alpha. */
#include <signal.h>

#include "isa/alpha/alpha.h"
#include "isa/alpha/fpu.h"
#include "sim/linux/alpha/abi.h"
#include "sim/linux/signal_abi.h"

enum { REGISTERS = 31, QUAD = 8, USER_MODE = 8 };
enum { BUGCHK = 0x81, CALLSYS = 0x83, GENTRAP = 0xaa, SP_TO_A0 = 0x47fe0410, LOAD_V0 = 0x201f0000 };
enum { SIGRETURN = 103, RT_SIGRETURN = 351 };
enum { OSF_MASK_IN_UCONTEXT = 16 };

/* Offsets in a struct sigcontext. */
static const struct {
    unsigned sc_onstack, sc_mask, sc_pc, sc_ps, sc_regs, sc_fpregs, sc_fpcr, sc_traparg_a0;
} alpha_context = {.sc_onstack = 0,
                   .sc_mask = 8,
                   .sc_pc = 16,
                   .sc_ps = 24,
                   .sc_regs = 32,
                   .sc_fpregs = 296,
                   .sc_fpcr = 552,
                   .sc_traparg_a0 = 600};

/* Each ends with room for a trampoline, which goes unused. */
static const struct frame_format alpha_plain = {
    .size = 664, .context = 0, .mask = 8, .trampoline = {SP_TO_A0, LOAD_V0 | SIGRETURN, CALLSYS}};
static const struct frame_format alpha_rich = {
    .size = 848,
    .is_rich = true,
    .info = 0,
    .user_context = 128,
    .stack = 152,
    .context = 176,
    .mask = 824,
    .trampoline = {SP_TO_A0, LOAD_V0 | RT_SIGRETURN, CALLSYS}};

static const struct constant action_flags[] = {
    CONSTANT(SA_ONSTACK, 0x1),  CONSTANT(SA_RESTART, 0x2),    CONSTANT(SA_NOCLDSTOP, 0x4),
    CONSTANT(SA_NODEFER, 0x8),  CONSTANT(SA_RESETHAND, 0x10), CONSTANT(SA_NOCLDWAIT, 0x20),
    CONSTANT(SA_SIGINFO, 0x40),
};

/* By the causes that `gentrap` gives, from -1 down. */
static const int trap_codes[] = {FPE_INTOVF, FPE_INTDIV, FPE_FLTOVF, FPE_FLTDIV,
                                 FPE_FLTUND, FPE_FLTINV, FPE_FLTRES};

int alpha_float_code(uint64_t exceptions)
{
    /* In the order of enum alpha_exception, of which the lowest counts. */
    static const int codes[] = {FPE_FLTINV, FPE_FLTDIV, FPE_FLTOVF, FPE_FLTUND, FPE_FLTRES};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (exceptions >> i & 1)
            return codes[i];
    return FPE_FLTINV;
}

/* Only a bad address is a fault on an Alpha. All else is a trap, with the pc past its cause. */
static void describe_fault(const struct stop *fault, uint32_t word, struct cpu *cpu,
                           struct signal_info *info)
{
    if (fault->signal == SIGSEGV || fault->signal == SIGBUS)
        return;
    info->address = cpu->pc += INSN_BYTES;
    if (word == GENTRAP) {
        uint64_t index = ~cpu->regs[ALPHA_A0];
        info->status = (int)cpu->regs[ALPHA_A0];
        info->code = index < COUNT_OF(trap_codes) ? trap_codes[index]
                     : fault->signal == SIGFPE    ? FPE_FLTUNK
                                                  : TRAP_UNK;
    } else if (word == BUGCHK) {
        info->code = TRAP_UNK;
    } else if (fault->signal == SIGFPE) {
        uint64_t status = cpu->regs[ALPHA_FPCR];
        info->code = alpha_float_code(
            fault->fault == FAULT_FLOAT ? status >> FPCR_FLAGS & status >> CONTROL_ENABLES : 0);
    }
}

static void save(struct frame *frame, const struct cpu *cpu, const struct task *task,
                 signal_set mask, const struct signal_info *info)
{
    frame_put(frame, alpha_context.sc_onstack, QUAD, signals_is_on_stack(task, frame->address));
    frame_put(frame, alpha_context.sc_mask, QUAD, (uint64_t)mask);
    frame_put(frame, alpha_context.sc_pc, QUAD, cpu->pc);
    frame_put(frame, alpha_context.sc_ps, QUAD, USER_MODE);
    for (unsigned i = 0; i < REGISTERS; i++) {
        frame_put(frame, alpha_context.sc_regs + i * QUAD, QUAD, cpu->regs[i]);
        frame_put(frame, alpha_context.sc_fpregs + i * QUAD, QUAD, cpu->regs[ALPHA_F0 + i]);
    }
    frame_put(frame, alpha_context.sc_fpcr, QUAD, cpu->regs[ALPHA_FPCR] & FPCR_BITS);
    frame_put(frame, alpha_context.sc_traparg_a0, QUAD, info->address);
    if (frame->format->is_rich)
        bytes_store(frame->bytes + frame->format->user_context + OSF_MASK_IN_UCONTEXT, QUAD, false,
                    (uint64_t)mask);
}

static void restore(const struct frame *frame, struct cpu *cpu)
{
    cpu->pc = frame_get(frame, alpha_context.sc_pc, QUAD);
    for (unsigned i = 0; i < REGISTERS; i++) {
        cpu->regs[i] = frame_get(frame, alpha_context.sc_regs + i * QUAD, QUAD);
        cpu->regs[ALPHA_F0 + i] = frame_get(frame, alpha_context.sc_fpregs + i * QUAD, QUAD);
    }
    cpu->regs[ALPHA_FPCR] = (frame_get(frame, alpha_context.sc_fpcr, QUAD) & FPCR_BITS) |
                            (cpu->regs[ALPHA_FPCR] & ~FPCR_BITS);
}

const struct signal_abi alpha_signal_abi = {
    .plain = &alpha_plain,
    .rich = &alpha_rich,
    .alignment = 32,
    .least_stack = 4096,
    .info_code = 8,
    .timer_code = -2,
    .action_flags = {CONSTANTS(action_flags)},
    .handler_register = ALPHA_PV,
    .describe_fault = describe_fault,
    .save = save,
    .restore = restore,
};
