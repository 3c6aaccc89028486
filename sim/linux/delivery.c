/* Signal frames, on any ABI. */
#include "sim/linux/delivery.h"

#include <signal.h>
#include <string.h>

#include "sim/image.h"
#include "sim/linux/strace.h"

/* What most ABIs give as si_code. */
static const int fault_codes[] = {
    [FAULT_UNMAPPED] = SEGV_MAPERR,   [FAULT_PROTECTED] = SEGV_ACCERR,
    [FAULT_MISALIGNED] = BUS_ADRALN,  [FAULT_ILLEGAL] = ILL_ILLOPC,
    [FAULT_UNSUPPORTED] = ILL_ILLOPC, [FAULT_BREAK] = TRAP_BRKPT,
    [FAULT_OVERFLOW] = FPE_INTOVF,    [FAULT_DIVIDE] = FPE_INTDIV,
    [FAULT_FLOAT] = FPE_FLTINV,
};

static void go_on_from(struct task *task, const struct cpu *cpu, enum diversion why)
{
    const struct isa *isa = task->process->isa;
    for (unsigned i = 0; i < isa->register_count; i++)
        if (i != isa->zero)
            task_set_register(task, i, cpu->regs[i]);
    machine_divert(task->process->machine, cpu->pc & isa->address_mask, why);
}

/* The trampolines have a page above the stack, which is mapped when a handler first needs it. Each
 * follows a word of padding, as unwinders look just before a return address. */
static guest_addr trampoline_of(struct process *process, const struct frame_format *format)
{
    enum { SPACING = (TRAMPOLINE_WORDS + 1) * INSN_BYTES };
    const struct signal_abi *abi = process->abi->signal_abi;
    uint64_t size = memory_page_size(process->memory);
    guest_addr page = process->abi->stack_top + size;
    if (memory_is_free(process->memory, page, size)) {
        uint8_t code[2 * SPACING] = {0};
        for (size_t i = 0; i < TRAMPOLINE_WORDS; i++) {
            uint8_t *word = code + (i + 1) * INSN_BYTES;
            bytes_store(word, INSN_BYTES, process->isa->big_endian, abi->plain->trampoline[i]);
            bytes_store(word + SPACING, INSN_BYTES, process->isa->big_endian,
                        abi->rich->trampoline[i]);
        }
        memory_map(process->memory, page, size, MEMORY_READ | MEMORY_EXEC);
        memory_poke(process->memory, page, code, sizeof code);

        struct image **image = &process->system->trampolines;
        if (!*image) {
            *image = image_create_anonymous(process->isa, "[sigreturn]");
            machine_add_image(process->machine, *image);
        }
        machine_place_image(process->machine, &(struct placement){page, page + size, page, *image});
    }
    return page + INSN_BYTES + (format->is_rich ? SPACING : 0);
}

/* Returns false if the stack has no room. */
static bool place_frame(const struct task *task, int number, struct frame *frame)
{
    const struct process *process = task->process;
    const struct signal_abi *abi = process->abi->signal_abi;
    const struct signal_stack *stack = &task->signals.stack;
    guest_addr sp = cpu_stack_pointer(task_cpu(task), process->isa), top = sp - abi->gap;
    if (signals_has_flag(process, number, SA_ONSTACK) && stack->size &&
        !signals_is_on_stack(task, sp))
        top = stack->base + stack->size;
    frame->isa = process->isa;
    frame->format = signals_has_flag(process, number, SA_SIGINFO) ? abi->rich : abi->plain;
    frame->address = (top - frame->format->size) & ~(guest_addr)(abi->alignment - 1);
    return memory_allows(process->memory, frame->address, frame->format->size, MEMORY_WRITE);
}

static void write_frame(const struct task *task, const struct cpu *cpu,
                        const struct signal_info *info, struct frame *frame)
{
    const struct process *process = task->process;
    const struct frame_format *format = frame->format;
    const struct task_signals *signals = &task->signals;
    signal_set mask = signals->is_masked_for_now ? signals->usual : signals->blocked;
    memset(frame->bytes, 0, format->size);
    process->abi->signal_abi->save(frame, cpu, task, mask, info);
    signals_encode_set(process, frame->bytes + format->mask, mask);
    if (format->is_rich) {
        int64_t fields[FIELDS_MAX] = {0};
        signals_describe_stack(task, cpu_stack_pointer(cpu, process->isa), fields);
        layout_encode(&process->abi->layouts[LAYOUT_SIGALTSTACK], process->isa, fields,
                      frame->bytes + format->stack);
        signals_encode_info(process, frame->bytes + format->info, info);
    }
    memory_write(process->memory, frame->address, frame->bytes, format->size);
}

static void enter_handler(struct task *task, struct cpu cpu, const struct frame *frame, int number)
{
    struct process *process = task->process;
    const struct frame_format *format = frame->format;
    const struct signal_action *action = &process->signals.actions[number];
    const uint8_t *arguments = process->abi->argument_registers;
    cpu.regs[arguments[0]] = number;
    cpu.regs[arguments[1]] = format->is_rich ? frame->address + format->info : 0;
    cpu.regs[arguments[2]] =
        frame->address + (format->is_rich ? format->user_context : format->context);
    cpu.regs[process->isa->sp] = frame->address;
    cpu.regs[process->isa->ra] =
        action->restorer ? action->restorer : trampoline_of(process, format);
    cpu.regs[process->abi->signal_abi->handler_register] = cpu.pc = action->handler;
    go_on_from(task, &cpu, DIVERSION_HANDLER);
}

static bool can_handle(const struct task *task, int number)
{
    return signals_has_handler(task->process, number) &&
           !(task->signals.blocked & signals_set_of(number));
}

/* For a frame that cannot be written or read. */
static void force_segmentation_fault(struct task *task, bool may_be_handled)
{
    int number = signals_of_host(task->process->abi, SIGSEGV);
    if (may_be_handled && can_handle(task, number))
        signals_send(task->process, task,
                     &(struct signal_info){.number = number, .code = SI_KERNEL});
    else
        process_doom(task->process, CLD_KILLED, number);
}

/* `cpu` is what the handler is shown, and returns to. */
static void start_handler(struct task *task, const struct cpu *cpu, const struct signal_info *info)
{
    struct process *process = task->process;
    int number = info->number;
    struct frame frame;
    strace_signal(task, info);
    if (!place_frame(task, number, &frame)) {
        force_segmentation_fault(task, signals_to_host(process->abi, number) != SIGSEGV);
        return;
    }
    write_frame(task, cpu, info, &frame);
    enter_handler(task, *cpu, &frame, number);

    struct signal_action *action = &process->signals.actions[number];
    if (signals_has_flag(process, number, SA_RESETHAND))
        action->handler = HANDLER_DEFAULT;
    if (task->signals.stack.disarms)
        task->signals.stack = (struct signal_stack){0};
    task->signals.is_masked_for_now = false;
    signal_set own = signals_has_flag(process, number, SA_NODEFER) ? 0 : signals_set_of(number);
    signals_block(task, task->signals.blocked | action->mask | own);
}

bool delivery_is_due(const struct task *task)
{
    return signals_due(task) != 0;
}

bool delivery_start_handlers(struct task *task)
{
    if (task->wait.tries || task_cpu(task)->in_slot)
        return false;
    bool took = false;
    struct signal_info info;
    while (task->process->state == PROCESS_RUNNING &&
           signals_take(task, signals_due(task), &info)) {
        start_handler(task, task_cpu(task), &info);
        took = true;
    }
    signals_restore_mask(task);
    return took;
}

/* Faults. */

static void deliver_fault(struct task *task)
{
    struct process *process = task->process;
    const struct stop *fault = &task->signals.fault;
    struct signal_info info = {.kind = INFO_FAULT,
                               .number = signals_of_host(process->abi, fault->signal),
                               .code = fault_codes[fault->fault],
                               .address = fault->address};
    if (!can_handle(task, info.number)) {
        strace_signal(task, &info);
        process_doom(process, CLD_KILLED, info.number);
        return;
    }
    struct cpu cpu = *task_cpu(task);
    uint64_t word = 0;
    memory_load(process->memory, cpu.pc, INSN_BYTES, &word);
    if (cpu.in_slot) /* the branch is to run again */
        cpu.pc -= INSN_BYTES;
    process->abi->signal_abi->describe_fault(fault, (uint32_t)word, &cpu, &info);
    start_handler(task, &cpu, &info);
}

static bool is_fatal(const struct task *task, const struct stop *fault)
{
    int number = signals_of_host(task->process->abi, fault->signal);
    struct frame frame;
    return !can_handle(task, number) ||
           (fault->signal == SIGSEGV && !place_frame(task, number, &frame));
}

/* The first process's crash is left for the user to look at. */
bool delivery_takes_fault(struct task *task, const struct stop *fault)
{
    if (task->process->id == GUEST_PID && is_fatal(task, fault))
        return false;
    task->signals.fault = *fault;
    task->unfinished = deliver_fault;
    return true;
}

/* Returning. */

static void return_from_frame(struct task *task)
{
    struct process *process = task->process;
    const struct frame_format *format = task->signals.format;
    struct frame frame = {process->isa, format, .address = task->signals.frame};
    if (!memory_read(process->memory, frame.address, frame.bytes, format->size)) {
        force_segmentation_fault(task, true);
        return;
    }
    struct cpu cpu = *task_cpu(task);
    /* Alpha's setcontext makes this call too, with a context that is not on top of the stack. */
    bool ends_handler = frame.address == cpu_stack_pointer(&cpu, process->isa);
    process->abi->signal_abi->restore(&frame, &cpu);
    go_on_from(task, &cpu, ends_handler ? DIVERSION_RESUME : DIVERSION_PLAIN);
    if (format->is_rich) {
        int64_t fields[FIELDS_MAX] = {0};
        layout_decode(&process->abi->layouts[LAYOUT_SIGALTSTACK], process->isa,
                      frame.bytes + format->stack, fields);
        signals_change_stack(task, cpu_stack_pointer(&cpu, process->isa), fields);
    }
    signals_block(task, signals_decode_set(process, frame.bytes + format->mask));
}

int delivery_return(struct call *call, const struct frame_format *format, guest_addr address)
{
    call->task->signals.frame = address;
    call->task->signals.format = format;
    call->task->unfinished = return_from_frame;
    call->stop->reason = STOP_DIVERTED;
    return 0;
}
