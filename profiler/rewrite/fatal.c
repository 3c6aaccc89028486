/* A signal that ends the program leaves its flow unfinished, in the middle of a procedure. So those
 * that have their default action get a handler, which notes where the program was and then lets the
 * signal do what it would have done. */
#include <signal.h>

#include "profiler/rewrite/syscalls.h"
#include "sim/linux/signal_abi.h"

/* A program may well treat a request to end differently once that has a handler, so those are
 * caught only where nothing can ask. */
static const struct {
    int number;
    bool is_request;
} fatal_signals[] = {
    {SIGSEGV, false}, {SIGBUS, false},  {SIGFPE, false}, {SIGILL, false},
    {SIGTRAP, false}, {SIGABRT, false}, {SIGHUP, true},  {SIGINT, true},
    {SIGQUIT, true},  {SIGTERM, true},  {SIGALRM, true}, {SIGPIPE, true},
};

/* What the work registers are used for. */
enum { ACTION, OLD, A, SIGNAL };

static unsigned reg(const struct translation *t, unsigned role)
{
    return t->survey->target->work[role];
}

static const struct layout *layout_of(const struct translation *t)
{
    return &t->survey->program->abi->layouts[LAYOUT_SIGACTION];
}

static uint64_t mask_bytes(const struct translation *t)
{
    return t->survey->program->abi->signal_count / 8;
}

/* Points ACTION at the default action, which it puts at `offset` from the stack pointer. */
static void clear_action(struct translation *t, int offset)
{
    struct assembler *as = &t->as;
    asm_imm(as, OP_ADD_IMM, reg(t, ACTION), as->isa->sp, offset);
    for (unsigned at = 0; at < layout_of(t)->size; at += as->isa->word_bytes)
        asm_imm(as, OP_STORE, as->isa->zero, reg(t, ACTION), at);
}

/* It returns only if another handler has called it, and the signal then waits for that to return.
 */
void fatal_write_handler(struct translation *t)
{
    struct assembler *as = &t->as;
    const struct abi *abi = t->survey->program->abi;
    t->on_fatal = asm_here(as);
    as->is_vague = true;
    runtime_count_interruption(t, abi->argument_registers[2]);
    as->is_vague = false;
    runtime_call(t, t->hooks[HOOK_END]);
    asm_move(as, reg(t, SIGNAL), abi->argument_registers[0]);
    asm_imm(as, OP_ADD_IMM, as->isa->sp, as->isa->sp, -FRAME_BYTES);
    clear_action(t, SYSCALL_FRAME);
    CALL("rt_sigaction", 0, IN(SIGNAL), IN(ACTION), NUMBER(0), NUMBER(mask_bytes(t)), NUMBER(0));
    syscalls_enter(t, "gettid");
    asm_move(as, reg(t, A), abi->result_register);
    CALL("tkill", 0, IN(A), IN(SIGNAL));
    asm_imm(as, OP_ADD_IMM, as->isa->sp, as->isa->sp, FRAME_BYTES);
    asm_through(as, OP_GOTO_REG, 0, as->isa->ra);
}

static void fill_action(struct translation *t, int host_flags, enum pool_entry handler)
{
    struct assembler *as = &t->as;
    const struct field *flags = &layout_of(t)->fields[ACTION_FLAGS];
    const struct constants *names = &t->survey->program->abi->signal_abi->action_flags;
    uint64_t value = abi_flags_to_guest(names, SA_SIGINFO | host_flags);
    /* The field may be narrower than a store, and then has padding after it. */
    asm_constant(as, reg(t, A),
                 as->isa->big_endian ? value << 8 * (as->isa->word_bytes - flags->size) : value);
    asm_imm(as, OP_STORE, reg(t, A), reg(t, ACTION), flags->offset);
    runtime_load_from_pool(t, reg(t, A), handler);
    asm_imm(as, OP_STORE, reg(t, A), reg(t, ACTION), layout_of(t)->fields[ACTION_HANDLER].offset);
}

void fatal_set_exclusive_handler(struct translation *t, int offset, unsigned signal,
                                 enum pool_entry handler)
{
    struct assembler *as = &t->as;
    clear_action(t, offset);
    fill_action(t, SA_RESTART, handler);
    asm_constant(as, reg(t, A), UINT64_MAX);
    for (unsigned at = 0; at < mask_bytes(t); at += as->isa->word_bytes)
        asm_imm(as, OP_STORE, reg(t, A), reg(t, ACTION),
                layout_of(t)->fields[ACTION_MASK].offset + at);
    CALL("rt_sigaction", 0, NUMBER(signal), IN(ACTION), NUMBER(0), NUMBER(mask_bytes(t)),
         NUMBER(0));
}

void fatal_catch_signals(struct translation *t, int offset)
{
    struct assembler *as = &t->as;
    const struct program *program = t->survey->program;
    clear_action(t, offset);
    fill_action(t, SA_NODEFER | SA_ONSTACK, POOL_FATAL);
    asm_imm(as, OP_ADD_IMM, reg(t, OLD), reg(t, ACTION), layout_of(t)->size);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        if (fatal_signals[i].is_request && t->may_ask_for_handlers)
            continue;
        struct argument number = NUMBER(
            abi_to_guest(&program->abi->signals, fatal_signals[i].number, fatal_signals[i].number));
        label next = asm_label(as);
        CALL("rt_sigaction", next, number, NUMBER(0), IN(OLD), NUMBER(mask_bytes(t)), NUMBER(0));
        asm_imm(as, OP_LOAD, reg(t, A), reg(t, OLD), layout_of(t)->fields[ACTION_HANDLER].offset);
        asm_if(as, OP_IF_NOT_ZERO, reg(t, A), next);
        CALL("rt_sigaction", 0, number, IN(ACTION), NUMBER(0), NUMBER(mask_bytes(t)), NUMBER(0));
        asm_bind(as, next);
    }
}
