/* The ways into and out of generated code. */
#include "sim/engine/jit/jit.h"

static const uint8_t kept_by_callee[] = {RBP, RBX, R12, R13, R14, R15};
static const uint8_t kept_by_caller[] = {RDX, RSI, RDI, R8, R9, R10, R11};

static void push_all(struct x86 *x86, const uint8_t *registers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        x86_push(x86, x86_register(registers[i]));
}

static void pop_all(struct x86 *x86, const uint8_t *registers, size_t count)
{
    while (count--)
        x86_pop(x86, registers[count]);
}

static void write_enter(struct jit *jit)
{
    struct x86 *x86 = &jit->hot;
    *(void **)&jit->enter = x86->next;
    push_all(x86, kept_by_callee, COUNT_OF(kept_by_callee));
    x86_op(x86, X86_STORE, 8, RSP, x86_absolute(&jit->data->host_stack));
    x86_op(x86, X86_LOAD, 8, RSP, x86_absolute(&jit->data->empty_stack));
    x86_op(x86, X86_LOAD, 8, RAX, x86_register(RDI));
    x86_set(x86, RBP, (uintptr_t)&jit->core->cpu.regs[VALUES_RBP_REGISTER]);
    values_load_busiest(&jit->values);
    x86_jump_through(x86, x86_register(RAX));
}

static void write_depart(struct jit *jit)
{
    struct x86 *x86 = &jit->hot;
    jit->depart = x86->next;
    x86_pop(x86, RAX);
    x86_op(x86, X86_STORE, 8, RAX, x86_absolute(&jit->data->departure));
    jit->depart_at_fault = x86->next;
    x86_op(x86, X86_STORE, 8, R11, x86_absolute(&jit->data->target));
    values_store_busiest(&jit->values);
    x86_op(x86, X86_LOAD, 8, RSP, x86_absolute(&jit->data->host_stack));
    pop_all(x86, kept_by_callee, COUNT_OF(kept_by_callee));
    x86_return(x86, 0);

    struct departure departure = {.kind = DEPART_TO_TARGET};
    jit->depart_to_target = x86->next;
    x86_call(x86, jit->depart);
    x86_data(x86, &departure, sizeof departure);
}

/* Calls the C function in RAX, with the stack aligned as the ABI wants. */
static void write_call_helper(struct jit *jit)
{
    struct x86 *x86 = &jit->hot;
    jit->call_helper = x86->next;
    push_all(x86, kept_by_caller, COUNT_OF(kept_by_caller));
    x86_push(x86, x86_register(RBX));
    x86_op(x86, X86_LOAD, 8, RBX, x86_register(RSP));
    x86_alu_immediate(x86, ALU_AND, 8, x86_register(RSP), -16);
    x86_set(x86, RDI, (uintptr_t)jit);
    x86_call_through(x86, x86_register(RAX));
    x86_op(x86, X86_LOAD, 8, RSP, x86_register(RBX));
    x86_pop(x86, RBX);
    pop_all(x86, kept_by_caller, COUNT_OF(kept_by_caller));
    x86_return(x86, 0);
}

/* The stack starts with a frame that no sane return matches. If one does, it is looked up. */
void jit_set_bottom_frame(struct jit *jit)
{
    const guest_addr no_address = 0xdead00000000dead;
    *jit->data->empty_stack =
        (struct jit_frame){jit->depart_to_target, no_address, jit->core->next_crossing};
}

void jit_write_stubs(struct jit *jit)
{
    write_enter(jit);
    write_depart(jit);
    write_call_helper(jit);
    jit_write_crossing_stubs(jit);
}

const uint8_t *jit_write_departure(struct jit *jit, struct departure departure)
{
    const uint8_t *code = jit->cold.next;
    x86_call(&jit->cold, jit->depart);
    x86_data(&jit->cold, &departure, sizeof departure);
    return code;
}

void jit_write_helper_call(struct jit *jit, uint64_t (*helper)(struct jit *jit))
{
    x86_set(jit->values.x86, RAX, (uintptr_t)helper);
    x86_call(jit->values.x86, jit->call_helper);
}
