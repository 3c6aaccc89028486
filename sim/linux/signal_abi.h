/* How an ABI presents a signal to its handler. */
#pragma once

#include "sim/base/bytes.h"
#include "sim/linux/signals.h"

enum { FRAME_BYTES_MAX = 1024, TRAMPOLINE_WORDS = 3 };

/* What goes on the stack. The numbers are offsets. */
struct frame_format {
    unsigned size;
    unsigned context, mask;
    bool is_rich; /* it has a siginfo, and a ucontext with the alternate stack in it */
    unsigned info, user_context, stack;
    uint32_t trampoline[TRAMPOLINE_WORDS]; /* the code that returns from it */
};

/* A frame that is being written or read. */
struct frame {
    const struct isa *isa;
    const struct frame_format *format;
    guest_addr address;
    uint8_t bytes[FRAME_BYTES_MAX];
};

struct signal_abi {
    const struct frame_format *plain, *rich; /* for handlers without and with SA_SIGINFO */
    unsigned gap, alignment;                 /* between the stack pointer and a frame */
    unsigned least_stack;                    /* MINSIGSTKSZ */
    unsigned info_code;                      /* the offset of si_code */
    int timer_code;                          /* SI_TIMER */
    struct constants action_flags;
    uint8_t handler_register; /* it holds the address of the procedure being called */

    /* Corrects `info`, which has what most ABIs say of such a fault, and the registers that the
     * handler is to be shown. `word` is the instruction, or 0 if it cannot be fetched. */
    void (*describe_fault)(const struct stop *fault, uint32_t word, struct cpu *cpu,
                           struct signal_info *info);
    /* Fills in the context, and what else a frame has beside the parts that its format names. */
    void (*save)(struct frame *frame, const struct cpu *cpu, const struct task *task,
                 signal_set mask, const struct signal_info *info);
    void (*restore)(const struct frame *frame, struct cpu *cpu);
};

/* A number in the context. */
static inline void frame_put(struct frame *frame, unsigned offset, unsigned size, uint64_t value)
{
    bytes_store(frame->bytes + frame->format->context + offset, size, frame->isa->big_endian,
                value);
}

static inline uint64_t frame_get(const struct frame *frame, unsigned offset, unsigned size)
{
    return bytes_load(frame->bytes + frame->format->context + offset, size, frame->isa->big_endian);
}
